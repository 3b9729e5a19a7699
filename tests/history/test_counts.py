import csv
import json
from datetime import datetime

import pytest

from streamscene.cli import stored
from streamscene.cli.parser import parse
from streamscene.errors import StreamsceneError
from streamscene.events import Effect, EffectStart, Scene
from tests.history.writing import DAY, timed, writer

MIDNIGHT = datetime.fromisoformat("2027-01-03T00:00+01:00").timestamp()
HOUR = 3600


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three days of listening, two of none, and one more hour. One bark lasts over midnight."""
    folder = tmp_path_factory.mktemp("data")
    sounds = [("dog", 100, 104), ("cat", 200, 201), ("dog", DAY - 10, DAY + 20), ("dog", 5 * DAY + 5, 5 * DAY + 7)]
    events = [Scene("yard", 0, 3 * DAY, {"noise": 0.9}, 0), Scene("yard", 5 * DAY, 5 * DAY + HOUR, {"noise": 0.9}, 0)]
    for effect, start_s, end_s in sounds:
        events += [EffectStart("yard", effect, start_s, 0.9), Effect("yard", effect, start_s, end_s, 0.9)]
    with writer(folder, "yard") as own:
        own.process([timed(event, MIDNIGHT) for event in events])
    return folder


@pytest.fixture
def ask(folder, capsys):
    def lines(question):
        stored.history(parse(["history", "--data-dir", str(folder), "--timezone", "Europe/Paris", *question.split()]))
        return capsys.readouterr().out.splitlines()

    return lines


def test_days_have_their_counts_and_their_own_seconds(ask):
    assert [line.split() for line in ask("--effect dog --by day") if line] == [
        ["yard"],
        ["day", "effect", "count", "duration", "listened"],
        ["2027-01-03", "dog", "2", "00:00:14", "24:00:00"],
        ["2027-01-04", "dog", "0", "00:00:20", "24:00:00"],
        ["2027-01-05", "dog", "0", "00:00:00", "24:00:00"],
        ["2027-01-08", "dog", "1", "00:00:02", "01:00:00"],
        ["total", "dog", "3", "00:00:36", "73:00:00"],
    ]


@pytest.mark.parametrize("format", ["csv", "airtime"])
def test_a_period_counts_only_what_began_in_it(ask, format):
    rows = csv.DictReader(ask(f"--effect dog --by day --since 2027-01-04 --until 2027-01-05 --format {format}"))
    assert [(row["day"], row["count"], row["duration_s"]) for row in rows] == [("2027-01-04", "0", "20.0")]


def test_without_an_effect_all_that_sounded_are_counted(ask):
    rows = map(json.loads, ask("--by hour --until 2027-01-03T12:00 --format jsonl"))
    hour = "2027-01-03T00:00+01:00"
    assert [(row["hour"], row["effect"], row["count"]) for row in rows] == [(hour, "cat", 1), (hour, "dog", 1)]


def test_a_misspelt_effect_gets_a_suggestion_and_an_unheard_one_zeros(ask):
    with pytest.raises(StreamsceneError, match="did you mean 'dog'"):
        ask("--effect dgo")
    assert ask("--effect siren --by day")[-2].split() == ["total", "siren", "0", "00:00:00", "73:00:00"]


def test_a_format_that_cannot_hold_counts_is_refused(ask):
    with pytest.raises(StreamsceneError, match="use table, csv or jsonl"):
        ask("--by day --format vtt")


def test_zeros_of_an_effect_that_is_off_come_with_that_reason(ask, monkeypatch):
    said = []
    monkeypatch.setattr(stored, "complain", said.append)
    ask("--effect siren,bark --by day")
    assert said == ["bark has never been heard, and is off unless `listen` has --enable bark"]
