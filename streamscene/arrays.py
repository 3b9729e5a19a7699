"""Small sums on arrays that several stages need."""

import numpy as np

from streamscene.features import Floats


def sigmoid(x: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.minimum(np.maximum(x, -50), 50)))


def unit_rows(x: Floats) -> Floats:
    return x / np.sqrt(np.vecdot(x, x) + 1e-9)[..., None]
