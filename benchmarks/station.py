"""Made-up broadcasts from real sound, with known airings in them."""

import csv
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import SHARED
from streamscene.audio.read import mono_blocks

RATE = 16_000
LEVEL = 0.05
_PROCESSOR = (
    "highpass=150,equalizer=f=400:t=o:w=1.5:g=-8,equalizer=f=2500:t=o:w=1.5:g=8,"
    "acompressor=threshold=0.01:ratio=8:attack=5:release=80:makeup=6"
)
CHAINS = {  # FFmpeg's options, and a file name
    "MP3, 48 kbit/s": "-ar 44100 -ac 2 -b:a 48k air.mp3",
    "AAC, 48 kbit/s": "-ar 44100 -ac 2 -b:a 48k -aac_coder fast air.m4a",
    "equalised and compressed": f"-af {_PROCESSOR} air.wav",
    "equalised, compressed, MP3": f"-af {_PROCESSOR} -ar 44100 -ac 2 -b:a 48k air.mp3",
}


class Recording(NamedTuple):
    group: str  # one speaker, artist or original recording
    samples: np.ndarray


class Airing(NamedTuple):
    name: str
    start_s: float
    end_s: float
    partial: bool = False


def load(path: Path) -> np.ndarray:
    return np.concatenate([block.ravel() for block in mono_blocks(path)])


def levelled(samples: np.ndarray) -> np.ndarray:
    return (samples * (LEVEL / max(samples.std(), 1e-6))).astype(np.float32)


@cache
def corpus(label: str, folds: tuple[int, ...]) -> list[Recording]:
    with open(SHARED / "corpus/manifest.csv", newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["label"] == label and int(row["fold"]) in folds]
    return [Recording(row["group"], levelled(load(SHARED / "corpus" / row["path"]))) for row in rows]


def unlabelled() -> Iterator[np.ndarray]:
    """The pool and the field recordings: ten hours. The songs are left out, since the corpus has parts of two."""
    for folder in ("field/places", "field/radio", "pool"):
        yield from map(load, sorted((SHARED / folder).rglob("*.opus")))


def excerpt(samples: np.ndarray, seconds: float, rng: np.random.Generator) -> np.ndarray:
    """A stretch that is not a pause, at the usual level."""
    count = round(seconds * RATE)
    tries = [samples[at : at + count] for at in rng.integers(0, len(samples) - count + 1, 20)]
    return levelled(next((piece for piece in tries if piece.std() > LEVEL / 2), tries[0]))


def through(chain: str, samples: np.ndarray) -> np.ndarray:
    *options, name = CHAINS[chain].split()
    with tempfile.TemporaryDirectory() as folder:
        command = ["ffmpeg", "-v", "error", "-f", "f32le", "-ar", str(RATE), "-i", "-", *options, Path(folder, name)]
        subprocess.run(command, input=samples.astype("<f4").tobytes(), check=True)
        return load(Path(folder, name))


def aired(pieces: Sequence[tuple[str, np.ndarray]]) -> tuple[np.ndarray, list[Airing]]:
    """The pieces end to end, and where those with a name lie."""
    ends = np.cumsum([len(samples) for _, samples in pieces]).tolist()
    airings = [
        Airing(name, (end - len(samples)) / RATE, end / RATE)
        for (name, samples), end in zip(pieces, ends, strict=True)
        if name
    ]
    return np.concatenate([samples for _, samples in pieces]), airings


def hour_on_air(n: int) -> np.ndarray:
    """Talk and music, at a pace that makes them new for each n. Every five minutes, four of thirty adverts air."""
    recordings = [*corpus("speech", (1, 2)), *corpus("music", (1, 2))]
    programme = np.concatenate([recording.samples for recording in recordings])
    adverts = [music.samples for music in corpus("music", (3,))[:30]]
    rng = np.random.default_rng(n)
    pace = 0.8 + 0.035 * n
    pieces = []
    for own in np.array_split(programme, 12):
        in_break = np.concatenate([adverts[at] for at in rng.choice(len(adverts), 4, replace=False)])
        places = np.arange(300 * RATE - len(in_break)) * pace
        pieces += [np.interp(places, np.arange(len(own)), own).astype(np.float32), in_break]
    return np.concatenate(pieces)
