"""What the student should say of each take: for every effect and frame, a probability, or NaN for unknown.

A label counts where its recording sounds. The rest is model-labelled, by the mean of up to three opinions: the
teacher's own scores, a readout of its embedding fitted to our labels, and the co-teacher's. Each errs in its own way,
so their mean is better than any of them.
"""

import re
from collections.abc import Sequence

import numpy as np
import torch
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.special import expit
from torch.nn import functional

from streamscene.effects.encoder import FRAMES_PER_HOP
from training import vocabulary
from training.takes import FILLS_TIME, Arrays, Take
from training.teacher import Teacher
from training.vocabulary import EFFECTS, INDEX

SHARPNESS = 1.3
WEAK_HINT_LOGIT = 2.0
_NO_CLASS_LOGIT = -6.0
_USUAL_SHYNESS = 1.5
_SHYNESS = {"speech": 0.0, "music": 0.0, "traffic": 2.5}
_READOUT_STEPS = 500
_READOUT_DECAY = 0.002
_FEWEST_GROUPS = 4  # of an effect, for a readout to be fitted to it
_LASTING_WINDOWS = 9


def _columns(effects: Sequence[str]) -> list[int]:
    return [INDEX[effect] for effect in effects if effect in INDEX]


def rows_of(take: Take) -> slice:
    """Its hops and the silent one after them, which is also its windows."""
    return slice(take.first_hop, take.first_hop + take.hops + 1)


def teacher_logits(class_logits: np.ndarray, teacher: Teacher) -> np.ndarray:
    """Each effect's best class (n, effects). The teacher is shy of most, so they are raised."""
    logits = np.full((len(class_logits), len(EFFECTS)), _NO_CLASS_LOGIT, np.float32)
    for n, classes in enumerate(teacher.classes):
        if classes:
            logits[:, n] = class_logits[:, classes].max(axis=1) + _SHYNESS.get(EFFECTS[n], _USUAL_SHYNESS)
    return logits


def _by_frame(windows: np.ndarray) -> np.ndarray:
    """Values (hops, 2, effects) of windows (hops + 1, effects): each frame lies in two, and nearer one's middle."""
    before, after = windows[:-1], windows[1:]
    return np.stack([0.7 * before + 0.3 * after, 0.3 * before + 0.7 * after], axis=1)


def _labelled(take: Take, sounding: np.ndarray, opinion: np.ndarray) -> np.ndarray:
    """The label where the recording sounds. Other effects are absent, unless they may well lie behind it."""
    recording, labels = take.recording, take.recording.effects
    doubt = np.full(len(EFFECTS), 2.5 if recording.origin in ("corpus", "synthetic") else 1.0)
    doubt[_columns(["speech", "music", "birds"])] = 0.0
    if recording.label == "music":
        doubt[:] = np.inf  # a singer is not speech, nor a drum a knock
    elif recording.label == "speech":
        doubt[INDEX["speech"]] = np.inf
    elif recording.label == "noise" and recording.origin != "synthetic":
        doubt[_columns(["birds", "wind", "traffic", "crickets", "dishes", "footsteps", "water"])] = -1.0
    elif recording.origin == "synthetic":
        doubt[:] = np.inf
    heard = maximum_filter1d(opinion[:-1], 3, axis=0) > doubt
    targets = np.repeat(np.where(heard, np.nan, 0.0)[:, None], FRAMES_PER_HOP, axis=1)
    if set(labels) & {"toilet_flush", "rain", "sea_waves"}:
        targets[:, :, INDEX["water"]] = 0
    targets[:, :, _columns(recording.undecided)] = np.nan
    present = np.ones_like(sounding) if recording.label in FILLS_TIME else sounding
    targets[:, :, _columns(labels)] = present[:, :, None]
    return targets


def _unlabelled(take: Take, sounding: np.ndarray, opinion: np.ndarray) -> np.ndarray:
    opinion = opinion.copy()
    for pattern, effects in vocabulary.WEAK_HINTS.items():
        if re.search(pattern, take.recording.hint):
            opinion[:, _columns(effects)] += WEAK_HINT_LOGIT
    lasting = _columns([*vocabulary.STEADY, "water", "toilet_flush", "music"])
    opinion[:, lasting] = uniform_filter1d(opinion[:, lasting], _LASTING_WINDOWS, axis=0)
    targets = _by_frame(expit(SHARPNESS * opinion)) * sounding[:, :, None]
    targets[:, :, INDEX["alarm"]] = targets[:, :, _columns(["alarm", "smoke_alarm"])].max(axis=2)
    # To the teacher these are all water too. Here one sound has one name.
    targets[:, :, INDEX["water"]] *= 1 - targets[:, :, _columns(["toilet_flush", "rain", "sea_waves"])].max(axis=2)
    targets[:, :, INDEX["noise"]] = np.nan
    return targets


def is_believed(take: Take, own_logits: np.ndarray) -> bool:
    """A label from a hint or a file's name is dropped if the teacher finds no trace of it."""
    recording = take.recording
    if recording.origin == "pool" and recording.label:
        return own_logits[:, INDEX[recording.label]].max() > -3
    return bool(recording.label)


def _readout(takes: Sequence[Take], arrays: Arrays, own: np.ndarray) -> np.ndarray:
    """The teacher's logits (n, effects), corrected by a linear readout of its embedding that is fitted to labels."""
    windows, truths, weights, groups = [], [], [], [set() for _ in EFFECTS]
    for take in takes:
        rows = rows_of(take)
        if is_believed(take, own[rows]) and take.hops > 1:
            frames = _labelled(take, arrays.sounding[rows][:-1], own[rows])
            truths.append(np.maximum(frames[:-1, 1], frames[1:, 0]))  # the middle of each whole window
            windows.append(np.arange(rows.start + 1, rows.stop - 1))
            weights.append(np.full(take.hops - 1, 1 / max(take.hops, 8)))
            for n in _columns(take.recording.effects):
                groups[n].add(take.recording.group)
    windows, truth = np.concatenate(windows), torch.tensor(np.concatenate(truths), dtype=torch.float32)
    odds, rng = np.concatenate(weights), np.random.default_rng(0)
    weight = torch.zeros(arrays.embeddings.shape[1], len(EFFECTS), requires_grad=True)
    bias = torch.zeros(len(EFFECTS), requires_grad=True)
    optimiser = torch.optim.Adam([{"params": [weight], "lr": 5e-3}, {"params": [bias], "lr": 2e-2}])
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.01, _READOUT_STEPS)
    for some in rng.choice(len(windows), (_READOUT_STEPS, 2048), p=odds / odds.sum()):
        embeddings = torch.from_numpy(arrays.embeddings[windows[some]]).float()
        logits = torch.from_numpy(own[windows[some]]) + embeddings @ weight + bias
        known, wanted = ~truth[some].isnan(), truth[some].nan_to_num()
        loss = functional.binary_cross_entropy_with_logits(logits, wanted, known * (1 + 2 * wanted), reduction="sum")
        optimiser.zero_grad()
        (loss / len(some) + _READOUT_DECAY * weight.square().sum()).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        correction = torch.cat([part.float() @ weight + bias for part in torch.tensor(arrays.embeddings).split(2**14)])
    fitted = np.array([len(found) >= _FEWEST_GROUPS for found in groups])
    return own + np.where(fitted, correction.numpy(), 0)


def opinions(takes: Sequence[Take], arrays: Arrays, own: np.ndarray, co_teacher: bool) -> np.ndarray:
    """The teachers' mean logit (n, effects) in every window. `own` is from `teacher_logits`."""
    each = [own, _readout(takes, arrays, own)]
    if co_teacher:
        each.append(np.clip(arrays.second_opinion.astype(np.float32), -12, 8))
    return sum(each) / len(each)


def frame_targets(takes: Sequence[Take], arrays: Arrays, own: np.ndarray, opinion: np.ndarray) -> np.ndarray:
    """Targets (n, 2, effects) for the hops of these takes."""
    targets = np.zeros((len(own), FRAMES_PER_HOP, len(EFFECTS)), np.float16)
    for take in takes:
        rows = rows_of(take)
        describe = _labelled if is_believed(take, own[rows]) else _unlabelled
        targets[rows][:-1] = describe(take, arrays.sounding[rows][:-1], opinion[rows])
    return targets
