import sqlite3
from argparse import Namespace
from contextlib import closing
from datetime import UTC

import pytest

from streamscene.cli.report import SUFFIXES, Report
from streamscene.cli.teach import model_target
from streamscene.effects.model import DEFAULT_MODEL
from streamscene.errors import StreamsceneError
from streamscene.outputs.labels import cue
from streamscene.timeline.spans import Span, Timeline


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(output, format=None, streams=("show.wav",), inputs=(), **options):
    return Report(Namespace(output=output, format=format, by="hour"), streams, inputs, **options)


def write(text, format="vtt", output="out/"):
    with report(output, format).opened("show.wav") as file:
        file.write(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if not path.name.startswith(".")}


@pytest.mark.parametrize("output", ["out/", "./"])
@pytest.mark.parametrize("format, suffix", SUFFIXES.items())
def test_a_users_file_stays_and_ours_is_renewed(tmp_path, format, suffix, output):
    (tmp_path / output).mkdir(exist_ok=True)
    (tmp_path / output / f"show{suffix}").write_text("mine")
    write("first", format, output)
    write("second", format, output)
    assert contents(tmp_path / output) == {f"show{suffix}": "mine", f"show.streamscene{suffix}": "second"}


def test_a_file_of_ours_that_was_corrected_is_the_users(tmp_path, capsys):
    write("first")
    write("second")
    assert contents(tmp_path / "out") == {"show.vtt": "second"}
    (tmp_path / "out/show.vtt").write_text("corrected")
    write("third")
    (tmp_path / "out/show.streamscene.vtt").write_text("corrected again")
    write("fourth")
    assert contents(tmp_path / "out") == {
        "show.vtt": "corrected",
        "show.streamscene.vtt": "corrected again",
        "show.streamscene-2.vtt": "fourth",
    }
    assert "writing show.streamscene-2.vtt" in capsys.readouterr().err


def test_streams_need_not_be_paths():
    files = report("out/", "vtt", ["fm 99.5", "fm 99.9", "../up"], are_paths=False).each
    assert [str(path) for path in files.values()][:2] == ["out/fm 99.5.vtt", "out/fm 99.9.vtt"]
    assert str(files["../up"].parent) == "out"


@pytest.mark.parametrize("output", ["history.db", "history.db-wal", "history.db-shm", "link"])
def test_no_part_of_a_history_is_overwritten(tmp_path, output):
    with closing(sqlite3.connect("history.db")) as database:
        database.execute("create table spans (a)")
    (tmp_path / "link").symlink_to("history.db")
    with pytest.raises(StreamsceneError, match="part of a history"):
        report(output)


def test_an_input_that_is_yet_to_be_made_is_not_overwritten():
    with pytest.raises(StreamsceneError, match="that is an input"):
        report("./new/../journal", inputs=["journal"])


def test_the_model_that_is_built_on_is_not_overwritten(tmp_path):
    (tmp_path / "mine.npz").write_bytes(DEFAULT_MODEL.read_bytes())
    assert model_target("mine.npz", None).name == "mine.npz"
    with pytest.raises(StreamsceneError, match="that is an input"):
        model_target("mine.npz", str(tmp_path / "mine.npz"))


def dated(stream, scenes):
    return Timeline(stream, [Span(stream, "scene", n, n + 1, f"s{n + 1}") for n in range(scenes)], origin_unix=1.8e9)


def test_a_long_cue_sheet_is_refused_and_the_others_are_written(tmp_path):
    with pytest.raises(StreamsceneError, match="a: 100 scenes, but a CUE sheet holds 99"):
        report("out/", "cue", ["a", "b"]).write([dated("a", 100), dated("b", 99)], UTC)
    assert {name: text.count("TRACK") for name, text in contents(tmp_path / "out").items()} == {"b.cue": 99}


def test_a_logged_cue_sheet_has_99_tracks_and_every_scene():
    sheet = "".join(cue([dated("fm", 101)], UTC))
    assert sheet.count("TRACK") == 99
    assert [line.strip() for line in sheet.splitlines()[-4:]] == [
        'TITLE "3 scenes, from s99"',
        "INDEX 01 01:38:00",
        'REM SCENE 01:39:00 "s100"',
        'REM SCENE 01:40:00 "s101"',
    ]
