"""Cutting a sequence of vectors into plateaus by dynamic programming, online. It knows no audio.

Two searches find the cheapest path so far: `StateSearch` is Goodwin and Laroche's, and `MeanSearch`
lets a plateau stand on its own mean. A `Segmenter` turns either's paths into final boundaries.
"""

from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from streamscene.features import Floats

Path = tuple[int, ...]  # boundaries, oldest first: each is the index of a plateau's first vector
DISCOUNT_LAG = 7  # evidence for a boundary needs some of what follows it, so it comes this many vectors late
_SURVIVORS = 8  # candidates from beyond the look-back that a search keeps
_SURPLUS = 4 * _SURVIVORS  # `MeanSearch` lets this many gather first, as dropping them copies all the rest
_DECIDED_LOOK_BACKS = 4  # a boundary this many look-backs old has long been announced or passed over
_FADE_NEARNESS = 0.9  # a fade is nearer to each neighbour than this share of the distance between them
_MIN_AFTER_FADE = 2  # vectors that must follow a plateau before it can be judged a fade


class Search(Protocol):
    def extend(self, block: Floats, discounts: Floats | None = None) -> None:
        """Take the next vectors (n, dimensions), and the share off the cost of a move DISCOUNT_LAG before each."""

    def path(self, final: bool = False) -> Path:
        """The latest boundaries on the cheapest path. `final` says that no more vectors will come."""


def _squared_distances(a: Floats, b: Floats) -> Floats:
    squares: Floats = np.vecdot(a, a)[:, None] + np.vecdot(b, b) - 2 * a @ b.T
    return np.maximum(squares, 0)


def _state_move_costs(distances: Floats, move_cost: float, closeness_cost: float) -> Floats:
    """The paper's cost of moves between states this far apart. Like states are dear to move between."""
    return move_cost + closeness_cost / np.maximum(distances, 1e-12)


def _extended(path: Path, boundary: int, look_back: int) -> Path:
    """The path and one more boundary, less its oldest if that has long been decided."""
    if path and path[0] < boundary - _DECIDED_LOOK_BACKS * look_back:
        path = path[1:]
    return (*path, boundary)


class StateSearch:
    """The published program. State i stands for vector i; being in it at time j costs |a[i] - a[j]|^2 (Eq. 3).

    Staying is free; a move to a later state costs `move_cost + closeness_cost / |a[i] - a[i']|`.
    Unlike in the paper, states reach only `look_back` to each side, so it runs that far behind its
    input. The cheapest older states are kept as well, or a long plateau would be pushed off its own.
    """

    def __init__(self, move_cost: float, closeness_cost: float, look_back: int) -> None:
        self._move_cost = move_cost
        self._closeness_cost = closeness_cost
        self._look_back = look_back
        self._states: Floats = np.empty((0, 0))  # (states, dimensions)
        self._moves: Floats = np.empty((0, 0))  # the cost of each move (from, to)
        self._costs: Floats = np.empty(0)  # of the cheapest path into each state
        self._paths: list[Path] = []  # those paths
        self._seen = 0  # vectors taken
        self._time = 0  # vectors that the paths account for

    @property
    def cost(self) -> float:
        return float(self._costs.min())

    def extend(self, block: Floats, discounts: Floats | None = None) -> None:
        """The paper's costs have no discounts."""
        for vector in block.astype(np.float64):
            self._add_state(vector)
            if self._seen - self._time > self._look_back:
                self._step()

    def path(self, final: bool = False) -> Path:
        if final:
            while self._time < self._seen:
                self._step()
        return self._paths[int(self._costs.argmin())] if self._paths else ()

    def _add_state(self, vector: Floats) -> None:
        earlier = self._states.reshape(-1, len(vector))
        distances = np.linalg.norm(earlier - vector, axis=1)
        self._states = np.vstack([earlier, vector])
        self._moves = np.pad(self._moves, (0, 1), constant_values=np.inf)  # no move leads back
        self._moves[:-1, -1] = _state_move_costs(distances, self._move_cost, self._closeness_cost)
        self._moves[-1, -1] = 0
        may_begin_here = self._time == 0
        self._costs = np.append(self._costs, 0 if may_begin_here else np.inf)
        self._paths.append(())
        self._seen += 1

    def _step(self) -> None:
        """Account for one more vector in every state's path."""
        totals = self._costs[:, None] + self._moves
        sources = totals.argmin(axis=0)
        waiting = self._seen - self._time  # the last states are the latest vectors, in order
        vector = self._states[-waiting]
        self._costs = totals.min(axis=0) + np.square(self._states - vector).sum(axis=1)
        self._paths = [
            self._paths[to] if to == source else _extended(self._paths[source], self._time, self._look_back)
            for to, source in enumerate(sources.tolist())
        ]
        self._time += 1
        old = len(self._costs) - 2 * self._look_back
        if old > _SURVIVORS:
            self._drop_state(int(self._costs[:old].argmax()))

    def _drop_state(self, state: int) -> None:
        keep = np.arange(len(self._costs)) != state
        self._states = self._states[keep]
        self._costs = self._costs[keep]
        self._moves = self._moves[keep][:, keep]
        del self._paths[state]


class MoveCosts:
    """What a boundary costs at each place: the full cost of a move, unless evidence for one has lowered it."""

    def __init__(self, full: float) -> None:
        self._full = full
        self._lowered: dict[int, float] = {}

    def discount(self, first: int, discounts: Floats) -> None:
        """Take the discounts that came with the vectors from `first` on. Each is for the place DISCOUNT_LAG before."""
        for boundary, discount in enumerate(discounts.tolist(), first - DISCOUNT_LAG):
            if discount and boundary > 0:
                self._lowered[boundary] = self._full * (1 - discount)

    def at(self, boundaries: NDArray[np.intp]) -> Floats:
        if not self._lowered:  # most profiles have no discounts, and are spared the loop
            return np.full(len(boundaries), self._full)
        return np.array([self._lowered.get(boundary, self._full) for boundary in boundaries.tolist()])

    def keep_only(self, boundaries: NDArray[np.intp]) -> None:
        """Forget the discounts at all other places, which will not be asked about again."""
        self._lowered = {at: self._lowered[at] for at in boundaries.tolist() if at in self._lowered}


class _Candidates(NamedTuple):
    """The places where the last plateau may start, oldest first."""

    starts: NDArray[np.intp]
    sums: Floats  # (n, dimensions) of the vectors since
    costs: Floats  # the least cost of all before the start, without the move there
    paths: list[Path]  # the path of that cost, which ends with the start

    def only(self, keep: NDArray[np.intp]) -> _Candidates:
        return _Candidates(self.starts[keep], self.sums[keep], self.costs[keep], [self.paths[n] for n in keep.tolist()])


def _plateau_costs(sums: Floats, added: Floats, lengths: NDArray[np.intp]) -> Floats:
    """The costs (ends, starts) of plateaus whose vectors add up to `sums[start] + added[end]`.

    The squared distance from the mean is the sum of squares less |sum|^2 / length. Every path has the
    same sum of squares, so it is left out. The square is multiplied out, which spares an array of all the sums.
    """
    squares = np.vecdot(added, added)[:, None] + np.vecdot(sums, sums) + 2 * added @ sums.T
    return -squares / lengths


class MeanSearch:
    """The least squared distance from each plateau's mean, plus the cost of a move into each plateau.

    A mean is a far steadier state than any one member. As no plateau is shorter than a block, a
    whole block is one step. Beyond the look-back, only the cheapest few starts stay candidates.
    """

    def __init__(self, move_cost: float, shortest: int, look_back: int) -> None:
        self._move_costs = MoveCosts(move_cost)
        self._shortest = shortest
        self._look_back = look_back
        self._candidates = _Candidates(
            starts=np.zeros(1, np.intp), sums=np.zeros((1, 0)), costs=np.zeros(1), paths=[()]
        )
        self._origin: Floats = np.zeros(0)  # the first vector: sums are taken from it, to keep them small
        self._complete: Path = ()  # the best path that has no plateau too short
        self._leading: Path = ()  # the best whose last plateau may yet grow long enough
        self._seen = 0

    def extend(self, block: Floats, discounts: Floats | None = None) -> None:
        if self._seen == 0:
            self._origin = block[0].astype(np.float64)
            self._candidates = self._candidates._replace(sums=np.zeros((1, len(self._origin))))
        for at in range(0, len(block), self._shortest):
            step = slice(at, at + self._shortest)
            if discounts is not None:
                self._move_costs.discount(self._seen, discounts[step])
            self._step(block[step])

    def path(self, final: bool = False) -> Path:
        return self._complete if final else self._leading

    def _step(self, vectors: Floats) -> None:
        """Find the cheapest path that ends after each of the vectors. Each such end is a new candidate."""
        known = self._candidates
        added = np.cumsum(vectors - self._origin, axis=0)
        ends = np.arange(self._seen + 1, self._seen + len(vectors) + 1)
        lengths = ends[:, None] - known.starts
        totals = known.costs + self._move_costs.at(known.starts) + _plateau_costs(known.sums, added, lengths)
        allowed = np.where(lengths >= self._shortest, totals, np.inf)
        best_paths = [known.paths[best] for best in allowed.argmin(axis=1).tolist()]
        new_paths = [_extended(path, end, self._look_back) for end, path in enumerate(best_paths, self._seen + 1)]
        self._leading = known.paths[totals[-1].argmin()]
        self._complete = best_paths[-1]
        self._candidates = _Candidates(
            starts=np.concatenate([known.starts, ends]),
            sums=np.concatenate([known.sums, -added]) + added[-1],
            costs=np.concatenate([known.costs, allowed.min(axis=1)]),
            paths=known.paths + new_paths,
        )
        self._seen += len(vectors)
        self._prune(totals[-1])

    def _prune(self, totals: Floats) -> None:
        """Of the candidates beyond the look-back, keep those whose paths up to now have the least `totals`."""
        count = len(self._candidates.starts)
        old = count - self._look_back - self._shortest
        if old > _SURPLUS:
            survivors = np.sort(totals[:old].argsort()[:_SURVIVORS])
            self._candidates = self._candidates.only(np.concatenate([survivors, np.arange(old, count)]))
            self._move_costs.keep_only(self._candidates.starts)


class Segmenter:
    """Announces each boundary once, before it is more than `delay` vectors old, and never takes it back.

    It decides after every `block` vectors. A plateau of at most `fade` vectors that lies between
    its neighbours is a cross-fade, and gets one boundary instead of two.
    """

    def __init__(self, search: Search, block: int, delay: int, shortest: int = 1, fade: int = 0) -> None:
        self.block = block
        self.delay = delay
        self.tentative = 0  # where the running plateau seems to start, announced or not
        self._search = search
        self._shortest = shortest
        self._fade = fade
        self._recent: list[Floats] = []  # the latest blocks
        self._max_recent = (delay + 2 * fade) // block + 2  # enough to judge a fade by, with a part block at each end
        self._seen = 0
        self._announced = 0  # the latest boundary that was announced
        self._settled = 0  # the search's boundaries up to here have been dealt with

    def push(self, block: Floats, final: bool = False, discounts: Floats | None = None) -> list[int]:
        """The boundaries that are final after one more block, which may be short only if it is the last."""
        if len(block):
            self._search.extend(block, discounts)
            self._seen += len(block)
            self._recent.append(block)
            if len(self._recent) > self._max_recent:
                del self._recent[0]
        path = self._search.path(final)
        found = []
        for boundary, following in pairwise((*path, self._seen)):
            cannot_wait = final or self._seen + self.block - boundary > self.delay
            if cannot_wait and boundary >= self._settled + self._shortest:
                announced = self._settle(boundary, following)
                if announced is not None:
                    found.append(announced)
        self.tentative = max(self._announced, path[-1] if path else 0)
        return found

    def _settle(self, boundary: int, following: int) -> int | None:
        """Where to announce a boundary of the search's; nowhere, if it ends a fade whose start was announced."""
        at = max(boundary, self._seen - self.delay)
        self._settled = at
        if self._announced and self._is_fade(self._announced, at, following):
            return None
        if self._is_fade(at, following, self._seen):
            at = (at + following) // 2
            self._settled = following
        self._announced = at
        return at

    def _is_fade(self, start: int, end: int, next_end: int) -> bool:
        """Whether the plateau from `start` to `end` is short, and lies between what came before and after it."""
        if not 0 < end - start <= self._fade or next_end - end < _MIN_AFTER_FADE:
            return False
        recent = np.concatenate(self._recent)
        first = self._seen - len(recent)
        margin = self._fade // 2
        before_start = max(first, start - margin)
        after_end = min(next_end, end + margin)
        if before_start >= start:
            return False
        before = recent[before_start - first : start - first].mean(axis=0)
        inside = recent[start - first : end - first].mean(axis=0)
        after = recent[end - first : after_end - first].mean(axis=0)
        longer_step = max(np.linalg.norm(inside - before), np.linalg.norm(after - inside))
        return bool(longer_step < _FADE_NEARNESS * np.linalg.norm(after - before))


def segment(vectors: Floats, segmenter: Segmenter) -> list[int]:
    """All the boundaries that a segmenter announces for vectors (n, dimensions)."""
    boundaries = []
    for start in range(0, len(vectors), segmenter.block):
        end = start + segmenter.block
        boundaries += segmenter.push(vectors[start:end], final=end >= len(vectors))
    return boundaries


def exact_path(vectors: Floats, move_cost: float, closeness_cost: float) -> tuple[list[int], float]:
    """The state at each time on the paper's optimal path, and its cost. Takes n^3 steps: for short inputs."""
    local = _squared_distances(vectors, vectors)
    moves = _state_move_costs(np.sqrt(local), move_cost, closeness_cost)
    moves[np.tril_indices(len(vectors))] = np.inf
    np.fill_diagonal(moves, 0)
    costs = local[0]
    sources = []
    for here in local[1:]:
        totals = costs[:, None] + moves
        sources.append(totals.argmin(axis=0))
        costs = totals.min(axis=0) + here
    states = [int(costs.argmin())]
    for source in reversed(sources):
        states.append(int(source[states[-1]]))
    return states[::-1], float(costs.min())


def typical_member(vectors: Floats) -> int:
    """The index of the member nearest the mean (Eq. 5)."""
    return int(np.square(vectors - vectors.mean(axis=0)).sum(axis=1).argmin())
