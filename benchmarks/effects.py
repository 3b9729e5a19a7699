"""The detector beyond the yardstick's own figures, all on audio that training never heard.

python -m benchmarks.effects [PART...]      parts: gain delay calibration weather real
"""

import argparse
import csv
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import soundfile
from sklearn.metrics import f1_score

from benchmarks import SHARED, composed, events, row, scored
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
    from score import ALERTS, answers

    delays = []
    for name, truth in answers(composed() / "home", "effects").items():
        x, rate = soundfile.read(composed() / "home" / f"{name}.wav")
        analyzer, block = Analyzer(rate), rate // 50
        for at in range(0, len(x), block):
            for event in analyzer.push(x[at : at + block]):
                if event.type == "effect_start" and event.effect in ALERTS:
                    own = [a for a, _, label in truth if label == event.effect and -1.5 <= event.start_s - a <= 5.5]
                    if own:
                        delays.append((at + block) / rate - own[0])
    row("seconds from an alert's onset to its announcement: median, 95%", *np.quantile(delays, [0.5, 0.95]).tolist())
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
        for effect in ["speech", "music"] if re.search("music|song", recording["kind"]) else ["speech"]:
            true = [(float(a), float(b), effect) for a, b, text in labels if is_label(text, effect, recording["kind"])]
            for who, found in said.items():
                own = [(e["start_s"], e["end_s"], effect) for e in found if e["effect"] == effect]
                pair = [grid(each, end_s, 0.1) == effect for each in (true, own)]
                tracks[effect, who] = np.concatenate([tracks.get((effect, who), np.empty((2, 0), bool)), pair], 1)
    for (effect, who), (true, ours) in tracks.items():
        row(f"real recordings: {effect} F1", who, float(f1_score(true, ours)))


def is_label(text: str, effect: str, kind: str) -> bool:
    return effect == "music" and text != "Silence" if kind == "song-structure" else text.startswith(effect)


PARTS = {"gain": gain, "delay": delay, "calibration": calibration, "weather": weather, "real": real}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    for part in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](Path(folder))
