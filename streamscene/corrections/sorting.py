"""All corrections, sorted once for every stream: taught effects hold everywhere, and verdicts where they were given."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from streamscene.corrections.marks import Mark, Verdict
from streamscene.effects.model import Model
from streamscene.features import Floats

_LOUD_WITHIN_DB = 6.0  # an example's other windows hold mostly the room


class Marked(NamedTuple):
    """Some marks' windows, end to end."""

    points: Floats  # (windows, 512)
    first_rows: list[int]  # for each mark
    confidences: Floats  # for each mark

    def likenesses(self, point: Floats) -> Floats:
        """Of each mark: that of its likest window."""
        return np.maximum.reduceat(self.points @ point, self.first_rows)


class Verdicts(NamedTuple):
    """Those on one stream's events that one encoder heard, by effect."""

    wrong: Mapping[str, Marked] = {}
    right: Mapping[str, Marked] = {}


class Corrections:
    """An encoder goes by its id. `models` holds one for each that heard a mark."""

    def __init__(self, marks: Iterable[Mark] = (), models: Mapping[str, Model] | None = None) -> None:
        marks = list(marks)
        self.models = models or {}
        taught = {mark.taught for mark in marks if mark.taught}
        examples: dict[str, dict[str, list[Mark]]] = defaultdict(lambda: defaultdict(list))
        judged: dict[tuple[str, str], list[Mark]] = defaultdict(list)
        for mark in marks:
            is_confirmed = mark.verdict is Verdict.RIGHT and mark.effect in taught  # which makes one more example
            if name := mark.taught or (mark.effect if is_confirmed else None):
                examples[mark.encoder][name].append(_loud_part(mark))
            if mark.verdict:
                judged[mark.encoder, mark.stream].append(mark)
        self._examples = {encoder: _joined(by_effect) for encoder, by_effect in examples.items()}
        self._verdicts = {key: _verdicts_of(own) for key, own in judged.items()}

    def examples(self, encoder: str) -> Mapping[str, Marked]:
        """By taught effect."""
        return self._examples.get(encoder, {})

    def verdicts(self, encoder: str, stream: str) -> Verdicts:
        return self._verdicts.get((encoder, stream), Verdicts())


def _loud_part(mark: Mark) -> Mark:
    loud = mark.levels_db >= mark.levels_db.max() - _LOUD_WITHIN_DB
    return mark._replace(points=mark.points[loud], levels_db=mark.levels_db[loud])


def _verdicts_of(marks: Iterable[Mark]) -> Verdicts:
    wrong, right = defaultdict(list), defaultdict(list)
    for mark in marks:
        if mark.verdict is Verdict.WRONG:
            wrong[mark.effect].append(mark)
        else:
            right[mark.effect].append(mark)
    return Verdicts(_joined(wrong), _joined(right))


def _joined(by_effect: Mapping[str, list[Mark]]) -> dict[str, Marked]:
    joined = {}
    for effect, marks in by_effect.items():
        ends = np.cumsum([len(mark.points) for mark in marks]).tolist()
        points = np.concatenate([mark.points for mark in marks])
        joined[effect] = Marked(points, [0, *ends[:-1]], np.array([mark.confidence for mark in marks]))
    return joined
