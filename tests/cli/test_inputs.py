import csv
import json

import pytest

from streamscene.config import profile_path
from tests.running import cli, refused
from tests.sounds import programme, wav


@pytest.fixture
def tape(tmp_path):
    return wav(tmp_path / "tape.wav", programme("S"))


def test_nothing_that_analyze_reads_is_overwritten(tape, tmp_path):
    profile = tmp_path / "mine.toml"
    profile.write_bytes(profile_path("home").read_bytes())
    for option, value, output in [
        ("--profile", profile, profile),
        ("--resume", tmp_path / "journal", tmp_path / "journal"),
        ("--save-categories", tmp_path / "set", tmp_path / "set" / "history.sqlite"),
    ]:
        assert "that is an input" in refused("analyze", tape, option, value, "-o", output)
    assert profile.read_bytes() == profile_path("home").read_bytes()


def test_a_name_dates_the_rows(tape):
    dated = tape.with_name("260701-143000.wav")
    dated.write_bytes(tape.read_bytes())
    done = cli("analyze", dated, "--name-time", "--timezone", "UTC", "--format", "csv")
    assert next(csv.DictReader(done.stdout.splitlines()))["start_time"].startswith("2026-07-01T14:30:00")


@pytest.fixture
def copy(tape):
    path = tape.with_name("copy.wav")
    path.write_bytes(tape.read_bytes())
    return path


def test_our_own_csv_of_several_files_serves_as_labels(tape, copy):
    cli("analyze", tape, copy, "-o", copy.with_suffix(".csv"))
    figures = json.loads(cli("evaluate", copy, "--format", "json").stdout)
    assert (figures["effects"]["siren"]["events"], figures["effects"]["siren"]["recall"]) == (1, 1)


def test_milliseconds_that_pass_for_seconds_are_refused(copy):
    copy.with_suffix(".txt").write_text("12000\t17000\tsiren\n")
    assert "a label starts at 12000 s" in refused("evaluate", copy)
