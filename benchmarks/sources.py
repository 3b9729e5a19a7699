"""How the detector carries over to other sources and to other classes, beside YAMNet.

python -m benchmarks.sources [PART...] --further FOLDER [--model MODEL]      parts: other classes taught

FOLDER is what `training.gather` made.
"""

import argparse
import re
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from benchmarks import SHARED, row, yamnet
from benchmarks.detectors import samples
from streamscene.arrays import unit_rows
from streamscene.effects.model import Model, load_model
from streamscene.effects.scoring import score_whole
from streamscene.features import HOP_SAMPLES, SAMPLE_RATE_HZ
from streamscene.teaching.effects import OWN, teach
from streamscene.teaching.examples import Example
from streamscene.teaching.variants import as_hops
from training import recordings
from training.network import window_mel
from training.recordings import REPORTING_FOLD, TUNING_FOLD
from training.teacher import Teacher
from training.vocabulary import EFFECTS, NEVER_TAUGHT

# For corpus classes that no label taught: AudioSet's class, and a pattern for their files in other sources.
UNTAUGHT = {
    "cow": ("cattle", r"cow(?!boy)"),
    "pig": ("pig", r"pig(?!eon)"),
    "sheep": ("sheep", r"sheep|lamb(?!or)"),
    "frog": ("frog", r"frog"),
    "hen": ("chicken", r"chicken|\bhen\b"),
    "insects": ("insect", r"\b(bee|honeybee|fly|mosquito|wasp)\b"),
    "hand_saw": ("sawing", r"\bsaw\b"),
    "brushing_teeth": ("toothbrush", r"toothbrush"),
    "breathing": ("breathing", r"breathing"),
}
EXAMPLES = 5
MOST_TESTS = 6  # of one class


def hops_of(path: str | Path) -> np.ndarray:
    return as_hops(samples(Path(path))[: 10 * SAMPLE_RATE_HZ])


def peaks(model: Model, clips: list[np.ndarray], effects: list[str]) -> np.ndarray:
    columns = [model.effects.index(effect) for effect in effects]
    return np.array([score_whole(model, hops).confidence.max(axis=0)[columns] for hops in clips])


def other(model: Model, further: Path) -> None:
    """Clips of the further sources that no run trained on."""
    every = recordings.listed(SHARED, [further])
    held_out = [one for one in every if one.origin == "further" and one.fold in (TUNING_FOLD, REPORTING_FOLD)]
    held_out = [one for one in held_out if one.label in EFFECTS and one.label != "music"]
    net, teacher = yamnet(), Teacher(SHARED / "peers")
    effects = [effect for effect in EFFECTS if sum(effect in one.effects for one in held_out) >= 2]
    truth = np.array([[effect in one.effects for effect in effects] for one in held_out])
    classes = [teacher.classes[EFFECTS.index(effect)] for effect in effects]
    clips = [hops_of(one.file) for one in held_out]
    theirs = np.array([net.scores(hops.ravel()).max(axis=0) for hops in clips])
    theirs = np.stack([theirs[:, own].max(axis=1) for own in classes], axis=1)
    ours = peaks(model, clips, effects)
    figures = (float(average_precision_score(truth, each)) for each in (ours, theirs))
    row(f"{len(held_out)} clips of other sources, {len(effects)} effects: mAP, ours and YAMNet's", *figures)


def classes(model: Model, further: Path) -> None:
    """AudioSet's classes, on the corpus classes that no label taught, among all clips of fold 4."""
    clips = [one for one in recordings.listed(SHARED, []) if one.fold == REPORTING_FOLD and one.label != "rir"]
    labels = [label for label in UNTAUGHT if label in NEVER_TAUGHT]
    names = [UNTAUGHT[label][0] for label in labels]
    truth = np.array([[one.label == label for label in labels] for one in clips])
    heard, net = [hops_of(one.file) for one in clips], yamnet()
    columns = [model.arrays["classes"].tolist().index(name) for name in names]
    theirs = np.array([net.scores(hops.ravel()).max(axis=0)[columns] for hops in heard])
    figures = (
        float(average_precision_score(truth, each)) for each in (peaks(model.naming(names), heard, names), theirs)
    )
    row(f"{len(names)} AudioSet classes that no label taught: mAP, ours and YAMNet's", *figures)


def _elsewhere(further: Path) -> dict[str, list[str]]:
    """For corpus classes, files of the same sound from other sources. None of them was trained on under its label."""
    found: dict[str, list[str]] = {}
    for listed in [*recordings.rows(further), *recordings.rows(SHARED / "pool")]:
        name = re.sub(r"[^a-z]+", " ", Path(listed["source_path"]).stem.lower())
        if listed.get("fold", "0") != "0" and listed["label"] not in ("", "song"):
            found.setdefault(listed["label"], []).append(listed["file"])
        elif not listed.get("label") and listed.get("hint") != "speech":
            for label, (_, pattern) in UNTAUGHT.items():
                if re.search(pattern, name):
                    found.setdefault(label, []).append(listed["file"])
    return {label: files[:: -(-len(files) // MOST_TESTS)] for label, files in found.items() if len(files) >= 2}


def _teacher_embedding(teacher: Teacher, hops: np.ndarray) -> np.ndarray:
    windows = window_mel(hops)
    loudness = windows.mean(axis=(1, 2))
    return unit_rows(teacher.embeddings(windows[loudness >= 0.01 * loudness.max()]).mean(axis=0))


def taught(model: Model, further: Path, seeds: int = 3) -> None:
    """Five corpus clips teach each class. It is tested on other sources' clips, and on the field recordings."""
    corpus = [one for one in recordings.listed(SHARED, []) if one.origin == "corpus" and one.fold != REPORTING_FOLD]
    tests = {label: files for label, files in _elsewhere(further).items() if any(c.label == label for c in corpus)}
    labels = sorted(tests)
    clips = [hops_of(file) for label in labels for file in tests[label]]
    truth = np.array([[label == other for other in labels] for label in labels for _ in tests[label]])
    field = [samples(Path(one["file"])) for one in recordings.rows(SHARED / "field")]
    field = [one[: len(one) // HOP_SAMPLES * HOP_SAMPLES].reshape(-1, HOP_SAMPLES) for one in field]
    teacher = Teacher(SHARED / "peers")
    embeddings = np.array([_teacher_embedding(teacher, hops) for hops in clips])
    untaught = np.isin(labels, list(UNTAUGHT))
    results = []
    for seed in range(seeds):
        rng, examples, centres = np.random.default_rng(seed), [], []
        for label in labels:
            own = [hops_of(file) for file in rng.permutation([c.file for c in corpus if c.label == label])[:EXAMPLES]]
            examples += [Example(OWN + label, hops.ravel(), "") for hops in own]
            centres.append(unit_rows(np.mean([_teacher_embedding(teacher, hops) for hops in own], axis=0)))
        fitted, names = teach(model, examples)[0], [OWN + label for label in labels]
        ours, theirs = peaks(fitted, clips, names), embeddings @ np.array(centres).T
        precisions = [average_precision_score(truth, each, average=None) for each in (ours, theirs)]
        fired = (peaks(fitted, field, names)[:, untaught] > 0.5).sum() / untaught.sum()
        results.append(
            [
                *(p.mean() for p in precisions),
                *(p[untaught].mean() for p in precisions),
                (ours[truth] > 0.5).mean(),
                fired,
            ]
        )
    means = np.mean(results, axis=0).tolist()
    row(
        f"{len(labels)} taught effects on {len(clips)} clips of other sources: mAP, ours and nearest centroid",
        *means[:2],
    )
    row(f"the {untaught.sum()} of them that no label taught the encoder", *means[2:4])
    row(f"recall; field recordings, of {len(field)}, in which each of those fires", *means[4:])


PARTS = {"other": other, "classes": classes, "taught": taught}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--further", type=Path, required=True)
    parser.add_argument("--model")
    args = parser.parse_args()
    for part in args.parts:
        PARTS[part](load_model(args.model), args.further)
