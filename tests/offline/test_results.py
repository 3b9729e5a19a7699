"""One file through the pipeline."""

import pytest

import streamscene
from tests.sounds import ffmpeg, of, programme, real, room, wav


def test_the_paper_profile_runs_both_papers(tmp_path):
    events = streamscene.analyze(wav(tmp_path / "a.wav", programme("MSMS")), profile="paper")
    edges = [scene.start_s for scene in of(events, "scene")]
    assert all(min(abs(at - edge) for edge in edges) <= 2 for at in (20, 40, 60))
    assert len(edges) <= 8  # or so many would lie near any time


def test_a_change_of_rate_midway_keeps_time(tmp_path):
    first = ffmpeg(
        "-i", wav(tmp_path / "a.wav", room(20)), "-ar", 44100, "-ac", 2, "-write_xing", 0, tmp_path / "a.mp3"
    )
    bark = wav(tmp_path / "b.wav", room(20, (10, real("dog"))))
    second = ffmpeg("-i", bark, "-ar", 48000, "-write_xing", 0, "-id3v2_version", 0, tmp_path / "b.mp3")
    (tmp_path / "both.mp3").write_bytes(first.read_bytes() + second.read_bytes())
    (dog,) = of(streamscene.analyze(tmp_path / "both.mp3"), "effect", effect="dog")
    assert dog.start_s == pytest.approx(30, abs=0.6)
