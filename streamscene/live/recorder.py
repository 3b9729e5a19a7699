"""Keeping the programme as it came, without re-encoding, in a file for each hour."""

import logging
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer

from streamscene.config import Record
from streamscene.files import enforce_cap, timed_path

log = logging.getLogger("streamscene")
# All of these can be played while they grow, and after a crash.
_CONTAINERS = {"mp3": ("mp3", "mp3"), "mp3float": ("mp3", "mp3")}
_ANY_CODEC = ("matroska", "mka")
_CAP_EVERY_S = 5.0
_FILES_PER_CAP = 8  # a small cap means shorter files, so that deleting one never takes most of what is kept


class Recorder:
    """Used by the source's thread alone. If the disk fails, listening goes on, and it tries again later."""

    def __init__(self, settings: Record, stream: str, streams: int) -> None:
        self._folder, self._max_bytes, self._stream = Path(settings.folder), settings.max_mb * 1e6, stream
        self._file_bytes = self._max_bytes / (_FILES_PER_CAP * streams)
        self._output: OutputContainer | None = None
        self._hour = self._origin = self._bytes = 0
        self._last = -1
        self._check_at = self._retry_at = 0.0

    def write(self, packet: "av.Packet[Any]") -> None:
        now = time.time()
        if now < self._retry_at or packet.dts is None:
            return
        try:
            if self._hour != now // 3600 or self._bytes > self._file_bytes or packet.dts <= self._last:
                self.close()
            output = self._output or self._open(packet, now)
            self._last, self._bytes = packet.dts, self._bytes + packet.size
            packet.pts = packet.dts = packet.dts - self._origin
            packet.stream = output.streams[0]
            output.mux(packet)
            if now >= self._check_at:
                self._check_at = now + _CAP_EVERY_S
                enforce_cap(self._folder, "programme", self._max_bytes)
            self._retry_at = 0.0
        except (OSError, ValueError, av.FFmpegError) as error:
            if not self._retry_at:
                log.warning(
                    "%s: cannot record to %s: %s", self._stream, self._folder, getattr(error, "strerror", error)
                )
            self._retry_at = now + 60
            self.close()

    def _open(self, packet: "av.Packet[Any]", now: float) -> OutputContainer:
        assert packet.stream is not None
        format, suffix = _CONTAINERS.get(packet.stream.codec_context.name, _ANY_CODEC)
        path = timed_path(self._folder, self._stream, now, f".programme.{suffix}")
        self._output = av.open(f"file:{path}", "w", format, container_options={"flush_packets": "1", "write_xing": "0"})
        self._output.add_stream_from_template(packet.stream)
        self._hour, self._origin, self._bytes, self._check_at = int(now // 3600), packet.dts or 0, 0, 0.0
        return self._output

    def close(self) -> None:
        output, self._output = self._output, None
        if output:
            with suppress(OSError, av.FFmpegError):
                output.close()
