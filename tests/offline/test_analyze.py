"""The `analyze` command: inputs, batches and where output goes."""

import json
import os
import pty
import re
import subprocess

import pytest

from tests.running import COMMAND, assert_covered, cli, jsonl, refused, start, until
from tests.sounds import ROOT, ffmpeg, of, programme, wav


@pytest.fixture
def tape(tmp_path):
    return wav(tmp_path / "in" / "tape.wav", programme("MSM"))


def test_the_table_shows_scenes_effects_and_categories(tape):
    text = cli("analyze", tape).stdout
    assert text.count("scene: music [1]") == 2 and "scene: siren [2]" in text and "categories (home)" in text


def test_json_lines_keep_the_contract(tape):
    events = jsonl("analyze", tape, "--windows")
    assert_covered(events)
    assert [(w["start_s"], w["end_s"]) for w in of(events, "window")] == [(n / 2, n / 2 + 1) for n in range(119)]
    assert len(events[0]["scores"]) > 40 and events[0]["stream"] == str(tape)
    assert of(events, "effect", effect="siren")[0]["confidence"] > 0.8
    assert len(of(jsonl("analyze", tape, "--scene-per-file"), "scene")) == 1


@pytest.mark.parametrize("name", ["a.mp3", "a.flac", "a.opus", "a.m4a", "rec:1.ogg", "video.mp4"])
def test_any_format_gives_the_same_scenes(tape, tmp_path, name):
    picture = ["-f", "lavfi", "-i", "color=s=16x16:r=1:d=60"] if name.startswith("video") else []
    ffmpeg(*picture, "-i", tape, "-ac", 2, "-ar", 48000, f"file:{tmp_path / name}")
    assert [s["end_s"] for s in of(jsonl("analyze", tmp_path / name), "scene")] == pytest.approx([20, 40, 60], abs=2)


def test_each_bad_file_gets_one_line_and_the_rest_are_done(tape):
    folder = tape.parent
    (folder / "1.wav").touch()
    (folder / "2.wav").write_text(f"ffconcat version 1.0\nfile {tape.name}\n")
    (folder / "3.wav").write_bytes(tape.read_bytes()[:200_000])
    ffmpeg("-f", "lavfi", "-i", "color=s=16x16:d=1", folder / "4.mp4")
    wav(folder / "5.wav", programme("Q")[:0])
    done = cli("analyze", folder, folder / "6.wav", "--format", "jsonl", "--jobs", 1, status=1)
    causes = ["empty", "not audio", "truncated", "no audio track", "holds no samples", "no such file"]
    for n, (cause, line) in enumerate(zip(causes, done.stderr.splitlines(), strict=True), start=1):
        assert re.search(rf"/{n}\.\w+: .*{cause}", line)
    scenes = of(list(map(json.loads, done.stdout.splitlines())), "scene")
    assert [os.path.basename(scene["stream"]) for scene in scenes] == ["3.wav"] + ["tape.wav"] * 3


@pytest.fixture
def archive(tmp_path):
    for n, letters in enumerate(["MS", "SA", "AM", "M", "S", "A"]):
        wav(tmp_path / "archive" / f"day {n % 2}" / f"{n // 2}.wav", programme(letters))
    (tmp_path / "archive" / "notes.txt").write_text("not audio")
    return tmp_path / "archive"


def test_jobs_change_nothing_and_categories_span_the_files(archive, tmp_path):
    events = jsonl("analyze", archive, "--jobs", 1)
    assert jsonl("analyze", archive, "--jobs", 3) == events
    assert len({scene["category"] for scene in of(events, "scene")}) == 3
    assert not (tmp_path / "user-data").exists()


def test_an_interrupted_run_resumes(archive, tmp_path, stack):
    out, journal = tmp_path / "all.csv", tmp_path / ".all.csv.resume"
    os.mkfifo(archive / "day 1" / "9.wav")  # the run hangs there
    process = start(stack, *COMMAND, "analyze", archive, "-o", out, "--jobs", 1, cwd=ROOT)
    until(lambda: journal.exists() and journal.read_text().count('"scene"') == 9)
    process.kill()
    assert not out.exists()
    (archive / "day 1" / "9.wav").unlink()
    wav(archive / "day 0" / "0.wav", programme("AA"))
    assert "5 of 6" in cli("analyze", archive, "-o", out).stderr
    assert out.read_bytes().decode() == cli("analyze", archive, "--format", "csv").stdout
    assert not journal.exists()


def test_stored_categories_label_new_files(archive, tape, tmp_path):
    cli("analyze", archive, "--save-categories", tmp_path / "set")
    cli("categories", "rename", "siren", "emergency", "--data-dir", tmp_path / "set")
    scenes = of(jsonl("analyze", tape, "--categories", tmp_path / "set"), "scene")
    assert [scene["category_name"] for scene in scenes] == ["music", "emergency", "music"]
    assert "already holds" in refused("analyze", tape, "--save-categories", tmp_path / "set")


def test_no_input_and_no_label_file_of_the_users_is_overwritten(archive, tape):
    before = tape.read_bytes()
    os.link(tape, tape.with_name("same.csv"))
    assert "that is an input" in refused("analyze", tape, "-o", tape)
    assert "that is an input" in refused("analyze", tape, "-o", tape.with_name("same.csv"))
    tape.with_suffix(".txt").write_text("mine")
    cli("analyze", tape, "--format", "audacity", "-o", tape.parent)
    assert (tape.read_bytes(), tape.with_suffix(".txt").read_text()) == (before, "mine")
    assert "scene: siren" in tape.with_suffix(".streamscene.txt").read_text()


def test_a_folder_of_outputs_mirrors_the_inputs(archive, tmp_path):
    assert "-o FOLDER/" in refused("analyze", archive, "--format", "vtt")
    cli("analyze", archive, "--format", "vtt", "-o", tmp_path / "labels")
    made = sorted(str(path.relative_to(tmp_path / "labels")) for path in (tmp_path / "labels").rglob("*.*"))
    assert made == [".streamscene.written", *(f"day {day}/{n}.vtt" for day in (0, 1) for n in range(3))]


def test_a_reader_that_leaves_causes_no_noise(tape):
    command = f"{' '.join(COMMAND)} analyze {tape} --format jsonl --windows | head -1"
    done = subprocess.run(command, shell=True, capture_output=True, cwd=ROOT)
    assert json.loads(done.stdout)["type"] == "window"
    assert done.stderr == b""


def test_a_terminal_gets_a_progress_bar(archive, stack):
    ours, theirs = pty.openpty()
    process = start(stack, *COMMAND, "analyze", archive, stderr=theirs, cwd=ROOT, env=os.environ | {"TERM": "xterm"})
    assert process.wait() == 0 and b"analysing" in os.read(ours, 65536)


def test_a_name_that_is_not_utf_8_is_still_done(tape, tmp_path):
    tape.with_name(os.fsdecode(b"caf\xe9.wav")).write_bytes(tape.read_bytes())
    cli("analyze", tape.parent, "-o", tmp_path / "all.jsonl")
    assert len(of(list(map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines())), "scene")) == 6
