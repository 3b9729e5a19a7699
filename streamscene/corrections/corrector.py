"""Following corrections in one stream: raising taught effects, and holding back what is like a wrong event.

A mark is only ever compared by the encoder that heard it. After a change of model, the earlier one runs beside the
present one, in the streams that its marks concern.
"""

import math
from collections import deque
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from streamscene.arrays import sigmoid
from streamscene.corrections.likeness import space_of, window_embeddings
from streamscene.corrections.marks import GUARDED_EFFECTS, GUARDED_HOLD_S, GUARDED_MARKS
from streamscene.corrections.sorting import Corrections, Marked, Verdicts
from streamscene.effects.habits import PAUSE_S
from streamscene.effects.model import Model
from streamscene.effects.scoring import Memory, Windows, score
from streamscene.features import HOP_S, Floats

# A window's doubt is its likeness to a wrong event, less these two times what speaks for a real one:
TYPICALITY_WEIGHT = 0.6  # its likeness to the effect's real examples
SURENESS_WEIGHT = 0.07  # the log odds by which the model is surer of it than of the wrong event
HELD_BACK_DOUBT = 0.52
SAME_SOUND = 0.92  # a window so like a wrong event is held back, whatever speaks for it
CARRIED = 0.5  # of the way to the highest doubt of the last windows, since a sound's tail is like nothing much
_CARRIED_WINDOWS = 4
TAUGHT_LIKENESS = 0.76  # where a taught effect reaches its usual threshold
_TAUGHT_LOGITS = 20.0  # per unit of likeness
_LEAST_CONFIDENCE = 1e-4


def _log_odds(confidence: Floats | float) -> Floats:
    within = np.clip(confidence, _LEAST_CONFIDENCE, 1 - _LEAST_CONFIDENCE)
    return np.log(within / (1 - within))


class _Ear:
    """One encoder's marks for one stream, by effect, and what it has just heard."""

    def __init__(self, model: Model, verdicts: Verdicts, examples: Mapping[str, Marked]) -> None:
        self.model = model
        self.wrong = verdicts.wrong
        self.examples = examples
        self._right = verdicts.right
        self._space = space_of(model)
        self._windows: Windows | None = None
        self._missed = 0
        self._points: dict[int, Floats] = {}

    def hear(self, windows: Windows | None, count: int) -> None:
        """These are the last of the stream's `count` new windows: an encoder that has just joined in gives fewer."""
        self._windows = windows
        self._missed = count - len(windows.confidence) if windows else count
        self._points.clear()

    def has_heard(self, row: int) -> bool:
        return row >= self._missed

    def _window(self, row: int) -> Windows:
        assert self._windows is not None
        return self._windows.part(slice(row - self._missed, row - self._missed + 1))

    def point(self, row: int) -> Floats:
        if row not in self._points:
            self._points[row] = self._space.points(window_embeddings(self.model, self._window(row)))[0]
        return self._points[row]

    def likeness_to_right(self, effect: str, row: int) -> float:
        """To the likest event that was marked right, or taught under this name."""
        known = [each[effect] for each in (self._right, self.examples) if effect in each]
        return max((float(marked.likenesses(self.point(row)).max()) for marked in known), default=-math.inf)

    def doubts(self, effect: str, row: int, confidence: float, least_likeness: float) -> list[float]:
        """One for each wrong event that is more like the window than `least_likeness`."""
        if effect not in self.wrong:
            return []
        wrong, point = self.wrong[effect], self.point(row)
        if effect in self.model.effects[: self.model.built_in]:  # as sure as this encoder is, which judged the mark
            confidence = float(self._window(row).confidence[0, self.model.effects.index(effect)])
        likenesses = wrong.likenesses(point)
        surer = np.maximum(0.0, _log_odds(confidence) - _log_odds(wrong.confidences))
        doubts = likenesses - TYPICALITY_WEIGHT * self._space.typicality(effect, point) - SURENESS_WEIGHT * surer
        doubts = np.where(likenesses >= SAME_SOUND, np.maximum(doubts, HELD_BACK_DOUBT), doubts)
        return doubts[likenesses > least_likeness].tolist()


class _Doubter:
    """Decides on one effect's windows, in their order."""

    def __init__(self, guarded: bool) -> None:
        self._guarded = guarded
        self._recent: deque[tuple[int, float]] = deque(maxlen=_CARRIED_WINDOWS)  # windows, with their doubts
        self._last_window = 0
        self._sounded_s = 0.0  # since the last long pause

    def holds_back(self, window: int, doubts: list[float]) -> bool:
        if (window - self._last_window) * HOP_S > PAUSE_S:
            self._sounded_s = 0.0
        self._last_window = window
        self._sounded_s += HOP_S
        needed = GUARDED_MARKS if self._guarded else 1
        if len(doubts) < needed or (self._guarded and self._sounded_s >= GUARDED_HOLD_S):
            return False
        doubt = sorted(doubts)[-needed]
        highest = max([doubt, *(each for at, each in self._recent if window - at <= _CARRIED_WINDOWS)])
        self._recent.append((window, doubt))
        return doubt + CARRIED * (highest - doubt) >= HELD_BACK_DOUBT


class Lessons:
    """The corrections that concern one stream, ready to be applied. Their arrays are shared with other streams."""

    def __init__(self, corrections: Corrections, model: Model, stream: str) -> None:
        self.ears: dict[str, _Ear] = {}  # by encoder
        for id, hearer in corrections.models.items():
            verdicts, examples = corrections.verdicts(id, stream), corrections.examples(id)
            if verdicts.wrong or verdicts.right or examples:
                self.ears[id] = _Ear(hearer, verdicts, examples)
        self.earlier_models = {id: ear.model for id, ear in self.ears.items() if id != model.encoder_id}


class Corrector:
    """For one run of a stream. `lessons` may be replaced at any time."""

    def __init__(self, model: Model, lessons: Lessons) -> None:
        self.lessons = lessons
        self._model = model
        self._columns = {effect: column for column, effect in enumerate(model.effects)}
        self._memories: dict[str, Memory] = {}  # of the earlier encoders
        self._doubters: dict[str, _Doubter] = {}
        self._window = 0  # the first of the latest windows
        self._count = 0  # of those

    def hear(self, hops: Floats, windows: Windows, last: bool) -> Windows:
        """The windows that new hops complete, with the confidences of taught effects."""
        self._window += self._count
        self._count = len(windows.confidence)
        earlier = self.lessons.earlier_models
        self._memories = {id: memory for id, memory in self._memories.items() if id in earlier}
        for id, ear in self.lessons.ears.items():
            ear.hear(self._score_earlier(id, hops, last) if id in earlier else windows, self._count)
        taught = [ear for ear in self.lessons.ears.values() if ear.examples]
        if not taught:
            return windows
        confidence = windows.confidence.copy()
        for ear in taught:
            for row in filter(ear.has_heard, range(self._count)):
                self._raise_taught(ear, row, confidence[row])
        return windows._replace(confidence=confidence)

    def _score_earlier(self, id: str, hops: Floats, last: bool) -> Windows | None:
        if id not in self._memories and not len(hops):
            return None
        return score(self.lessons.earlier_models[id], self._memories.setdefault(id, Memory()), hops, last)

    def _raise_taught(self, ear: _Ear, row: int, confidences: Floats) -> None:
        for effect, examples in ear.examples.items():
            if (column := self._columns.get(effect)) is not None:
                likeness = examples.likenesses(ear.point(row)).max()
                logit = _TAUGHT_LOGITS * (likeness - TAUGHT_LIKENESS) + _log_odds(self._model.thresholds[column])
                confidences[column] = max(confidences[column], float(sigmoid(logit)))

    def held_back(self, confidence: Floats, thresholds: Floats) -> NDArray[np.bool_]:
        """Which confidences (n, effects) of the latest windows are to raise no event."""
        held = np.zeros(confidence.shape, bool)
        ears = self.lessons.ears.values()
        for effect in {effect for ear in ears for effect in ear.wrong} & self._columns.keys():
            column = self._columns[effect]
            sustained = self._model.kinship.habits[column].sustain * thresholds[column]
            for row in np.flatnonzero(confidence[:, column] >= sustained).tolist():
                hearing = [ear for ear in ears if ear.has_heard(row)]
                right = max((ear.likeness_to_right(effect, row) for ear in hearing), default=-math.inf)
                own = float(confidence[row, column])
                doubts = [doubt for ear in hearing for doubt in ear.doubts(effect, row, own, least_likeness=right)]
                doubter = self._doubters.setdefault(effect, _Doubter(guarded=effect in GUARDED_EFFECTS))
                held[row, column] = doubter.holds_back(self._window + row, doubts)
        return held
