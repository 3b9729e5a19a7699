"""Cutting a sequence of vectors into plateaus by dynamic programming, online. It knows no audio.

Two searches find the cheapest path so far: `StateSearch` is Goodwin and Laroche's, and `MeanSearch`
lets a plateau stand on its own mean. A `Segmenter` turns either's paths into final boundaries.
"""

from typing import Protocol

import numpy as np

from streamscene.features import Floats

Path = tuple[int, ...]  # boundaries, oldest first: each is the index of a plateau's first vector
DISCOUNT_LAG = 7  # evidence for a boundary needs some of what follows it, so it comes this many vectors late


class Search(Protocol):
    def extend(self, block: Floats, discounts: Floats | None = None) -> None:
        """Take the next vectors (n, dimensions), and the share off the cost of a move DISCOUNT_LAG before each."""

    def path(self, final: bool = False) -> Path:
        """The latest boundaries on the cheapest path. `final` says that no more vectors will come."""


def _distances(a: Floats, b: Floats) -> Floats:
    squares: Floats = np.vecdot(a, a)[:, None] + np.vecdot(b, b) - 2 * a @ b.T
    return np.maximum(squares, 0)


def _extended(path: Path, boundary: int, look_back: int) -> Path:
    """The path and one more boundary, less those that have long been decided."""
    return (*(path[1:] if path and path[0] < boundary - 4 * look_back else path), boundary)


class StateSearch:
    """The published program. State i stands for vector i; being in it at time j costs |a[i] - a[j]|^2 (Eq. 3).

    Staying is free; a move to a later state costs `move_cost + closeness_cost / |a[i] - a[i']|`.
    Unlike in the paper, states reach only `look_back` to each side, so it runs that far behind its
    input. The cheapest older states are kept as well, or a long plateau would be pushed off its own.
    """

    SURVIVORS = 8

    def __init__(self, move_cost: float, closeness_cost: float, look_back: int) -> None:
        self._move_cost, self._closeness_cost, self._look_back = move_cost, closeness_cost, look_back
        self._states: Floats = np.empty((0, 0))
        self._moves: Floats = np.empty((0, 0))  # from, to
        self._costs: Floats = np.empty(0)
        self._paths: list[Path] = []
        self._seen = self._time = 0

    @property
    def cost(self) -> float:
        return float(self._costs.min())

    def extend(self, block: Floats, discounts: Floats | None = None) -> None:
        """The paper's costs have no discounts."""
        for vector in block.astype(np.float64):
            self._states = np.vstack([self._states.reshape(-1, len(vector)), vector])
            self._moves = np.pad(self._moves, (0, 1), constant_values=np.inf)
            gaps = np.linalg.norm(self._states[:-1] - vector, axis=1)
            self._moves[:-1, -1] = self._move_cost + self._closeness_cost / np.maximum(gaps, 1e-12)
            self._moves[-1, -1] = 0
            self._costs = np.append(self._costs, np.inf if self._time else 0)
            self._paths.append(())
            self._seen += 1
            if self._seen - self._time > self._look_back:
                self._step()

    def _step(self) -> None:
        totals = self._costs[:, None] + self._moves
        sources = totals.argmin(axis=0)
        now = self._states[self._time - self._seen]
        self._costs = totals.min(axis=0) + np.square(self._states - now).sum(axis=1)
        self._paths = [
            self._paths[to] if to == source else _extended(self._paths[source], self._time, self._look_back)
            for to, source in enumerate(sources.tolist())
        ]
        self._time += 1
        old = len(self._costs) - 2 * self._look_back
        if old > self.SURVIVORS:
            keep = np.arange(len(self._costs)) != (drop := int(self._costs[:old].argmax()))
            self._states, self._costs, self._moves = self._states[keep], self._costs[keep], self._moves[keep][:, keep]
            del self._paths[drop]

    def path(self, final: bool = False) -> Path:
        while final and self._time < self._seen:
            self._step()
        return self._paths[int(self._costs.argmin())] if self._paths else ()


class MeanSearch:
    """The least squared distance from each plateau's mean, plus `move_cost` for each boundary.

    A mean is a far steadier state than any one member. As no plateau is shorter than a block, a
    whole block is one step. Beyond the look-back, only the cheapest few starts stay candidates.
    """

    SURVIVORS = 8

    def __init__(self, move_cost: float, shortest: int, look_back: int) -> None:
        self._move_cost, self._shortest, self._look_back = move_cost, shortest, look_back
        # For each candidate start of the last plateau: its index, the sum of the vectors since,
        # the least cost of all before it (less the sum of squares, which no path changes), and that path.
        self._starts: Floats = np.zeros(1)
        self._sums: Floats | None = None
        self._costs: Floats = np.zeros(1)
        self._paths: list[Path] = [()]
        self._origin: Floats = np.zeros(0)
        self._latest: Path = ()  # the best path that has no plateau too short
        self._leading: Path = ()  # the best whose last plateau may yet grow long enough
        self._seen = 0

    def extend(self, block: Floats, discounts: Floats | None = None) -> None:
        if self._sums is None:
            self._sums, self._origin = np.zeros((1, block.shape[1])), block[0].astype(np.float64)
        for at in range(0, len(block), self._shortest):
            for n, discount in enumerate([] if discounts is None else discounts[at : at + self._shortest].tolist()):
                if n < DISCOUNT_LAG < self._seen + n:  # the latest starts are the last candidates, in order
                    self._costs[n - DISCOUNT_LAG - 1] -= discount * self._move_cost
            self._step(self._sums, np.cumsum(block[at : at + self._shortest] - self._origin, axis=0))

    def _step(self, sums: Floats, added: Floats) -> None:
        ends = np.arange(self._seen + 1.0, self._seen + len(added) + 1)
        lengths = ends[:, None] - self._starts
        totals = self._costs - (np.vecdot(added, added)[:, None] + np.vecdot(sums, sums) + 2 * added @ sums.T) / lengths
        self._leading = self._paths[totals[-1].argmin()]
        allowed = np.where(lengths >= self._shortest, totals, np.inf)
        best = allowed.argmin(axis=1).tolist()
        self._latest = self._paths[best[-1]]
        self._paths += [_extended(self._paths[s], end, self._look_back) for end, s in enumerate(best, self._seen + 1)]
        self._starts = np.concatenate([self._starts, ends])
        self._costs = np.concatenate([self._costs, allowed.min(axis=1) + self._move_cost])
        self._sums = np.concatenate([sums, -added]) + added[-1]
        self._seen += len(added)
        old = len(self._starts) - self._look_back - self._shortest
        if old > 4 * self.SURVIVORS:
            keep = np.concatenate(
                [np.sort(totals[-1, :old].argsort()[: self.SURVIVORS]), np.arange(old, len(self._starts))]
            )
            self._starts, self._costs, self._sums = self._starts[keep], self._costs[keep], self._sums[keep]
            self._paths = [self._paths[n] for n in keep.tolist()]

    def path(self, final: bool = False) -> Path:
        return self._latest if final else self._leading


class Segmenter:
    """Announces each boundary once, before it is more than `delay` vectors old, and never takes it back.

    It decides after every `block` vectors. A plateau of at most `fade` vectors that lies between
    its neighbours is a cross-fade, and gets one boundary instead of two.
    """

    def __init__(self, search: Search, block: int, delay: int, shortest: int = 1, fade: int = 0) -> None:
        self._search, self.block, self.delay, self._shortest, self._fade = search, block, delay, shortest, fade
        self._recent: list[Floats] = []  # blocks, enough of them to judge a fade by
        self._seen = 0
        self._announced = 0
        self._settled = 0  # the search's boundaries up to here have been dealt with
        self.tentative = 0  # where the running plateau seems to start, announced or not

    def push(self, block: Floats, final: bool = False, discounts: Floats | None = None) -> list[int]:
        """The boundaries that are final after one more block, which may be short only if it is the last."""
        if len(block):
            self._search.extend(block, discounts)
            self._seen += len(block)
            self._recent.append(block)
            if len(self._recent) > (self.delay + 2 * self._fade) // self.block + 2:
                del self._recent[0]
        path, found = self._search.path(final), []
        for n, boundary in enumerate(path):
            due = final or self._seen + self.block - boundary > self.delay
            if due and boundary >= self._settled + self._shortest:
                at = max(boundary, self._seen - self.delay)
                following = path[n + 1] if n + 1 < len(path) else self._seen
                self._settled = at
                if self._announced and self._is_fade(self._announced, at, following):
                    continue
                if self._is_fade(at, following, self._seen):
                    at, self._settled = (at + following) // 2, following
                self._announced = at
                found.append(at)
        self.tentative = max(self._announced, path[-1] if path else 0)
        return found

    def _is_fade(self, start: int, end: int, next_end: int) -> bool:
        if not 0 < end - start <= self._fade or next_end - end < 2:
            return False
        recent = np.concatenate(self._recent)
        first = self._seen - len(recent)
        edges = (
            np.array([max(first, start - self._fade // 2), start, end, min(next_end, end + self._fade // 2)]) - first
        )
        if edges[1] <= edges[0]:
            return False
        before, inside, after = (recent[a:b].mean(axis=0) for a, b in zip(edges, edges[1:], strict=False))
        direct = np.linalg.norm(after - before)
        return bool(max(np.linalg.norm(inside - before), np.linalg.norm(after - inside)) < 0.9 * direct)


def segment(vectors: Floats, segmenter: Segmenter) -> list[int]:
    """All the boundaries that a segmenter announces for vectors (n, dimensions)."""
    starts = range(0, len(vectors), segmenter.block)
    return [b for at in starts for b in segmenter.push(vectors[at : at + segmenter.block], at == starts[-1])]


def exact_path(vectors: Floats, move_cost: float, closeness_cost: float) -> tuple[list[int], float]:
    """The state at each time on the paper's optimal path, and its cost. Takes n^3 steps: for short inputs."""
    local = _distances(vectors, vectors)
    moves = move_cost + closeness_cost / np.maximum(np.sqrt(local), 1e-12)
    moves[np.tril_indices(len(vectors))] = np.inf
    np.fill_diagonal(moves, 0)
    costs, sources = local[0], []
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
