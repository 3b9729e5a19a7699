"""How much each moment looks like the start of something. The program moves cheaply there, and dearly elsewhere.

A plateau's mean says that the scene has changed, but only roughly when. A small network judges the 8 s round each
moment: by how alike its vectors are, by how speech, music and level move, and by what the minute before it held.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamscene.arrays import unit_rows
from streamscene.effects.scoring import Windows
from streamscene.features import MEL_BANDS, Floats
from streamscene.scenes.network import network_logits
from streamscene.segmentation import DISCOUNT_LAG

HALF_SPAN = DISCOUNT_LAG + 1  # windows
SPAN = 2 * HALF_SPAN
MEMORY = 16 * HALF_SPAN  # windows, the span included
CUE_EFFECTS = ("speech", "music", "noise")  # every model's first effects, in this order
FORMAT_1_DISCOUNTS = np.array([[-8.0, 3.0], [0, 0.85]])
_FIRST_FRAME = 0  # of a window's four
_EARLIER, _LATER = np.triu_indices(SPAN, 1)  # every pair of windows in a span
_NEAREST_PASSAGES = 4

# These bring the network's inputs to about -2..2. Its weights were fitted to them.
_MAX_LOGIT = 8
_LOGIT_UNIT = 4
_LEVEL_UNIT_DB = 10
_MAX_LEVEL_STEP = 2  # in those units
_DIP_UNIT_DB = 20
_DEEPEST_DIP = 3
_LIKENESS_GAIN = 2
_LIKENESS_OFFSET = 1.2
_FLOOR_UNIT = 1.5
_USUAL_FLOOR = -2.5


class Cues(NamedTuple):
    """What the network is told of consecutive windows."""

    vectors: Floats  # (n, dimensions)
    logits: Floats  # (n, CUE_EFFECTS)
    levels: Floats  # (n,)
    hop_levels: Floats  # (n,), of each window's first half
    floors: Floats  # (n,): how far that falls in its quietest 40 ms, which shows the shortest gaps

    def after(self, past: Cues | None) -> Cues:
        """With the MEMORY - 1 windows before them. At the start, it is as if the first had always sounded."""
        if past is None:
            past = Cues(*(field[:1].repeat(MEMORY - 1, axis=0) for field in self))
        return Cues(*(np.concatenate([old[1 - MEMORY :], new]) for old, new in zip(past, self, strict=True)))


def cues_of(vectors: Floats, windows: Windows) -> Cues:
    """The cues of windows, whose projections are `vectors`."""
    logits = windows.logits[:, _FIRST_FRAME, : len(CUE_EFFECTS)].clip(-_MAX_LOGIT, _MAX_LOGIT)
    floors = windows.features[:, -MEL_BANDS:].mean(axis=1)
    return Cues(
        vectors=np.asarray(vectors, np.float32),
        logits=np.asarray(logits / _LOGIT_UNIT, np.float32),
        levels=np.asarray(windows.level_db / _LEVEL_UNIT_DB, np.float32),
        hop_levels=np.asarray(windows.hop_levels_db[:, 0] / _DIP_UNIT_DB, np.float32),
        floors=((floors - _USUAL_FLOOR) / _FLOOR_UNIT).clip(-_DEEPEST_DIP, _DEEPEST_DIP),
    )


def edge_features(cues: Cues) -> Floats:
    """The network's input (n - MEMORY + 1, features), for the middle of the span that each window ends."""
    count = len(cues.levels) - MEMORY + 1
    in_spans = np.arange(count)[:, None] + np.arange(MEMORY - SPAN, MEMORY)
    spans = Cues(*(field[in_spans] for field in cues))
    products = spans.vectors @ spans.vectors.transpose(0, 2, 1)
    features = [
        _LIKENESS_GAIN * products[:, _EARLIER, _LATER] - _LIKENESS_OFFSET,
        spans.logits.reshape(count, -1),
        (spans.levels - spans.levels.mean(axis=1, keepdims=True)).clip(-_MAX_LEVEL_STEP, _MAX_LEVEL_STEP),
        np.ones((count, 1), np.float32),  # the network of a model of format 1 reads no further than this
        spans.floors,
        np.maximum(spans.hop_levels - spans.hop_levels.max(axis=1, keepdims=True), -_DEEPEST_DIP),
        _familiarity(cues.vectors, unit_rows(spans.vectors[:, HALF_SPAN:].mean(axis=1))),
    ]
    return np.concatenate(features, axis=1)


def _familiarity(vectors: Floats, latest: Floats) -> Floats:
    """How like the passages before it each span's second half is: the nearest few, the likest, and on average."""
    earlier = sliding_window_view(vectors[:-HALF_SPAN], MEMORY - HALF_SPAN, axis=0)
    passages = (latest[:, None] @ earlier).reshape(len(latest), -1, HALF_SPAN).mean(axis=2)
    likeness = np.column_stack([passages[:, -_NEAREST_PASSAGES:], passages.max(axis=1), passages.mean(axis=1)])
    return 2 * (_LIKENESS_GAIN * likeness - 1)


class Edges:
    """The network, following one stream."""

    def __init__(self, weights: Floats, discounts: Floats) -> None:
        """`discounts` holds some of the network's logits, and under them their discounts. A negative one is dear."""
        self._weights = weights
        self._logits, self._discounts = discounts
        self._past: Cues | None = None

    def discounts(self, vectors: Floats, windows: Windows) -> Floats:
        """For each new window, the discount on a boundary DISCOUNT_LAG windows before it."""
        cues = self._past = cues_of(vectors, windows).after(self._past)
        features = edge_features(cues)[:, : len(self._weights) - 1]
        return np.asarray(np.interp(network_logits(self._weights, features), self._logits, self._discounts))
