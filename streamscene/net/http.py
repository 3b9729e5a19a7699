"""HTTP and TLS for sources and sinks: certificates are verified, and a login goes only to its own host."""

import base64
import http.client
import ssl
import urllib.error
import urllib.request
from collections.abc import Mapping
from functools import cache
from urllib.parse import urlsplit

from streamscene import __version__
from streamscene.errors import InputError, StreamsceneError
from streamscene.net.address import Address

TIMEOUT_S = 8.0
WRONG_LOGIN = "the user name or password was refused; check them"
WRONG_PATH = "the server has nothing at that path; check the address, and that the stream is being published"
NO_ANSWER = "no answer in time; check that it is switched on and can be reached"
REFUSED = "the connection was refused; check the host and the port, and that the server is running"
NETWORK_ERRORS = (OSError, http.client.HTTPException, UnicodeError)


@cache
def tls_context(ca_file: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError:
        raise StreamsceneError(f"{ca_file}: not a readable PEM certificate; check `ca_file`") from None


def reason_for(error: BaseException) -> str:
    """A network error in plain words. None of the error's own text is used: it may quote the address."""
    if isinstance(error, urllib.error.HTTPError):
        error.close()
        return {401: WRONG_LOGIN, 403: WRONG_LOGIN, 404: WRONG_PATH}.get(
            error.code, f"the server answered {error.code}"
        )
    if isinstance(error, urllib.error.URLError) and isinstance(error.reason, BaseException):
        return reason_for(error.reason)
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}); give its issuer's as `ca_file`"
    if isinstance(error, TimeoutError | ConnectionRefusedError):
        return NO_ANSWER if isinstance(error, TimeoutError) else REFUSED
    return f"the connection failed ({getattr(error, 'strerror', None) or type(error).__name__}); check the address"


class RejectedError(InputError):
    """The server understood the request and will not have it."""


class _Login(urllib.request.BaseHandler):
    def __init__(self, address: Address) -> None:
        self._address = address

    def http_request(self, request: urllib.request.Request) -> urllib.request.Request:
        ours, parts = self._address, urlsplit(request.full_url)
        if ours.username is not None and (parts.scheme, parts.hostname, parts.port) == (
            ours.scheme,
            ours.host,
            ours.port,
        ):
            token = base64.b64encode(f"{ours.username}:{ours.password or ''}".encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {token}")
        return request

    https_request = http_request


class Web:
    """Requests on behalf of one address that a user gave. It opens http and https, and nothing else."""

    def __init__(self, address: Address, ca_file: str | None, redirects: bool = True) -> None:
        self._address, self._ca_file, self._redirects = address, ca_file, redirects

    def open(
        self, url: str, headers: Mapping[str, str] | None = None, data: bytes | None = None
    ) -> http.client.HTTPResponse:
        opener = urllib.request.OpenerDirector()
        for handler in (
            _Login(self._address),
            urllib.request.HTTPHandler(),
            _Https(self._ca_file),
            *[urllib.request.HTTPRedirectHandler()] * self._redirects,
            urllib.request.HTTPErrorProcessor(),
            urllib.request.HTTPDefaultErrorHandler(),
            urllib.request.UnknownHandler(),
        ):
            opener.add_handler(handler)
        try:
            request = urllib.request.Request(url, data, {"User-Agent": f"streamscene/{__version__}", **(headers or {})})
            response: http.client.HTTPResponse = opener.open(request, timeout=TIMEOUT_S)
        except (*NETWORK_ERRORS, ValueError) as error:
            rejected = isinstance(error, urllib.error.HTTPError) and error.code < 500 and error.code not in (408, 429)
            raise (RejectedError if rejected else InputError)(reason_for(error)) from None
        return response


class _Https(urllib.request.AbstractHTTPHandler):
    """Loads the system's certificates only when they are needed, and then once for all streams."""

    def __init__(self, ca_file: str | None) -> None:
        super().__init__()
        self._ca_file = ca_file

    def https_open(self, request: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(http.client.HTTPSConnection, request, context=tls_context(self._ca_file))

    https_request = urllib.request.AbstractHTTPHandler.do_request_
