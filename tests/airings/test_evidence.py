import numpy as np
import pytest

from streamscene.airings.evidence import Evidence


@pytest.mark.parametrize("seed", range(10))
def test_the_best_stretch_is_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    evidence = Evidence(rng.integers(20, 60, 30), rng.integers(-20, 21, 30))
    gains = evidence.gains()
    start, end = evidence.best_stretch()
    assert gains[start:end].sum() == pytest.approx(max(gains[a:b].sum() for a in range(31) for b in range(a, 31)))
