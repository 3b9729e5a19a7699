"""A container's audio as samples, whatever happens to its packets, its format or its clock."""

from collections.abc import Callable, Iterator
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from streamscene.audio.conform import MAX_CHANNELS, RATES_HZ
from streamscene.audio.pieces import Audio, Piece, Titled, loss
from streamscene.errors import InputError
from streamscene.features import Floats

MIN_JUMP_S = 0.15  # timestamps may jitter by less than this without any audio being lost
MAX_JUMP_S = 60.0  # a longer jump is a clock that was reset
MAX_DAMAGED_IN_A_ROW = 500  # packets; beyond this the input is not going to recover
_SAMPLE_TYPES: dict[str, Any] = {
    "u8": np.uint8,
    "s16": np.int16,
    "s32": np.int32,
    "s64": np.int64,
    "flt": np.float32,
    "dbl": np.float64,
}

Tap = Callable[["av.Packet[Any]"], None]  # is handed each packet once it is decoded


def audio_track(container: InputContainer) -> av.AudioStream:
    if not container.streams.audio:
        raise InputError("there is no audio track; switch audio on at its source, or use an input that has it")
    track = container.streams.audio[0]
    if track.codec_context is None:
        raise InputError("its audio is in a codec that cannot be decoded; convert it to a common one, such as AAC")
    return track


def decode(container: InputContainer, block_s: float, tap: Tap | None = None) -> Iterator[Piece]:
    """The first audio track in blocks of about `block_s`."""
    track = audio_track(container)
    gatherer = _Gatherer(block_s)
    clock = _Clock(tick_s=float(track.time_base or 0))
    titles = _OggTitles() if container.format.name == "ogg" else None
    damaged_in_a_row = 0
    try:
        for packet in container.demux(track):
            try:
                frames: list[Any] = packet.decode()
            except av.FFmpegError:
                damaged_in_a_row += 1
                if damaged_in_a_row > MAX_DAMAGED_IN_A_ROW:
                    raise
                clock.skip(packet)
                continue
            damaged_in_a_row = 0
            for frame in frames:
                if lost_s := clock.advance(frame):
                    yield from gatherer.flush()
                    reason = "packets were damaged or missing"
                    yield from loss(lost_s, reason, frame.sample_rate, frame.layout.nb_channels)
                if titles and (title := titles.new_title(frame)):
                    yield Titled(title)
                yield from gatherer.add(frame)
            if tap and packet.size:
                tap(packet)
    except (av.FFmpegError, InputError):
        yield from gatherer.flush()
        raise
    yield from gatherer.flush()


class _Clock:
    """Follows a track's timestamps, to tell how much audio is missing between one frame and the next."""

    def __init__(self, tick_s: float) -> None:
        self._tick_s = tick_s
        self._due_s: float | None = None  # where the next frame should start, once a timestamp has been seen
        self._skipped_s = 0.0  # in damaged packets since the last frame
        self._begun = False

    def skip(self, damaged: "av.Packet[Any]") -> None:
        if self._begun:  # a stream that is joined in mid-packet has lost nothing
            self._skipped_s += (damaged.duration or 0) * self._tick_s

    def advance(self, frame: av.AudioFrame) -> float:
        """Move past a frame. Gives the seconds lost just before it: by its timestamp, or else by what was skipped."""
        lost_s = self._skipped_s
        start_s = self._due_s
        pts = frame.pts
        if pts is not None:
            stamped_s = pts * self._tick_s
            if start_s is not None and MIN_JUMP_S < stamped_s - start_s < MAX_JUMP_S:
                lost_s = stamped_s - start_s
            start_s = stamped_s
        if start_s is not None:
            self._due_s = start_s + frame.samples / frame.sample_rate
        self._skipped_s = 0.0
        self._begun = True
        return lost_s


class _OggTitles:
    """An Ogg stream is a series of songs, and each brings its tags on a frame."""

    def __init__(self) -> None:
        self._title = ""

    def new_title(self, frame: av.AudioFrame) -> str | None:
        metadata = frame.metadata
        if not metadata:
            return None
        tags = {key.lower(): value for key, value in metadata.items()}
        title = " - ".join(tags[key] for key in ("artist", "title") if key in tags)
        if title == self._title:
            return None
        self._title = title
        return title or None


class _Gatherer:
    """Joins a codec's small frames inside FFmpeg, which costs far less than handling each in Python."""

    def __init__(self, block_s: float) -> None:
        self._block_s = block_s
        self._block_samples = 0
        self._fifo = av.AudioFifo()
        self._format: object = None  # of the frames in the FIFO, which takes only one; it is only ever compared

    def add(self, frame: av.AudioFrame) -> list[Audio]:
        """The blocks that this frame completes."""
        ready: list[Audio] = []
        frame_format = (frame.sample_rate, frame.layout.nb_channels, frame.format.name)
        if frame_format != self._format:
            _check_limits(frame.sample_rate, frame.layout.nb_channels)
            ready += self.flush()
            self._fifo = av.AudioFifo()
            self._format = frame_format
            self._block_samples = int(self._block_s * frame.sample_rate)
        frame.pts = None  # or the FIFO would refuse a frame whose timestamp does not follow on
        self._fifo.write(frame)
        if self._fifo.samples >= self._block_samples:
            ready += self.flush()
        return ready

    def flush(self) -> list[Audio]:
        """All that is waiting, as one block or none."""
        if self._format is None:
            return []
        frame = self._fifo.read()
        if frame is None:
            return []
        return [Audio(_samples(frame), frame.sample_rate)]


def _check_limits(sample_rate_hz: int, channels: int) -> None:
    lowest_hz, highest_hz = RATES_HZ
    if not lowest_hz <= sample_rate_hz <= highest_hz or channels > MAX_CHANNELS:
        limits = f"{lowest_hz} to {highest_hz} Hz and up to {MAX_CHANNELS} channels"
        raise InputError(f"it has {channels} channels at {sample_rate_hz} Hz; convert it to within {limits}")


def _samples(frame: av.AudioFrame) -> Floats:
    """A frame's samples (n, channels), as floats or int16."""
    sample_type = _SAMPLE_TYPES[frame.format.name.removesuffix("p")]
    channels = frame.layout.nb_channels
    planes: Any = frame.planes
    if frame.format.is_planar:
        samples = np.stack([np.frombuffer(plane, sample_type, frame.samples) for plane in planes]).T
    else:
        samples = np.frombuffer(planes[0], sample_type, frame.samples * channels).reshape(-1, channels)
    if sample_type is np.uint8:
        return samples / np.float32(128) - 1
    if sample_type in (np.int32, np.int64):
        return samples.astype(np.float32) / np.iinfo(sample_type).max
    return samples
