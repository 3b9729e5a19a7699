"""Turn trained encoders into a model file: HMMs, calibration, projections and the background bank.

python -m training.fit_model WORK/model.npz --tuning WORK/tuning.pt --final WORK/final.pt --streams WORK/streams

The HMMs and the calibration are fitted to what the tuning encoder makes of fold 3, which it never
heard, so that they reflect how sure an encoder can be of new recordings. The final encoder, which
is the tuning one trained on, takes them over.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from hmmlearn.hmm import GaussianHMM
from sklearn.linear_model import LogisticRegression

from streamscene.config import load_config
from streamscene.effects import scoring
from streamscene.effects.model import FORMAT_VERSION, Model
from streamscene.teaching.scenes import fit_projection
from training import export
from training.edges import fit_edges
from training.mixtures import HOPS, Mixer
from training.survey import with_settings
from training.train_encoder import mixer
from training.vocabulary import EFFECTS, NEVER_TAUGHT

STATES = 3
MIN_POSITIVES = 300  # windows; an effect with fewer takes the HMMs fitted to all effects together
BANK = 3000
# profile: the composed streams that teach it what a change is
STREAMS = {"home": "home", "broadcast": "radio", "film": "film", "paper": "radio"}


def fit_hmm(windows: np.ndarray) -> list[np.ndarray]:
    """Start, transitions, means and variance of one HMM on windows (n, 4), started from their quantiles."""
    windows = windows[np.random.default_rng(0).permutation(len(windows))[:800]].astype(np.float64)
    hmm = GaussianHMM(
        STATES, "tied", n_iter=5, init_params="", implementation="scaling", transmat_prior=5, startprob_prior=5
    )
    hmm.startprob_, hmm.transmat_ = np.full(STATES, 1 / STATES), 0.7 * np.eye(STATES) + 0.3 / STATES
    hmm.means_, hmm.covars_ = (
        np.quantile(windows, np.linspace(0.12, 0.88, STATES))[:, None],
        np.array([[windows.var() / 2]]),
    )
    hmm.fit(windows.reshape(-1, 1), [4] * len(windows))
    return [hmm.startprob_, hmm.transmat_, hmm.means_[:, 0], hmm.covars_[0, 0, 0]]


def fit_pair(logits: np.ndarray, truth: np.ndarray) -> list[np.ndarray]:
    """An effect's HMM and its counter-HMM. They share a variance, so their ratio keeps rising with the logits."""
    parts = [np.stack(pair, -1) for pair in zip(fit_hmm(logits[truth == 1]), fit_hmm(logits[truth == 0]), strict=True)]
    parts[3][:] = 4 * parts[3].max()  # the four frames share most of their audio: each is a quarter of a witness
    return parts


def with_hmms(arrays: dict[str, np.ndarray], pairs: list[list[np.ndarray]]) -> dict[str, np.ndarray]:
    names = ("hmm_start", "hmm_transitions", "hmm_means", "hmm_variances")
    return arrays | {name: np.stack(parts, -1) for name, *parts in zip(names, *pairs, strict=True)}


def skeleton(checkpoint: Path) -> dict[str, np.ndarray]:
    """A model with this encoder, and HMMs that only fill their place."""
    encoder, count = torch.load(checkpoint, weights_only=False), len(EFFECTS) + 1
    arrays = {
        "format_version": np.array(FORMAT_VERSION),
        "effects": np.array([*EFFECTS, "silence"]),
        "trunk": np.frombuffer(export.trunk_graph(encoder), np.uint8),
        "head": np.frombuffer(export.head_graph(encoder), np.uint8),
        "taught_weights": np.zeros((512, 0), np.float32),
        "taught_bias": np.zeros(0, np.float32),
        "calibration": np.zeros((2, count)),
        "thresholds": np.full(count, 0.5),
        "enabled": np.ones(count, bool),
    }
    return with_hmms(arrays, [[np.ones((1, 2)), np.ones((1, 1, 2)), np.ones((1, 2)), np.ones(2)]] * count)


def listen_to(model: Model, source: Mixer, count: int) -> tuple[np.ndarray, ...]:
    """Frame logits (n, 4, effects) and truths (n, effects) of mixtures' windows, and of one window of each
    mixture, its hops' embeddings and its confidences."""
    logits, truths, embeddings, scores = [], [], [], []
    for _ in range(count):
        samples, frames = source.mixture()
        windows = scoring.score(model, [scoring.Memory()], [source.degraded(samples).reshape(HOPS, -1)], last=True)[0]
        frames = np.lib.stride_tricks.sliding_window_view(frames, 4, axis=0)[::2]
        truths.append(np.where((frames == 1).any(2), 1, np.where(frames.sum(2) == 0, 0, np.nan)))
        logits.append(scoring.observations(windows.logits[:, :, :-1], len(EFFECTS)))
        loudest = windows.level_db[:-1].argmax() if len(embeddings) % 2 else HOPS // 2
        embeddings.append(windows.features[loudest : loudest + 2, :512])
        scores.append(windows.confidence[loudest])
    return np.concatenate(logits), np.concatenate(truths), np.array(embeddings), np.array(scores)


def platt(ratios: np.ndarray, truth: np.ndarray, strength: float = 100.0) -> np.ndarray:
    known = ~np.isnan(truth)
    fitted = LogisticRegression(C=strength).fit(ratios[known, None], truth[known])
    return np.array([fitted.coef_[0, 0], fitted.intercept_[0]])


def fit_effects(arrays: dict[str, np.ndarray], logits: np.ndarray, truth: np.ndarray) -> dict[str, np.ndarray]:
    pooled = fit_pair(logits.transpose(0, 2, 1).reshape(-1, 4), truth.ravel())
    enough = (truth == 1).sum(0) >= MIN_POSITIVES
    pairs = [fit_pair(logits[:, :, n], truth[:, n]) if enough[n] else pooled for n in range(len(EFFECTS))]
    ratios, shared = (
        scoring.likelihood_ratios(Model(with_hmms(arrays, each)), logits) for each in (pairs, [pooled] * len(EFFECTS))
    )
    usual = platt(shared[::5].ravel(), truth[::5].ravel())
    # One effect's held-out recordings are few, so it is calibrated half to its own truth, half to that of all effects.
    expected = scoring.sigmoid(shared * usual[0] + usual[1])
    calibration = []
    for n in range(len(EFFECTS)):
        known = ~np.isnan(truth[:, n])
        odds, x = (truth[known, n] + expected[known, n]) / 2, ratios[known, n, None]
        fitted = LogisticRegression(C=100).fit(
            np.concatenate([x, x]), np.repeat([1, 0], len(x)), np.concatenate([odds, 1 - odds])
        )
        calibration.append([fitted.coef_[0, 0], fitted.intercept_[0]] if enough[n] else usual)
    # Silence, and later the effects that users teach, have logits that are calibrated as they stand.
    even = [
        np.full((STATES, 2), 1 / STATES),
        np.full((STATES, STATES, 2), 1 / STATES),
        np.tile([1.0, -1.0], (STATES, 1)),
        np.full(2, 8.0),
    ]
    return with_hmms(arrays, [*pairs, even]) | {"calibration": np.array([*calibration, [1.0, 0.0]]).T}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--tuning", type=Path, required=True)
    parser.add_argument("--final", type=Path, help="without it, the model is the tuning encoder's")
    parser.add_argument("--streams", type=Path, help="composed by the yardstick; without them it finds no scenes")
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--extra", type=Path, nargs="*", default=[])
    parser.add_argument("--mixtures", type=int, default=4000)
    args = parser.parse_args()
    torch.set_num_threads(1)
    work = args.tuning.parent
    arrays = skeleton(args.tuning)
    held_out = listen_to(Model(arrays), mixer(work, args.shared, args.extra, [3], seed=1), args.mixtures)
    fitted = fit_effects(arrays, *held_out[:2])
    if args.final:
        fitted |= {name: graph for name, graph in skeleton(args.final).items() if name in ("trunk", "head")}
    heard = mixer(
        work, args.shared, args.extra, [0, 1, 2, 3] if args.final else [0, 1, 2], seed=2, without=NEVER_TAUGHT
    )
    embeddings, scores = listen_to(Model(fitted), heard, BANK)[2:]
    bank, fitted["background_effects"] = scoring.unit_rows(embeddings).mean(1), scores >= 0.5
    fitted["background"] = np.rint(bank * 512).clip(0, 255).astype(np.uint8)
    model = Model(with_settings(fitted))
    if not args.streams:
        return model.save(args.out)
    for profile, streams in STREAMS.items():
        model = fit_projection(model, load_config(profile=profile), sorted(args.streams.glob(f"*/{streams}/*.wav")))
    radio = sorted(args.streams.glob("*/radio/*.wav"))
    fit_edges(model, load_config(profile="broadcast"), radio).save(args.out)


if __name__ == "__main__":
    main()
