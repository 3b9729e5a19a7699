"""Cameras, and whatever else FFmpeg connects to by itself: RTSP, RTMP, UDP, RTP and TCP."""

import ipaddress
import ssl

import av
from av.container import InputContainer

from streamscene.audio.decode import decode
from streamscene.errors import InputError
from streamscene.net import http
from streamscene.net.address import Address
from streamscene.sources.base import BLOCK_S, QUICK_START, Pieces, Source
from streamscene.sources.failures import reason_for

# For each scheme, all that FFmpeg may open on its behalf: never a file.
PROTOCOLS = {
    "rtsp": "rtsp,rtp,tcp",
    "rtsps": "rtsps,rtsp,rtp,tls,tcp",
    "rtmp": "rtmp,tcp",
    "rtmps": "rtmps,tls,tcp",
    "udp": "udp",
    "rtp": "rtp,udp",
    "tcp": "tcp",
}
_OVER_UDP = ("udp", "rtp")
_OPEN_TIMEOUT_S = http.TIMEOUT_S / 2  # it counts twice: to connect, then to probe


class Camera(Source):
    def __init__(self, address: Address, ca_file: str | None) -> None:
        super().__init__()
        self._address = address
        self._options = _options(address, ca_file)

    def pieces(self) -> Pieces:
        try:
            with self._connect() as container:
                self.buffered = self._address.scheme not in _OVER_UDP and not container.streams.video
                yield from decode(container, BLOCK_S, self.tap, self.track)
        except av.FFmpegError as error:
            raise InputError(reason_for(error)) from None

    def _connect(self) -> InputContainer:
        """Ask an RTSP camera for its audio alone, and for everything if it will not have that."""
        if self._address.scheme in ("rtsp", "rtsps"):
            try:
                return self._open(allowed_media_types="audio")
            except av.FFmpegError as error:
                if reason_for(error) in (http.WRONG_LOGIN, http.NO_ANSWER, http.REFUSED):
                    raise
        return self._open()

    def _open(self, **options: str) -> InputContainer:
        url = self._address.url(login=True)
        return av.open(url, "r", options=self._options | options, timeout=(_OPEN_TIMEOUT_S, http.TIMEOUT_S))


def _options(address: Address, ca_file: str | None) -> dict[str, str]:
    options = {
        **QUICK_START,
        "protocol_whitelist": PROTOCOLS[address.scheme],
        "rtsp_transport": "tcp",
        "tls_verify": "1",
    }
    trusted = ca_file or ssl.get_default_verify_paths().cafile  # PyAV's FFmpeg may not know where the system's are
    if trusted:
        options["ca_file"] = trusted
    if address.scheme in _OVER_UDP:
        options["overrun_nonfatal"] = "1"
        if not _is_multicast(address.host):
            options["localaddr"] = address.host  # or it would listen on every interface
    return options


def _is_multicast(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_multicast
    except ValueError:  # it is a name
        return False
