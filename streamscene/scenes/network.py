"""The small networks that judge boundaries: one hidden layer, stored as one array."""

import numpy as np

from streamscene.arrays import rowwise_product
from streamscene.features import Floats


def network_logits(weights: Floats, features: Floats) -> Floats:
    """`weights` is (features + 1, hidden units): the last row is the output layer's. One feature is always 1."""
    hidden = np.maximum(rowwise_product(features, weights[:-1]), 0)
    return np.vecdot(hidden, weights[-1])
