from zoneinfo import ZoneInfo

import pytest

from streamscene.errors import StreamsceneError
from streamscene.timeline.periods import start_in_name

PARIS = ZoneInfo("Europe/Paris")


@pytest.mark.parametrize(
    "name, pattern",
    [("fm/2026-07-01_14-30-00.mp3", "auto"), ("20260701T123000Z.a", "auto"), ("1430_010726", "%H%M_%d%m%y")],
)
def test_start_times_in_names(name, pattern):
    assert start_in_name(name, pattern, PARIS) == 1782909000


def test_a_time_that_came_twice_is_refused():
    with pytest.raises(StreamsceneError, match=r"\+0200 or \+0100"):
        start_in_name("2026-10-25_0230.mp3", "auto", PARIS)


@pytest.mark.parametrize(
    "name, pattern, cause",
    [
        ("2026-03-29_0230.mp3", "auto", "skipped 2026-03-29 02:30"),
        ("2026-13-01_0230.mp3", "auto", "no start time"),
        ("news.mp3", "auto", "no start time"),
        ("0701.mp3", "%m%d", "needs %Y or %y"),
    ],
)
def test_a_name_without_a_usable_time_is_refused(name, pattern, cause):
    with pytest.raises(StreamsceneError, match=cause):
        start_in_name(name, pattern, PARIS)
