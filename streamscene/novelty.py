"""The baselines of Goodwin and Laroche: peaks in the distance between neighbours."""

import numpy as np

from streamscene.features import Floats


def novelty(vectors: Floats, projection: Floats | None = None) -> Floats:
    """The distance (n,) of each vector (n, features) from the one before: Euclidean, or after a projection."""
    steps = np.diff(vectors, axis=0, prepend=vectors[:1])
    if projection is not None:
        steps = steps @ projection
    return np.linalg.norm(steps, axis=1)


def mahalanobis(vectors: Floats) -> Floats:
    """The projection under which `novelty` is the Mahalanobis distance of these vectors."""
    values, directions = np.linalg.eigh(np.cov(vectors, rowvar=False))
    return directions / np.sqrt(np.maximum(values, 1e-9 * values.max()))


def peaks(curve: Floats, threshold: float, spacing: int) -> list[int]:
    """Where the curve is above the threshold and highest within `spacing` on each side."""
    around = np.lib.stride_tricks.sliding_window_view(np.pad(curve, spacing), 2 * spacing + 1)
    highest = around.argmax(axis=1) == spacing
    return np.flatnonzero(highest & (curve > threshold)).tolist()
