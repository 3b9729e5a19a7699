"""How alike two windows sound to one encoder."""

from collections.abc import Callable
from functools import wraps
from weakref import WeakKeyDictionary

import numpy as np

from streamscene.arrays import rowwise_product, unit_rows
from streamscene.effects.model import BANK_SCALE, Model
from streamscene.effects.scoring import Windows
from streamscene.features import Floats

_SHRINKAGE = 1.0  # times the mean variance; full whitening would lean on faint directions, which carry no sound
_USUAL_TYPICALITY = 0.35  # stands in for an effect of which the model's background has no example


def _once_for_each_model[T](work_out: Callable[[Model], T]) -> Callable[[Model], T]:
    """A cache that keeps no model alive, since each reload and each taught effect makes a new one."""
    known: WeakKeyDictionary[Model, T] = WeakKeyDictionary()

    @wraps(work_out)
    def cached(model: Model) -> T:
        if model not in known:
            known[model] = work_out(model)
        return known[model]

    return cached


def window_embeddings(model: Model, windows: Windows) -> Floats:
    """Each window's two hops as one embedding (n, 512), weighted by power, so that a short sound outweighs the room."""
    width = model.arrays["background"].shape[1]
    power = 10 ** (windows.hop_levels_db / 10)
    first_share = power[:, :1] / power.sum(axis=1, keepdims=True)
    first, second = unit_rows(windows.features[:, :width]), unit_rows(windows.second_features[:, :width])
    return first_share * first + (1 - first_share) * second


class Space:
    """Embeddings, centred and partly whitened by the model's background. Likeness is the product of two points."""

    def __init__(self, model: Model) -> None:
        bank = model.arrays["background"].astype(np.float32) / BANK_SCALE
        self._centre = bank.mean(axis=0)
        variances, directions = np.linalg.eigh(np.cov(bank, rowvar=False))
        self._whitening = (directions / np.sqrt(variances + _SHRINKAGE * variances.mean())).astype(np.float32)
        points = unit_rows((bank - self._centre) @ self._whitening)
        sounding = zip(model.effects, model.arrays["background_effects"].T, strict=False)
        self._typical = {effect: points[rows].mean(axis=0) for effect, rows in sounding if rows.any()}

    def points(self, embeddings: Floats) -> Floats:
        return unit_rows(rowwise_product(embeddings.astype(np.float32) - self._centre, self._whitening))

    def typicality(self, effect: str, point: Floats) -> float:
        """The mean likeness to real examples of an effect."""
        if effect not in self._typical:
            return _USUAL_TYPICALITY
        return float(self._typical[effect] @ point)


@_once_for_each_model
def space_of(model: Model) -> Space:
    return Space(model)
