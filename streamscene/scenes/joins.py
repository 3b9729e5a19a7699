"""Whether two scenes are one after all, such as a song's introduction and the rest. It needs the whole of both."""

import math
from typing import NamedTuple

import numpy as np

from streamscene.arrays import unit_rows
from streamscene.features import Floats
from streamscene.scenes.describing import Totals
from streamscene.scenes.network import network_logits

_PASSAGE_WINDOWS = 8
_SPEECH_AND_MUSIC = slice(0, 2)  # every model's first effects
_LOGITS_PER_LENGTH = 2.0  # for each factor of e in `scene_length`

# These bring the network's inputs to about -3..3. Its weights were fitted to them.
_LIKENESS_GAIN = 3
_SHARE_GAIN = 2
_USUAL_WINDOWS = 60
_LEVEL_UNIT_DB = 10
_MAX_LEVEL_STEP = 4  # in those units
_LEAST_COST = 0.02


class Side(NamedTuple):
    """The scene on one side of a boundary."""

    start: int  # its first window
    discount: float  # on the move into it
    totals: Totals
    vectors: Floats  # of its windows, or an even sample of them

    def passages(self) -> Floats:
        count = max(1, len(self.vectors) // _PASSAGE_WINDOWS)
        return unit_rows(np.array([passage.mean(axis=0) for passage in np.array_split(self.vectors, count)]))

    def features(self) -> list[float]:
        totals = self.totals
        return [
            _LIKENESS_GAIN * float(np.linalg.norm(self.vectors.mean(axis=0))),  # how even it is
            math.log(totals.windows / _USUAL_WINDOWS),
            *(_SHARE_GAIN * totals.shares[_SPEECH_AND_MUSIC] / totals.windows),
            totals.swing_db / _LEVEL_UNIT_DB,
        ]


def join_features(before: Side, after: Side) -> Floats:
    """The network's input: how alike the two are, as wholes and passage by passage, and what each is like."""
    means = unit_rows(np.array([before.vectors.mean(axis=0), after.vectors.mean(axis=0)]))
    products = before.passages() @ after.passages().T
    likeness = np.array([means[0] @ means[1], products.max(), products.max(axis=0).mean(), products.max(axis=1).mean()])
    level_step = (after.totals.mean_level_db - before.totals.mean_level_db) / _LEVEL_UNIT_DB
    return np.array(
        [
            *(_LIKENESS_GAIN * likeness),
            np.clip(level_step, -_MAX_LEVEL_STEP, _MAX_LEVEL_STEP),
            math.log(1 - after.discount + _LEAST_COST),
            *before.features(),
            *after.features(),
            1,
        ],
        np.float32,
    )


def is_one_scene(weights: Floats, scene_length: float, before: Side, after: Side) -> bool:
    (boundary_logit,) = network_logits(weights, join_features(before, after)[None])
    return bool(boundary_logit < _LOGITS_PER_LENGTH * math.log(scene_length))
