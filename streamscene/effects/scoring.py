"""From hops to each window's confidences.

After Cai, Lu and Cai: a window of 1 s is scored by each effect's HMM. Here each HMM reads its own
effect's frame logits and is weighed against a counter-HMM, so several effects can sound at once.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamscene.arrays import joined, rowwise_product, sigmoid, unit_rows
from streamscene.effects.encoder import CONTEXT_HOPS, FRAMES_PER_HOP, FUTURE_HOPS, PAST_HOPS, Heard
from streamscene.effects.model import Model
from streamscene.features import Floats

SILENCE_DB = -72.0  # where `silence` is at even odds
SILENCE_DB_PER_LOGIT = 2.0
DIGITAL_SILENCE_DB = -105.0  # under the last bit of 16-bit audio: nothing else can be sounding
LOGIT_RANGE = 20.0
DEPTH = 1.5  # no frame is heard further below its window's peak, or the quiet round a short sound would outvote it
NOISE_GIVES_WAY = 0.5  # to whatever has a name, so that a bark in a room is labelled dog
# A hop completes the window that began this many hops before it: its own two, and the future that the head needs.
WINDOW_LAG_HOPS = 1 + FUTURE_HOPS
_NEPERS_PER_DB = math.log(10) / 10


class Windows(NamedTuple):
    """Consecutive windows of one stream."""

    confidence: Floats  # (n, effects)
    level_db: Floats  # (n,)
    features: Floats  # (n, features) of each window's first hop, for scenes
    logits: Floats  # (n, 4, effects)
    second_features: Floats  # (n, features) of its second hop, for corrections
    hop_levels_db: Floats  # (n, 2)

    def part(self, rows: slice) -> Windows:
        return Windows(*(field[rows] for field in self))


class _Hops(NamedTuple):
    """What is kept of each hop until its windows have been scored."""

    summary: Floats  # (n, 256)
    readouts: Floats  # (n, taught effects and named classes)
    level_db: Floats  # (n,)
    features: Floats  # (n, features)


class _Contexts(NamedTuple):
    """For each new hop, it and the seven before it. The window that it completes is the two before it."""

    summary: Floats  # (n, 8, 256)
    readouts: Floats  # (n, 8, readouts)
    level_db: Floats  # (n, 8)
    features: Floats  # (n, features), of that window's first hop
    second_features: Floats


def _runs(rows: Floats) -> Floats:
    """Every run of CONTEXT_HOPS rows, as overlapping views. With numpy's own helper, pushing is a tenth slower."""
    shape = (len(rows) - CONTEXT_HOPS + 1, CONTEXT_HOPS, *rows.shape[1:])
    return np.ndarray(shape, rows.dtype, rows, strides=(rows.strides[0], *rows.strides))


class Memory:
    """The last hops of one stream. Its first hop stands in for those before it, and its last for those after."""

    def __init__(self) -> None:
        self._recent: _Hops | None = None
        self._frames: Floats | None = None  # of the last hop that the head has heard
        self._too_early = WINDOW_LAG_HOPS  # windows to come that would begin before the stream

    def extend(self, hops: _Hops | None, last: bool) -> _Contexts:
        """Take new hops, if any. Give their contexts."""
        if self._recent is None:
            assert hops is not None
            self._recent = _Hops(*(np.repeat(field[:1], CONTEXT_HOPS - 1, axis=0) for field in hops))
        known = self._recent
        if hops is not None:
            known = _Hops(*map(np.concatenate, zip(known, hops, strict=True)))
        if last:
            known = _Hops(*(np.concatenate([field, np.repeat(field[-1:], FUTURE_HOPS, axis=0)]) for field in known))
        self._recent = _Hops(*(field[1 - CONTEXT_HOPS :] for field in known))
        features = known.features[PAST_HOPS - 1 : -WINDOW_LAG_HOPS]
        second = known.features[PAST_HOPS:-FUTURE_HOPS]
        return _Contexts(_runs(known.summary), _runs(known.readouts), _runs(known.level_db), features, second)

    def frames_before(self, frames: Floats) -> Floats:
        """For each hop's frames (n, 2, effects), those of the hop before it."""
        before = frames[:1] if self._frames is None else self._frames
        self._frames = frames[-1:]
        return np.concatenate([before, frames[:-1]])

    def inside(self, windows: Windows) -> Windows:
        """The new windows, but for those that would begin before the stream."""
        if not self._too_early:
            return windows
        skipped = min(self._too_early, len(windows.level_db))
        self._too_early -= skipped
        return windows.part(slice(skipped, None))


def score(model: Model, memory: Memory, hops: Floats, last: bool = False) -> Windows:
    """The windows that one stream's new hops complete. With `last`, there need be no new hop."""
    new = _kept(model, model.encoder.hear(hops)) if len(hops) else None
    return _score_kept(model, memory, new, last)


def score_whole(model: Model, hops: Floats) -> Windows:
    """The windows of a recording that is all there."""
    return score(model, Memory(), hops, last=True)


def score_heard(model: Model, heard: Heard) -> Windows:
    """The same, when the trunk has already heard it."""
    return _score_kept(model, Memory(), _kept(model, heard), last=True)


def _score_kept(model: Model, memory: Memory, hops: _Hops | None, last: bool) -> Windows:
    context = memory.extend(hops, last)
    frames = model.encoder.logits(context.summary, context.level_db)
    return memory.inside(_windows(model, context, memory.frames_before(frames), frames))


def score_together(model: Model, memories: Sequence[Memory], hops: Sequence[Floats]) -> list[Windows]:
    """What `score` gives for each of several streams, with one call of the encoder for all."""
    every = _kept(model, model.encoder.hear(joined(hops)))
    streams = list(zip(memories, _slices(hops), strict=True))
    each = [memory.extend(_Hops(*(field[rows] for field in every)), last=False) for memory, rows in streams]
    context = _Contexts(*map(joined, zip(*each, strict=True)))
    frames = model.encoder.logits(context.summary, context.level_db)
    before = joined([memory.frames_before(frames[rows]) for memory, rows in streams])
    windows = _windows(model, context, before, frames)
    return [memory.inside(windows.part(rows)) for memory, rows in streams]


def _windows(model: Model, context: _Contexts, first_hop: Floats, second_hop: Floats) -> Windows:
    """A window for each context, given the head's logits for its two hops."""
    logits = _window_logits(model, first_hop, second_hop, context)
    hop_levels_db = context.level_db[:, PAST_HOPS - 1 : PAST_HOPS + 1]
    level_db = mean_power_db(hop_levels_db[:, 0], hop_levels_db[:, 1])
    confidence = confidences(model, logits, level_db)
    return Windows(confidence, level_db, context.features, logits, context.second_features, hop_levels_db)


def mean_power_db(a_db: Floats, b_db: Floats) -> Floats:
    return (np.logaddexp(a_db * _NEPERS_PER_DB, b_db * _NEPERS_PER_DB) - math.log(2)) / _NEPERS_PER_DB


def _readouts(model: Model, heard: Heard) -> Floats:
    """Each hop's logit for the taught effects, and then for the named classes."""
    logits = np.empty((len(heard.level_db), len(model.effects) - model.built_in), np.float32)
    taught = len(model.taught_bias)
    if taught:
        logits[:, :taught] = rowwise_product(unit_rows(heard.embedding), model.taught_weights) + model.taught_bias
    if model.named:
        each = rowwise_product(np.square(heard.embedding), model.named.weights) + model.named.bias
        logits[:, taught:] = np.maximum.reduceat(each, model.named.first_columns, axis=1)
    return logits


def _kept(model: Model, heard: Heard) -> _Hops:
    features = np.concatenate([heard.embedding, heard.quiet_spectrum], axis=1)
    return _Hops(heard.summary, _readouts(model, heard), heard.level_db, features)


def _window_logits(model: Model, first_hop: Floats, second_hop: Floats, context: _Contexts) -> Floats:
    """Every effect's logit in the four frames (n, 4, effects) of each window, given the head's for its two hops."""
    logits = np.empty((len(first_hop), 2 * FRAMES_PER_HOP, len(model.effects)), np.float32)
    logits[:, :FRAMES_PER_HOP, : model.silence] = first_hop
    logits[:, FRAMES_PER_HOP:, : model.silence] = second_hop
    levels_db = context.level_db[:, PAST_HOPS - 1 : PAST_HOPS + 1].repeat(FRAMES_PER_HOP, axis=1)
    logits[:, :, model.silence] = (SILENCE_DB - levels_db) / SILENCE_DB_PER_LOGIT
    taught = len(model.taught_bias)
    if taught:
        # A readout knows only whole hops, so a frame takes the mean of its own hop and the nearer neighbour.
        near = context.readouts[:, PAST_HOPS - 2 :, :taught]
        between = (near[:, :-1] + near[:, 1:]) / 2
        logits[:, :, model.built_in : model.built_in + taught] = between[:, [0, 1, 1, 2]]
    if model.named:  # a class is in a window if it is in either hop
        in_either = context.readouts[:, PAST_HOPS - 1 : PAST_HOPS + 1, taught:].max(axis=1, keepdims=True)
        logits[:, :, model.built_in + taught :] = in_either
    return logits


def observations(logits: Floats, learned: int) -> Floats:
    """What the HMMs read (n, 4, effects). The first `learned` effects are the encoder's own."""
    seen = np.minimum(np.maximum(logits, -LOGIT_RANGE), LOGIT_RANGE)
    own = seen[:, :, :learned]
    np.maximum(own, own.max(axis=1, keepdims=True) - DEPTH, out=own)
    return seen


def likelihood_ratios(model: Model, logits: Floats) -> Floats:
    """Each effect's log likelihood ratio (n, effects), HMM against counter-HMM, of logits (n, 4, effects)."""
    seen, effects = observations(logits, model.silence), logits.shape[2]
    both = model.hmms.log_likelihood(np.concatenate([seen, seen], axis=2))  # the effects' HMMs, then their counters
    return both[:, :effects] - both[:, effects:]


def confidences(model: Model, logits: Floats, level_db: Floats) -> Floats:
    confidence = sigmoid(likelihood_ratios(model, logits) * model.calibration.slope + model.calibration.offset)
    background = confidence[:, model.noise] * (1 - confidence[:, model.silence])
    confidence[:, model.noise] = 0
    strongest = confidence[:, : model.silence].max(axis=1)
    confidence[:, model.noise] = background * (1 - NOISE_GIVES_WAY * strongest)
    nothing = level_db < DIGITAL_SILENCE_DB
    if nothing.any():
        confidence[nothing] = 0
        confidence[nothing, model.silence] = 1
    return confidence


def _slices(parts: Sequence[Floats]) -> list[slice]:
    """Where each part lies once they are joined."""
    slices, start = [], 0
    for part in parts:
        slices.append(slice(start, start + len(part)))
        start += len(part)
    return slices
