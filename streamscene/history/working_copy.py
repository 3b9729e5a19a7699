"""A catalogue in memory, while other processes may change the stored one."""

from copy import deepcopy
from typing import NamedTuple

from streamscene.categories.catalogue import Catalogue, KnownCategory
from streamscene.config import Profile
from streamscene.events import Category, EffectGroups


class Update(NamedTuple):
    events: list[Category | EffectGroups]
    new_ids: dict[int, int]  # of unsaved categories whose ids the other process has used meanwhile


class _Stored(NamedTuple):
    known: dict[int, KnownCategory]
    next_id: int


def _snapshot(catalogue: Catalogue) -> _Stored:
    return _Stored(deepcopy(catalogue.known), catalogue.next_id)


class WorkingCopy:
    def __init__(self, name: str, profile: Profile) -> None:
        self.catalogue = Catalogue(name, profile)
        self._stored = _snapshot(self.catalogue)  # as it was last read or committed

    def committed(self) -> None:
        if self.catalogue.changed:
            self._stored = _snapshot(self.catalogue)
            self.catalogue.changed = False

    def take_up(self, stored: Catalogue) -> Update | None:
        """Go on from the stored catalogue if it has changed, and keep the categories that are not yet saved."""
        snapshot = _snapshot(stored)
        if snapshot == self._stored:
            return None
        ours = self.catalogue
        announced = deepcopy(ours.visible())
        unsaved = [category for category in ours.known.values() if category.id >= self._stored.next_id]
        new_ids = {}
        for category in unsaved:
            if category.id < stored.next_id:
                new_ids[category.id] = stored.next_id
                category.id = stored.next_id
            stored.known[category.id] = category
            stored.next_id = category.id + 1
            stored.changed = True
        stored.profile = ours.profile
        self.catalogue = stored
        self._stored = snapshot
        events: list[Category | EffectGroups] = [*stored.changes_since(announced)]
        if stored.groups != ours.groups:
            events.append(EffectGroups(stored.name, stored.groups))
        return Update(events, new_ids)
