"""New effects from a few examples: a logistic readout of the encoder's embedding, against the model's background.

The encoder and the built-in effects' arrays are copied as they are, so their scores cannot change.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamscene.effects.model import BANK_SCALE, COUNTER, Model
from streamscene.effects.taught import with_readouts
from streamscene.errors import unknown
from streamscene.features import SAMPLE_RATE_HZ, Floats
from streamscene.teaching.examples import BACKGROUND, Example
from streamscene.teaching.readout import Readouts, fit_readouts, rescaled
from streamscene.teaching.variants import Encoded, encode

FOLDS = 5
OWN = "my_"  # put before a name that a built-in effect has
# Against an effect's own examples, which together weigh 1:
BANK_WEIGHT = 3.0  # the model's background
COUNTER_WEIGHT = 2.0  # the user's counter-examples and background
OTHERS_WEIGHT = 3.0  # at most, the examples of the user's other effects
_BANK_QUANTILE = 0.995  # the little of the background above it may well be the sound itself
_COUNTER_CAUTION = 0.3  # of the way to its examples: a not_ readout that fires too readily silences real alerts
_MOST_VARIANTS = 11
_BUDGET_S = 8000  # of audio to encode, variants included
_MOST_ROWS = 12_000
_FEWEST_ROWS = 4  # of each example


class Finding(NamedTuple):
    """How a taught effect did on examples that were left out. Without two of them, nothing can be."""

    effect: str
    examples: int
    precision: float
    recall: float
    confused: Counter[str]  # the names of other examples that it fired on
    resembles: str  # the built-in effect that most of its examples set off, if any
    missed: list[str]


class _Lesson(NamedTuple):
    """An example, ready to be fitted to."""

    example: Example
    encoded: Encoded
    fold: int


def teach(model: Model, examples: Sequence[Example]) -> tuple[Model, list[Finding]]:
    """The model with the examples' effects added, in place of any taught before under the same names.

    Counter-examples of an effect that is taught here count against it. Those of any other effect
    become a readout of their own, which holds back that effect's events.
    """
    examples = _apart_from_built_in(model, examples)
    names = _names_to_teach(model, examples)
    lessons = _lessons(model, examples, names)
    *left_out, whole = _fit(model, lessons, names)
    peaks = np.array([_peak_logits(left_out[lesson.fold], lesson) for lesson in lessons])
    findings = [_finding(model, name, lessons, peaks[:, n] > 0) for n, name in enumerate(names)]
    return with_readouts(model, names, whole.weights, whole.bias, [found.recall for found in findings]), findings


def _apart_from_built_in(model: Model, examples: Sequence[Example]) -> list[Example]:
    """The examples, with those named like a built-in effect renamed, so that it keeps its scores."""
    taken = {example.name for example in examples} & {*model.effects[: model.built_in], "other"}
    names = {name: OWN + name for name in taken} | {COUNTER + name: COUNTER + OWN + name for name in taken}
    return [example._replace(name=names.get(example.name, example.name)) for example in examples]


def _names_to_teach(model: Model, examples: Sequence[Example]) -> list[str]:
    given = sorted({example.name for example in examples} - {BACKGROUND})
    names = []
    for name in given:
        if name.startswith(COUNTER):
            countered = name.removeprefix(COUNTER)
            if countered in given:
                continue
            if countered not in model.effects and countered not in model.classes:
                raise unknown("effect after not_:", countered, [*model.effects, *model.classes, *given])
        names.append(name)
    return names


def _lessons(model: Model, examples: Sequence[Example], names: Sequence[str]) -> list[_Lesson]:
    rng = np.random.default_rng(0)
    seconds = sum(len(example.samples) for example in examples) / SAMPLE_RATE_HZ
    variants = int(np.clip(_BUDGET_S / seconds - 1, 0, _MOST_VARIANTS))
    rows_each = max(_FEWEST_ROWS, _MOST_ROWS // len(examples))
    seen = Counter[str]()
    lessons = []
    for example in examples:
        encoded = encode(model, example.samples, variants, pauses_too=example.name not in names, rng=rng)
        fair_share = rng.permutation(encoded.varied)[:rows_each]
        lessons.append(_Lesson(example, encoded._replace(varied=fair_share), seen[example.name] % FOLDS))
        seen[example.name] += 1
    return lessons


def _fit(model: Model, lessons: Sequence[_Lesson], names: Sequence[str]) -> list[Readouts]:
    """The names' readouts with each fold left out in turn, and then with none left out."""
    bank = model.arrays["background"].astype(np.float32) / BANK_SCALE
    sizes = [len(lesson.encoded.varied) for lesson in lessons]
    is_example = np.array([[lesson.example.name == name for name in names] for lesson in lessons])
    truth = np.concatenate([np.repeat(is_example, sizes, axis=0), np.zeros((len(bank), len(names)))])
    folds = np.concatenate([np.repeat([lesson.fold for lesson in lessons], sizes), np.arange(len(bank)) % FOLDS])
    weights = np.stack([_row_weights(model, name, lessons) for name in names], axis=1)
    each_fit = [np.where(folds[:, None] == left_out, 0, weights) for left_out in range(FOLDS)] + [weights]
    fitted = fit_readouts(
        embeddings=np.concatenate([*(lesson.encoded.varied for lesson in lessons), bank]),
        truth=np.tile(truth, len(each_fit)).astype(np.float32),
        row_weights=np.concatenate(each_fit, axis=1).astype(np.float32),
    )
    parts = zip(np.split(fitted.weights, len(each_fit), axis=1), np.split(fitted.bias, len(each_fit)), strict=True)
    return [
        _with_thresholds(Readouts(*part), names, bank, [lesson for lesson in lessons if lesson.fold != left_out])
        for left_out, part in enumerate(parts)
    ]


def _with_thresholds(readouts: Readouts, names: Sequence[str], bank: Floats, lessons: Sequence[_Lesson]) -> Readouts:
    """Each readout, set to fire well above the background and its counter-examples, and well below its examples."""
    against = np.quantile(bank @ readouts.weights + readouts.bias, _BANK_QUANTILE, axis=0)
    typical = against.copy()
    peaks = [(lesson.example.name, _peak_logits(readouts, lesson)) for lesson in lessons]
    for n, name in enumerate(names):
        own = [peak[n] for taught, peak in peaks if taught == name]
        counters = [peak[n] for taught, peak in peaks if taught in (COUNTER + name, BACKGROUND)]
        if own:
            typical[n] = np.median(own)
        if counters:
            against[n] = max(against[n], np.median(counters))
        if name.startswith(COUNTER):
            against[n] += _COUNTER_CAUTION * max(typical[n] - against[n], 0)
    return rescaled(readouts, against, typical)


def _row_weights(model: Model, name: str, lessons: Sequence[_Lesson]) -> Floats:
    """What each row counts for in one effect's fit. Each example counts alike, however long it is."""
    counts = Counter(lesson.example.name for lesson in lessons)
    counters = counts[COUNTER + name] + counts[BACKGROUND]
    others = len(lessons) - counts[name] - counters
    weights = []
    for lesson in lessons:
        if lesson.example.name == name:
            weight = 1 / counts[name]
        elif lesson.example.name in (COUNTER + name, BACKGROUND):
            weight = COUNTER_WEIGHT / counters
        else:
            weight = min(OTHERS_WEIGHT / others, 1 / counts[name])
        weights.append(np.full(len(lesson.encoded.varied), weight / len(lesson.encoded.varied)))

    sounding = model.arrays["background_effects"]
    bank = np.full(len(sounding), BANK_WEIGHT / len(sounding))
    countered = name.removeprefix(COUNTER)
    if countered in model.effects[: model.built_in]:  # real dogs must not become not_dog
        real = sounding[:, model.effects.index(countered)]
        bank[real] += BANK_WEIGHT / max(real.sum(), 1)
    return np.concatenate([*weights, bank])


def _peak_logits(readouts: Readouts, lesson: _Lesson) -> Floats:
    return (lesson.encoded.plain @ readouts.weights + readouts.bias).max(axis=0)


def _resembled(model: Model, lessons: Sequence[_Lesson]) -> str:
    """The built-in effect that most of these examples set off, if there is one."""
    set_off = np.mean([lesson.encoded.peaks >= model.thresholds for lesson in lessons], axis=0)[: model.silence]
    set_off[model.noise] = 0
    return model.effects[set_off.argmax()] if set_off.max() > 0.5 else ""


def _finding(model: Model, name: str, lessons: Sequence[_Lesson], fired: NDArray[np.bool_]) -> Finding:
    own, missed, confused = [], [], Counter[str]()
    for lesson, hit in zip(lessons, fired, strict=True):
        if lesson.example.name == name:
            own.append(lesson)
            if not hit:
                missed.append(lesson.example.where)
        elif hit:
            confused[lesson.example.name] += 1
    resembles = _resembled(model, own)
    if len(own) < 2:
        return Finding(name, len(own), np.nan, np.nan, confused, resembles, [])
    hits = len(own) - len(missed)
    precision = hits / max(hits + confused.total(), 1)
    return Finding(name, len(own), precision, hits / len(own), confused, resembles, missed)
