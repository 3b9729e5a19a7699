"""Connections that also take Shoutcast's status line, `ICY 200 OK`, which http.client refuses."""

import http.client
import io
import socket
from typing import Any

_ICY = b"ICY "
_HTTP = b"HTTP/1.0 "


class _IcyAsHttp(io.RawIOBase):
    """A server's answer, with HTTP's name in place of Shoutcast's at its start."""

    def __init__(self, answer: io.BufferedReader) -> None:
        self._answer = answer
        self._start: bytes | None = None  # what is left of the first bytes, once they have come

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._start is None:
            self._start = self._answer.read(len(_ICY)).replace(_ICY, _HTTP)
        data = self._start[: len(buffer)] or self._answer.read1(len(buffer))
        self._start = self._start[len(data) :]
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._answer.close()
        super().close()


class _Response(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **options: Any) -> None:
        super().__init__(sock, *args, **options)
        self.fp = io.BufferedReader(_IcyAsHttp(self.fp))


class Connection(http.client.HTTPConnection):
    response_class = _Response


class SecureConnection(http.client.HTTPSConnection):
    response_class = _Response
