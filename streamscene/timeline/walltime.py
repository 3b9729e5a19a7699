"""Unix times as the text that events carry."""

from datetime import UTC, datetime


def iso(unix: float) -> str:
    return datetime.fromtimestamp(round(unix, 3), UTC).isoformat(timespec="milliseconds")


def unix(iso_time: str | None) -> float:
    assert iso_time is not None
    return datetime.fromisoformat(iso_time).timestamp()
