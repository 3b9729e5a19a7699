"""How much each moment looks like a cut or the middle of a fade. The program moves more cheaply there.

A plateau's mean says that the scene has changed, but only roughly when. A small network judges the
8 s round each moment, by how alike its vectors are and by how speech, music and level move.
"""

import numpy as np

from streamscene.effects.scoring import Windows
from streamscene.features import Floats
from streamscene.segmentation import DISCOUNT_LAG

SPAN = 2 * (DISCOUNT_LAG + 1)  # windows
MOST_DISCOUNT = 0.85
_LOGITS = (-8.0, 3.0)  # from no discount to the most
_PAIRS = np.triu_indices(SPAN, 1)
_CUES = 4


def edge_rows(vectors: Floats, windows: Windows) -> Floats:
    """For each window: its vector, then the logits of speech, music and noise, and its level."""
    logits = np.minimum(np.maximum(windows.logits[:, 0, :3], -8), 8) / 4
    return np.concatenate([vectors, logits, windows.level_db[:, None] / 10], axis=1, dtype=np.float32)


def edge_features(rows: Floats) -> Floats:
    """The network's input (n - SPAN + 1, features) for the middle of each run of SPAN rows. The last feature is 1."""
    runs = rows[np.arange(len(rows) - SPAN + 1)[:, None] + np.arange(SPAN)]
    vectors, logits, levels = runs[:, :, :-_CUES], runs[:, :, -_CUES:-1], runs[:, :, -1]
    alike = (vectors @ vectors.transpose(0, 2, 1))[:, _PAIRS[0], _PAIRS[1]]
    steps = np.minimum(np.maximum(levels - levels.mean(axis=1, keepdims=True), -2), 2)
    return np.concatenate([2 * alike - 1.2, logits.reshape(len(runs), -1), steps, np.ones_like(steps[:, :1])], axis=1)


class Edges:
    def __init__(self, weights: Floats) -> None:
        """`weights` is (features + 1, hidden units): the last row is the output layer's."""
        self._hidden, self._out = weights[:-1], weights[-1]
        self._rows: Floats | None = None

    def discounts(self, vectors: Floats, windows: Windows) -> Floats:
        """For each new window, the discount on a boundary DISCOUNT_LAG windows before it."""
        rows = edge_rows(vectors, windows)
        rows = np.concatenate([np.repeat(rows[:1], SPAN - 1, axis=0) if self._rows is None else self._rows, rows])
        self._rows = rows[1 - SPAN :].copy()
        logits = np.vecdot(np.maximum(np.matmul(edge_features(rows)[:, None], self._hidden)[:, 0], 0), self._out)
        return np.asarray(np.interp(logits, _LOGITS, (0, MOST_DISCOUNT)))
