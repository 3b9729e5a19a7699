"""Categories that keep their ids and names while the co-clustering under them is redone."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from streamscene import coclustering
from streamscene.categories.table import OTHER, Clustering, Mix, mean_mix, weighted_table
from streamscene.config import Profile
from streamscene.events import Category, EffectGroups
from streamscene.features import Floats

_NEW_AT = 1.3  # times the profile's distinct_bits: one scene strays further than a category's mean does
_STICKINESS_BITS = 0.05


@dataclass
class KnownCategory:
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


class Catalogue:
    """One set of categories. It does no I/O; `changed` tells its owner to store it."""

    def __init__(self, name: str, profile: Profile, kinds: Iterable[KnownCategory] = (), next_id: int = 1) -> None:
        self.name, self.profile, self.next_id = name, profile, next_id
        self.known = {kind.id: kind for kind in kinds}
        self.groups: tuple[tuple[str, ...], ...] = ()
        self.changed = False
        self._seen: dict[str, float] = {}  # the effects that the centres need columns for
        self._centres: tuple[Floats, list[str]] | None = None

    @property
    def _unlike_bits(self) -> float:
        return max(_NEW_AT * self.profile.distinct_bits, self.profile.minor_bits)

    def public(self, id: int) -> KnownCategory:
        """The category that users see for this id, after their merges."""
        kind = self.known[id]
        return kind if kind.merged_into is None else self.public(kind.merged_into)

    def nearest(self, mix: Mix, current: int | None = None) -> tuple[int | None, bool]:
        """The category most like a mix, current and named ones being favoured, and whether it is a fair match."""
        if not self.known:
            return None, False
        if self._centres is None or not set(self._centres[1]).issuperset(mix):
            self._seen |= mix
            table, names = weighted_table([*(kind.effects for kind in self.known.values()), self._seen], self.profile)
            self._centres = table[:-1], names
        centres, names = self._centres
        ids, apart = list(self.known), coclustering.divergence(centres, weighted_table([mix], self.profile, names)[0])
        if current in self.known:
            apart[ids.index(current)] -= _STICKINESS_BITS
        apart -= [2 * _STICKINESS_BITS * kind.pinned for kind in self.known.values()]
        return ids[apart.argmin()], bool(apart.min() < self._unlike_bits)

    def fit(self, mixes: Sequence[Mix], ids: Sequence[int]) -> list[bool]:
        """Whether each mix is a fair match for the category given for it."""
        table = weighted_table([*(kind.effects for kind in self.known.values()), *mixes], self.profile)[0]
        row = {id: n for n, id in enumerate(self.known)}
        apart = coclustering.divergence(table[len(row) :], table[[row[id] for id in ids]])
        return [bits < self._unlike_bits for bits in apart.tolist()]

    def place(self, mix: Mix, current: int | None = None) -> tuple[KnownCategory, list[Category]]:
        """The category that a mix belongs to, which is a new one if it is unlike any."""
        id, fair = self.nearest(mix, current)
        if id is not None and fair:
            return self.known[id], []
        kind = self._add(dict(mix))
        kind.name = self._name_for(kind, self._shares())
        return kind, [self.event("found", kind)]

    def count(self, kind: KnownCategory, mix: Mix) -> None:
        """Add a finished scene to a category."""
        kind.effects = mean_mix([kind.effects, mix], [max(kind.scenes, kind.pinned), 1])
        kind.scenes += 1
        self._touch()

    def pin(self, name: str, mixes: Sequence[Mix]) -> tuple[KnownCategory, list[int]]:
        """A category of this name for these mixes, and the ids of the unnamed ones that it replaces."""
        namesake, centre = self.named(name), mean_mix(mixes)
        table = weighted_table([*(kind.effects for kind in self.known.values()), centre], self.profile)[0]
        alike = coclustering.divergence(table[:-1], table[-1]) < self.profile.distinct_bits / 2
        replaced = [
            k.id
            for k, same in zip(self.known.values(), alike, strict=True)
            if same and not k.pinned and k is not namesake
        ]
        added = self._add(centre)
        added.name, added.pinned = name, True
        added.scenes = max(len(mixes), sum(self.known.pop(id).scenes for id in replaced))
        if namesake:
            self.merge(added, namesake)
        return added, replaced

    def named(self, name: str) -> KnownCategory | None:
        return next((kind for kind in self.visible() if kind.goes_by(name)), None)

    def rename(self, kind: KnownCategory, name: str) -> None:
        kind.name, kind.pinned = name, True
        self._touch()

    def merge(self, kind: KnownCategory, into: KnownCategory) -> None:
        kind.merged_into, kind.pinned, into.pinned = into.id, True, True
        self._touch()

    def visible(self) -> list[KnownCategory]:
        return [kind for kind in self.known.values() if kind.merged_into is None]

    def event(self, change: str, kind: KnownCategory, other: int | None = None) -> Category:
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
        overlaps = Counter((id, label) for id, label in zip(before, labels, strict=True) if id in self.known and id)
        heirs: dict[int, int] = {}  # label: id
        home: dict[int, int] = {}  # id: the label that most of its scenes have
        main: dict[int, int] = {}  # label: the id that most of its scenes had
        for (id, label), _ in overlaps.most_common():
            home.setdefault(id, label)
            main.setdefault(label, id)
        for (id, label), _ in sorted(overlaps.most_common(), key=lambda item: not self.known[item[0][0]].pinned):
            if (
                label not in heirs
                and id not in heirs.values()
                and self._may_inherit(id, label, home, main, mixes, labels)
            ):
                heirs[label] = id
        staying = {id for id, kind in self.known.items() if kind.pinned and id not in heirs.values()}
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
        for id, kind in list(self.known.items()):
            kind.scenes = len(members.get(id, ()))
            if id in members:
                kind.effects = mean_mix(members[id])
            elif not kind.pinned and (id in home or id not in spared):
                into = self.public(heirs[home[id]]).id if id in home else None
                events.append(self.event("merged" if into else "dissolved", self.known.pop(id), into))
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
        if not self.known[id].pinned or main[label] == id:
            return home[id] == label or not self.known[id].pinned
        centre = mean_mix([mix for mix, own in zip(mixes, labels, strict=True) if own == label])
        table = weighted_table([centre, self.known[id].effects], self.profile)[0]
        return home[id] == label and bool(coclustering.divergence(table[0], table[1]) < self.profile.distinct_bits / 3)

    def _renamed(self, fresh: Mapping[int, int | None]) -> list[Category]:
        """Name the new categories, and any unpinned one whose name no longer says what is in it."""
        events, shares = [], self._shares()
        for kind in self.known.values():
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
        table, names = weighted_table([kind.effects for kind in self.known.values()], self.profile)
        rows = (table / table.sum(axis=1, keepdims=True)).tolist()
        return {id: dict(zip(names, row, strict=True)) for id, row in zip(self.known, rows, strict=True)}

    def _name_for(self, kind: KnownCategory, shares: Mapping[int, Mix]) -> str:
        """Its one or two strong effects, those that other categories lack counting for more."""
        own = shares[kind.id]
        marks = {e: v * (v / sum(other[e] for other in shares.values())) ** 0.5 for e, v in own.items() if v > 0}
        ranked = sorted(marks, key=lambda effect: -marks[effect])
        name = " + ".join([ranked[0], *(e for e in ranked[1:2] if own[e] >= 0.15 and e != OTHER)])
        return f"{name} #{kind.id}" if any(k.name == name and k is not kind for k in self.known.values()) else name

    def _add(self, effects: dict[str, float]) -> KnownCategory:
        self.known[self.next_id] = kind = KnownCategory(self.next_id, "", effects)
        self.next_id += 1
        self._touch()
        return kind

    def _touch(self) -> None:
        self.changed, self._centres = True, None
