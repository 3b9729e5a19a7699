"""Log files: only our own are replaced, and only the hours that were lived through get one."""

import asyncio
import time
from datetime import UTC

import pytest

from streamscene.config import Logs
from streamscene.events import Scene
from streamscene.sinks import logs
from streamscene.sinks.logs import LogSink
from tests.history.writing import DAY, NOW, entry, timed, writer
from tests.running import until

HOUR = "2027-01-15T0800+0000"  # NOW is its start


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: NOW + 1800)


def sink_for(tmp_path, data="data"):
    return LogSink(Logs(folder=str(tmp_path / "logs")), str(tmp_path / data), ["a"], UTC)


def written(tmp_path):
    """The labels in each file."""
    files = (tmp_path / "logs/a").glob("*.csv")
    return {path.stem: [line.split(",")[4] for line in path.read_text().splitlines()[1:]] for path in files}


def listen(tmp_path, *events, data="data", sink=None):
    sink = sink or sink_for(tmp_path, data)
    with writer(tmp_path / data) as own:
        sink.take(own.process(events))
    sink.finish()
    asyncio.run(sink.run())
    return written(tmp_path)


def test_a_restart_goes_on_in_its_own_file_and_a_new_data_folder_beside_it(tmp_path):
    listen(tmp_path, entry("one"))
    assert listen(tmp_path, entry("two", NOW + 10)) == {HOUR: ["one", "two"]}
    listen(tmp_path, entry("three", NOW + 20), data="new")
    listen(tmp_path, entry("four", NOW + 30), data="new")
    assert listen(tmp_path, entry("five", NOW + 40)) == {HOUR: ["one", "two", "five"], HOUR + "_2": ["three", "four"]}


def test_a_file_that_the_user_has_edited_stays(tmp_path):
    listen(tmp_path, entry("one"))
    path = tmp_path / "logs/a" / f"{HOUR}.csv"
    path.write_text(path.read_text().replace("one", "mine"))
    assert listen(tmp_path, entry("two", NOW + 10)) == {HOUR: ["mine"], HOUR + "_2": ["one", "two"]}


def test_a_short_retention_takes_nothing_out_of_the_log(tmp_path):
    listen(tmp_path, entry("one"))
    with writer(tmp_path / "data", retention_days=0.001, logs={"folder": "logs"}) as own:
        own.process([])
    assert listen(tmp_path, entry("two", NOW + 10)) == {HOUR: ["one", "two"]}


@pytest.mark.parametrize("began_unix", [20, NOW - 365 * DAY])
def test_a_clock_that_jumps_gets_no_file_for_the_hours_between(tmp_path, monkeypatch, began_unix):
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: began_unix)
        sink = sink_for(tmp_path)
    before = timed(Scene("a", 0, 30, {"music": 0.9}, 1), began_unix)
    jump = entry("lost", began_unix + 30, length_s=NOW - began_unix)
    files = listen(tmp_path, before, jump, entry("after", NOW + 40), sink=sink)
    assert sorted(files.values()) == [["lost", "after"], ["music", "lost"]]


def test_each_hour_of_an_outage_gets_its_file(tmp_path):
    assert list(listen(tmp_path, entry("lost", NOW - 5 * 3600, length_s=5 * 3600)).values()) == [["lost"]] * 5


def test_rows_that_reach_the_history_late_are_logged(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "WRITE_EVERY_S", 0.01)

    def store_late():
        with writer(tmp_path / "data") as own:
            own.process([entry("now")])
            until(lambda: written(tmp_path))
            own.process([entry("late", NOW - DAY)])

    async def run():
        sink = sink_for(tmp_path)
        task = asyncio.create_task(sink.run())
        await asyncio.to_thread(store_late)
        sink.finish()
        await task
        await sink.run()

    asyncio.run(run())
    assert sorted(written(tmp_path).values()) == [["late"], ["now"]]
