"""Files keep their own time, and are read to their end or refused."""

import io
import random
import struct
from datetime import datetime

import numpy as np
import pytest
from pytest import approx

from streamscene.audio.decode import decode_stream
from streamscene.audio.links import Links
from streamscene.audio.pieces import Audio
from streamscene.audio.read import SEALED, mono_blocks, read_file
from streamscene.audio.wav import broadcast_start
from streamscene.errors import InputError
from tests.audio.media import holes, joined, picture, streamed, titles, tone, total_s
from tests.sounds import ffmpeg


def read(path):
    return list(read_file(path))


class Trickle:
    """Bytes in pieces of any size, as from a network."""

    def __init__(self, data, seed=0):
        self._file, self._random = io.BytesIO(data), random.Random(seed)

    def read(self, size):
        return self._file.read(min(size, self._random.choice([1, 5, 100, 3000])))


@pytest.mark.parametrize("suffix", ["mp4", "mov", "mkv", "ts", "flv", "mpg"])
@pytest.mark.parametrize("late_s", [0, 0.6, 20])
def test_audio_that_starts_late_keeps_the_pictures_time(tmp_path, suffix, late_s):
    path = tone(tmp_path / f"a.{suffix}", "-ar", 44100, before=[*picture(late_s + 4), "-itsoffset", late_s])
    pieces = read(path)
    assert total_s(pieces) == approx(late_s + 4, abs=0.15)
    assert holes(pieces) == approx([late_s] if late_s else [], abs=0.15)


@pytest.mark.parametrize("suffix", ["mkv", "mp4"])
def test_the_default_track_is_read(tmp_path, suffix):
    second = ["-map", 0, "-map", 1, "-disposition:a:0", 0, "-disposition:a:1", "default"]
    path = tone(tmp_path / f"a.{suffix}", *second, before=["-f", "lavfi", "-i", "anullsrc=d=4"])
    assert np.concatenate(list(mono_blocks(path))).std() > 0.05


@pytest.mark.parametrize("suffix", ["ts", "mka", "m4a", "flv"])
def test_a_long_hole_keeps_its_length(tmp_path, suffix):
    pieces = read(tone(tmp_path / f"a.{suffix}", "-af", "asetpts='PTS+gte(T,2)*3600/TB'", "-c:a", "aac"))
    assert holes(pieces) == approx([3600], abs=0.1)
    assert total_s(pieces) == approx(3604, abs=0.1)


def test_many_small_losses_do_not_shift_the_time(tmp_path):
    pieces = read(tone(tmp_path / "a.mka", "-af", "aselect='mod(n,20)'", "-c:a", "pcm_s16le", seconds=30))
    assert total_s(pieces) == approx(30, abs=0.2)


@pytest.mark.parametrize("offsets_s", [(0, 0), (5000, 0), (95_440, 95_444)])
def test_a_clock_that_goes_back_or_wraps_is_no_hole(tmp_path, offsets_s):
    parts = [tone(tmp_path / f"{n}.ts", "-output_ts_offset", offset) for n, offset in enumerate(offsets_s)]
    pieces = read(joined(tmp_path / "all.ts", *parts))
    assert (total_s(pieces), holes(pieces)) == (approx(8, abs=0.1), [])


INSERTS = {
    "pid": ["-c:a", "aac", "-mpegts_start_pid", 0x101],
    "mp2": ["-c:a", "mp2"],
    "ac3": ["-c:a", "ac3"],
    "lower rate": ["-c:a", "aac", "-ar", 22050],
    "channels": ["-c:a", "aac", "-ac", 2],
    "programme": ["-mpegts_service_id", 2, "-mpegts_pmt_start_pid", 0x1001, "-mpegts_start_pid", 0x200],
    "pid and clock": ["-mpegts_start_pid", 0x101, "-output_ts_offset", 900],
}


@pytest.mark.parametrize("insert", INSERTS)
def test_a_transport_stream_is_followed_through_changes(tmp_path, insert):
    path = joined(
        tmp_path / "all.ts",
        tone(tmp_path / "a.ts", "-c:a", "aac"),
        tone(tmp_path / "b.ts", "-output_ts_offset", 4, *INSERTS[insert]),
        tone(tmp_path / "c.ts", "-output_ts_offset", 8, "-c:a", "aac"),
    )
    for pieces in (read(path), list(decode_stream(Trickle(path.read_bytes()), SEALED, 0.1))):
        assert (total_s(pieces), holes(pieces)) == (approx(12, abs=0.2), [])


def test_a_change_to_a_higher_rate_is_no_hole(tmp_path):
    low = tone(tmp_path / "a.ts", "-c:a", "aac", "-ar", 16000, seconds=8)
    path = joined(tmp_path / "all.ts", low, tone(tmp_path / "b.ts", "-c:a", "aac", "-output_ts_offset", 8))
    for pieces in (read(path), list(decode_stream(Trickle(path.read_bytes()), SEALED, 0.1))):
        assert (total_s(pieces), holes(pieces)) == (approx(12, abs=0.2), [])


def test_a_stretch_without_audio_is_a_hole(tmp_path):
    mute = ffmpeg(*picture(20), "-output_ts_offset", 4, tmp_path / "b.ts")
    last = tone(tmp_path / "c.ts", "-output_ts_offset", 24)
    assert holes(read(joined(tmp_path / "all.ts", tone(tmp_path / "a.ts"), mute, last))) == approx([20], abs=0.1)


@pytest.fixture
def chain(tmp_path):
    formats = [("libvorbis", 44100, 2), ("libvorbis", 44100, 2), ("libvorbis", 22050, 1), ("libopus", 48000, 2)]
    links = [
        tone(tmp_path / f"{n}.ogg", "-c:a", codec, "-ar", rate, "-ac", channels, "-metadata", f"title=Café {n}")
        for n, (codec, rate, channels) in enumerate([*formats, ("flac", 16000, 1)])
    ]
    return joined(tmp_path / "chain.ogg", *links)


def test_every_link_of_an_ogg_chain_is_read_with_its_title(chain):
    for pieces in (read(chain), list(decode_stream(Trickle(chain.read_bytes()), SEALED, 0.1))):
        assert (total_s(pieces), holes(pieces)) == (approx(20, abs=0.05), [])
        assert titles(pieces) == [f"Café {n}" for n in range(5)]


def test_an_ogg_with_two_tracks_is_one_link(tmp_path):
    assert total_s(read(tone(tmp_path / "a.ogg", "-map", 0, "-map", 0))) == approx(4, abs=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_links_lose_no_byte_however_they_arrive(chain, seed):
    links = Links(Trickle(chain.read_bytes(), seed))
    found = [b"".join(iter(lambda: links.read(4096), b""))]
    while links.next_link():
        found.append(b"".join(iter(lambda: links.read(4096), b"")))
    assert found == [chain.with_name(f"{n}.ogg").read_bytes() for n in range(5)]


def riff(path, counted_s, held_s, *, form=b"RIFF", before=b"", after=b"", rest_bytes=None):
    """A 16 kHz WAV whose header counts `counted_s`."""
    counted = int(counted_s * 32_000)
    head = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, 16_000, 32_000, 2, 16) + before
    if rest_bytes is None:
        rest_bytes = 12 + len(head) + counted + len(after)
    if form == b"RF64":
        head = struct.pack("<4sIQQQI", b"ds64", 28, rest_bytes + 36, counted, counted // 2, 0) + head
        counted = rest_bytes = 0xFFFFFFFF
    samples = random.Random(0).randbytes(int(held_s * 32_000))
    sizes = struct.pack("<I", rest_bytes), struct.pack("<I", counted)
    path.write_bytes(form + sizes[0] + b"WAVE" + head + b"data" + sizes[1] + samples + after)
    return path


@pytest.mark.parametrize("form", [b"RIFF", b"RF64"])
@pytest.mark.parametrize("counted_s", [0, 1, 3])
def test_a_wav_is_read_past_a_stale_header(tmp_path, form, counted_s):
    assert total_s(read(riff(tmp_path / "a.wav", counted_s, 3, form=form))) == 3


def test_a_stale_count_of_samples_is_seen_under_a_right_size_of_file(tmp_path):
    assert total_s(read(riff(tmp_path / "a.wav", 1, 3, rest_bytes=96_036))) == 3


@pytest.mark.parametrize(
    "after", [b"iXML\x40\0\0\0" + b"x" * 64, b"TAG" + b"x" * 125, b"ID3\3" + b"x" * 9000, bytes(500)]
)
@pytest.mark.parametrize("rest_bytes", [None, 32_036, 1_000_000])
def test_what_follows_a_wavs_samples_is_neither_audio_nor_damage(tmp_path, after, rest_bytes):
    assert total_s(read(riff(tmp_path / "a.wav", 1, 1, after=after, rest_bytes=rest_bytes))) == 1


@pytest.mark.parametrize("form", [b"RIFF", b"RF64"])
@pytest.mark.parametrize("counted_s", [3, 100_000])
def test_a_wav_that_lost_its_end_says_so(tmp_path, form, counted_s):
    with pytest.raises(InputError, match=r"truncated: it ends after 1\.0 s"):
        read(riff(tmp_path / "a.wav", counted_s, 1, form=form))


@pytest.mark.parametrize(
    ("field", "start"),
    [
        (b"2026-05-0304:30:15", datetime(2026, 5, 3, 4, 30, 15)),
        (b"2026:05:0304-30-15", datetime(2026, 5, 3, 4, 30, 15)),
        (b"2026-13-0304:30:15", None),
        (b"1858-11-1700:00:00", None),
        (bytes(18), None),
    ],
)
def test_a_broadcast_wav_gives_its_start(tmp_path, field, start):
    bext = b"bext" + struct.pack("<I", 602) + bytes(320) + field + bytes(264)
    assert broadcast_start(riff(tmp_path / "a.wav", 1, 1, before=bext)) == start
    assert broadcast_start(riff(tmp_path / "b.wav", 1, 1, form=b"RF64", after=bext)) == start
    assert broadcast_start(riff(tmp_path / "c.wav", 1, 1)) is None


@pytest.mark.parametrize(
    "options",
    [
        "-f wav",
        "-f wav -rf64 always",
        "-f flac",
        "-f caf",
        "-f wv",
        "-f matroska -c:a pcm_s16le -live 1",
        "-f matroska -c:a libmp3lame -b:a 32k -live 1",
        "-f mp4 -movflags frag_keyframe+empty_moov",
    ],
)
def test_a_file_that_was_written_to_a_pipe_is_whole(tmp_path, options):
    assert total_s(read(streamed(tmp_path / "a", *options.split(), seconds=20))) == approx(20, abs=0.1)


@pytest.mark.parametrize("suffix", ["mka", "webm", "m4a", "flac", "mp3", "caf", "ogg"])
def test_an_excerpt_or_a_late_clock_is_no_truncation(tmp_path, suffix):
    whole = tone(tmp_path / f"a.{suffix}", seconds=12)
    excerpt = ffmpeg("-i", whole, "-ss", 4, "-t", 4, "-c", "copy", tmp_path / f"b.{suffix}")
    assert total_s(read(excerpt)) == approx(4, abs=1)
    assert total_s(read(tone(tmp_path / f"c.{suffix}", "-output_ts_offset", 100))) == approx(4, abs=0.1)


def test_joined_mp3s_of_varying_bit_rate_are_whole(tmp_path):
    quiet = ffmpeg("-f", "lavfi", "-i", "anullsrc=d=8:r=48000:cl=mono", "-q:a", 2, tmp_path / "a.mp3")
    loud = ffmpeg("-f", "lavfi", "-i", "anoisesrc=d=8", "-q:a", 2, tmp_path / "b.mp3")
    assert total_s(read(joined(tmp_path / "all.mp3", quiet, loud))) == approx(16, abs=0.2)


@pytest.mark.parametrize("name", ["a.flac", "a.mp3", "a.m4a", "a.mka", "a.aiff", "a.caf", "a.wv", "v.mkv", "v.mp4"])
def test_a_file_that_lost_its_end_says_so(tmp_path, name):
    path = tone(tmp_path / name, "-movflags", "faststart", seconds=12, before=picture(12) if name[0] == "v" else ())
    data = path.read_bytes()
    for share in (0.6, 0.71, 0.83):
        path.write_bytes(data[: int(len(data) * share)])
        with pytest.raises(InputError, match="truncated"):
            read(path)


@pytest.mark.parametrize("suffix", ["wav", "ts", "ogg", "mka", "mp3", "flac", "m4a"])
def test_damage_gives_audio_or_a_plain_error(tmp_path, suffix):
    path = tone(tmp_path / f"a.{suffix}", seconds=3)
    data, rng = path.read_bytes(), random.Random(1)
    heard = 0
    for _ in range(40):
        damaged = bytearray(data)
        for _ in range(rng.randint(1, 8)):
            damaged[rng.randrange(rng.choice([100, 1000, len(data)]))] = rng.randrange(256)
        path.write_bytes(damaged)
        try:
            heard += any(isinstance(piece, Audio) for piece in read(path))
        except InputError as error:
            assert "; " in str(error)  # the cause, and the way out
    assert heard >= 3
