"""Late audio and a wall clock that is set, on simulated clocks."""

import threading

import pytest

from streamscene.config import load_config
from streamscene.effects.model import load_model
from streamscene.live import live_stream
from streamscene.live.feed import STOPPED, Feed
from streamscene.live.ring import Hop, Offline, Outlook
from streamscene.pipeline import Pipeline
from streamscene.sources.base import Source
from streamscene.sources.demo import DemoSource
from streamscene.sources.stdin import StandardInput
from tests.sounds import of, room

NOW = 1.8e9
HOP = room(0.5)
live_sources = pytest.mark.parametrize("source", [Source, lambda: StandardInput(None)], ids=["network", "pipe"])


class Rig:
    def __init__(self, monkeypatch, source, offset_s=NOW):
        self.now_s = 0.0
        self.offset_s = offset_s
        self.events = []
        monkeypatch.setattr(live_stream, "steady_s", lambda: self.now_s)
        monkeypatch.setattr(live_stream, "wall_offset_s", lambda: self.offset_s)
        pipeline = Pipeline(load_model(), load_config(), "x", live=True, windows=True)
        self.stream = live_stream.LiveStream(pipeline, Feed(source, threading.Event()))

    def play(self, seconds, speed=1, burst_hops=1):
        for _ in range(round(2 * seconds / burst_hops)):
            self.now_s += burst_hops / 2 / speed
            for _ in range(burst_hops):
                self.deliver(Hop(HOP, self.now_s))

    def deliver(self, item):
        self.stream.feed.ring.put(item)
        self.stream.collect(stopping=False)
        while self.stream.busy:
            events, hops = self.stream.step(256)
            if hops is not None:
                events += self.stream.pipeline.push(hops)
            self.events += map(self.stream.stamped, events)

    def stall(self, monkeypatch):
        monkeypatch.setattr(self.stream.feed, "interrupt_if_stalled", lambda _: True)
        assert of(self.stream.watch_for_stall(0), "status", online=False)

    def end(self):
        """The gaps, and how far the last scene's end is from the wall clock."""
        self.deliver(STOPPED)
        gaps = [(gap.start_s, round(gap.end_s)) for gap in of(self.events, "gap")]
        return gaps, round(of(self.events, "scene")[-1].end_unix - self.now_s - self.offset_s)


@live_sources
@pytest.mark.parametrize("away_s", [7, 3600])
@pytest.mark.parametrize("burst_hops", [1, 2])
def test_a_dropout_or_a_suspend_is_a_gap_in_its_place(monkeypatch, source, away_s, burst_hops):
    rig = Rig(monkeypatch, source())
    rig.play(4)
    rig.now_s += away_s
    rig.play(16, burst_hops=burst_hops)
    assert rig.end() == ([(4, 4 + away_s)], 0)


@live_sources
@pytest.mark.parametrize("speed", [2, 1000])
def test_a_backlog_that_catches_up_is_no_gap(monkeypatch, source, speed):
    rig = Rig(monkeypatch, source())
    rig.play(9)
    rig.now_s += 60
    rig.play(60 * speed / (speed - 1), speed)
    rig.play(12)
    assert rig.end() == ([], 0)


@live_sources
def test_what_a_buffer_kept_comes_before_the_gap(monkeypatch, source):
    rig = Rig(monkeypatch, source())
    rig.play(4)
    rig.now_s += 60
    rig.play(20, speed=1e6)
    rig.play(12)
    ((start_s, end_s),), error_s = rig.end()
    assert (start_s, end_s, error_s) == (pytest.approx(24, abs=0.5), pytest.approx(64, abs=1), 0)


@pytest.mark.parametrize("made_up_s, gaps", [(20, []), (0, [(4, 24)])])
def test_a_pipe_that_went_offline_has_lost_only_what_it_does_not_make_up(monkeypatch, made_up_s, gaps):
    rig = Rig(monkeypatch, StandardInput(None))
    rig.play(4)
    rig.stall(monkeypatch)
    rig.now_s += 20
    rig.play(made_up_s, speed=1000)
    rig.play(5)
    assert rig.end() == (gaps, 0)


@pytest.mark.parametrize("speed", [0.5, 50])
def test_a_pipe_may_come_at_any_pace(monkeypatch, speed):
    rig = Rig(monkeypatch, StandardInput(None))
    rig.play(30, speed)
    assert rig.end()[0] == [] and of(rig.events, "scene")[-1].end_s == 30


def test_a_source_that_comes_in_segments_has_a_gap_only_for_a_missing_one(monkeypatch):
    rig = Rig(monkeypatch, Source())
    rig.play(1)
    rig.play(40, burst_hops=20)
    assert not of(rig.events, "gap")
    rig.now_s += 10
    rig.play(60, burst_hops=20)
    ((start_s, end_s),), error_s = rig.end()
    assert (end_s - start_s, error_s) == (pytest.approx(10, abs=0.5), 0)


def test_a_recording_loses_nothing_to_a_suspend(monkeypatch):
    rig = Rig(monkeypatch, DemoSource(1))
    rig.play(4)
    rig.now_s += 3600
    rig.play(5)
    assert rig.end() == ([], 0) and of(rig.events, "scene")[-1].end_s == 9


@live_sources
@pytest.mark.parametrize("offset_s", [0, NOW - 60, NOW + 365 * 86400])
def test_nothing_spans_a_step_of_the_wall_clock(monkeypatch, source, offset_s):
    rig = Rig(monkeypatch, source(), offset_s)
    rig.play(4)
    rig.offset_s = NOW
    rig.play(4)
    assert rig.end() == ([], 0)
    times = [(scene.start_unix, scene.end_unix) for scene in of(rig.events, "scene")]
    assert times == [(offset_s, offset_s + 4), (NOW + 4, NOW + 8)]


@live_sources
def test_times_do_not_run_backwards_with_a_clock_that_is_set_back(monkeypatch, source):
    rig = Rig(monkeypatch, source())
    rig.play(4)
    rig.offset_s -= 15
    rig.play(70)
    assert rig.end() == ([], 0)
    times = [window.start_time for window in of(rig.events, "window")]
    assert times == sorted(times)


def test_time_in_which_the_process_was_stopped_is_no_stall(monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 0.0)
    feed = Feed(Source(), threading.Event())
    assert [now for now in [1, *range(61, 71)] if feed.interrupt_if_stalled(now)] == [68]


def test_what_a_server_sends_at_once_to_a_new_listener_is_not_dated_in_the_future(monkeypatch):
    source = Source()
    source.buffered = True
    rig = Rig(monkeypatch, source)
    rig.play(4, speed=100)
    rig.play(2)
    assert NOW + rig.now_s - 1 <= of(rig.events, "window")[-1].end_unix <= NOW + rig.now_s
    assert rig.end() == ([], 0)


def test_what_a_server_sends_at_once_after_a_reconnection_shortens_the_gap(monkeypatch):
    source = Source()
    source.buffered = True
    rig = Rig(monkeypatch, source)
    rig.play(4)
    rig.deliver(Offline("the connection was reset", Outlook.RETRYING))
    rig.now_s += 20
    rig.play(4, speed=100)
    rig.play(2)
    assert rig.end() == ([(4, 20)], 0)
