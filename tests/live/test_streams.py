"""Live streams, from sources that follow a script."""

import threading
import time

import pytest

from streamscene.audio.pieces import Audio, Titled, loss
from streamscene.config import load_config
from streamscene.effects.model import load_model
from streamscene.errors import HopelessInputError, InputError
from streamscene.live.streams import LocalStreams, Resume
from streamscene.sound import Sound
from streamscene.sources.base import Source
from tests.running import PATIENCE_S, until
from tests.sounds import RATE, of, programme, room


class Scripted(Source):
    """Each attempt delivers a list of pieces, and raises any error in it."""

    finite = True

    def __init__(self, *attempts):
        super().__init__()
        self._attempts = iter(attempts)

    def pieces(self):
        for piece in next(self._attempts):
            if isinstance(piece, Exception):
                raise piece
            yield piece


def started(source, **options):
    config = load_config(streams=[{"source": "x", "name": "x"}])
    streams = LocalStreams(load_model(), config, config.streams, windows=False, sources={"x": source}, **options)
    streams.start()
    return streams


def poll_until(streams, condition):
    events = []

    def settled():
        events.extend(streams.poll())
        return condition(events)

    until(settled)
    return events


def poll_to_the_end(streams):
    return poll_until(streams, lambda _: streams.done)


def test_audio_that_the_analysis_is_too_slow_for_is_a_gap_and_later_times_hold():
    began = threading.Event()
    flooded = threading.Event()

    class Flood(Source):
        finite = True

        def pieces(self):
            yield Audio(programme("A", 2), RATE)
            began.wait()
            yield Audio(programme("QQQQS", 20), RATE)
            flooded.set()

    streams = started(Flood())
    events = poll_until(streams, lambda events: of(events, "effect_start"))
    began.set()
    assert flooded.wait(PATIENCE_S)
    events += poll_to_the_end(streams)
    gaps = of(events, "gap")
    assert all("the analysis fell behind" in gap.reason for gap in gaps)
    assert sum(gap.end_s - gap.start_s for gap in gaps) == pytest.approx(70, abs=1)
    assert of(events, "effect", effect="siren")[0].start_s == pytest.approx(82, abs=1)


def test_losses_lie_where_the_audio_was_lost():
    sound = Audio(room(2.3), RATE)
    source = Scripted([sound, *loss(0.4, "short", RATE, 1), sound, *loss(3, "long", RATE, 1), sound])
    events = poll_to_the_end(started(source))
    assert [(gap.start_s, gap.end_s, gap.reason) for gap in of(events, "gap")] == [(2.3, 2.7, "short"), (5, 8, "long")]
    assert [(scene.start_s, scene.end_s) for scene in of(events, "scene")] == [(0, 5), (5, 8), (8, 10.3)]


def test_a_reason_and_a_title_are_each_said_once():
    refusal = [Titled("news"), InputError("refused")]
    streams = started(Scripted(refusal, refusal, [Audio(room(2), RATE), Titled("news")]))
    events = poll_to_the_end(streams)
    statuses = [(status.online, status.reason) for status in of(events, "status")]
    assert statuses == [(False, "refused"), (True, ""), (False, "it has ended")]
    assert [title.title for title in of(events, "title")] == ["news"]
    assert streams.failures == {}


@pytest.mark.parametrize(
    "attempts, failure",
    [
        ([[]], "no samples arrived"),
        ([[InputError("refused")], []], "refused"),
        ([[Audio(room(1), RATE), HopelessInputError("gone")]], "gone"),
    ],
)
def test_a_stream_that_fails_or_never_delivers_says_why(attempts, failure):
    streams = started(Scripted(*attempts))
    poll_to_the_end(streams)
    assert streams.failures == {"x": failure}


def test_a_resumed_stream_keeps_its_times_across_the_gap():
    left_unix = time.time() - 1000
    events = poll_to_the_end(started(Scripted([Audio(room(2), RATE)]), resume={"x": Resume(50, left_unix)}))
    (gap,) = of(events, "gap")
    assert (gap.start_s, gap.reason) == (50, "its machine was lost")
    assert gap.end_s == pytest.approx(1050, abs=PATIENCE_S)
    assert gap.start_unix == pytest.approx(left_unix, abs=0.002)
    assert gap.end_unix == pytest.approx(left_unix + gap.end_s - 50, abs=0.002)


def test_a_stream_that_is_stopped_unheard_gives_the_real_cause():
    refused = threading.Event()

    class Refusing(Source):
        def pieces(self):
            if refused.is_set():
                yield Titled("trying again")
                retrying.set()
                self.stop.wait()
            refused.set()
            raise InputError("refused")

    retrying = threading.Event()
    streams = started(Refusing())
    assert retrying.wait(PATIENCE_S)
    streams.stop()
    poll_to_the_end(streams)
    assert streams.failures == {"x": "refused"}


def test_all_the_audio_reaches_the_clips():
    config = load_config(streams=[{"source": "x", "name": "x"}], clips={"folder": "unused"})
    sources = {"x": Scripted([Audio(room(2.3), RATE)])}
    streams = LocalStreams(load_model(), config, config.streams, windows=False, sources=sources)
    streams.start()
    sounds = [output for output in poll_to_the_end(streams) if isinstance(output, Sound)]
    assert sum(sound.hops.size for sound in sounds) == len(room(2.3)) and sounds[-1].start_s == 2
