"""The history holds the same spans for a stream's events as a file's report does."""

from contextlib import closing

from streamscene.config import load_config
from streamscene.events import Context, DeadAir, Effect, EffectStart, Gap, Scene, Status, Title
from streamscene.history.database import History
from streamscene.live.history_writer import HistoryWriter
from streamscene.timeline.spans import spans_of, timeline_between
from streamscene.timeline.walltime import stamped

ORIGIN_UNIX = 4e9  # far enough ahead that no retention forgets it
MUSIC = {"music": 0.9}


def timed(event):
    return stamped(event, lambda at_s: ORIGIN_UNIX + at_s)


def write(events, folder):
    """What is announced of a stream, and the spans that are stored, timed from its start."""
    with closing(HistoryWriter(load_config(streams=[{"source": "x", "name": "a"}], data_dir=str(folder)))) as writer:
        announced = writer.process([timed(event) for event in events])
    with closing(History(folder)) as history:
        return announced, timeline_between("a", history.spans(), ORIGIN_UNIX, ORIGIN_UNIX + 1000).spans


def test_stored_spans_are_those_of_the_announced_events(tmp_path):
    events = [
        Context("a", 0, 5, MUSIC),
        EffectStart("a", "dog", 6, 0.5),
        Effect("a", "dog", 6, 8, 0.9),
        DeadAir("a", 10, on=True),
        DeadAir("a", 25, on=False),
        Scene("a", 0, 30, MUSIC, typical_s=4),
        Gap("a", 30, 40, "lost"),
        Scene("a", 30, 40, {}, typical_s=30),
    ]
    announced, stored = write(events, tmp_path)
    assert [span.kind for span in stored] == ["scene", "effect", "dead_air", "gap"]
    assert stored == spans_of(announced)


def test_what_is_going_on_is_stored_until_the_stream_was_last_heard(tmp_path):
    events = [
        Title("a", 1, "first"),
        Context("a", 0, 5, MUSIC),
        EffectStart("a", "dog", 6, 0.5),
        Title("a", 8, "second"),
        Status("a", 12, online=False, reason="lost"),
    ]
    _, stored = write(events, tmp_path)
    assert [(span.label, span.start_s, span.end_s) for span in stored] == [
        ("music", 0, 12),
        ("first", 1, 8),
        ("dog", 6, 12),
        ("second", 8, 12),
    ]
