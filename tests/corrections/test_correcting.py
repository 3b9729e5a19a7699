"""Corrections on a running `listen`, with real sounds."""

import re
from contextlib import closing

import numpy as np
import pytest

from streamscene.audio import synth
from streamscene.cli import run
from streamscene.control.commands import MarkRight, MarkWrong, Teach, Undo
from streamscene.corrections import store as storing
from streamscene.corrections.sketch import BANDS, SHADES
from streamscene.corrections.store import FILE_NAME, CorrectionStore
from streamscene.errors import StreamsceneError
from tests.control.driving import Driven
from tests.sounds import RATE, of, real, room


def once(samples, at_s=2.0):
    """A sound in a quiet room, with time for its event to end."""
    return room(np.ceil(at_s + len(samples) / RATE) + 7, (at_s, samples))


def bark(at_s=2.0, level=0.05):
    return once(real("dog", 2, level), at_s)


def raises(driven, samples, effect):
    return bool(of(driven.hear(samples), "effect_start", effect=effect))


def kept(folder):
    with closing(CorrectionStore(folder)) as store:
        return store.events()


@pytest.fixture
def home(stack, tmp_path):
    return lambda **settings: Driven(stack, data_dir=str(tmp_path), **settings)


@pytest.fixture
def command_line(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("gc.freeze", lambda: None)

    def said(*args, status=0):
        assert run([*map(str, args), "--data-dir", str(tmp_path)]) == status
        return "".join(capsys.readouterr())

    return said


def test_a_sound_marked_wrong_stops_raising_its_effect_until_that_is_undone(home):
    driven = home()
    assert raises(driven, bark(), "dog")
    assert driven.send(MarkWrong("x")) == "x: that was not dog"
    assert not raises(driven, bark(2.2, 0.03), "dog")
    assert raises(driven, once(real("siren", 4)), "siren")
    assert driven.send(Undo()) == "x: undone: not dog"
    assert raises(driven, bark(2.2, 0.03), "dog")


def test_other_dogs_are_still_heard(home):
    others = [once(real("dog", 2, n=n)) for n in (0, 1, 2, 5, 6, 8)]
    driven = home()
    heard = [other for other in others if raises(driven, other, "dog")]
    assert len(heard) >= 3
    assert raises(driven, once(real("cat", 2)), "cat")
    driven.send(MarkWrong("x", "cat"))
    driven.hear(bark())
    driven.send(MarkWrong("x", "dog"))
    assert all(raises(driven, other, "dog") for other in heard)


def test_an_event_marked_right_is_not_held_back_by_a_wrong_one_like_it(home):
    driven = home()
    first, second = (of(driven.hear(bark(at_s)), "effect", effect="dog")[0] for at_s in (2.0, 2.2))
    driven.send(MarkWrong("x", "dog", first.start_unix))
    assert not raises(driven, bark(2.2), "dog")
    driven.send(MarkRight("x", "dog", second.start_unix))
    assert raises(driven, bark(2.2), "dog")
    assert not raises(driven, bark(2.0), "dog")


@pytest.mark.parametrize("effect", ["smoke_alarm", "baby_cry"])
def test_no_mistake_deafens_a_guarded_effect(home, effect):
    def sound(seconds):
        return once(0.1 * synth.smoke_alarm(seconds) if effect == "smoke_alarm" else np.resize(cry, seconds * RATE))

    cry = real("baby_cry", 4)
    driven = home()
    for _ in range(3):
        assert raises(driven, sound(4), effect)
        for _ in range(3):  # the same event again is still one mark
            assert "for safety" in driven.send(MarkWrong("x", effect))
    assert not raises(driven, sound(4), effect)
    assert raises(driven, sound(24), effect)


def test_corrections_outlive_a_restart_and_a_change_of_encoder(home):
    driven = home()
    driven.hear(bark())
    driven.send(MarkWrong("x"))
    driven.hear(once(real("door_knock", 2)))
    driven.send(Teach("x", "Front door", "activity"))
    driven.end()
    for model in ("default", "open"):
        driven = home(model=model)
        events = driven.hear(bark(2.1))
        assert not of(events, "effect_start", effect="dog") and not of(events, "effect_start", effect="front_door")
        assert raises(driven, once(real("door_knock", 2), 2.1), "front_door")
        if model == "open":
            driven.send(Undo(of_dog(driven).number))
            assert raises(driven, bark(2.1), "dog")
        driven.end()


def of_dog(driven):
    return next(event for event in kept(driven.controller.switchboard.config.data_dir) if event.effect == "dog")


def test_an_event_from_before_an_upgrade_can_be_corrected_after_it(home):
    driven = home(model="open")
    driven.hear(bark())
    driven.end()
    driven = home()
    driven.hear(room(3))
    driven.send(MarkWrong("x", "dog"))
    assert not raises(driven, bark(2.1), "dog")


def test_a_taught_effect_is_heard_without_a_restart_until_it_is_undone(home):
    knock = real("door_knock", 2)
    driven = home()
    for at_s in (2.0, 2.1, 2.3):
        driven.hear(once(knock, at_s))
        reply = driven.send(Teach("x", "Front door", "activity"))
    assert reply == "x: that was front_door, which now has 3 examples"
    assert "front_door" in driven.controller.state["x"].thresholds
    assert raises(driven, once(0.5 * knock, 2.2), "front_door")
    assert not raises(driven, bark(), "front_door")
    for _ in range(3):
        driven.send(Undo())
    assert "front_door" not in driven.controller.state["x"].thresholds
    assert not raises(driven, once(knock), "front_door")


def test_the_command_line_corrects_a_running_listen(home, command_line):
    driven = home()
    driven.hear(bark())
    number = re.search(r"(\d+) .* x +dog", command_line("corrections", "recent"))[1]
    assert re.search(r"total +dog +1 ", command_line("history", "--by", "day"))
    assert "did you mean 'dog'" in command_line("corrections", "wrong", "dgo", status=1)
    assert command_line("corrections", "wrong", "dog") == f"x: that was not dog (event {number})\n"
    assert not raises(driven, bark(), "dog")
    assert re.search(rf"\n{number} .* not dog\n$", command_line("corrections"))
    assert re.search(r"total +dog +0 ", command_line("history", "--by", "day", "--effect", "dog"))
    assert "nothing in the history" in command_line("history", "--effect", "dog")
    assert command_line("corrections", "undo", number) == "x: undone: not dog\n"
    assert raises(driven, bark(), "dog")
    assert "no correction" in command_line("corrections", "undo", status=1)


def test_what_cannot_be_corrected_is_refused(home):
    driven = home()
    with pytest.raises(StreamsceneError, match="no recent sound in x"):
        driven.send(MarkWrong("x"))
    driven.hear(bark())
    with pytest.raises(StreamsceneError, match="nothing is kept of that dog"):
        driven.send(MarkWrong("x", "dog", 5.0))
    for name in ("", "?!", "not dog", "12", "silence"):
        with pytest.raises(StreamsceneError, match="cannot be an effect's name"):
            driven.send(Teach("x", name))


def test_a_sketch_is_coarse_and_speech_has_none(home, tmp_path):
    driven = home()
    driven.hear(bark())
    driven.hear(once(real("speech", 5)))
    with closing(CorrectionStore(tmp_path)) as store:
        sketches = {event.effect: store.sketch(event.number) for event in store.events()}
    assert sketches["speech"] is None and sketches["activity"] is None
    assert sketches["dog"].shape[1] == BANDS and len(sketches["dog"]) <= 32 and sketches["dog"].max() == SHADES - 1


def test_the_commonest_kind_makes_room_and_corrected_events_stay(home, tmp_path, monkeypatch):
    monkeypatch.setattr(storing, "MAX_TRACES", 5)
    driven = home(only=["dog", "siren"])
    driven.hear(once(real("siren", 4)))
    driven.hear(bark())
    driven.send(MarkRight("x", "dog"))
    marked = of_dog(driven)
    for _ in range(4):
        driven.hear(bark())
    events = kept(tmp_path)
    assert len(events) == 6 and marked in events and "siren" in [event.effect for event in events]


def test_a_damaged_file_is_one_warning_and_stops_nothing(home, tmp_path, caplog):
    (tmp_path / FILE_NAME).write_bytes(b"not a database" * 100)
    driven = home()
    assert raises(driven, bark(), "dog")
    assert len(caplog.records) == 1 and "cannot use the corrections" in caplog.text
    with pytest.raises(StreamsceneError, match="cannot use the corrections"):
        driven.send(MarkWrong("x"))
