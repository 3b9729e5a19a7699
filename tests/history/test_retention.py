"""Retention belongs to the stream that set it, and does not trust a clock that has jumped."""

import time

import pytest

from streamscene.events import Title
from streamscene.history.connection import SCHEMA_VERSION
from streamscene.live import history_writer
from tests.history.writing import DAY, NOW, connect, entry, labels, load_sample, sample_lines, spans, timed, writer
from tests.running import cli, jsonl


@pytest.fixture
def listen(tmp_path, monkeypatch):
    """A short run on some day, which stores entries of the given ages in days. It gives all the labels."""

    def run(day, *ages, stream="a", **settings):
        monkeypatch.setattr(time, "time", lambda: NOW + day * DAY)
        with writer(tmp_path, stream, **settings) as own:
            own.process([entry(f"day {day - age}", time.time() - age * DAY, stream) for age in ages])
        return labels(tmp_path)

    return run


def test_a_passing_listen_shortens_nothing_but_a_setting_does(listen):
    both = listen(0, 200, 20, retention_days=3650)
    assert listen(0, stream="other", retention_days=1) == both
    assert listen(0) == both
    assert listen(0, retention_days=30) == ["day -20"]


def test_the_default_is_90_days(listen):
    listen(0, 91, 89)
    assert listen(0) == ["day -89"]


@pytest.mark.parametrize("days", [None, 1, 7])
def test_a_clock_a_year_ahead_deletes_nothing_however_often(listen, days):
    listen(0, 0, retention_days=days)
    for day in [365, 365, 0, 365, 730, 0] * 5:
        assert listen(day, retention_days=days) == ["day 0"]


def test_forgetting_is_exact_again_once_the_clock_is_put_right(listen):
    listen(0, 6.5, 5, retention_days=7)
    listen(365, retention_days=7)
    assert listen(1, retention_days=7) == ["day -5"]


def test_after_a_real_year_off_old_rows_go_when_the_retention_has_passed_again(listen):
    listen(0, 0, retention_days=7)
    kept = [bool(listen(365 + day, retention_days=7)) for day in range(8)]
    assert kept == [True] * 7 + [False]


def test_a_stream_that_is_heard_once_a_week_still_forgets(listen):
    for week in range(10):
        kept = listen(7 * week, 0, retention_days=1)
    assert kept == ["day 49", "day 56", "day 63"]


def test_rows_from_a_clock_that_began_in_1970_get_their_full_time(listen):
    listen(0, 0, retention_days=3)
    listen(-20_000, 0, retention_days=3)
    assert listen(1, retention_days=3) == ["day -20000", "day 0"]
    listen(2, retention_days=3)
    assert listen(4, retention_days=3) == []


def test_an_open_row_is_not_forgotten_so_its_id_stays_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(history_writer, "_FORGET_EVERY_S", 0)
    monkeypatch.setattr(time, "time", lambda: NOW)
    with writer(tmp_path, retention_days=1) as own:
        own.process([timed(Title("a", 0, "old"), NOW - 5 * DAY)])
        own.process([entry("lost", NOW - 10)])
        own.process([timed(Title("a", 0, "new"))])
    assert [(span.label, span.end_s - NOW) for span in spans(tmp_path)] == [("old", 0), ("lost", -9), ("new", 0)]


def layout(folder):
    with connect(folder) as db:
        tables = sorted("".join(sql.split()) for (sql,) in db.execute("SELECT sql FROM sqlite_master") if sql)
        return db.execute("PRAGMA user_version").fetchone()[0], tables


@pytest.mark.parametrize("version", range(1, SCHEMA_VERSION + 1))
def test_each_format_is_read_as_it_is_and_upgraded_whole(tmp_path, version):
    load_sample(tmp_path, version)
    expected = sample_lines()
    before = (tmp_path / "history.sqlite").read_bytes()
    assert jsonl("history", "--data-dir", tmp_path) == expected
    assert "radio (pinned)" in cli("categories", "--data-dir", tmp_path).stdout
    assert (tmp_path / "history.sqlite").read_bytes() == before
    for folder in (tmp_path, tmp_path / "new"):
        with writer(folder) as own:
            own.process([])
    assert layout(tmp_path) == layout(tmp_path / "new")
    assert jsonl("history", "--data-dir", tmp_path) == expected


def test_rows_of_format_1_stay_until_a_retention_is_set(tmp_path, listen):
    load_sample(tmp_path, 1)
    with connect(tmp_path) as db:
        db.execute("UPDATE spans SET start = start - 200 * 86400, end = end - 200 * 86400 WHERE id < 11")
    assert len(listen(-10, stream="stdin")) == 11
    assert len(listen(-10, stream="stdin", retention_days=30)) == 1


def test_the_stored_retention_of_format_2_is_honoured(tmp_path, listen):
    load_sample(tmp_path, 2)
    listen(-10, 200, stream="stdin")
    assert len(listen(-10, stream="stdin")) == 12
