"""Scenes' mixes of a few plainly different sorts."""

PAIRS = [("speech", "music"), ("water", "dishes"), ("birds", "wind"), ("snoring", "clock_tick"), ("vacuum", "dog")]


def mix(sort, rng):
    first, second = PAIRS[sort]
    share = rng.uniform(0.3, 0.7)
    return {first: share, second: 1 - share, "noise": rng.uniform(0, 0.3)}
