"""Hidden Markov models, many at once."""

from dataclasses import dataclass

import numpy as np

from streamscene.features import Floats


@dataclass(frozen=True)
class Hmms:
    """M Gaussian HMMs of S states. Each reads its own one-dimensional observations.

    A model's states share one variance, so that a ratio of two cannot turn round in the tails.
    """

    start: Floats  # (S, M)
    transitions: Floats  # (S, S, M), from and to; none is zero
    means: Floats  # (S, M)
    variances: Floats  # (M,)

    def log_likelihood(self, observations: Floats) -> Floats:
        """The forward algorithm (n, M) on n short sequences (n, T, M)."""
        log_emission = np.square(observations[:, :, None] - self.means)
        log_emission *= -0.5 / self.variances
        best = log_emission.max(axis=2, keepdims=True)
        emission = np.exp(np.maximum(log_emission - best, -30.0))  # less cannot count, and would underflow
        alpha = self.start * emission[:, 0]
        for t in range(1, observations.shape[1]):
            alpha = np.einsum("nsm,stm->ntm", alpha, self.transitions) * emission[:, t]
        constant = 0.5 * observations.shape[1] * np.log(2 * np.pi * self.variances)
        return np.log(alpha.sum(axis=1)) + best.sum(axis=(1, 2)) - constant
