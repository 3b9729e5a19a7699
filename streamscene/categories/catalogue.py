"""Categories that keep their ids and names while the co-clustering under them is redone."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from streamscene import coclustering
from streamscene.categories.adoption import Adoption, Matcher
from streamscene.categories.naming import Namer
from streamscene.categories.table import Clustering, Groups, Mix, Table, bits_from, mean_mix, weighted_table
from streamscene.config import Profile
from streamscene.events import Category, EffectGroups

_NEW_AT = 1.3  # times the profile's distinct_bits: one scene strays further than a category's mean does
_REPLACED_WITHIN = 0.5  # times distinct_bits: an unpinned category this near to what a user names is the same thing
_CURRENT_FAVOUR_BITS = 0.05  # so that a running scene does not flit between two categories
_PINNED_FAVOUR_BITS = 0.1  # so that a user's category wins over a near twin, even a current one
_LEAST_ANNOUNCED = 0.01  # fainter effects are left out of a category's event
_ANNOUNCED_DIGITS = 3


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


class Match(NamedTuple):
    category: KnownCategory | None  # before users' merges; None if there is no category yet
    fair: bool  # whether the mix is near enough to belong to it


class Catalogue:
    """One set of categories. It does no I/O; `changed` tells its owner to store it."""

    def __init__(self, name: str, profile: Profile, categories: Iterable[KnownCategory] = (), next_id: int = 1) -> None:
        self.name = name
        self.profile = profile
        self.next_id = next_id
        self.known = {category.id: category for category in categories}
        self.groups: Groups = ()
        self.changed = False
        self._effects_seen: dict[str, float] = {}  # those that the centres need columns for
        self._cached_centres: Table | None = None

    # Looking categories up

    def public(self, id: int) -> KnownCategory:
        """The category that users see for this id, after their merges."""
        category = self.known[id]
        while category.merged_into is not None:
            category = self.known[category.merged_into]
        return category

    def visible(self) -> list[KnownCategory]:
        return [category for category in self.known.values() if category.merged_into is None]

    def named(self, name: str) -> KnownCategory | None:
        return next((category for category in self.visible() if category.goes_by(name)), None)

    def scene_count(self) -> int:
        return sum(category.scenes for category in self.known.values())

    # Placing scenes

    def nearest(self, mix: Mix, current: int | None = None) -> Match:
        """The category most like a mix, the current one and pinned ones being favoured."""
        if not self.known:
            return Match(None, fair=False)
        centres = self._centres_for(mix)
        bits = coclustering.divergence(centres.rows, weighted_table([mix], self.profile, centres.effects).rows)
        categories = list(self.known.values())
        for n, category in enumerate(categories):
            if category.id == current:
                bits[n] -= _CURRENT_FAVOUR_BITS
            if category.pinned:
                bits[n] -= _PINNED_FAVOUR_BITS
        best = bits.argmin()
        return Match(categories[best], fair=bool(bits[best] < self._unlike_bits))

    def matches(self, mixes: Sequence[Mix], ids: Sequence[int]) -> list[Match]:
        """How each mix matches the category given for it."""
        rows = weighted_table([*self._centres(), *mixes], self.profile).rows
        row_of = {id: n for n, id in enumerate(self.known)}
        bits = coclustering.divergence(rows[len(self.known) :], rows[[row_of[id] for id in ids]])
        fair = (bits < self._unlike_bits).tolist()
        return [Match(self.known[id], is_fair) for id, is_fair in zip(ids, fair, strict=True)]

    def place(self, mix: Mix, current: int | None = None) -> tuple[KnownCategory, list[Category]]:
        """The category that a mix belongs to, which is a new one if it is unlike any, and the news of that."""
        match = self.nearest(mix, current)
        if match.category and match.fair:
            return match.category, []
        category = self._add(dict(mix))
        self._give_name(category, self._namer())
        return category, [self.event("found", category)]

    def count(self, category: KnownCategory, mix: Mix) -> None:
        """Add a finished scene to a category."""
        weight = category.scenes
        if category.pinned:
            weight = max(weight, 1)  # what a user named is not forgotten, even when its scenes are
        category.effects = mean_mix([category.effects, mix], [weight, 1])
        category.scenes += 1
        self._touch()

    @property
    def _unlike_bits(self) -> float:
        return max(_NEW_AT * self.profile.distinct_bits, self.profile.minor_bits)

    def _centres(self) -> list[Mix]:
        return [category.effects for category in self.known.values()]

    def _centres_for(self, mix: Mix) -> Table:
        """The centres, with columns for this mix too. They are kept, as each running scene asks again and again."""
        if self._cached_centres is None or not set(self._cached_centres.effects).issuperset(mix):
            self._effects_seen |= mix
            widened = weighted_table([*self._centres(), self._effects_seen], self.profile)
            self._cached_centres = Table(widened.rows[: len(self.known)], widened.effects)
        return self._cached_centres

    # What users do

    def pin(self, name: str, mixes: Sequence[Mix]) -> tuple[KnownCategory, list[int]]:
        """A category of this name for these mixes, and the ids of the unpinned ones that it replaces."""
        namesake = self.named(name)
        centre = mean_mix(mixes)
        replaced = [category for category in self._alike(centre) if not category.pinned and category is not namesake]
        for category in replaced:
            del self.known[category.id]
        added = self._add(centre)
        added.scenes = max(len(mixes), sum(category.scenes for category in replaced))
        self.rename(added, name)
        if namesake:
            self.merge(added, namesake)
        return added, [category.id for category in replaced]

    def rename(self, category: KnownCategory, name: str) -> None:
        category.name = name
        category.pinned = True
        self._touch()

    def merge(self, category: KnownCategory, into: KnownCategory) -> None:
        category.merged_into = into.id
        category.pinned = True
        into.pinned = True
        self._touch()

    def _alike(self, mix: Mix) -> list[KnownCategory]:
        near = bits_from(mix, self._centres(), self.profile) < _REPLACED_WITHIN * self.profile.distinct_bits
        return [category for category, is_near in zip(self.known.values(), near, strict=True) if is_near]

    # Taking over a new clustering

    def adopt(
        self,
        mixes: Sequence[Mix],
        before: Sequence[int | None],
        clustering: Clustering,
        spare: Collection[int] = (),
    ) -> tuple[list[int], list[Category | EffectGroups]]:
        """Take over a new clustering of scenes that had the ids `before`; give their ids now, and what changed.

        Ids in `spare` are in use elsewhere, and do not dissolve for lack of scenes.
        """
        matcher = Matcher(
            mixes=mixes,
            before=before,
            labels=clustering.labels.tolist(),
            known=self.known.keys(),
            pinned={category.id: category.effects for category in self.known.values() if category.pinned},
            profile=self.profile,
        )
        adoption = matcher.adoption(first_new_id=self.next_id)
        self._take_members(adoption)
        events: list[Category | EffectGroups] = []
        events += self._drop_emptied(adoption.successors, spare)
        events += self._bring_names_up_to_date(adoption.parents)
        if clustering.groups != self.groups:
            self.groups = clustering.groups
            events.append(EffectGroups(self.name, self.groups))
        self._touch()
        return adoption.ids, events

    def _take_members(self, adoption: Adoption) -> None:
        for _ in adoption.parents:  # the new ids count up from next_id, as those of _add do
            self._add({})
        for category in self.known.values():
            members = adoption.members.get(category.id, [])
            category.scenes = len(members)
            if members:
                category.effects = mean_mix(members)

    def _drop_emptied(self, successors: Mapping[int, int], spare: Collection[int]) -> list[Category]:
        events = []
        emptied = [category for category in self.known.values() if not category.scenes and not category.pinned]
        for category in emptied:
            if category.id in successors:
                events.append(self.event("merged", category, self.public(successors[category.id]).id))
                del self.known[category.id]
            elif category.id not in spare:
                events.append(self.event("dissolved", category))
                del self.known[category.id]
        return events

    def _bring_names_up_to_date(self, parents: Mapping[int, int | None]) -> list[Category]:
        """Name the new categories, and any unpinned one whose name no longer says what is in it."""
        events = []
        namer = self._namer()
        for category in self.known.values():
            if category.id in parents:
                self._give_name(category, namer)
                parent = parents[category.id]
                events.append(self.event("found" if parent is None else "split", category, parent))
            elif not category.pinned and not namer.still_fits(category.id, category.name):
                old_name = category.name
                self._give_name(category, namer)
                if category.name != old_name:
                    events.append(self.event("renamed", category))
        return events

    # Announcing

    def event(self, change: str, category: KnownCategory, other: int | None = None) -> Category:
        effects = {
            effect: round(confidence, _ANNOUNCED_DIGITS)
            for effect, confidence in category.effects.items()
            if confidence >= _LEAST_ANNOUNCED
        }
        return Category(
            catalogue=self.name,
            change=change,
            category=category.id,
            category_name=category.name,
            effects=effects,
            other=other,
        )

    def changes_since(self, earlier: Iterable[KnownCategory]) -> list[Category]:
        """What to tell someone who last saw these categories."""
        events = []
        unseen = {category.id: category for category in earlier}
        for category in self.visible():
            was = unseen.pop(category.id, None)
            if was is None:
                events.append(self.event("found", category))
            elif was.name != category.name:
                events.append(self.event("renamed", category))
        for gone in unseen.values():
            if gone.id in self.known:
                events.append(self.event("merged", gone, self.public(gone.id).id))
            else:
                events.append(self.event("dissolved", gone))
        return events

    # Shared steps

    def _namer(self) -> Namer:
        return Namer({category.id: category.effects for category in self.known.values()}, self.profile)

    def _give_name(self, category: KnownCategory, namer: Namer) -> None:
        taken = {other.name for other in self.known.values() if other is not category}
        category.name = namer.name(category.id, taken)

    def _add(self, effects: dict[str, float]) -> KnownCategory:
        category = KnownCategory(self.next_id, name="", effects=effects)
        self.known[category.id] = category
        self.next_id += 1
        self._touch()
        return category

    def _touch(self) -> None:
        self.changed = True
        self._cached_centres = None
