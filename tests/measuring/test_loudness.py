"""Loudness answers to FFmpeg's ebur128, run as a program on the same audio."""

import csv
import re
import subprocess
from datetime import UTC

import numpy as np
import pytest
import soundfile
from pytest import approx

from streamscene import Analyzer, analyze
from streamscene.config import load_config
from streamscene.effects.model import load_model
from streamscene.offline.results import Job, analyze_file
from streamscene.outputs.airtime import airtime
from streamscene.timeline.spans import Timeline, figures_of, spans_of
from tests.running import cli, jsonl, piped
from tests.sounds import ffmpeg, field, of, program, programme, wav


def ebur128(path, start_s=0, end_s=1e6):
    """Loudness, range and true peak, by the filter's last frame, since its summary has only one decimal."""
    graph = f"atrim={start_s}:{end_s},ebur128=metadata=1:peak=true,ametadata=print:file=-"
    command = [program("ffmpeg"), "-nostdin", "-nostats", "-i", path, "-af", graph, "-f", "null", "-"]
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    loudness, spread = (float(re.findall(rf"r128\.{key}=(.*)", done.stdout)[-1]) for key in ("I", "LRA"))
    return approx((loudness, spread, float(re.findall(r"Peak: +(\S+)", done.stderr)[-1])), abs=0.1)


def swelling(seconds, channels, rate, seed=0):
    """Noise whose level wanders over 30 dB, and differs by channel."""
    rng = np.random.default_rng(seed)
    levels_db = np.repeat(rng.uniform(-45, -15, (seconds, 1)), rate, axis=0) - 3 * np.arange(channels)
    return (rng.normal(size=(seconds * rate, channels)) * 10 ** (levels_db / 20)).astype(np.float32)


@pytest.mark.parametrize(
    ("name", "rate", "channels", "options"),
    [
        ("a.wav", 11025, 1, ""),
        ("a.mp3", 44100, 2, ""),
        ("a.flac", 96000, 2, "-af pan=stereo|c0=c0|c1=-1*c0"),  # which a downmix would cancel
        ("a.flac", 48000, 6, ""),
        ("b.wav", 48000, 6, "-af channelmap=channel_layout=6.0"),  # where the fourth is no LFE
        ("b.wav", 16000, 4, "-af channelmap=channel_layout=quad"),
    ],
)
def test_a_file_reads_as_ffmpeg_reads_it(tmp_path, name, rate, channels, options):
    source = wav(tmp_path / "source.wav", swelling(9, channels, rate), rate)
    path = ffmpeg("-i", source, *options.split(), tmp_path / name)
    (whole,) = of(analyze(path, loudness=True), "loudness")
    assert (whole.period, whole.start_s, whole.end_s) == ("file", 0, approx(9, abs=0.03))
    assert figures_of(whole) == ebur128(path)


def test_each_scene_of_real_radio_reads_as_its_cut_does(tmp_path):
    (talk,), (song,) = field("radio/talk-station"), field("songs/fatswaller")
    path = ffmpeg("-t", 25, "-i", talk, "-t", 20, "-i", song, "-filter_complex", "concat=v=0:a=1", tmp_path / "a.wav")
    scenes = of(analyze(path, profile="broadcast", loudness=True), "scene")
    assert len(scenes) > 1
    for scene in scenes:
        assert figures_of(scene) == ebur128(path, scene.start_s, scene.end_s)


def test_the_standards_tone_and_silence():
    def measured(samples):
        analyzer = Analyzer(48000, loudness=True)
        (whole,) = of(analyzer.push(samples) + analyzer.finish(), "loudness")
        return figures_of(whole)

    tone = 10 ** (-23 / 20) * np.sin(2 * np.pi * 1000 * np.arange(5 * 48000) / 48000)  # EBU Tech 3341, case 1
    assert measured(np.stack([tone, tone], 1)) == approx((-23, 0, -23), abs=0.05)
    assert measured(np.zeros(48000)) == (-70, 0, -120)
    assert measured(tone[:4000]) == approx((-70, 0, -23), abs=0.1)  # too short to have a loudness
    assert measured(np.concatenate([np.full(9, np.nan), tone]))[0] == approx(-26, abs=0.1)


def test_block_size_changes_no_figure():
    samples = swelling(8, 2, 22050)

    def events(blocks):
        analyzer = Analyzer(22050, loudness=True)
        return [e for block in np.array_split(samples, blocks) for e in analyzer.push(block)] + analyzer.finish()

    assert events(1) == events(311)


def test_hours_follow_the_clock_and_add_up_across_files(tmp_path):
    samples = np.concatenate([swelling(40, 1, 8000), 0.3 * swelling(50, 1, 8000, seed=1)])
    whole = wav(tmp_path / "whole.wav", samples, 8000)
    job = Job(load_model(), load_config(loudness=True), into_hour_s={str(whole): 3570})
    events = analyze_file(job, str(whole)).events
    periods = of(events, "loudness")
    assert [(e.period, e.start_s, e.end_s) for e in periods] == [("hour", 0, 30), ("hour", 30, 90), ("file", 0, 90)]
    for period in periods:
        assert figures_of(period) == ebur128(whole, period.start_s, period.end_s)
    (day,) = csv.DictReader(airtime([Timeline("a", spans_of(events), origin_unix=3570)], UTC, "day"))
    assert float(day["loudness_lufs"]) == approx(periods[-1].loudness_lufs, abs=0.1)

    wav(tmp_path / "logger/2027-01-03_13-59-30.wav", samples[: 40 * 8000], 8000)
    wav(tmp_path / "logger/2027-01-03_14-00-10.wav", samples[40 * 8000 :], 8000)
    options = ["--name-time", "--timezone", "Asia/Kolkata", "--loudness", "--format", "airtime"]
    rows = list(csv.DictReader(cli("analyze", tmp_path / "logger", *options).stdout.splitlines()))
    assert [float(row["loudness_lufs"]) for row in rows] == approx([e.loudness_lufs for e in periods[:2]], abs=0.1)
    assert [float(row["true_peak_dbtp"]) for row in rows] == approx([e.true_peak_dbtp for e in periods[:2]], abs=0.1)


def test_live_figures_are_those_of_the_file_and_are_stored(stack, tmp_path):
    samples = programme("MS", seconds=40)
    listening = piped(stack, "--loudness", "--profile", "broadcast", "--data-dir", tmp_path / "data")
    listening.send(samples)
    events = listening.end(how=None)
    soundfile.write(path := tmp_path / "a.wav", (samples * 32767).astype(np.int16), 16000)
    stored = jsonl("history", "--data-dir", tmp_path / "data")
    measured = [*of(events, "scene"), *of(events, "loudness", period="hour")]
    assert len(measured) >= 3
    for event, row in zip(measured, [*of(stored, "scene"), *of(stored, "loudness")], strict=True):
        figures = [event[key] for key in ("loudness_lufs", "loudness_range_lu", "true_peak_dbtp")]
        # A cut right on the siren's onset would ring, and add a peak that the stream does not have.
        assert figures == ebur128(path, event["start_s"] + 0.002, event["end_s"])
        assert figures == [row[key] for key in ("loudness_lufs", "loudness_range_lu", "true_peak_dbtp")]
    rows = csv.DictReader(cli("history", "--data-dir", tmp_path / "data", "--format", "airtime").stdout.splitlines())
    told = [hour["loudness_lufs"] for hour in of(events, "loudness")]
    assert [float(row["loudness_lufs"]) for row in rows] == told
