"""From a window to the vector that scenes are cut by."""

import numpy as np

from streamscene.arrays import unit_rows
from streamscene.config import Profile
from streamscene.effects.model import Model
from streamscene.effects.scoring import Windows
from streamscene.features import Floats


def scene_features(model: Model, windows: Windows) -> Floats:
    """What LDA starts from (n, features): embedding, quiet-moment spectrum, and the built-in effects' scores."""
    scores = np.sqrt(windows.confidence[:, : model.built_in], dtype=np.float32)
    return np.concatenate([windows.features, scores], axis=1)


def projected(model: Model, profile: Profile, features: Floats) -> Floats:
    """LDA's vectors. The encoder's keep only their direction, so no loud or rare sound outweighs a change of place."""
    projection = model.projection(profile.projection)
    vectors = np.matmul(features[:, None], projection[:-1])[:, 0] + projection[-1]  # row by row: blocks change no bit
    if profile.features == "spectral":
        return vectors
    if not profile.activity:
        return unit_rows(vectors)
    # An LDA that has learnt to overlook one bark overlooks an hour of them too, so the scores also count as they are.
    scores = features[:, model.activities - model.built_in]
    return np.concatenate([unit_rows(vectors), profile.activity * scores], axis=1)
