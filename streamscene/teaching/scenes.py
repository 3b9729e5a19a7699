"""Fitting a profile's LDA to recordings whose scenes are labelled."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from streamscene.config import Analysis, Profile, load_profile
from streamscene.effects.model import Model
from streamscene.errors import StreamsceneError
from streamscene.features import HOP_S, MEL_BANDS, SPECTRAL_FEATURES, Floats
from streamscene.lda import fit_lda
from streamscene.offline.results import file_windows
from streamscene.timeline.sheets import labels_of, refuse_late_labels

SHRINKAGE = 0.15  # with plenty of examples; it grows as they get fewer for each feature
MAX_SHRINKAGE = 0.9
MIN_SCENES = 3
SMOOTHING_SHARE = 0.8  # of the profile's shortest scene
MIN_SMOOTHING = 8  # windows; what is over within the shortest scene must not count as drift
MAX_SCENE_WINDOWS = 1200  # so that one long scene does not outweigh the rest
_EDGE = 2  # windows at each end of a scene, which hear its neighbour too


def labelled_scenes(model: Model, settings: Analysis, recordings: Sequence[Path], shortest: int) -> Iterator[Floats]:
    """The features (windows, features) of each labelled scene that has at least `shortest` windows of its own."""
    for path in recordings:
        labels = labels_of(path, "scenes")
        if not labels:
            raise StreamsceneError(f"{path}: no scene labels; put them beside it as {path.stem}.scenes.txt")
        features = file_windows(model, settings, path).features
        refuse_late_labels(labels, path, (len(features) + 1) * HOP_S)
        for label in labels:
            first = round(label.start_s / HOP_S) + _EDGE
            end = max(0, round(label.end_s / HOP_S) - _EDGE)
            members = features[first:end]
            if len(members) >= shortest:
                yield members[:MAX_SCENE_WINDOWS].copy()


def _feature_count(model: Model, profile: Profile) -> int:
    """How many features a window has before projection."""
    if profile.features == "spectral":
        return SPECTRAL_FEATURES
    embedding = model.arrays["background"].shape[1]
    return embedding + MEL_BANDS + model.built_in  # as `scene_features` joins them


def fit_projection(model: Model, settings: Analysis, recordings: Sequence[Path]) -> Model:
    """The model with the profile's projection fitted anew. Each scene is a class: its label's text is not used."""
    profile = load_profile(settings.profile)
    name = f"lda_{profile.projection}"
    width = _feature_count(model, profile)
    # Only features are wanted, but a pipeline refuses a model that has no projection of this name yet.
    blank = Model({**model.arrays, name: np.zeros((width + 1, 1), np.float32)}).naming(model.effects)
    smoothing = max(MIN_SMOOTHING, round(SMOOTHING_SHARE * profile.min_scene_s / HOP_S))
    scenes = list(labelled_scenes(blank, settings, recordings, smoothing))
    if len(scenes) < MIN_SCENES:
        needed_s = (smoothing + 2 * _EDGE) * HOP_S
        raise StreamsceneError(
            f"only {len(scenes)} labelled scenes are {needed_s:.0f} s or longer; label three or more"
        )
    independent_examples = sum(len(scene) / smoothing for scene in scenes)
    shrinkage = min(MAX_SHRINKAGE, SHRINKAGE + width / independent_examples)
    projection = fit_lda(scenes, profile.dimensions, smoothing, shrinkage)
    offset = -np.mean([scene.mean(axis=0) for scene in scenes], axis=0) @ projection
    return Model({**model.arrays, name: np.vstack([projection, offset]).astype(np.float32)})
