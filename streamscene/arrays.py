"""Small sums on arrays that several stages need."""

from collections.abc import Sequence

import numpy as np

from streamscene.features import Floats


def sigmoid(x: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.minimum(np.maximum(x, -50), 50)))


def joined(parts: Sequence[Floats]) -> Floats:
    """The parts end to end. A lone one, as live audio mostly is, is not copied."""
    if len(parts) == 1:
        return parts[0]
    return np.concatenate(parts)


def rowwise_product(rows: Floats, matrix: Floats) -> Floats:
    """`rows @ matrix`, one row at a time, so that how a stream is cut into blocks changes no bit."""
    return np.matmul(rows[:, None], matrix)[:, 0]


def unit_rows(x: Floats) -> Floats:
    return x / np.sqrt(np.vecdot(x, x) + 1e-9)[..., None]
