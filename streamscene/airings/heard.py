"""What is remembered of a watched stream."""

import numpy as np

from streamscene.airings.prints import BINS, FRAMES_PER_S, WORDS, Cells, Prints, Words

KEPT_FRAMES = 60 * FRAMES_PER_S  # of bits: how long after its start an airing can still be traced back to it
KEPT_CELL_FRAMES = 4 * FRAMES_PER_S


class Heard:
    """The latest push, and the frames before it. A run begins after silence."""

    def __init__(self) -> None:
        self.bits: Words = np.zeros((KEPT_FRAMES, WORDS), np.uint64)
        self.cells = Cells(*np.zeros((2, KEPT_CELL_FRAMES, BINS), np.float32))
        self._end = 0

    @property
    def first_of_bits(self) -> int:
        return self._end - len(self.bits)

    @property
    def first_of_cells(self) -> int:
        return self._end - len(self.cells.magnitudes)

    def add(self, prints: Prints) -> None:
        self._end += len(prints.bits)
        self.bits = np.concatenate([self.bits[-KEPT_FRAMES:], prints.bits])
        self.cells = Cells(
            np.concatenate([self.cells.magnitudes[-KEPT_CELL_FRAMES:], prints.cells.magnitudes]),
            np.concatenate([self.cells.contrast[-KEPT_CELL_FRAMES:], prints.cells.contrast]),
        )

    def bits_between(self, start: int, end: int) -> Words:
        return self.bits[start - self.first_of_bits : end - self.first_of_bits]
