"""What the encoder makes of an example: as it is, and shifted, at other speeds and in noise."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamscene.arrays import unit_rows
from streamscene.audio.synth import coloured_noise
from streamscene.effects.model import Model
from streamscene.effects.scoring import score_heard
from streamscene.features import HOP_SAMPLES, Floats, level_db

LOUD_WITHIN_DB = 12.0
SPEED_OCTAVES = 0.06
NOISE_DB = (-50.0, -14.0)  # against the loudest hop
_FEWEST_HOPS = 2


class Encoded(NamedTuple):
    plain: Floats  # (windows, 512): the example as it is
    varied: Floats  # (windows, 512): that, and its variants
    peaks: Floats  # (effects,): the model's highest confidences in the example as it is


def as_hops(samples: Floats, lead: int = 0) -> Floats:
    """The samples after `lead` silent ones, filled up to whole hops and to at least one window."""
    size = max(_FEWEST_HOPS, -(-(lead + len(samples)) // HOP_SAMPLES)) * HOP_SAMPLES
    return np.pad(samples, (lead, size - lead - len(samples))).reshape(-1, HOP_SAMPLES).astype(np.float32)


def _loud_windows(hops: Floats) -> NDArray[np.bool_]:
    """Which windows hold the sound, and not only the pause round it."""
    levels_db = level_db(hops)
    either_db = np.maximum(levels_db[:-1], levels_db[1:])
    return either_db >= either_db.max() - LOUD_WITHIN_DB


def _window_rows(embeddings: Floats) -> Floats:
    """For each window, the blend of its hops' embeddings whose readout is the logit that scoring will give it."""
    rows = np.pad(unit_rows(embeddings), ((1, 1), (0, 0)), "edge")
    return (rows[:-3] + 3 * rows[1:-2] + 3 * rows[2:-1] + rows[3:]) / 8


def _variant(model: Model, samples: Floats, pauses_too: bool, rng: np.random.Generator) -> Floats:
    speed = 2 ** rng.uniform(-SPEED_OCTAVES, SPEED_OCTAVES)
    moved = np.interp(np.arange(0, len(samples), speed), np.arange(len(samples)), samples)
    hops = as_hops(moved, lead=int(rng.integers(HOP_SAMPLES)))
    noise = coloured_noise(1, rng.uniform(0, 2), rng) * hops.std(axis=1).max() * 10 ** (rng.uniform(*NOISE_DB) / 20)
    rows = _window_rows(model.encoder.hear(hops + np.resize(noise, hops.shape).astype(np.float32)).embedding)
    return rows if pauses_too else rows[_loud_windows(hops)]


def encode(model: Model, samples: Floats, variants: int, pauses_too: bool, rng: np.random.Generator) -> Encoded:
    """The windows that hold the sound, or all of them with `pauses_too`."""
    hops = as_hops(samples)
    heard = model.encoder.hear(hops)
    plain = _window_rows(heard.embedding)
    if not pauses_too:
        plain = plain[_loud_windows(hops)]
    varied = [plain, *(_variant(model, samples, pauses_too, rng) for _ in range(variants))]
    return Encoded(plain, np.concatenate(varied), score_heard(model, heard).confidence.max(axis=0))
