"""Audio for tests: real clips from the corpus's training folds, and synthesised sound."""

import csv
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import soundfile

from streamscene.audio import synth

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
RATE = 16_000
TYPICAL = {"dog": 3, "gunshot": 9}  # label: which of its clips is a plain, clear one, where the first is not


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def program(name):
    path = shutil.which(name, path=f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin")
    need(path, name)
    return path


@cache
def _rows(folds):
    with open(SHARED / "corpus/manifest.csv", newline="", encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if row["fold"] in folds]


def clips(label, detail="", folds="12"):
    need((SHARED / "corpus").is_dir(), "../shared/corpus")
    rows = [row for row in _rows(folds) if row["label"] == label and detail in row["detail"]]
    return [SHARED / "corpus" / row["path"] for row in rows]


def field(prefix):
    """Real, unmixed recordings, which no model was trained on."""
    need((SHARED / "field").is_dir(), "../shared/field")
    return sorted((SHARED / "field").glob(f"{prefix}*.opus"))


def real(label, seconds=None, level=0.05, detail="", n=None):
    """A clip from where it starts to sound, repeated or cut to a length."""
    samples = soundfile.read(clips(label, detail)[TYPICAL.get(label, 0) if n is None else n], dtype="float32")[0]
    loud = np.flatnonzero(np.abs(samples) > 0.1 * np.abs(samples).max())
    samples = samples[loud[0] : loud[-1] + 800]
    samples = samples if seconds is None else np.resize(samples, round(seconds * RATE))
    return samples * np.float32(level / samples.std())


def room(seconds, *sounds, level=0.001):
    """Quiet noise with (start, samples) in it."""
    noise = synth.coloured_noise(seconds, 1.5, np.random.default_rng(0))
    return (level * noise + synth.placed(seconds, sounds)).astype(np.float32)


def programme(letters, seconds=20):
    """A scene for each letter: Music, Siren, smoke Alarm, or Quiet."""
    makers = {
        "M": lambda: synth.tune(seconds, np.random.default_rng(1)),
        "S": lambda: synth.siren(seconds),
        "A": lambda: synth.smoke_alarm(seconds),
        "Q": lambda: np.zeros(1),
    }
    return room(seconds * len(letters), *((n * seconds, 0.1 * makers[letter]()) for n, letter in enumerate(letters)))


def wav(path, samples, rate=RATE):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, "PCM_16")
    return path


def ffmpeg(*args):
    subprocess.run([program("ffmpeg"), "-v", "error", "-y", *map(str, args)], check=True, stdin=subprocess.DEVNULL)
    return args[-1]


def of(events, type, **fields):
    """The events of a type, JSON or dataclasses, with these values."""

    def get(event, key):
        return event.get(key) if isinstance(event, dict) else getattr(event, key, None)

    return [e for e in events if get(e, "type") == type and all(get(e, k) == v for k, v in fields.items())]
