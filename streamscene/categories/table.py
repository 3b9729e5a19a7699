"""Scenes' mixes as the table that is co-clustered."""

from collections.abc import Mapping, Sequence

import numpy as np

from streamscene import coclustering
from streamscene.coclustering import Labels
from streamscene.config import Profile
from streamscene.features import Floats

Mix = Mapping[str, float]  # effect: mean confidence
Clustering = tuple[Labels, tuple[tuple[str, ...], ...]]  # each scene's label, and the effect groups
OTHER = "other"  # the column for what no effect accounts for; it also keeps a row from being empty
_SOMETHING = 0.5  # in a mix that sums to less, the faint scores must not pass for what it is made of


def weighted_table(
    mixes: Sequence[Mix], profile: Profile, effects: Sequence[str] | None = None
) -> tuple[Floats, list[str]]:
    """The scene-by-effect table under a profile's weights, and its columns' names."""
    names = list(effects) if effects is not None else [*sorted({effect for mix in mixes for effect in mix}), OTHER]
    column = {name: n for n, name in enumerate(names)}
    table = np.zeros((len(mixes), len(names)))
    rows = np.repeat(np.arange(len(mixes)), [len(mix) for mix in mixes])
    table[rows, [column[effect] for mix in mixes for effect in mix]] = [
        value for mix in mixes for value in mix.values()
    ]
    weights = np.array([profile.weights.get(name, profile.other_weight) for name in names])
    table[:, column[OTHER]] = np.maximum(_SOMETHING - table @ (weights > 0.1), 1e-3)
    table *= weights
    table[:, column[OTHER]] += 1e-4
    return table, names


def cluster(mixes: Sequence[Mix], profile: Profile) -> Clustering:
    """A label for each scene by the profile's rule, and the effect groups, each with its strongest first."""
    table, names = weighted_table(mixes, profile)
    used = np.flatnonzero(table.any(axis=0))
    table, names = table[:, used], [names[n] for n in used]
    if profile.rule == "xmeans":
        return coclustering.xmeans(table), ()
    if profile.rule == "bic":
        found = coclustering.cocluster_by_bic(table)
    else:
        found = coclustering.cocluster_by_distinctness(table, profile.distinct_bits, profile.minor_bits)
    shares = table / table.sum(axis=1, keepdims=True)
    matters = np.max(
        [shares[found.categories == label].mean(axis=0) for label in range(found.categories.max() + 1)], axis=0
    )
    groups: dict[int, list[str]] = {}
    for n in np.argsort(-matters, kind="stable"):
        if matters[n] >= 0.03 and names[n] != OTHER:
            groups.setdefault(int(found.groups[n]), []).append(names[n])
    return found.categories, tuple(map(tuple, groups.values()))


def mean_mix(mixes: Sequence[Mix], weights: Sequence[float] | None = None) -> dict[str, float]:
    total: dict[str, float] = {}
    weights = weights or [1.0] * len(mixes)
    for mix, weight in zip(mixes, weights, strict=True):
        for effect, value in mix.items():
            total[effect] = total.get(effect, 0) + value * weight
    whole = sum(weights)
    return {e: round(v / whole, 5) for e, v in sorted(total.items(), key=lambda item: -item[1]) if v / whole >= 5e-5}
