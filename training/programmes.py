"""Compose radio as it is on air: whole songs, breaks of short items that fade into gaps, talk, and dead air.

The yardstick's radio has none of these. A fade and the gap after it belong to the item that they end.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from scipy import signal

from streamscene.features import SAMPLE_RATE_HZ
from training import gather, recordings, vocabulary
from training.recordings import Recording

PROGRAMME_S = 1200
WHOLE_SONG_S = (90, 420)


class Item(NamedTuple):
    samples: np.ndarray  # at about unit power
    kind: str
    overlap_s: float = 0.0  # with the next; a gap is negative


def whole_songs(sources: Path, folds: Sequence[int], only_open: bool) -> list[Path]:
    found = []
    with Path(__file__).with_name("further.csv").open(newline="", encoding="utf-8") as file:
        for rule in csv.DictReader(file):
            folder = sources / rule["source"].replace("/", "+")
            if rule["label"] not in ("music", "song") or int(rule["fold"]) not in folds or not folder.is_dir():
                continue
            if not only_open or re.fullmatch(vocabulary.OPEN_LICENCES, rule["licence"]):
                found += [path for path in gather.files_of(folder, rule) if _is_whole_song(path)]
    return found


def _is_whole_song(path: Path) -> bool:
    try:
        return WHOLE_SONG_S[0] < soundfile.info(path).duration < WHOLE_SONG_S[1]
    except soundfile.SoundFileError:
        return False


def _samples(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE_HZ)


def _faded(samples: np.ndarray, seconds: float, depth_db: float) -> np.ndarray:
    gains_db = np.interp(np.arange(len(samples)), [len(samples) - _samples(seconds), len(samples)], [0, -depth_db])
    return samples * 10 ** (gains_db / 20).astype(np.float32)


class Station:
    """It plays each song once, and cuts its short items out of them and of the corpus's music."""

    def __init__(self, songs: Sequence[Path], corpus: Sequence[Recording], seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self.unplayed = [songs[n] for n in self._rng.permutation(len(songs))]
        self._speech = [one for one in corpus if one.label == "speech"]
        self._music = [recordings.trimmed(recordings.read(one.file)) for one in corpus if one.label == "music"]

    def _song(self) -> Item:
        samples, rate_hz = soundfile.read(self.unplayed.pop(), dtype="float32", always_2d=True)
        samples = signal.resample_poly(samples.mean(axis=1), SAMPLE_RATE_HZ, rate_hz)
        samples = samples[recordings.loud_ticks(recordings.tick_powers(samples))[0] * recordings.TICK_SAMPLES :]
        samples /= samples.std()
        start = self._rng.integers(len(samples) // 2)
        self._music.append(samples[start : start + _samples(30)].copy())
        if self._rng.random() < 0.3:
            return Item(recordings.trimmed(samples), "music", self._rng.uniform(0, 1.5))
        return Item(samples, "music", -self._rng.uniform(0, 2))

    def _talk(self, seconds: float) -> np.ndarray:
        """One speaker, mostly, who pauses."""
        rng, parts = self._rng, []
        speaker = self._speech[rng.integers(len(self._speech))].group
        own = [one for one in self._speech if one.group == speaker]
        while sum(map(len, parts)) < _samples(seconds):
            among = own if rng.random() < 0.7 else self._speech
            parts.append(recordings.trimmed(recordings.read(among[rng.integers(len(among))].file)))
            parts.append(np.zeros(_samples(rng.exponential(0.25)), np.float32))
        return np.concatenate(parts)[: _samples(seconds)]

    def _spot(self) -> Item:
        """A tune or an advert."""
        rng = self._rng
        music = self._music[rng.integers(max(0, len(self._music) - 200), len(self._music))]
        samples, kind = music[: _samples(rng.uniform(10, 30))].copy(), "music"
        if len(samples) > _samples(8) and rng.random() < 0.55:
            start, end = _samples(rng.uniform(0, 1.5)), len(samples) - _samples(rng.uniform(0, 2))
            samples *= 10 ** (rng.uniform(-16, -5) / 20)
            samples[start:end] += self._talk((end - start) / SAMPLE_RATE_HZ)
            kind = "speech_over_music"
        fade_s = rng.uniform(0.05, 0.5) if rng.random() < 0.4 else rng.uniform(1, 5)
        gap_s = rng.uniform(0.03, 0.4) if rng.random() < 0.65 else rng.uniform(0.4, 3)
        return Item(_faded(samples, fade_s, rng.uniform(25, 70)), kind, -gap_s)

    def _items(self) -> Iterator[Item]:
        rng = self._rng
        while self.unplayed:
            for _ in range(min(rng.integers(1, 4), len(self.unplayed))):
                yield self._song()
            if rng.random() < 0.08:
                yield Item(np.zeros(_samples(rng.uniform(12, 30)), np.float32), "silence")
            for _ in range(rng.integers(1, 3)):
                yield from (self._spot() for _ in range(rng.integers(2, 7)))
                yield Item(self._talk(rng.uniform(12, 70)), "speech", -rng.uniform(0, 0.8))

    def compose(self, path: Path) -> None:
        """Write a programme, and its scenes beside it."""
        placed, at = [], 0
        for item in self._items():
            placed.append((at, item))
            at += len(item.samples) - _samples(item.overlap_s)
            if at > _samples(PROGRAMME_S):
                break
        end = placed[-1][0] + len(placed[-1][1].samples)
        mix = self._rng.standard_normal(end, np.float32) * 10 ** (self._rng.uniform(-80, -45) / 20)
        for start, item in placed:
            mix[start : start + len(item.samples)] += item.samples * 10 ** (self._rng.uniform(-3, 3) / 20)
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, np.clip(mix * 10 ** (self._rng.uniform(-26, -16) / 20), -1, 1), SAMPLE_RATE_HZ)
        ends = [*(start for start, _ in placed[1:]), end]
        lines = [
            f"{start / SAMPLE_RATE_HZ:.2f}\t{stop / SAMPLE_RATE_HZ:.2f}\t{item.kind}\n"
            for (start, item), stop in zip(placed, ends, strict=True)
        ]
        path.with_suffix(".scenes.tsv").write_text("".join(lines))


def compose_all(songs: Sequence[Path], corpus: Sequence[Recording], folder: Path, seed: int = 0) -> None:
    station, count = Station(songs, corpus, seed), 0
    while station.unplayed:
        count += 1
        station.compose(folder / f"programme-{count}.wav")
