"""The wall-clock times of live events. They are reckoned as numbers; their text is only ever written."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

from streamscene.events import (
    Break,
    Clip,
    Context,
    Effect,
    Fault,
    Gap,
    Loudness,
    Match,
    Repeat,
    Scene,
    StreamEvent,
    Window,
)


class UnixTimes(NamedTuple):
    """When an event began and ended by the wall clock. For one that marks a moment, they are the same."""

    start: float
    end: float


def iso(unix: float, zone: tzinfo = UTC) -> str:
    return datetime.fromtimestamp(round(unix, 3), zone).isoformat(timespec="milliseconds")


def stamped(event: StreamEvent, unix_at: Callable[[float], float]) -> StreamEvent:
    """A copy of the event with its wall-clock times. `unix_at` gives the Unix time of a second of its stream."""
    start = round(unix_at(event.start_s), 3)
    if isinstance(event, Window | Effect | Clip | Scene | Context | Gap | Fault | Loudness | Match | Repeat | Break):
        end = round(unix_at(event.end_s), 3)
        return replace(event, start_unix=start, end_unix=end, start_time=iso(start), end_time=iso(end))
    return replace(event, start_unix=start, start_time=iso(start))


def unix_times(event: StreamEvent) -> UnixTimes:
    """The times of an event that has been stamped."""
    assert event.start_unix is not None
    return UnixTimes(event.start_unix, getattr(event, "end_unix", event.start_unix))
