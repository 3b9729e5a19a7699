"""Linear discriminant analysis: the directions in which classes differ and their members do not."""

from collections.abc import Iterable

import numpy as np

from streamscene.features import Floats


def fit_lda(classes: Iterable[Floats], dimensions: int, smoothing: int = 1, shrinkage: float = 0.0) -> Floats:
    """A projection (features, dimensions) from examples (n, features) of each class (Goodwin and Laroche, Eq. 1-2).

    The scatter inside classes is taken over means of `smoothing` neighbours, so that what flickers
    counts for less than what drifts, and is drawn towards its diagonal by `shrinkage`. It is the
    identity after projection.
    """
    means, scatter, count = [], np.zeros(()), 0
    for members in classes:
        means.append(members.mean(axis=0, dtype=np.float64))
        totals = np.cumsum(np.concatenate([np.zeros_like(members[:1]), members - means[-1]]), axis=0)
        smooth = ((totals[smoothing:] - totals[:-smoothing]) / smoothing)[:: max(1, smoothing // 2)]
        scatter, count = scatter + smooth.T @ smooth, count + len(smooth)
    if len(means) < 2 or not count:
        raise ValueError(f"LDA needs two or more classes, of at least {smoothing} examples")
    within = scatter / count
    variances = np.diag(within)
    within = (1 - shrinkage) * within + np.diag(shrinkage * (variances + 0.1 * np.median(variances)) + 1e-10)
    whitening = np.linalg.inv(np.linalg.cholesky(within)).T
    centres = (np.array(means) - np.mean(means, axis=0)) @ whitening
    directions = np.linalg.svd(centres, full_matrices=False)[2][: min(dimensions, len(means) - 1)]
    return whitening @ directions.T
