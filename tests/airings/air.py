"""Short broadcasts from real sound."""

from functools import cache

import numpy as np
import soundfile

from tests.sounds import RATE, clips

LEVEL = 0.05


@cache
def _recordings(label):
    """One long recording of each artist or speaker."""
    by_source = {path.stem.rsplit("_", 1)[0]: path for path in clips(label, folds="2")}
    return [path for path in by_source.values() if soundfile.info(path).duration >= 12]


@cache
def _levelled(label, n):
    samples = soundfile.read(_recordings(label)[n], dtype="float32")[0]
    return samples * np.float32(LEVEL / samples.std())


def cut(samples, start_s, end_s):
    return samples[round(start_s * RATE) : round(end_s * RATE)]


def tune(n, seconds):
    return cut(_levelled("music", n), 1, 1 + seconds)


def voice(n, seconds):
    return cut(_levelled("speech", n), 1, 1 + seconds)


def on_air(*pieces):
    return np.concatenate(pieces)
