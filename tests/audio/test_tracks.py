"""Choosing a track and a channel."""

import numpy as np
import pytest
import soundfile
from pytest import approx

from streamscene import InputError, analyze
from streamscene.audio.read import mono_blocks
from tests.running import cli, jsonl, refused
from tests.sounds import ffmpeg, of, wav

TONES_HZ = (300, 500, 700)


def pitch_hz(samples, rate=16000):
    return approx(np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples), abs=2)


def heard_hz(path, **choice):
    return pitch_hz(np.concatenate(list(mono_blocks(path, **choice))))


@pytest.fixture(scope="module", params=["mkv", "mp4", "ts"])
def film(request, tmp_path_factory):
    """Each track has its own pitch, and is 6 dB under the last."""
    options = []
    for n, hz in enumerate(TONES_HZ):
        options += ["-f", "lavfi", "-i", f"sine={hz}:d=2,volume={0.5**n}"]
    for n, language in enumerate(["eng", "fre", "deu"]):
        options += ["-map", n, f"-metadata:s:a:{n}", f"language={language}"]
    return ffmpeg(*options, "-c:a", "aac", tmp_path_factory.mktemp("film") / f"film.{request.param}")


def test_a_track_goes_by_its_number_or_any_code_of_its_language(film):
    wanted = [None, 1, 2, 3, "en", "fr", "fra", "FRE", "ger", "de"]
    assert [heard_hz(film, track=each) for each in wanted] == [300, 300, 500, 700, 300, 500, 500, 500, 700, 700]


@pytest.mark.parametrize("wanted", [4, "it", "no such thing"])
def test_a_missing_track_is_refused_with_those_that_there_are(film, wanted):
    with pytest.raises(InputError, match=r"no audio track .*1 \(eng\), 2 \(fre\), 3 \(deu\)"):
        list(mono_blocks(film, track=wanted))


@pytest.mark.parametrize("film", ["mkv"], indirect=True)
def test_each_command_says_once_what_it_skipped_and_hears_what_was_chosen(film, tmp_path):
    for command in (["analyze"], ["listen"], ["split", "-o", tmp_path / "first"]):
        (line,) = cli(*command, film).stderr.splitlines()
        assert "track 1 (eng); skipped 2 (fre), 3 (deu)" in line
    lufs = [of(analyze(film, track=track, loudness=True), "scene")[0].loudness_lufs for track in (1, 3)]
    assert lufs[0] - lufs[1] == approx(12, abs=1)
    assert of(jsonl("listen", film, "--track", "de", "--loudness"), "scene")[0]["loudness_lufs"] == lufs[1]
    done = cli("split", film, "--track", 2, "-o", tmp_path / "second")
    assert not done.stderr and pitch_hz(*soundfile.read(done.stdout.strip())) == 500


def test_one_channel_is_heard_measured_and_cut_alone(tmp_path):
    time_s = np.arange(2 * 16000) / 16000
    channels = [0.5 / (n + 1) * np.sin(2 * np.pi * hz * time_s) for n, hz in enumerate(TONES_HZ)]
    path = wav(tmp_path / "a.wav", np.stack(channels, 1))
    assert [heard_hz(path, channel=n) for n in (1, 2, 3)] == list(TONES_HZ)
    assert of(analyze(path, channel=2, loudness=True), "scene")[0].true_peak_dbtp == approx(-12, abs=0.1)
    piece = cli("split", path, "--channel", 3, "-o", tmp_path / "out").stdout.strip()
    np.testing.assert_array_equal(soundfile.read(piece)[0], soundfile.read(path)[0][:, 2])
    assert "no channel 4, only 3" in refused("analyze", path, "--channel", 4)
    assert "no channel 4, only 3" in refused("listen", path, "--channel", 4)


def test_a_plain_wav_has_one_track(tmp_path):
    with pytest.raises(InputError, match="no audio track 2"):
        analyze(wav(tmp_path / "a.wav", np.zeros(16000)), track=2)
