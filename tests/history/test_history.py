"""Categories over time, the history, and the commands that read and change them."""

import shutil
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest

from streamscene.config import load_config
from streamscene.events import Scene
from streamscene.history.database import History
from streamscene.live import reclustering
from streamscene.live.history_writer import HistoryWriter
from tests.categories.mixes import mix
from tests.history.writing import sample_lines, timed
from tests.running import cli, jsonl, piped, refused, until
from tests.sounds import ROOT, of, programme, real, room


def play(stack, sound, *args):
    listening = piped(stack, *args)
    listening.send(sound)
    return listening.end(None)


def test_a_category_keeps_its_id_and_its_given_name_through_a_restart(stack):
    scenes = of(play(stack, programme("MSAM")), "scene")
    assert [scene["category"] for scene in scenes] == [1, 2, 3, 1]
    assert not of(scenes, "scene", unusual=True), "too little is known yet"
    assert "radio (pinned)" in cli("categories", "rename", "1", "radio").stdout
    events = play(stack, programme("M"))
    assert [(scene["category"], scene["category_name"]) for scene in of(events, "scene")] == [(1, "radio")]
    assert len(of(jsonl("history", "--category", "Radio"), "scene")) == 3
    cli("categories", "merge", "2", "3")
    assert [scene["category"] for scene in of(play(stack, programme("S")), "scene")] == [3]
    assert "did you mean 'radio'" in refused("categories", "rename", "raido", "x")
    assert "categories merge" in refused("categories", "rename", "3", "radio")


def test_naming_the_last_minutes_while_listening_mutes_the_dog_there(stack, tmp_path):
    (tmp_path / "c.toml").write_text("[mute]\ntv = ['dog']")
    listening = piped(stack, "--config", tmp_path / "c.toml")
    listening.send(programme("M", 30) + room(30, (20, real("dog", level=0.2))))
    assert listening.wait("effect", effect="dog")["category_name"] == "music"
    cli("categories", "name", "TV", "--last", "10m")
    listening.wait("category", category_name="TV")
    listening.send(programme("MMQQ", 20) + room(80, (25, real("dog", level=0.2)), (65, real("dog"))))
    dogs = of(listening.end(None), "effect", effect="dog")
    assert [round(dog["start_s"], -1) for dog in dogs] in ([20, 90], [20, 100])
    assert of(listening.events, "context", category_name="TV")


def test_kill_9_loses_nothing_that_was_announced(stack):
    listening = piped(stack)
    listening.send(programme("MSAMSA"))
    listening.wait("scene", 4)
    listening.process.kill()
    listening.process.wait()
    stored = jsonl("history")
    assert of(listening.events, "effect_start")
    for told, kept in (("scene", "scene"), ("effect_start", "effect")):
        assert {e["start_time"] for e in of(listening.events, told)} <= {e["start_time"] for e in of(stored, kept)}


def test_history_filters_and_exports(stack, tmp_path):
    assert "no history" in refused("history")
    play(stack, programme("MS"))
    assert [line["effect"] for line in jsonl("history", "--effect", "siren", "--stream", "stdin", "--since", "1h")] == [
        "siren"
    ]
    assert jsonl("history", "--until", "2020-01-01") == []
    assert "scene: siren" in cli("history").stdout
    cli("history", "-o", tmp_path / "all.csv")
    cli("history", "-o", f"{tmp_path}/each/", "--format", "audacity")
    assert ",effect," in (tmp_path / "all.csv").read_text() and "siren" in (tmp_path / "each" / "stdin.txt").read_text()
    assert "not_monitored_s" in cli("history", "--format", "airtime").stdout
    assert "is not a time" in refused("history", "--since", "03/01/2027")
    assert "is an input" in refused("history", "-o", tmp_path / "user-data/streamscene/history.sqlite")


def take_over_clusterings(writer):
    def done():
        writer.process([])
        return not writer.reclustering

    until(done)


def test_three_weeks_with_restarts_and_retention(tmp_path, monkeypatch):
    monkeypatch.setattr(reclustering, "SHORTEST_WAIT_S", 0)
    monkeypatch.setattr(reclustering, "LONGEST_WAIT_S", 0)
    streams = [
        {"source": "x", "name": "a"},
        {"source": "x", "name": "b"},
        {"source": "x", "name": "c", "own_categories": True},
    ]
    config = load_config(streams=streams, data_dir=str(tmp_path), retention_days=7)
    rng = np.random.default_rng(0)
    ids = {}
    for day in range(21):
        monkeypatch.setattr(time, "time", lambda day=day: 1.8e9 + day * 86400)
        sorts = 4 if day < 10 else 5
        with closing(HistoryWriter(config)) as writer:
            for n in range(90):
                sort = int(rng.integers(sorts))
                stream = "abc"[n % 3]
                at = time.time() + n * 900
                scene = timed(Scene(stream, 0, 900, mix(sort, rng), 1), at)
                (told,) = of(writer.process([scene]), "scene")
                ids.setdefault((stream == "c", sort), set()).add(told.category)
            take_over_clusterings(writer)
    assert all(len(own) == 1 for own in ids.values()) and len(ids) == 10
    with closing(History(tmp_path)) as history:
        catalogues = history.catalogues()
        assert {name: len(catalogue.known) for name, catalogue in catalogues.items()} == {"home": 5, "c": 5}
        assert all(catalogue.groups for catalogue in catalogues.values()), "only a clustering finds groups"
        assert len(list(history.spans())) == pytest.approx(8 * 90, abs=5)


def test_a_category_named_in_format_1_keeps_its_name_and_attracts_its_scenes(stack, tmp_path):
    with closing(sqlite3.connect(tmp_path / "history.sqlite")) as db:
        db.executescript((ROOT / "tests/stored/history-1.sql").read_text())
    cli("categories", "rename", "2", "street", "--data-dir", tmp_path)
    scenes = of(play(stack, programme("MSQM") + room(80, (40, real("music", 20))), "--data-dir", tmp_path), "scene")
    assert {(scene["category"], scene["category_name"]) for scene in scenes} == {(1, "radio"), (2, "street")}


def test_a_history_of_format_1_opens_whole_and_a_newer_one_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "history.sqlite")) as db:
        db.executescript((ROOT / "tests/stored/history-1.sql").read_text())
    expected = sample_lines()
    assert jsonl("history", "--data-dir", tmp_path) == expected
    assert "radio (pinned)" in cli("categories", "--data-dir", tmp_path).stdout
    with closing(sqlite3.connect(tmp_path / "history.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    assert "too new" in refused("listen", "-", "--data-dir", tmp_path)
    with closing(sqlite3.connect(tmp_path / "history.sqlite")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (99,)
    shutil.copy(ROOT / "README.md", tmp_path / "history.sqlite")
    assert "cannot open the history" in refused("listen", "-", "--data-dir", tmp_path)
