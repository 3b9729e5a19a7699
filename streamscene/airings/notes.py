"""Whether a stream holds all of a clip's strong sounds.

Bits alone cannot tell a clip under a voice from another tune on the same instruments, or from another advert on the
same bed. But a voice only adds sound, so where the clip has a peak, a true airing has the peak or something louder.
"""

from typing import NamedTuple

import numpy as np

from streamscene.airings.prints import BINS, Cells, Ints, Peaks
from streamscene.features import Floats

_LOUD_SHARE = 0.5  # of the clip's mean magnitude
_SEEN_SHARE = 0.7  # of a note's contrast
_MISSING_SHARE = 0.35  # of the magnitude that is due: 9 dB less
_NEAR_FRAMES = np.array([[-1], [0], [1]])  # a clip's frames fall between a stream's


class Notes(NamedTuple):
    """A clip's loud peaks, in order of time."""

    frames: Ints
    bins: Ints
    magnitudes: Floats
    contrast: Floats

    def between(self, start: int, end: int) -> Notes:
        own = slice(*self.frames.searchsorted(np.array([start, end], self.frames.dtype)))
        return Notes(self.frames[own], self.bins[own], self.magnitudes[own], self.contrast[own])


def notes_of(peaks: Peaks, cells: Cells) -> Notes:
    magnitudes = cells.magnitudes[peaks.frames, peaks.bins]
    loud = magnitudes > _LOUD_SHARE * cells.magnitudes.mean()
    frames, bins = peaks.frames[loud], peaks.bins[loud]
    contrast = cells.contrast[frames, bins].astype(np.float16)
    return Notes(frames.astype(np.int32), bins.astype(np.uint8), magnitudes[loud], contrast)


def missing_share(notes: Notes, cells: Cells, offset: int) -> float:
    """How many of the notes are neither seen nor drowned. A note's frame plus `offset` is its row of `cells`."""
    if not len(notes.frames):
        return 0.0
    at = (notes.frames + offset + _NEAR_FRAMES) * BINS + notes.bins
    gains = cells.magnitudes.take(at, mode="clip").max(axis=0) / notes.magnitudes
    seen = cells.contrast.take(at, mode="clip").max(axis=0) > _SEEN_SHARE * notes.contrast
    if not seen.any():
        return 1.0
    seen_gains = np.sort(gains[seen])
    due = seen_gains[len(seen_gains) // 2]
    return np.count_nonzero(gains[~seen] < _MISSING_SHARE * due) / len(gains)
