"""Categories that keep their ids and names while the co-clustering under them is redone."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from streamscene import coclustering
from streamscene.coclustering import Labels
from streamscene.config import Profile
from streamscene.events import Category, EffectGroups
from streamscene.features import Floats

Mix = Mapping[str, float]  # effect: mean confidence
Clustering = tuple[Labels, tuple[tuple[str, ...], ...]]  # each scene's label, and the effect groups
_NEW_AT = 1.3  # times the profile's distinct_bits: one scene strays further than a category's mean does
_STICKINESS_BITS = 0.05
_OTHER = "other"  # the column for what no effect accounts for; it also keeps a row from being empty
_SOMETHING = 0.5  # in a mix that sums to less, the faint scores must not pass for what it is made of


@dataclass
class Kind:
    """One category."""

    id: int
    name: str
    effects: dict[str, float]  # the mean of its scenes' mixes
    scenes: int = 0
    pinned: bool = False  # a user named it, so it never dissolves
    merged_into: int | None = None  # a user merged it; it still attracts its own scenes, under the other's id

    def goes_by(self, name: str) -> bool:
        """Whether this is its name, in any case, or its id."""
        return name.casefold() in (self.name.casefold(), str(self.id))


def weighted_table(
    mixes: Sequence[Mix], profile: Profile, effects: Sequence[str] | None = None
) -> tuple[Floats, list[str]]:
    """The scene-by-effect table under a profile's weights, and its columns' names."""
    names = list(effects) if effects is not None else [*sorted({effect for mix in mixes for effect in mix}), _OTHER]
    column = {name: n for n, name in enumerate(names)}
    table = np.zeros((len(mixes), len(names)))
    rows = np.repeat(np.arange(len(mixes)), [len(mix) for mix in mixes])
    table[rows, [column[effect] for mix in mixes for effect in mix]] = [
        value for mix in mixes for value in mix.values()
    ]
    weights = np.array([profile.weights.get(name, profile.other_weight) for name in names])
    table[:, column[_OTHER]] = np.maximum(_SOMETHING - table @ (weights > 0.1), 1e-3)
    table *= weights
    table[:, column[_OTHER]] += 1e-4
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
        if matters[n] >= 0.03 and names[n] != _OTHER:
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


class Catalogue:
    """One set of categories. It does no I/O; `changed` tells its owner to store it."""

    def __init__(self, name: str, profile: Profile, kinds: Iterable[Kind] = (), next_id: int = 1) -> None:
        self.name, self.profile, self.next_id = name, profile, next_id
        self.kinds = {kind.id: kind for kind in kinds}
        self.groups: tuple[tuple[str, ...], ...] = ()
        self.changed = False
        self._seen: dict[str, float] = {}  # the effects that the centres need columns for
        self._centres: tuple[Floats, list[str]] | None = None

    @property
    def _unlike_bits(self) -> float:
        return max(_NEW_AT * self.profile.distinct_bits, self.profile.minor_bits)

    def public(self, id: int) -> Kind:
        """The category that users see for this id, after their merges."""
        kind = self.kinds[id]
        return kind if kind.merged_into is None else self.public(kind.merged_into)

    def nearest(self, mix: Mix, current: int | None = None) -> tuple[int | None, bool]:
        """The category most like a mix, current and named ones being favoured, and whether it is a fair match."""
        if not self.kinds:
            return None, False
        if self._centres is None or not set(self._centres[1]).issuperset(mix):
            self._seen |= mix
            table, names = weighted_table([*(kind.effects for kind in self.kinds.values()), self._seen], self.profile)
            self._centres = table[:-1], names
        centres, names = self._centres
        ids, apart = list(self.kinds), coclustering.divergence(centres, weighted_table([mix], self.profile, names)[0])
        if current in self.kinds:
            apart[ids.index(current)] -= _STICKINESS_BITS
        apart -= [2 * _STICKINESS_BITS * kind.pinned for kind in self.kinds.values()]
        return ids[apart.argmin()], bool(apart.min() < self._unlike_bits)

    def fit(self, mixes: Sequence[Mix], ids: Sequence[int]) -> list[bool]:
        """Whether each mix is a fair match for the category given for it."""
        table = weighted_table([*(kind.effects for kind in self.kinds.values()), *mixes], self.profile)[0]
        row = {id: n for n, id in enumerate(self.kinds)}
        apart = coclustering.divergence(table[len(row) :], table[[row[id] for id in ids]])
        return [bits < self._unlike_bits for bits in apart.tolist()]

    def place(self, mix: Mix, current: int | None = None) -> tuple[Kind, list[Category]]:
        """The category that a mix belongs to, which is a new one if it is unlike any."""
        id, fair = self.nearest(mix, current)
        if id is not None and fair:
            return self.kinds[id], []
        kind = self._add(dict(mix))
        kind.name = self._name_for(kind, self._shares())
        return kind, [self.event("found", kind)]

    def count(self, kind: Kind, mix: Mix) -> None:
        """Add a finished scene to a category."""
        kind.effects = mean_mix([kind.effects, mix], [max(kind.scenes, kind.pinned), 1])
        kind.scenes += 1
        self._touch()

    def pin(self, name: str, mixes: Sequence[Mix]) -> tuple[Kind, list[int]]:
        """A category of this name for these mixes, and the ids of the unnamed ones that it replaces."""
        namesake, centre = self.named(name), mean_mix(mixes)
        table = weighted_table([*(kind.effects for kind in self.kinds.values()), centre], self.profile)[0]
        alike = coclustering.divergence(table[:-1], table[-1]) < self.profile.distinct_bits / 2
        replaced = [
            k.id
            for k, same in zip(self.kinds.values(), alike, strict=True)
            if same and not k.pinned and k is not namesake
        ]
        added = self._add(centre)
        added.name, added.pinned = name, True
        added.scenes = max(len(mixes), sum(self.kinds.pop(id).scenes for id in replaced))
        if namesake:
            self.merge(added, namesake)
        return added, replaced

    def named(self, name: str) -> Kind | None:
        return next((kind for kind in self.visible() if kind.goes_by(name)), None)

    def rename(self, kind: Kind, name: str) -> None:
        kind.name, kind.pinned = name, True
        self._touch()

    def merge(self, kind: Kind, into: Kind) -> None:
        kind.merged_into, kind.pinned, into.pinned = into.id, True, True
        self._touch()

    def visible(self) -> list[Kind]:
        return [kind for kind in self.kinds.values() if kind.merged_into is None]

    def event(self, change: str, kind: Kind, other: int | None = None) -> Category:
        effects = {effect: round(value, 3) for effect, value in kind.effects.items() if value >= 0.01}
        return Category(self.name, change, kind.id, kind.name, effects, other)

    def adopt(
        self,
        mixes: Sequence[Mix],
        before: Sequence[int | None],
        clustering: Clustering,
        spare: Iterable[int] = (),
    ) -> tuple[list[int], list[Category | EffectGroups]]:
        """Take over a new clustering of scenes that had the ids `before`; give their ids now, and what changed.

        Each cluster inherits the id that most of its scenes had, pinned ids choosing first. A pinned
        category that gets no cluster keeps its scenes. Ids in `spare` stay even if they have no scene.
        """
        labels, groups = clustering[0].tolist(), clustering[1]
        overlaps = Counter((id, label) for id, label in zip(before, labels, strict=True) if id in self.kinds and id)
        heirs: dict[int, int] = {}  # label: id
        home: dict[int, int] = {}  # id: the label that most of its scenes have
        main: dict[int, int] = {}  # label: the id that most of its scenes had
        for (id, label), _ in overlaps.most_common():
            home.setdefault(id, label)
            main.setdefault(label, id)
        for (id, label), _ in sorted(overlaps.most_common(), key=lambda item: not self.kinds[item[0][0]].pinned):
            if (
                label not in heirs
                and id not in heirs.values()
                and self._may_inherit(id, label, home, main, mixes, labels)
            ):
                heirs[label] = id
        staying = {id for id, kind in self.kinds.items() if kind.pinned and id not in heirs.values()}
        members: dict[int, list[Mix]] = {}
        after, fresh = [], {}
        for mix, was, label in zip(mixes, before, labels, strict=True):
            if was not in staying and label not in heirs:
                heirs[label] = self._add({}).id
                fresh[heirs[label]] = main.get(label)
            after.append(was if was is not None and was in staying else heirs[label])
            members.setdefault(after[-1], []).append(mix)
        events: list[Category | EffectGroups] = []
        spared = set(spare)
        for id, kind in list(self.kinds.items()):
            kind.scenes = len(members.get(id, ()))
            if id in members:
                kind.effects = mean_mix(members[id])
            elif not kind.pinned and (id in home or id not in spared):
                into = self.public(heirs[home[id]]).id if id in home else None
                events.append(self.event("merged" if into else "dissolved", self.kinds.pop(id), into))
        events += self._renamed(fresh)
        if groups != self.groups:
            events.append(EffectGroups(self.name, groups))
        self.groups = groups
        self._touch()
        return after, events

    def _may_inherit(
        self,
        id: int,
        label: int,
        home: Mapping[int, int],
        main: Mapping[int, int],
        mixes: Sequence[Mix],
        labels: Sequence[int],
    ) -> bool:
        """A user's name goes only where most of its scenes went, and not to a cluster that sounds unlike it."""
        if not self.kinds[id].pinned or main[label] == id:
            return home[id] == label or not self.kinds[id].pinned
        centre = mean_mix([mix for mix, own in zip(mixes, labels, strict=True) if own == label])
        table = weighted_table([centre, self.kinds[id].effects], self.profile)[0]
        return home[id] == label and bool(coclustering.divergence(table[0], table[1]) < self.profile.distinct_bits / 3)

    def _renamed(self, fresh: Mapping[int, int | None]) -> list[Category]:
        """Name the new categories, and any unpinned one whose name no longer says what is in it."""
        events, shares = [], self._shares()
        for kind in self.kinds.values():
            if kind.id in fresh:
                kind.name, parent = self._name_for(kind, shares), fresh[kind.id]
                events.append(self.event("split" if parent else "found", kind, parent))
            elif (
                not kind.pinned and min(shares[kind.id].get(e, 0) for e in kind.name.split(" #")[0].split(" + ")) < 0.08
            ):
                kind.name, was = self._name_for(kind, shares), kind.name
                events += [self.event("renamed", kind)] * (kind.name != was)
        return events

    def _shares(self) -> dict[int, dict[str, float]]:
        table, names = weighted_table([kind.effects for kind in self.kinds.values()], self.profile)
        rows = (table / table.sum(axis=1, keepdims=True)).tolist()
        return {id: dict(zip(names, row, strict=True)) for id, row in zip(self.kinds, rows, strict=True)}

    def _name_for(self, kind: Kind, shares: Mapping[int, Mix]) -> str:
        """Its one or two strong effects, those that other categories lack counting for more."""
        own = shares[kind.id]
        marks = {e: v * (v / sum(other[e] for other in shares.values())) ** 0.5 for e, v in own.items() if v > 0}
        ranked = sorted(marks, key=lambda effect: -marks[effect])
        name = " + ".join([ranked[0], *(e for e in ranked[1:2] if own[e] >= 0.15 and e != _OTHER)])
        return f"{name} #{kind.id}" if any(k.name == name and k is not kind for k in self.kinds.values()) else name

    def _add(self, effects: dict[str, float]) -> Kind:
        self.kinds[self.next_id] = kind = Kind(self.next_id, "", effects)
        self.next_id += 1
        self._touch()
        return kind

    def _touch(self) -> None:
        self.changed, self._centres = True, None
