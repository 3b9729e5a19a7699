"""Which effects are on, and the confidence that starts each."""

import math
from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from streamscene.config import Analysis, Config, load_profile
from streamscene.effects.model import GENERAL_EFFECTS, Model, load_model
from streamscene.errors import unknown
from streamscene.features import Floats


def check_effects(model: Model, names: Iterable[str]) -> None:
    for name in names:
        if name not in model.effects and name not in model.classes:
            raise unknown("effect", name, [*model.effects, *model.classes])


def switched_on(settings: Analysis) -> list[str]:
    """The effects that these settings ask for. Setting a threshold switches an effect on."""
    asked_for = (*settings.only, *settings.enable, *settings.thresholds)
    return [effect for effect in asked_for if effect not in settings.ignore]


def effects_named(settings: Analysis) -> list[str]:
    """All that these settings speak of."""
    muted = [effect for effects in settings.mute.values() for effect in effects]
    return [*settings.thresholds, *settings.ignore, *settings.enable, *settings.only, *muted, *settings.never_mute]


def with_classes_on(config: Config, names: Iterable[str]) -> Config:
    """The settings with those of these names enabled that are AudioSet's classes."""
    classes = load_model(config.model).classes
    return replace(config, enable=(*config.enable, *sorted(name for name in names if name in classes)))


def model_for(config: Config) -> Model:
    """The settings' model, scoring the AudioSet classes that any of their streams asks for."""
    names = [effect for settings in (config, *config.streams) for effect in switched_on(settings)]
    return load_model(config.model).naming(names)


def thresholds_for(model: Model, settings: Analysis) -> Floats:
    """Each effect's threshold: infinite for one that is off."""
    check_effects(model, effects_named(settings))
    least = load_profile(settings.profile).least_threshold
    asked_for = switched_on(settings)
    thresholds = []
    for effect, usual, enabled in zip(model.effects, model.thresholds.tolist(), model.enabled, strict=True):
        if effect in settings.ignore or not (enabled or effect in asked_for):
            thresholds.append(np.inf)
        elif effect in settings.thresholds:
            thresholds.append(settings.thresholds[effect])
        elif effect in GENERAL_EFFECTS:
            thresholds.append(usual)
        else:
            thresholds.append(max(usual, least))
    return np.array(thresholds)


def reported_thresholds(model: Model, settings: Analysis) -> dict[str, float]:
    """The thresholds of the effects that can start an event: those that are on, and that `only` does not leave out."""
    return {
        effect: threshold
        for effect, threshold in zip(model.effects, thresholds_for(model, settings).tolist(), strict=True)
        if math.isfinite(threshold) and (effect in settings.only or not settings.only)
    }
