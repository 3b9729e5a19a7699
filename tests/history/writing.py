"""Histories for tests, written as `listen` writes them."""

import json
import sqlite3
from contextlib import closing

from streamscene.config import load_config
from streamscene.events import Gap
from streamscene.history.database import History
from streamscene.live.history_writer import HistoryWriter
from streamscene.timeline.walltime import stamped
from tests.sounds import ROOT

NOW = 1.8e9
DAY = 86400


def writer(folder, *names, **settings):
    streams = [{"source": "x", "name": name} for name in names or ["a"]]
    return closing(HistoryWriter(load_config(streams=streams, data_dir=str(folder), **settings)))


def timed(event, origin_unix=NOW):
    return stamped(event, lambda at_s: origin_unix + at_s)


def entry(label, unix=NOW, stream="a", length_s=1):
    """An event that becomes one row with this label."""
    return timed(Gap(stream, 0, length_s, label), unix)


def spans(folder):
    with closing(History(folder, read_only=True)) as history:
        return list(history.spans())


def labels(folder):
    return [span.label for span in spans(folder)]


def connect(folder):
    return closing(sqlite3.connect(folder / "history.sqlite", isolation_level=None, check_same_thread=False))


def load_sample(folder, version):
    with connect(folder) as db:
        db.executescript((ROOT / f"tests/stored/history-{version}.sql").read_text())


def sample_lines():
    """What the first release printed of the stored samples, and the one key that has been added since."""
    lines = map(json.loads, (ROOT / "tests/stored/history-1.jsonl").read_text().splitlines())
    return [line | {"effect": line["label"]} if line["type"] == "effect" else line for line in lines]
