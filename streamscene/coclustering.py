"""Information-theoretic co-clustering of a scene-by-effect table, and rules for its size.

The algorithm is Dhillon, Mallela and Modha's; equation numbers are those of Cai, Lu and Cai.
A table is (m scenes, n effects), non-negative, with something in every row.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamscene.features import Floats

Labels = NDArray[np.intp]
_TINY = 1e-12
_SINGLE_MOVES = 20
_MAX_START = 32  # categories that the default rule starts from, and so the most that it finds
_GROUP_PRICE_BITS = 0.005
_MINOR_LOSS_BITS = 0.05  # a category is minor if merging it away would lose less information than this


class CoClustering(NamedTuple):
    categories: Labels  # (m,), from 0
    groups: Labels  # (n,), from 0
    information_bits: float  # I(S*;E*)


def _xlogx(x: Floats) -> Floats:
    return x * np.log2(np.maximum(x, _TINY * _TINY))


def _scaled_entropy(rows: Floats) -> Floats:
    """Each row's total times its entropy. Merging two rows raises the sum by the information lost."""
    return _xlogx(rows.sum(axis=-1)) - _xlogx(rows).sum(axis=-1)


def _normalised(rows: Floats) -> Floats:
    return rows / np.maximum(rows.sum(axis=-1, keepdims=True), _TINY * _TINY)


def _summed(rows: Floats, labels: Labels) -> Floats:
    return (labels == np.arange(labels.max() + 1)[:, None]).astype(np.float64) @ rows


def _compact(labels: Labels) -> Labels:
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def mutual_information(table: Floats) -> float:
    """I(S;E) in bits."""
    p = table / table.sum()
    return float(_scaled_entropy(p.sum(axis=0)) - _scaled_entropy(p).sum())


def divergence(a: Floats, b: Floats) -> Floats:
    """The Jensen-Shannon divergence between rows, from 0 to 1 bit, however much each row weighs."""
    a, b = _normalised(a), _normalised(b)
    return (_scaled_entropy(a + b) - _scaled_entropy(a) - _scaled_entropy(b)) / 2


def _far_apart(rows: Floats, count: int, rng: np.random.Generator) -> Labels:
    """Label each row with the nearest of `count` rows that lie as far apart as possible."""
    roots = np.sqrt(_normalised(rows))
    closeness = roots @ roots[rng.choice(len(rows), p=_normalised(rows.sum(axis=1)))]
    closeness[rows.sum(axis=1) == 0] = np.inf
    labels = np.zeros(len(rows), np.intp)
    for label in range(1, count):
        if closeness.min() > 1 - 1e-9:
            break
        to_new = roots @ roots[closeness.argmin()]
        labels[to_new > closeness], closeness = label, np.maximum(closeness, to_new)
    return labels


def _nearest(rows: Floats, labels: Labels) -> Labels:
    """Move each row to the cluster nearest in KL divergence (Eq. 8, 9)."""
    return _compact((rows @ np.log(_normalised(_summed(rows, labels)) + _TINY).T).argmax(axis=1))


def _move_singly(rows: Floats, labels: Labels) -> Labels:
    """Dhillon and Guan's local search: make the single move that gains most, while one does."""
    labels, totals = labels.copy(), _summed(rows, labels)
    scores = np.sort(rows @ np.log(_normalised(totals) + _TINY).T, axis=1)
    if len(totals) < 2:
        return labels
    doubtful = np.argsort((scores[:, -1] - scores[:, -2]) / np.maximum(rows.sum(axis=1), _TINY))[:256]
    some = rows[doubtful]
    for _ in range(_SINGLE_MOVES):
        own, now = labels[doubtful], _scaled_entropy(totals)
        leaving = _scaled_entropy(np.maximum(totals[own] - some, 0)) - now[own]
        change = _scaled_entropy(totals + some[:, None]) - now + leaving[:, None]
        change[np.arange(len(some)), own] = 0
        row, to = np.unravel_index(change.argmin(), change.shape)
        if change[row, to] > -1e-10:
            break
        totals[own[row]], totals[to] = np.maximum(totals[own[row]] - some[row], 0), totals[to] + some[row]
        labels[doubtful[row]] = to
    return _compact(labels)


def refine(table: Floats, categories: Labels, groups: Labels, rounds: int = 30) -> CoClustering:
    """Improve a co-clustering by turns on rows and columns, then by single moves. The loss never rises."""
    p = table / table.sum()
    for step in (_nearest, _move_singly):
        for _ in range(rounds if step is _nearest else min(rounds, 2)):
            before = categories, groups
            categories = step(_summed(p.T, groups).T, categories)
            groups = step(_summed(p, categories).T, groups)
            if np.array_equal(before[0], categories) and np.array_equal(before[1], groups):
                break
    return CoClustering(categories, groups, mutual_information(_summed(_summed(p, categories).T, groups)))


def cocluster(table: Floats, k: int, l: int, seed: int = 0, starts: int = 3) -> CoClustering:  # noqa: E741
    """At most k categories and l effect groups that lose little mutual information (Eq. 3, 4)."""
    rng = np.random.default_rng(seed)
    tries = [refine(table, _far_apart(table, k, rng), _far_apart(table.T, l, rng)) for _ in range(starts)]
    return max(tries, key=lambda found: found.information_bits)


def cocluster_by_bic(table: Floats, max_k: int = 50, max_l: int = 13, seed: int = 0) -> CoClustering:
    """The paper's choice of k and l (Eq. 11). It cannot choose 1, and chooses more as scenes pile up."""
    (m, n), whole = table.shape, max(mutual_information(table), _TINY)

    def price(k: int, groups: int) -> float:
        return float(n * k / 2 * np.log(m) + m * groups / 2 * np.log(n))

    best, best_bic = cocluster(table, 1, 1), -np.inf
    for k in range(2, min(m, max_k) + 1):
        for groups in range(2, min(n, max_l) + 1):
            if -price(k, groups) > best_bic:  # else it could not win even if it lost nothing
                found = cocluster(table, k, groups, seed, starts=1)
                bic = m * n * np.log(max(found.information_bits, _TINY * _TINY) / whole) - price(k, groups)
                best, best_bic = (found, bic) if bic > best_bic else (best, best_bic)
    return best


def _closest_pair(rows: Floats) -> tuple[float, int, int]:
    apart = divergence(rows[:, None], rows) + np.diag(np.full(len(rows), np.inf))
    a, b = np.unravel_index(apart.argmin(), apart.shape)
    return float(apart[a, b]), int(a), int(b)


def _merge_until_distinct(rows: Floats, labels: Labels, distinct_bits: float, minor_bits: float) -> Labels:
    """Among the pairs of categories that are too alike, merge the one that loses least, until none is."""
    while True:
        for _ in range(3):
            labels = _nearest(rows, labels)
        totals = _summed(rows, labels)
        losses = _merge_losses(totals)
        needed = np.where(losses < _MINOR_LOSS_BITS, max(minor_bits, distinct_bits), distinct_bits)
        alike = (divergence(totals[:, None], totals) < needed) & np.isfinite(losses)
        if not alike.any():
            return labels
        a, b = np.unravel_index(np.where(alike, losses, np.inf).argmin(), alike.shape)
        labels = _compact(np.where(labels == b, a, labels))


def _merge_losses(rows: Floats) -> Floats:
    own = _scaled_entropy(rows)
    return _scaled_entropy(rows[:, None] + rows) - own[:, None] - own + np.diag(np.full(len(rows), np.inf))


def _group_effects(totals: Floats, distinct_bits: float) -> Labels:
    """Merge effects while that is nearly free, with every category counted alike, and blurs no two together."""
    columns, groups = _normalised(totals).T / len(totals), np.arange(totals.shape[1])
    while groups.max() > 0:
        losses = _merge_losses(_summed(columns, groups))
        a, b = np.unravel_index(losses.argmin(), losses.shape)
        merged = _compact(np.where(groups == b, a, groups))
        if losses[a, b] > _GROUP_PRICE_BITS or _closest_pair(_summed(columns, merged).T)[0] < 0.9 * distinct_bits:
            break
        groups = merged
    return groups


def cocluster_by_distinctness(
    table: Floats, distinct_bits: float, minor_bits: float = 0.0, seed: int = 0
) -> CoClustering:
    """The default rule: as many categories as differ by `distinct_bits`, or, if they are minor, by `minor_bits`.

    The divergence between two categories does not depend on how many scenes either holds, so their
    number does not drift as scenes pile up, a rare kind keeps its own, and one kind gives one.
    """
    rng, rows = np.random.default_rng(seed), _normalised(table) / len(table)
    tries = [
        _merge_until_distinct(rows, _far_apart(rows, _MAX_START, rng), distinct_bits, minor_bits)
        for _ in range(5 if len(rows) < 2000 else 1)
    ]
    tries.sort(key=lambda labels: (int(labels.max()), -mutual_information(_summed(rows, labels))))
    usual = tries[len(tries) // 2].max()
    categories = next(labels for labels in tries if labels.max() == usual)
    return refine(rows, categories, _group_effects(_summed(rows, categories), distinct_bits), rounds=5)


def _kmeans(points: Floats, centres: Floats) -> Labels:
    labels = np.zeros(len(points), np.intp)
    for _ in range(50):
        before, labels = labels, _compact((np.vecdot(centres, centres) - 2 * points @ centres.T).argmin(axis=1))
        centres = _summed(points, labels) / np.bincount(labels)[:, None]
        if np.array_equal(before, labels):
            break
    return labels


def _spherical_bic(points: Floats, labels: Labels) -> float:
    (m, n), sizes = points.shape, np.bincount(labels)
    residual = np.square(points - (_summed(points, labels) / sizes[:, None])[labels]).sum()
    variance = residual / (n * max(m - len(sizes), 1)) + _TINY
    likelihood = sizes @ np.log(sizes / m) - m * n / 2 * np.log(variance) - n * (m - len(sizes)) / 2
    return float(likelihood - len(sizes) * (n + 1) / 2 * np.log(m))


def xmeans(points: Floats, max_k: int = 50, seed: int = 0) -> Labels:
    """The paper's baseline, by Pelleg and Moore: k-means whose clusters split while BIC improves."""
    rng, labels = np.random.default_rng(seed), np.zeros(len(points), np.intp)
    while True:
        count = labels.max() + 1
        for label in range(count):
            members = np.flatnonzero(labels == label)
            if len(members) > 3 and labels.max() + 1 < max_k:
                inside = points[members]
                halves = _kmeans(inside, inside[rng.choice(len(inside), 2, replace=False)])
                if _spherical_bic(inside, halves) > _spherical_bic(inside, np.zeros_like(halves)):
                    labels[members[halves == 1]] = labels.max() + 1
        labels = _kmeans(points, _summed(points, labels) / np.bincount(labels)[:, None])
        if labels.max() + 1 <= count:
            return labels
