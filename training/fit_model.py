"""Turn a trained encoder into a whole model: HMMs, calibration, habits, projections and the background bank.

python -m training.fit_model WORK/takes ENCODER.npz OUT.npz --tuning TUNING.npz [--open] [--streams WORK/streams]

The HMMs and the calibration are fitted to what the tuning encoder makes of fold 3, which it never heard, so that
they reflect how sure an encoder can be of new recordings. The final encoder, trained in the same way, takes them over.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from hmmlearn.hmm import GaussianHMM
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from streamscene.arrays import sigmoid, unit_rows
from streamscene.config import load_config
from streamscene.effects import scoring
from streamscene.effects.encoder import FRAMES_PER_HOP
from streamscene.effects.model import BANK_SCALE, FORMAT_VERSION, Model
from streamscene.teaching.scenes import fit_projection
from training.edges import fit_edges
from training.habits import habits
from training.mixtures import HOPS, Library, Mixer
from training.network import EMBEDDING
from training.recordings import TUNING_FOLD
from training.survey import with_settings
from training.teacher import Teacher
from training.vocabulary import EFFECTS, NEVER_TAUGHT

STATES = 3
WINDOW_FRAMES = 2 * FRAMES_PER_HOP
# An effect with fewer windows, or less average precision, takes the HMMs fitted to all effects together.
MIN_POSITIVES = 300
MIN_PRECISION = 0.5
BANK = 3000
ENCODER_ARRAYS = ("trunk", "head", "classes", "class_titles", "class_weights", "class_bias")
# profile: the composed streams that teach it what a change is
STREAMS = {"home": "home", "broadcast": "radio", "film": "film", "paper": "radio"}


class HmmPair(NamedTuple):
    """An effect's HMM and its counter-HMM, on the last axis."""

    start: np.ndarray
    transitions: np.ndarray
    means: np.ndarray
    variances: np.ndarray


# For silence, taught effects and AudioSet's classes, whose logits are calibrated already: the ratio is their mean.
PASS_THROUGH = HmmPair(
    start=np.full((STATES, 2), 1 / STATES),
    transitions=np.full((STATES, STATES, 2), 1 / STATES),
    means=np.tile([1.0, -1.0], (STATES, 1)),
    variances=np.full(2, 2.0 * WINDOW_FRAMES),
)


class Heard(NamedTuple):
    """What a model makes of mixtures."""

    observations: np.ndarray  # (windows, 4, effects)
    truth: np.ndarray  # (windows, effects): 1, 0 or NaN
    embeddings: np.ndarray  # (mixtures, 2, 512), of one window of each
    confidence: np.ndarray  # (mixtures, effects), of that window


def fit_hmm(windows: np.ndarray) -> GaussianHMM:
    """One HMM of windows (n, 4), started from their quantiles."""
    windows = windows[np.random.default_rng(0).permutation(len(windows))[:800]].astype(np.float64)
    hmm = GaussianHMM(
        STATES, "tied", n_iter=5, init_params="", implementation="scaling", transmat_prior=5, startprob_prior=5
    )
    hmm.startprob_ = np.full(STATES, 1 / STATES)
    hmm.transmat_ = 0.7 * np.eye(STATES) + 0.3 / STATES
    hmm.means_ = np.quantile(windows, np.linspace(0.12, 0.88, STATES))[:, None]
    hmm.covars_ = np.array([[windows.var() / 2]])
    return hmm.fit(windows.reshape(-1, 1), [WINDOW_FRAMES] * len(windows))


def fit_pair(observations: np.ndarray, truth: np.ndarray) -> HmmPair:
    """The two share a variance, so their ratio keeps rising with the logits."""
    both = [fit_hmm(observations[truth == 1]), fit_hmm(observations[truth == 0])]
    variance = max(hmm.covars_[0, 0, 0] for hmm in both)
    return HmmPair(
        start=np.stack([hmm.startprob_ for hmm in both], axis=-1),
        transitions=np.stack([hmm.transmat_ for hmm in both], axis=-1),
        means=np.stack([hmm.means_[:, 0] for hmm in both], axis=-1),
        variances=np.full(2, WINDOW_FRAMES * variance),  # the frames share most of their audio: together, one witness
    )


def hmm_arrays(pairs: list[HmmPair]) -> dict[str, np.ndarray]:
    """The effects' pairs, and then silence's."""
    every = [*pairs, PASS_THROUGH]
    return {f"hmm_{name}": np.stack([getattr(pair, name) for pair in every], axis=-1) for name in HmmPair._fields}


def skeleton(encoder: Path) -> dict[str, np.ndarray]:
    """A model with this encoder, whose confidences are its logits as they stand."""
    count = len(EFFECTS) + 1
    with np.load(encoder) as trained:
        arrays = {name: trained[name] for name in ENCODER_ARRAYS}
    return arrays | {
        "format_version": np.array(FORMAT_VERSION),
        "effects": np.array([*EFFECTS, "silence"]),
        "habits": np.frombuffer(msgspec.json.encode(habits()), np.uint8),
        "taught_weights": np.zeros((EMBEDDING, 0), np.float32),
        "taught_bias": np.zeros(0, np.float32),
        "calibration": np.array([np.ones(count), np.zeros(count)]),
        "thresholds": np.full(count, 0.5),
        "enabled": np.ones(count, bool),
        **hmm_arrays([PASS_THROUGH] * len(EFFECTS)),
    }


def listen_to(model: Model, mixer: Mixer, count: int) -> Heard:
    observations, truths, embeddings, confidences = [], [], [], []
    for n in range(count):
        mixture = mixer.mixture()
        windows = scoring.score_whole(model, mixer.degraded(mixture.samples))
        frames = np.lib.stride_tricks.sliding_window_view(mixture.targets, WINDOW_FRAMES, axis=0)[::FRAMES_PER_HOP]
        absent = np.where(frames.max(axis=2) < 0.05, 0, np.nan)
        truths.append(np.where((frames > 0.95).any(axis=2), 1, absent))
        observations.append(scoring.observations(windows.logits[:, :, : len(EFFECTS)], len(EFFECTS)))
        levels_db = windows.level_db[:-1]
        chosen = [levels_db.argmax(), HOPS // 2, levels_db.argmin()][n % 3]
        embeddings.append(windows.features[chosen : chosen + 2, :EMBEDDING])
        confidences.append(windows.confidence[chosen])
    return Heard(np.concatenate(observations), np.concatenate(truths), np.array(embeddings), np.array(confidences))


def platt(ratios: np.ndarray, chances: np.ndarray) -> list[float]:
    """The slope and offset whose sigmoid of the ratios best gives these chances. NaN is unknown."""
    known = ~np.isnan(chances)
    x, chances = ratios[known, None], chances[known]
    fitted = LogisticRegression(alpha=0.01).fit(
        np.concatenate([x, x]), np.repeat([1, 0], len(x)), np.concatenate([chances, 1 - chances])
    )
    return [fitted.coef_[0, 0], fitted.intercept_[0]]


def _ratios(arrays: dict[str, np.ndarray], pairs: list[HmmPair], observations: np.ndarray) -> np.ndarray:
    with_silence = np.pad(observations, ((0, 0), (0, 0), (0, 1)))
    return scoring.likelihood_ratios(Model(arrays | hmm_arrays(pairs)), with_silence)[:, :-1]


def _is_well_heard(observations: np.ndarray, truth: np.ndarray) -> bool:
    """Whether the tuning encoder knows an effect well enough to speak for the final one, which may have more data."""
    known = ~np.isnan(truth)
    if (truth == 1).sum() < MIN_POSITIVES:
        return False
    return average_precision_score(truth[known], observations[known].max(axis=1)) >= MIN_PRECISION


def fit_effects(arrays: dict[str, np.ndarray], heard: Heard) -> dict[str, np.ndarray]:
    """The arrays of the HMMs and the calibration."""
    observations, truth = heard.observations, heard.truth
    enough = [_is_well_heard(observations[:, :, n], truth[:, n]) for n in range(len(EFFECTS))]
    pooled = fit_pair(
        observations[:, :, enough].transpose(0, 2, 1).reshape(-1, WINDOW_FRAMES), truth[:, enough].ravel()
    )
    pairs = [fit_pair(observations[:, :, n], truth[:, n]) if enough[n] else pooled for n in range(len(EFFECTS))]
    ratios = _ratios(arrays, pairs, observations)
    pooled_ratios = _ratios(arrays, [pooled] * len(EFFECTS), observations)
    usual = platt(pooled_ratios[::3, enough].ravel(), truth[::3, enough].ravel())
    # One effect's held-out recordings are few, so it is calibrated half to its own truth, half to that of all effects.
    chances = (truth + sigmoid(pooled_ratios * usual[0] + usual[1])) / 2
    calibration = [platt(ratios[:, n], chances[:, n]) if enough[n] else usual for n in range(len(EFFECTS))]
    return hmm_arrays(pairs) | {"calibration": np.array([*calibration, [1.0, 0.0]]).T}


def background_bank(model: Model, mixer: Mixer) -> dict[str, np.ndarray]:
    """All kinds of sound, for `streamscene train` to fit new effects against."""
    heard = listen_to(model, mixer, BANK)
    rows = unit_rows(heard.embeddings).mean(axis=1)
    return {
        "background": np.rint(rows * BANK_SCALE).clip(0, 255).astype(np.uint8),
        "background_effects": heard.confidence >= 0.5,
    }


def with_scenes(model: Model, streams: Path) -> Model:
    for profile, name in STREAMS.items():
        pattern = f"*/{name}/*.wav" if profile == "broadcast" else f"*/{name}/{name}-*.wav"  # the yardstick's alone
        model = fit_projection(model, load_config(profile=profile), sorted(streams.glob(pattern)))
    return fit_edges(model, load_config(profile="broadcast"), sorted(streams.glob("*/radio/*.wav")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("takes", type=Path)
    parser.add_argument("encoder", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--tuning", type=Path, required=True, help="an encoder that has not heard fold 3")
    parser.add_argument("--open", action="store_true", help="only audio that may be used commercially")
    parser.add_argument("--streams", type=Path, help="from `training.streams`; without them it finds no scenes")
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--mixtures", type=int, default=5000)
    args = parser.parse_args()
    torch.set_num_threads(1)
    teacher, tuning = Teacher(args.shared / "peers"), skeleton(args.tuning)
    held_out = Mixer(Library(args.takes, teacher, [TUNING_FOLD], args.open), seed=1)
    arrays = skeleton(args.encoder) | fit_effects(tuning, listen_to(Model(tuning), held_out, args.mixtures))
    every = Mixer(Library(args.takes, teacher, [0, 1, 2, 3], args.open), seed=2, without=NEVER_TAUGHT)
    arrays |= background_bank(Model(arrays), every)
    model = Model(with_settings(arrays, "open" if args.open else "default"))
    if args.streams:
        model = with_scenes(model, args.streams)
    model.save(args.out)


if __name__ == "__main__":
    main()
