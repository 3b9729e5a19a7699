"""The synchronous core, on real and synthesised sound."""

import dataclasses
import json

import numpy as np
import pytest

import streamscene
from streamscene import Analyzer
from streamscene.audio import synth
from streamscene.events import to_json
from tests.running import assert_alike, assert_covered
from tests.sounds import RATE, of, programme, real, room, wav

ALERTS = {"dog", "cat", "baby_cry", "glass_break", "door_knock", "alarm", "siren", "gunshot", "cough", "car_horn"}


def heard(samples, rate=RATE, cuts=(), **settings):
    analyzer = Analyzer(sample_rate_hz=rate, **settings)
    events = [event for block in np.split(samples, cuts) for event in analyzer.push(block)] + analyzer.finish()
    return [json.loads(to_json(event)) for event in events]


def spans(events, effect):
    return [(e["start_s"], e["end_s"]) for e in of(events, "effect", effect=effect)]


@pytest.mark.parametrize("rate, channels", [(16000, 1), (44100, 2), (8000, 1)])
def test_blocks_change_nothing(rate, channels):
    sound = programme("MSA", 14)
    sound = np.interp(np.arange(0, len(sound), RATE / rate), np.arange(len(sound)), sound)
    sound = (np.outer(sound, [1, 0.5][:channels]) * 32767).astype(np.int16)
    whole = heard(sound, rate, windows=True)
    assert len(of(whole, "scene")) == 3
    assert_covered(whole)
    for cuts in (np.sort(np.random.default_rng(0).integers(len(sound), size=300)), [*range(1, 9000), 9000, 9000]):
        assert_alike(heard(sound, rate, cuts, windows=True), whole)


def test_a_file_gives_what_pushed_samples_give(tmp_path):
    sound = (programme("MSAM") * 32767).astype(np.int16)
    events = streamscene.analyze(wav(tmp_path / "a.wav", sound), windows=True)
    pushed = heard(sound, windows=True)
    assert_alike([w.scores for w in of(events, "window")], [w["scores"] for w in of(pushed, "window")])
    assert [s.end_s for s in of(events, "scene")] == [s["end_s"] for s in of(pushed, "scene")]
    assert [s.end_s for s in of(events, "scene")] == pytest.approx([20, 40, 60, 80], abs=2)
    assert [s.category for s in of(events, "scene")] == [1, 2, 3, 1]
    assert all(s.start_s <= s.typical_s <= s.end_s for s in of(events, "scene"))
    with pytest.raises(dataclasses.FrozenInstanceError):
        events[0].stream = "other"


def test_misuse_is_refused_in_plain_words():
    with pytest.raises(TypeError, match="sample_rate_hz"):
        Analyzer()
    with pytest.raises(ValueError, match="sample rate"):
        Analyzer(0)
    with pytest.raises(ValueError, match="shape"):
        Analyzer(RATE).push(np.zeros((2, 8000)))
    with pytest.raises(TypeError, match="int16"):
        Analyzer(RATE).push(np.zeros(9, np.int64))
    with pytest.raises(streamscene.StreamsceneError, match="did you mean 'dog'"):
        Analyzer(RATE, ignore=["dgo"])


def test_digital_silence_and_nan_do_no_harm():
    sound = np.concatenate([np.zeros(60 * RATE), [np.nan, np.inf] * 99, real("speech", 15)])
    events = heard(sound, windows=True)
    assert {w["effect"] for w in of(events, "window")[:110]} == {"silence"}
    assert all(0 <= score <= 1 for w in of(events, "window") for score in w["scores"].values())
    assert [scene["category_name"] for scene in of(events, "scene")] == ["silence", "speech"]


@pytest.mark.parametrize("samples, scenes", [(0, 0), (1, 0), (1600, 1), (14400, 1), (16001, 1)])
def test_input_shorter_than_a_window(samples, scenes):
    events = heard(programme("S")[:samples], windows=True)
    assert len(of(events, "scene")) == scenes
    assert len(of(events, "window")) == scenes
    assert all(event.get("end_s", 0) <= round(samples / RATE, 3) for event in events)


@pytest.mark.parametrize("mix", [[1, 1], [1, -1], [0, 1]], ids=["same", "opposite phase", "dead channel"])
def test_stereo_gives_what_mono_gives(mix):
    sound = room(8, (3, real("dog")))
    assert spans(heard(sound), "dog")
    assert heard(np.outer(sound, mix), windows=True) == heard(sound, windows=True)


@pytest.mark.parametrize("gain_db", [0, -20, -40])
def test_one_bark_is_one_event_at_any_gain(gain_db):
    sound = room(20, (9, real("dog")[:RATE])) * 10 ** (gain_db / 20)
    ((start_s, _),) = spans(heard((sound * 32767).round().astype(np.int16)), "dog")
    assert start_s == pytest.approx(9, abs=1)


def test_a_short_gunshot_and_a_long_siren_are_one_event_each():
    events = heard(room(50, (4, real("gunshot")[:3200]), (12, 0.05 * synth.siren(30))))
    assert len(spans(events, "gunshot")) == 1
    assert spans(events, "siren") == [pytest.approx((12, 42), abs=1.5)]


def test_an_event_is_announced_within_two_seconds():
    analyzer = Analyzer(RATE)
    assert of(analyzer.push(room(7, (5, real("dog")))), "effect_start", effect="dog")


def test_two_coughs_have_their_own_times():
    events = heard(room(50, (5, real("cough")), (42, real("cough"))))
    assert [start_s for start_s, _ in spans(events, "cough")] == pytest.approx([5, 42], abs=1)


def test_a_bark_is_heard_in_wind_and_wind_alone_is_no_alert():
    wind = real("wind", 20)
    assert spans(heard(wind + room(20, (9, real("dog")))), "dog")
    assert not {e["effect"] for e in of(heard(wind), "effect")} & ALERTS


def test_crying_beside_white_noise_fires_at_a_low_threshold():
    noise = np.random.default_rng(0).normal(0, 0.05, 12 * RATE)
    assert spans(heard(noise + room(12, (4, real("baby_cry"))), thresholds={"baby_cry": 0.2}), "baby_cry")


def test_thresholds_and_ignoring_change_only_their_effect():
    sound = room(30, (2, real("dog")), (12, real("cough")), (20, real("cat")))
    usual = {e["effect"] for e in of(heard(sound), "effect")}
    changed = {e["effect"] for e in of(heard(sound, thresholds={"dog": 1.0}, ignore=["cough"]), "effect")}
    assert usual - changed == {"dog", "cough"} and "cat" in changed


def test_speech_over_music_is_both_and_singing_is_not_speech():
    bed = real("music", 15, 0.02)
    events = heard(np.concatenate([real("speech", 15), real("speech", 15) + bed, real("music", 15, detail="vocal")]))
    assert spans(events, "speech") == [pytest.approx((0, 30), abs=2)]
    assert spans(events, "music") == [pytest.approx((15, 45), abs=2)]


def test_a_smoke_alarm_is_told_from_a_microwave_and_an_alarm_clock():
    microwave = synth.beeps(4, 2050, [0.4, 0.4], [1, 0.1])
    sound = room(50, (2, 0.1 * microwave), (12, real("alarm")), (30, 0.1 * synth.smoke_alarm(12)))
    assert spans(heard(sound), "smoke_alarm") == [pytest.approx((30, 41), abs=1.5)]


def test_any_loud_sound_is_activity():
    burst = np.random.default_rng(0).normal(0, 0.02, RATE)
    assert [(e["on"], round(e["start_s"])) for e in of(heard(room(25, (10, burst))), "activity")] == [
        (True, 10),
        (False, 11),
    ]


@pytest.mark.parametrize("profile, delay_s", [("broadcast", 10), ("home", 30), ("film", 30)])
def test_boundaries_and_context_come_in_time(profile, delay_s):
    analyzer = Analyzer(RATE, profile=profile)
    sound = programme("MS", 45)
    told = [(at + 1, event) for at in range(90) for event in analyzer.push(sound[at * RATE :][:RATE])]
    ((when_s, scene),) = [(at, event) for at, event in told if event.type == "scene"]
    assert scene.end_s == pytest.approx(45, abs=1.5) and when_s <= scene.end_s + delay_s + 0.5
    contexts = [(at, event.category_name) for at, event in told if event.type == "context"]
    assert contexts[0][0] <= 10 and contexts[0][1] == "music"
    assert next(at for at, name in contexts if name != "music") <= 55


def test_scene_length_asks_for_longer_scenes():
    sound = programme("MSAMSA", 11)
    assert len(of(heard(sound, scene_length=100), "scene")) < len(of(heard(sound), "scene")) == 6
