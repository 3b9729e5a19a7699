from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from streamscene.errors import StreamsceneError
from streamscene.timeline.moments import moment_unix

PARIS = ZoneInfo("Europe/Paris")


def unix(text, zone=PARIS):
    return datetime.fromisoformat(text).replace(tzinfo=zone).timestamp()


NOON = unix("2027-03-29 12:00")  # the day after one of 23 hours


@pytest.mark.parametrize(
    "typed, meant",
    [
        ("today", "2027-03-29 00:00"),
        (" Yesterday ", "2027-03-28 00:00"),
        ("yesterday 22:00", "2027-03-28 22:00"),
        ("08:00", "2027-03-29 08:00"),
        ("8:00:30", "2027-03-29 08:00:30"),
        ("22:00", "2027-03-28 22:00"),
        ("2h", "2027-03-29 10:00"),
        ("2 hours ago", "2027-03-29 10:00"),
        ("1 day", "2027-03-28 12:00"),
        ("8am", "2027-03-29 08:00"),
        ("12:30 AM", "2027-03-29 00:30"),
        ("Monday", "2027-03-29 00:00"),
        ("tuesday 12pm", "2027-03-23 12:00"),
        ("now", "2027-03-29 12:00"),
        ("2027-01-03", "2027-01-03 00:00"),
        ("2027-01-03T13:00Z", "2027-01-03 14:00"),
    ],
)
def test_a_typed_time_is_read_by_the_local_clock(typed, meant):
    assert moment_unix(typed, PARIS, NOON) == unix(meant)


@pytest.mark.parametrize(
    "since, until, meant", [("08:00", "17:00", "2027-03-29 17:00"), ("22:00", "06:00", "2027-03-29 06:00")]
)
def test_a_time_of_day_that_ends_a_period_follows_its_start(since, until, meant):
    assert moment_unix(until, PARIS, NOON, moment_unix(since, PARIS, NOON)) == unix(meant)


def test_a_day_whose_midnight_was_skipped_still_begins():
    havana = ZoneInfo("America/Havana")
    assert moment_unix("today", havana, unix("2027-03-14 12:00", havana)) == unix("2027-03-14 01:00", havana)


@pytest.mark.parametrize("typed", ["tomorow", "25:00", "today noon", "13pm", "5ms", "3 months", "2027-13-01", ""])
def test_what_is_no_time_is_refused_with_examples(typed):
    with pytest.raises(StreamsceneError, match="is not a time; write today"):
        moment_unix(typed, PARIS, NOON)
