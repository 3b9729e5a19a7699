"""What the default model says of sounds that it once got wrong."""

from collections import Counter

import numpy as np
import pytest

import streamscene
from streamscene.audio import synth
from streamscene.audio.write import resampled
from tests.running import cli, jsonl, piped
from tests.sounds import RATE, clips, field, of, programme, real, room, wav

ALERTS = {"dog", "cat", "baby_cry", "glass_break", "door_knock", "alarm", "siren", "gunshot", "cough", "car_horn"}


def said(path, **settings):
    return [event.effect for event in of(streamscene.analyze(path, **settings), "effect")]


def test_weather_and_birds_that_were_never_trained_on_raise_no_alert():
    weather = [clip for label in ("wind", "rain", "chirping_birds") for clip in clips(label, folds="4")]
    recordings = [*weather, *field("places/forest")]
    assert len(recordings) > 100
    heard = {effect for path in recordings for effect in said(path)}
    assert heard >= {"wind", "rain", "birds"} and not heard & {*ALERTS, "speech", "scream"}


def test_a_running_tap_is_water_and_no_flush():
    taps = field("places/bottle_filling")
    counts = Counter(effect for path in taps for effect in said(path))
    assert counts["water"] >= 0.9 * len(taps) and not counts["toilet_flush"]


@pytest.mark.parametrize("hertz", [50, 60, 100, 120])
def test_mains_hum_is_noise(tmp_path, hertz):
    hum = synth.tone(np.full(30 * RATE, float(hertz)), [0.006 / n for n in range(1, 9)])
    assert said(wav(tmp_path / "a.wav", room(30, (0, hum), level=3e-4))) == ["noise"]


def test_steady_rain_is_one_event(tmp_path):
    assert said(wav(tmp_path / "a.wav", real("noise", 120, detail="rain"))).count("rain") == 1


@pytest.mark.parametrize("alert", ["dog", "baby_cry", "cat", "siren"])
def test_an_alert_is_heard_while_someone_talks_as_loudly(tmp_path, alert):
    sound = real("speech", 20) + room(20, (8, real(alert)))
    assert {"speech", alert} <= set(said(wav(tmp_path / "a.wav", sound)))


def test_a_smoke_alarm_has_one_name_for_people_and_two_for_programs(stack, tmp_path):
    sound = programme("QAQ", 12)
    tape = wav(tmp_path / "a.wav", sound)
    events = jsonl("analyze", tape)
    effects = {(event["effect"], event["child"]) for event in of(events, "effect") if event["effect"] != "noise"}
    assert effects == {("smoke_alarm", None), ("alarm", "smoke_alarm")}
    assert "smoke_alarm" in [scene["category_name"] for scene in of(events, "scene")]

    def rows(*options):
        return {line.split()[2] for line in cli("analyze", tape, *options).stdout.splitlines() if "00:00:" in line}

    assert rows() == {"scene:", "smoke_alarm"} and "noise" in rows("--enable", "noise")
    lines = cli("listen", "-", input=tape.read_bytes()).stdout.splitlines()
    assert [line.split()[3] for line in lines if " started " in line] == ["smoke_alarm"]
    listening = piped(stack, "--clips", tmp_path / "clips")
    listening.send(sound)
    listening.end(None)
    assert [path.name.split(".")[1] for path in (tmp_path / "clips").glob("*/*.flac")] == ["smoke_alarm"]


def test_a_crying_baby_is_not_laughing():
    counts = Counter(effect for path in clips("baby_cry") for effect in said(path))
    assert counts["baby_cry"] >= 14 and not counts["laughter"]


@pytest.mark.parametrize("place", ["wind", "rain", "street", "square"])
def test_the_edge_of_a_narrow_band_is_no_crickets(tmp_path, place):
    narrow = resampled(real("noise", 20, detail=place)[:, None], RATE, 8000)
    assert "crickets" not in said(wav(tmp_path / "a.wav", narrow[:, 0], 8000))
