"""Cutting a recording into pieces, in one pass and at its own rate."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from streamscene.audio.conform import as_floats
from streamscene.audio.pieces import Audio, length_s
from streamscene.audio.read import read_file
from streamscene.audio.write import audio_writer
from streamscene.errors import InputError
from streamscene.features import Floats


class Cut(NamedTuple):
    start_s: float
    end_s: float
    path: Path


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


def split(recording: Path, cuts: Sequence[Cut]) -> list[Cut]:
    """Write the cuts, which may overlap. Gives those that lie past the recording's end."""
    waiting = deque(sorted(cuts))
    writers: list[_Writer] = []
    with ExitStack() as open_files:
        for block in _blocks(recording):
            for writer in writers:
                writer.take(block)
            while waiting and block.index_of(waiting[0].start_s) < len(block.samples):
                writer = _Writer(waiting.popleft(), block, open_files)
                writer.take(block)  # a short cut is closed before the next is opened
                writers.append(writer)
            writers = [writer for writer in writers if not writer.complete]
    return list(waiting)


def _blocks(recording: Path) -> Iterator[_Block]:
    start_s = 0.0
    for piece in read_file(recording):
        if isinstance(piece, Audio):
            yield _Block(as_floats(piece.samples), piece.sample_rate_hz, start_s)
        start_s += length_s(piece)


class _Writer:
    """One cut's file, in the format of its first block. It closes when the cut is complete, or else with `owner`."""

    def __init__(self, cut: Cut, first: _Block, owner: ExitStack) -> None:
        self._cut = cut
        self._sample_rate_hz = first.sample_rate_hz
        self._channels = first.channels
        self._file = owner.enter_context(ExitStack())
        self._write = self._file.enter_context(audio_writer(cut.path, self._sample_rate_hz, self._channels))
        self.complete = False

    def take(self, block: _Block) -> None:
        """Write the cut's share of a block."""
        start = block.index_of(self._cut.start_s)
        end = block.index_of(self._cut.end_s)
        if start < end:
            if block.sample_rate_hz != self._sample_rate_hz or block.channels != self._channels:
                raise InputError(
                    f"its rate or channels change at {block.start_s:.1f} s; convert it to one format first"
                )
            self._write(block.samples[start:end])
        if end <= len(block.samples):
            self._file.close()
            self.complete = True
