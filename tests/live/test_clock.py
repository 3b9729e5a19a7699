"""A stream's seconds against the wall clock."""

import numpy as np
import pytest

from streamscene.live.clock import StreamClock


def test_wall_times_follow_a_fast_clock_for_a_day_and_never_run_backwards():
    clock = StreamClock(0, 1e9)
    rng = np.random.default_rng(0)
    said = []
    for at_s in np.arange(0.5, 86400, 0.5).tolist():
        true = 1e9 + at_s / 1.0001
        assert clock.observe(at_s, true + rng.exponential(0.3), 5) == 0
        said.append(clock.unix(at_s))
        assert abs(said[-1] - true) < 1
    assert said == sorted(said) and clock.unix(40000) == said[79999]


@pytest.mark.parametrize("error_s", [-7, 7])
def test_an_error_too_large_for_drift_is_left_to_the_caller(error_s):
    clock = StreamClock(0, 1000)
    assert clock.observe(5, 1005 + error_s, max_drift_s=5) == 0  # the period is not over
    assert clock.observe(10, 1010 + error_s, max_drift_s=5) == error_s
    assert clock.unix(30) == 1030
