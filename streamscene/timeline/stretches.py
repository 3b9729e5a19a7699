"""Sets of time, for asking how long one thing sounded without another."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Stretch(NamedTuple):
    start_s: float
    end_s: float

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


class Stretches:
    """In order, with those that touch or overlap joined."""

    def __init__(self, stretches: Iterable[Stretch]) -> None:
        self._all: list[Stretch] = []
        for stretch in sorted(stretches):
            if self._all and stretch.start_s <= self._all[-1].end_s:
                self._all[-1] = Stretch(self._all[-1].start_s, max(stretch.end_s, self._all[-1].end_s))
            elif stretch.length_s > 0:
                self._all.append(stretch)

    def __iter__(self) -> Iterator[Stretch]:
        return iter(self._all)

    def within(self, bounds: Stretch) -> list[Stretch]:
        """Those that reach into the bounds, cut to them."""
        first = bisect_right(self._all, bounds.start_s, key=lambda each: each.end_s)
        end = bisect_left(self._all, bounds.end_s, key=lambda each: each.start_s)
        return [
            Stretch(max(each.start_s, bounds.start_s), min(each.end_s, bounds.end_s)) for each in self._all[first:end]
        ]

    def seconds_within(self, bounds: Stretch) -> float:
        return sum((each.length_s for each in self.within(bounds)), 0.0)

    def gaps_within(self, bounds: Stretch) -> list[Stretch]:
        """What they leave of the bounds."""
        edges_s = [bounds.start_s, *(edge_s for each in self.within(bounds) for edge_s in each), bounds.end_s]
        return [gap for gap in map(Stretch, edges_s[::2], edges_s[1::2], strict=True) if gap.length_s > 0]

    def without(self, others: Stretches) -> Stretches:
        return Stretches(gap for each in self._all for gap in others.gaps_within(each))
