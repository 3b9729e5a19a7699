"""Takes: each recording at several speeds, in rooms and through codecs, with what the teachers hear in it alone.

python -m training.takes WORK/takes --further FOLDER... [--co-teacher MODEL]

Making them once leaves training only sums to do. All takes lie end to end on one grid of hops, each followed by a
silent hop. Window n is hops n - 1 and n.
"""

import argparse
import io
import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import torch
from scipy import fft

from streamscene.effects.encoder import FRAMES_PER_HOP
from streamscene.effects.model import Model, load_model
from streamscene.effects.scoring import score_whole
from streamscene.features import HOP_SAMPLES, SAMPLE_RATE_HZ
from training import recordings
from training.network import window_mel
from training.recordings import TICK_SAMPLES, TUNING_FOLD, Recording
from training.synthetic import MAKERS
from training.teacher import Teacher
from training.vocabulary import EFFECTS, INDEX, STEADY, SUDDEN

UNIT = 1500  # unit power in 16 bits, which leaves 27 dB for peaks
LONGEST_S = 30
PITCH_MATTERS = ("smoke_alarm", "beep", "alarm")
FILLS_TIME = ("noise", "music")
_OCTAVE_EDGES_HZ = 50 * 2 ** np.linspace(0, 7.4, 9)
_BATCHES = 64


class Take(NamedTuple):
    recording: Recording
    first_hop: int
    hops: int
    cropped: bool  # a single bark or shot out of the recording


class Arrays(NamedTuple):
    """A row for each hop."""

    samples: np.ndarray  # (n, 8000) int16
    sounding: np.ndarray  # (n, 2)
    embeddings: np.ndarray  # (n, 1024) float16: the teacher's, of window n
    second_opinion: np.ndarray  # (n, effects) float16: the co-teacher's peak logits in window n, or NaN


class Room(NamedTuple):
    response: np.ndarray
    recording: Recording


def take_count(recording: Recording) -> int:
    """Labelled sounds are few, so each is heard in many ways."""
    if recording.origin == "synthetic" or recording.label in ("speech", "music"):
        return 1
    if recording.origin == "corpus":
        return 16 if recording.label in INDEX else 5
    return 4 if recording.label else 3


def colour(frequencies_hz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The gains of a random, smooth equaliser."""
    gains_db = rng.normal(0, 3.5, 9) + rng.normal(0, 1.2) * np.arange(9)
    return 10 ** (np.interp(np.log2(frequencies_hz + 1), np.log2(_OCTAVE_EDGES_HZ), gains_db) / 20)


def _filtered(samples: np.ndarray, speed: float, room: Room | None, rng: np.random.Generator) -> np.ndarray:
    kept = int(len(samples) / speed) + 2 * TICK_SAMPLES
    size = fft.next_fast_len(kept + SAMPLE_RATE_HZ, real=True)
    spectrum = fft.rfft(samples, fft.next_fast_len(round(size * speed), real=True))[: size // 2 + 1]
    spectrum = np.pad(spectrum, (0, size // 2 + 1 - len(spectrum)))
    if rng.random() < 0.7:
        spectrum *= colour(fft.rfftfreq(size, 1 / SAMPLE_RATE_HZ), rng)
    if room:
        direct = rng.choice([0, 0, 1])
        spectrum *= fft.rfft(room.response, size) + direct
    return fft.irfft(spectrum, size)[:kept]


def _one_burst(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    rises = np.maximum(np.diff(recordings.tick_powers(samples).astype(float), prepend=0), 0) ** 2
    first = max(0, rng.choice(len(rises), p=rises / rises.sum()) - 1)
    return samples[first * TICK_SAMPLES :][: rng.choice([4, 5, 6, 8, 11, 15]) * TICK_SAMPLES]


def _through_mp3(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    file, peak = io.BytesIO(), np.abs(samples).max()
    quality = {"compression_level": rng.uniform(0.7, 0.95), "bitrate_mode": "CONSTANT"}
    soundfile.write(file, 0.8 * samples / peak, SAMPLE_RATE_HZ, format="MP3", **quality)
    file.seek(0)
    return soundfile.read(file, dtype="float32")[0]


def _on_grid(samples: np.ndarray, label: str, rng: np.random.Generator) -> np.ndarray:
    """Whole hops. A sound that fills its time is cut to them; any other starts somewhere in the first."""
    if label in (*FILLS_TIME, *STEADY) and len(samples) > 6 * HOP_SAMPLES:
        samples = samples[rng.integers(len(samples) % HOP_SAMPLES + 1) :]
        return samples[: len(samples) // HOP_SAMPLES * HOP_SAMPLES]
    lead = rng.integers(HOP_SAMPLES) if rng.random() < 0.85 else 0  # an onset on the very edge is the hardest to hear
    return np.pad(samples, (lead, -(lead + len(samples)) % HOP_SAMPLES))


def _renditions(
    recording: Recording, rooms: Sequence[Room], rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, Take]]:
    label = recording.label
    original = recordings.read(recording.file) if recording.file else MAKERS[label].make(rng)
    if len(original) < 2 * TICK_SAMPLES or original.std() < 1e-5:
        return
    original = recordings.trimmed(original[: LONGEST_S * SAMPLE_RATE_HZ])
    usable = [room for room in rooms if room.recording.fold != TUNING_FOLD or recording.fold == TUNING_FOLD]
    if recording.open:  # so that its takes are open too
        usable = [room for room in usable if room.recording.open]
    count = take_count(recording)
    for n in range(count):
        samples = original
        cropped = label in SUDDEN and n % 3 == 2
        if cropped:
            samples = _one_burst(samples, rng)
        if n or count == 1:
            speed = 1.0 if label in PITCH_MATTERS else 2 ** rng.triangular(-0.33, 0, 0.33)
            in_room = rng.random() < (0.2 if label in FILLS_TIME else 0.45)
            samples = _filtered(samples, speed, usable[rng.integers(len(usable))] if in_room else None, rng)
            if rng.random() < 0.1:
                samples = _through_mp3(samples, rng)
        hops = _on_grid(recordings.trimmed(samples), label, rng).reshape(-1, HOP_SAMPLES)
        yield hops, Take(recording, 0, len(hops), cropped)


def _heard(hops: np.ndarray, teacher: Teacher, co_teacher: Model | None) -> Arrays:
    padded = np.pad(hops, ((1, 1), (0, 0)))
    embeddings = teacher.embeddings(window_mel(padded))
    opinion = np.full((len(embeddings), len(EFFECTS)), np.nan)
    if co_teacher:
        hiss = np.random.default_rng(0).normal(0, 1e-4, padded.shape)
        opinion = score_whole(co_teacher, (0.05 * padded + hiss).astype(np.float32)).logits.max(axis=1)
    own = padded[1:]
    sounding = recordings.sounding_ticks(own.ravel()).reshape(len(own), FRAMES_PER_HOP, -1).any(axis=2)
    samples = np.clip(own * UNIT, -32767, 32767).astype(np.int16)
    return Arrays(samples, sounding, embeddings.astype(np.float16), opinion[:, : len(EFFECTS)].astype(np.float16))


def _batch(args: argparse.Namespace, number: int) -> tuple[list[Take], Arrays]:
    torch.set_num_threads(1)
    rng, teacher = np.random.default_rng(number), Teacher(args.shared / "peers")
    co_teacher = load_model(args.co_teacher) if args.co_teacher else None
    rooms = [
        Room(recordings.room_response(one), one)
        for one in recordings.listed(args.shared, [])
        if one.label == "rir" and one.fold != recordings.REPORTING_FOLD
    ]
    takes, arrays = [], []
    for recording in recordings.for_training(args.shared, args.further)[number::_BATCHES]:
        for hops, take in _renditions(recording, rooms, rng):
            takes.append(take)
            arrays.append(_heard(hops, teacher, co_teacher))
    return takes, Arrays(*map(np.concatenate, zip(*arrays, strict=True)))


def load(folder: Path) -> tuple[list[Take], Arrays]:
    takes = [Take(Recording(*recording), *rest) for recording, *rest in json.loads((folder / "takes.json").read_text())]
    return takes, Arrays(*(np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in Arrays._fields))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--further", type=Path, nargs="*", default=[], help="folders that `gather` made")
    parser.add_argument("--co-teacher", type=Path, help="a model whose opinion is added to the teacher's")
    args = parser.parse_args()
    takes, parts, hop = [], [], 0
    with ProcessPoolExecutor() as pool:
        for some, arrays in pool.map(partial(_batch, args), range(_BATCHES)):
            parts.append(arrays)
            for take in some:
                takes.append(take._replace(first_hop=hop))
                hop += take.hops + 1
            print(f"{len(parts)} of {_BATCHES}: {len(takes)} takes, {hop / 7200:.1f} h", flush=True)
    args.out.mkdir(parents=True, exist_ok=True)
    for name, each in zip(Arrays._fields, zip(*parts, strict=True), strict=True):
        shape = (hop, *each[0].shape[1:])  # joined on disk, since memory may not hold them twice
        np.concatenate(each, out=np.lib.format.open_memmap(args.out / f"{name}.npy", "w+", each[0].dtype, shape))
    (args.out / "takes.json").write_text(json.dumps(takes))


if __name__ == "__main__":
    main()
