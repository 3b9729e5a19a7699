"""Information-theoretic co-clustering of a scene-by-effect table, and rules for its size.

The algorithm is Dhillon, Mallela and Modha's; equation numbers are those of Cai, Lu and Cai.
A table is (m scenes, n effects), non-negative, with something in every row.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamscene.features import Floats

Labels = NDArray[np.intp]
Pairs = NDArray[np.bool_]  # (clusters, clusters)
_TINY = 1e-12
_LEAST_MASS = _TINY * _TINY  # stands in for 0 in a logarithm or a divisor
_SAME_CLOSENESS = 1 - 1e-9  # rows at least this close differ only by rounding
_LEAST_GAIN_BITS = 1e-10  # a smaller gain is rounding, and could move a row back and forth

# These bound the work of the searches.
_SINGLE_MOVES = 20  # in one round of the local search
_SINGLE_MOVE_ROUNDS = 2
_DOUBTFUL_ROWS = 256  # the local search tries only those whose two nearest clusters are closest to a tie
_ROUNDS_BETWEEN_MERGES = 3
_FINAL_ROUNDS = 5
_TRIES = 5  # of the default rule
_MANY_SCENES = 2000  # from here on it makes one try
_KMEANS_ROUNDS = 50

_MIN_TO_SPLIT = 4  # members of an X-means cluster
_MAX_START = 32  # categories that the default rule starts from, and so the most that it finds
_GROUP_PRICE_BITS = 0.005  # the most that merging two groups of effects may lose
_GROUPED_DISTINCTNESS = 0.9  # the share of `distinct_bits` that categories keep between them when effects are grouped
_MINOR_LOSS_BITS = 0.05  # a category is minor if merging it away would lose less information than this
_WIDE_START = 40  # the same as _MAX_START, for a wide table
_WIDE_GROUPS = 128  # of its columns
_SAMPLED_ROWS = 50  # of each starting category, once there are many scenes
_ALWAYS_ALIKE_BITS = 0.03  # stretches of one steady recording differ by less
_SCATTER_BITS = 0.04  # how far one scene lies from the mean of its kind; the mean of n lies n times nearer
_NEVER_ALIKE_BITS = 0.2  # categories so far apart stay apart, however rare one of them is


class CoClustering(NamedTuple):
    categories: Labels  # (m,), from 0
    groups: Labels  # (n,), from 0
    information_bits: float  # I(S*;E*)


def _xlogx(x: Floats) -> Floats:
    return x * np.log2(np.maximum(x, _LEAST_MASS))


def _scaled_entropy(rows: Floats) -> Floats:
    """Each row's total times its entropy. Merging two rows raises the sum by the information lost."""
    return _xlogx(rows.sum(axis=-1)) - _xlogx(rows).sum(axis=-1)


def _normalised(rows: Floats) -> Floats:
    return rows / np.maximum(rows.sum(axis=-1, keepdims=True), _LEAST_MASS)


def _summed(rows: Floats, labels: Labels) -> Floats:
    """The sum (clusters, columns) of each cluster's rows."""
    return (labels == np.arange(labels.max() + 1)[:, None]).astype(rows.dtype) @ rows


def _compact(labels: Labels) -> Labels:
    """The same clusters, numbered from 0 with none left out."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def _cluster_count(labels: Labels) -> int:
    return int(labels.max()) + 1


def _merge_cheapest(labels: Labels, losses: Floats) -> Labels:
    """The labels, with the pair of clusters that has the least of `losses` (clusters, clusters) made one."""
    kept, merged = np.unravel_index(losses.argmin(), losses.shape)
    return _compact(np.where(labels == merged, kept, labels))


def mutual_information(table: Floats) -> float:
    """I(S;E) in bits."""
    p = table / table.sum()
    return float(_scaled_entropy(p.sum(axis=0)) - _scaled_entropy(p).sum())


def divergence(a: Floats, b: Floats) -> Floats:
    """The Jensen-Shannon divergence between rows, from 0 to 1 bit, however much each row weighs."""
    a = _normalised(a)
    b = _normalised(b)
    return (_scaled_entropy(a + b) - _scaled_entropy(a) - _scaled_entropy(b)) / 2


def _far_apart(rows: Floats, count: int, rng: np.random.Generator) -> Labels:
    """Label each row with the nearest of `count` rows that lie as far apart as possible."""
    roots = np.sqrt(_normalised(rows))  # the product of two is their Bhattacharyya coefficient, 1 for like rows
    closeness = roots @ roots[rng.choice(len(rows), p=_normalised(rows.sum(axis=1)))]
    closeness[rows.sum(axis=1) == 0] = np.inf
    labels = np.zeros(len(rows), np.intp)
    for label in range(1, count):
        if closeness.min() > _SAME_CLOSENESS:
            break
        to_new = roots @ roots[closeness.argmin()]
        labels[to_new > closeness] = label
        closeness = np.maximum(closeness, to_new)
    return labels


def _log_likelihoods(rows: Floats, totals: Floats) -> Floats:
    """How well (rows, clusters) each cluster's total explains each row. The best is nearest in KL divergence."""
    return rows @ np.log(_normalised(totals) + _TINY).T


def _nearest(rows: Floats, labels: Labels) -> Labels:
    """Move each row to the cluster nearest in KL divergence (Eq. 8, 9)."""
    return _compact(_log_likelihoods(rows, _summed(rows, labels)).argmax(axis=1))


def _most_doubtful(rows: Floats, totals: Floats) -> Labels:
    """The indices of the rows whose nearest cluster leads the next by least."""
    ranked = np.sort(_log_likelihoods(rows, totals), axis=1)
    lead = (ranked[:, -1] - ranked[:, -2]) / np.maximum(rows.sum(axis=1), _TINY)
    return np.argsort(lead)[:_DOUBTFUL_ROWS]


def _move_losses(rows: Floats, labels: Labels, totals: Floats) -> Floats:
    """The information lost (rows, clusters) by moving one row alone to a cluster. A gain is negative."""
    now = _scaled_entropy(totals)
    leaving = _scaled_entropy(np.maximum(totals[labels] - rows, 0)) - now[labels]
    joining = _scaled_entropy(totals + rows[:, None]) - now
    losses = joining + leaving[:, None]
    losses[np.arange(len(rows)), labels] = 0
    return losses


def _move_singly(rows: Floats, labels: Labels) -> Labels:
    """Dhillon and Guan's local search: make the single move that gains most, while one does."""
    labels = labels.copy()
    totals = _summed(rows, labels)
    if len(totals) < 2:
        return labels
    doubtful = _most_doubtful(rows, totals)
    doubtful_rows = rows[doubtful]
    for _ in range(_SINGLE_MOVES):
        losses = _move_losses(doubtful_rows, labels[doubtful], totals)
        if losses.min() > -_LEAST_GAIN_BITS:
            break
        which, target = np.unravel_index(losses.argmin(), losses.shape)
        row = doubtful[which]
        source = labels[row]
        totals[source] = np.maximum(totals[source] - rows[row], 0)
        totals[target] += rows[row]
        labels[row] = target
    return _compact(labels)


def _by_turns(
    step: Callable[[Floats, Labels], Labels], p: Floats, categories: Labels, groups: Labels, rounds: int
) -> tuple[Labels, Labels]:
    """The categories and groups after `step` has worked on rows and columns by turns, until neither changes."""
    for _ in range(rounds):
        new_categories = step(_summed(p.T, groups).T, categories)
        new_groups = step(_summed(p, new_categories).T, groups)
        if np.array_equal(new_categories, categories) and np.array_equal(new_groups, groups):
            break
        categories = new_categories
        groups = new_groups
    return categories, groups


def refine(table: Floats, categories: Labels, groups: Labels, rounds: int = 30) -> CoClustering:
    """Improve a co-clustering by turns on rows and columns, then by single moves. The loss never rises."""
    p = table / table.sum()
    categories, groups = _by_turns(_nearest, p, categories, groups, rounds)
    categories, groups = _by_turns(_move_singly, p, categories, groups, min(rounds, _SINGLE_MOVE_ROUNDS))
    reduced = _summed(_summed(p, categories).T, groups)
    return CoClustering(categories, groups, mutual_information(reduced))


def cocluster(table: Floats, k: int, l: int, seed: int = 0, starts: int = 3) -> CoClustering:  # noqa: E741
    """At most k categories and l effect groups that lose little mutual information (Eq. 3, 4)."""
    rng = np.random.default_rng(seed)
    tries = [refine(table, _far_apart(table, k, rng), _far_apart(table.T, l, rng)) for _ in range(starts)]
    return max(tries, key=lambda found: found.information_bits)


def cocluster_by_bic(table: Floats, max_k: int = 50, max_l: int = 13, seed: int = 0) -> CoClustering:
    """The paper's choice of k and l (Eq. 11). It cannot choose 1, and chooses more as scenes pile up."""
    m, n = table.shape
    whole_bits = max(mutual_information(table), _TINY)
    best = cocluster(table, 1, 1)
    best_bic = -np.inf
    for k in range(2, min(m, max_k) + 1):
        for groups in range(2, min(n, max_l) + 1):
            penalty = n * k / 2 * np.log(m) + m * groups / 2 * np.log(n)
            if -penalty <= best_bic:
                continue  # it could not win even if it lost nothing
            found = cocluster(table, k, groups, seed, starts=1)
            bic = m * n * np.log(max(found.information_bits, _LEAST_MASS) / whole_bits) - penalty
            if bic > best_bic:
                best = found
                best_bic = bic
    return best


def _pair_divergences(rows: Floats) -> Floats:
    return 0.5 * _merge_losses(_normalised(rows))


def _merge_losses(rows: Floats) -> Floats:
    """The information lost (rows, rows) by merging each pair."""
    own = _scaled_entropy(rows)
    first, second = np.triu_indices(len(rows), 1)
    losses = np.full((len(rows), len(rows)), np.inf)  # so that no minimum pairs a row with itself
    losses[first, second] = _scaled_entropy(rows[first] + rows[second]) - own[first] - own[second]
    return np.minimum(losses, losses.T)


def _merge_while_alike(rows: Floats, labels: Labels, alike_in: Callable[[Floats, Floats], Pairs]) -> Labels:
    """Among the pairs of categories that are too alike, merge the one that loses least, until none is.

    `alike_in` tells which they are, from the categories' totals and the loss of each merge.
    """
    while True:
        for _ in range(_ROUNDS_BETWEEN_MERGES):
            labels = _nearest(rows, labels)
        totals = _summed(rows, labels)
        losses = _merge_losses(totals)
        alike = alike_in(totals, losses)
        if not alike.any():
            return labels
        labels = _merge_cheapest(labels, np.where(alike, losses, np.inf))


def group_effects(rows: Floats, categories: Labels, distinct_bits: float) -> Labels:
    """Merge effects while that is nearly free, with every category counted alike, and blurs no two together."""
    columns = _normalised(_summed(rows, categories)).T / _cluster_count(categories)
    groups = np.arange(len(columns))
    while _cluster_count(groups) > 1:
        losses = _merge_losses(_summed(columns, groups))
        if losses.min() > _GROUP_PRICE_BITS:
            break
        merged = _merge_cheapest(groups, losses)
        if _pair_divergences(_summed(columns, merged).T).min() < _GROUPED_DISTINCTNESS * distinct_bits:
            break
        groups = merged
    return groups


def _best_of_usual_size(rows: Floats, tries: list[Labels]) -> Labels:
    """Among the tries with the median number of categories, the one that keeps most information."""
    usual = sorted(map(_cluster_count, tries))[len(tries) // 2]
    of_usual_size = [labels for labels in tries if _cluster_count(labels) == usual]
    return max(of_usual_size, key=lambda labels: mutual_information(_summed(rows, labels)))


def cocluster_by_distinctness(
    table: Floats, distinct_bits: float, minor_bits: float = 0.0, seed: int = 0
) -> CoClustering:
    """The default rule: as many categories as differ by `distinct_bits`, or, if they are minor, by `minor_bits`.

    The divergence between two categories does not depend on how many scenes either holds, so their
    number does not drift as scenes pile up, a rare one is kept, and like scenes give one.
    """

    def alike_in(totals: Floats, losses: Floats) -> Pairs:
        needed_bits = np.where(losses < _MINOR_LOSS_BITS, max(minor_bits, distinct_bits), distinct_bits)
        return _pair_divergences(totals) < needed_bits

    rng = np.random.default_rng(seed)
    rows = _normalised(table) / len(table)
    tries = [
        _merge_while_alike(rows, _far_apart(rows, _MAX_START, rng), alike_in)
        for _ in range(_TRIES if len(rows) < _MANY_SCENES else 1)
    ]
    categories = _best_of_usual_size(rows, tries)
    return refine(rows, categories, group_effects(rows, categories, distinct_bits), rounds=_FINAL_ROUNDS)


def _sampled(table: Floats, labels: Labels, rng: np.random.Generator) -> tuple[Floats, Labels]:
    """Some rows of each cluster, which weigh as much as all of it, and their labels. The whole weighs 1."""
    most = _SAMPLED_ROWS if len(table) >= _MANY_SCENES else len(table)
    sizes = np.bincount(labels)
    kept = np.concatenate([rng.permutation(np.flatnonzero(labels == label))[:most] for label in range(len(sizes))])
    weights = (sizes / np.minimum(sizes, most) / len(table)).astype(table.dtype)
    return _normalised(table[kept]) * weights[labels[kept], None], labels[kept]


def cocluster_by_gain(table: Floats, least_gain: float, seed: int = 0) -> Labels:
    """The categories of a wide table, in which how far apart kinds lie varies too much from place to place.

    Two categories stay apart if that keeps `least_gain` times the information that all the categories leave
    unexplained. So varied scenes get a few wide categories and steady ones many close ones, however many there are.
    """
    rng = np.random.default_rng(seed)
    rows, labels = _sampled(table, _compact(_far_apart(table, _WIDE_START, rng)), rng)
    entropy_of_rows = _scaled_entropy(rows).sum()

    def alike_in(totals: Floats, losses: Floats) -> Pairs:
        free_share = max(len(rows) - len(totals), 1) / len(rows)  # each category explains one scene for nothing
        unexplained_bits = (_scaled_entropy(totals).sum() - entropy_of_rows) / free_share
        bits = _pair_divergences(totals)
        doubt_bits = _SCATTER_BITS / (totals.sum(axis=1) * len(table))
        within_doubt = bits < _ALWAYS_ALIKE_BITS + doubt_bits + doubt_bits[:, None]
        return within_doubt | ((bits < _NEVER_ALIKE_BITS) & (losses < least_gain * unexplained_bits))

    labels = _merge_while_alike(rows, labels, alike_in)
    groups = _compact(_far_apart(_summed(rows, labels).T, _WIDE_GROUPS, rng))
    labels = refine(rows, labels, groups, rounds=_FINAL_ROUNDS).categories
    return _compact(_log_likelihoods(table, _summed(rows, labels)).argmax(axis=1))


def _centres(points: Floats, labels: Labels) -> Floats:
    return _summed(points, labels) / np.bincount(labels)[:, None]


def _kmeans(points: Floats, centres: Floats) -> Labels:
    labels = np.zeros(len(points), np.intp)
    for _ in range(_KMEANS_ROUNDS):
        distances = np.vecdot(centres, centres) - 2 * points @ centres.T  # squared, less each point's own square
        nearest = _compact(distances.argmin(axis=1))
        if np.array_equal(nearest, labels):
            break
        labels = nearest
        centres = _centres(points, labels)
    return labels


def _spherical_bic(points: Floats, labels: Labels) -> float:
    """The BIC of round Gaussian clusters that share one variance."""
    m, n = points.shape
    sizes = np.bincount(labels)
    k = len(sizes)
    residual = np.square(points - _centres(points, labels)[labels]).sum()
    variance = residual / (n * max(m - k, 1)) + _TINY
    log_likelihood = sizes @ np.log(sizes / m) - m * n / 2 * np.log(variance) - n * (m - k) / 2
    return float(log_likelihood - k * (n + 1) / 2 * np.log(m))


def xmeans(points: Floats, max_k: int = 50, seed: int = 0) -> Labels:
    """The paper's baseline, by Pelleg and Moore: k-means whose clusters split while BIC improves."""
    rng = np.random.default_rng(seed)
    labels = np.zeros(len(points), np.intp)
    while True:
        count = _cluster_count(labels)
        for label in range(count):
            members = np.flatnonzero(labels == label)
            if len(members) >= _MIN_TO_SPLIT and _cluster_count(labels) < max_k:
                inside = points[members]
                halves = _kmeans(inside, inside[rng.choice(len(inside), 2, replace=False)])
                if _spherical_bic(inside, halves) > _spherical_bic(inside, np.zeros_like(halves)):
                    labels[members[halves == 1]] = _cluster_count(labels)
        labels = _kmeans(points, _centres(points, labels))
        if _cluster_count(labels) <= count:
            return labels
