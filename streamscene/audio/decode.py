"""A container's audio as samples, whatever happens to its packets, its format or its clock."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from streamscene.audio.conform import MAX_CHANNELS, MAX_RATE_HZ, MIN_RATE_HZ
from streamscene.audio.links import Links, Readable
from streamscene.audio.pieces import Audio, Piece, Titled, block_samples, loss
from streamscene.audio.timestamps import Arrival, Clock, Hole, Step
from streamscene.audio.tracks import ANY_TRACK, NO_AUDIO, TrackChoice
from streamscene.errors import InputError
from streamscene.features import Floats
from streamscene.text import decoded

_MAX_EMPTY_LINK_BYTES = 8192  # a link that cannot be opened, and is no larger, holds only headers
MAX_DAMAGED_IN_A_ROW = 500  # packets; beyond this the input is not going to recover
_SAMPLE_TYPES: dict[str, Any] = {
    "u8": np.uint8,
    "s16": np.int16,
    "s32": np.int32,
    "s64": np.int64,
    "flt": np.float32,
    "dbl": np.float64,
}

Tap = Callable[["av.Packet[Any]", Sequence[av.AudioFrame]], None]  # is handed each packet, and what it decodes to


def decode(
    container: InputContainer, block_s: float, tap: Tap | None = None, track: TrackChoice = ANY_TRACK
) -> Iterator[Piece]:
    """The audio of a connection that FFmpeg has opened itself, as it does a camera's, in blocks of about `block_s`."""
    return Decoder(block_s, tap, Arrival.REAL_TIME, track).pieces(container)


def decode_stream(
    file: Readable,
    options: dict[str, str],
    block_s: float,
    tap: Tap | None = None,
    format_name: str | None = None,
    track: TrackChoice = ANY_TRACK,
) -> Iterator[Piece]:
    """The audio in bytes that arrive from the web or a pipe, through every change of format."""
    decoder = Decoder(block_s, tap, Arrival.BUFFERED, track)
    if format_name is None:
        yield from decoder.chain(Links(file), options)
        return
    with av.open(file, "r", format=format_name, options=options) as container:
        yield from decoder.pieces(container)


class Decoder:
    """Decodes one container, or the links of a chain, on one line of time."""

    def __init__(self, block_s: float, tap: Tap | None, arrival: Arrival, track: TrackChoice) -> None:
        self.track = track
        self.clock = Clock(arrival)
        self._tap = tap
        self._gatherer = _Gatherer(block_s)
        self._awaits_origin = arrival is Arrival.RECORDED  # a live stream starts wherever it is joined
        self._title = ""
        self._last_packet: av.Packet[Any] | None = None  # that was decoded

    def ends_with_whole_packet(self, size_bytes: int) -> bool:
        """Whether the last packet that could be decoded reaches the end of a file of this size."""
        packet = self._last_packet
        return packet is not None and (packet.pos or 0) + packet.size == size_bytes

    def chain(self, links: Links, options: dict[str, str]) -> Iterator[Piece]:
        """The audio of every link that has any."""
        format_name = None  # until the first link has shown it
        has_audio = False
        while True:
            try:
                container = av.open(links, "r", format=format_name, options=options)
            except av.FFmpegError:
                if links.link_bytes > _MAX_EMPTY_LINK_BYTES or not links.next_link():
                    raise
                continue
            with container:
                format_name = container.format.name
                if container.streams.audio:
                    has_audio = True
                    yield from self.pieces(container)
                elif not has_audio and not self._awaits_origin:
                    break  # live, its audio might never come
                else:
                    self._note_origin(container)
                    self.clock.run_on()
            if not links.next_link():
                break
        if not has_audio:
            raise InputError(NO_AUDIO)

    def pieces(self, container: InputContainer) -> Iterator[Piece]:
        track = self.track.among(container)
        is_ogg = container.format.name == "ogg"
        if is_ogg and not (self._awaits_origin and container.streams.video):
            self.clock.restart()
        self._note_origin(container)
        if is_ogg:
            yield from self._new_title(track.metadata)
        try:
            yield from self._packets(container, track, is_ogg=is_ogg)
        except av.FFmpegError, InputError:
            yield from self._flush()
            raise
        yield from self._flush()
        self.clock.splice()

    def _note_origin(self, container: InputContainer) -> None:
        """A recording's time counts from its earliest track, as in a player."""
        has_other_tracks = bool(container.streams.video) or len(container.streams) > 1
        if self._awaits_origin and has_other_tracks and container.start_time is not None:
            self.clock.start_at(container.start_time / av.time_base)
        self._awaits_origin = False

    def _packets(self, container: InputContainer, track: av.AudioStream, *, is_ogg: bool) -> Iterator[Piece]:
        tick_s = float(track.time_base or 0)
        is_transport_stream = container.format.name == "mpegts"
        damaged_in_a_row = 0
        for packet in container.demux(track):
            try:
                frames: list[Any] = packet.decode()
            except av.FFmpegError:
                damaged_in_a_row += 1
                if damaged_in_a_row > MAX_DAMAGED_IN_A_ROW:
                    raise
                self.clock.skip((packet.duration or 0) * tick_s)
                continue
            damaged_in_a_row = 0
            for frame in frames:
                self._last_packet = packet
                if is_ogg and frame.metadata:
                    yield from self._new_title(frame.metadata)
                # A transport stream stamps only some packets. FFmpeg guesses the rest by the rate that it began with.
                pts = None if is_transport_stream and packet.pos is None else frame.pts
                for step in self.clock.take(frame, None if pts is None else pts * tick_s):
                    yield from self._gather(step)
            if self._tap and packet.size:
                self._tap(packet, frames)

    def _gather(self, step: Step) -> Sequence[Piece]:
        if not isinstance(step, Hole):
            return self._gatherer.add(step)
        sample_rate_hz, channels = step.before.sample_rate, step.before.layout.nb_channels
        _check_limits(sample_rate_hz, channels)
        return [
            *self._gatherer.flush(),
            *loss(step.seconds, step.reason, sample_rate_hz, channels, _layout_of(step.before)),
        ]

    def _flush(self) -> Iterator[Piece]:
        for step in self.clock.flush():
            yield from self._gather(step)
        yield from self._gatherer.flush()

    def _new_title(self, metadata: dict[str, str]) -> Iterator[Piece]:
        """An Ogg stream is a series of songs, and each brings its tags."""
        tags = {key.lower(): value for key, value in metadata.items()}
        title = " - ".join(tags[key] for key in ("artist", "title") if tags.get(key))
        if title and title != self._title:
            yield from self._gatherer.flush()
            yield Titled(decoded(title.encode(errors="surrogateescape")))
        self._title = title


class _Gatherer:
    """Joins a codec's small frames inside FFmpeg, which costs far less than handling each in Python."""

    def __init__(self, block_s: float) -> None:
        self._block_s = block_s
        self._block_samples = 0
        self._fifo: av.AudioFifo | None = None

    def add(self, frame: av.AudioFrame) -> list[Audio]:
        """The blocks that this frame completes."""
        frame.pts = None  # or the FIFO would refuse a frame whose timestamp does not follow on
        if self._fifo is None:
            _check_limits(frame.sample_rate, frame.layout.nb_channels)
            self._block_samples = block_samples(self._block_s, frame.sample_rate, frame.layout.nb_channels)
            self._fifo = av.AudioFifo()
            self._fifo.write(frame)
        else:
            try:
                self._fifo.write(frame)
            except ValueError:  # a FIFO takes only the format that it began with
                ready = self.flush()
                self._fifo = None
                return ready + self.add(frame)
        return self.flush() if self._fifo.samples >= self._block_samples else []

    def flush(self) -> list[Audio]:
        """All that is waiting, as one block or none."""
        frame = None if self._fifo is None else self._fifo.read()
        if frame is None:
            return []
        return [Audio(samples_of(frame), frame.sample_rate, _layout_of(frame))]


def _layout_of(frame: av.AudioFrame) -> str:
    name = frame.layout.name
    is_unspecified = name.endswith(" channels")
    return "" if is_unspecified or frame.layout.nb_channels <= 2 else name


def _check_limits(sample_rate_hz: int, channels: int) -> None:
    if not MIN_RATE_HZ <= sample_rate_hz <= MAX_RATE_HZ or channels > MAX_CHANNELS:
        limits = f"{MIN_RATE_HZ} to {MAX_RATE_HZ} Hz and up to {MAX_CHANNELS} channels"
        raise InputError(f"it has {channels} channels at {sample_rate_hz} Hz; convert it to within {limits}")


def samples_of(frame: av.AudioFrame) -> Floats:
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
        floats = samples.astype(np.float32)
        floats /= np.iinfo(sample_type).max
        return floats
    return samples
