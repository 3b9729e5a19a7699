"""Each echo traced back to where its sound first aired."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

from streamscene.airings.prints import FRAMES_PER_S
from streamscene.airings.repeats.echoes import Echo

_SLIVER_FRAMES = FRAMES_PER_S // 2  # edges are no more exact than this
_SAME_LAG_FRAMES = 5
_BRIDGED_FRAMES = 2 * FRAMES_PER_S


class Copy(NamedTuple):
    """The frames from `start` to `end` first aired `lag` before."""

    start: int
    end: int
    lag: int


def copies(echoes: Iterable[Echo]) -> list[Copy]:
    """The echoes are in order of time, so that all before each one has been traced."""
    traced: list[Copy] = []
    for echo in echoes:
        for start in range(echo.start, echo.end, echo.lag):  # an echo that is longer than its lag is its own source
            for copy in list(_sources(traced, start - echo.lag, min(start, echo.end - echo.lag))):
                _append(traced, Copy(copy.start + echo.lag, copy.end + echo.lag, copy.lag + echo.lag))
    return traced


def _sources(traced: list[Copy], start: int, end: int) -> Iterator[Copy]:
    """A stretch, cut into copies. Where it is itself the first airing, their lag is zero."""
    for n in range(bisect_right(traced, start, key=attrgetter("end")), len(traced)):
        copy = traced[n]
        if copy.start >= end:
            break
        if copy.start > start:
            yield Copy(start, copy.start, 0)
        yield Copy(max(copy.start, start), min(copy.end, end), copy.lag)
        start = copy.end
    if start < end:
        yield Copy(start, end, 0)


def _append(traced: list[Copy], copy: Copy) -> None:
    if traced and abs(traced[-1].lag - copy.lag) <= _SAME_LAG_FRAMES and copy.start - traced[-1].end <= _BRIDGED_FRAMES:
        traced[-1] = traced[-1]._replace(end=copy.end)
    elif copy.end - copy.start > _SLIVER_FRAMES:
        traced.append(copy)
