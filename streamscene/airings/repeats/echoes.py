"""Stretches that are the same sound as an earlier stretch."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streamscene.airings.evidence import Evidence
from streamscene.airings.prints import FRAMES_PER_S
from streamscene.airings.repeats.archive import Archive
from streamscene.airings.repeats.loops import is_loop
from streamscene.airings.repeats.seeds import Seed, seeds

SHORTEST_FRAMES = round(1.7 * FRAMES_PER_S)  # so that a sound of 2 s is long enough, whatever its edges lose
_LEAST_AGREEMENT = 0.12
_SURE_DEVIATIONS = 14
_CLEAN_AGREEMENT = 0.5
_COVERED_AGREEMENT = 0.22  # with less than clean, it may be under a voice; it must then be longer
_SHORTEST_COVERED_FRAMES = 4 * FRAMES_PER_S
_MARGIN_FRAMES = 4 * FRAMES_PER_S  # beyond an echo's edge, this much must have been compared
_HOLE_AGREEMENT = 0.06
_HOLE_FRAMES = 2 * FRAMES_PER_S
_EXPLAINED_SHARE = 0.9


class Echo(NamedTuple):
    """The frames from `start` to `end` sound as those `lag` before them."""

    start: int
    end: int
    lag: int
    clean: bool


def echoes(archive: Archive) -> list[Echo]:
    """In order of time. No frame lies in two, since one earlier airing is enough to know it by."""
    found: list[Echo] = []
    explained = np.zeros(archive.frames, bool)
    tried: dict[int, list[range]] = defaultdict(list)  # by lag
    for seed in seeds(archive.peak_frames, archive.peak_bins):
        middle = (seed.start + seed.end) // 2
        if np.count_nonzero(explained[seed.start : seed.end]) >= _EXPLAINED_SHARE * (seed.end - seed.start):
            continue
        if any(middle in frames for frames in tried.get(seed.lag, ())):
            continue
        first, evidence = _grown(archive, seed)
        for lag in (seed.lag - 1, seed.lag, seed.lag + 1):
            tried[lag].append(range(first, first + len(evidence.cells)))
        for echo in _echoes_in(evidence, first, seed.lag):
            if not is_loop(archive, echo.start, echo.end, echo.lag, clean=echo.clean):
                found.append(echo)
                explained[echo.start : echo.end] |= echo.clean
    return sorted(_without_overlaps(found, archive.frames))


def _grown(archive: Archive, seed: Seed) -> tuple[int, Evidence]:
    """The best stretch at the seed's lag, and its first frame."""
    later = archive.run_at(seed.start)
    earlier = archive.run_at(seed.start - seed.lag)
    lowest = max(later.first, earlier.first + seed.lag)
    highest = min(later.end, earlier.end + seed.lag)
    low = max(seed.start - _MARGIN_FRAMES, lowest)
    high = min(seed.end + _MARGIN_FRAMES, highest)
    while True:
        evidence = archive.compared(later, earlier, seed.lag, low, high)
        start, end = evidence.best_stretch(_LEAST_AGREEMENT)
        best = evidence.between(start, end)
        width = high - low
        wider_low = max(low - width, lowest) if start < _MARGIN_FRAMES else low
        wider_high = min(high + width, highest) if width - end < _MARGIN_FRAMES else high
        if (wider_low, wider_high) == (low, high) or best.deviations < _SURE_DEVIATIONS:
            return low + start, best
        low, high = wider_low, wider_high


def _echoes_in(evidence: Evidence, first: int, lag: int) -> Iterator[Echo]:
    """A stretch may span other sound: in two breaks of one plan, the first and the third advert can be the same."""
    waiting = [(0, len(evidence.cells))]
    while waiting:
        low, high = waiting.pop()
        if high - low < SHORTEST_FRAMES:
            continue
        own = evidence.between(low, high)
        hole_start, hole_end = Evidence(own.cells, -own.surplus).best_stretch(-_HOLE_AGREEMENT)
        if own.cells[hole_start:hole_end].sum() > _HOLE_FRAMES * own.cells.mean():
            waiting += [(low, low + hole_start), (low + hole_end, high)]
            continue
        start, end = own.sharpened(*own.best_stretch(_LEAST_AGREEMENT))
        own = own.between(start, end)
        clean = own.agreement >= _CLEAN_AGREEMENT
        long_enough = end - start >= (SHORTEST_FRAMES if clean else _SHORTEST_COVERED_FRAMES)
        if long_enough and own.agreement >= _COVERED_AGREEMENT and own.deviations >= _SURE_DEVIATIONS:
            yield Echo(first + low + start, first + low + end, lag, clean)


def _without_overlaps(found: list[Echo], frames: int) -> Iterator[Echo]:
    """Clean echoes come first, then long ones. Of the others, what they leave is kept."""
    taken = np.zeros(frames, bool)
    for echo in sorted(found, key=lambda echo: (not echo.clean, echo.start - echo.end)):
        edges = np.flatnonzero(np.diff(taken[echo.start : echo.end], prepend=True, append=True)) + echo.start
        for start, end in edges.reshape(-1, 2).tolist():
            if end - start >= SHORTEST_FRAMES:
                taken[start:end] = True
                yield echo._replace(start=start, end=end)
