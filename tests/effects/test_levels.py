"""Dead air is silence, in events and in air time."""

import csv
from datetime import UTC

import numpy as np
import pytest
from pytest import approx

from streamscene.config import load_config
from streamscene.effects.model import load_model
from streamscene.offline.results import Job, analyze_file
from streamscene.outputs.airtime import airtime
from streamscene.timeline.spans import Span, Timeline, spans_of
from tests.sounds import real, wav

FAINT = 10 ** (-58 / 20)
FILLINGS = {
    "nothing": lambda seconds: np.zeros(seconds * 16000),
    "hiss": lambda seconds: np.random.default_rng(0).normal(0, FAINT, seconds * 16000),
    "crosstalk": lambda seconds: real("music", seconds, level=FAINT),
}


def spans(folder, samples, **settings):
    path = wav(folder / "a.wav", samples)
    return spans_of(analyze_file(Job(load_model(), load_config(**settings)), str(path)).events)


def seconds_of(spans):
    (row,) = csv.DictReader(airtime([Timeline("a", spans)], UTC, "hour"))
    return {key: float(value) for key, value in row.items() if key.endswith("_s")}


def effects_between(spans, start_s, end_s):
    return [each.label for each in spans if each.kind == "effect" and each.start_s < end_s and each.end_s > start_s]


@pytest.mark.parametrize("filling", FILLINGS)
@pytest.mark.parametrize("settings", [{"dead_air_s": 10}, {"profile": "broadcast"}], ids=str)
def test_nothing_but_silence_sounds_in_dead_air(tmp_path, filling, settings):
    music = real("music", 15, level=0.1)
    found = spans(tmp_path, np.concatenate([music, FILLINGS[filling](16), music]), **settings)
    assert effects_between(found, 15.5, 30.5) == ["silence"]
    assert seconds_of(found)["silence_s"] == approx(16, abs=0.5)
    assert seconds_of(found)["music_s"] == approx(30, abs=2)


def test_an_effect_does_not_bridge_dead_air_that_is_shorter_than_its_pauses(tmp_path):
    rain = real("rain", 12)
    found = spans(tmp_path, np.concatenate([rain, np.zeros(3 * 16000), rain]), dead_air_s=2)
    (dead_air,) = [each for each in found if each.kind == "dead_air"]
    assert effects_between(found, dead_air.start_s, dead_air.end_s) == ["silence"]
    assert effects_between(found, 0, 27).count("rain") == 2


@pytest.mark.parametrize("profile", ["home", "broadcast"])
def test_a_recording_that_is_quiet_all_through_is_still_heard(tmp_path, profile):
    assert seconds_of(spans(tmp_path, real("music", 15, level=0.002), profile=profile))["music_s"] > 10


def test_dead_air_that_was_stored_under_music_counts_as_silence():
    stored = [Span("a", "scene", 0, 60, "x"), Span("a", "effect", 0, 60, "music"), Span("a", "dead_air", 20, 36, "")]
    assert (seconds_of(stored)["music_s"], seconds_of(stored)["silence_s"]) == (44, 16)
