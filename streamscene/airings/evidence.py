"""How well two fingerprints agree, frame by frame, and over which stretch they are the same sound."""

import math
from typing import NamedTuple

import numpy as np

from streamscene.airings.prints import FRAMES_PER_S, Ints, Words, ones
from streamscene.features import Floats

LEAST_AGREEMENT = 0.06  # unrelated sound stays near 0.01; under a voice as loud, the same sound has about 0.3
_EDGE_FRAMES = 2 * FRAMES_PER_S  # how far inside an edge its sound is judged
_EDGE_SHARE = 0.4  # of the agreement next to an edge: where it is less, the sound has changed


class Evidence(NamedTuple):
    """For each frame, how many cells were compared, and by how many more of them agree than differ."""

    cells: Ints
    surplus: Ints

    def between(self, start: int, end: int) -> Evidence:
        return Evidence(self.cells[start:end], self.surplus[start:end])

    @property
    def agreement(self) -> float:
        """1 for a copy, and 0 for chance."""
        return int(self.surplus.sum()) / max(int(self.cells.sum()), 1)

    @property
    def deviations(self) -> float:
        """How far the surplus is from chance, if cells were coins. Unrelated sound seldom reaches 7."""
        return int(self.surplus.sum()) / math.sqrt(max(int(self.cells.sum()), 1))

    def gains(self, least: float = LEAST_AGREEMENT) -> Floats:
        """What each frame says for the sounds being the same, or against it. A silent one says nothing."""
        return self.surplus - least * self.cells

    def best_stretch(self, least: float = LEAST_AGREEMENT) -> tuple[int, int]:
        """The start and end of the frames whose gains have the highest sum."""
        totals = np.zeros(len(self.cells) + 1)
        np.cumsum(self.gains(least), out=totals[1:])
        end = int((totals - np.minimum.accumulate(totals)).argmax())
        return end - int(totals[end::-1].argmin()), end

    def sharpened(self, start: int, end: int) -> tuple[int, int]:
        """Chance carries a best stretch a little too far. This takes its edges back to where agreement falls."""
        while True:
            reach = min(_EDGE_FRAMES, (end - start) // 2)
            head = self.between(start, start + reach)
            tail = self.between(end - reach, end)
            weak_at_start = _weak_frames(head)
            weak_at_end = _weak_frames(Evidence(tail.cells[::-1], tail.surplus[::-1]))
            start += weak_at_start
            end -= weak_at_end
            if max(weak_at_start, weak_at_end) <= _EDGE_FRAMES // 4:
                return start, end


def _weak_frames(edge: Evidence) -> int:
    """How many frames at the start agree much less than the rest."""
    totals = np.cumsum(edge.gains(_EDGE_SHARE * edge.agreement))
    if not len(totals) or totals.min() >= 0:
        return 0
    return int(totals.argmin()) + 1


def compared(bits: Words, other_bits: Words, telling: Words) -> Evidence:
    """All are (frames, words)."""
    cells = ones(telling)
    return Evidence(cells, cells - 2 * ones((bits ^ other_bits) & telling))
