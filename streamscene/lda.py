"""Linear discriminant analysis: the directions in which classes differ and their members do not."""

from collections.abc import Iterable

import numpy as np

from streamscene.features import Floats

_VARIANCE_FLOOR = 0.1  # of the median variance: a feature that never varied in the examples must not rule the rest
_RIDGE = 1e-10  # keeps the scatter invertible without shrinkage


def fit_lda(classes: Iterable[Floats], dimensions: int, smoothing: int = 1, shrinkage: float = 0.0) -> Floats:
    """A projection (features, dimensions) from examples (n, features) of each class (Goodwin and Laroche, Eq. 1-2).

    The scatter inside classes is taken over means of `smoothing` neighbours, so that what flickers
    counts for less than what drifts, and is drawn towards its diagonal by `shrinkage`. It is the
    identity after projection.
    """
    means = []
    scatter = np.zeros(())
    count = 0
    for members in classes:
        mean = members.mean(axis=0, dtype=np.float64)
        deviations = _running_means(members - mean, smoothing)
        means.append(mean)
        scatter = scatter + deviations.T @ deviations
        count += len(deviations)
    if len(means) < 2 or not count:
        raise ValueError(f"LDA needs two or more classes, of at least {smoothing} examples")
    within = _shrunk(scatter / count, shrinkage)
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    centres = (np.array(means) - np.mean(means, axis=0)) @ whitening
    directions = np.linalg.svd(centres, full_matrices=False).Vh[: min(dimensions, len(means) - 1)]
    return whitening @ directions.T


def _running_means(rows: Floats, length: int) -> Floats:
    """The means of runs of `length` rows, which overlap by half."""
    totals = np.cumsum(np.concatenate([np.zeros_like(rows[:1]), rows]), axis=0)
    means = (totals[length:] - totals[:-length]) / length
    return means[:: max(1, length // 2)]


def _shrunk(covariance: Floats, shrinkage: float) -> Floats:
    variances = np.diag(covariance)
    diagonal = variances + _VARIANCE_FLOOR * np.median(variances)
    return (1 - shrinkage) * covariance + np.diag(shrinkage * diagonal + _RIDGE)
