"""Each effect's threshold, recall and false alarms: held-out recordings, one every 12 s, in ambience.

python -m training.survey choose NAME MODEL --tuning TUNING_MODEL --further FOLDER...     thresholds and defaults
python -m training.survey report NAME MODEL --further FOLDER...                           figures, from fold 4

NAME is default or open. Both write training/settings/NAME.json and put its values into MODEL.
"""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import signal

from streamscene.audio.read import mono_blocks
from streamscene.effects.model import GENERAL_EFFECTS, Model, load_model
from streamscene.effects.scoring import score_whole
from streamscene.effects.tracker import EffectTracker
from streamscene.events import Effect
from streamscene.features import HOP_S, HOP_SAMPLES, SAMPLE_RATE_HZ
from training import recordings
from training.habits import STEADY_FROM_EVIDENCE, habits
from training.network import window_mel
from training.recordings import REPORTING_FOLD, TUNING_FOLD, Recording
from training.teacher import Teacher
from training.vocabulary import EFFECTS

SETTINGS = Path(__file__).with_name("settings")
TRIAL_S = 12
ROUNDS = 4
THRESHOLDS = np.arange(25, 81, 5) / 100  # from which each effect takes the lowest that keeps to its budget
LASTING_FROM_EVIDENCE = 2
WAKING = [
    "dog", "cat", "baby_cry", "glass_break", "door_knock", "alarm", "siren", "gunshot", "car_horn", "smoke_alarm",
    "doorbell", "scream", "explosion", "car_crash", "fire",
]  # fmt: skip
OFF_BY_DEFAULT = ["footsteps", "sneeze", "fireworks", "washing_machine"]  # they found under a quarter of their sounds
MIN_RECORDINGS = 3
SPEECH_IN_SONGS = 0.01  # of their time
_IN_AMBIENCE = 0.25  # the teacher's score from which an effect may really be in a recording of ambience


class Budget(NamedTuple):
    least_threshold: float
    false_per_hour: float  # in the trials
    field_strays: int  # in all the field recordings of places


def budget_of(effect: str) -> Budget:
    strays = 0 if effect in WAKING else 2
    if habits()[effect].evidence >= LASTING_FROM_EVIDENCE:
        return Budget(least_threshold=0.25, false_per_hour=1.0, field_strays=strays)
    false_per_hour = 1.5 if effect in WAKING else 3.0
    if effect == "gunshot":  # it gets no second window, and the trials are full of other bangs
        false_per_hour = 2.5
    # Under 0.3, the false alerts in real rooms double with each step.
    return Budget(least_threshold=0.3, false_per_hour=false_per_hour, field_strays=strays)


class Trial(NamedTuple):
    confidence: np.ndarray  # (windows, effects)
    present: list[str]
    possible: list[str]  # these are neither right nor wrong
    place: str

    @property
    def seconds(self) -> float:
        return (len(self.confidence) + 1) * HOP_S


def _hops(samples: np.ndarray) -> np.ndarray:
    return np.pad(samples, (0, -len(samples) % HOP_SAMPLES)).astype(np.float32).reshape(-1, HOP_SAMPLES)


def _heard_by_teacher(teacher: Teacher, samples: np.ndarray) -> list[str]:
    scores = teacher.effects(teacher.embeddings(window_mel(_hops(samples))))
    return np.compress(scores.max(axis=0) > _IN_AMBIENCE, EFFECTS).tolist()


def _looped(samples: np.ndarray, seconds: float) -> np.ndarray:
    return np.resize(np.concatenate([samples, samples[::-1]]), round(seconds * SAMPLE_RATE_HZ))


def trials(model: Model, teacher: Teacher, held_out: Sequence[Recording]) -> list[Trial]:
    """The sound is 3 to 20 dB above the ambience; half are in a room, and half come through 8 kHz."""
    rng = np.random.default_rng(0)
    places = [one for one in held_out if one.label == "noise" and one.hint]
    beds = [recordings.trimmed(recordings.read(place.file)) for place in places]
    in_beds = [_heard_by_teacher(teacher, bed) for bed in beds]
    rooms = [recordings.room_response(one) for one in held_out if one.label == "rir"]
    steady = {effect for effect, habit in habits().items() if habit.evidence >= STEADY_FROM_EVIDENCE}
    found = []
    for recording in (one for one in held_out if one.label not in ("rir", "")):
        sound = recordings.trimmed(recordings.read(recording.file))
        sound = _looped(sound, 8) if recording.label in steady else sound[: 5 * SAMPLE_RATE_HZ]
        for n in range(ROUNDS):
            where = rng.integers(len(places))
            played = sound
            if n >= ROUNDS // 2:
                played = signal.fftconvolve(sound, rooms[rng.integers(len(rooms))])[: len(sound)]
            mix, at = _looped(beds[where], TRIAL_S), rng.integers(2 * SAMPLE_RATE_HZ, 4 * SAMPLE_RATE_HZ)
            mix[at : at + len(played)] += played * (sound.std() / played.std() * 10 ** (rng.uniform(3, 20) / 20))
            if n % 2:
                mix = signal.resample_poly(signal.resample_poly(mix, 1, 2), 2, 1)
            around = [*recording.effects, *places[where].effects, *in_beds[where]]
            possible = [*around, *recording.undecided, *places[where].undecided]
            confidence = score_whole(model, _hops(0.005 * mix)).confidence
            found.append(Trial(confidence, recording.effects, possible, places[where].group))
    return found


def field_trials(model: Model, folder: Path) -> list[Trial]:
    """Of one of the folders of field recordings."""
    return [
        Trial(
            score_whole(model, _hops(np.concatenate(list(mono_blocks(Path(row["file"])))))).confidence,
            present=row["heard"].split(),
            possible=f"{row['heard']} {row['possible']}".split(),
            place=row["kind"],
        )
        for row in recordings.rows(folder.parent)
        if row["path"].startswith(f"{folder.name}/")
    ]


def effects_in(model: Model, trial: Trial, thresholds: np.ndarray) -> list[Effect]:
    tracker = EffectTracker("", model.kinship, thresholds)
    events = [event for _, event in tracker.push(trial.confidence, trial.confidence) if isinstance(event, Effect)]
    return events + tracker.finish(trial.seconds)


def started(model: Model, trial: Trial, thresholds: np.ndarray) -> list[str]:
    return [event.effect for event in effects_in(model, trial, thresholds)]


def strays(model: Model, every: Sequence[Trial], thresholds: np.ndarray) -> dict[str, Counter[str]]:
    """For each effect, its false events in each place."""
    found = {effect: Counter() for effect in model.effects}
    for trial in every:
        for effect in started(model, trial, thresholds):
            if effect not in trial.possible:
                found[effect][trial.place] += 1
    return found


def choose(tuning: Model, tuning_trials: Sequence[Trial], model: Model, in_field: Sequence[Trial]) -> dict[str, float]:
    chosen = dict.fromkeys(GENERAL_EFFECTS, 0.5)
    hours = len(tuning_trials) * TRIAL_S / 3600
    unavoidable = strays(model, in_field, np.full(len(model.effects), THRESHOLDS[-1]))
    for threshold in THRESHOLDS.tolist():
        thresholds = np.full(len(model.effects), threshold)
        in_trials, in_places = strays(tuning, tuning_trials, thresholds), strays(model, in_field, thresholds)
        for effect in EFFECTS:
            # One place that really holds the effect would set its threshold: leave out the two worst.
            false = sum(count for _, count in in_trials[effect].most_common()[2:])
            budget = budget_of(effect)
            if threshold < budget.least_threshold or false / hours > budget.false_per_hour:
                continue
            if in_places[effect].total() <= max(budget.field_strays, unavoidable[effect].total()):
                chosen.setdefault(effect, threshold)
    return {effect: chosen.get(effect, float(THRESHOLDS[-1])) for effect in EFFECTS}


def speech_threshold(model: Model, songs: Sequence[Trial], least: float) -> float:
    """The lowest at which singing is hardly ever speech."""
    for threshold in THRESHOLDS[least <= THRESHOLDS].tolist():
        events = (event for song in songs for event in effects_in(model, song, np.full(len(model.effects), threshold)))
        spoken_s = sum(event.end_s - event.start_s for event in events if event.effect == "speech")
        if spoken_s <= SPEECH_IN_SONGS * sum(song.seconds for song in songs):
            return threshold
    return least  # a model that cannot tell them apart must still hear speech


def figures(model: Model, every: Sequence[Trial]) -> dict[str, dict[str, float | None]]:
    said = [started(model, trial, model.thresholds) for trial in every]
    found = {}
    for effect in EFFECTS:
        hits = [effect in own for trial, own in zip(every, said, strict=True) if effect in trial.present]
        false = [own.count(effect) for trial, own in zip(every, said, strict=True) if effect not in trial.possible]
        count = len(hits) // ROUNDS
        found[effect] = {
            "recordings": count,
            "recall": round(float(np.mean(hits)), 2) if count >= MIN_RECORDINGS else None,
            "false_per_hour": round(float(np.mean(false)) * 3600 / TRIAL_S, 1) if false else None,
        }
    return found


def read_settings(name: str) -> dict[str, dict[str, float | None]]:
    path = SETTINGS / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def with_settings(arrays: dict[str, np.ndarray], name: str) -> dict[str, np.ndarray]:
    """Add each effect's threshold, whether it is on by default, and its measured recall and false alarms."""
    settings = read_settings(name)
    rows = [settings.get(effect, {}) for effect in arrays["effects"]]
    return arrays | {
        "thresholds": np.array([row.get("threshold", 0.5) for row in rows]),
        "enabled": ~np.isin(arrays["effects"], OFF_BY_DEFAULT),
        "figures": np.array([[row.get("recall"), row.get("false_per_hour")] for row in rows], float),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["choose", "report"])
    parser.add_argument("name", choices=["default", "open"])
    parser.add_argument("model", type=Path)
    parser.add_argument("--tuning", type=Path, help="for choose: a model that has not heard fold 3")
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--further", type=Path, nargs="*", default=[])
    args = parser.parse_args()
    model, teacher = load_model(args.model), Teacher(args.shared / "peers")
    fold = TUNING_FOLD if args.step == "choose" else REPORTING_FOLD
    held_out = [one for one in recordings.listed(args.shared, args.further) if one.fold == fold]
    if args.step == "choose":
        tuning = load_model(args.tuning)
        places, songs = (field_trials(model, args.shared / "field" / part) for part in ("places", "songs"))
        chosen = choose(tuning, trials(tuning, teacher, held_out), model, places)
        chosen["speech"] = speech_threshold(model, songs, chosen["speech"])
        settings = {effect: {"threshold": threshold} for effect, threshold in chosen.items()}
    else:
        measured = figures(model, trials(model, teacher, held_out))
        settings = {effect: own | measured[effect] for effect, own in read_settings(args.name).items()}
    lines = [f"{json.dumps(effect)}: {json.dumps(own)}" for effect, own in settings.items()]
    (SETTINGS / f"{args.name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    Model(with_settings(dict(model.arrays), args.name)).save(args.model)


if __name__ == "__main__":
    main()
