"""Adding a user's own effects to a model."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from streamscene.effects.model import COUNTER, READOUT_THRESHOLD, Model
from streamscene.features import Floats

MAX_EFFECTS = 50
_MAX_NAME_CHARACTERS = 60
_NEVER_LOGIT = -20.0
_PER_EFFECT_ARRAYS = ("hmm_start", "hmm_transitions", "hmm_means", "hmm_variances", "calibration")


def effect_name(text: str) -> str:
    """Lower case, with underscores between words: "Not-Dog" and "not dog" are both not_dog."""
    return "_".join(re.findall(r"\w+", unicodedata.normalize("NFKC", text).lower()))[:_MAX_NAME_CHARACTERS]


def with_readouts(
    model: Model,
    names: Sequence[str],
    weights: Floats,
    bias: Floats,
    recalls: Sequence[float],
    without: Sequence[str] = (),
) -> Model:
    """The model with these readouts (512, names) as effects, in place of any that were taught under their names."""
    stored = len(model.arrays["effects"])
    staying = [n for n, effect in enumerate(model.effects[:stored]) if effect not in (*names, *without)]
    taught = [n - model.built_in for n in staying[model.built_in :]]
    arrays = dict(model.arrays)
    # Each new effect starts as a copy of silence, whose HMMs pass a calibrated logit through unchanged.
    order = [*staying, *[model.silence] * len(names)]
    for key in _PER_EFFECT_ARRAYS:
        arrays[key] = arrays[key][..., order]
    arrays["effects"] = np.array([*(model.effects[n] for n in staying), *names])
    arrays["thresholds"] = np.append(model.thresholds[staying], [READOUT_THRESHOLD] * len(names))
    enabled = np.array([not name.startswith(COUNTER) for name in names], bool)
    arrays["enabled"] = np.append(model.enabled[staying], enabled)
    figures = np.column_stack([recalls, np.full(len(names), np.nan)])
    arrays["figures"] = np.concatenate([arrays["figures"][staying], figures])
    arrays["taught_weights"] = np.hstack([model.taught_weights[:, taught], weights], dtype=np.float32)
    arrays["taught_bias"] = np.hstack([model.taught_bias[taught], bias], dtype=np.float32)
    return Model(arrays).naming(model.effects[stored:])


def with_room_for(model: Model, names: Iterable[str]) -> Model:
    """The model with an effect for each name that it lacks, in place of any that an earlier call gave it.

    It never hears these itself: corrections raise them.
    """
    rooms = [model.effects[model.built_in + n] for n in np.flatnonzero(model.taught_bias == _NEVER_LOGIT)]
    lacking = sorted(name for name in set(names) if name in rooms or name not in model.effects)
    if lacking == rooms:
        return model
    weights = np.zeros((len(model.taught_weights), len(lacking)))
    bias = np.full(len(lacking), _NEVER_LOGIT)
    return with_readouts(model, lacking, weights, bias, [np.nan] * len(lacking), without=rooms)
