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
MAX_DAMAGED_IN_A_ROW = 500
_TYPES: dict[str, Any] = {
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


def _samples(frame: av.AudioFrame) -> Floats:
    kind, channels = _TYPES[frame.format.name.removesuffix("p")], frame.layout.nb_channels
    planes: Any = frame.planes
    if frame.format.is_planar:
        samples = np.stack([np.frombuffer(plane, kind, frame.samples) for plane in planes]).T
    else:
        samples = np.frombuffer(planes[0], kind, frame.samples * channels).reshape(-1, channels)
    if kind is np.uint8:
        samples = samples / np.float32(128) - 1
    elif kind in (np.int32, np.int64):
        samples = samples.astype(np.float32) / np.iinfo(kind).max
    return samples


class _Gatherer:
    """Joins a codec's small frames inside FFmpeg, which costs far less than handling each in Python."""

    def __init__(self, block_s: float) -> None:
        self._block_s, self._fifo = block_s, av.AudioFifo()
        self._format: tuple[int, int, str] | None = None
        self._block = 0

    def add(self, frame: av.AudioFrame) -> list[Audio]:
        format, ready = (frame.sample_rate, frame.layout.nb_channels, frame.format.name), []
        if format != self._format:
            if not RATES_HZ[0] <= format[0] <= RATES_HZ[1] or format[1] > MAX_CHANNELS:
                limits = f"{RATES_HZ[0]} to {RATES_HZ[1]} Hz and up to {MAX_CHANNELS} channels"
                raise InputError(f"it has {format[1]} channels at {format[0]} Hz; convert it to within {limits}")
            ready = self.flush()
            self._fifo, self._format, self._block = av.AudioFifo(), format, int(self._block_s * format[0])
        frame.pts = None
        self._fifo.write(frame)
        return ready + self.flush() if self._fifo.samples >= self._block else ready

    def flush(self) -> list[Audio]:
        frame = self._fifo.read() if self._format else None
        return [Audio(_samples(frame), frame.sample_rate)] if frame else []


def decode(container: InputContainer, block_s: float, tap: Tap | None = None) -> Iterator[Piece]:
    """The first audio track in blocks of about `block_s`."""
    track, gatherer = audio_track(container), _Gatherer(block_s)
    tick_s, chained = float(track.time_base or 0), container.format.name == "ogg"
    due_s: float | None = None  # where the next frame should start
    lost_s, damaged, title, begun = 0.0, 0, "", False
    try:
        for packet in container.demux(track):
            try:
                frames, damaged = packet.decode(), 0
            except av.FFmpegError:
                lost_s, damaged = lost_s + (packet.duration or 0) * tick_s, damaged + 1
                if damaged > MAX_DAMAGED_IN_A_ROW:
                    raise
                continue
            for frame in frames:
                assert isinstance(frame, av.AudioFrame)
                pts, rate = frame.pts, frame.sample_rate
                if pts is not None and due_s is not None and MIN_JUMP_S < pts * tick_s - due_s < MAX_JUMP_S:
                    lost_s = pts * tick_s - due_s
                if lost_s and begun:
                    yield from gatherer.flush()
                    yield from loss(lost_s, "packets were damaged or missing", rate, frame.layout.nb_channels)
                at_s = due_s if pts is None else pts * tick_s
                lost_s, due_s, begun = 0.0, None if at_s is None else at_s + frame.samples / rate, True
                if chained and (tags := {key.lower(): value for key, value in frame.metadata.items()}):
                    title, was = " - ".join(tags[key] for key in ("artist", "title") if key in tags), title
                    yield from [Titled(title)] * (title not in ("", was))
                yield from gatherer.add(frame)
            if tap and packet.size:
                tap(packet)
    except (av.FFmpegError, InputError):
        yield from gatherer.flush()
        raise
    yield from gatherer.flush()
