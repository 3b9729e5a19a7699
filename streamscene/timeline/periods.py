"""Hours and days by a station's own clock, and the start times in a logger's file names."""

import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta, tzinfo
from pathlib import PurePath
from typing import NamedTuple

from streamscene.errors import StreamsceneError, unknown

HOUR_S = 3600
_AUTO = "auto"

# What each field of a pattern matches. The group that catches it is named by its letter.
_FIELDS = {"Y": r"(?:19|20)\d\d", "y": r"\d\d", "m": r"\d\d", "d": r"\d\d", "H": r"\d\d", "M": r"\d\d", "S": r"\d\d"}
_FIELD = re.compile(r"%(?P<letter>.)")
_OFFSET = r"(?P<offset>Z|[+-](?:0\d|1[0-4])(?:00|30|45)(?!\d))?"  # only those that some zone has
_USUAL_TIME = re.compile(
    r"""
    (?<!\d) (?P<Y>(?:19|20)\d\d) \D? (?P<m>\d\d) \D? (?P<d>\d\d)
    \D{0,3} (?P<H>\d\d)
    (?:
        (?P<between>[-_.:h ]?) (?P<M>\d\d)
        (?: (?:(?P=between)|m) (?P<S>\d\d) )?  # seconds are set off as the minutes were, or as in 14h30m00
    )?
    (?!\d)
    """
    + _OFFSET,
    re.VERBOSE,
)


class Period(NamedTuple):
    start: float  # Unix times
    end: float
    name: str  # an hour's holds its offset from UTC, as the clock can show it twice


def zone_named(name: str | None) -> tzinfo:
    """An IANA time zone, or this machine's."""
    import zoneinfo

    if name is None:
        import tzlocal

        return tzlocal.get_localzone()
    try:
        return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise unknown("time zone", name, zoneinfo.available_timezones()) from None


def period_at(unix: float, zone: tzinfo, unit: str) -> Period:
    """The "hour" or the "day" that holds a moment. A day may have 23 or 25 hours."""
    local = datetime.fromtimestamp(int(unix), zone)
    if unit == "day":
        today = local.date()
        midnight = datetime.combine(today, time(), zone)
        next_midnight = datetime.combine(today + timedelta(days=1), time(), zone)
        return Period(midnight.timestamp(), next_midnight.timestamp(), today.isoformat())
    start = int(unix) - 60 * local.minute - local.second
    return Period(start, start + HOUR_S, local.replace(minute=0).isoformat(timespec="minutes"))


def periods(since_unix: float, until_unix: float, zone: tzinfo, unit: str) -> Iterator[Period]:
    """Each hour or day that holds some of the time between two moments."""
    while since_unix < until_unix:
        period = period_at(since_unix, zone, unit)
        yield period
        since_unix = period.end


def unix_of(local: datetime, zone: tzinfo, what: str) -> float:
    """A clock reading as Unix time. One that the clock showed twice, or skipped, is refused."""
    if local.tzinfo:
        return local.timestamp()
    first = local.replace(tzinfo=zone, fold=0)
    second = local.replace(tzinfo=zone, fold=1)
    if first.timestamp() > second.timestamp():
        raise StreamsceneError(f"{what}: the clocks in {zone} skipped {local}; check the time zone")
    if first.timestamp() < second.timestamp():
        raise StreamsceneError(f"{what}: {local} came twice in {zone}; put {first:%z} or {second:%z} after the time")
    return first.timestamp()


def start_in_name(path: str, pattern: str, zone: tzinfo) -> float:
    """The time in a path, by a pattern of %Y %y %m %d %H %M %S, or "auto" for year, month, day, hour and so on."""
    expression = _USUAL_TIME if pattern == _AUTO else _compiled(pattern)
    no_time = f"{path}: no start time in its name; give a pattern, as in %Y-%m-%d_%H%M"
    matches = list(expression.finditer(PurePath(path).as_posix()))
    if not matches:
        raise StreamsceneError(no_time)
    try:
        return unix_of(_clock_reading(matches[-1]), zone, path)  # a file's own name comes after its folders'
    except (KeyError, ValueError):  # no year, or no such date
        raise StreamsceneError(no_time) from None


def _compiled(pattern: str) -> re.Pattern[str]:
    letters = _FIELD.findall(pattern)
    distinct = set(letters)
    all_known = distinct <= _FIELDS.keys()
    once_each = len(distinct) == len(letters)
    more_than_month_and_day = distinct > {"m", "d"}
    if not (all_known and once_each and more_than_month_and_day):
        raise StreamsceneError(f"the pattern {pattern!r} needs %Y or %y, %m and %d, once each, and may have %H %M %S")

    def group(field: re.Match[str]) -> str:
        letter = field["letter"]
        return f"(?P<{letter}>{_FIELDS[letter]})"

    return re.compile(_FIELD.sub(group, re.escape(pattern)) + _OFFSET)


def _clock_reading(match: re.Match[str]) -> datetime:
    """It has a zone only if the name gave an offset."""
    parts = {name: value for name, value in match.groupdict().items() if value}
    offset = None
    if "offset" in parts:
        offset = datetime.strptime(parts["offset"], "%z").tzinfo
    return datetime(
        year=int(parts["Y"]) if "Y" in parts else 2000 + int(parts["y"]),
        month=int(parts["m"]),
        day=int(parts["d"]),
        hour=int(parts.get("H", 0)),
        minute=int(parts.get("M", 0)),
        second=int(parts.get("S", 0)),
        tzinfo=offset,
    )
