"""Which effects are on, and the confidence that starts each."""

from collections.abc import Sequence

import numpy as np

from streamscene.config import Analysis, load_profile
from streamscene.effects.model import GENERAL_EFFECTS, Model
from streamscene.errors import unknown
from streamscene.features import Floats


def check_effects(model: Model, names: Sequence[str]) -> None:
    for name in names:
        if name not in model.effects:
            raise unknown("effect", name, model.effects)


def thresholds_for(model: Model, settings: Analysis) -> Floats:
    """Each effect's threshold: infinite for one that is off. Setting a threshold switches an effect on."""
    muted = [effect for effects in settings.mute.values() for effect in effects]
    check_effects(model, [*settings.thresholds, *settings.ignore, *settings.enable, *muted])
    least = load_profile(settings.profile).least_threshold
    return np.array(
        [
            settings.thresholds.get(effect, usual if effect in GENERAL_EFFECTS else max(usual, least))
            if (on or effect in settings.enable or effect in settings.thresholds) and effect not in settings.ignore
            else np.inf
            for effect, usual, on in zip(model.effects, model.thresholds.tolist(), model.enabled, strict=True)
        ]
    )
