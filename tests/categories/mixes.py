"""Scenes' mixes of a few plainly different sorts."""

import numpy as np

from streamscene.makeup import Makeup, Traits, by_effects, coded

PAIRS = [("speech", "music"), ("water", "dishes"), ("birds", "wind"), ("snoring", "clock_tick"), ("vacuum", "dog")]


def mix(sort, rng):
    first, second = PAIRS[sort]
    share = rng.uniform(0.3, 0.7)
    return {first: share, second: 1 - share, "noise": rng.uniform(0, 0.3)}


def textured(kind, rng, effects=None, encoder="present"):
    """A scene in a place that only its texture tells from the others."""
    effects = effects or {"noise": 0.9}
    shares = np.random.default_rng(kind).gamma(0.5, size=576) * rng.lognormal(0, 0.4, 576)
    return Makeup(effects, by_effects(effects).reported, Traits(-50, 1, 25), coded(encoder, shares))
