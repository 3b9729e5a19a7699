"""Scenes as the table that is co-clustered."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from streamscene import coclustering
from streamscene.coclustering import Labels
from streamscene.config import Profile
from streamscene.features import Floats
from streamscene.makeup import Makeup, latest_encoder, texture_rows

Mix = Mapping[str, float]  # effect: mean confidence
Groups = tuple[tuple[str, ...], ...]  # effects that sound in the same categories, each group with its strongest first

OTHER = "other"  # the column for what no effect accounts for; it also keeps a row from being empty
LEFT_OUT = -1  # the label of a scene whose texture cannot be compared with the latest
EFFECTS_WEIGHT = 0.08  # in a row that has a texture, which knows the effects too
SLIGHT_WEIGHT = 0.1  # an effect that weighs no more than this does not count towards _SOMETHING
_SOMETHING = 0.5  # in a mix that sums to less, the faint scores must not pass for what it is made of
_LEAST_OTHER = 1e-3
_LEAST_WEIGHTED_OTHER = 1e-4  # for a profile that gives OTHER no weight
_LEAST_GROUPED_SHARE = 0.03  # an effect with less than this of every category is not worth listing in a group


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
    weights = np.array([profile.weight_of(effect) for effect in effects])
    accounted_for = rows @ (weights > SLIGHT_WEIGHT)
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


def cluster(makeups: Sequence[Makeup], profile: Profile) -> Clustering:
    """Group the scenes, oldest first, and the effects, by the profile's rule."""
    encoder = latest_encoder(makeups) if profile.textures else None
    if encoder is not None:
        return _cluster_by_texture(makeups, encoder, profile)
    table = _effect_table(makeups, profile)
    if profile.rule == "xmeans":
        return Clustering(coclustering.xmeans(table.rows), groups=())
    if profile.rule == "bic":
        found = coclustering.cocluster_by_bic(table.rows)
    else:
        found = coclustering.cocluster_by_distinctness(table.rows, profile.distinct_bits, profile.minor_bits)
    return Clustering(found.categories, _effect_groups(table, found.categories, found.groups))


def _cluster_by_texture(makeups: Sequence[Makeup], encoder: str, profile: Profile) -> Clustering:
    """The textures' columns stand beside the effects'. The groups that users see are of the effects alone."""
    comparable = [makeup for makeup in makeups if makeup.encoder == encoder]
    table = _effect_table(comparable, profile)
    shares = table.shares()
    textures = texture_rows([makeup.texture for makeup in comparable if makeup.texture])
    textures *= 1 - EFFECTS_WEIGHT
    wide = np.concatenate([textures, EFFECTS_WEIGHT * shares], axis=1, dtype=np.float32)  # half the cost
    categories = coclustering.cocluster_by_gain(wide, profile.least_gain)
    labels = np.full(len(makeups), LEFT_OUT)
    labels[[makeup.encoder == encoder for makeup in makeups]] = categories
    groups = coclustering.group_effects(shares, categories, distinct_bits=0)
    return Clustering(labels, _effect_groups(table, categories, groups))


def _effect_table(makeups: Sequence[Makeup], profile: Profile) -> Table:
    """Without the columns that are empty."""
    table = weighted_table([makeup.effects for makeup in makeups], profile)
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
