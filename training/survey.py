"""Each effect's recall and false alarms: held-out recordings, one every 12 s, in ambience.

python -m training.survey choose TUNING_MODEL --extra FOLDER...    thresholds and defaults, from fold 3
python -m training.survey report FINAL_MODEL --extra FOLDER...     figures at those thresholds, from fold 4

Both write training/effects.json and put its values into the model file.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

from streamscene.effects import scoring
from streamscene.effects.model import GENERAL_EFFECTS, Model, load_model
from streamscene.features import HOP_SAMPLES, SAMPLE_RATE_HZ
from training import vocabulary as words
from training.recordings import extra_fold, rows, teacher_scores, trimmed
from training.teacher import Teacher

SETTINGS = Path(__file__).with_name("effects.json")
TRIAL_S = 12
ROUNDS = 4
THRESHOLDS = (0.35, 0.7)  # the lowest and the highest default
FALSE_PER_HOUR = 2.0  # what a threshold is raised to meet
# Those that raise alerts start higher: on fold 3 that keeps all ten together under 20 false alarms an hour.
ALERTS = ["dog", "cat", "baby_cry", "glass_break", "door_knock", "alarm", "siren", "gunshot", "cough", "car_horn"]
ALERT_THRESHOLD = 0.6
MIN_RECALL = 0.25
MIN_RECORDINGS = 3
ALWAYS_ON = words.EFFECTS[: words.EFFECTS.index("smoke_alarm") + 1]


def held_out(shared: Path, extras: list[Path], fold: int) -> list[dict[str, str]]:
    found = [row for row in rows(shared / "corpus") if int(row["fold"]) == fold]
    return found + [row for folder in extras for row in rows(folder) if extra_fold(row) == fold and row["label"]]


def _read(row: dict[str, str]) -> np.ndarray:
    return soundfile.read(row["file"], dtype="float32")[0]


def _present(row: dict[str, str]) -> list[str]:
    label = words.RENAMED.get(row["label"], row["label"])
    ambience = [words.AMBIENCE[row["detail"]]] if label == "noise" and row.get("detail") in words.AMBIENCE else []
    return [label, *ambience, *["alarm"] * (label == "smoke_alarm")]


def trials(model: Model, teacher: Teacher, recordings: list[dict[str, str]]) -> list[np.ndarray]:
    """For each trial: every effect's peak confidence, whether it was the sound, whether it was absent; and the place.

    The sound is 3 to 20 dB above the ambience; half are in a room, and half come through 8 kHz.
    Ambience holds unlabelled birds, dogs and voices, so what the teacher hears in it is not counted as absent.
    """
    rng, size = np.random.default_rng(0), TRIAL_S * SAMPLE_RATE_HZ
    beds = [(row, trimmed(_read(row))[0]) for row in recordings if row["label"] == "noise" and "detail" in row]
    within = {row["file"]: np.compress(teacher_scores(teacher, x).max(0) > 0.25, words.EFFECTS) for row, x in beds}
    rooms = [x[np.abs(x).argmax() :] for x in (_read(row) for row in recordings if row["label"] == "rir")]
    peaks, present, absent, places = [], [], [], []
    for row in (row for row in recordings if row["label"] != "rir"):
        sound = trimmed(_read(row))[0][: 5 * SAMPLE_RATE_HZ]
        for n in range(ROUNDS):
            place, bed = beds[rng.integers(len(beds))]
            x = signal.fftconvolve(sound, rooms[rng.integers(len(rooms))])[: len(sound)] if n // 2 else sound
            mix, at = np.resize(np.concatenate([bed, bed[::-1]]), size), rng.integers(48_000, 96_000)
            mix[at : at + len(x)] += x * (sound.std() / x.std() * 10 ** (rng.uniform(3, 20) / 20))
            mix = signal.resample_poly(signal.resample_poly(mix, 1, 2), 2, 1) if n % 2 else mix
            hops = (0.005 * mix).astype(np.float32).reshape(-1, HOP_SAMPLES)
            peaks.append(scoring.score(model, [scoring.Memory()], [hops], last=True)[0].confidence.max(0))
            sounding = [*_present(row), *_present(place), *within[place["file"]]]
            doubtful = [*sounding, *(other for effect in sounding for other in words.UNDECIDED.get(effect, []))]
            present.append(np.isin(model.effects, _present(row)))
            absent.append(~np.isin(model.effects, doubtful))
            places.append(place["group"])
    return [np.array(each) for each in (peaks, present, absent, places)]


def with_settings(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Add each effect's threshold, whether it is on by default, and its measured recall and false alarms."""
    chosen = json.loads(SETTINGS.read_text()) if SETTINGS.exists() else {}
    found = [chosen.get(effect, {}) for effect in arrays["effects"]]
    return arrays | {
        "thresholds": np.array([row.get("threshold", 0.5) for row in found]),
        "enabled": np.array([row.get("enabled", True) for row in found]),
        "figures": np.array([[row.get("recall"), row.get("false_per_hour")] for row in found], float),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["choose", "report"])
    parser.add_argument("model", type=Path)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--extra", type=Path, nargs="*", default=[])
    args = parser.parse_args()
    model, choosing = load_model(args.model), args.step == "choose"
    peaks, present, absent, places = trials(
        model, Teacher(args.shared / "peers"), held_out(args.shared, args.extra, 3 if choosing else 4)
    )
    settings = {} if choosing else json.loads(SETTINGS.read_text())
    for n, effect in enumerate(words.EFFECTS):
        hits, others, count = peaks[present[:, n], n], peaks[absent[:, n], n], int(present[:, n].sum()) // ROUNDS
        if choosing:
            # One place that really holds the effect would set its threshold: leave out the two worst.
            worst = [place for place, _ in Counter(places[absent[:, n] & (peaks[:, n] > 0.5)]).most_common(2)]
            fair = peaks[absent[:, n] & ~np.isin(places, worst), n]
            needed = np.quantile(fair, 1 - FALSE_PER_HOUR * TRIAL_S / 3600) if effect not in GENERAL_EFFECTS else 0.5
            needed = max(needed, ALERT_THRESHOLD * (effect in ALERTS))
            threshold = float(np.ceil(20 * np.clip(needed, *THRESHOLDS) - 1e-6) / 20)
            good = count < MIN_RECORDINGS or (hits >= threshold).mean() >= MIN_RECALL
            settings[effect] = {"threshold": threshold, "enabled": bool(good or effect in ALWAYS_ON)}
        own = settings[effect]
        figures = {
            "recordings": count,
            "recall": round(float((hits >= own["threshold"]).mean()), 2) if count >= MIN_RECORDINGS else None,
            "false_per_hour": round(float((others >= own["threshold"]).mean() * 3600 / TRIAL_S), 1)
            if len(others)
            else None,
        }
        print(effect, own | figures)
        if not choosing and count < MIN_RECORDINGS <= own["recordings"]:  # the tuning encoder's recall is all there is
            figures = {"false_per_hour": figures["false_per_hour"], "recall_by_tuning_encoder": True}
        own |= figures
    SETTINGS.write_text("{\n" + ",\n".join(f'"{k}": {json.dumps(v)}' for k, v in settings.items()) + "\n}\n")
    Model(with_settings(dict(model.arrays))).save(args.model)


if __name__ == "__main__":
    main()
