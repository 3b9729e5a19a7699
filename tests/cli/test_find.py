import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

import streamscene
from streamscene.cli.parser import LABEL_FORMATS
from tests.airings.air import cut, on_air, tune, voice
from tests.running import cli, jsonl, refused
from tests.sounds import RATE, ffmpeg, of, wav


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    folder = tmp_path_factory.mktemp("station")
    wav(folder / "clips/jingle.wav", tune(1, 6))
    wav(folder / "clips/adverts/unsold.wav", voice(0, 5))
    air = wav(folder / "air.wav", on_air(voice(1, 3), tune(1, 6), voice(2, 4), cut(tune(1, 6), 0, 3), voice(3, 4)))
    ffmpeg(
        "-i", air, "-af", "equalizer=f=2000:t=o:w=2:g=9,acompressor", "-ar", 44100, "-b:a", "48k", folder / "air.mp3"
    )
    return folder


def test_events_from_the_command_the_library_and_analyze_agree(station):
    events = jsonl("find", station / "clips", "--in", station / "air.mp3")
    assert [(event["type"], event["clip"], event["partial"]) for event in events] == [
        ("match", "jingle", False),
        ("match", "jingle", True),
    ]
    assert [event[key] for event in events for key in ("start_s", "end_s")] == approx([3, 9, 13, 16], abs=0.2)
    matches = streamscene.find(station / "clips", station / "air.mp3")
    assert [match.start_s for match in matches] == [event["start_s"] for event in events]
    assert of(streamscene.analyze(station / "air.mp3", watch=station / "clips"), "match") == matches


def test_the_table_counts_a_clip_that_never_aired(station):
    inputs = [station / "air.mp3", station / "air.wav"]
    rows = [
        line.split()[:3] for line in cli("find", station / "clips", "--in", *inputs, "--jobs", 2).stdout.splitlines()
    ]
    assert rows[-2:] == [["jingle", "4", "2"], ["adverts/unsold", "0", "0"]]


@pytest.mark.parametrize("format", LABEL_FORMATS)
def test_every_label_format_holds_both_airings(station, format):
    text = cli("find", station / "clips/jingle.wav", "--in", station / "air.wav", "--format", format).stdout
    assert text.count("jingle") == 2 and text.count("jingle (part)") == 1


def test_a_bad_clip_or_input_does_not_stop_the_others(station, tmp_path):
    silent = wav(tmp_path / "silent.wav", np.zeros(2 * RATE))
    done = cli("find", silent, station / "clips", "--in", tmp_path / "absent.mp3", station / "air.wav", status=1)
    assert "silent.wav" in done.stderr and "absent.mp3" in done.stderr and "jingle (part)" in done.stdout


def test_without_a_usable_clip_nothing_is_searched(station, tmp_path):
    assert "no audio" in refused("find", tmp_path, "--in", station / "air.wav")


def test_a_clip_is_not_overwritten(station):
    clip = station / "clips/jingle.wav"
    before = clip.read_bytes()
    refused("find", clip.parent, "--in", station / "air.wav", "-o", clip)
    assert clip.read_bytes() == before


def test_no_fingerprint_is_made_unless_asked_for(station):
    program = "import sys, streamscene; streamscene.analyze(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program, station / "air.wav"], text=True).split()
    assert "streamscene.pipeline" in modules and "streamscene.airings.prints" not in modules
