"""Faults are found where they are, and nowhere else."""

import numpy as np
import pytest
import soundfile
from pytest import approx

from streamscene import Analyzer, analyze
from tests.sounds import ffmpeg, field, of, wav

RATE = 48_000


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    (path,) = field("radio/talk-station")
    excerpt = ffmpeg("-t", 18, "-i", path, "-ar", RATE, tmp_path_factory.mktemp("talk") / "a.wav")
    return soundfile.read(excerpt, dtype="float32")[0]


def sine(hz, seconds, level=0.126):
    return (level * np.sin(2 * np.pi * hz * np.arange(round(seconds * RATE)) / RATE)).astype(np.float32)


def events_of(*channels, blocks=1):
    analyzer = Analyzer(RATE)
    pushed = [event for block in np.array_split(np.stack(channels, 1), blocks) for event in analyzer.push(block)]
    return pushed + analyzer.finish()


def faults(events):
    ended = [(each.fault, each.channel, each.start_s) for each in of(events, "fault")]
    assert sorted(ended) == sorted((each.fault, each.channel, each.start_s) for each in of(events, "fault_start"))
    return [(each.fault, each.channel, each.start_s, each.end_s) for each in of(events, "fault")]


def one(fault, start_s, end_s, channel=None):
    return [(fault, channel, approx(start_s, abs=0.6), approx(end_s, abs=0.6))]


def spoiled(samples, change):
    """Changed from 4 s to 12 s."""
    result = samples.copy()
    result[4 * RATE : 12 * RATE] = change(samples[4 * RATE : 12 * RATE])
    return result


def hiss(like, level=1e-4):
    return np.random.default_rng(0).normal(0, level, len(like)).astype(np.float32)


def test_a_dead_channel_is_named_whatever_is_left_in_it(talk):
    assert faults(events_of(spoiled(talk, np.zeros_like), talk)) == one("dead_channel", 4, 12, channel=1)
    assert faults(events_of(talk, spoiled(talk, hiss))) == one("dead_channel", 4, 12, channel=2)
    assert faults(events_of(talk, talk, hiss(talk) + 0.3, talk)) == one("dead_channel", 0, 18, channel=3)


def test_a_pause_in_the_programme_does_not_end_a_dead_channel(talk):
    paused = np.concatenate([talk[: 7 * RATE], np.zeros(8 * RATE, np.float32), talk[: 3 * RATE]])
    assert faults(events_of(paused, 0 * paused)) == one("dead_channel", 0, 18, channel=2)


def test_opposite_phase_is_told_in_the_same_order_for_any_blocks(talk):
    channels = talk, spoiled(0.5 * talk, np.negative)
    assert faults(events_of(*channels)) == one("opposite_phase", 4, 12)
    kinds = [[(e.type, getattr(e, "start_s", 0)) for e in events_of(*channels, blocks=n)] for n in (1, 173)]
    assert kinds[0] == kinds[1]


@pytest.mark.parametrize(("name", "level"), [("a.wav", 1), ("a.mp3", 1), ("a.flac", 0.4)])
def test_clipping_shows_through_a_codec_and_after_turning_down(talk, tmp_path, name, level):
    clipped = level * spoiled(talk, lambda part: np.clip(6 * part, -1, 1))
    path = ffmpeg("-i", wav(tmp_path / "source.wav", clipped, RATE), tmp_path / name)
    assert faults(analyze(path)) == one("clipping", 4, 12)


@pytest.mark.parametrize(("hz", "level"), [(1000, 0.126), (997, 0.99), (400, 0.02), (440, 0.3)])
def test_line_up_tone(talk, hz, level):
    assert faults(events_of(spoiled(talk, lambda _: sine(hz, 8, level)))) == one("line_up_tone", 4, 12)


def test_a_stereo_ident_is_one_tone_and_no_dead_channel():
    tone = sine(1000, 12)
    interrupted = np.where(np.arange(len(tone)) % (3 * RATE) < RATE // 4, 0, tone)
    assert faults(events_of(interrupted, tone)) == one("line_up_tone", 0, 12)


def test_what_only_looks_like_a_fault_is_none(talk):
    silent = 0 * talk
    time_s = np.arange(8 * RATE) / RATE
    for channels in [
        (talk, talk[::-1]),
        (talk, 0.1 * talk),
        (talk, talk, silent, silent, silent, silent),  # stereo in 5.1
        (silent, silent, talk, silent, silent, silent),  # dialogue in 5.1
        (silent, hiss(talk)),
        (np.round(32 * talk) / 128,),  # quiet, in 8 bits
        (sine(50, 8, 0.9) + sine(150, 8, 0.05),),
        (sine(3100, 8),),
        (0.3 * np.sign(sine(700, 8)),),
        (0.3 * np.sin(2 * np.pi * 440 * time_s + 2 * np.sin(2 * np.pi * 5 * time_s)),),  # a note with vibrato
        (np.concatenate([sine(1000, 0.1), silent[: 9 * RATE // 10]] * 5 + [sine(1000, 0.5)]),),  # the time signal
    ]:
        assert faults(events_of(*channels)) == []


@pytest.mark.parametrize("song", ["php70alpha", "paulallen"])
def test_a_loud_record_is_not_clipped(song, tmp_path):
    (path,) = field(f"songs/{song}")
    assert faults(analyze(ffmpeg("-ss", 110, "-t", 40, "-i", path, "-c", "copy", tmp_path / "a.opus"))) == []
