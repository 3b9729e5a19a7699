"""The detector beyond the yardstick's own figures, all on audio that training never heard.

python -m benchmarks.effects [PART...] [--extra FOLDER...]      parts: gain delay calibration weather taught real other
"""

import argparse
import csv
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal
from sklearn.metrics import average_precision_score, f1_score

from benchmarks import COMMAND, SHARED, composed, events, row, scored
from benchmarks.detectors import encoder, samples
from streamscene import Analyzer

RATE = 16_000


def corpus(folds: str, label: str) -> list[Path]:
    with open(SHARED / "corpus/manifest.csv", newline="", encoding="utf-8") as file:
        return [
            SHARED / "corpus" / r["path"] for r in csv.DictReader(file) if r["fold"] in folds and r["label"] == label
        ]


def heard(x: np.ndarray) -> list[str]:
    analyzer = Analyzer(RATE)
    return [event.effect for event in analyzer.push(x) + analyzer.finish() if event.type == "effect"]


def gain(work: Path) -> None:
    for name, profile in (("film", "film"), ("home", "home")):
        figures = []
        for gain_db, subtype in ((0, "PCM_16"), (-30, "FLOAT"), (-30, "PCM_16")):
            folder = shutil.copytree(composed() / name, work / f"{gain_db}{subtype}" / name)
            for path in folder.glob("*.wav"):
                x, rate = soundfile.read(path)
                soundfile.write(path, x * 10 ** (gain_db / 20), rate, subtype)
            figures.append(scored(folder, events(folder, "--windows", "--profile", profile))["window_map"])
        row(f"{name} window_map: as it is, 30 dB lower, and that in 16 bits", *figures)


def delay(work: Path) -> None:
    from score import answers

    delays = []
    for name, truth in answers(composed() / "home", "effects").items():
        x, rate = soundfile.read(composed() / "home" / f"{name}.wav")
        analyzer, block = Analyzer(rate), rate // 50
        for at in range(0, len(x), block):
            for event in (event for event in analyzer.push(x[at : at + block]) if event.type == "effect_start"):
                own = [a for a, _, label in truth if label == event.effect and -1.5 <= event.start_s - a <= 5.5]
                delays += [(at + block) / rate - own[0]] if own else []
    row("seconds from onset to announcement: median, 95%", *np.quantile(delays, [0.5, 0.95]).tolist())
    row("share within 1.5 s, within 2 s", *(float(np.mean(np.array(delays) <= most)) for most in (1.5, 2)))


def calibration(work: Path) -> None:
    from score import ALERTS, KEY, answers

    for name, effects in (("home", ALERTS), ("film", KEY)):
        said, right = [], []
        for stream, truth in answers(composed() / name, "effects").items():
            scores = encoder(True)(composed() / name / f"{stream}.wav")
            for effect in effects:
                start, sounding = np.arange(len(scores[effect])) / 2, np.zeros(len(scores[effect]), bool)
                for a, b, _ in (label for label in truth if label[2] == effect):
                    sounding |= (start < b) & (start + 1 > a)
                said, right = [*said, *scores[effect]], [*right, *sounding]
        bins = np.digitize(said, [0.1, 0.3, 0.5, 0.7, 0.9])
        row(
            f"{name}: share right at 0.2, 0.4, 0.6, 0.8, 0.95",
            *(float(np.mean(right, where=bins == n)) for n in range(1, 6)),
        )


def weather(work: Path) -> None:
    from compose import ALERTS, unit

    rng, kinds = np.random.default_rng(0), ("wind", "rain", "chirping_birds")
    wind, rain, birds = ([unit(samples(path)) for path in corpus("4", label)] for label in kinds)

    def stretch(clips: list[np.ndarray]) -> np.ndarray:
        x = clips[rng.integers(len(clips))]
        return np.resize(np.concatenate([x, x[::-1]]), 15 * RATE)

    hour = np.concatenate([0.01 * sum(stretch(c) * rng.random() for c in (wind, rain, birds)) for _ in range(240)])
    row("an hour of wind, rain and birds", dict(Counter(e for e in heard(hour) if e in (*ALERTS, "speech", "scream"))))
    barks = [np.pad(x := unit(samples(path)), (5 * RATE, 10 * RATE - len(x))) for path in corpus("4", "dog")] * 4
    found = (
        np.mean(["dog" in heard(0.01 * (stretch(wind) + x * 10 ** (db / 20))) for x in barks]) for db in (10, 0, -5)
    )
    row("barks found in wind at +10, 0, -5 dB", *map(float, found))
    for label in ("alarm", "clock_tick"):
        row(
            f"{label} clips taken for a smoke alarm",
            sum("smoke_alarm" in heard(samples(p)) for p in corpus("4", label)),
        )


def taught(work: Path) -> None:
    """Five recordings of each class that was never a label; tested on their fold 4 clips, and among all of fold 4."""
    from training.network import mel
    from training.teacher import Teacher
    from training.vocabulary import NEVER_TAUGHT

    teacher, tests = Teacher(SHARED / "peers"), sorted((composed() / "clips").glob("*.wav"))

    def embedding(path: Path) -> np.ndarray:
        x = samples(path)
        bands = mel(np.pad(x, (0, max(16000 - len(x), -len(x) % 8000))))
        mean = teacher.embeddings(np.concatenate([bands[:-1], bands[1:]], 1)[bands[:-1].mean((1, 2)) > 1e-4]).mean(0)
        return mean / np.linalg.norm(mean)

    truth = np.array([[path.stem[:-4] == label for label in NEVER_TAUGHT] for path in tests])
    theirs, results = np.array([embedding(path) for path in tests]), []
    for seed in range(3):
        rng, centres = np.random.default_rng(seed), []
        for label in NEVER_TAUGHT:
            (work / str(seed) / label).mkdir(parents=True)
            chosen = [
                Path(shutil.copy(path, work / str(seed) / label)) for path in rng.permutation(corpus("123", label))[:5]
            ]
            centres.append((centre := np.mean([embedding(path) for path in chosen], 0)) / np.linalg.norm(centre))
        began = time.monotonic()
        subprocess.run([*COMMAND, "train", work / str(seed), "-o", work / "m"], check=True, stdout=subprocess.DEVNULL)
        seconds, ours = time.monotonic() - began, np.zeros(truth.shape)
        for window in (e for e in events(*tests, "--model", work / "m", "--windows") if e["type"] == "window"):
            n = tests.index(Path(window["stream"]))
            ours[n] = np.maximum(ours[n], [window["scores"][label] for label in NEVER_TAUGHT])
        both = (ours, theirs @ np.array(centres).T)
        precisions = [average_precision_score(truth[at], s[at]) for at in (truth.any(1), slice(None)) for s in both]
        results.append([*precisions, (ours[truth] > 0.5).mean(), (ours[~truth] > 0.5).mean(), seconds])
    row(
        "mAP among the ten: ours, nearest centroid; among all: the same; recall, false rate, seconds",
        *np.mean(results, 0).tolist(),
    )


def real(work: Path) -> None:
    """Speech and music on a 0.1 s grid. Music is scored only where a recording's labels could name it."""
    import peer
    from score import grid

    net, tracks = peer.Yamnet(), {}
    with open(SHARED / "streams/manifest.csv", newline="", encoding="utf-8") as file:
        recordings = list(csv.DictReader(file))
    for recording in recordings:
        path, end_s = SHARED / "streams" / f"{recording['name']}.opus", float(recording["seconds"])
        labels = [line.split("\t") for line in path.with_suffix(".tsv").read_text().splitlines()]
        scores = net.effects(net.scores(peer.read(path)))
        said = {"ours": [e for e in events(path, "--profile", "broadcast") if e["type"] == "effect"]}
        said |= {f"YAMNet at {t}": list(peer.effect_events(scores, t, 4)) for t in (0.1, 0.3, 0.5, 0.8)}
        for effect in ["speech", *["music"] * any(word in recording["kind"] for word in ("music", "song"))]:
            true = [(float(a), float(b), effect) for a, b, text in labels if is_label(text, effect, recording["kind"])]
            for who, found in said.items():
                own = [(e["start_s"], e["end_s"], effect) for e in found if e["effect"] == effect]
                pair = [grid(each, end_s, 0.1) == effect for each in (true, own)]
                tracks[effect, who] = np.concatenate([tracks.get((effect, who), np.empty((2, 0), bool)), pair], 1)
    for (effect, who), (true, ours) in tracks.items():
        row(f"real recordings: {effect} F1", who, float(f1_score(true, ours)))


def is_label(text: str, effect: str, kind: str) -> bool:
    return effect == "music" and text != "Silence" if kind == "song-structure" else text.startswith(effect)


def other(work: Path, extras: list[Path]) -> None:
    """Clips of the further sources that every training run left out, as they are and as 8 kHz mu-law."""
    import peer

    from training.recordings import extra_fold, rows
    from training.vocabulary import RENAMED

    clips = [clip for folder in extras for clip in rows(folder) if extra_fold(clip) == 4 and clip["label"]]
    labels = np.array([{"smoke_alarm": "alarm"}.get(c["label"], RENAMED.get(c["label"], c["label"])) for c in clips])
    effects, net = [effect for effect in peer.CLASSES if (labels == effect).sum() >= 2], peer.Yamnet()
    for camera in (False, True):
        ours, theirs = [], []
        for clip in clips:
            x = samples(Path(clip["file"]))[: 10 * RATE]
            coded = (np.clip(signal.resample_poly(x, 1, 2), -1, 1), 8000, "ULAW") if camera else (x, RATE)
            soundfile.write(work / "clip.wav", *coded)
            scores = encoder(True)(work / "clip.wav")
            ours.append([scores[effect].max() for effect in effects])
            theirs.append(
                net.effects(net.scores(peer.read(work / "clip.wav"))).max(0)[[*map(list(peer.CLASSES).index, effects)]]
            )
        figures = (float(average_precision_score(labels[:, None] == effects, each)) for each in (ours, theirs))
        row(f"{len(clips)} clips, {len(effects)} effects{', 8 kHz' * camera}: clip_map, ours and YAMNet's", *figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=__doc__.split("parts: ")[1].split()[:-1])
    parser.add_argument("--extra", type=Path, nargs="+", default=[], help="for `other`: as in training")
    args = parser.parse_args()
    for part in args.parts:
        with tempfile.TemporaryDirectory() as folder:
            globals()[part](Path(folder), *[args.extra] * (part == "other"))
