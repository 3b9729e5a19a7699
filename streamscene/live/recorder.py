"""Keeping the programme as it came, without re-encoding, in a file for each hour."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import OutputContainer

from streamscene.config import Record
from streamscene.files import enforce_cap, timed_path

log = logging.getLogger("streamscene")
_HOUR_S = 3600
_RETRY_S = 60.0  # after the disk has failed
_CAP_EVERY_S = 5.0
_FILES_PER_CAP = 8  # a small cap means shorter files, so that deleting one never takes most of what is kept


class _Format(NamedTuple):
    name: str
    suffix: str


# With these options, both can be played while they grow, and after a crash.
_MP3 = _Format("mp3", "mp3")
_ANY_CODEC = _Format("matroska", "mka")
_OPTIONS = {"flush_packets": "1", "write_xing": "0"}
_MP3_DECODERS = ("mp3", "mp3float")


@dataclass
class _File:
    """The file that is being written. Timestamps are the source's, in its ticks."""

    container: OutputContainer
    hour: int  # since 1970
    first_dts: int
    last_dts: int
    size_bytes: int = 0

    def append(self, packet: "av.Packet[Any]", dts: int) -> None:
        if not self.container.streams:
            assert packet.stream is not None
            self.container.add_stream_from_template(packet.stream)
        self.last_dts = dts
        self.size_bytes += packet.size
        packet.pts = packet.dts = dts - self.first_dts
        packet.stream = self.container.streams[0]
        self.container.mux(packet)


class Recorder:
    """Used by the source's thread alone. If the disk fails, listening goes on, and it tries again later."""

    def __init__(self, settings: Record, stream: str, streams: int) -> None:
        """`streams` is how many share the folder and its cap."""
        self._folder = Path(settings.folder)
        self._stream = stream
        self._max_bytes = settings.max_mb * 1e6
        self._max_file_bytes = self._max_bytes / (_FILES_PER_CAP * streams)
        self._file: _File | None = None
        self._cap_due_unix = 0.0
        self._retry_unix: float | None = None  # None while all is well

    def write(self, packet: "av.Packet[Any]") -> None:
        now_unix = time.time()
        dts = packet.dts
        if dts is None or (self._retry_unix is not None and now_unix < self._retry_unix):
            return
        try:
            if self._file is None or self._is_over(self._file, dts, now_unix):
                self.close()
                self._file = self._open(packet, dts, now_unix)
                self._cap_due_unix = now_unix
            self._file.append(packet, dts)
            self._keep_to_cap(now_unix)
        except (OSError, ValueError, av.FFmpegError) as error:
            self._pause(error, now_unix)
        else:
            self._retry_unix = None

    def close(self) -> None:
        if self._file is None:
            return
        container = self._file.container
        self._file = None
        with suppress(OSError, av.FFmpegError):
            container.close()

    def _is_over(self, file: _File, dts: int, now_unix: float) -> bool:
        """A file ends with its hour, when it is full, and when the source's clock goes back."""
        return file.hour != now_unix // _HOUR_S or file.size_bytes > self._max_file_bytes or dts <= file.last_dts

    def _open(self, packet: "av.Packet[Any]", dts: int, now_unix: float) -> _File:
        assert packet.stream is not None
        file_format = _MP3 if packet.stream.codec_context.name in _MP3_DECODERS else _ANY_CODEC
        path = timed_path(self._folder, self._stream, now_unix, f".programme.{file_format.suffix}")
        container = av.open(f"file:{path}", "w", format=file_format.name, container_options=dict(_OPTIONS))
        return _File(container, hour=int(now_unix // _HOUR_S), first_dts=dts, last_dts=dts)

    def _keep_to_cap(self, now_unix: float) -> None:
        if now_unix >= self._cap_due_unix:
            self._cap_due_unix = now_unix + _CAP_EVERY_S
            enforce_cap(self._folder, "programme", self._max_bytes)

    def _pause(self, error: Exception, now_unix: float) -> None:
        if self._retry_unix is None:  # one warning for a run of failures
            log.warning("%s: cannot record to %s: %s", self._stream, self._folder, getattr(error, "strerror", error))
        self._retry_unix = now_unix + _RETRY_S
        self.close()
