"""Names that say only what is there: "water + dishes", "quiet hum", "speech (louder)"."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

from streamscene.categories.table import OTHER, SLIGHT_WEIGHT
from streamscene.config import Profile
from streamscene.makeup import Makeup, Traits

_AND = " + "
_REMARK = " ("
_NUMBERED = " #"  # before the id, which tells namesakes apart if nothing else does
_SAYS_NOTHING = "noise"


class _Bar(NamedTuple):
    """What an effect needs in order to stand in a name."""

    reported: float  # the share of the scenes
    confidence: float  # its mean


_TO_ENTER = _Bar(reported=0.6, confidence=0.04)
_TO_STAY = _Bar(reported=0.5, confidence=0.02)  # less, so that names do not flicker
_LEAST_SECOND_SHARE = 0.2  # of the first effect's confidence

_QUIET_DB = -40.0
_LOUD_DB = -25.0
_STEADY_SWING_DB = 2.5
_LOW_BAND = 20.0
_HIGH_BAND = 32.0  # brown noise lies at band 26, and pink noise at 36

# Differences that are about as plain as one another.
_LEVEL_STEP_DB = 4.0
_SWING_STEP_DB = 1.5
_BAND_STEP = 2.5
_CONFIDENCE_STEP = 0.3
_LEAST_STEPS = 0.5  # that are worth a word


class _Difference(NamedTuple):
    steps: float  # positive if this category has more of it than its namesake
    more: str
    less: str


def description(traits: Traits) -> str:
    """What is known of a sound that no effect accounts for."""
    steady = traits.swing_db < _STEADY_SWING_DB
    if traits.band < _LOW_BAND:
        sound = "hum" if steady else "rumble"
    elif traits.band < _HIGH_BAND:
        sound = "rush" if steady else "murmur"
    else:
        sound = "hiss" if steady else "rustle"
    if traits.level_db < _QUIET_DB:
        return f"quiet {sound}"
    if traits.level_db > _LOUD_DB:
        return f"loud {sound}"
    return sound


class Namer:
    """Names one category by comparison with the rest."""

    def __init__(self, makeup: Makeup, others: Mapping[str, Makeup], profile: Profile) -> None:
        """`others` go by their names."""
        self._makeup = makeup
        self._others = others
        self._profile = profile
        self._taken = {name.casefold() for name in others}

    def name(self, present: str, id: int) -> str:
        """The present name for as long as it is true, and none that another category has."""
        stem, _, _ = present.partition(_REMARK)
        stem, _, _ = stem.partition(_NUMBERED)
        if not self._is_true(stem):
            stem = self._stem()
        stem = next((name for name in self._others if set(name.split(_AND)) == set(stem.split(_AND))), stem)
        free = [name for name in self._variants(stem) if name.casefold() not in self._taken]
        if not free:
            return f"{stem}{_NUMBERED}{id}"
        return present if present in free else free[0]

    def _passing(self, bar: _Bar) -> list[str]:
        return [
            effect
            for effect, confidence in self._makeup.effects.items()
            if confidence >= bar.confidence
            and self._makeup.reported.get(effect, 0) >= bar.reported
            and effect != _SAYS_NOTHING
        ]

    def _telling(self) -> list[str]:
        """The effects that may enter its name. One counts for less, the more the other categories have of it."""

        def tellingness(effect: str) -> float:
            own = self._makeup.effects[effect]
            in_all = own + sum(other.effects.get(effect, 0) for other in self._others.values())
            return self._profile.weight_of(effect) * own * (own / in_all) ** 0.5

        passing = self._passing(_TO_ENTER)
        weighty = [effect for effect in passing if self._profile.weight_of(effect) > SLIGHT_WEIGHT]
        return sorted(weighty or passing, key=tellingness, reverse=True)

    def _stem(self) -> str:
        effects, confidences = self._telling(), self._makeup.effects
        if not effects:
            return description(self._makeup.traits) if self._makeup.traits else OTHER
        first, *rest = effects
        seconds = [effect for effect in rest if confidences[effect] >= _LEAST_SECOND_SHARE * confidences[first]]
        return _AND.join([first, *seconds[:1]])

    def _is_true(self, stem: str) -> bool:
        """Whether its effects are all still there, and the one that matters most is among them."""
        named = stem.split(_AND)
        return set(named) <= set(self._passing(_TO_STAY)) and set(self._telling()[:1]) <= set(named)

    def _variants(self, stem: str) -> Iterator[str]:
        """The stem, and then the ways to tell this category from one that has that name, the best first."""
        yield stem
        namesake = self._others.get(stem)
        if namesake is None:
            return
        for effect in self._telling():
            if effect not in stem.split(_AND) and namesake.reported.get(effect, 0) < _TO_STAY.reported:
                yield stem + _AND + effect
        differences = sorted(self._differences(namesake, stem), key=lambda difference: -abs(difference.steps))
        words = [one.more if one.steps > 0 else one.less for one in differences if abs(one.steps) >= _LEAST_STEPS]
        for count in range(1, len(words) + 1):
            for some in combinations(words, count):
                yield f"{stem}{_REMARK}{', '.join(some)})"

    def _differences(self, namesake: Makeup, stem: str) -> Iterator[_Difference]:
        ours, theirs = self._makeup.traits, namesake.traits
        if ours and theirs:
            yield _Difference((ours.level_db - theirs.level_db) / _LEVEL_STEP_DB, "louder", "quieter")
            yield _Difference((ours.band - theirs.band) / _BAND_STEP, "brighter", "deeper")
            yield _Difference((ours.swing_db - theirs.swing_db) / _SWING_STEP_DB, "livelier", "steadier")
        for effect in self._telling()[:2]:
            steps = (self._makeup.effects[effect] - namesake.effects.get(effect, 0)) / _CONFIDENCE_STEP
            if effect == stem:
                yield _Difference(steps, "clearer", "fainter")
            else:
                yield _Difference(steps, f"more {effect}", f"less {effect}")
