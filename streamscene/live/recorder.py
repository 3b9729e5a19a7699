"""Keeping the programme as it came, without loss, in a file for each hour."""

import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import OutputContainer

from streamscene.audio.conform import as_floats
from streamscene.audio.decode import samples_of
from streamscene.audio.write import Encoding, encoder
from streamscene.config import Record
from streamscene.files import enforce_cap, finish_timed, timed_path

log = logging.getLogger("streamscene")
_HOUR_S = 3600
_RETRY_S = 60.0  # after the disk has failed
_CAP_EVERY_S = 5.0
_MAX_JUMP_S = 1.0  # after a longer one a new file starts, whose name gives its time
_FILES_PER_CAP = 8  # a small cap means shorter files, so that deleting one never takes most of what is kept


class _Format(NamedTuple):
    name: str
    suffix: str
    options: dict[str, str]


# With these options, each can be played while it grows, and after a crash.
_FLUSH = {"flush_packets": "1"}
_MATROSKA = _Format("matroska", "mka", _FLUSH)
_MATROSKA_CODECS = "aac ac3 alac dts eac3 flac mp2 opus vorbis pcm_u8 pcm_s16le pcm_s16be pcm_s24le pcm_s24be pcm_f32le"
_FORMAT_BY_CODEC = {
    "mp3": _Format("mp3", "mp3", _FLUSH | {"write_xing": "0"}),
    **dict.fromkeys(["pcm_alaw", "pcm_mulaw", "adpcm_g722"], _Format("wav", "wav", _FLUSH)),
    **dict.fromkeys(_MATROSKA_CODECS.split(), _MATROSKA),
}
_ANY_OTHER_CODEC = Encoding(_MATROSKA.name, "flac", sample_format="s32")  # holds just what the packets decode to


class _Signal(NamedTuple):
    """What cannot change within a file."""

    track: av.AudioStream
    sample_rate_hz: int
    channels: int


class _File:
    """The file that is being written. It has no holes: its time is the count of its samples."""

    def __init__(self, path: Path, file_format: _Format | None, signal: _Signal, hour: int) -> None:
        """Packets are copied into a file of that format. Without one, their samples are stored."""
        self.signal = signal
        self.hour = hour  # since 1970
        self.size_bytes = 0
        self.due_s: float | None = None  # the source's timestamp for the next packet, if it gives any
        self._path = path
        self._samples = 0
        self._container: OutputContainer | None = None
        with ExitStack() as stack:
            stack.callback(finish_timed, path)
            if file_format is None:
                file = stack.enter_context(path.open("wb", buffering=0))
                self._write = stack.enter_context(
                    encoder(file, _ANY_OTHER_CODEC, signal.sample_rate_hz, signal.channels)
                )
            else:
                options = dict(file_format.options)
                container = av.open(f"file:{path}", "w", format=file_format.name, container_options=options)
                self._container = stack.enter_context(container)
                container.add_stream_from_template(signal.track, opaque=True)
            self.close = stack.pop_all().close

    def append(self, packet: av.Packet[Any], frames: Sequence[av.AudioFrame]) -> None:
        samples = sum(frame.samples for frame in frames)
        stamp_s = _stamp_s(packet)
        self.due_s = None if stamp_s is None else stamp_s + samples / self.signal.sample_rate_hz
        if self._container is None:
            for frame in frames:
                self._write(as_floats(samples_of(frame)))
            self.size_bytes = self._path.stat().st_size
        else:
            copy: av.Packet[Any] = av.Packet(bytes(packet))
            copy.stream = self._container.streams[0]
            copy.time_base = Fraction(1, self.signal.sample_rate_hz)
            copy.pts = copy.dts = self._samples
            copy.duration = samples
            copy.is_keyframe = True
            self._container.mux(copy)
            self.size_bytes += packet.size
        self._samples += samples


def _stamp_s(packet: av.Packet[Any]) -> float | None:
    if packet.dts is None or not packet.time_base:
        return None
    return packet.dts * float(packet.time_base)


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
        self.failure: str | None = None  # why some of the programme was not kept, even if all is well again

    def write(self, packet: av.Packet[Any], frames: Sequence[av.AudioFrame]) -> None:
        """Keep a packet, which has been decoded to these frames."""
        now_unix = time.time()
        if not frames or (self._retry_unix is not None and now_unix < self._retry_unix):
            return
        assert isinstance(packet.stream, av.AudioStream)
        signal = _Signal(packet.stream, frames[0].sample_rate, frames[0].layout.nb_channels)
        try:
            if self._file is None or self._is_over(self._file, signal, _stamp_s(packet), now_unix):
                self.close()
                self._file = self._open(signal, now_unix)
                self._cap_due_unix = now_unix
            self._file.append(packet, frames)
            self._keep_to_cap(now_unix)
        except (OSError, ValueError, av.FFmpegError) as error:
            self._pause(error, now_unix)
        else:
            self._retry_unix = None

    def close(self) -> None:
        if self._file is None:
            return
        file = self._file
        self._file = None
        try:
            file.close()
        except (OSError, ValueError, av.FFmpegError) as error:
            self._pause(error, time.time())

    def _is_over(self, file: _File, signal: _Signal, stamp_s: float | None, now_unix: float) -> bool:
        """A file ends with its hour, when it is full, when the format changes, and when the source's clock jumps."""
        if file.hour != now_unix // _HOUR_S or file.size_bytes > self._max_file_bytes or file.signal != signal:
            return True
        return stamp_s is not None and file.due_s is not None and abs(stamp_s - file.due_s) > _MAX_JUMP_S

    def _open(self, signal: _Signal, now_unix: float) -> _File:
        file_format = _FORMAT_BY_CODEC.get(signal.track.codec_context.codec.canonical_name)
        suffix = (file_format or _MATROSKA).suffix
        path = timed_path(self._folder, self._stream, now_unix, f".programme.{suffix}")
        return _File(path, file_format, signal, hour=int(now_unix // _HOUR_S))

    def _keep_to_cap(self, now_unix: float) -> None:
        if now_unix >= self._cap_due_unix:
            self._cap_due_unix = now_unix + _CAP_EVERY_S
            enforce_cap(self._folder, "programme", self._max_bytes)

    def _pause(self, error: Exception, now_unix: float) -> None:
        self.failure = f"cannot record to {self._folder}: {getattr(error, 'strerror', None) or error}"
        if self._retry_unix is None:  # one warning for a run of failures
            log.warning("%s: %s", self._stream, self.failure)
        self._retry_unix = now_unix + _RETRY_S
        self.close()
