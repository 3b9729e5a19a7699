"""Cutting a recording into pieces, in one pass and at its own rate."""

from collections import deque
from collections.abc import Sequence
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


def split(recording: Path, cuts: Sequence[Cut]) -> list[Cut]:
    """Write the cuts, which may overlap. Gives those that lie past the recording's end."""
    waiting, at_s = deque(sorted(cuts)), 0.0
    unfinished: list[_Writer] = []
    with ExitStack() as everything:
        for piece in read_file(recording):
            if isinstance(piece, Audio):
                samples, rate = as_floats(piece.samples), piece.sample_rate_hz
                writers, unfinished = deque(unfinished), []
                while writers or (waiting and round((waiting[0].start_s - at_s) * rate) < len(samples)):
                    writer = (
                        writers.popleft() if writers else _Writer(waiting.popleft(), everything, rate, samples.shape[1])
                    )
                    unfinished += [] if writer.take(samples, rate, at_s) else [writer]
            at_s += length_s(piece)
    return list(waiting)


class _Writer:
    def __init__(self, cut: Cut, owner: ExitStack, sample_rate_hz: int, channels: int) -> None:
        self._cut, self._stack = cut, owner.enter_context(ExitStack())
        self._format = sample_rate_hz, channels
        self._write = self._stack.enter_context(audio_writer(cut.path, *self._format))

    def take(self, samples: Floats, rate: int, at_s: float) -> bool:
        """Write the cut's share of samples that start at `at_s`. Says whether it is now complete."""
        start, end = (max(0, round((edge_s - at_s) * rate)) for edge_s in self._cut[:2])
        if start < end:
            if (rate, samples.shape[1]) != self._format:
                raise InputError(f"its rate or channels change at {at_s:.1f} s; convert it to one format first")
            self._write(samples[start:end])
        if end <= len(samples):
            self._stack.close()
        return end <= len(samples)
