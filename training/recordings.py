"""The training recordings, with a target for every effect in every 50 ms: 1, 0, or NaN for unknown."""

import csv
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from scipy.ndimage import maximum_filter1d

from training import vocabulary as words
from training.network import mel
from training.synthetic import MAKERS
from training.teacher import Teacher
from training.vocabulary import EFFECTS, INDEX

TICK = 800  # samples
TICKS_PER_HOP = 10


@dataclass
class Recording:
    samples: np.ndarray  # at unit power where it sounds, cut to where it sounds
    targets: np.ndarray
    label: str  # an effect, another class, or "" for unlabelled
    group: str
    origin: str  # corpus, pool, extra or synthetic
    fold: int  # 1 to 3 in the corpus. Further sources: 0, 3 to tune on, 4 never trained on


def extra_fold(row: dict[str, str]) -> int:
    """A fifth of the further sources are left out of every run, and another fifth out of the tuning run.

    A source is a whole repository, unless its manifest names the original recordings as groups.
    """
    return [0, 0, 0, 3, 4][zlib.crc32((row.get("group") or row["source"]).encode()) % 5]


def rows(folder: Path) -> Iterator[dict[str, str]]:
    with open(folder / "manifest.csv", newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            yield row | {"file": str(folder / row["path"])}


def trimmed(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The samples without their silent ends, and whether each tick sounds, short pauses included."""
    samples = np.pad(samples - samples.mean(), (0, -len(samples) % TICK))
    power = np.square(samples.reshape(-1, TICK)).mean(1)
    loud = np.flatnonzero(power >= power.max() * 10**-2.5)
    sounding = np.zeros(len(power), bool)
    for run in np.split(loud, np.flatnonzero(np.diff(loud) > 20) + 1):
        sounding[run[0] : run[-1] + 1] = True
    first, last = loud[0], loud[-1] + 8
    unit = samples[first * TICK : last * TICK] / np.sqrt(power[loud].mean() + 1e-12)
    return unit.astype(np.float32), sounding[first:last]


def teacher_scores(teacher: Teacher, samples: np.ndarray) -> np.ndarray:
    """The teacher's score (ticks, effects), as the mean of the two windows that hold each tick."""
    bands = mel(np.pad(samples, (8000, 8000 + -len(samples) % 8000)))
    scores = teacher.effects(teacher.embeddings(np.concatenate([bands[:-1], bands[1:]], 1)))
    return np.repeat((scores[:-1] + scores[1:]) / 2, TICKS_PER_HOP, 0)[: len(samples) // TICK]


def labelled_targets(label: str, detail: str, sounding: np.ndarray, scores: np.ndarray, sure: bool) -> np.ndarray:
    """The label where the recording sounds. Other effects are absent, unless the teacher hears them."""
    doubt = np.full(len(EFFECTS), 0.7 if sure else 0.3)
    doubt[[INDEX[effect] for effect in words.BACKGROUND]] = 0.03 if label == "noise" else 0.15
    doubt[[INDEX["speech"], INDEX["music"]]] = {"music": 2, "noise": 0.9, "speech": 0.3}.get(label, 0.5)
    targets = np.where(maximum_filter1d(scores, 21, axis=0) > doubt, np.nan, 0)
    labels = [label, *["alarm"] * (label == "smoke_alarm")]
    if label == "noise" and detail in words.AMBIENCE:
        labels.append(words.AMBIENCE[detail])
    for effect in labels:
        targets[:, [INDEX[other] for other in words.UNDECIDED.get(effect, [])]] = np.nan
    if label in words.STEADY:
        targets[:, INDEX["noise"]] = np.nan
    for effect in set(labels) & set(INDEX):
        targets[:, INDEX[effect]] = 1 if label in ("noise", "music") else np.where(sounding, 1, 0)
    return targets


def mined_targets(hint: str, sounding: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Model-made labels: present where the teacher is sure, absent where it hears no trace."""
    bar = np.full(len(EFFECTS), 0.55)
    bar[[INDEX["speech"], INDEX["music"]]] = 0.85
    targets = np.where(scores.max(0) > 0.04, np.nan, np.zeros_like(scores))
    for pattern, effects in words.WEAK_HINTS.items():
        if re.search(pattern, hint):
            columns = [INDEX[effect] for effect in effects]
            bar[columns], targets[:, columns] = 0.15, np.nan
    targets[:, [INDEX[effect] for effect in ("noise", "washing_machine")]] = np.nan
    targets[(scores.max(0) > bar) & (scores > bar / 2) & sounding[:, None]] = 1
    targets[targets[:, INDEX["smoke_alarm"]] == 1, INDEX["alarm"]] = 1
    return targets


def recording(teacher: Teacher, samples: np.ndarray, row: dict[str, str], origin: str, fold: int) -> Recording:
    samples, sounding = trimmed(samples)
    scores = teacher_scores(teacher, samples)
    hint = f"{row['path'].split('/')[1]}/{row['hint']}" if origin == "pool" else ""
    label = row.get("label") or next((effect for text, effect in words.HINTS.items() if re.search(text, hint)), "")
    label = words.RENAMED.get(label, label)
    if origin == "pool" and label and scores[:, INDEX[label]].max() < 0.01:
        label = ""  # a hint that the teacher finds no trace of
    if label:
        targets = labelled_targets(label, row.get("detail", ""), sounding, scores, origin in ("corpus", "synthetic"))
    else:
        targets = mined_targets(hint, sounding, scores)
    group = row.get("group") or (hint.split("/")[0] or row["source"])
    return Recording(samples, targets.astype(np.float16), label, group, origin, fold)


def load(shared: Path, extras: list[Path], teacher: Teacher) -> tuple[list[Recording], list[tuple[int, np.ndarray]]]:
    """Recordings, and room responses with their folds. The corpus's fold 4 is never read."""
    recordings, rooms = [], []
    for origin, folder in [("corpus", shared / "corpus"), ("pool", shared / "pool"), *(("extra", e) for e in extras)]:
        for row in rows(folder):
            fold = extra_fold(row) if origin == "extra" else int(row.get("fold", 0))
            if fold == 4:
                continue
            samples = soundfile.read(row["file"], dtype="float32")[0]
            if row.get("label") == "rir":
                rooms.append((fold, samples[np.abs(samples).argmax() :][:16_000]))
            elif len(samples) > 1600 and samples.std() > 1e-5:
                recordings.append(recording(teacher, samples, row, origin, fold))
    rng = np.random.default_rng(0)
    for label, make in MAKERS.items():
        for n in range(20 if label == "noise" else 200):
            row = {"label": label, "group": f"synthetic-{n % 4}"}
            recordings.append(recording(teacher, make(rng).astype(np.float32), row, "synthetic", 0))
    return recordings, rooms
