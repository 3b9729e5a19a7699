"""Clips that `listen` saves, and audio that it must not."""

import subprocess
import time

import numpy as np
import pytest
import soundfile

from streamscene.audio import synth
from tests.running import Listening, jsonl, piped
from tests.sounds import RATE, of, programme, real, room, wav


def clipped(stack, tmp_path, sound, settings=""):
    (tmp_path / "c.toml").write_text(f"[clips]\nfolder = 'clips'\n{settings}")
    listening = piped(stack, "--config", tmp_path / "c.toml")
    listening.send(sound)
    listening.end(None)
    return listening, sorted((tmp_path / "clips").glob("*/*.flac"))


def test_a_clip_holds_its_sound_after_the_pre_roll(stack, tmp_path):
    _, (clip,) = clipped(stack, tmp_path, room(130, (111.3, 0.2 * synth.smoke_alarm(3))), "effects = ['smoke_alarm']")
    assert np.argmax(np.abs(soundfile.read(clip)[0]) > 0.1) / RATE == pytest.approx(3, abs=0.8)


def test_a_clip_is_announced_when_it_is_whole_and_stored_even_if_it_ends_with_the_stream(stack, tmp_path):
    listening = piped(stack, "--clips", tmp_path / "clips", "--only", "siren")
    listening.send(programme("QSQ", 8))
    first = listening.wait("clip", effect="siren")
    assert soundfile.info(first["path"]).duration == pytest.approx(first["length_s"], abs=0.001)
    assert first["start_unix"] == listening.wait("effect_start")["start_unix"] and first["url"] is None
    listening.send(programme("S", 5))
    clips = of(listening.end(None), "clip")
    assert clips[-1]["end_s"] == 29
    stored = of(jsonl("history"), "clip", effect="siren")
    assert [row["path"] for row in stored] == [clip["path"] for clip in clips] and len(clips) == 2


def test_no_clip_holds_speech_if_so_asked(stack, tmp_path):
    sound = room(50, (5, real("speech", 12, 0.02)), (10, real("dog", level=0.1)), (35, real("dog")))
    listening, clips = clipped(stack, tmp_path, sound, "effects = ['dog']\nskip_speech = true")
    assert len(of(listening.events, "effect", effect="dog")) == 2
    (clip,) = clips
    pre_roll = soundfile.read(clip)[0][:RATE]
    assert pre_roll.std() < 0.005  # the quiet room before the second bark, not the speech before the first


def test_the_oldest_clips_go_first_and_other_files_stay(stack, tmp_path):
    mine = wav(tmp_path / "clips" / "stdin" / "mine.wav", room(60))
    _, clips = clipped(stack, tmp_path, programme("SQ" * 6, 10), "effects = ['siren']\nmax_mb = 0.8")
    assert 0 < len(clips) < 6 and sum(clip.stat().st_size for clip in clips) <= 8e5 and mine.exists()
    assert clips[-1].name > time.strftime("%Y%m%dT%H%M%S", time.gmtime(time.time() + 30))  # the audio ran ahead


def test_a_failing_disk_costs_one_warning(stack, tmp_path):
    (tmp_path / "clips").touch()
    listening, _ = clipped(stack, tmp_path, programme("SQ" * 4, 10))
    (warning,) = listening.errors
    assert "clip" in warning and "not a directory" in warning.lower()
    assert len(of(listening.events, "effect", effect="siren")) == 4


def test_no_audio_is_stored_unasked(stack, tmp_path):
    listening = Listening(stack, "-", "--raw", RATE, stdin=subprocess.PIPE)
    listening.send(programme("SM"))
    listening.end(None)
    assert {path.name for path in tmp_path.rglob("*.*")} == {"history.sqlite", "corrections.sqlite"}
