"""How unlike two scenes or categories are, on one scale whatever is known of them."""

from collections.abc import Sequence

import numpy as np

from streamscene.categories.table import EFFECTS_WEIGHT, weighted_table
from streamscene.coclustering import divergence
from streamscene.config import Profile
from streamscene.features import Floats
from streamscene.makeup import Makeup, texture_rows

UNLIKE = 1.0  # from here on, a scene does not belong to a category
SAME = 0.4  # within this, two categories are one thing
_UNLIKE_TEXTURE_BITS = 0.15
_UNLIKE_EFFECTS = 1.3  # times the profile's distinct_bits: one scene strays further than a category's mean does
_BEST_WITHOUT_TEXTURE = 0.5  # effects alone never prove that a scene with a texture is the very same thing


class Candidates:
    """Some makeups, ready to be compared with one after another."""

    def __init__(self, makeups: Sequence[Makeup], profile: Profile) -> None:
        self._profile = profile
        self._effects = weighted_table([makeup.effects for makeup in makeups], profile)
        self._textures: dict[str, tuple[list[int], Floats]] = {}  # by encoder: which makeups have one, and their rows
        for encoder in {makeup.encoder for makeup in makeups if makeup.encoder}:
            own = {n: one.texture for n, one in enumerate(makeups) if one.texture and one.encoder == encoder}
            self._textures[encoder] = list(own), texture_rows(list(own.values()))

    def unlikeness(self, makeup: Makeup) -> Floats:
        """From each: the Jensen-Shannon divergence of their rows, in units that make UNLIKE the limit."""
        profile = self._profile
        effect_bits = self._effect_bits(makeup)
        unlikeness = effect_bits / max(_UNLIKE_EFFECTS * profile.distinct_bits, profile.minor_bits)
        if makeup.texture is None:
            return unlikeness
        unlikeness = _BEST_WITHOUT_TEXTURE + (1 - _BEST_WITHOUT_TEXTURE) * unlikeness
        if makeup.texture.encoder in self._textures:
            comparable, rows = self._textures[makeup.texture.encoder]
            texture_bits = divergence(rows, texture_rows([makeup.texture]))
            bits = (1 - EFFECTS_WEIGHT) * texture_bits + EFFECTS_WEIGHT * effect_bits[comparable]
            unlikeness[comparable] = bits / _UNLIKE_TEXTURE_BITS
        return unlikeness

    def _effect_bits(self, makeup: Makeup) -> Floats:
        if new := makeup.effects.keys() - self._effects.effects:
            columns = [*self._effects.effects, *sorted(new)]
            rows = np.pad(self._effects.rows, ((0, 0), (0, len(new))))
            self._effects = self._effects._replace(rows=rows, effects=columns)
        own = weighted_table([makeup.effects], self._profile, self._effects.effects)
        return divergence(self._effects.rows, own.rows)
