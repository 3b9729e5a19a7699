"""FFmpeg's errors in plain words, for the sources that hand it a live input."""

import av

from streamscene.net import http

NOT_AUDIO = "what it sends is not audio in a known format; check the address"


def reason_for(error: av.FFmpegError) -> str:
    """FFmpeg's own text holds the whole address, so only the error's type is used."""
    if isinstance(error, av.error.HTTPUnauthorizedError):
        return http.WRONG_LOGIN
    if isinstance(error, av.error.HTTPForbiddenError):
        return http.FORBIDDEN
    if isinstance(error, av.error.HTTPNotFoundError):
        return http.WRONG_PATH
    if isinstance(error, av.error.ExitError | TimeoutError):  # PyAV's own timeout is an ExitError
        return http.NO_ANSWER
    if isinstance(error, ConnectionRefusedError):
        return http.REFUSED
    if isinstance(error, av.error.InvalidDataError):
        return NOT_AUDIO
    return f"the connection failed ({error.strerror}); check the address and, for TLS, the certificate"
