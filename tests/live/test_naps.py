"""Many connections are read once a second, and lose nothing by it."""

import threading

import pytest

from streamscene.live import naps
from streamscene.live.naps import Naps, Turns

PIECE_S = 0.1


class Time:
    """A clock that moves only when someone sleeps. It is also the event that a nap waits on."""

    def __init__(self):
        self.now = 1000.0
        self.naps = 0

    def monotonic(self):
        return self.now

    def wait(self, seconds):
        self.now += seconds
        self.naps += 1
        return False


def read(monkeypatch, sent_s, stopped_s=None):
    """How late each piece is read, given when each is sent, and how many naps that took.

    `stopped_s` holds for how long the process is stopped while it reads some of them.
    """
    time = Time()
    monkeypatch.setattr(naps, "time", time)
    own, turns, late_s = Naps(time), Turns(), []
    turns._latest.end()
    for n, at_s in enumerate(sent_s):
        time.now = max(time.now, 1000 + at_s) + (stopped_s or {}).get(n, 0)
        late_s.append(time.now - 1000 - at_s)
        own.after(PIECE_S, turns)
    return late_s, time.naps


@pytest.mark.parametrize("pace", [0.98, 1, 1.02])
def test_a_steady_sender_is_read_once_a_second_and_never_left_behind(monkeypatch, pace):
    late_s, count = read(monkeypatch, [n * PIECE_S * pace for n in range(6000)])
    assert 500 < count < 640 and max(late_s) < 1.6


def test_a_burst_is_worked_off_before_any_nap(monkeypatch):
    assert read(monkeypatch, [0] * 300) == ([0] * 300, 0)


def test_a_sender_that_leaps_ahead_is_caught_up_with(monkeypatch):
    late_s, _ = read(
        monkeypatch, [*(n * PIECE_S for n in range(100)), *[10] * 50, *(n * PIECE_S for n in range(100, 400))]
    )
    assert max(late_s[-100:]) < 1.6


def test_the_backlog_of_a_stopped_process_is_worked_off_at_once(monkeypatch):
    late_s, _ = read(monkeypatch, [n * PIECE_S for n in range(400)], stopped_s={100: 8, 105: 0.05, 120: 0.05})
    assert max(late_s[190:]) < 2.2 and late_s[150] < 5


def test_naps_go_on_after_a_dropout(monkeypatch):
    _, count = read(monkeypatch, [n * PIECE_S + (7 if n > 50 else 0) for n in range(600)])
    assert count > 45


def test_a_turn_that_is_not_ended_runs_out():
    turns = Turns()
    turns.take(0.01)
    following = threading.Thread(target=turns.take, args=[0], daemon=True)
    following.start()
    following.join(30)
    assert not following.is_alive()
