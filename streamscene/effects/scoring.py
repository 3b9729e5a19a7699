"""From hops to each window's confidences, and from confidences to effects that start and end.

After Cai, Lu and Cai: a window of 1 s is scored by each effect's HMM. Here each HMM reads its own
effect's frame logits and is weighed against a counter-HMM, so several effects can sound at once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamscene.arrays import sigmoid, unit_rows
from streamscene.effects.encoder import CONTEXT_HOPS, FUTURE_HOPS, PAST_HOPS
from streamscene.effects.model import Model
from streamscene.features import Floats

SILENCE_DB = -72.0  # where `silence` is at even odds
DIGITAL_SILENCE_DB = -105.0  # under the last bit of 16-bit audio: nothing else can be sounding
LOGIT_RANGE = 20.0
DEPTH = 1.5  # no frame is heard further below its window's peak, or the quiet round a short sound would outvote it


class Windows(NamedTuple):
    """Consecutive windows of one stream."""

    confidence: Floats  # (n, effects)
    level_db: Floats  # (n,)
    features: Floats  # (n, features) of each window's first hop, for scenes
    logits: Floats  # (n, 4, effects)


class Memory:
    """The last hops of one stream: what its next windows need as context."""

    def __init__(self) -> None:
        self.hops: Floats | None = None  # summaries, taught effects' logits and the level, side by side
        self.features: Floats | None = None  # of the hops that no window has begun with yet
        self.frames: Floats | None = None  # of the last hop that the head has heard

    def contexts(self, hops: Floats, features: Floats, last: bool) -> Floats:
        """Take new hops; give the context (n, 8, columns) of each hop whose future is now known."""
        before = np.repeat(hops[:1], PAST_HOPS, axis=0) if self.hops is None else self.hops
        known = np.concatenate([before, hops])
        if last:
            known = np.concatenate([known, np.repeat(known[-1:], FUTURE_HOPS, axis=0)])
        self.hops = known[1 - CONTEXT_HOPS :].copy()
        self.features = features if self.features is None else np.concatenate([self.features, features])
        shape = (max(0, len(known) - CONTEXT_HOPS + 1), CONTEXT_HOPS, known.shape[1])
        return np.ndarray(shape, known.dtype, known, 0, (known.strides[0], *known.strides))  # overlapping views

    def windows(self, frames: Floats) -> tuple[Floats, Floats]:
        """Take new hops' frames (n, 2, columns); give the frames and the features of the windows they complete."""
        assert self.features is not None
        frames = frames if self.frames is None else np.concatenate([self.frames, frames])
        count = max(0, len(frames) - 1)
        features, self.features, self.frames = self.features[:count], self.features[count:].copy(), frames[-1:].copy()
        return np.concatenate([frames[:-1], frames[1:]], axis=1), features


def score(model: Model, memories: Sequence[Memory], hops: Sequence[Floats], last: bool = False) -> list[Windows]:
    """The windows that new hops complete in several streams, computed together."""
    columns, features = _heard(model, _joined(hops), memories[0])
    contexts = [m.contexts(columns[at], features[at], last) for m, at in zip(memories, _slices(hops), strict=True)]
    frames = _frames(model, _joined(contexts))
    windows = [memory.windows(frames[at]) for memory, at in zip(memories, _slices(contexts), strict=True)]
    each = [of_stream for of_stream, _ in windows]
    observed = _joined(each)
    logits, levels_db = observed[:, :, :-1], observed[:, :, -1]
    level_db = np.logaddexp(levels_db[:, 0] * 0.23026, levels_db[:, -1] * 0.23026) / 0.23026 - 3.0103
    confidence = confidences(model, logits, level_db)
    return [
        Windows(confidence[at], level_db[at], of_stream, logits[at])
        for (_, of_stream), at in zip(windows, _slices(each), strict=True)
    ]


def taught_logits(model: Model, embeddings: Floats) -> Floats:
    """Each hop's logit (n, taught effects). Rows are multiplied one by one, so blocks cannot change a bit."""
    return np.matmul(unit_rows(embeddings)[:, None], model.taught_weights)[:, 0] + model.taught_bias


def _heard(model: Model, hops: Floats, memory: Memory) -> tuple[Floats, Floats]:
    """For each hop, what `Memory` keeps of it."""
    if not len(hops):  # the end of a stream, which has had hops before
        assert memory.hops is not None and memory.features is not None
        return memory.hops[:0], memory.features[:0]
    heard = model.encoder.hear(hops)
    taught = [taught_logits(model, heard.embedding)] if len(model.taught_bias) else []
    columns = np.concatenate([heard.summary, *taught, heard.level_db[:, None]], axis=1)
    return columns, np.concatenate([heard.embedding, heard.quiet_spectrum], axis=1)


def _frames(model: Model, contexts: Floats) -> Floats:
    """Every effect's logit and then the level (n, 2, effects + 1), for the middle hop of each context."""
    summary = contexts.shape[2] - len(model.taught_bias) - 1
    frames = np.empty((len(contexts), 2, len(model.effects) + 1), np.float32)
    if len(contexts):
        frames[:, :, : model.built_in - 1] = model.encoder.logits(contexts[:, :, :summary], contexts[:, :, -1])
    frames[:, :, -1] = contexts[:, PAST_HOPS, -1:]
    frames[:, :, model.built_in - 1] = (SILENCE_DB - frames[:, :, -1]) / 2
    if len(model.taught_bias):
        near = contexts[:, PAST_HOPS - 1 : PAST_HOPS + 2, summary:-1]
        frames[:, :, model.built_in : -1] = (near[:, :-1] + near[:, 1:]) / 2
    return frames


def observations(logits: Floats, learned: int) -> Floats:
    """What the HMMs read (n, 4, effects). The first `learned` effects are the encoder's own."""
    seen = np.minimum(np.maximum(logits, -LOGIT_RANGE), LOGIT_RANGE)
    own = seen[:, :, :learned]
    np.maximum(own, own.max(axis=1, keepdims=True) - DEPTH, out=own)
    return seen


def likelihood_ratios(model: Model, logits: Floats) -> Floats:
    """Each effect's log likelihood ratio (n, effects), HMM against counter-HMM, of logits (n, 4, effects)."""
    seen = observations(logits, model.built_in - 1)
    both = model.hmms.log_likelihood(np.concatenate([seen, seen], axis=2))
    return both[:, : logits.shape[2]] - both[:, logits.shape[2] :]


def confidences(model: Model, logits: Floats, level_db: Floats) -> Floats:
    ratios = likelihood_ratios(model, logits)
    confidence = sigmoid(ratios * model.calibration[0] + model.calibration[1])
    silence, noise = model.built_in - 1, model.effects.index("noise")
    background = confidence[:, noise] * (1 - confidence[:, silence])
    confidence[:, noise] = 0  # it gives way to whatever has a name, so that a bark in a room is labelled dog
    confidence[:, noise] = background * (1 - confidence[:, :silence].max(axis=1) / 2)
    nothing = level_db < DIGITAL_SILENCE_DB
    if nothing.any():
        confidence[nothing] = np.arange(len(model.effects)) == silence
    return confidence


def _joined(parts: Sequence[Floats]) -> Floats:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _slices(parts: Sequence[Floats]) -> list[slice]:
    at = 0
    return [slice(at, at := at + len(part)) for part in parts]
