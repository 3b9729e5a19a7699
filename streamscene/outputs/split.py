"""Cutting a recording into pieces, in one pass and at its own rate."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamscene.audio.conform import as_floats
from streamscene.audio.pieces import Audio, length_s
from streamscene.audio.read import opened, read_file, silence
from streamscene.audio.tracks import TrackChoice, one_channel
from streamscene.audio.write import ENCODINGS, Encoding, audio_writer, resampled
from streamscene.errors import InputError
from streamscene.features import Floats
from streamscene.text import decoded

_MAX_FLAC_CHANNELS = 8
_FINER_THAN_24_BITS = ("pcm_f", "pcm_s32", "pcm_u32", "pcm_s64")  # as codecs' names start
# Tags that describe the whole file's making, length or place in time, and would be false of a piece.
_STALE_TAGS = re.compile(
    r"encoder|duration|tlen|cuesheet|time_reference|creation_time|umid|major_brand|minor_version|compatible_brands"
    r"|handler_name|vendor_id|itun.*|replaygain_.*|r128_.*|chapter\d.*|id3v2_priv.*|waveformatextensible_.*"
    r"|(bps|number_of_.*|_statistics_.*)(-\w+)?"
)


class Cut(NamedTuple):
    start_s: float
    end_s: float
    path: Path


class Recording(NamedTuple):
    """A file, and the part of its sound that is wanted."""

    path: Path
    track: int | str | None = None
    channel: int | None = None


class _Block(NamedTuple):
    """Some of the recording, and where in it that lies."""

    samples: Floats  # (n, channels)
    sample_rate_hz: int
    start_s: float

    @property
    def channels(self) -> int:
        return self.samples.shape[1]

    def index_of(self, time_s: float) -> int:
        """The sample at a time: 0 for any time before the block, and past its end for one after it."""
        return max(0, round((time_s - self.start_s) * self.sample_rate_hz))


def encoding_for(recording: Recording, suffix: str, tell: Callable[[str], None] | None = None) -> Encoding:
    """How to store pieces with the recording's tags and depth. WAV stands in where FLAC cannot hold them.

    `tell` is given a line if audio tracks are skipped.
    """
    with opened(recording.path) as container:
        track = TrackChoice(recording.track, tell).among(container)
        tags = {
            key.lower(): decoded(value.encode(errors="surrogateescape"))
            for key, value in (track.metadata | container.metadata).items()
            if key.isascii() and not _STALE_TAGS.fullmatch(key.lower())
        }
        source = track.codec_context
        sample_format = source.format.name.removesuffix("p") if source.format else None
        is_lossless_float = sample_format == "flt" and source.name == "wavpack"
        needs_floats = is_lossless_float or source.name.startswith(_FINER_THAN_24_BITS)
        channels = 1 if recording.channel else source.layout.nb_channels
    if suffix == "flac" and (needs_floats or channels > _MAX_FLAC_CHANNELS):
        suffix = "wav"
    encoding = ENCODINGS[suffix]._replace(tags=tags)
    if suffix == "wav" and needs_floats:
        return encoding._replace(codec="pcm_f32le")
    if suffix == "wav" and sample_format == "s32":
        return encoding._replace(codec="pcm_s24le")
    if suffix == "flac" and sample_format == "s32":
        return encoding._replace(sample_format="s32")  # of which FLAC keeps 24 bits
    return encoding


def split(recording: Recording, cuts: Sequence[Cut], encoding: Encoding | None = None) -> list[Cut]:
    """Write the cuts, which may overlap. Gives those that lie past the recording's end."""
    waiting = deque(sorted(cuts))
    writers: list[_Writer] = []
    with ExitStack() as open_files:
        try:
            for block in _blocks(recording):
                for writer in writers:
                    writer.take(block)
                while waiting and block.index_of(waiting[0].start_s) < len(block.samples):
                    writer = _Writer(waiting.popleft(), block, encoding, open_files)
                    writer.take(block)  # a short cut is closed before the next is opened
                    writers.append(writer)
                writers = [writer for writer in writers if not writer.complete]
        except InputError:
            open_files.close()  # what could be read of a damaged recording is kept
            raise
    return list(waiting)


def _blocks(recording: Recording) -> Iterator[_Block]:
    """The recording with silence in its holes, so that every piece is as long as its scene."""
    start_s = 0.0
    hole_s = 0.0
    for piece in read_file(recording.path, track=TrackChoice(recording.track)):
        if not isinstance(piece, Audio):
            hole_s += length_s(piece)
            continue
        audio = as_floats(one_channel(piece, recording.channel).samples)
        for samples in chain(silence(hole_s, piece.sample_rate_hz, audio.shape[1]), [audio]):
            yield _Block(samples, piece.sample_rate_hz, start_s)
            start_s += len(samples) / piece.sample_rate_hz
        hole_s = 0.0


class _Writer:
    """One cut's file, in the format of its first block. It closes when the cut is complete, or else with `owner`."""

    def __init__(self, cut: Cut, first: _Block, encoding: Encoding | None, owner: ExitStack) -> None:
        self._cut = cut
        self._sample_rate_hz = first.sample_rate_hz
        self._channels = first.channels
        self._file = owner.enter_context(ExitStack())
        self._write = self._file.enter_context(audio_writer(cut.path, self._sample_rate_hz, self._channels, encoding))
        self.complete = False

    def take(self, block: _Block) -> None:
        """Write the cut's share of a block."""
        end = block.index_of(self._cut.end_s)
        samples = block.samples[block.index_of(self._cut.start_s) : end]
        if block.channels != self._channels:
            samples = np.repeat(samples.mean(axis=1, keepdims=True), self._channels, axis=1)
        if len(samples) and block.sample_rate_hz != self._sample_rate_hz:
            samples = resampled(samples, block.sample_rate_hz, self._sample_rate_hz)
        if len(samples):
            self._write(samples)
        if end <= len(block.samples):
            self._file.close()
            self.complete = True
