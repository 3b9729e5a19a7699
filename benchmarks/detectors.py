"""Do the HMMs earn their place? The same encoder with and without them, and HMMs on MFCCs. Fold 4.

python -m benchmarks.detectors
"""

import csv
import logging
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from hmmlearn.hmm import GaussianHMM
from scipy.special import logsumexp

from benchmarks import SHARED, composed, row
from streamscene import features
from streamscene.audio.read import mono_blocks
from streamscene.config import Analysis
from streamscene.effects.model import load_model
from streamscene.offline.results import file_windows

Detector = Callable[[Path], dict[str, np.ndarray]]  # each effect's score in each window
STATES = 16


def samples(path: Path) -> np.ndarray:
    return np.concatenate(list(mono_blocks(path)))


def encoder(with_hmms: bool) -> Detector:
    def detect(path: Path) -> dict[str, np.ndarray]:
        windows = file_windows(load_model(), Analysis(), path)
        scores = windows.confidence if with_hmms else windows.logits.max(1)
        return dict(zip(load_model().effects, scores.T, strict=True))

    return detect


def cepstra(path: Path) -> np.ndarray:
    """MFCCs without the level, and their slopes (hops, 24, 38), one every 20 ms."""
    x = samples(path)
    frames = features.mfccs(features.spectra(np.pad(x, (0, max(16000 - len(x), -len(x) % 8000))).reshape(-1, 8000)))
    return np.concatenate([frames[..., 1:], np.gradient(frames[..., 1:], axis=1)], 2)[:, ::2]


def mfcc_hmms(effects: list[str]) -> Detector:
    """An HMM for each effect and one for all the rest, fitted to folds 1-3; a window's score is its posterior."""
    logging.disable(logging.WARNING)
    examples, hmms = defaultdict(list), []
    with open(SHARED / "corpus/manifest.csv", newline="", encoding="utf-8") as file:
        for clip in (clip for clip in csv.DictReader(file) if clip["fold"] != "4" and clip["label"] != "rir"):
            examples[clip["label"] if clip["label"] in effects else "rest"] += list(
                cepstra(SHARED / "corpus" / clip["path"])
            )
    for name in [*effects, "rest"]:
        hops = np.random.default_rng(0).permutation([hop for hop in examples[name] if hop.std(0).min() > 0.01])[:1200]
        hmm = GaussianHMM(STATES, n_iter=8, transmat_prior=1.1, startprob_prior=1.1, covars_prior=1, random_state=0)
        hmms.append(hmm.fit(np.concatenate(hops), [24] * len(hops)))

    def detect(path: Path) -> dict[str, np.ndarray]:
        hops = cepstra(path)
        scores = np.array([[hmm.score(window) for hmm in hmms] for window in np.concatenate([hops[:-1], hops[1:]], 1)])
        return {e: scores[:, n] - logsumexp(np.delete(scores, n, 1), 1) for n, e in enumerate(effects)}

    return detect


def mean_precision(folder: Path, detect: Detector) -> float:
    from score import SCORED, score

    windows = {}
    for path in sorted(folder.glob("*.wav")):
        scores = detect(path)
        rows = np.stack([scores[effect] for effect in SCORED], 1).tolist()
        windows[path.stem] = [
            {"start_s": n / 2, "scores": dict(zip(SCORED, r, strict=True))} for n, r in enumerate(rows)
        ]
    figures = score(folder, defaultdict(lambda: defaultdict(list), window=windows))
    return figures.get("clip_map") or figures["window_map"]


if __name__ == "__main__":
    from score import SCORED

    sets = ["clips", "home", "film", "radio"]
    row("Detector", *sets)
    for name, detector in [
        ("the encoder's own outputs", encoder(False)),
        ("HMMs on the encoder", encoder(True)),
        ("HMMs on MFCCs", mfcc_hmms(SCORED)),
    ]:
        row(name, *(mean_precision(composed() / each, detector) for each in sets))
