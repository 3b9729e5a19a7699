"""Endless 5 s mixtures of takes, through poor microphones. The teachers heard each take alone."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d

from streamscene.audio import synth
from streamscene.effects.encoder import FRAMES_PER_HOP
from streamscene.features import FREQUENCIES_HZ, HOP_SAMPLES, level_db, spectra
from training import synthetic, takes, targets
from training.network import FILTERS, log_mel
from training.recordings import TUNING_FOLD, Recording
from training.takes import UNIT, Take
from training.teacher import Teacher
from training.vocabulary import EFFECTS, INDEX, STEADY

HOPS = 10
SAMPLES = HOPS * HOP_SAMPLES
FRAMES = HOPS * FRAMES_PER_HOP
UNLABELLED = ""
LOWEST_LOGIT = -14.0
# The effects that users act on, and the first paper's, are drawn more often.
ODDS = dict.fromkeys([*EFFECTS[3:22], "scream", "doorbell", "water"], 3.0)
ODDS |= {"gunshot": 7.0, "glass_break": 6.0, "baby_cry": 5.0, "door_knock": 5.0, "cough": 5.0, "cat": 4.0}
STRAY_ODDS = 3.0  # of a take in which the co-teacher hears what is not there
CROPPED_ODDS = 6.0  # of a single shot or bark, which is short and hard to tell
EDGE_ODDS = 4.0  # and again, if it can be moved to the edge of a hop
GROUP_DAMPING = -0.55  # a large group counts for more than a small one, but not in proportion
# How far below the whole a sound may lie and still have to be heard.
AUDIBLE_DB = np.array([{"speech": -14, "music": -22, "noise": -2}.get(effect, -11) for effect in EFFECTS])
CLASSES_AUDIBLE_DB = -9.0
ALONE_DB = -0.7
MOST_SHIFT = 1600  # samples by which a mixture may move against its targets


class Part(NamedTuple):
    """One source of a mixture."""

    label: str
    gain_db: float
    fills: bool = False  # it sounds from start to end


class Placed(NamedTuple):
    """A take on the mixture's grid."""

    hops: np.ndarray  # (HOPS,): its rows in the arrays, or a silent one
    windows: np.ndarray  # (HOPS - 1,): the same for the teacher's windows
    gain: float


class Mixture(NamedTuple):
    samples: np.ndarray  # at about unit power
    targets: np.ndarray  # (FRAMES, effects)
    class_logits: np.ndarray  # (HOPS - 1, 521): the highest that the teacher gave any audible source
    embeddings: np.ndarray  # (HOPS - 1, 1024): the teacher's, of the loudest source
    alone: np.ndarray  # (HOPS - 1,): whether that source is all there is


class Microphone(NamedTuple):
    gains: np.ndarray  # at each frequency
    narrow: bool


class Example(NamedTuple):
    log_mel: np.ndarray
    levels_db: np.ndarray
    targets: np.ndarray
    class_logits: np.ndarray
    embeddings: np.ndarray
    alone: np.ndarray


def _is_wanted(recording: Recording, folds: Sequence[int], only_open: bool) -> bool:
    if only_open and not recording.open:
        return False
    if recording.origin == "further" and recording.fold == TUNING_FOLD:  # no run trains on these
        return list(folds) == [TUNING_FOLD]
    return recording.fold in folds


def _onset_to_edge(track: np.ndarray) -> int:
    """The samples from where a track starts to sound to the nearest edge of a hop."""
    size = np.abs(track)
    onset = int(np.argmax(size > 0.1 * size.max()))
    return round(onset / HOP_SAMPLES) * HOP_SAMPLES - onset


class Library:
    """The takes that one run may hear, with their targets."""

    def __init__(self, folder: Path, teacher: Teacher, folds: Sequence[int], only_open: bool) -> None:
        every, self.arrays = takes.load(folder)
        self.takes = [one for one in every if _is_wanted(one.recording, folds, only_open)]
        self.silent_row = every[0].hops
        parts = torch.tensor(self.arrays.embeddings).split(2**14)
        self.class_logits = torch.cat([teacher.class_logits(part.float()).half() for part in parts]).numpy()
        own = targets.teacher_logits(self.class_logits, teacher)
        self.co_teacher = not only_open and not np.isnan(self.arrays.second_opinion[0, 0])
        opinion = targets.opinions(self.takes, self.arrays, own, self.co_teacher)
        self.targets = targets.frame_targets(self.takes, self.arrays, own, opinion)
        self.believed = [targets.is_believed(one, own[targets.rows_of(one)]) for one in self.takes]

    def starts_near_edge(self, take: Take) -> bool:
        return abs(_onset_to_edge(self.arrays.samples[targets.rows_of(take)].ravel())) < MOST_SHIFT

    def has_stray(self, take: Take) -> bool:
        if not self.co_teacher:
            return False
        rows = targets.rows_of(take)
        absent = self.targets[rows].max(axis=(0, 1)) < 0.3
        absent[INDEX["noise"]] = False
        return bool((self.arrays.second_opinion[rows].max(axis=0)[absent] > 0.5).any())


class _Drawer:
    """The takes of one label, each with its odds."""

    def __init__(self, found: Sequence[tuple[Take, str]], library: Library) -> None:
        """Each take comes with the name of its group."""
        self.takes = [take for take, _ in found]
        sizes = Counter(group for _, group in found)
        odds = np.array([sizes[group] ** GROUP_DAMPING * min(take.hops, 12) ** 0.5 for take, group in found])
        odds[[library.has_stray(take) for take in self.takes]] *= STRAY_ODDS
        odds[[take.cropped for take in self.takes]] *= CROPPED_ODDS
        odds[[take.cropped and library.starts_near_edge(take) for take in self.takes]] *= EDGE_ODDS
        self._cumulative = np.cumsum(odds) / odds.sum()

    def draw(self, rng: np.random.Generator) -> Take:
        return self.takes[min(np.searchsorted(self._cumulative, rng.random()), len(self.takes) - 1)]


def _group(take: Take) -> str:
    """Songs count alike, and so do stretches of unlabelled sound, from however few sources they come."""
    recording = take.recording
    if not recording.label and recording.origin == "pool" and take.hops > 16:
        return recording.file
    return recording.group


class Mixer:
    def __init__(self, library: Library, seed: int, without: Sequence[str] = ()) -> None:
        self.rng, self.library = np.random.default_rng(seed), library
        by_label: dict[str, list[tuple[Take, str]]] = defaultdict(list)
        for take, believed in zip(library.takes, library.believed, strict=True):
            label = take.recording.label if believed else UNLABELLED
            if label in without:
                continue
            by_label[label].append((take, _group(take)))
            if label == "noise":
                for effect in set(take.recording.effects) - {"noise"}:
                    by_label[effect].append((take, take.recording.group))
            elif label == UNLABELLED:
                heard = np.nan_to_num(library.targets[targets.rows_of(take)]).max(axis=(0, 1)) > 0.7
                for effect in set(np.compress(heard, EFFECTS).tolist()) - {"speech", "music"}:
                    by_label[effect].append((take, f"mined from {take.recording.group}"))
        self._drawers = {label: _Drawer(found, library) for label, found in by_label.items()}
        self._events = sorted(set(by_label) - {UNLABELLED, "speech", "music", "noise"})
        odds = np.array([ODDS.get(label, 1.0) * min(1, len(by_label[label]) / 60) for label in self._events])
        self._event_odds = odds / odds.sum()
        self._hisses = [synth.coloured_noise(8, self.rng.uniform(0, 2), self.rng).astype(np.float32) for _ in range(30)]
        self._hums = [synthetic.mains_hum(self.rng, 8).astype(np.float32) for _ in range(60)]
        self._white = self.rng.standard_normal(4 * SAMPLES, np.float32)
        self._microphones = [self._microphone() for _ in range(400)]

    def _microphone(self) -> Microphone:
        """Many are behind a telephone's or a camera's narrow band, whose edge varies, or it would pass for a tone."""
        rng, hertz = self.rng, np.maximum(FREQUENCIES_HZ, 1)
        response = takes.colour(hertz, rng) ** rng.choice([0, 0.5, 1])
        narrow = rng.random() < 0.33
        if narrow:
            highest_hz = rng.uniform(3400, 4200) if rng.random() < 0.85 else rng.uniform(4200, 6000)
            response /= 1 + np.minimum(hertz / highest_hz, 1.5) ** rng.uniform(20, 50)
        if rng.random() < 0.15:
            response /= 1 + (rng.uniform(100, 400) / hertz) ** 4
        return Microphone(response.astype(np.float32), narrow)

    def _event(self, gain_db: float) -> Part:
        if self.rng.random() < 0.2:
            return Part(UNLABELLED, gain_db)
        return Part(self._events[self.rng.choice(len(self._events), p=self._event_odds)], gain_db)

    def _bed(self, gain_db: float) -> Part:
        return Part("noise" if self.rng.random() < 0.75 else str(self.rng.choice([*STEADY, "water"])), gain_db, True)

    def _plan(self) -> list[Part]:
        rng = self.rng
        voice, music = Part("speech", 0, True), Part("music", 0, True)
        scene = rng.choice(
            ["alone", "in a place", "covered", "film", "unlabelled", "place", "on air"],
            p=[0.11, 0.20, 0.20, 0.10, 0.17, 0.06, 0.16],
        )
        if scene == "alone":
            return [self._event(0)]
        if scene == "in a place":
            return [self._bed(0), *(self._event(rng.uniform(-2, 22)) for _ in range(rng.choice([1, 1, 1, 2])))]
        if scene == "covered":
            covers = [[voice], [voice], [music], [voice, music._replace(gain_db=rng.uniform(-14, -2))]]
            return [self._bed(rng.uniform(-35, -15)), *covers[rng.integers(4)], self._event(rng.uniform(-6, 9))]
        if scene == "film":
            parts = [self._bed(rng.uniform(-35, -10)), self._event(rng.uniform(-5, 5))]
            parts.append(Part("speech", 0) if rng.random() < 0.3 else self._event(rng.uniform(-5, 5)))
            if rng.random() < 0.4:
                parts.append(music._replace(gain_db=rng.uniform(-20, -4)))
            return parts
        if scene == "unlabelled":
            return [Part(UNLABELLED, 0, True)]
        if scene == "place":
            return [self._bed(-rng.uniform(0, 10)) for _ in range(rng.choice([1, 1, 2]))]
        voice, music = voice._replace(fills=rng.random() < 0.7), music._replace(fills=rng.random() < 0.85)
        place, under = self._bed(rng.uniform(-30, -3)), Part("music", rng.uniform(-20, 0), True)
        plans = [[voice], [music], [voice, under], [voice, place], [music, place]]
        return plans[rng.choice(len(plans), p=[0.12, 0.42, 0.24, 0.14, 0.08])]

    def _placed(self, part: Part) -> Placed:
        rng, library = self.rng, self.library
        drawer = self._drawers.get(part.label, self._drawers["noise"])  # a single fold may lack a label
        hops, windows = np.full(HOPS, library.silent_row), np.full(HOPS + 1, -1)
        at = 0 if part.fills else int(rng.integers(-2, HOPS - 2))
        while at < HOPS:
            take = drawer.draw(rng)
            skipped = max(0, -at)
            if take.hops > HOPS and (part.fills or rng.random() < 0.5):
                skipped = int(rng.integers(take.hops - HOPS + 1))
            elif part.fills and take.hops > 2:
                skipped = 1  # its first hop may be all but silent
            skipped, at = min(skipped, take.hops - 1), max(at, 0)
            count = min(take.hops - skipped, HOPS - at)
            if not part.fills and part.label in ("speech", "music"):
                count = int(rng.integers(1, count + 1))  # cut off, as on air
            first = take.first_hop + skipped
            hops[at : at + count] = np.arange(first, first + count)
            windows[at : at + count + 1] = np.arange(first, first + count + 1)
            if part.fills and at:
                windows[at] = -1  # the teacher never heard this join
            at = at + count if part.fills else HOPS
        return Placed(hops, windows[1:-1], 10 ** (part.gain_db / 20) / UNIT)

    def mixture(self) -> Mixture:
        library, placed = self.library, [self._placed(part) for part in self._plan()]
        hops, windows = np.array([one.hops for one in placed]), np.array([one.windows for one in placed])
        tracks = library.arrays.samples[hops] * np.array([one.gain for one in placed], np.float32)[:, None, None]
        by_frame = tracks.reshape(len(placed), FRAMES, -1)
        power = np.vecdot(by_frame, by_frame) + 1e-6
        smooth = uniform_filter1d(power, 3, axis=1) + 1e-6
        share_db = 10 * np.log10(np.maximum(power / power.sum(axis=0), smooth / smooth.sum(axis=0)))

        wanted = library.targets[hops].reshape(len(placed), FRAMES, -1).astype(np.float32)
        wanted[(wanted > 0.2) & (share_db[:, :, None] < AUDIBLE_DB)] = np.nan
        wanted[:, :, INDEX["noise"]][share_db < -6] = 0
        highest = np.fmax.reduce(wanted, axis=0)
        truth = np.where(highest > 0.5, highest, wanted.max(axis=0))
        nothing = ~(truth > 0.5).any(axis=1)
        truth[nothing, INDEX["noise"]] = np.nan  # the microphone's own hiss may be all that is there

        by_hop = power.reshape(len(placed), HOPS, -1).sum(axis=2)
        by_window = by_hop[:, :-1] + by_hop[:, 1:]
        window_db = 10 * np.log10(by_window / by_window.sum(axis=0))
        audible = window_db > CLASSES_AUDIBLE_DB
        logits = np.where(audible[:, :, None], library.class_logits[windows].astype(np.float32), LOWEST_LOGIT)
        logits = logits.max(axis=0)
        unknown = (audible & (windows < 0)).any(axis=0)
        logits[unknown] = np.nan
        loudest = windows[window_db.argmax(axis=0), np.arange(HOPS - 1)]
        alone = (window_db.max(axis=0) > ALONE_DB) & ~unknown

        samples = np.roll(tracks.sum(axis=0).ravel(), self._shift(tracks[-1].ravel()))
        return Mixture(samples / (samples.std() + 1e-9), truth, logits, library.arrays.embeddings[loudest], alone)

    def _shift(self, track: np.ndarray) -> int:
        """Often what puts this track's onset on the very edge of a hop, where it is the hardest to hear."""
        to_edge = _onset_to_edge(track)
        if abs(to_edge) < MOST_SHIFT:
            return to_edge + int(self.rng.integers(-40, 40))
        return int(self.rng.integers(-400, 400))

    def _some_of(self, sound: np.ndarray, low_db: float, high_db: float) -> np.ndarray:
        start = self.rng.integers(len(sound) - SAMPLES)
        return sound[start : start + SAMPLES] * 10 ** (self.rng.uniform(low_db, high_db) / 20)

    def _gated(self, samples: np.ndarray) -> np.ndarray:
        ticks = samples.reshape(-1, 400)
        power = np.vecdot(ticks, ticks)
        is_open = uniform_filter1d((power > power.max() * 10 ** self.rng.uniform(-3, -1.5)).astype(np.float32), 5)
        return (ticks * np.clip(2 * is_open, 10 ** self.rng.uniform(-4, -1), 1)[:, None]).ravel()

    def degraded(self, samples: np.ndarray) -> np.ndarray:
        """Hops of the mixture as a poor or quiet input would deliver it."""
        rng = self.rng
        if rng.random() < 0.08:
            limit = rng.uniform(1.2, 5)
            samples = np.clip(samples, -limit, limit)
        if rng.random() < 0.35:
            samples = samples + self._some_of(self._hisses[rng.integers(len(self._hisses))], -60, -20)
        if rng.random() < 0.1:
            samples = samples + self._some_of(self._hums[rng.integers(len(self._hums))], -40, -8)
        if rng.random() < 0.22:  # quantisation noise
            samples = samples + self._some_of(self._white, -46, -22)
        if rng.random() < 0.1:  # a sleeping aid's white noise
            samples = samples + self._some_of(self._white, -14, 0)
        if rng.random() < 0.04:
            samples = self._gated(samples)
        if rng.random() < 0.04:
            samples = samples + 10 ** rng.uniform(-1, 1.5)  # a constant offset
        return (0.05 * samples).astype(np.float32).reshape(HOPS, -1)

    def example(self) -> Example:
        microphone = self._microphones[self.rng.integers(len(self._microphones))]
        mixture = self.mixture()
        if microphone.narrow:  # most crickets lie above such a band, which leaves only the rumble behind them
            crickets = mixture.targets[:, INDEX["crickets"]]
            crickets[crickets > 0.2] = np.nan
        hops = self.degraded(mixture.samples)
        filters = FILTERS * microphone.gains[:, None]
        bands = (torch.from_numpy(spectra(hops)) @ torch.from_numpy(filters)).numpy()
        return Example(
            log_mel(bands), level_db(hops), mixture.targets, mixture.class_logits, mixture.embeddings, mixture.alone
        )
