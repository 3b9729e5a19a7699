"""A chorus or a looped bar is the same sound again, but it has not aired again."""

import numpy as np

from streamscene.airings.prints import BINS, FRAMES_PER_S
from streamscene.airings.repeats.archive import Archive
from streamscene.features import Floats

_LONGEST_PIECE_FRAMES = 6 * 60 * FRAMES_PER_S
_CONTEXT_FRAMES = 10 * FRAMES_PER_S
_LEAST_CONTEXT_FRAMES = 2 * FRAMES_PER_S
_SAME_PIECE = 0.42  # two pieces' pitches are seldom more alike than this, and those of one piece mostly are
_SAME_PIECE_IF_CLEAN = 0.58  # an exact copy is likelier to be an airing
_SMOOTHING = np.full(9, 1 / 9)


def is_loop(archive: Archive, start: int, end: int, lag: int, *, clean: bool) -> bool:
    """Whether the sound around a stretch, and around its like `lag` before, goes on with the same pitches."""
    run = archive.run_at(start)
    if lag > _LONGEST_PIECE_FRAMES or start - lag < run.first:
        return False
    own = _pitches(archive, start, end)
    least = _SAME_PIECE_IF_CLEAN if clean else _SAME_PIECE

    def is_alike(low: int, high: int) -> bool:
        return bool(own @ _pitches(archive, max(low, run.first), min(high, run.end)) >= least)

    between = min(lag - (end - start), _CONTEXT_FRAMES)
    if between >= _LEAST_CONTEXT_FRAMES:
        return is_alike(end - lag, end - lag + between) and is_alike(start - between, start)
    return not clean or is_alike(start - lag - _CONTEXT_FRAMES, start - lag) or is_alike(end, end + _CONTEXT_FRAMES)


def _pitches(archive: Archive, start: int, end: int) -> Floats:
    """Which frequencies have more peaks than their neighbours, as a unit vector."""
    counts = np.sqrt(np.bincount(archive.bins_between(start, end), minlength=BINS))
    counts -= np.convolve(np.pad(counts, len(_SMOOTHING) // 2, "symmetric"), _SMOOTHING, "valid")
    return counts / max(float(np.linalg.norm(counts)), 1e-9)
