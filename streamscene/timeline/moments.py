"""A moment as a person types it: a date, a time of day, `today`, `yesterday`, a weekday, or a length of time ago."""

import re
from datetime import date, datetime, time, timedelta, tzinfo

from streamscene.errors import StreamsceneError
from streamscene.timeline.periods import unix_of

_UNITS_S = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("m", "min", "minute"), 60),
    **dict.fromkeys(("h", "hour"), 3600),
    **dict.fromkeys(("d", "day"), 86400),
    **dict.fromkeys(("w", "week"), 7 * 86400),
}
_AGO = r"(?P<count>\d{1,9}(?:\.\d+)?) ?(?P<unit>" + "|".join(_UNITS_S) + r")(?:(?<=[a-z]{3})s)?(?: ago)?"
_TWELVE_HOURS = r"(?P<hour>1[0-2]|0?[1-9])(?P<rest>:\d\d)? ?(?P<half>am|pm)"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = timedelta(days=1)
_EXAMPLES = "today, yesterday, monday, 08:00, 'yesterday 22:00', 2027-01-03, '2027-01-03 14:00', 10m, 2h or 7d"


def moment_unix(text: str, zone: tzinfo, now_unix: float, after_unix: float = 0.0) -> float:
    """A bare time of day is the last one that has come; if that is not after `after_unix`, it is the next."""
    typed = " ".join(text.lower().split())
    if typed == "now":
        return now_unix
    if ago := re.fullmatch(_AGO, typed):
        return now_unix - float(ago["count"]) * _UNITS_S[ago["unit"]]
    today = datetime.fromtimestamp(now_unix, zone).date()
    word, _, rest = typed.partition(" ")
    try:
        if day := _named_days(today).get(word):
            return unix_of(datetime.combine(day, _clock(rest)), zone, text) if rest else _midnight_unix(day, zone)
        if re.match(r"\d{1,2}(:| ?[ap]m)", typed):
            return unix_of(_last_showing(_clock(typed), today, zone, now_unix, after_unix), zone, text)
        if re.fullmatch(r"\d{4}-\d\d-\d\d", typed):
            return _midnight_unix(date.fromisoformat(typed), zone)
        return unix_of(datetime.fromisoformat(typed.upper()), zone, text)
    except ValueError, OverflowError:
        raise StreamsceneError(f"{text!r} is not a time; write {_EXAMPLES}") from None


def _named_days(today: date) -> dict[str, date]:
    """A weekday is the last that has begun."""
    week = [today - back * _DAY for back in range(len(_WEEKDAYS))]
    return {"today": today, "yesterday": today - _DAY} | {_WEEKDAYS[day.weekday()]: day for day in week}


def _clock(text: str) -> time:
    if twelve := re.fullmatch(_TWELVE_HOURS, text):
        hour = int(twelve["hour"]) % 12 + (12 if twelve["half"] == "pm" else 0)
        text = f"{hour}{twelve['rest'] or ':00'}"
    with_two_digits = re.sub(r"^(?=\d:)", "0", text)
    return time.fromisoformat(with_two_digits.upper())


def _midnight_unix(day: date, zone: tzinfo) -> float:
    """A day has a start even where the clocks skip or repeat midnight."""
    return datetime.combine(day, time(), zone).timestamp()


def _last_showing(clock: time, today: date, zone: tzinfo, now_unix: float, after_unix: float) -> datetime:
    def unix_on(day: date) -> float:
        return datetime.combine(day, clock, clock.tzinfo or zone).timestamp()

    day = today if unix_on(today) <= now_unix else today - _DAY
    if unix_on(day) <= after_unix:
        day += _DAY
    return datetime.combine(day, clock)
