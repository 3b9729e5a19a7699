import random
import struct
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from streamscene.errors import StreamsceneError
from streamscene.timeline.start_times import start_of

PARIS = ZoneInfo("Europe/Paris")


@pytest.mark.parametrize(
    "name, pattern",
    [("fm/2026-07-01_14-30-00.mp3", "auto"), ("20260701T123000Z.a", "auto"), ("1430_010726", "%H%M_%d%m%y")],
)
def test_start_times_in_names(name, pattern):
    assert start_of(name, pattern, PARIS) == 1782909000


@pytest.mark.parametrize(
    "name",
    [
        "20260701_143000_20260701_153000.wav",
        "2026-07-01_14-30 to 2026-07-01_15-30.mp3",
        "20260701_1430-1530.mp3",
        "2026-07-01_14-30-15-30.mp3",
        "20250101_000000/20260701_143000.WAV",
        "2026-07-01/2026-07-01_14-30.mp3",
        "20260701/20260701_1430.mp3",
        "2026/07/01/1430.mp3",
        "2026-07-01_1430/part.mp3",
        "99999999_999999_20260701_143000.wav",
        "S4A01234_20260701_143000.wav",
        "SM301_0+1_20260701$143000.wav",
        "20260701_143000T.WAV",
        "20260701_143000_ZOOM.WAV",
        "20260701_143000ZOOM.WAV",
        "20260701_143000123.wav",
        f"{1782909000:X}.WAV",
        "1782909000.mp3",
        "260701-143000.WAV",
        "260701_143000_Tr1.WAV",
        "5678.260701143000.wav",
        "2026-07-01-birdnet-RTSP_1-14:30:00.wav",
        "Memo 2026-07-01 at 2.30.00 PM.m4a",
        "Memo 2026-07-01 at 14.30.00.m4a",
        "2026-07-01T12:30:00.000Z.wav",
        "2026-07-01T13:30:00+01:00.wav",
        "20260701_123000_UTC.wav",
        "20260701_133000 UTC+1.wav",
        "Swift_20260701_073000(-0500).wav",
        "20260701_0730-0500.wav",
    ],
)
def test_the_names_that_recorders_write(name):
    assert start_of(name, "auto", PARIS) == 1782909000


@pytest.mark.parametrize("times, hour", [("0900-1000", 9), ("1300-1400", 13), ("2300-0000", 23), ("09_00-10_00", 9)])
def test_an_end_is_not_an_offset(times, hour):
    assert start_of(f"20260701_{times}.mp3", "auto", PARIS) == datetime(2026, 7, 1, hour, tzinfo=PARIS).timestamp()


@pytest.mark.parametrize(
    "name, pattern",
    [
        ("2026/fm/0701_1430.mp3", "%m%d_%H%M"),
        ("2026182 1430.wav", "%Y%j %H%M"),
        ("010726_1430_010726_1530.mp3", "%d%m%y_%H%M"),
        ("20270101_0000_rec#20260701_1430.mp3", "rec#%Y%m%d_%H%M"),
    ],
)
def test_patterns(name, pattern):
    assert start_of(name, pattern, PARIS) == 1782909000


def riff(path, chunk, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"RIFF" + struct.pack("<I4s4sI", len(content) + 12, b"WAVE", chunk, len(content)) + content)
    return str(path)


@pytest.mark.parametrize(
    "name, stamp",
    [
        ("ZOOM0001.WAV", b"2026-07-0114:30:00"),
        ("20260101_000000/260701_0001.wav", b"2026-07-0114:30:00"),
        ("20260701_143000.wav", b"2026-12-2410:00:00"),
    ],
)
def test_a_broadcast_wav_counts_after_the_name_and_before_the_folder(tmp_path, name, stamp):
    assert start_of(riff(tmp_path / name, b"bext", bytes(320) + stamp + bytes(264)), "auto", PARIS) == 1782909000


@pytest.mark.parametrize("time, zone", [("123000", b"UTC"), ("090000", b"UTC-3:30")])
def test_an_audiomoth_says_its_own_zone(tmp_path, time, zone):
    note = b"INFOICMT\0\1\0\0Recorded at 12:30:00 01/07/2026 (%s) by AudioMoth 0123" % zone
    assert start_of(riff(tmp_path / f"20260701_{time}.WAV", b"LIST", note), "auto", PARIS) == 1782909000


def test_any_time_is_read_back_among_other_words():
    rng = random.Random(1)
    forms = ["%Y%m%d_%H%M%S", "%Y-%m-%dT%H-%M-%S", "%y%m%d-%H%M%S", "%Y/%m/%d/%H%M%S", "%Y%m%d/%Y%m%d%H%M%S"]
    for _ in range(500):
        start = datetime(2015, 1, 1) + timedelta(seconds=rng.randrange(4 * 10**8))
        name = rng.choice(["", "S4A09876_", "fm 99.5/"]) + start.strftime(rng.choice(forms)) + rng.choice(["", "_Tr1"])
        assert start_of(name + ".wav", "auto", ZoneInfo("UTC")) == (start - datetime(1970, 1, 1)).total_seconds(), name


def test_any_name_gives_a_time_or_is_named_in_the_refusal():
    rng = random.Random(2)
    pieces = ["2026", "07", "01", "14", "30", "99", "0", *"-_/+:. TZ", "UTC", "pm", "٣"]
    for _ in range(2000):
        name = rng.choice(["", "20260701_1430"]) + "".join(rng.choices(pieces, k=rng.randrange(12)))
        try:
            assert -2.3e9 < start_of(name, "auto", PARIS) < 4.2e9
        except StreamsceneError as error:
            assert str(error).startswith(f"{name}: ")


def test_a_time_that_came_twice_is_refused():
    with pytest.raises(StreamsceneError, match=r"\+0200 or \+0100"):
        start_of("2026-10-25_0230.mp3", "auto", PARIS)


@pytest.mark.parametrize(
    "name, pattern, cause",
    [
        ("2026-03-29_0230.mp3", "auto", "skipped 2026-03-29 02:30"),
        ("2026-13-01_0230.mp3", "auto", "no start time"),
        ("news.mp3", "auto", "no start time"),
        ("2026-07-01_2026-07-02.mp3", "auto", "no start time"),
        ("260701_0001.wav", "auto", "no start time"),
        ("20270101_0000_rec20260701_1430.mp3", "auto", "two times"),
        ("/fm/0701_1430.mp3", "%m%d_%H%M", "the pattern has no year"),
        ("0701.mp3", "%m%d", "needs %Y or %y"),
    ],
)
def test_a_name_without_a_usable_time_is_refused(name, pattern, cause):
    with pytest.raises(StreamsceneError, match=cause):
        start_of(name, pattern, PARIS)
