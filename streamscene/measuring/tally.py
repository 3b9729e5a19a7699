"""Loudness by EBU R 128 is gated, so figures cannot be averaged. Counts of how often each loudness was met add up."""

import base64
import math
import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from streamscene.audio.r128 import Step
from streamscene.features import FLOOR_DB
from streamscene.timeline.spans import Figures, Span

QUIETEST_LUFS = -70  # the absolute gate
_LOUDEST_LUFS = 10
_BINS_PER_LU = 100
_BINS_LUFS = np.arange(QUIETEST_LUFS * _BINS_PER_LU, _LOUDEST_LUFS * _BINS_PER_LU + 1) / _BINS_PER_LU
_COUNT = np.dtype("<u4")
_MOMENTARY_STEPS = 4
_SHORT_TERM_STEPS = 30
_LOUDNESS_GATE_LU = -10  # ITU-R BS.1770
_RANGE_GATE_LU = -20  # EBU Tech 3342, as are the percentiles
_RANGE_SHARES = (0.10, 0.95)


class Tally:
    """Of one stretch of audio. It does not grow with the stretch."""

    def __init__(self) -> None:
        self._counts = np.zeros((2, len(_BINS_LUFS)), _COUNT)
        self._momentary, self._short_term = self._counts
        self._peak = 10 ** (FLOOR_DB / 20)
        self._steps = 0

    def add(self, steps: Iterable[Step]) -> None:
        """The next steps. A reading that reaches back to before the stretch does not count."""
        for step in steps:
            self._steps += 1
            self._peak = max(self._peak, step.peak)
            if self._steps >= _MOMENTARY_STEPS and step.momentary_lufs >= QUIETEST_LUFS:
                self._momentary[_bin(step.momentary_lufs)] += 1
            if self._steps >= _SHORT_TERM_STEPS and step.short_term_lufs >= QUIETEST_LUFS:
                self._short_term[_bin(step.short_term_lufs)] += 1

    def packed(self) -> str:
        """The counts as text, for `add_packed`."""
        return base64.b64encode(zlib.compress(self._counts.tobytes())).decode()

    def add_packed(self, packed: str, true_peak_dbtp: float) -> None:
        """All of another stretch."""
        self._counts += np.frombuffer(zlib.decompress(base64.b64decode(packed)), _COUNT).reshape(self._counts.shape)
        self._peak = max(self._peak, 10 ** (true_peak_dbtp / 20))

    def figures(self) -> Figures:
        loudness_lufs = _mean_lufs(_gated(self._momentary, _LOUDNESS_GATE_LU))
        below = np.cumsum(_gated(self._short_term, _RANGE_GATE_LU))
        ranks = [max(1, int(share * below[-1] + 0.5)) for share in _RANGE_SHARES]
        low, high = np.searchsorted(below, ranks).tolist()
        return Figures(round(loudness_lufs, 2), (high - low) / _BINS_PER_LU, round(20 * math.log10(self._peak), 2))


def summed(periods: Iterable[Span]) -> Figures:
    """The figures of several stretches together, by their spans' tallies."""
    tally = Tally()
    for span in periods:
        assert span.loudness is not None, "a span with a tally has figures"
        tally.add_packed(span.tally, span.loudness.true_peak_dbtp)
    return tally.figures()


def _bin(lufs: float) -> int:
    return int((min(lufs, _LOUDEST_LUFS) - QUIETEST_LUFS) * _BINS_PER_LU)


def _mean_lufs(counts: NDArray[np.uint32]) -> float:
    if not counts.any():
        return float(QUIETEST_LUFS)
    return 10 * math.log10(np.average(10 ** (_BINS_LUFS / 10), weights=counts))


def _gated(counts: NDArray[np.uint32], gate_lu: float) -> NDArray[np.uint32]:
    """Without what lies too far under the mean."""
    return np.where(_mean_lufs(counts) + gate_lu <= _BINS_LUFS, counts, 0)
