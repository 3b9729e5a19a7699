"""Where first airings divide into pieces: where their copies begin and end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median_low

import numpy as np

from streamscene.airings.prints import FRAMES_PER_S
from streamscene.airings.repeats.archive import Archive
from streamscene.airings.repeats.copies import Copy
from streamscene.airings.repeats.echoes import SHORTEST_FRAMES

SHORT_ITEM_FRAMES = 90 * FRAMES_PER_S  # an advert or a jingle, and not a song or a programme
RARE = 6  # what happens to one airing in more than so many is an accident
_ONE_CUT_FRAMES = FRAMES_PER_S


@dataclass
class _Cut:
    """Edges of copies that lie together, as frames of the first airing."""

    first: int
    starts: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    support: int = 0  # of its edges, those that are not just the edge of a recording
    through: int = 0  # copies that go on across it

    @property
    def opens(self) -> int:
        """Where the next piece begins. Silence may lie between that and the end of the last."""
        return median_low(self.starts or self.ends)

    @property
    def closes(self) -> int:
        return median_low(self.ends or self.starts)


def pieces(archive: Archive, copies: Sequence[Copy]) -> Iterator[range]:
    """The stretches between cuts, in order. Some have no copy."""
    cuts = [cut for cut in _cuts(archive, copies) if RARE * cut.support >= cut.through]
    cuts = _without_fades(_without_near_misses(cuts))
    for before, after in pairwise(cuts):
        if after.closes - before.opens >= SHORTEST_FRAMES:
            yield range(before.opens, after.closes)


def _cuts(archive: Archive, copies: Sequence[Copy]) -> list[_Cut]:
    edges = [(copy.start - copy.lag, True, archive.is_at_edge(copy.start)) for copy in copies]
    edges += [(copy.end - copy.lag, False, archive.is_at_edge(copy.end)) for copy in copies]
    cuts: list[_Cut] = []
    for frame, is_start, is_excused in sorted(edges):
        if not cuts or frame - cuts[-1].first > _ONE_CUT_FRAMES:
            cuts.append(_Cut(frame))
        (cuts[-1].starts if is_start else cuts[-1].ends).append(frame)
        cuts[-1].support += not is_excused
    open_after = np.cumsum([len(cut.starts) - len(cut.ends) for cut in cuts]).tolist()
    for cut, copies_open in zip(cuts, open_after, strict=True):
        cut.through = copies_open - len(cut.starts)
    return cuts


def _without_near_misses(cuts: list[_Cut]) -> list[_Cut]:
    """An airing that misses a second at one end must not take that second from all the others."""

    def gives_way(cut: _Cut, other: _Cut) -> bool:
        is_near = abs(other.first - cut.first) < SHORTEST_FRAMES + _ONE_CUT_FRAMES // 2
        return is_near and cut.through > 0 and (other.support, -other.through) > (cut.support, -cut.through)

    return [
        cut for n, cut in enumerate(cuts) if not any(gives_way(cut, other) for other in cuts[max(n - 1, 0) : n + 2])
    ]


def _without_fades(cuts: list[_Cut]) -> list[_Cut]:
    """A song that is faded out early, or joined late, is still one piece."""
    forwards: list[_Cut] = []
    for cut in cuts:
        if not (cut.through > 0 and not cut.starts and cut.first - forwards[-1].first > SHORT_ITEM_FRAMES):
            forwards.append(cut)
    backwards: list[_Cut] = []
    for cut in reversed(forwards):
        if not (cut.through > 0 and not cut.ends and backwards[-1].first - cut.first > SHORT_ITEM_FRAMES):
            backwards.append(cut)
    return backwards[::-1]
