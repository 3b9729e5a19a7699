"""Sources that deliver a container: cameras, radio, UDP, and standard input."""

import os
import ssl
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import av
from av.container import InputContainer

from streamscene.audio.decode import decode
from streamscene.audio.pieces import Titled
from streamscene.audio.read import SEALED
from streamscene.errors import HopelessInputError, InputError
from streamscene.net import http
from streamscene.net.address import Address
from streamscene.sources.base import BLOCK_S, Pieces, Source
from streamscene.sources.radio import tune_in

# For each scheme, all that FFmpeg may open on its behalf: never a file.
PROTOCOLS = {
    "rtsp": "rtsp,rtp,tcp", "rtsps": "rtsps,rtsp,rtp,tls,tcp", "rtmp": "rtmp,tcp", "rtmps": "rtmps,tls,tcp",
    "udp": "udp", "rtp": "rtp,udp", "tcp": "tcp",
}  # fmt: skip
_QUICK_START = {"analyzeduration": "500000", "max_probe_packets": "4"}
_NOT_AUDIO = "what it sends is not audio in a known format; check the address"
_REASONS: list[tuple[Any, str]] = [
    ((av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError), http.WRONG_LOGIN),
    (av.error.HTTPNotFoundError, http.WRONG_PATH),
    ((av.error.ExitError, TimeoutError), http.NO_ANSWER),
    (ConnectionRefusedError, http.REFUSED),
    (av.error.InvalidDataError, _NOT_AUDIO),
]


def _reason(error: av.FFmpegError) -> str:
    """FFmpeg's own text holds the whole address, so only the error's kind is used."""
    other = f"the connection failed ({error.strerror}); check the address and, for TLS, the certificate"
    return next((reason for kind, reason in _REASONS if isinstance(error, kind)), other)


class Camera(Source):
    """Whatever FFmpeg connects to by itself: RTSP, RTMP, UDP, RTP."""

    def __init__(self, address: Address, ca_file: str | None) -> None:
        super().__init__()
        self._address = address
        self._options = _QUICK_START | {"protocol_whitelist": PROTOCOLS[address.scheme], "rtsp_transport": "tcp"}
        self._options["tls_verify"] = "1"
        if trusted := ca_file or ssl.get_default_verify_paths().cafile:
            self._options["ca_file"] = trusted
        if address.scheme in ("udp", "rtp"):
            self._options["overrun_nonfatal"] = "1"
            if not address.host.startswith((*map("{}.".format, range(224, 240)), "ff")):  # multicast
                self._options["localaddr"] = address.host

    def _open(self, **options: str) -> InputContainer:
        timeout = (http.TIMEOUT_S / 2, http.TIMEOUT_S)  # the first counts twice: to connect, then to probe
        return av.open(self._address.url(login=True), "r", options=self._options | options, timeout=timeout)

    def _connect(self) -> InputContainer:
        """Ask an RTSP camera for its audio alone, and for everything if it will not have that."""
        if self._address.scheme.startswith("rtsp"):
            try:
                return self._open(allowed_media_types="audio")
            except av.FFmpegError as error:
                if _reason(error) in (http.WRONG_LOGIN, http.NO_ANSWER, http.REFUSED):
                    raise
        return self._open()

    def pieces(self) -> Pieces:
        try:
            with self._connect() as container:
                yield from decode(container, BLOCK_S, self.tap)
        except av.FFmpegError as error:
            raise InputError(_reason(error)) from None


class _Reader:
    """Chunks as a file that PyAV can read. A failure looks like the end, and is kept for afterwards."""

    def __init__(self, chunks: Iterator[bytes], source: Source) -> None:
        self._chunks, self._source, self._left = chunks, source, b""
        self.failure: str | None = None

    def read(self, size: int) -> bytes:
        try:
            while not self._left and not self._source.abandoned:
                self._left = next(self._chunks)
        except StopIteration:
            pass
        except (*http.NETWORK_ERRORS, InputError) as error:
            self.failure = str(error) if isinstance(error, InputError) else http.reason_for(error)
        data, self._left = self._left[:size], self._left[size:]
        return data

    def pieces(self, raw: str | None) -> Pieces:
        options = SEALED | _QUICK_START | {"probesize": "65536"}
        if raw:
            rate, _, channels = raw.partition(":")
            options |= {"sample_rate": rate, "ch_layout": f"{channels or 1}c"}
        try:
            with av.open(self, "r", "s16le" if raw else None, options) as container:
                yield from decode(container, BLOCK_S, self._source.tap)
        except av.FFmpegError as error:
            self.failure = self.failure or _reason(error)
        if self.failure:
            raise InputError(self.failure)


class Radio(Source):
    def __init__(self, address: Address, ca_file: str | None, raw: str | None) -> None:
        super().__init__()
        self._address, self._web, self._raw = address, http.Web(address, ca_file), raw

    def pieces(self) -> Pieces:
        self.finite = False
        try:
            programme = tune_in(self._web, self._address.url(), self.stop)
        except http.NETWORK_ERRORS as error:
            raise InputError(http.reason_for(error)) from None
        self.finite = programme.finite
        with closing(programme.chunks), closing(_Reader(programme.chunks, self).pieces(self._raw)) as pieces:
            for piece in self.paced(pieces) if programme.ahead else pieces:
                while programme.titles:
                    yield Titled(programme.titles.popleft())
                yield piece


class StandardInput(Source):
    finite = patient = True

    def __init__(self, raw: str | None) -> None:
        super().__init__()
        self._raw = raw

    def interrupt(self) -> None:
        """There is no other connection to try: a pipe that has stalled is waited for."""

    def pieces(self) -> Pieces:
        try:
            yield from _Reader(iter(lambda: os.read(0, 65536), b""), self).pieces(self._raw)
        except InputError as error:
            hint = "standard input is not audio in a known format; for bare 16-bit samples add --raw RATE[:CHANNELS]"
            raise HopelessInputError(hint if str(error) == _NOT_AUDIO else str(error)) from None
