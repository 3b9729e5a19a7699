"""A full, locked, read-only or damaged history."""

import os
import re
import resource
import shlex
import shutil
import sqlite3
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from streamscene.events import Context, Effect, EffectStart, Scene, Status
from streamscene.history import backlog
from streamscene.history.database import History
from streamscene.live import history_writer, reclustering
from tests.history.writing import NOW, connect, entry, labels, spans, timed, writer
from tests.running import cli, jsonl, refused, until
from tests.sounds import ROOT, of

PAGE = 4096
NOBODY = 65534


@contextmanager
def full_disk():
    """No file can be written, so a commit fails after its statements have succeeded."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def locked(folder):
    with connect(folder) as db:
        db.execute("BEGIN EXCLUSIVE")
        yield


def scene(effect, start_s=0, stream="a"):
    return timed(Scene(stream, start_s, start_s + 30, {effect: 0.9}, typical_s=start_s))


def test_a_full_disk_gives_one_warning_and_loses_nothing(tmp_path, caplog):
    with writer(tmp_path) as own, writer(tmp_path, "b") as other:
        own.process([entry("before", NOW - 5)])
        with full_disk():
            assert own.process([timed(Context("a", 0, 5, {"music": 0.9})), timed(EffectStart("a", "dog", 6, 0.5))])
            own.process([])
        other.process([entry("takes the id", stream="b")])
        own.process([])
        with full_disk():
            own.process([timed(Effect("a", "dog", 6, 8, 0.9))])
        own.process([scene("music")])
    found = [(span.label, span.end_s - NOW) for span in spans(tmp_path)]
    assert found == [("before", -4), ("music", 30), ("dog", 8), ("takes the id", 1)]
    (warning,) = caplog.messages
    assert "cannot write the history" in warning
    assert "music" in cli("categories", "--data-dir", tmp_path).stdout


def test_categories_found_by_two_processes_during_a_failure_stay_apart(tmp_path):
    with writer(tmp_path) as own, writer(tmp_path, "b") as other:
        own.process([])
        with full_disk():
            own.process([scene("music")])
        other.process([scene("siren", stream="b")])
        own.process([scene("music", 30)])
    assert [(span.label, span.category) for span in spans(tmp_path)] == [("music", 2), ("music", 2), ("siren", 1)]


def test_a_clustering_that_is_rolled_back_is_stored_later(tmp_path, monkeypatch):
    monkeypatch.setattr(reclustering, "SHORTEST_WAIT_S", 0)
    with writer(tmp_path) as own:
        own.process([scene(effect, 30 * n) for n, effect in enumerate(["music", "siren"] * 5)])
        with connect(tmp_path) as db:
            db.execute("UPDATE spans SET category = 2 WHERE id = 1")
        with full_disk():
            until(lambda: own.process([]) is not None and not own.reclustering)
    assert labels(tmp_path) == ["music", "siren"] * 5


def test_a_lock_neither_stalls_nor_loses_even_at_the_start(tmp_path):
    with writer(tmp_path) as own:
        own.process([scene("music")])
    began = time.monotonic()
    with connect(tmp_path) as db:
        db.execute("BEGIN EXCLUSIVE")
        with writer(tmp_path) as own:
            for n in range(1, 31):
                assert of(own.process([scene("music", 30 * n)]), "scene")[0].category == 1
            assert time.monotonic() - began < 4
            own.process([timed(Status("a", 1000, online=False, reason="it has ended"))])
            threading.Timer(1.5, db.rollback).start()
    assert labels(tmp_path) == ["music"] * 31


def test_what_cannot_be_kept_is_counted(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(backlog, "MAX_WAITING_ROWS", 2)
    monkeypatch.setattr(history_writer, "_LOCK_WAIT_S", 0)
    with writer(tmp_path) as own, locked(tmp_path):
        own.process([entry(str(n), NOW + n) for n in range(5)])
    assert labels(tmp_path) == ["3", "4"]
    assert "3 entries" in caplog.messages[-1]


def test_a_first_reload_that_fails_neither_stops_events_nor_replaces_categories(tmp_path, monkeypatch):
    def fail(self):
        raise sqlite3.OperationalError("disk I/O error")

    with writer(tmp_path) as own:
        own.process([scene("music")])
    with writer(tmp_path) as own:
        with monkeypatch.context() as patch:
            patch.setattr(History, "catalogues", fail)
            assert of(own.process([scene("siren", 30)]), "scene")
        own.process([])
    assert labels(tmp_path) == ["music", "siren"]


def assert_readable(folder, **options):
    assert [line["label"] for line in jsonl("history", "--data-dir", folder, **options)] == ["music"]
    assert "music" in cli("categories", "list", "--data-dir", folder, **options).stdout


def test_reading_needs_no_lock(tmp_path):
    with writer(tmp_path) as own:
        own.process([scene("music")])
    with locked(tmp_path):
        assert_readable(tmp_path)


@pytest.mark.parametrize("killed", [False, True])
def test_reading_needs_no_room_on_the_disk(tmp_path, killed):
    with writer(tmp_path / "data") as own:
        own.process([scene("music")])
        shutil.copytree(tmp_path / "data", tmp_path / "killed", ignore=shutil.ignore_patterns("*-shm"))
    folder = tmp_path / ("killed" if killed else "data")
    assert_readable(folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
    assert_readable(folder)


@pytest.mark.parametrize("killed", [False, True])
def test_reading_needs_no_right_to_write(killed):
    with tempfile.TemporaryDirectory() as top:  # unlike tmp_path, another user can be let in
        data, folder = Path(top, "data"), Path(top, "read-only")
        with writer(data) as own:
            own.process([scene("music")])
            if killed:
                shutil.copytree(data, folder, ignore=shutil.ignore_patterns("*-shm"))
        if not killed:
            shutil.copytree(data, folder)
        for path in (Path(top), folder, *folder.iterdir()):
            path.chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or NOBODY)  # root may write anywhere
        try:
            assert labels(folder) == ["music"]
        finally:
            os.seteuid(user)


@pytest.mark.parametrize("damage", ["page", "last page", "text", "cut short"])
def test_the_advice_for_damage_saves_the_rest(tmp_path, damage):
    folder = tmp_path / "my data"
    with writer(folder) as own:
        own.process([scene("music"), *(entry(f"entry {n:04}", NOW + n) for n in range(2000))])
    content = bytearray((folder / "history.sqlite").read_bytes())
    at = content.index(b"entry 1000" if damage in ("page", "text") else b"entry 1999")
    page = at - at % PAGE
    lost = 1 if damage == "text" else content[page : page + PAGE].count(b"entry ")
    if damage == "text":
        content[content.index(b"{}", at)] = ord("?")
    elif damage == "cut short":
        del content[page:]
    else:
        content[page : page + PAGE] = b"\xff" * PAGE
    (folder / "history.sqlite").write_bytes(content)
    message = refused("history", "--data-dir", folder, "-o", tmp_path / "all.csv")
    assert "damaged" in message and not (tmp_path / "all.csv").exists()
    subprocess.run(shlex.split(re.search("`(.*)`", message)[1]), check=True, cwd=ROOT, capture_output=True)
    saved = labels(tmp_path / "my data-saved")
    assert len(saved) == 2001 - lost and saved[0] == "music"
    assert (folder / "history.sqlite").read_bytes() == content


def test_naming_takes_the_scenes_of_the_chosen_set(tmp_path):
    with writer(tmp_path, "a", "b", own_categories=True) as own:
        heard = [Scene("a", 0, 30, {"music": 0.9}, 1), Scene("b", 0, 30, {"siren": 0.9}, 1)]
        own.process([timed(each, time.time() - 30) for each in heard])
    assert "nothing was heard" in refused(
        "categories", "name", "x", "--set", "a", "--stream", "b", "--data-dir", tmp_path
    )
    cli("categories", "name", "radio", "--set", "a", "--data-dir", tmp_path)
    assert labels(tmp_path) == ["radio", "siren"]
