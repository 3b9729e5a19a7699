"""From a window to the vector that scenes are cut by."""

import numpy as np

from streamscene.arrays import rowwise_product, unit_rows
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
    weights, offset = projection[:-1], projection[-1]
    vectors = rowwise_product(features, weights) + offset
    if profile.features == "spectral":
        return vectors
    if not profile.activity:
        return unit_rows(vectors)
    # An LDA that has learnt to overlook one bark overlooks an hour of them too, so the scores also count as they are.
    scores = features[:, -model.built_in :]  # where `scene_features` puts them
    return np.concatenate([unit_rows(vectors), profile.activity * scores[:, model.activities]], axis=1)
