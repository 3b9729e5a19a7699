"""New effects from a few examples: a logistic readout of the encoder's embedding, against the model's background.

The encoder and the built-in effects' arrays are copied as they are, so their scores cannot change.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from streamscene.arrays import sigmoid, unit_rows
from streamscene.audio.synth import coloured_noise
from streamscene.effects.model import COUNTER, Model
from streamscene.effects.scoring import Memory, score
from streamscene.errors import unknown
from streamscene.features import HOP_SAMPLES, SAMPLE_RATE_HZ, Floats
from streamscene.teaching.examples import BACKGROUND, Example, Flags, loud_windows

FOLDS = 5
OWN = "my_"  # put before a name that a built-in effect has
SHRINKAGE = 1.5
PENALTY = 0.04
NEGATIVE_WEIGHT = 8.0  # all that is not the effect, against its examples
_VARIANTS = 12
_BUDGET_S = 8000  # of audio to encode, variants included
_ROWS = 12_000
_STEPS = 120


class Finding(NamedTuple):
    """How a taught effect did on examples that were left out. Without two of them, nothing can be."""

    effect: str
    examples: int
    precision: float
    recall: float
    confused: Counter[str]  # the names of other examples that it fired on
    resembles: str  # the built-in effect that most of its examples set off, if any
    missed: list[str]


def _variants(samples: Floats, count: int, rng: np.random.Generator) -> Iterator[tuple[Floats, Flags]]:
    """Hops of the example, and which windows hold it: as it is, then shifted, at other speeds and in noise."""
    for n in range(count):
        speed, lead = (2 ** rng.uniform(-0.06, 0.06), int(rng.integers(HOP_SAMPLES))) if n else (1.0, 0)
        moved = np.interp(np.arange(0, len(samples), speed), np.arange(len(samples)), samples)
        size = max(2, -(-(lead + len(moved)) // HOP_SAMPLES)) * HOP_SAMPLES
        hops = np.pad(moved, (lead, size - lead - len(moved))).reshape(-1, HOP_SAMPLES)
        noise = coloured_noise(1, rng.uniform(0, 2), rng) * hops.std(axis=1).max() * 10 ** rng.uniform(-2.5, -0.7)
        yield (hops + np.resize(noise, hops.shape) * bool(n)).astype(np.float32), loud_windows(hops)


def _windows(model: Model, hops: Floats) -> Floats:
    """For each window, the blend of embeddings whose readout is the logit that the effect's HMMs will give it."""
    rows = np.pad(unit_rows(model.encoder.hear(hops).embedding), ((1, 1), (0, 0)), "edge")
    return (rows[:-3] + 3 * rows[1:-2] + 3 * rows[2:-1] + rows[3:]) / 8


def _fit(x: Floats, truth: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Weights and biases of many logistic regressions on the same rows, by accelerated gradient descent."""
    centre, spread = x.mean(axis=0), np.cov(x, rowvar=False)
    values, directions = np.linalg.eigh(spread)
    whitening = (directions / np.sqrt(values + SHRINKAGE * values.mean())).astype(np.float32)
    z = np.concatenate([(x - centre) @ whitening, np.ones((len(x), 1), np.float32)], axis=1)
    steepest = np.ones((z.shape[1], truth.shape[1]), np.float32)
    for _ in range(8):  # each regression's largest curvature, by power iteration
        steepest = z.T @ (weights * (z @ unit_rows(steepest.T).T))
    step = 1 / (np.linalg.norm(steepest, axis=0) / 4 + PENALTY)
    w = ahead = np.zeros_like(steepest)
    for n in range(_STEPS):
        slope = z.T @ (weights * (sigmoid(z @ ahead) - truth))
        slope[:-1] += PENALTY * ahead[:-1]
        before, w = w, ahead - step * slope
        ahead = w + n / (n + 3) * (w - before)
    readout = whitening @ w[:-1]
    return readout, w[-1] - centre @ readout


def _built_in_names(model: Model, examples: Sequence[Example]) -> list[Example]:
    """The examples, with those named like a built-in effect renamed, so that it keeps its scores."""
    taken = {example.name for example in examples} & {*model.effects[: model.built_in], "other"}
    names = {name: OWN + name for name in taken} | {COUNTER + name: COUNTER + OWN + name for name in taken}
    return [example._replace(name=names.get(example.name, example.name)) for example in examples]


def teach(model: Model, examples: Sequence[Example]) -> tuple[Model, list[Finding]]:
    """The model with the examples' effects added, in place of any taught before under the same names.

    Counter-examples of an effect that is taught here count against it. Those of any other effect
    become a readout of their own, which holds back that effect's events.
    """
    examples, rng = _built_in_names(model, examples), np.random.default_rng(0)
    given = sorted({example.name for example in examples} - {BACKGROUND})
    names = [name for name in given if not (name.startswith(COUNTER) and name.removeprefix(COUNTER) in given)]
    for name in names:
        if name.startswith(COUNTER) and name.removeprefix(COUNTER) not in model.effects:
            raise unknown("effect after not_:", name.removeprefix(COUNTER), [*model.effects, *given])
    seconds = sum(len(example.samples) for example in examples) / SAMPLE_RATE_HZ
    count = int(np.clip(_BUDGET_S / seconds, 1, _VARIANTS))
    rows, plain = [], []
    for example in examples:
        counter = example.name == BACKGROUND or example.name not in names
        variants = [_windows(model, hops)[loud | counter] for hops, loud in _variants(example.samples, count, rng)]
        every = np.concatenate(variants)
        rows.append(every[rng.permutation(len(every))[: max(4, _ROWS // len(examples))]])
        plain.append(variants[0])
    bank = model.arrays["background"].astype(np.float32) / 512
    own = np.array([example.name for example in examples])
    folds = np.array([np.count_nonzero(own[:n] == name) % FOLDS for n, name in enumerate(own)])
    sizes = np.array([len(each) for each in rows])
    x = np.concatenate([*rows, bank])
    fold = np.concatenate([np.repeat(folds, sizes), np.arange(len(bank)) % FOLDS])
    truth = np.concatenate([np.repeat(own[:, None] == names, sizes, axis=0), np.zeros((len(bank), len(names)), bool)])
    weights = np.stack([_row_weights(model, name, own, sizes) for name in names], axis=1)
    kept = [fold != left_out for left_out in range(FOLDS + 1)]  # the last leaves nothing out
    readout, bias = _fit(
        x, np.tile(truth, len(kept)), np.concatenate([weights * k[:, None] for k in kept], axis=1).astype(np.float32)
    )
    readout, bias = readout.reshape(len(readout), len(kept), -1), bias.reshape(len(kept), -1)
    best = np.array([(each @ readout[:, f] + bias[f]).max(axis=0) for each, f in zip(plain, folds, strict=True)])
    findings = [_finding(model, name, best[:, n] > 0, examples) for n, name in enumerate(names)]
    return _with_readouts(model, findings, readout[:, -1], bias[-1]), findings


def _row_weights(model: Model, name: str, own: Floats, sizes: Floats) -> Floats:
    """Each example counts alike, however long it is. Counter-examples together count twice what examples do."""
    mine, against = own == name, (own == COUNTER + name) | (own == BACKGROUND)
    others = ~mine & ~against
    each = mine / mine.sum() + 2 * against / max(against.sum(), 1) + others / max(others.sum() / 3, mine.sum())
    sounding = model.arrays["background_effects"]
    bank = np.full(len(sounding), NEGATIVE_WEIGHT / len(sounding))
    if (effect := name.removeprefix(COUNTER)) in model.effects[: model.built_in]:  # real dogs must not become not_dog
        real = sounding[:, model.effects.index(effect)]
        bank += NEGATIVE_WEIGHT * real / max(real.sum(), 1)
    return np.concatenate([np.repeat(each / sizes, sizes.astype(int)), bank])


def _finding(model: Model, name: str, fired: Flags, examples: Sequence[Example]) -> Finding:
    mine = [(example, hit) for example, hit in zip(examples, fired, strict=True) if example.name == name]
    confused = Counter(e.name for e, hit in zip(examples, fired, strict=True) if hit and e.name != name)
    hits, heard = sum(hit for _, hit in mine), Counter[str]()
    for example, _ in mine[:10]:
        hops = next(_variants(example.samples, 1, np.random.default_rng(0)))[0]
        peak = score(model, [Memory()], [hops], last=True)[0].confidence.max(axis=0)
        heard.update(e for n, e in enumerate(model.effects[: model.built_in - 1]) if peak[n] >= model.thresholds[n])
    resembles = next((e for e, count in heard.most_common() if 2 * count > len(mine[:10]) and e != "noise"), "")
    if len(mine) < 2:
        return Finding(name, 1, np.nan, np.nan, confused, resembles, [])
    missed = [example.where for example, hit in mine if not hit]
    return Finding(
        name, len(mine), hits / max(hits + confused.total(), 1), hits / len(mine), confused, resembles, missed
    )


def _with_readouts(model: Model, findings: Sequence[Finding], readout: Floats, bias: Floats) -> Model:
    names, arrays = [finding.effect for finding in findings], dict(model.arrays)
    staying = [n for n, effect in enumerate(model.effects) if effect not in names]
    taught = [n - model.built_in for n in staying[model.built_in :]]
    # Each new effect starts as a copy of silence, whose HMMs pass a calibrated logit through unchanged.
    order = [*staying, *[model.built_in - 1] * len(names)]
    for key in ("hmm_start", "hmm_transitions", "hmm_means", "hmm_variances", "calibration", "thresholds", "enabled"):
        arrays[key] = arrays[key][..., order]
    arrays["thresholds"][len(staying) :] = 0.5
    arrays["enabled"][len(staying) :] = [not name.startswith(COUNTER) for name in names]
    arrays["effects"] = np.array([*(model.effects[n] for n in staying), *names])
    arrays["figures"] = np.concatenate([arrays["figures"][staying], [[f.recall, np.nan] for f in findings]])
    arrays["taught_weights"] = np.concatenate([model.taught_weights[:, taught], readout], axis=1, dtype=np.float32)
    arrays["taught_bias"] = np.concatenate([model.taught_bias[taught], bias], dtype=np.float32)
    return Model(arrays)
