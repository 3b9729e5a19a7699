"""Matching a new clustering's labels, which mean nothing, to the category ids that users already know."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from streamscene.categories.likeness import SAME, UNLIKE, Candidates
from streamscene.categories.table import LEFT_OUT
from streamscene.config import Profile
from streamscene.makeup import Makeup, mean_makeup


class Adoption(NamedTuple):
    """What becomes of the scenes and the categories."""

    ids: list[int | None]  # each scene's category from now on
    members: dict[int, list[Makeup]]  # id: its scenes from now on
    parents: dict[int, int | None]  # a new id, in rising order: the one that most of its scenes had, if any
    successors: dict[int, int]  # an unpinned id that had scenes: the one that most of them have now


class _Scene(NamedTuple):
    makeup: Makeup
    before: int | None  # its category's id
    label: int  # its new cluster


class _Overlap(NamedTuple):
    """An old category and a new cluster that have scenes in common."""

    id: int
    label: int


class Matcher:
    """Scenes in pinned categories stay there, and so do those that were left out. The others are free to move.

    A cluster's free scenes join a pinned category that they sound like. Otherwise they inherit the id that most of
    them had, or get a new one.
    """

    def __init__(
        self,
        *,
        makeups: Sequence[Makeup],
        before: Sequence[int | None],
        labels: Sequence[int],
        known: Collection[int],
        pinned: Mapping[int, Makeup],
        profile: Profile,
    ) -> None:
        """Each scene has a makeup, an id from before and a new label. `pinned` holds those categories' makeups."""
        self._scenes = [_Scene(*each) for each in zip(makeups, before, labels, strict=True)]
        self._pinned = pinned
        self._profile = profile
        self._free = [scene for scene in self._scenes if self._is_free(scene)]
        counts = Counter((scene.before, scene.label) for scene in self._free)
        self._overlaps = [  # the largest first
            _Overlap(id, label) for (id, label), _ in counts.most_common() if id is not None and id in known
        ]

    def _is_free(self, scene: _Scene) -> bool:
        return scene.label != LEFT_OUT and scene.before not in self._pinned

    def adoption(self, first_new_id: int) -> Adoption:
        id_of_label = self._pinned_ids()
        for overlap in self._overlaps:
            if overlap.label not in id_of_label and overlap.id not in id_of_label.values():
                id_of_label[overlap.label] = overlap.id
        parents: dict[int, int | None] = {}
        for label in dict.fromkeys(scene.label for scene in self._free):
            if label not in id_of_label:
                id_of_label[label] = first_new_id + len(parents)
                parents[id_of_label[label]] = next((one.id for one in self._overlaps if one.label == label), None)
        ids = [id_of_label[scene.label] if self._is_free(scene) else scene.before for scene in self._scenes]
        members: dict[int, list[Makeup]] = {}
        for scene, id in zip(self._scenes, ids, strict=True):
            if id is not None:
                members.setdefault(id, []).append(scene.makeup)
        successors = {overlap.id: id_of_label[overlap.label] for overlap in reversed(self._overlaps)}
        return Adoption(ids, members, parents, successors)

    def _pinned_ids(self) -> dict[int, int]:
        """By label, the pinned categories that clusters join. One that is mostly named scenes need not be as near."""
        if not self._pinned:
            return {}
        sizes = Counter(scene.label for scene in self._scenes)
        free: defaultdict[int, list[Makeup]] = defaultdict(list)
        for scene in self._free:
            free[scene.label].append(scene.makeup)
        candidates = Candidates(list(self._pinned.values()), self._profile)
        joined = {}
        for label, makeups in free.items():
            unlikeness = candidates.unlikeness(mean_makeup(makeups))
            is_mostly_named = 2 * len(makeups) < sizes[label]
            if unlikeness.min() < (UNLIKE if is_mostly_named else SAME):
                joined[label] = list(self._pinned)[unlikeness.argmin()]
        return joined
