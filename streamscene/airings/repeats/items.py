"""From copies to items: sounds that air as a whole."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from streamscene.airings.prints import FRAMES_PER_S
from streamscene.airings.repeats.archive import Archive
from streamscene.airings.repeats.copies import Copy
from streamscene.airings.repeats.cuts import RARE, pieces
from streamscene.airings.repeats.echoes import SHORTEST_FRAMES

_SLACK_FRAMES = FRAMES_PER_S  # an airing that lacks no more at one end is whole, and one so near follows on


class Airing(NamedTuple):
    start: int
    end: int
    piece: int  # of an item that has several, its first


def items(archive: Archive, copies: Sequence[Copy]) -> list[list[Airing]]:
    """Each item's airings in order of time. The most frequent item comes first, and of equals the earliest."""
    airings = sorted(_airings(archive, list(pieces(archive, copies)), copies))
    by_piece = defaultdict(list)
    for airing in _joined(airings, _successors(archive, airings)):
        by_piece[airing.piece].append(airing)
    return sorted((own for own in by_piece.values() if len(own) > 1), key=lambda own: -len(own))


def _airings(archive: Archive, all_pieces: Sequence[range], copies: Sequence[Copy]) -> Iterator[Airing]:
    copied = set()
    for copy in copies:
        first = range(copy.start - copy.lag, copy.end - copy.lag)
        for n in range(bisect_right(all_pieces, first.start, key=attrgetter("stop")), len(all_pieces)):
            piece = all_pieces[n]
            if piece.start >= first.stop:
                break
            start, end = max(piece.start, first.start), min(piece.stop, first.stop)
            if end - start < SHORTEST_FRAMES:
                continue
            if start - piece.start <= _SLACK_FRAMES:
                start = piece.start
            if piece.stop - end <= _SLACK_FRAMES:
                end = piece.stop
            run = archive.run_at(copy.start)
            yield Airing(max(start + copy.lag, run.first), min(end + copy.lag, run.end), n)
            copied.add(n)
    for n in copied:
        yield Airing(all_pieces[n].start, all_pieces[n].stop, n)


def _follows(before: Airing, after: Airing) -> bool:
    return after.start - before.end <= _SLACK_FRAMES


def _successors(archive: Archive, airings: Sequence[Airing]) -> dict[int, int]:
    """Pieces that hardly ever air apart are one item, whose first airing was not whole."""
    together = Counter((a.piece, b.piece) for a, b in pairwise(airings) if _follows(a, b) and a.piece != b.piece)
    ends = Counter(airing.piece for airing in airings if not archive.is_at_edge(airing.end))
    starts = Counter(airing.piece for airing in airings if not archive.is_at_edge(airing.start))
    return {
        before: after
        for (before, after), times in together.items()
        if RARE * (ends[before] + starts[after] - 2 * times) < times
    }


def _joined(airings: Sequence[Airing], successors: dict[int, int]) -> list[Airing]:
    firsts = {piece: piece for piece in (airing.piece for airing in airings)}
    for first in successors.keys() - successors.values():  # pieces that go round in a ring have none, and stay apart
        piece = first
        while piece in successors and firsts[successors[piece]] != first:
            piece = successors[piece]
            firsts[piece] = first
    joined: list[Airing] = []
    last_piece = -1
    for airing in airings:
        first = firsts[airing.piece]
        if first != airing.piece and successors.get(last_piece) == airing.piece and _follows(joined[-1], airing):
            joined[-1] = joined[-1]._replace(end=airing.end)
        else:
            joined.append(airing._replace(piece=first))
        last_piece = airing.piece
    return joined
