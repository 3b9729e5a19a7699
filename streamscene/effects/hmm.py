"""Hidden Markov models, many at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamscene.features import Floats

_LEAST_LOG_EMISSION = -30.0  # below the best state's: less cannot count, and would underflow


@dataclass(frozen=True)
class Hmms:
    """M Gaussian HMMs of S states. Each reads its own one-dimensional observations.

    A model's states share one variance, so that a ratio of two cannot turn round in the tails.
    """

    start: Floats  # (S, M)
    transitions: Floats  # (S, S, M), from and to; none is zero
    means: Floats  # (S, M)
    variances: Floats  # (M,)

    @cached_property
    def _curvatures(self) -> Floats:
        return -0.5 / self.variances

    @cached_property
    def _log_normalisers(self) -> Floats:
        return 0.5 * np.log(2 * np.pi * self.variances)

    def log_likelihood(self, observations: Floats) -> Floats:
        """The forward algorithm (n, M) on n short sequences (n, T, M)."""
        steps = observations.shape[1]
        log_emission = np.square(observations[:, :, None] - self.means) * self._curvatures
        best = log_emission.max(axis=2, keepdims=True)
        emission = np.exp(np.maximum(log_emission - best, _LEAST_LOG_EMISSION))
        alpha = self.start * emission[:, 0]
        for t in range(1, steps):
            alpha = np.einsum("nsm,stm->ntm", alpha, self.transitions) * emission[:, t]
        return np.log(alpha.sum(axis=1)) + best.sum(axis=(1, 2)) - steps * self._log_normalisers
