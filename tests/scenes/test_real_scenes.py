"""Scenes and categories on real recordings, which no model was trained on."""

from collections import Counter, defaultdict

import numpy as np
import soundfile

import streamscene
from tests.running import jsonl
from tests.sounds import RATE, field, of, wav


def test_a_song_is_one_scene_and_its_fade_is_no_category():
    events = jsonl("analyze", *field("songs/"), "--profile", "broadcast")
    assert len(of(events, "scene")) <= 1.3 * len(field("songs/"))
    assert {scene["category_name"] for scene in of(events, "scene")} == {"music"}


def test_each_item_of_a_break_starts_a_scene_and_plain_talk_is_speech():
    (station,) = field("radio/")
    scenes = of(streamscene.analyze(station, profile="broadcast"), "scene")
    marks_s = [float(line.split()[0]) for line in station.with_suffix(".repeats.tsv").read_text().splitlines()]
    assert sum(any(abs(scene.start_s - at_s) <= 1 for scene in scenes) for at_s in marks_s) >= 0.9 * len(marks_s)
    assert scenes[0].category_name == "speech"


def test_places_fall_into_their_own_categories_with_true_names():
    events = jsonl("analyze", *field("places/"), "--scene-per-file")
    heard = {(effect["stream"], effect["effect"]) for effect in of(events, "effect")}
    effects = {effect for _, effect in heard}
    streams = defaultdict(list)
    for scene in of(events, "scene"):
        streams[scene["category_name"]].append(scene["stream"])
    assert 4 <= len(streams) <= 7 and not any("#" in name for name in streams)
    for name, own in streams.items():
        for effect in effects.intersection(name.split()):
            assert sum((stream, effect) in heard for stream in own) >= len(own) / 2
    forest = {str(path) for path in field("places/forest")}
    category, count = Counter(name for name, own in streams.items() for one in own if one in forest).most_common(1)[0]
    assert count >= 0.85 * len(forest) and count >= 0.9 * len(streams[category])
    assert len(of(events, "scene", unusual=True)) < 0.05 * len(of(events, "scene"))


def test_a_kind_never_heard_before_is_the_one_unusual_scene_of_a_day(tmp_path):
    def sound(paths):
        return np.concatenate([soundfile.read(path, dtype="float32")[0] for path in paths])

    places = [field(f"places/{kind}") for kind in ("forest", "silence", "tap_water", "urban-4")]
    visits = [sound(places[n % 4][n // 4 * 4 % (len(places[n % 4]) - 3) :][:4]) for n in range(20)]
    song = sound(field("songs/fatswaller"))[30 * RATE : 70 * RATE]
    day = wav(tmp_path / "day.wav", np.concatenate([*visits[:17], song, *visits[17:]]))
    assert [scene.category_name for scene in of(streamscene.analyze(day), "scene", unusual=True)] == ["music"]
