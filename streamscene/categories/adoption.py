"""Matching a new clustering's labels, which mean nothing, to the category ids that users already know."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from streamscene.categories.table import Mix, bits_from, mean_mix
from streamscene.config import Profile

_ALIKE_WITHIN = 1 / 3  # times distinct_bits: how near a cluster of mostly other scenes must be to take a user's name


class Adoption(NamedTuple):
    """What becomes of the scenes and the categories."""

    ids: list[int]  # each scene's category from now on
    members: dict[int, list[Mix]]  # id: its scenes from now on
    parents: dict[int, int | None]  # a new id, in rising order: the one that most of its scenes had, if any
    successors: dict[int, int]  # an unpinned id that had scenes: the one that most of them have now


class _Overlap(NamedTuple):
    """An old category and a new cluster that have scenes in common."""

    id: int
    label: int


class Matcher:
    """Each cluster inherits the id that most of its scenes had, pinned ids choosing first.

    A pinned category that gets no cluster keeps its scenes. A cluster that inherits nothing gets a new id.
    """

    def __init__(
        self,
        *,
        mixes: Sequence[Mix],
        before: Sequence[int | None],
        labels: Sequence[int],
        known: Collection[int],
        pinned: Mapping[int, Mix],
        profile: Profile,
    ) -> None:
        """Each scene has a mix, an id from before and a new label. `pinned` holds those categories' mean mixes."""
        self._mixes = mixes
        self._before = before
        self._labels = labels
        self._pinned = pinned
        self._profile = profile
        counts = Counter(zip(before, labels, strict=True))
        self._overlaps = [  # the largest first
            _Overlap(id, label) for (id, label), _ in counts.most_common() if id is not None and id in known
        ]
        self._main_label: dict[int, int] = {}  # id: the label that most of its scenes have
        self._main_id: dict[int, int] = {}  # label: the id that most of its scenes had
        for overlap in self._overlaps:
            self._main_label.setdefault(overlap.id, overlap.label)
            self._main_id.setdefault(overlap.label, overlap.id)

    def adoption(self, first_new_id: int) -> Adoption:
        inherited = self._inherited_ids()
        staying = self._pinned.keys() - inherited.values()
        new = self._new_ids(inherited, staying, first_new_id)
        id_of_label = inherited | new
        ids = []
        members: dict[int, list[Mix]] = {}
        for mix, id, label in zip(self._mixes, self._before, self._labels, strict=True):
            if id is None or id not in staying:
                id = id_of_label[label]
            ids.append(id)
            members.setdefault(id, []).append(mix)
        return Adoption(
            ids=ids,
            members=members,
            parents={id: self._main_id.get(label) for label, id in new.items()},
            successors={id: id_of_label[label] for id, label in self._main_label.items() if id not in self._pinned},
        )

    def _inherited_ids(self) -> dict[int, int]:
        """The old ids that live on, by the labels of the clusters that take them."""
        pinned_first = sorted(self._overlaps, key=lambda overlap: overlap.id not in self._pinned)
        inherited: dict[int, int] = {}
        for overlap in pinned_first:
            both_free = overlap.label not in inherited and overlap.id not in inherited.values()
            if both_free and self._may_inherit(overlap):
                inherited[overlap.label] = overlap.id
        return inherited

    def _may_inherit(self, overlap: _Overlap) -> bool:
        """A user's name goes only where most of its scenes went, and not to a cluster that sounds unlike it."""
        if overlap.id not in self._pinned:
            return True
        if self._main_label[overlap.id] != overlap.label:
            return False
        if self._main_id[overlap.label] == overlap.id:
            return True
        clustered = [mix for mix, label in zip(self._mixes, self._labels, strict=True) if label == overlap.label]
        (bits,) = bits_from(self._pinned[overlap.id], [mean_mix(clustered)], self._profile)
        return bool(bits < _ALIKE_WITHIN * self._profile.distinct_bits)

    def _new_ids(self, inherited: Mapping[int, int], staying: Collection[int], first_new_id: int) -> dict[int, int]:
        """Ids for the other clusters, by label, in order of their first scenes that are free to move."""
        new: dict[int, int] = {}
        for id, label in zip(self._before, self._labels, strict=True):
            if id not in staying and label not in inherited and label not in new:
                new[label] = first_new_id + len(new)
        return new
