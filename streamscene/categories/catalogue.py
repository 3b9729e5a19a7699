"""Categories that keep their ids and names while the co-clustering under them is redone."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np

from streamscene.categories.adoption import Adoption, Matcher
from streamscene.categories.likeness import SAME, UNLIKE, Candidates
from streamscene.categories.naming import Namer
from streamscene.categories.table import Clustering, Groups, cluster
from streamscene.config import Profile
from streamscene.events import Category, EffectGroups
from streamscene.features import Floats
from streamscene.makeup import Makeup, mean_makeup

_CURRENT_FAVOUR = 0.17  # in unlikeness, so that a running scene does not flit between two categories
_PINNED_FAVOUR = 0.33  # so that a user's category wins over a near twin, even a current one
_LEAST_ANNOUNCED = 0.01  # fainter effects are left out of a category's event
_ANNOUNCED_DIGITS = 3


@dataclass
class KnownCategory:
    """One category."""

    id: int
    name: str
    makeup: Makeup  # the mean of its scenes'
    scenes: int = 0
    pinned: bool = False  # a user named it, so it never dissolves
    merged_into: int | None = None  # a user merged it; it still attracts its own scenes, under the other's id

    def goes_by(self, name: str) -> bool:
        """Whether this is its name, in any case, or its id."""
        return name.casefold() in (self.name.casefold(), str(self.id))

    def become(self, makeup: Makeup) -> None:
        """What a user named under another encoder goes by its effects, or its first new scene would define it."""
        if self.pinned and makeup.encoder != self.makeup.encoder:
            makeup = msgspec.structs.replace(makeup, texture=None)
        self.makeup = makeup


class Match(NamedTuple):
    category: KnownCategory | None  # before users' merges; None if there is no category yet
    unlikeness: float

    @property
    def fair(self) -> bool:
        """Whether the scene is near enough to belong to it."""
        return self.unlikeness < UNLIKE


class Pinning(NamedTuple):
    ids: list[int]  # each scene's category, before users' merges
    replaced: dict[int, int]  # an unpinned category that is the same thing: the id that takes its place


class Catalogue:
    """One set of categories. It does no I/O; `changed` tells its owner to store it."""

    def __init__(self, name: str, profile: Profile, categories: Iterable[KnownCategory] = (), next_id: int = 1) -> None:
        self.name = name
        self.profile = profile
        self.next_id = next_id
        self.known = {category.id: category for category in categories}
        self.groups: Groups = ()
        self.changed = False
        self._cached_centres: Candidates | None = None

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

    def unlikeness(self, makeup: Makeup) -> Floats:
        """From each known category. The centres are kept, as each running scene asks again and again."""
        if self._cached_centres is None:
            self._cached_centres = Candidates([category.makeup for category in self.known.values()], self.profile)
        return self._cached_centres.unlikeness(makeup)

    def nearest(self, makeup: Makeup, current: int | None = None) -> Match:
        """The category most like a scene, the current one and pinned ones being favoured."""
        if not self.known:
            return Match(None, np.inf)
        unlikeness = self.unlikeness(makeup)
        categories = list(self.known.values())
        for n, category in enumerate(categories):
            if category.id == current:
                unlikeness[n] -= _CURRENT_FAVOUR
            if category.pinned:
                unlikeness[n] -= _PINNED_FAVOUR
        best = unlikeness.argmin()
        return Match(categories[best], float(unlikeness[best]))

    def matches(self, makeups: Sequence[Makeup], ids: Sequence[int | None]) -> list[Match]:
        """How each scene matches the category given for it."""
        matches = [Match(None, np.inf)] * len(ids)
        for category in self.known.values():
            members = [n for n, id in enumerate(ids) if id == category.id]
            scenes = Candidates([makeups[n] for n in members], self.profile)
            for n, unlikeness in zip(members, scenes.unlikeness(category.makeup).tolist(), strict=True):
                matches[n] = Match(category, unlikeness)
        return matches

    def place(self, makeup: Makeup) -> tuple[KnownCategory, list[Category]]:
        """The category that a scene belongs to, which is a new one if it is unlike any, and the news of that."""
        match = self.nearest(makeup)
        if match.category and match.fair:
            return match.category, []
        category = self._add(makeup)
        self._bring_name_up_to_date(category)
        return category, [self.event("found", category)]

    def follow(self, category: KnownCategory, running: Makeup) -> list[Category]:
        """A category founded on a few seconds learns of the effects that take longer to be reported."""
        if category.scenes or category.pinned or running.reported.keys() <= category.makeup.reported.keys():
            return []
        return self._change(category, running)

    def count(self, category: KnownCategory, makeup: Makeup) -> list[Category]:
        """Add a finished scene to a category, which may then need another name."""
        weight = category.scenes
        if category.pinned:
            weight = max(weight, 1)  # what a user named is not forgotten, even when its scenes are
        category.scenes += 1
        return self._change(category, mean_makeup([category.makeup, makeup], [weight, 1]))

    def _change(self, category: KnownCategory, makeup: Makeup) -> list[Category]:
        category.become(makeup)
        self._touch()
        return [self.event("renamed", category)] if self._bring_name_up_to_date(category) else []

    # What users do

    def pin(self, name: str, makeups: Sequence[Makeup]) -> Pinning:
        """Give these scenes a name. Each kind among them gets a category of its own, and all are merged under it."""
        labels = cluster(makeups, self.profile).labels.tolist()
        id_of_label: dict[int, int] = {}
        replaced: dict[int, int] = {}
        for label in dict.fromkeys(labels):
            members = [makeup for makeup, own in zip(makeups, labels, strict=True) if own == label]
            added, twins = self._pin_one_kind(name, members)
            id_of_label[label] = added.id
            replaced |= {twin.id: added.id for twin in twins}
        return Pinning([id_of_label[label] for label in labels], replaced)

    def _pin_one_kind(self, name: str, makeups: Sequence[Makeup]) -> tuple[KnownCategory, list[KnownCategory]]:
        """The new category, and the unpinned ones that it replaces."""
        namesake = self.named(name)
        centre = mean_makeup(makeups)
        twins = [
            category
            for category, unlikeness in zip(self.known.values(), self.unlikeness(centre), strict=True)
            if unlikeness < SAME and not category.pinned and category is not namesake
        ]
        for category in twins:
            del self.known[category.id]
        added = self._add(centre)
        added.scenes = max(len(makeups), sum(category.scenes for category in twins))
        self.rename(added, name)
        if namesake:
            self.merge(added, namesake)
        return added, twins

    def rename(self, category: KnownCategory, name: str) -> None:
        category.name = name
        category.pinned = True
        self._touch()

    def merge(self, category: KnownCategory, into: KnownCategory) -> None:
        category.merged_into = into.id
        category.pinned = True
        into.pinned = True
        self._touch()

    # Taking over a new clustering

    def adopt(
        self,
        makeups: Sequence[Makeup],
        before: Sequence[int | None],
        clustering: Clustering,
        spare: Collection[int] = (),
    ) -> tuple[list[int | None], list[Category | EffectGroups]]:
        """Take over a new clustering of scenes that had the ids `before`; give their ids now, and what changed.

        Ids in `spare` are in use elsewhere, and do not dissolve for lack of scenes.
        """
        matcher = Matcher(
            makeups=makeups,
            before=before,
            labels=clustering.labels.tolist(),
            known=self.known.keys(),
            pinned={category.id: category.makeup for category in self.known.values() if category.pinned},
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
        for id in adoption.parents:  # the new ids count up from next_id, as those of _add do
            self._add(adoption.members[id][0])
        for category in self.known.values():
            members = adoption.members.get(category.id, [])
            category.scenes = len(members)
            if members:
                category.become(mean_makeup(members))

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
        for category in sorted(self.known.values(), key=lambda category: -category.scenes):  # the usual choose first
            renamed = self._bring_name_up_to_date(category)
            if category.id in parents:
                parent = parents[category.id]
                events.append(self.event("found" if parent is None else "split", category, parent))
            elif renamed:
                events.append(self.event("renamed", category))
        return sorted(events, key=lambda event: event.category)

    # Announcing

    def event(self, change: str, category: KnownCategory, other: int | None = None) -> Category:
        effects = {
            effect: round(confidence, _ANNOUNCED_DIGITS)
            for effect, confidence in category.makeup.effects.items()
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

    def _bring_name_up_to_date(self, category: KnownCategory) -> bool:
        """Say whether that changed it."""
        if category.pinned:
            return False
        others = {other.name: other.makeup for other in self.visible() if other is not category}
        was = category.name
        category.name = Namer(category.makeup, others, self.profile).name(was, category.id)
        return category.name != was

    def _add(self, makeup: Makeup) -> KnownCategory:
        category = KnownCategory(self.next_id, name="", makeup=makeup)
        self.known[category.id] = category
        self.next_id += 1
        self._touch()
        return category

    def _touch(self) -> None:
        self.changed = True
        self._cached_centres = None
