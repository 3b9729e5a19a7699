"""Which scenes are unusual: rare for their place, once the place is known."""

from collections.abc import Sequence

from streamscene.categories.catalogue import Catalogue, KnownCategory, Match
from streamscene.categories.likeness import UNLIKE

LEAST_OTHER_SCENES = 7  # until so many others are known, nearly every scene is the first of its category
_FAR_STRANGER = 1.5  # times the strangeness of every other odd scene
_MOST_UNUSUAL = 0.047  # of all scenes; where more are odd, only the strangest count
_RARE_SHARE = 0.02
_MOST_RARE_SCENES = 3


class Rarity:
    """A scene is odd if it is far from its category, or in a rare one that nobody has named.

    An odd scene is unusual if it is far stranger than any other, or among the strangest few.
    Where odd scenes are common, the place is not yet known, and one more is no news.
    """

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._count = catalogue.scene_count()
        self._rare_scenes = max(1, min(_MOST_RARE_SCENES, int(_RARE_SHARE * self._count)))
        self._isolations: dict[int, float] = {}

    def unusual_members(self, matches: Sequence[Match]) -> list[bool]:
        """For all the scenes that the catalogue has counted."""
        each = [self._strangeness(match, uncounted=0) for match in matches]
        odd = [strangeness for strangeness in each if strangeness]
        if self._count <= LEAST_OTHER_SCENES or not odd:
            return [False] * len(each)
        return [strangeness > 0 and self._stands_out(strangeness, odd) for strangeness in each]

    def is_unusual_newcomer(self, match: Match) -> bool:
        """For a scene that it has not counted."""
        if self._count < LEAST_OTHER_SCENES or not (strangeness := self._strangeness(match, uncounted=1)):
            return False
        odd = [strangeness]
        for category in self._catalogue.known.values():
            if self._is_rare(category, uncounted=0) and not (match.fair and category is match.category):
                odd += [self._isolation(category)] * category.scenes
        return self._stands_out(strangeness, [each for each in odd if each])

    def _stands_out(self, strangeness: float, odd: Sequence[float]) -> bool:
        """`odd` holds the strangeness of every odd scene, this one included."""
        if sum(_FAR_STRANGER * other > strangeness for other in odd) == 1:
            return True
        return sum(other >= strangeness for other in odd) < _MOST_UNUSUAL * self._count

    def _is_rare(self, category: KnownCategory, uncounted: int) -> bool:
        return not category.pinned and category.scenes + uncounted <= self._rare_scenes

    def _strangeness(self, match: Match, uncounted: int) -> float:
        """How far a scene lies from all that is usual; 0 if it is not odd."""
        if match.category is None:
            return 0.0
        if not match.fair:
            return match.unlikeness
        return self._isolation(match.category) if self._is_rare(match.category, uncounted) else 0.0

    def _isolation(self, category: KnownCategory) -> float:
        """Its unlikeness from the nearest other category; 0 if a scene of it would fit in there."""
        if category.id not in self._isolations:
            each = zip(self._catalogue.known.values(), self._catalogue.unlikeness(category.makeup), strict=True)
            others = [float(unlikeness) for other, unlikeness in each if other is not category and other.scenes]
            nearest = min(others, default=0.0)
            self._isolations[category.id] = nearest if nearest >= UNLIKE else 0.0
        return self._isolations[category.id]
