"""How much each moment looks like a cut or the middle of a fade. The program moves more cheaply there.

A plateau's mean says that the scene has changed, but only roughly when. A small network judges the
8 s round each moment, by how alike its vectors are and by how speech, music and level move.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamscene.arrays import rowwise_product
from streamscene.effects.scoring import Windows
from streamscene.features import Floats
from streamscene.segmentation import DISCOUNT_LAG

SPAN = 2 * (DISCOUNT_LAG + 1)  # windows
CUE_EFFECTS = ("speech", "music", "noise")  # every model's first effects, in this order
MOST_DISCOUNT = 0.85
_DISCOUNT_LOGITS = (-8.0, 3.0)  # the network's output, from no discount to the most
_FIRST_FRAME = 0  # of a window's four
_EARLIER, _LATER = np.triu_indices(SPAN, 1)  # every pair of windows in a span

# These bring the network's inputs to about -2..2. Its weights were fitted to them.
_MAX_LOGIT = 8
_LOGIT_UNIT = 4
_LEVEL_UNIT_DB = 10
_MAX_LEVEL_STEP = 2  # in those units
_LIKENESS_GAIN = 2
_LIKENESS_OFFSET = 1.2


class Cues(NamedTuple):
    """What the network is told of consecutive windows."""

    vectors: Floats  # (n, dimensions)
    logits: Floats  # (n, CUE_EFFECTS)
    levels: Floats  # (n,)

    def take(self, windows: NDArray[np.intp]) -> Cues:
        return Cues(self.vectors[windows], self.logits[windows], self.levels[windows])

    def followed_by(self, later: Cues) -> Cues:
        return Cues(
            np.concatenate([self.vectors, later.vectors]),
            np.concatenate([self.logits, later.logits]),
            np.concatenate([self.levels, later.levels]),
        )


def edge_rows(vectors: Floats, windows: Windows) -> Cues:
    """The cues of windows, whose projections are `vectors`."""
    logits = windows.logits[:, _FIRST_FRAME, : len(CUE_EFFECTS)].clip(-_MAX_LOGIT, _MAX_LOGIT)
    return Cues(
        vectors=np.asarray(vectors, np.float32),
        logits=np.asarray(logits / _LOGIT_UNIT, np.float32),
        levels=np.asarray(windows.level_db / _LEVEL_UNIT_DB, np.float32),
    )


def edge_features(cues: Cues) -> Floats:
    """The network's input (n - SPAN + 1, features) for the middle of each run of SPAN windows. The last is 1."""
    count = len(cues.levels) - SPAN + 1
    runs = cues.take(np.arange(count)[:, None] + np.arange(SPAN))
    products = runs.vectors @ runs.vectors.transpose(0, 2, 1)
    likeness = _LIKENESS_GAIN * products[:, _EARLIER, _LATER] - _LIKENESS_OFFSET
    level_steps = (runs.levels - runs.levels.mean(axis=1, keepdims=True)).clip(-_MAX_LEVEL_STEP, _MAX_LEVEL_STEP)
    bias = np.ones((count, 1), np.float32)
    return np.concatenate([likeness, runs.logits.reshape(count, -1), level_steps, bias], axis=1)


class Edges:
    """The network, following one stream."""

    def __init__(self, weights: Floats) -> None:
        """`weights` is (features + 1, hidden units): the last row is the output layer's."""
        self._hidden_weights = weights[:-1]
        self._output_weights = weights[-1]
        self._past: Cues | None = None  # of the last SPAN - 1 windows

    def discounts(self, vectors: Floats, windows: Windows) -> Floats:
        """For each new window, the discount on a boundary DISCOUNT_LAG windows before it."""
        new = edge_rows(vectors, windows)
        if self._past is None:
            self._past = new.take(np.zeros(SPAN - 1, np.intp))  # as if the first window had always sounded
        cues = self._past.followed_by(new)
        self._past = cues.take(np.arange(1 - SPAN, 0))  # a copy, where a slice would hold on to the whole block
        hidden = np.maximum(rowwise_product(edge_features(cues), self._hidden_weights), 0)
        logits = np.vecdot(hidden, self._output_weights)
        return np.asarray(np.interp(logits, _DISCOUNT_LOGITS, (0, MOST_DISCOUNT)))
