"""Scenes' mixes as the table that is co-clustered."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from streamscene import coclustering
from streamscene.coclustering import Labels
from streamscene.config import Profile
from streamscene.features import Floats

Mix = Mapping[str, float]  # effect: mean confidence
Groups = tuple[tuple[str, ...], ...]  # effects that sound in the same categories, each group with its strongest first

OTHER = "other"  # the column for what no effect accounts for; it also keeps a row from being empty
_SOMETHING = 0.5  # in a mix that sums to less, the faint scores must not pass for what it is made of
_SLIGHT_WEIGHT = 0.1  # an effect that weighs no more than this does not count towards _SOMETHING
_LEAST_OTHER = 1e-3
_LEAST_WEIGHTED_OTHER = 1e-4  # for a profile that gives OTHER no weight
_LEAST_GROUPED_SHARE = 0.03  # an effect with less than this of every category is not worth listing in a group
_MEAN_DIGITS = 5
_LEAST_MEAN = 5e-5  # fainter effects are dropped from a mean, or every effect ever heard would stay in it


class Table(NamedTuple):
    rows: Floats  # (n_mixes, n_effects)
    effects: list[str]  # the columns' names

    def shares(self) -> Floats:
        """The rows, each scaled to sum to one."""
        return self.rows / self.rows.sum(axis=1, keepdims=True)


class Clustering(NamedTuple):
    labels: Labels  # each scene's cluster
    groups: Groups


def weighted_table(mixes: Sequence[Mix], profile: Profile, effects: Sequence[str] | None = None) -> Table:
    """The scene-by-effect table under a profile's weights. `effects` fixes the columns, and must include OTHER."""
    if effects is None:
        effects = [*sorted({effect for mix in mixes for effect in mix}), OTHER]
    column = {effect: n for n, effect in enumerate(effects)}
    rows = _confidences(mixes, column)
    weights = np.array([profile.weights.get(effect, profile.other_weight) for effect in effects])
    accounted_for = rows @ (weights > _SLIGHT_WEIGHT)
    rows[:, column[OTHER]] = np.maximum(_SOMETHING - accounted_for, _LEAST_OTHER)
    rows *= weights
    rows[:, column[OTHER]] += _LEAST_WEIGHTED_OTHER
    return Table(rows, list(effects))


def _confidences(mixes: Sequence[Mix], column: Mapping[str, int]) -> Floats:
    """The mixes as rows, filled in one assignment, since there may be tens of thousands."""
    at_rows = np.repeat(np.arange(len(mixes)), [len(mix) for mix in mixes])
    at_columns = [column[effect] for mix in mixes for effect in mix]
    rows = np.zeros((len(mixes), len(column)))
    rows[at_rows, at_columns] = [confidence for mix in mixes for confidence in mix.values()]
    return rows


def bits_from(mix: Mix, others: Sequence[Mix], profile: Profile) -> Floats:
    """The Jensen-Shannon divergence between a mix and each of some others."""
    rows = weighted_table([*others, mix], profile).rows
    return coclustering.divergence(rows[:-1], rows[-1])


def cluster(mixes: Sequence[Mix], profile: Profile) -> Clustering:
    """Group the scenes, and the effects, by the profile's rule."""
    table = _without_empty_columns(weighted_table(mixes, profile))
    if profile.rule == "xmeans":
        return Clustering(coclustering.xmeans(table.rows), groups=())
    if profile.rule == "bic":
        found = coclustering.cocluster_by_bic(table.rows)
    else:
        found = coclustering.cocluster_by_distinctness(table.rows, profile.distinct_bits, profile.minor_bits)
    return Clustering(found.categories, _effect_groups(table, found.categories, found.groups))


def _without_empty_columns(table: Table) -> Table:
    used = np.flatnonzero(table.rows.any(axis=0))
    return Table(table.rows[:, used], [table.effects[column] for column in used])


def _effect_groups(table: Table, scene_labels: Labels, effect_labels: Labels) -> Groups:
    shares = table.shares()
    by_category = [shares[scene_labels == label].mean(axis=0) for label in range(scene_labels.max() + 1)]
    greatest_share = np.max(by_category, axis=0)
    groups: dict[int, list[str]] = {}
    for column in np.argsort(-greatest_share, kind="stable"):
        effect = table.effects[column]
        if greatest_share[column] >= _LEAST_GROUPED_SHARE and effect != OTHER:
            groups.setdefault(int(effect_labels[column]), []).append(effect)
    return tuple(tuple(group) for group in groups.values())


def mean_mix(mixes: Sequence[Mix], weights: Sequence[float] | None = None) -> dict[str, float]:
    """The mean of some mixes, with its strongest effect first."""
    if weights is None:
        weights = [1.0] * len(mixes)
    totals: dict[str, float] = {}
    for mix, weight in zip(mixes, weights, strict=True):
        for effect, confidence in mix.items():
            totals[effect] = totals.get(effect, 0) + confidence * weight
    whole = sum(weights)
    means = {effect: totals[effect] / whole for effect in sorted(totals, key=lambda effect: -totals[effect])}
    return {effect: round(mean, _MEAN_DIGITS) for effect, mean in means.items() if mean >= _LEAST_MEAN}
