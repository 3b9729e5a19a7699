"""The music-use sheet."""

import csv
from datetime import UTC

import numpy as np
from pytest import approx

from streamscene.outputs.music import music_sheet
from streamscene.timeline.spans import Span, Timeline
from tests.audio.media import joined
from tests.running import cli
from tests.sounds import ffmpeg, real, wav

SONG = {"music": 0.9}
TALK = {"speech": 0.9}


def sheet(effects, scenes, titles=()):
    spans = [Span("a", "effect", start_s, end_s, effect) for effect, start_s, end_s in effects]
    spans += [Span("a", "scene", start_s, end_s, "", effects=mix) for mix, start_s, end_s in scenes]
    spans += [Span("a", "title", start_s, end_s, text) for text, start_s, end_s in titles]
    rows = csv.DictReader(music_sheet([Timeline("a", sorted(spans, key=lambda span: span.start_s))], UTC))
    seconds = ("start_s", "end_s", "foreground_s", "bed_s")
    return [(*(float(row[key]) for key in seconds), row["use"], row["title"]) for row in rows]


def test_a_song_with_a_voice_over_its_start_is_one_piece_and_a_flickering_bed_another():
    effects = [("speech", 0, 20), ("music", 10, 200), ("speech", 200, 300), ("music", 230, 250), ("music", 255, 280)]
    scenes = [(TALK, 0, 10), (TALK | SONG, 10, 20), (SONG, 20, 200), (TALK, 200, 230), (TALK | SONG, 230, 300)]
    assert sheet(effects, scenes) == [(10, 200, 180, 10, "foreground", ""), (230, 280, 0, 45, "bed", "")]


def test_titles_say_where_songs_change_and_scenes_say_exactly_when():
    scenes = [(SONG, 0, 90), (SONG, 90, 200), (SONG, 200, 400)]
    rows = sheet([("music", 0, 400)], scenes, titles=[("A - One", 0, 206), ("=B", 206, 400)])
    assert rows == [(0, 200, 200, 0, "foreground", "A - One"), (200, 400, 200, 0, "foreground", "'=B")]


def test_scenes_part_the_songs_where_no_title_does():
    scenes = [(SONG, 0, 300), (SONG, 300, 700)]
    for titles in ([], [("Morning show", 0, 700)]):
        assert [row[:2] for row in sheet([("music", 0, 700)], scenes, titles)] == [(0, 300), (300, 700)]


def test_the_last_songs_title_does_not_name_a_piece_that_it_barely_reaches():
    assert sheet([("music", 100, 200)], [(SONG, 100, 200)], [("Old", 0, 104)])[0][-1] == ""


def test_a_recorded_station_gives_its_titles_and_agrees_with_air_time(tmp_path):
    music, speech = real("music", 20), real("speech", 20)
    parts = {"One": np.concatenate([music, 0.4 * music + speech]), "Two": real("music", 30, n=5)}
    links = [
        ffmpeg("-i", wav(tmp_path / "part.wav", samples), "-metadata", f"title={title}", tmp_path / f"{title}.ogg")
        for title, samples in parts.items()
    ]
    path = joined(tmp_path / "station.ogg", *links)

    def rows(format):
        return list(
            csv.DictReader(cli("analyze", path, "--profile", "broadcast", "--format", format).stdout.split("\n"))
        )

    pieces, (hour,) = rows("music"), rows("airtime")
    assert [(row["title"], float(row["start_s"])) for row in pieces] == [("One", 0), ("Two", approx(40, abs=2))]
    assert float(pieces[0]["bed_s"]) == approx(20, abs=4)
    for ours, theirs in (("foreground_s", "music_s"), ("bed_s", "speech_over_music_s")):
        assert sum(float(row[ours]) for row in pieces) == approx(float(hour[theirs]), abs=0.3)
