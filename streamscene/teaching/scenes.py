"""Fitting a profile's LDA to recordings whose scenes are labelled."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from streamscene.config import Analysis, load_profile
from streamscene.effects.model import Model
from streamscene.errors import StreamsceneError
from streamscene.features import HOP_S, Floats
from streamscene.lda import fit_lda
from streamscene.offline.results import file_windows
from streamscene.timeline.sheets import labels_of

SHRINKAGE = 0.15
MIN_SMOOTHING = 8  # windows; what is over within the shortest scene must not count as drift
MAX_SCENE_WINDOWS = 1200
_EDGE = 2  # windows at each end of a scene, which hear its neighbour too


def labelled_scenes(model: Model, settings: Analysis, recordings: Sequence[Path], shortest: int) -> Iterator[Floats]:
    for path in recordings:
        labels = labels_of(path, "scenes")
        if not labels:
            raise StreamsceneError(f"{path}: no scene labels; put them beside it as {path.stem}.scenes.txt")
        features = file_windows(model, settings, path).features
        for label in labels:
            members = features[round(label.start_s / HOP_S) + _EDGE : max(0, round(label.end_s / HOP_S) - _EDGE)]
            if len(members) >= shortest:
                yield members[:MAX_SCENE_WINDOWS].copy()


def fit_projection(model: Model, settings: Analysis, recordings: Sequence[Path]) -> Model:
    """The model with the profile's projection fitted anew. Each scene is a class: its label's text is not used."""
    profile = load_profile(settings.profile)
    name = f"lda_{profile.projection}"
    width = 4 if profile.features == "spectral" else model.arrays["background"].shape[1] + 64 + model.built_in
    blank = Model({**model.arrays, name: np.zeros((width + 1, 1), np.float32)})
    smoothing = max(MIN_SMOOTHING, round(0.8 * profile.min_scene_s / HOP_S))
    scenes = list(labelled_scenes(blank, settings, recordings, smoothing))
    if len(scenes) < 3:
        needed_s = (smoothing + 2 * _EDGE) * HOP_S
        raise StreamsceneError(
            f"only {len(scenes)} labelled scenes are {needed_s:.0f} s or longer; label three or more"
        )
    shrinkage = min(0.9, SHRINKAGE + width / sum(len(scene) / smoothing for scene in scenes))
    projection = fit_lda(scenes, profile.dimensions, smoothing, shrinkage)
    offset = -np.mean([scene.mean(axis=0) for scene in scenes], axis=0) @ projection
    return Model({**model.arrays, name: np.vstack([projection, offset]).astype(np.float32)})
