"""What a scene is made of, as categories see it. It travels with a scene until that has its category."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import msgspec
import numpy as np

from streamscene.events import Context, Scene
from streamscene.features import Floats

PROGRAMME_EFFECTS = ("speech", "music")
_TOP_CODE = 255
_MEAN_DIGITS = 5
_LEAST_MEAN = 5e-5  # fainter effects are dropped from a mean, or every effect ever heard would stay in it
_LIKELY_REPORTED = 0.2  # a mean confidence


class Traits(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What can be said of any sound, though no effect accounts for it."""

    level_db: float
    swing_db: float  # the level's standard deviation
    band: float  # the mel band, from 0, round which its background lies


class Texture(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Shares of the encoder's units and of the background's bands. They mean something to that encoder alone."""

    encoder: str
    codes: bytes  # the shares' square roots, the largest being 255


class Makeup(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Of one scene, or the mean of several."""

    effects: dict[str, float]  # mean confidences
    reported: dict[str, float]  # for each effect, the share of the scenes in which it had an event
    traits: Traits | None = None
    texture: Texture | None = None

    @property
    def encoder(self) -> str | None:
        return self.texture.encoder if self.texture else None


@dataclass(frozen=True, slots=True)
class DescribedScene(Scene):
    makeup: Makeup = field(kw_only=True)


@dataclass(frozen=True, slots=True)
class DescribedContext(Context):
    makeup: Makeup = field(kw_only=True)
    in_lull: bool = field(default=False, kw_only=True)  # none of PROGRAMME_EFFECTS is sounding


def makeup_of(event: Scene | Context) -> Makeup:
    if isinstance(event, DescribedScene | DescribedContext):
        return event.makeup
    return by_effects(event.effects)


def changed_at_s(running: Context) -> float:
    return running.start_s if running.since_s is None else running.since_s


def by_effects(effects: dict[str, float]) -> Makeup:
    """For a scene of which nothing else is known, such as one in a history of format 1."""
    return Makeup(effects, {effect: 1.0 for effect, mean in effects.items() if mean >= _LIKELY_REPORTED})


def plain_scene(scene: Scene) -> Scene:
    return Scene(**_arguments(scene, Scene))


def plain_context(context: Context) -> Context:
    return Context(**_arguments(context, Context))


def _arguments(event: Scene | Context, plain: type[Scene | Context]) -> dict[str, Any]:
    return {each.name: getattr(event, each.name) for each in fields(plain) if each.init}


def coded(encoder: str, shares: Floats) -> Texture:
    roots = np.sqrt(shares / shares.max())
    return Texture(encoder, np.rint(_TOP_CODE * roots).astype(np.uint8).tobytes())


def texture_rows(textures: Sequence[Texture]) -> Floats:
    """The shares (textures, columns) of one encoder's textures. Each row sums to one."""
    codes = np.frombuffer(b"".join(texture.codes for texture in textures), np.uint8)
    rows = np.square(codes.reshape(len(textures), -1), dtype=np.float32)
    rows /= rows.sum(axis=1, keepdims=True)
    return rows


def latest_encoder(makeups: Sequence[Makeup]) -> str | None:
    return next((makeup.encoder for makeup in reversed(makeups) if makeup.encoder), None)


def mean_makeup(makeups: Sequence[Makeup], weights: Sequence[float] | None = None) -> Makeup:
    """The mean of some, oldest first. Only the latest encoder's textures count."""
    if weights is None:
        weights = [1.0] * len(makeups)
    return Makeup(
        effects=_mean_by_effect([makeup.effects for makeup in makeups], weights),
        reported=_mean_by_effect([makeup.reported for makeup in makeups], weights),
        traits=_mean_traits(makeups, weights),
        texture=_mean_texture(makeups, weights),
    )


def _mean_by_effect(each: Sequence[dict[str, float]], weights: Sequence[float]) -> dict[str, float]:
    """The strongest effect comes first."""
    totals: dict[str, float] = {}
    for values, weight in zip(each, weights, strict=True):
        for effect, value in values.items():
            totals[effect] = totals.get(effect, 0) + value * weight
    whole = sum(weights)
    means = {effect: totals[effect] / whole for effect in sorted(totals, key=lambda effect: -totals[effect])}
    return {effect: round(mean, _MEAN_DIGITS) for effect, mean in means.items() if mean >= _LEAST_MEAN}


def _mean_traits(makeups: Sequence[Makeup], weights: Sequence[float]) -> Traits | None:
    known = [(one.traits, weight) for one, weight in zip(makeups, weights, strict=True) if one.traits and weight]
    if not known:
        return None
    values = [msgspec.structs.astuple(traits) for traits, _ in known]
    return Traits(*np.average(values, axis=0, weights=[weight for _, weight in known]).tolist())


def _mean_texture(makeups: Sequence[Makeup], weights: Sequence[float]) -> Texture | None:
    encoder = latest_encoder(makeups)
    if encoder is None:
        return None
    known = [
        (one.texture, weight)
        for one, weight in zip(makeups, weights, strict=True)
        if one.texture and one.texture.encoder == encoder
    ]
    own_weights = np.array([weight for _, weight in known], np.float32)
    return coded(encoder, own_weights @ texture_rows([texture for texture, _ in known]))
