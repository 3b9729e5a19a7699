"""Label formats in real readers, air time, and `split`."""

import csv
import io
import json
import subprocess
from zoneinfo import ZoneInfo

import numpy as np
import pytest
import soundfile

from streamscene.label_formats import LabelFormat
from streamscene.outputs.airtime import airtime
from streamscene.outputs.labels import FORMATS
from streamscene.timeline.sheets import read_labels
from streamscene.timeline.spans import Span, Timeline
from tests.audio.media import tone
from tests.running import cli, refused
from tests.sounds import RATE, ROOT, program, programme, wav

PARIS = ZoneInfo("Europe/Paris")
NASTY = '=a;b#c\\d "e" <f> & -->\tg\nh'
TIMELINE = Timeline(
    "a.wav",
    [Span("a", "scene", 0, 20, NASTY), Span("a", "effect", 1.25, 3, "dog", 0.9), Span("a", "scene", 20, 3700.2, "b")],
)


def written(tmp_path, format):
    path = tmp_path / f"labels{FORMATS[format].suffix}"
    path.write_text("".join(FORMATS[format].lines([TIMELINE], PARIS)), newline="")
    return path


def probe(path, what):
    command = [program("ffprobe"), "-v", "error", "-of", "json", f"-show_{what}", path]
    return json.loads(subprocess.check_output(command))[what]


def test_ffprobe_reads_the_chapters(tmp_path):
    chapters = probe(written(tmp_path, "ffmetadata"), "chapters")
    assert [(float(c["start_time"]), float(c["end_time"])) for c in chapters] == [(0, 20), (20, 3700.2)]
    assert [chapter["tags"]["title"] for chapter in chapters] == ["1. " + " ".join(NASTY.split()), "2. b"]


@pytest.mark.parametrize("suffix", ["mp3", "m4a"])
def test_the_manuals_command_puts_the_chapters_into_a_recording(tmp_path, suffix):
    spans = [Span("a", "scene", 0, 1.5, "speech"), Span("a", "scene", 1.5, 4, "música")]
    (tmp_path / "show.ffmeta").write_text("".join(FORMATS["ffmetadata"].lines([Timeline("a", spans)], PARIS)), "utf-8")
    tone(tmp_path / f"show.{suffix}", "-metadata", "artist=Us")
    manual = (ROOT / "docs/broadcast.md").read_text(encoding="utf-8")
    (command,) = [line.split() for line in manual.splitlines() if line.startswith(f"ffmpeg -i show.{suffix}")]
    subprocess.run([program("ffmpeg"), *command[1:]], cwd=tmp_path, check=True, capture_output=True)
    chapters = probe(tmp_path / command[-1], "chapters")
    assert [(float(c["start_time"]), c["tags"]["title"]) for c in chapters] == [(0, "1. speech"), (1.5, "2. música")]
    assert probe(tmp_path / command[-1], "format")["tags"]["artist"] == "Us"


def test_ffmpeg_reads_the_subtitles(tmp_path):
    path = written(tmp_path, "vtt")
    assert [float(packet["pts_time"]) for packet in probe(path, "packets")] == [0, 1.25, 20]
    assert b'"e" <f> & -->' in subprocess.check_output([program("ffmpeg"), "-v", "error", "-i", path, "-f", "srt", "-"])


def test_cuetools_reads_the_cue_sheet(tmp_path):
    path = written(tmp_path, "cue")
    assert subprocess.check_output([program("cuebreakpoints"), path]).split() == [b"0:20.00"]
    assert subprocess.check_output([program("cueprint"), "-n", "2", "-t", "%t", path]) == b"b"


def test_a_spreadsheet_gets_text_not_formulas(tmp_path):
    rows = list(csv.DictReader(written(tmp_path, "csv").read_text().splitlines()))
    assert [row["label"] for row in rows] == ["'" + " ".join(NASTY.split()), "dog", "b"]


@pytest.mark.parametrize("format", ["audacity", "dcase", "csv"])
def test_label_files_read_back(tmp_path, format):
    assert (1.25, 3, "dog") in [
        (label.start_s, label.end_s, label.text) for label in read_labels(written(tmp_path, format))
    ]


def test_every_label_format_has_a_writer():
    assert list(FORMATS) == list(LabelFormat)


def test_air_time_adds_up_across_a_clock_change(tmp_path):
    wav(tmp_path / "2026-10-25_015930.wav", np.concatenate([programme("MM", 30), np.zeros(20 * RATE)]))
    wav(tmp_path / "2026-10-25_023000+0100.wav", programme("S"))

    def rows(by):
        options = ["--name-time", "--timezone", "Europe/Paris", "--format", "airtime", "--by", by]
        return list(csv.DictReader(io.StringIO(cli("analyze", tmp_path, *options, "--profile", "broadcast").stdout)))

    hours, (day,) = rows("hour"), rows("day")
    assert [row["hour"][11:] for row in hours] == ["01:00+02:00", "02:00+02:00", "02:00+01:00"]
    assert [float(row["music_s"]) for row in hours] == pytest.approx([30, 30, 0], abs=1.5)
    assert (day["length_s"], float(day["not_monitored_s"])) == ("90000", 90000 - 100)
    assert float(day["silence_s"]) == pytest.approx(20, abs=1.5)
    for row in [*hours, day]:
        assert sum(float(value) for value in list(row.values())[3:9]) == pytest.approx(float(row["length_s"]))


def pieces(folder):
    return {path.name: soundfile.read(path, dtype="int16")[0] for path in sorted(folder.iterdir())}


def test_split_loses_no_sample_keeps_some_and_makes_thumbnails(tmp_path):
    tape = wav(tmp_path / "t.wav", np.outer(programme("MSM"), [1, 0.5]))
    cli("split", tape, "-o", tmp_path / "all")
    assert list(pieces(tmp_path / "all")) == ["t-001-music.flac", "t-002-siren.flac", "t-003-music.flac"]
    whole = np.concatenate(list(pieces(tmp_path / "all").values()))
    np.testing.assert_array_equal(whole, soundfile.read(tape, dtype="int16")[0])
    assert "already there" in refused("split", tape, "-o", tmp_path / "all")
    cli("split", tape, "-o", tmp_path / "some", "--keep", "music", "--thumbnails", 4, "--to", "wav")
    assert [len(piece) for piece in pieces(tmp_path / "some").values()] == [4 * RATE] * 2


def test_split_follows_corrected_labels(tmp_path):
    tape, labels = wav(tmp_path / "t.wav", programme("M")), tmp_path / "t.txt"
    labels.write_text("0\t5\tscene: ../intro\n1\t2\tdog\n5\t12.5\tscene: song\n")
    cli("split", tape, "--labels", labels, "-o", tmp_path / "out")
    lengths = {name: len(piece) / RATE for name, piece in pieces(tmp_path / "out").items()}
    assert lengths == {"t-001-intro.flac": 5, "t-002-song.flac": 7.5}


def test_air_time_has_no_rows_for_the_years_that_a_clock_skipped():
    now_s = 1_800_000_000
    spans = [Span("a", "scene", 0, 60, "b"), Span("a", "gap", 60, now_s, "lost")]
    spans += [Span("a", "scene", now_s + hour * 3600, now_s + hour * 3600 + 60, "b") for hour in (0, 3)]
    rows = list(csv.DictReader(airtime([Timeline("a", spans, origin_unix=0)], PARIS, "hour")))
    assert [(row["hour"][:4], row["other_s"]) for row in rows] == [
        ("1970", "60.0"),
        *(("2027", seconds) for seconds in ("60.0", "0.0", "0.0", "60.0")),
    ]
