"""`only`, in the library and on the command line."""

from dataclasses import replace

import pytest

import streamscene
from streamscene.config import load_config
from streamscene.effects.choice import Choice
from streamscene.events import Effect, EffectStart
from tests.running import jsonl, refused
from tests.sounds import RATE, of, programme, wav


def analysed(**settings):
    analyzer = streamscene.Analyzer(RATE, **settings)
    return analyzer.push(programme("MAS", 12)) + analyzer.finish()


def test_only_leaves_out_other_effects_events_and_changes_nothing_else():
    every, chosen = analysed(), analysed(only=["alarm", "siren"])
    assert of(chosen, "scene") == of(every, "scene")
    assert of(every, "effect", effect="smoke_alarm") and of(every, "effect", effect="music")
    for type in ("effect_start", "effect"):
        wanted = [replace(event, child=None) for event in of(every, type) if event.effect in ("alarm", "siren")]
        assert of(chosen, type) == wanted


def test_a_parent_stands_for_itself_if_its_child_is_left_out_and_what_has_started_ends():
    start, end = EffectStart("a", "birds", 1, 0.9, child="rooster"), Effect("a", "birds", 1, 2, 0.9, child="rooster")
    choice = Choice(["birds"])
    assert choice.sift([start]) == [replace(start, child=None)]
    choice.only = ["dog"]
    assert choice.sift([end, start, end]) == [replace(end, child=None)]


def test_only_switches_on_what_it_names(tmp_path):
    path = wav(tmp_path / "a.wav", programme("MS", 8))
    events = jsonl("analyze", path, "--only", "siren,zipper_clothing", "--windows")
    assert {event["effect"] for event in of(events, "effect")} == {"siren"}
    assert "zipper_clothing" in of(events, "window")[0]["scores"]
    assert "did you mean 'dog'" in refused("analyze", path, "--only", "dgo")
    with pytest.raises(streamscene.StreamsceneError, match="unknown effect"):
        streamscene.analyze(path, only=["dgo"])


def test_a_streams_choice_replaces_the_files(tmp_path):
    (tmp_path / "c.toml").write_text("only = ['cat']\nignore = ['dog']\n[[streams]]\nsource = 'a'\nonly = ['dog']")
    (stream,) = load_config(tmp_path / "c.toml").streams
    assert (stream.only, stream.ignore) == (("dog",), ())
