"""A jump in the timestamps is a hole only if audio is missing."""

import random
from types import SimpleNamespace

import pytest
from pytest import approx

from streamscene.audio import timestamps
from streamscene.audio.timestamps import Arrival, Clock, Hole

FRAME_S = 0.02


@pytest.fixture
def holes(monkeypatch):
    """The holes among frames that are given as (when it arrives, its timestamp)."""
    wall = SimpleNamespace(now=0.0)
    monkeypatch.setattr(timestamps, "time", SimpleNamespace(monotonic=lambda: wall.now))

    def run(arrival, frames):
        clock, steps = Clock(arrival), []
        for wall.now, stamp_s in frames:
            steps += clock.take(SimpleNamespace(samples=160, sample_rate=8000), stamp_s)
        steps += clock.flush()
        assert sum(not isinstance(step, Hole) for step in steps) == len(frames)
        return [step.seconds for step in steps if isinstance(step, Hole)]

    return run


def broken(jump_s, waited_s, speed=1):
    times = [n * FRAME_S for n in range(1000)]
    return [(t / speed, t) for t in times[:500]] + [(t / speed + waited_s, t + jump_s) for t in times[500:]]


@pytest.mark.parametrize("arrival", Arrival)
@pytest.mark.parametrize("seconds", [0.5, 20, 90, 3600])
def test_a_dropout_is_a_hole(holes, arrival, seconds):
    assert holes(arrival, broken(seconds, seconds)) == approx([seconds], abs=0.01)


@pytest.mark.parametrize("jump_s", [-3600, -5, -0.5, 90, 3600, 2**32 / 8000])
@pytest.mark.parametrize("arrival", [Arrival.BUFFERED, Arrival.REAL_TIME])
def test_a_live_clock_that_is_set_is_no_hole(holes, arrival, jump_s):
    assert holes(arrival, broken(jump_s, 0)) == []


def test_only_a_cameras_short_jump_needs_the_wait(holes):
    assert holes(Arrival.REAL_TIME, broken(20, 0)) == []


def test_a_recording_in_a_pipe_keeps_its_hole(holes):
    assert holes(Arrival.BUFFERED, broken(90, 0, speed=100)) == approx([90])


@pytest.mark.parametrize("error_s", [-5000, -30, 30, 5000])
def test_one_damaged_timestamp_shifts_nothing(holes, error_s):
    frames = [(0, n * FRAME_S + (error_s if 200 <= n < 210 else 0)) for n in range(500)]
    assert holes(Arrival.RECORDED, frames) == []


@pytest.mark.parametrize("seed", range(5))
def test_a_live_clock_may_jitter_and_drift(holes, seed):
    rng = random.Random(seed)
    pace = rng.uniform(0.98, 1.02)
    frames = [(n * FRAME_S, n * FRAME_S * pace + rng.uniform(-0.03, 0.03)) for n in range(5000)]
    assert holes(Arrival.REAL_TIME, frames) == []
