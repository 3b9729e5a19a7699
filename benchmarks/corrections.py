"""What five corrections remove, what they cost, and how well three events teach an effect.

python -m benchmarks.corrections [--folds 4] [--model MODEL] [--threshold-factor 1] [--clips N]

Clips are played into places: ambience, half of it with a room's echo. Each playing differs in level (5 to 20 dB over
the place), speed, timing and the ambience behind it. A recording that raises an effect which it is not makes a kind.
Its first five false events are marked wrong, and its later playings are the repeats. The cost is measured on the
effect's real clips, in the same place. Figures are means over kinds.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import signal

from benchmarks import SHARED, row
from streamscene.config import Analysis
from streamscene.corrections.likeness import encoder_id, space_of
from streamscene.corrections.marks import ANY_SOUND, GUARDED_EFFECTS, Mark, Trace, Verdict
from streamscene.corrections.sorting import Corrections
from streamscene.effects.model import GENERAL_EFFECTS, load_model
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
    traces: dict[str, Trace]  # of its events without corrections, by effect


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
        usual = reported_thresholds(self.model, Analysis())
        lowered = {effect: usual[effect] * args.threshold_factor for effect in usual if effect != TAUGHT}
        self.settings = Analysis(thresholds=lowered)
        self.ambient = [set(self.hear(place.ambience[: 30 * RATE].reshape(-1, HOP_SAMPLES))) for place in self.places]

    def _some(self, clips: Sequence[Clip], most: int) -> list[Clip]:
        return [clips[n] for n in self.rng.permutation(len(clips))[:most]]

    @staticmethod
    def _echo(corpus: Any, place: int) -> np.ndarray | None:
        from compose import load

        response = load(corpus.pick("rir")["path"])
        return response[np.abs(response).argmax() :][: RATE // 2] if place % 2 else None

    def hear(self, hops: np.ndarray, marks: Sequence[Mark] = ()) -> dict[str, Trace]:
        pipeline = Pipeline(self.model, self.settings, "", live=True, one_scene=True)
        pipeline.correct(Corrections(marks, {encoder_id(self.model): self.model}))
        pipeline.push((0.003 * hops).astype(np.float32))
        pipeline.finish()
        return {trace.effect: trace for trace in pipeline.take_traces()}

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
        length = (at + len(x) + RATE) // HOP_SAMPLES * HOP_SAMPLES
        mixed = ambience[self.rng.integers(len(ambience) - length) :][:length].copy()
        mixed[at : at + len(x)] += faded(unit(x), 0.002) * gain(self.rng.uniform(5, 20))
        hops = mixed.reshape(-1, HOP_SAMPLES)
        return Playing(clip, hops, self.hear(hops))

    def playings(self, clips: Sequence[Clip], place: int, count: int, effect: str) -> list[Playing]:
        """Those that raise the effect, of so many that go round the clips."""
        played = (self.play(clips[n % len(clips)], place) for n in range(count))
        return [playing for playing in played if effect in playing.traces]

    def share_raising(self, effect: str, playings: Iterable[Playing], marks: Sequence[Mark]) -> float:
        return float(np.mean([effect in self.hear(playing.hops, marks) for playing in playings]))

    def kinds(self) -> Iterator[Kind]:
        for label, clips in self.clips.items():
            right = {RENAMED.get(label, label), *ALSO_RIGHT.get(label, "").split(), *GENERAL_EFFECTS, ANY_SOUND}
            found = set()
            for clip in clips * 2:
                place = int(self.rng.integers(PLACES))
                for effect in sorted(self.play(clip, place).traces.keys() - right - self.ambient[place]):
                    if (clip["group"], effect) not in found:
                        found.add((clip["group"], effect))
                        yield Kind(label, clip["group"], effect, place)

    def takes(self, label: str, group: str) -> list[Clip]:
        """The clips that were cut from one recording."""
        return [clip for clip in self.clips[label] if clip["group"] == group]

    def real(self, effect: str, place: int) -> list[Playing]:
        clips = [clip for label, own in self.clips.items() if RENAMED.get(label, label) == effect for clip in own]
        return self.playings(self._some(clips, MOST_REAL), place, MOST_REAL, effect) if clips else []

    def marked(
        self, playings: Iterable[Playing], effect: str, verdict: Verdict | None, taught: str | None = None
    ) -> list[Mark]:
        marks = []
        for trace in (playing.traces[effect] for playing in playings):
            points = space_of(self.model).points(trace.embeddings)
            marks.append(Mark("", effect, verdict, taught, trace.encoder, trace.confidence, points, trace.levels_db))
        return marks


def correcting(trial: Trial) -> None:
    removed, lost = defaultdict(list), defaultdict(list)
    classes = set()
    for kind in trial.kinds():
        sources = {"one source": (trial.takes(kind.label, kind.group), PLAYINGS)}
        if (kind.label, kind.effect) not in classes:
            classes.add((kind.label, kind.effect))
            sources["a whole class"] = (trial.clips[kind.label], 2 * PLAYINGS)
        real = None
        for scope, (clips, count) in sources.items():
            false = trial.playings(clips, kind.place, count, kind.effect)
            if len(false) < MARKS + LEAST_REPEATS:
                continue
            real = trial.real(kind.effect, kind.place) if real is None else real
            for how_many in (MARKS, 1) if scope == "one source" else (MARKS,):
                marks = trial.marked(false[:how_many], kind.effect, Verdict.WRONG)
                cases = [f"{how_many} on {scope}"]
                if kind.effect in GUARDED_EFFECTS:
                    cases.append(f"{how_many} on {scope}: only the guarded effects")
                share_removed = 1 - trial.share_raising(kind.effect, false[MARKS:], marks)
                shares_lost = [1 - trial.share_raising(kind.effect, real, marks)] if real else []
                for case in cases:
                    removed[case].append(share_removed)
                    lost[case] += shares_lost
    row("corrections", "kinds", "repeats removed", "real events lost")
    for case in sorted(removed, reverse=True):
        row(case, len(removed[case]), float(np.mean(removed[case])), float(np.mean(lost[case] or [np.nan])))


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
                marks = trial.marked(own[:EXAMPLES], ANY_SOUND, None, TAUGHT)
                recalls.append(trial.share_raising(TAUGHT, own[EXAMPLES:], marks))
                strays.append(
                    trial.share_raising(TAUGHT, (p for p in played[place] if p.clip["label"] != label), marks)
                )
    row("examples", "sounds", "repeats heard", "other sounds taken for it")
    row(EXAMPLES, len(recalls), float(np.mean(recalls)), float(np.mean(strays)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--folds", type=int, nargs="+", default=[4])
    parser.add_argument("--model")
    parser.add_argument("--threshold-factor", type=float, default=1.0, help="below 1 for more false events")
    parser.add_argument("--clips", type=int, default=24, help="at most, of each label")
    trial = Trial(parser.parse_args())
    correcting(trial)
    teaching(trial)
