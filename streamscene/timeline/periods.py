"""Hours and days by a station's own clock."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta, tzinfo
from typing import NamedTuple

from streamscene.errors import StreamsceneError, unknown

HOUR_S = 3600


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
    except zoneinfo.ZoneInfoNotFoundError, ValueError, OSError:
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
