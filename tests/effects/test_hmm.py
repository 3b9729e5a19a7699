"""The forward pass, against hmmlearn and against brute force."""

import itertools

import numpy as np
import pytest

from streamscene.effects.hmm import Hmms
from streamscene.effects.model import load_model


def test_the_shipped_hmms_score_as_hmmlearn_does():
    from hmmlearn.hmm import GaussianHMM

    hmms = load_model().hmms
    observed = np.random.default_rng(0).uniform(-12, 8, (6, 4, len(hmms.variances)))
    ours = hmms.log_likelihood(observed)
    for m in range(len(hmms.variances)):
        theirs = GaussianHMM(len(hmms.start), "tied")
        theirs.n_features = 1
        theirs.startprob_ = hmms.start[:, m]
        theirs.transmat_ = hmms.transitions[:, :, m]
        theirs.means_ = hmms.means[:, m, None]
        theirs.covars_ = hmms.variances[m].reshape(1, 1)
        assert ours[:, m] == pytest.approx([theirs.score(window[:, m, None]) for window in observed], abs=1e-4)


def test_the_forward_pass_sums_every_path():
    rng = np.random.default_rng(1)
    start = rng.dirichlet([1] * 3)
    moves = rng.dirichlet([1] * 3, 3)
    means = rng.normal(size=3)
    seen = rng.normal(size=4)
    density = np.exp(-((seen[:, None] - means) ** 2) / 4) / np.sqrt(4 * np.pi)
    total = sum(
        start[path[0]] * moves[path[:-1], path[1:]].prod() * density[range(4), path].prod()
        for path in itertools.product(range(3), repeat=4)
    )
    hmms = Hmms(start[:, None], moves[..., None], means[:, None], np.array([2.0]))
    assert hmms.log_likelihood(seen[None, :, None])[0, 0] == pytest.approx(np.log(total))
