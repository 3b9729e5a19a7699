"""Unix times as the text that events carry."""

from datetime import UTC, datetime, tzinfo


def iso(unix: float, zone: tzinfo = UTC) -> str:
    return datetime.fromtimestamp(round(unix, 3), zone).isoformat(timespec="milliseconds")


def unix(iso_time: str | None) -> float:
    assert iso_time is not None
    return datetime.fromisoformat(iso_time).timestamp()
