"""Each command, on a running analysis."""

import dataclasses

import msgspec
import pytest

from streamscene.control.commands import NameScene, SetClips, SetListening, SetMuted, SetThreshold, decode_command
from streamscene.control.controller import MAX_WAITING
from streamscene.errors import StreamsceneError
from streamscene.sound import Sound
from tests.control.driving import Driven
from tests.history.writing import spans
from tests.running import assert_covered, cli, jsonl
from tests.sounds import RATE, of, programme, room

PAUSE = SetListening("x", on=False)
RESUME = SetListening("x", on=True)


def test_a_pause_is_one_gap_of_which_no_sound_or_event_gets_out(stack, tmp_path):
    run = Driven(stack, data_dir=tmp_path, clips={"folder": "unused"})
    run.hear(programme("M", 10))
    assert run.send(PAUSE) == "x: paused"
    assert run.hear(programme("A", 20.2)) == []
    run.send(RESUME)
    run.hear(programme("S", 9.8))
    events = run.end()
    assert [(gap.start_s, gap.end_s, gap.reason) for gap in of(events, "gap")] == [(10, 30.5, "paused")]
    assert [(s.online, s.reason) for s in of(events, "status")][1:3] == [(False, "paused"), (True, "")]
    assert [controls.listening for controls in of(events, "controls")] == [False, True]
    assert of(events, "effect", effect="siren") and not of(events, "effect", effect="smoke_alarm")
    assert sum(event.hops.size for event in events if isinstance(event, Sound)) == 19.5 * RATE
    assert_covered([dataclasses.asdict(event) for event in events if not isinstance(event, Sound)])
    assert [span.label for span in spans(tmp_path) if span.kind == "gap"] == ["paused"]


def test_a_stream_stays_paused_after_a_restart(stack, tmp_path):
    first = Driven(stack, data_dir=tmp_path)
    first.send(PAUSE)
    first.end()
    second = Driven(stack, data_dir=tmp_path)
    second.hear(programme("S", 6.3))
    assert [event.type for event in second.end()] == ["controls", "status", "gap", "scene", "status"]
    assert of(second.events, "gap")[0].end_s == 6.3


def test_a_stream_whose_controls_cannot_be_read_is_paused(stack, tmp_path, caplog):
    (tmp_path / "controls").mkdir()
    (tmp_path / "controls/x.json").write_bytes(b'{"pau')
    assert Driven(stack, data_dir=tmp_path).controller.state["x"].paused
    assert "x.json: cannot be read" in caplog.text


def test_a_pause_that_cannot_be_kept_holds_and_says_so(stack, tmp_path):
    (tmp_path / "controls").touch()
    run = Driven(stack, data_dir=tmp_path)
    assert run.send(PAUSE) == "x: paused, but only until a restart"
    assert run.hear(programme("S", 4)) == []


def test_a_threshold_holds_from_the_next_window_and_breaks_no_scene(stack):
    run = Driven(stack)
    run.hear(room(3))
    run.send(SetThreshold("x", "smoke_alarm", 1.0))
    assert not of(run.hear(programme("A", 3)), "effect_start", effect="smoke_alarm")
    run.send(SetThreshold("x", "smoke_alarm", None))
    assert not of(run.events, "scene")
    assert of(run.hear(programme("A", 3)), "effect_start", effect="smoke_alarm")


def test_a_moved_threshold_lasts_until_the_settings_give_another(stack, tmp_path):
    def threshold_at_start(in_settings):
        return Driven(stack, data_dir=tmp_path, thresholds={"dog": in_settings}).controller.state["x"].thresholds["dog"]

    Driven(stack, data_dir=tmp_path, thresholds={"dog": 0.5}).send(SetThreshold("x", "dog", 0.9))
    assert [threshold_at_start(each) for each in (0.5, 0.7, 0.5)] == [0.9, 0.7, 0.5]


def test_a_muted_effect_is_stored_and_shown_and_one_that_outlasts_the_muting_is_announced_at_once(stack, tmp_path):
    run = Driven(stack, data_dir=tmp_path, only=["siren"])
    run.send(SetMuted("x", on=True))
    heard = run.hear(programme("SQS", 15))
    assert len(of(heard, "muted_effect_start")) == 2 and len(of(heard, "muted_effect")) == 1
    assert not of(heard, "effect_start") + of(heard, "effect")
    run.send(SetMuted("x", on=False))
    (start,) = of(run.events, "effect_start", muted=False)
    (end,) = of(run.end(), "effect", muted=False)
    assert start.start_s == end.start_s == pytest.approx(30, abs=1)
    stored = jsonl("history", "--data-dir", tmp_path, "--effect", "siren")
    assert [(row["type"], row.get("muted")) for row in stored] == [("muted_effect", True), ("effect", None)]
    assert cli("history", "--data-dir", tmp_path).stdout.count("siren (muted)") == 1


def test_muting_lets_through_what_is_never_to_be_muted(stack):
    run = Driven(stack, never_mute=["smoke_alarm"])
    run.send(SetMuted("x", on=True))
    heard = run.hear(programme("AS", 8))
    assert of(heard, "effect_start", effect="smoke_alarm") and of(heard, "muted_effect_start", effect="siren")


def test_a_named_scene_is_announced_stored_and_known_again(stack, tmp_path):
    run = Driven(stack, data_dir=tmp_path)
    run.hear(programme("M", 15))
    run.send(NameScene("x", " radio "))
    assert of(run.events, "context")[-1].category_name == "radio"
    assert [span.label for span in spans(tmp_path) if span.kind == "scene"] == ["radio"]
    run.end()
    again = Driven(stack, data_dir=tmp_path).hear(programme("M", 15))
    assert of(again, "context")[-1].category_name == "radio"


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (SetListening("y", on=False), "unknown stream 'y'"),
        (SetClips("x", on=True), "the settings ask for no clips"),
        (SetThreshold("x", "dgo", 0.5), "did you mean 'dog'"),
        (SetThreshold("x", "wind", 0.5), "wind is off in x"),
        (SetThreshold("x", "dog", 0), "above 0 and up to 1"),
        (SetThreshold("x", "dog", float("nan")), "above 0 and up to 1"),
        (NameScene("x", "TV"), "no running scene"),
        (NameScene("x", "12"), "not a number"),
        (NameScene("y", "TV"), "unknown stream"),
    ],
)
def test_a_bad_command_is_refused_and_changes_nothing(stack, command, words):
    run = Driven(stack, ignore=["wind"])
    with pytest.raises(StreamsceneError, match=words):
        run.send(command)
    assert run.events == []


def test_commands_are_refused_beyond_the_queue_and_after_the_end(stack):
    run = Driven(stack)
    *queued, surplus = [run.controller.submit(RESUME) for _ in range(MAX_WAITING + 1)]
    run.end()
    assert all(reply.result(0) == "x: listening" for reply in queued)
    assert "are waiting" in str(surplus.exception(0))
    assert "stopping" in str(run.controller.submit(PAUSE).exception(0))


def test_commands_are_json():
    assert decode_command(b'{"command": "set_listening", "stream": "x", "on": false}') == PAUSE
    assert decode_command(msgspec.json.encode(NameScene("é", "TV"))) == NameScene("é", "TV")
    for bad in (b"", b"[]", b'{"command": "record"}', b'{"command": "set_muted", "stream": "x", "on": "yes"}', b"\xff"):
        with pytest.raises(StreamsceneError, match="not a command"):
            decode_command(bad)
