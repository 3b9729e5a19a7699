"""Reading an HTTP response: its first bytes can be looked at, and one that breaks off is an error."""

from collections.abc import Generator
from http.client import HTTPResponse

from streamscene.errors import InputError
from streamscene.net.http import NETWORK_ERRORS, reason_for

CHUNK_BYTES = 16_384
CUT_SHORT = "the server closed the connection before it had sent everything"
_MAX_LENGTH_DIGITS = 30


class Body:
    """Its reads raise InputError, in words that hold no secret. Its owner closes it."""

    def __init__(self, response: HTTPResponse) -> None:
        self.url = response.url  # after any redirects
        self.status = response.status
        self.headers = response.headers
        self.declared_bytes = _declared_bytes(response)
        self._response = response
        self._received_bytes = 0
        self._ahead = b""  # received, and not yet read

    def close(self) -> None:
        self._response.close()

    def head(self, size_bytes: int) -> bytes:
        """The next bytes, which are left unread. They are fewer only at the end."""
        while len(self._ahead) < size_bytes and (chunk := self._receive()):
            self._ahead += chunk
        return self._ahead[:size_bytes]

    def read_some(self, size_bytes: int = CHUNK_BYTES) -> bytes:
        """What has arrived, up to this much. It is empty only at the end."""
        waiting = self._ahead or self._receive()
        self._ahead = waiting[size_bytes:]
        return waiting[:size_bytes]

    def read(self, size_bytes: int) -> bytes:
        """This much, or less at the end."""
        data = bytearray()
        while len(data) < size_bytes and (chunk := self.read_some(size_bytes - len(data))):
            data += chunk
        return bytes(data)

    def chunks(self) -> Generator[bytes]:
        """The rest, each chunk as soon as it arrives."""
        while chunk := self.read_some():
            yield chunk

    def _receive(self) -> bytes:
        try:
            chunk = self._response.read1(CHUNK_BYTES)
        except NETWORK_ERRORS as error:
            raise InputError(reason_for(error)) from None
        self._received_bytes += len(chunk)
        if not chunk and self._received_bytes < (self.declared_bytes or 0):
            raise InputError(CUT_SHORT)
        return chunk


def _declared_bytes(response: HTTPResponse) -> int | None:
    length = response.headers.get("Content-Length", "").strip()
    if "Transfer-Encoding" in response.headers or not length.isdecimal() or len(length) > _MAX_LENGTH_DIGITS:
        return None
    return int(length)
