"""What five corrections remove, what they cost, and how well three events teach an effect.

python -m benchmarks.corrections [--folds 4] [--model MODEL] [--earlier open] [--threshold-factor 1] [--clips N]

Clips are played into places: ambience, half of it with a room's echo. Each playing differs in level (5 to 20 dB over
the place), speed, timing and the ambience behind it. A recording that raises an effect which it is not makes a kind.
Its first five false events are marked wrong, and its later playings are the repeats. The cost is measured on the
effect's real clips, in the same place. Figures are means over kinds. For the row on an upgrade, another encoder hears
and marks the false events.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import signal

from benchmarks import SHARED, row
from streamscene.config import Analysis
from streamscene.corrections.likeness import space_of
from streamscene.corrections.marks import ANY_SOUND, GUARDED_EFFECTS, Mark, Verdict
from streamscene.corrections.sorting import Corrections
from streamscene.corrections.tracer import is_start, traced_name
from streamscene.effects.model import GENERAL_EFFECTS, Model, load_model
from streamscene.effects.scoring import Memory, Windows, score
from streamscene.effects.taught import with_room_for
from streamscene.effects.thresholds import reported_thresholds
from streamscene.features import HOP_SAMPLES
from streamscene.features import SAMPLE_RATE_HZ as RATE
from streamscene.pipeline import Pipeline
from training.vocabulary import NEVER_TAUGHT, RENAMED

PLACES = 6
MARKS = 5
EXAMPLES = 3
PLAYINGS = 24
LEAST_REPEATS = 3
MOST_REAL = 24
TAUGHT = "taught"
ROOM_GAIN = 0.003
LEAST_REMOVED = 0.8
# Effects that are no mistake for a label's clips, since the corpus's classes overlap.
ALSO_RIGHT = {
    "alarm": "smoke_alarm beep phone_ring", "siren": "alarm smoke_alarm", "rooster": "birds", "hen": "birds rooster",
    "engine": "car_racing traffic", "car_racing": "engine traffic", "cheer": "applause scream", "applause": "cheer",
    "thunderstorm": "rain", "toilet_flush": "water", "rain": "water", "sea_waves": "water wind", "car_horn": "traffic",
    "car_crash": "glass_break", "brushing_teeth": "water", "gunshot": "explosion", "explosion": "gunshot",
}  # fmt: skip

Clip = dict[str, Any]  # a row of the corpus's manifest


class Place(NamedTuple):
    ambience: np.ndarray
    echo: np.ndarray | None


class Playing(NamedTuple):
    clip: Clip
    hops: np.ndarray
    windows: Windows
    raised: set[str]  # the effects of its events without corrections


class Kind(NamedTuple):
    label: str
    group: str
    effect: str
    place: int


class Trial:
    def __init__(self, args: argparse.Namespace) -> None:
        from compose import Corpus

        self.rng = np.random.default_rng(0)
        corpus = Corpus(SHARED / "corpus", args.folds, self.rng)
        self.places = [Place(corpus.bed(corpus.pick("noise", 10), 60), self._echo(corpus, n)) for n in range(PLACES)]
        labels = [label for label in corpus.rows if label not in ("rir", *GENERAL_EFFECTS)]
        self.clips = {label: self._some(corpus.rows[label], args.clips) for label in labels}
        self.model = with_room_for(load_model(args.model), [TAUGHT])
        self.earlier = load_model(args.earlier)
        self._threshold_factor = args.threshold_factor
        self._settings = self._settings_for(self.model)
        self._real: dict[tuple[str, int], list[Playing]] = {}
        self.ambient = [self._heard({}, place.ambience[: 30 * RATE]).raised for place in self.places]

    def _settings_for(self, model: Model) -> Analysis:
        usual = reported_thresholds(model, Analysis())
        lowered = {effect: usual[effect] * self._threshold_factor for effect in usual if effect != TAUGHT}
        return Analysis(thresholds=lowered)

    def _some(self, clips: Sequence[Clip], most: int) -> list[Clip]:
        return [clips[n] for n in self.rng.permutation(len(clips))[:most]]

    @staticmethod
    def _echo(corpus: Any, place: int) -> np.ndarray | None:
        from compose import load

        response = load(corpus.pick("rir")["path"])
        return response[np.abs(response).argmax() :][: RATE // 2] if place % 2 else None

    def _heard(self, clip: Clip, samples: np.ndarray) -> Playing:
        hops = (ROOM_GAIN * samples).astype(np.float32).reshape(-1, HOP_SAMPLES)
        windows = score(self.model, Memory(), hops)
        return Playing(clip, hops, windows, self._raised(hops, windows))

    def _raised(self, hops: np.ndarray, windows: Windows, corrections: Corrections | None = None) -> set[str]:
        pipeline = Pipeline(self.model, self._settings, "", live=True, one_scene=True)
        if corrections:
            pipeline.correct(corrections)
        starts = filter(is_start, pipeline.interpret(hops, windows))
        return {name for name in map(traced_name, starts) if name}

    def play(self, clip: Clip, place: int) -> Playing:
        from compose import faded, gain, load, spans, unit

        ambience, echo = self.places[place]
        x = load(clip["path"])
        heard = spans(x)
        x = x[int(heard[0][0] * RATE) : int(heard[-1][1] * RATE) + RATE // 10][: 5 * RATE]
        x = np.interp(np.arange(0, len(x), 2 ** self.rng.uniform(-0.05, 0.05)), np.arange(len(x)), x)
        if echo is not None:
            x = signal.fftconvolve(x, echo)[: len(x) + RATE // 10]
        at = int(self.rng.uniform(1.5, 2) * RATE)
        length = (at + len(x) + 2 * RATE) // HOP_SAMPLES * HOP_SAMPLES
        mixed = ambience[self.rng.integers(len(ambience) - length) :][:length].copy()
        mixed[at : at + len(x)] += faded(unit(x), 0.002) * gain(self.rng.uniform(5, 20))
        return self._heard(clip, mixed)

    def playings(self, clips: Sequence[Clip], place: int, count: int, effect: str) -> list[Playing]:
        """Those that raise the effect, of so many that go round the clips."""
        played = (self.play(clips[n % len(clips)], place) for n in range(count))
        return [playing for playing in played if effect in playing.raised]

    def share_raising(self, effect: str, playings: Iterable[Playing], corrections: Corrections) -> float:
        return float(np.mean([effect in self._raised(each.hops, each.windows, corrections) for each in playings]))

    def kinds(self) -> Iterator[Kind]:
        for label, clips in self.clips.items():
            right = {RENAMED.get(label, label), *ALSO_RIGHT.get(label, "").split(), *GENERAL_EFFECTS, ANY_SOUND}
            found = set()
            for clip in clips * 2:
                place = int(self.rng.integers(PLACES))
                for effect in sorted(self.play(clip, place).raised - right - self.ambient[place]):
                    if (clip["group"], effect) not in found:
                        found.add((clip["group"], effect))
                        yield Kind(label, clip["group"], effect, place)

    def takes(self, label: str, group: str) -> list[Clip]:
        """The clips that were cut from one recording."""
        return [clip for clip in self.clips[label] if clip["group"] == group]

    def real(self, effect: str, place: int) -> list[Playing]:
        if (effect, place) not in self._real:
            labels = [label for label in self.clips if RENAMED.get(label, label) == effect]
            clips = self._some([clip for label in labels for clip in self.clips[label]], MOST_REAL)
            self._real[effect, place] = self.playings(clips, place, MOST_REAL, effect) if clips else []
        return self._real[effect, place]

    def marks(self, playings: Iterable[Playing], effect: str, model: Model, taught: str | None = None) -> list[Mark]:
        """Of the events that this model hears in them: wrong, unless they are taught."""
        marks = []
        for playing in playings:
            pipeline = Pipeline(model, self._settings_for(model), "", live=True, one_scene=True)
            pipeline.correct(Corrections())
            pipeline.push(playing.hops)
            pipeline.finish()
            if trace := {trace.effect: trace for trace in pipeline.take_traces()}.get(effect):
                points = space_of(model).points(trace.embeddings)
                verdict = None if taught else Verdict.WRONG
                marks.append(
                    Mark("", effect, verdict, taught, trace.encoder, trace.confidence, points, trace.levels_db)
                )
        return marks

    def corrections(self, marks: Sequence[Mark]) -> Corrections:
        return Corrections(marks, {model.encoder_id: model for model in (self.model, self.earlier)})


class Case(NamedTuple):
    name: str
    marks: list[Mark]
    repeats: list[Playing]


def cases(trial: Trial, kind: Kind, whole_class: bool) -> Iterator[Case]:
    false = trial.playings(trial.takes(kind.label, kind.group), kind.place, PLAYINGS, kind.effect)
    if len(false) >= MARKS + LEAST_REPEATS:
        marks, repeats = trial.marks(false[:MARKS], kind.effect, trial.model), false[MARKS:]
        yield Case("5 on one source", marks, repeats)
        yield Case("1 on one source", marks[:1], repeats)
        earlier = trial.marks(false[:MARKS], kind.effect, trial.earlier)
        if len(earlier) == MARKS:
            yield Case("5 on one source, before an upgrade", earlier, repeats)
    if whole_class:
        false = trial.playings(trial.clips[kind.label], kind.place, 2 * PLAYINGS, kind.effect)
        if len(false) >= MARKS + LEAST_REPEATS:
            yield Case("5 on a whole class", trial.marks(false[:MARKS], kind.effect, trial.model), false[MARKS:])


def correcting(trial: Trial) -> None:
    removed, lost = defaultdict(list), defaultdict(list)
    classes = set()
    for kind in trial.kinds():
        for case in cases(trial, kind, whole_class=(kind.label, kind.effect) not in classes):
            corrections = trial.corrections(case.marks)
            share_removed = 1 - trial.share_raising(kind.effect, case.repeats, corrections)
            real = trial.real(kind.effect, kind.place)
            shares_lost = [1 - trial.share_raising(kind.effect, real, corrections)] if real else []
            names = [case.name, f"{case.name}: guarded effects"] if kind.effect in GUARDED_EFFECTS else [case.name]
            for name in names:
                removed[name].append(share_removed)
                lost[name] += shares_lost
        classes.add((kind.label, kind.effect))
    row(
        "corrections", "kinds", "repeats removed", "kinds with 80% removed", "kinds with real clips", "real events lost"
    )
    for name in sorted(removed, reverse=True):
        shares = np.array(removed[name])
        mostly_removed = float(np.mean(shares >= LEAST_REMOVED))
        mean_lost = float(np.mean(lost[name] or [np.nan]))
        row(name, len(shares), float(shares.mean()), mostly_removed, len(lost[name]), mean_lost)


def teaching(trial: Trial) -> None:
    """Sounds that no label taught the encoder, from events that only rose above the background."""
    recalls, strays = [], []
    others = [clips[0] for clips in trial.clips.values()]
    played = [[trial.play(clip, place) for clip in others] for place in range(PLACES)]
    for label in NEVER_TAUGHT:
        for group in sorted({clip["group"] for clip in trial.clips.get(label, ())})[:4]:
            place = int(trial.rng.integers(PLACES))
            own = trial.playings(trial.takes(label, group), place, PLAYINGS, ANY_SOUND)
            if len(own) >= EXAMPLES + LEAST_REPEATS:
                corrections = trial.corrections(trial.marks(own[:EXAMPLES], ANY_SOUND, trial.model, TAUGHT))
                recalls.append(trial.share_raising(TAUGHT, own[EXAMPLES:], corrections))
                other_sounds = [playing for playing in played[place] if playing.clip["label"] != label]
                strays.append(trial.share_raising(TAUGHT, other_sounds, corrections))
    row("examples", "sounds", "repeats heard", "other sounds taken for it")
    row(EXAMPLES, len(recalls), float(np.mean(recalls)), float(np.mean(strays)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--folds", type=int, nargs="+", default=[4])
    parser.add_argument("--model")
    parser.add_argument("--earlier", default="open", help="the model before the upgrade")
    parser.add_argument("--threshold-factor", type=float, default=1.0, help="below 1 for more false events")
    parser.add_argument("--clips", type=int, default=24, help="at most, of each label")
    trial = Trial(parser.parse_args())
    correcting(trial)
    teaching(trial)
