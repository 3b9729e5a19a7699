"""Logistic readouts of the encoder's embedding, many at once."""

from typing import NamedTuple

import numpy as np

from streamscene.arrays import sigmoid, unit_rows
from streamscene.features import Floats

# Whitening would lean on faint directions, in which five examples share their microphone more than their sound.
# So it is held back by this many times the mean variance.
SHRINKAGE = 1.5
PENALTY = 0.3  # so high that a readout stays near its examples' mean, which carries over to other sources
_STEPS = 60
THRESHOLD_AT = 0.35  # of the way from what must not fire to a typical example
SPAN_LOGITS = 6.0  # between those two
_LEAST_SPAN = 0.05
_POWER_STEPS = 8
_STEEPEST_SIGMOID = 0.25


class Readouts(NamedTuple):
    weights: Floats  # (512, readouts)
    bias: Floats  # (readouts,)


def rescaled(readouts: Readouts, against: Floats, typical: Floats) -> Readouts:
    """Readouts whose logits pass zero between two of their present values, each (readouts,).

    A strong penalty gives a good direction, but logits whose size says nothing.
    """
    span = np.maximum(typical - against, _LEAST_SPAN)
    scale = SPAN_LOGITS / span
    return Readouts(readouts.weights * scale, (readouts.bias - against - THRESHOLD_AT * span) * scale)


def _step_sizes(inputs: Floats, row_weights: Floats) -> Floats:
    """One over each regression's largest curvature, which power iteration finds."""
    steepest: Floats = np.ones((inputs.shape[1], row_weights.shape[1]), np.float32)
    for _ in range(_POWER_STEPS):
        steepest = inputs.T @ (row_weights * (inputs @ unit_rows(steepest.T).T))
    return 1 / (_STEEPEST_SIGMOID * np.linalg.norm(steepest, axis=0) + PENALTY)


def fit_readouts(embeddings: Floats, truth: Floats, row_weights: Floats) -> Readouts:
    """A regression for each column of `truth` and `row_weights` (rows, readouts), by accelerated gradient descent."""
    centre = embeddings.mean(axis=0)
    variances, directions = np.linalg.eigh(np.cov(embeddings, rowvar=False))
    whitening = (directions / np.sqrt(variances + SHRINKAGE * variances.mean())).astype(np.float32)
    inputs = np.pad((embeddings - centre) @ whitening, ((0, 0), (0, 1)), constant_values=1)  # the last is for the bias
    step_sizes = _step_sizes(inputs, row_weights)
    solution: Floats = np.zeros((inputs.shape[1], truth.shape[1]), np.float32)
    ahead = solution
    for step in range(_STEPS):
        slope = inputs.T @ (row_weights * (sigmoid(inputs @ ahead) - truth))
        slope[:-1] += PENALTY * ahead[:-1]
        before = solution
        solution = ahead - step_sizes * slope
        ahead = solution + step / (step + 3) * (solution - before)  # Nesterov's momentum
    weights = whitening @ solution[:-1]
    return Readouts(weights, solution[-1] - centre @ weights)
