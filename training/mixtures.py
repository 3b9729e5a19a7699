"""Endless 5 s mixtures of the recordings, at other speeds, in other rooms, through other microphones."""

from collections import defaultdict

import numpy as np
from scipy import fft

from streamscene.audio import synth
from streamscene.effects.encoder import FRAMES_PER_HOP
from streamscene.features import HOP_SAMPLES, level_db
from training.network import log_mel, mel
from training.recordings import TICK, TICKS_PER_HOP, Recording
from training.vocabulary import EFFECTS, INDEX, STEADY, SUDDEN

HOPS = 10
SAMPLES = HOPS * HOP_SAMPLES
TICKS = SAMPLES // TICK
FFT = 96_000
SOURCE_FFTS = [
    76_800,
    81_000,
    84_375,
    86_400,
    90_000,
    92_160,
    96_000,
    96_000,
    100_000,
    102_400,
    108_000,
    110_592,
    120_000,
]
PITCH_MATTERS = ("smoke_alarm", "beep", "alarm")
OCTAVES = np.log2(np.maximum(np.linspace(0, 8000, FFT // 2 + 1), 50) / 50).astype(np.float32)
HERTZ = np.linspace(1, 8000, FFT // 2 + 1, dtype=np.float32)
# The effects that users act on, and the first paper's, are drawn more often.
ODDS = dict.fromkeys([*EFFECTS[3:22], "scream", "doorbell"], 3.0) | {"gunshot": 6.0, "dog": 4.0, "glass_break": 4.0}


class Mixer:
    def __init__(self, recordings: list[Recording], rooms: list[np.ndarray], seed: int) -> None:
        self.rng = rng = np.random.default_rng(seed)
        groups: dict[str, dict[str, list[Recording]]] = defaultdict(lambda: defaultdict(list))
        for recording in recordings:
            groups[recording.label][recording.group].append(recording)
            if not recording.label:
                for n in np.flatnonzero((recording.targets == 1).any(0)):
                    if EFFECTS[n] not in ("speech", "music"):
                        groups[EFFECTS[n]][f"mined {recording.group}"].append(recording)
        # A large group counts for more than a small one, but not in proportion.
        self.drawers = {}
        for label, found in groups.items():
            odds = np.array([len(group) ** -0.55 for group in found.values() for _ in group])
            self.drawers[label] = ([one for group in found.values() for one in group], np.cumsum(odds) / odds.sum())
        self.events = [label for label in groups if label not in ("", "speech", "music", "noise")]
        odds = np.array([ODDS.get(label, 1.0 if label in INDEX else 0.7) for label in self.events])
        self.event_odds = odds / odds.sum()
        self.rooms = [fft.rfft(room / np.linalg.norm(room), FFT) for room in rooms]
        self.colours = [self._colour() for _ in range(300)]
        self.hisses = [synth.coloured_noise(8, rng.uniform(0, 2), rng).astype(np.float32) for _ in range(20)]

    def _colour(self) -> np.ndarray:
        gains_db = self.rng.normal(0, 3.5, 9) + self.rng.normal(0, 1.2) * np.arange(9)
        return (10 ** (np.interp(OCTAVES, np.linspace(0, 7.4, 9), gains_db) / 20)).astype(np.float32)

    def _one_of(self, things: list[np.ndarray]) -> np.ndarray:
        return things[self.rng.integers(len(things))]

    def source(self, label: str, whole: bool) -> tuple[np.ndarray, np.ndarray]:
        """Up to 5 s of a recording at unit power, and its targets. A `whole` one is repeated to fill them."""
        label = label if label in self.drawers else "noise"  # a single fold may lack a kind
        rng, (recordings, odds) = self.rng, self.drawers[label]
        recording = recordings[np.searchsorted(odds, rng.random())]
        length = FFT if label in PITCH_MATTERS else rng.choice(SOURCE_FFTS)
        speed, count = length / FFT, len(recording.targets)
        wanted = int(TICKS * speed) + 1
        first = rng.integers(max(1, count - (wanted if whole else 40))) if whole or rng.random() < 0.5 else 0
        if not recording.label and label:  # a mined sound: start just before some part of it
            first = max(0, rng.choice(np.flatnonzero(recording.targets[:, INDEX[label]] == 1)) - rng.integers(5, 30))
        elif label in SUDDEN and rng.random() < 0.3:  # a single bark or shot, cut short
            power = np.square(recording.samples.reshape(-1, TICK)).mean(1)
            rises = np.maximum(np.diff(power, prepend=0), 0) ** 2
            first, wanted = max(0, rng.choice(count, p=rises / rises.sum()) - 1), rng.choice([4, 5, 5, 6, 8, 11, 15])
        ticks = np.arange(first, first + wanted) % count if whole else np.arange(first, min(count, first + wanted))
        spectrum = fft.rfft(recording.samples.reshape(-1, TICK)[ticks].ravel(), length)
        spectrum = np.pad(spectrum[: len(HERTZ)], (0, max(0, len(HERTZ) - len(spectrum))))
        before = np.linalg.norm(spectrum)
        if rng.random() < 0.7:
            spectrum *= self._one_of(self.colours)
        if rng.random() < (0.15 if whole else 0.4):
            spectrum *= self._one_of(self.rooms) + rng.choice([0, 0, 1]).item()
        spectrum *= np.float32(before / (np.linalg.norm(spectrum) + 1e-9) / np.sqrt(speed))
        kept = np.minimum((np.arange(min(TICKS, int(len(ticks) / speed) + 1)) * speed).astype(int), len(ticks) - 1)
        targets = np.pad(recording.targets[ticks[kept]].astype(np.float32), ((0, min(3, TICKS - len(kept))), (0, 0)))
        return fft.irfft(spectrum, FFT)[: len(targets) * TICK], targets

    def _event(self) -> str:
        return "" if self.rng.random() < 0.17 else self.events[self.rng.choice(len(self.events), p=self.event_odds)]

    def _plan(self) -> list[tuple[str, bool, float]]:
        """The sources of one mixture: label, whether it fills the time, and level in dB."""
        rng, kind = self.rng, self.rng.random()
        bed = "noise" if rng.random() < 0.8 else str(rng.choice(STEADY))
        if kind < 0.17:  # one recording as it is
            return [(self._event(), False, 0)]
        if kind < 0.50:  # sounds in a place
            events = [(self._event(), False, rng.uniform(-2, 22)) for _ in range(rng.choice([0, 1, 1, 1, 1, 2]))]
            return [(bed, True, 0), *events]
        if kind < 0.76:  # one sound after another, as in a film
            events = [("speech" if rng.random() < 0.15 else self._event(), False, rng.uniform(-5, 5)) for _ in range(2)]
            music = [("music", True, rng.uniform(-20, -4))] * (rng.random() < 0.4)
            return [(bed, True, rng.uniform(-35, -10)), *music, *events]
        if kind < 0.83:
            return [("", True, 0)]
        voice = ("speech", rng.random() < 0.7, 0.0)
        music, place = ("music", rng.random() < 0.8, 0.0), (bed, True, rng.uniform(-30, -3))
        plans = [
            [voice],
            [music],
            [music],
            [voice, ("music", True, rng.uniform(-20, 0))],
            [voice, place],
            [music, place],
        ]
        return plans[rng.choice(6, p=[0.13, 0.2, 0.14, 0.28, 0.17, 0.08])]

    def mixture(self) -> tuple[np.ndarray, np.ndarray]:
        """Samples at about unit power, and targets (frames, effects)."""
        rng, plan = self.rng, self._plan()
        tracks, targets = np.zeros((len(plan), TICKS, TICK), np.float32), np.zeros((len(plan), TICKS, len(EFFECTS)))
        aligned = rng.random() < 0.2
        parts = [n for n, (_, whole, _) in enumerate(plan) if not whole]
        turn = rng.integers(25, 75) if len(parts) == 2 and rng.random() < 0.8 else 0
        for n, (label, whole, gain_db) in enumerate(plan):
            samples, truth = self.source(label, whole)
            start, end = 0, TICKS
            if not whole and turn:
                start, end = (max(0, turn - len(truth)), turn) if n == parts[0] else (turn + rng.integers(10), TICKS)
            elif not whole and rng.random() < 0.7:
                start = rng.integers(max(35, TICKS - len(truth)))
            if aligned and not whole and not turn:  # an onset on a hop's very edge is the hardest to hear
                lead = np.argmax(np.abs(samples[: 4 * TICK]) > 0.1 * np.abs(samples).max())
                start, samples = start - start % TICKS_PER_HOP, np.pad(samples[lead:], (0, lead))
            truth = truth[: end - start]
            tracks[n, start : start + len(truth)] = samples.reshape(-1, TICK)[: len(truth)] * 10 ** (gain_db / 20)
            targets[n, start : start + len(truth)] = truth
        power = np.einsum("ntk,ntk->nt", tracks, tracks) + 1e-6
        power = np.stack([np.convolve(track, np.ones(15), "same") for track in power])
        share_db = 10 * np.log10(power / power.sum(0))[:, :, None]
        audible_db = np.full(len(EFFECTS), -9.0)
        audible_db[[INDEX["speech"], INDEX["music"], INDEX["noise"]]] = -15, -24, -2
        targets[(targets == 1) & (share_db < audible_db)] = np.nan
        targets[:, :, INDEX["noise"]][share_db[:, :, 0] < -6] = 0
        by_frame = targets.reshape(len(plan), HOPS * FRAMES_PER_HOP, -1, len(EFFECTS))
        truth = np.where((by_frame == 1).any((0, 2)), 1, by_frame.sum((0, 2)))
        truth[~(truth == 1).any(1), INDEX["noise"]] = np.nan  # the microphone's own hiss may be all that is there
        samples = np.roll(tracks.sum(0).ravel(), 0 if aligned else rng.integers(-400, 400))
        return samples / (samples.std() + 1e-9), truth.astype(np.float32)

    def degraded(self, samples: np.ndarray) -> np.ndarray:
        """The mixture as a poor microphone, a camera or a quiet input would deliver it."""
        rng = self.rng
        if rng.random() < 0.08:
            samples = np.clip(samples, *np.array([-1, 1], np.float32) * float(rng.uniform(1.5, 5)))
        if rng.random() < 0.35:
            samples = samples + self._one_of(self.hisses)[rng.integers(40_000) :][:SAMPLES] * 10 ** rng.uniform(
                -3, -1.1
            )
        if rng.random() < 0.36:
            if rng.random() < 0.6:  # quantisation noise, which is white
                samples = samples + rng.standard_normal(SAMPLES, np.float32) * 10 ** rng.uniform(-2.2, -1.1)
            band = 1 / (1 + (np.minimum(HERTZ / rng.choice([3500, 3850, 3850, 3850, 5500]).item(), 1.5)) ** 40)
            if rng.random() < 0.3:
                band = band / (1 + (rng.uniform(100, 350) / HERTZ) ** 4)
            samples = fft.irfft(fft.rfft(samples, FFT) * band, FFT)[:SAMPLES]
        return (0.05 * samples).astype(np.float32)

    def example(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The student's log-mel and levels, the targets, and the undegraded mel for the teacher."""
        samples, targets = self.mixture()
        heard = self.degraded(samples)
        return log_mel(mel(heard)), level_db(heard.reshape(HOPS, -1)), targets, mel(samples).reshape(-1, 96, 64)
