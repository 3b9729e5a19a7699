"""What a running `listen` says of itself to `streamscene health`, which comes by the dashboard's door."""

import time
from collections.abc import Iterable

import msgspec

from streamscene.sinks.dashboard.state import StreamState

QUESTION = b"health"  # sent in place of a terminal's first glance
STALLED_S = 30.0  # the analysis takes a step each second, even without audio; by now, audio is being lost


class StreamHealth(msgspec.Struct, frozen=True):
    name: str
    online: bool
    offline_reason: str
    pause_reason: str | None


class Health(msgspec.Struct, frozen=True):
    since_step_s: float
    streams: list[StreamHealth]

    @property
    def problem(self) -> str | None:
        """One camera that is off is no fault of the process, while another is heard."""
        if self.since_step_s > STALLED_S:
            return f"the analysis has stood still for {self.since_step_s:.0f} s; check the disk, and restart `listen`"
        expected = [stream for stream in self.streams if stream.pause_reason is None]
        if expected and not any(stream.online for stream in expected):
            return "no stream is being heard"
        return None


def health_of(streams: Iterable[StreamState], stepped_at: float) -> Health:
    """`stepped_at` is when the analysis last delivered, by the monotonic clock."""
    return Health(
        since_step_s=time.monotonic() - stepped_at,
        streams=[StreamHealth(stream.name, stream.online, stream.reason, stream.pause_reason) for stream in streams],
    )
