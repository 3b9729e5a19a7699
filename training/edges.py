"""Fit the networks of streamscene.scenes.edges and streamscene.scenes.joins to composed streams."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from streamscene.config import Analysis, Profile, load_profile
from streamscene.effects.model import Model
from streamscene.effects.scoring import Windows
from streamscene.features import HOP_S
from streamscene.offline.results import file_windows
from streamscene.scenes.describing import Describer
from streamscene.scenes.edges import Edges, cues_of, edge_features
from streamscene.scenes.joins import Side, join_features
from streamscene.scenes.projection import projected
from streamscene.scenes.tracker import SceneTracker, SceneWindows, segmenter_for
from streamscene.segmentation import DISCOUNT_LAG
from streamscene.timeline.sheets import labels_of

BLUR_S = 0.5
NEAR_S = 4.0  # a boundary this near to a true one is kept
DISCOUNTS = np.array([[-6.0, -2.0, 1.0, 3.0], [-1.5, 0.68, 0.99, 1.0]])  # logits, and their discounts
BATCH = 512


class Example(NamedTuple):
    """One stream."""

    windows: Windows
    vectors: np.ndarray
    boundaries_s: np.ndarray


def _example(model: Model, settings: Analysis, path: Path) -> Example:
    windows = file_windows(model, settings, path)
    vectors = projected(model, load_profile(settings.profile), windows.features)
    own = windows.features[:, : -model.built_in]  # as the encoder gave them
    boundaries_s = np.array([label.start_s for label in labels_of(path, "scenes")[1:]] or [np.inf])
    return Example(windows._replace(features=own), vectors, boundaries_s)


def _fitted(
    inputs: np.ndarray, targets: np.ndarray, odds: np.ndarray, hidden: int, steps: int, dropout: float
) -> np.ndarray:
    """A network's weights. Examples are drawn by their odds."""
    x, y = (torch.tensor(values, dtype=torch.float32) for values in (inputs, targets))
    torch.manual_seed(0)
    weights = (0.05 * torch.randn(x.shape[1] + 1, hidden)).requires_grad_()
    optimiser = torch.optim.AdamW([weights], weight_decay=0.1)
    for step, some in enumerate(np.random.default_rng(0).choice(len(x), (steps, BATCH), p=odds / odds.sum())):
        optimiser.param_groups[0]["lr"] = 3e-3 * (1 - step / steps)
        optimiser.zero_grad()
        logits = (functional.dropout(x[some], dropout) @ weights[:-1]).relu() @ weights[-1]
        functional.binary_cross_entropy_with_logits(logits, y[some]).backward()
        optimiser.step()
    return weights.detach().numpy()


def _edge_weights(examples: Sequence[Example]) -> np.ndarray:
    """Streams count by their boundaries, not their length, or long songs would drown the rest."""
    inputs, targets, odds = [], [], []
    for windows, vectors, boundaries_s in examples:
        inputs.append(edge_features(cues_of(vectors, windows).after(None)))
        times_s = (np.arange(len(vectors)) - DISCOUNT_LAG) * HOP_S
        apart_s = np.abs(times_s[:, None] - boundaries_s).min(axis=1)
        targets.append(np.exp(-((apart_s / BLUR_S) ** 2) / 2))
        odds.append(np.full(len(vectors), len(boundaries_s) / len(vectors)))
    return _fitted(*map(np.concatenate, (inputs, targets, odds)), hidden=96, steps=12_000, dropout=0.1)


def _judged(example: Example, model: Model, profile: Profile, edges: Edges) -> list[tuple[np.ndarray, bool]]:
    """The features of each boundary that the program finds, and whether it is true. False ones are joined."""
    judged = []

    def is_one_scene(before: Side, after: Side) -> bool:
        is_true = np.abs(example.boundaries_s - after.start * HOP_S).min() <= NEAR_S
        judged.append((join_features(before, after), is_true))
        return not is_true

    windows, segmenter = example.windows, segmenter_for(profile, hindsight=True)
    tracker = SceneTracker("", Describer(model.effects, None), segmenter, 0, context=False, joins=is_one_scene)
    discounts = edges.discounts(example.vectors, windows)
    tracker.push(SceneWindows(windows.confidence, example.vectors, discounts, windows.features, windows.level_db))
    tracker.finish(len(discounts) * HOP_S)
    return judged


def fit_edges(model: Model, settings: Analysis, recordings: Sequence[Path]) -> Model:
    profile = load_profile(settings.profile)
    examples = [_example(model, settings, path) for path in recordings]
    edges = _edge_weights(examples)
    judged = [each for example in examples for each in _judged(example, model, profile, Edges(edges, DISCOUNTS))]
    inputs, targets = map(np.array, zip(*judged, strict=True))
    joins = _fitted(inputs, targets, np.ones(len(inputs)), hidden=32, steps=3000, dropout=0)
    fitted = {"edges": edges, "discounts": DISCOUNTS, "joins": joins}
    return Model({**model.arrays, **{f"{name}_{profile.projection}": array for name, array in fitted.items()}})
