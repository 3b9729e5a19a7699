"""Hours and days by a station's own clock, and the start times in a logger's file names."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta, tzinfo
from pathlib import PurePath
from typing import NamedTuple

from streamscene.errors import StreamsceneError, unknown

_FIELDS = {"Y": r"(?:19|20)\d\d", "y": r"\d\d", **dict.fromkeys("mdHMS", r"\d\d")}
_OFFSET = r"(?P<offset>Z|[+-](?:0\d|1[0-4])(?:00|30|45)(?!\d))?"
_DATE = r"(?<!\d)(?P<Y>(?:19|20)\d\d)\D?(?P<m>\d\d)\D?(?P<d>\d\d)"
_USUAL = (
    _DATE
    + r"\D{0,3}(?P<H>\d\d)(?:(?P<between>[-_.:h ]?)(?P<M>\d\d)(?:(?:(?P=between)|m)(?P<S>\d\d))?)?(?!\d)"
    + _OFFSET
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
        start, end = (datetime.combine(local.date() + timedelta(n), time(), zone).timestamp() for n in (0, 1))
        return Period(start, end, local.date().isoformat())
    start = int(unix) - 60 * local.minute - local.second
    return Period(start, start + 3600, local.replace(minute=0).isoformat(timespec="minutes"))


def periods(since_unix: float, until_unix: float, zone: tzinfo, unit: str) -> Iterator[Period]:
    while since_unix < until_unix:
        yield (period := period_at(since_unix, zone, unit))
        since_unix = period.end


def unix_of(local: datetime, zone: tzinfo, what: str) -> float:
    """A clock reading as Unix time. One that the clock showed twice, or skipped, is refused."""
    if local.tzinfo:
        return local.timestamp()
    first, second = (local.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    if first.timestamp() > second.timestamp():
        raise StreamsceneError(f"{what}: the clocks in {zone} skipped {local}; check the time zone")
    if first.timestamp() < second.timestamp():
        raise StreamsceneError(f"{what}: {local} came twice in {zone}; put {first:%z} or {second:%z} after the time")
    return first.timestamp()


def start_in_name(path: str, pattern: str, zone: tzinfo) -> float:
    """The time in a path, by a pattern of %Y %y %m %d %H %M %S, or "auto" for year, month, day, hour and so on."""
    fields = re.findall(r"%(.)", pattern)
    if pattern != "auto" and (set(fields) - set(_FIELDS) or len(set(fields)) < len(fields) or not {*"md"} < {*fields}):
        raise StreamsceneError(f"the pattern {pattern!r} needs %Y or %y, %m and %d, once each, and may have %H %M %S")
    given = re.sub(r"%(.)", lambda field: f"(?P<{field[1]}>{_FIELDS[field[1]]})", re.escape(pattern)) + _OFFSET
    found = list(re.finditer(_USUAL if pattern == "auto" else given, PurePath(path).as_posix()))
    try:
        parts = {name: value for name, value in found[-1].groupdict().items() if value}
        year = int(parts.get("Y") or f"20{parts['y']}")
        month, day, hour, minute, second = (int(parts.get(name, 0)) for name in "mdHMS")
        offset = datetime.strptime(parts["offset"], "%z").tzinfo or UTC if "offset" in parts else None
        return unix_of(datetime(year, month, day, hour, minute, second, tzinfo=offset), zone, path)
    except (IndexError, KeyError, ValueError):
        raise StreamsceneError(f"{path}: no start time in its name; give a pattern, as in %Y-%m-%d_%H%M") from None
