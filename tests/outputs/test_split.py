"""The pieces of a recording keep its depth, channels, tags and time."""

import numpy as np
import pytest
import soundfile
from pytest import approx

from streamscene.audio.read import mono_blocks, opened, read_file
from streamscene.errors import InputError
from streamscene.outputs.split import Cut, Recording, encoding_for, split
from tests.audio.media import joined, picture, tone, total_s
from tests.running import cli
from tests.sounds import real, wav


def cut(recording, suffix, *spans):
    encoding = encoding_for(Recording(recording), suffix)
    cuts = [Cut(*span, recording.with_name(f"piece{n}.{encoding.container}")) for n, span in enumerate(spans)]
    assert split(Recording(recording), cuts, encoding) == []
    return [each.path for each in cuts]


def noise(path, channels, subtype, level=0.9):
    soundfile.write(path, np.random.default_rng(0).uniform(-level, level, (16_000, channels)), 16_000, subtype)
    return path


@pytest.mark.parametrize("suffix", ["flac", "wav"])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("channels", [1, 2, 3, 6, 8, 9, 64])
def test_lossless_pieces_hold_the_same_samples(tmp_path, suffix, subtype, channels):
    recording = noise(tmp_path / "a.wav", channels, subtype, level=3 if subtype == "FLOAT" else 0.9)
    paths = cut(recording, suffix, (0, 0.3), (0.3, 1))
    assert paths[0].suffix == (".wav" if subtype == "FLOAT" or channels > 8 else f".{suffix}")
    assert soundfile.info(paths[0]).subtype == subtype
    whole = np.concatenate([soundfile.read(path)[0] for path in paths])
    np.testing.assert_array_equal(whole, soundfile.read(recording)[0])


@pytest.mark.parametrize("suffix", ["mp3", "opus"])
@pytest.mark.parametrize("channels", [1, 2, 3, 6, 8, 64])
def test_any_channels_go_into_a_lossy_piece(tmp_path, suffix, channels):
    (path,) = cut(noise(tmp_path / "a.wav", channels, "PCM_16"), suffix, (0, 1))
    assert total_s(read_file(path)) == approx(1, abs=0.06)
    assert np.concatenate(list(mono_blocks(path))).std() > 0.02


@pytest.mark.parametrize("rate", [8000, 44_100, 96_000])
def test_long_stereo_goes_into_mp3(tmp_path, rate):
    recording = tone(tmp_path / "a.wav", "-ac", 2, "-ar", rate, seconds=20)
    assert total_s(read_file(*cut(recording, "mp3", (0, 20)))) == approx(20, abs=0.06)


@pytest.mark.parametrize("name", ["a.mp3", "a.opus", "a.m4a"])
@pytest.mark.parametrize("channels", [2, 8])
def test_lossy_recordings_are_cut(tmp_path, name, channels):
    recording = tone(tmp_path / name, "-ac", 2 if name == "a.mp3" else channels)
    assert total_s(read_file(*cut(recording, "mp3", (1, 3)))) == approx(2, abs=0.06)


@pytest.mark.parametrize("suffix", ["flac", "wav", "mp3", "opus"])
@pytest.mark.parametrize("name", ["a.flac", "a.ogg", "a.m4a", "a.wav"])
def test_tags_are_kept(tmp_path, name, suffix):
    recording = tone(tmp_path / name, "-metadata", "artist=Björk", "-metadata", "title=Live", seconds=1)
    with opened(*cut(recording, suffix, (0, 0.5))) as container:
        tags = {key.lower(): value for key, value in (container.metadata | container.streams[0].metadata).items()}
    assert (tags["artist"], tags["title"]) == ("Björk", "Live")
    assert "major_brand" not in tags


def test_a_tag_in_latin_1_is_kept(tmp_path):
    recording = tone(tmp_path / "a.wav", "-metadata", "artist=Bj_rn M_ller", seconds=1)
    recording.write_bytes(recording.read_bytes().replace(b"Bj_rn M_ller", "Björn Müller".encode("latin-1")))
    with opened(*cut(recording, "flac", (0, 0.5))) as container:
        assert container.metadata["artist"] == "Björn Müller"


def test_holes_and_a_late_start_are_silence(tmp_path):
    hole = ["-af", "asetpts='PTS+gte(T,5)*10/TB'", "-c:a", "pcm_s16le"]
    recording = tone(tmp_path / "a.mkv", *hole, before=[*picture(17), "-itsoffset", 3])
    whole, within = (soundfile.read(path)[0] for path in cut(recording, "flac", (0, 17), (7, 9)))
    assert (len(whole), len(within)) == approx((17 * 48_000, 2 * 48_000), abs=100)
    sounding = [second for second in range(17) if abs(whole[second * 48_000 + 24_000 :][:500]).max() > 0.01]
    assert sounding == [3, 4, 15, 16]


def test_a_piece_spans_a_change_of_format(tmp_path):
    links = tone(tmp_path / "a.ogg", "-ac", 2), tone(tmp_path / "b.ogg", "-ar", 22050)
    samples, rate = soundfile.read(*cut(joined(tmp_path / "all.ogg", *links), "flac", (2, 6)))
    assert samples.shape == approx((4 * rate, 2), abs=1)
    assert np.abs(np.fft.rfft(samples[-rate:, 1])).argmax() == 440


def test_what_there_is_of_a_truncated_recording_is_kept(tmp_path):
    recording = tone(tmp_path / "a.wav")
    recording.write_bytes(recording.read_bytes()[:192_078])
    with pytest.raises(InputError, match="truncated"):
        cut(recording, "flac", (0, 4))
    assert soundfile.info(tmp_path / "piece0.flac").duration == approx(2, abs=0.01)


def test_the_command_says_when_wav_stands_in_for_flac(tmp_path):
    done = cli("split", noise(tmp_path / "a.wav", 64, "PCM_24"), "-o", tmp_path / "out")
    assert "the pieces are WAV" in done.stderr
    assert soundfile.info(done.stdout.strip()).channels == 64


def test_speech_can_be_kept_without_what_is_spoken_over_music(tmp_path):
    speech = real("speech", 20)
    recording = wav(tmp_path / "a.wav", np.concatenate([speech, speech + real("music", 20, level=0.03), speech]))

    def lengths_s(*options):
        done = cli("split", recording, "--keep", "speech", "-o", tmp_path / str(len(options)), *options)
        return [soundfile.info(path).duration for path in done.stdout.splitlines()]

    assert sum(lengths_s("--profile", "broadcast")) == approx(60, abs=0.1)
    assert lengths_s("--profile", "broadcast", "--without", "music") == approx([20, 20], abs=2)
    assert lengths_s("--profile", "broadcast", "--without", "music", "--scene-length", 100) == approx([20, 20], abs=2)
