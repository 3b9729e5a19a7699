"""Fit the network of streamscene.scenes.edges to composed streams."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from streamscene.config import Analysis, load_profile
from streamscene.effects.model import Model
from streamscene.features import HOP_S
from streamscene.offline.results import file_windows
from streamscene.scenes.edges import SPAN, edge_features, edge_rows
from streamscene.scenes.projection import projected
from streamscene.timeline.sheets import labels_of

HIDDEN = 64
STEPS = 4000
BLUR_S = 0.5


def fit_edges(model: Model, settings: Analysis, recordings: Sequence[Path]) -> Model:
    profile, inputs, targets = load_profile(settings.profile), [], []
    for path in recordings:
        windows = file_windows(model, settings, path)
        inputs.append(edge_features(edge_rows(projected(model, profile, windows.features), windows)))
        times_s = (np.arange(len(inputs[-1])) + SPAN // 2) * HOP_S
        apart_s = np.min([np.abs(times_s - label.start_s) for label in labels_of(path, "scenes")[1:]], 0)
        targets.append(np.exp(-((apart_s / BLUR_S) ** 2) / 2))
    x, y = (torch.tensor(np.concatenate(parts), dtype=torch.float32) for parts in (inputs, targets))
    torch.manual_seed(0)
    weights = (0.05 * torch.randn(x.shape[1] + 1, HIDDEN)).requires_grad_()
    optimiser = torch.optim.AdamW([weights], weight_decay=0.1)
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"], some = 3e-3 * (1 - step / STEPS), torch.randint(len(x), (512,))
        optimiser.zero_grad()
        logits = (functional.dropout(x[some], 0.1) @ weights[:-1]).relu() @ weights[-1]
        functional.binary_cross_entropy_with_logits(logits, y[some]).backward()
        optimiser.step()
    return Model({**model.arrays, f"edges_{profile.projection}": weights.detach().numpy()})
