"""The recordings that training may hear, and what is known of each."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from training import vocabulary
from training.synthetic import MAKERS

TUNING_FOLD = 3
REPORTING_FOLD = 4
TICK_SAMPLES = 800
_SOUNDING_DB = -25.0  # against the loudest tick
_LONGEST_PAUSE_TICKS = 20
_DECAY_TICKS = 8
_ROOM_SAMPLES = 16_000


class Recording(NamedTuple):
    file: str  # empty for sound that is synthesised
    label: str  # an effect, another class, or empty
    hint: str  # a pool clip's folder and hint, or a corpus clip's detail
    group: str
    origin: str  # corpus, pool, further or synthetic
    fold: int  # 0 outside the corpus, unless a further source is held out as 3 or 4
    open: bool  # its licence allows commercial use

    @property
    def effects(self) -> list[str]:
        """Its label, and what follows from that."""
        if self.label == "smoke_alarm":
            return [self.label, "alarm"]
        if self.label == "noise" and self.hint in vocabulary.AMBIENCE:
            return [self.label, vocabulary.AMBIENCE[self.hint]]
        return [self.label]

    @property
    def undecided(self) -> list[str]:
        """The effects that its label says nothing about."""
        if self.label == "smoke_alarm":
            return []
        found = [other for effect in self.effects for other in vocabulary.UNDECIDED.get(effect, [])]
        if self.label == "noise":
            return found + vocabulary.AMBIENCE_MAY_HOLD.get(self.hint, [])
        if self.label in vocabulary.STEADY:
            return [*found, "noise"]
        return found


def rows(folder: Path) -> Iterator[dict[str, str]]:
    with open(folder / "manifest.csv", newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            yield row | {"file": str(folder / row["path"])}


def read(file: str) -> np.ndarray:
    return soundfile.read(file, dtype="float32")[0]


def tick_powers(samples: np.ndarray) -> np.ndarray:
    return np.square(np.pad(samples, (0, -len(samples) % TICK_SAMPLES)).reshape(-1, TICK_SAMPLES)).mean(axis=1)


def loud_ticks(power: np.ndarray) -> np.ndarray:
    return np.flatnonzero(power >= power.max() * 10 ** (_SOUNDING_DB / 10))


def sounding_ticks(samples: np.ndarray) -> np.ndarray:
    """Whether each tick sounds, short pauses included."""
    power = tick_powers(samples)
    loud = loud_ticks(power)
    sounding = np.zeros(len(power), bool)
    for run in np.split(loud, np.flatnonzero(np.diff(loud) > _LONGEST_PAUSE_TICKS) + 1):
        sounding[run[0] : run[-1] + 1] = True
    return sounding


def trimmed(samples: np.ndarray) -> np.ndarray:
    """The samples without their silent ends, at unit power where they sound."""
    samples = samples - samples.mean()
    power = tick_powers(samples)
    loud = loud_ticks(power)
    kept = samples[loud[0] * TICK_SAMPLES : (loud[-1] + _DECAY_TICKS) * TICK_SAMPLES]
    return (kept / np.sqrt(power[loud].mean() + 1e-12)).astype(np.float32)


def _label_by_hint(hint: str) -> str:
    for pattern, effect in vocabulary.HINTS.items():
        if re.search(pattern, hint):
            return effect
    return ""


def recording_of(row: dict[str, str], origin: str) -> Recording:
    if origin == "pool":
        group = row["path"].split("/")[1]
        hint = f"{group}/{row['hint']}"
        label = _label_by_hint(hint)
    else:
        group, hint, label = row["group"], row.get("detail", ""), row["label"]
    is_open = bool(re.fullmatch(vocabulary.OPEN_LICENCES, row["licence"]))
    label = vocabulary.RENAMED.get(label, label)
    return Recording(row["file"], label, hint, group, origin, int(row.get("fold", 0)), is_open)


def listed(shared: Path, further: Sequence[Path]) -> list[Recording]:
    """Every recording, room responses and the reporting fold included."""
    folders = [("corpus", shared / "corpus"), ("pool", shared / "pool"), *(("further", one) for one in further)]
    return [recording_of(row, origin) for origin, folder in folders for row in rows(folder)]


def for_training(shared: Path, further: Sequence[Path]) -> list[Recording]:
    found = [one for one in listed(shared, further) if one.fold != REPORTING_FOLD and one.label != "rir"]
    for label, maker in MAKERS.items():
        for n in range(maker.count):
            found.append(Recording("", label, "", f"synthetic-{n % 8}", "synthetic", 0, True))
    return found


def room_response(recording: Recording) -> np.ndarray:
    samples = read(recording.file)
    response = samples[np.abs(samples).argmax() :][:_ROOM_SAMPLES]
    return response / np.linalg.norm(response)
