"""One live stream: what its feed delivers goes to its pipeline, and is kept in step with the wall clock."""

import time
from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from streamscene.audio.cutter import Dropout, Outage, Tail
from streamscene.audio.pieces import Titled
from streamscene.events import Context, Effect, Gap, Scene, Status, StreamEvent, Title, Window
from streamscene.features import HOP_S, SAMPLE_RATE_HZ, Floats
from streamscene.live.clock import StreamClock
from streamscene.live.lifecycle import Lifecycle
from streamscene.live.reconnect import STOPPED, Feed
from streamscene.live.ring import Hop, Item, Offline, Outlook
from streamscene.pipeline import Pipeline
from streamscene.sources.base import STALL_S
from streamscene.timeline.walltime import iso

MAX_DRIFT_S = 5.0  # a stream further behind the wall clock than this has lost audio unannounced
_STALLED = Offline(f"no samples for {STALL_S:.0f} s", Outlook.RETRYING)
_EVENTS_WITH_AN_END = (Window, Effect, Scene, Context, Gap)


class Step(NamedTuple):
    """A stream's progress through its backlog."""

    events: list[StreamEvent]  # these come before any that the hops will settle
    hops: Floats | None  # (n, 8000), which the caller must give to the stream's pipeline


class LiveStream:
    """Hops are handed back rather than analysed here, so that many streams can share one call of the model."""

    def __init__(self, pipeline: Pipeline, feed: Feed, resumed_clock: StreamClock | None = None) -> None:
        """`resumed_clock` is given for a stream that was begun on another machine."""
        self.pipeline = pipeline
        self.feed = feed
        self.lifecycle = Lifecycle("its machine was lost" if resumed_clock else "")
        self._clock = resumed_clock  # otherwise it starts with the first samples
        self._backlog: deque[Item] = deque()
        self._title = ""
        self._announced_title = ""

    @property
    def busy(self) -> bool:
        """There is a backlog for `step` to work through."""
        return bool(self._backlog)

    def collect(self, stopping: bool) -> None:
        """Add what the feed has delivered to the backlog."""
        self._backlog += self.feed.ring.take()
        if stopping and not self.lifecycle.over:
            self._backlog.append(STOPPED)  # the feed's thread may be blocked, and unable to say so itself

    def watch_for_stall(self, now: float) -> list[StreamEvent]:
        """Take a stream offline if its source has gone quiet. `now` is monotonic time."""
        if self.lifecycle.over:
            return []
        stalled = self.feed.interrupt_if_stalled(now)
        already_explained = not self.lifecycle.online and self.lifecycle.offline_reason != ""
        if stalled and not already_explained:
            return self._go_offline(_STALLED)
        return []

    def step(self, max_hops: int) -> Step:
        """Deal with the backlog up to the next hops, and take those from it."""
        events: list[StreamEvent] = []
        hops: list[Hop] = []
        while self._backlog and len(hops) < max_hops:
            item = self._backlog[0]
            if isinstance(item, Hop):
                hops.append(item)
            elif hops:
                break  # it must wait until the hops before it have been analysed
            else:
                events += self._handle(item)
            self._backlog.popleft()
        if not hops:
            return Step(events, None)
        events += self._go_online(audio_start_unix=hops[0].arrived_unix - HOP_S)
        events += self._keep_time(hops)
        return Step(events, np.stack([hop.samples for hop in hops]))

    def stamped(self, event: StreamEvent) -> StreamEvent:
        """A copy of one of this stream's events, with its wall-clock times."""
        if isinstance(event, Status) or self._clock is None:
            return replace(event, start_time=iso(time.time()))
        start_time = iso(self._clock.unix(event.start_s))
        if isinstance(event, _EVENTS_WITH_AN_END):
            return replace(event, start_time=start_time, end_time=iso(self._clock.unix(event.end_s)))
        return replace(event, start_time=start_time)

    def _handle(self, item: Tail | Dropout | Outage | Titled | Offline) -> list[StreamEvent]:
        match item:
            case Tail():
                if not len(item.samples):
                    return []
                return self._go_online(audio_start_unix=time.time()) + self.pipeline.take(item)
            case Dropout() | Outage():
                if not self.lifecycle.online:
                    return []  # going online makes one gap of all the time away
                return self.pipeline.take(item)
            case Titled():
                self._title = item.title
                return self._announce_title()
            case Offline():
                return self._go_offline(item)

    def _go_online(self, audio_start_unix: float) -> list[StreamEvent]:
        """Samples have come. If the stream was not online, the time that it was away is a gap."""
        if self.lifecycle.online:
            return []
        if self._clock is None:
            self._clock = StreamClock(0.0, audio_start_unix)
        away_s = max(0.0, audio_start_unix - self._clock.unix(self.pipeline.time_s))
        events = self.pipeline.skip(away_s, self.lifecycle.offline_reason)
        self.lifecycle.go_online()
        warning = ""
        if self.feed.sample_rate_hz < SAMPLE_RATE_HZ:
            warning = f"narrow band: sampled at {self.feed.sample_rate_hz} Hz"
        events.append(Status(self.pipeline.stream, self.pipeline.time_s, online=True, reason=warning))
        return events + self._announce_title()

    def _go_offline(self, offline: Offline) -> list[StreamEvent]:
        """Close what is open. Attempts that keep failing for one reason are reported once."""
        events = self.pipeline.finish()
        if self.lifecycle.online or offline.reason != self.lifecycle.offline_reason:
            events.append(Status(self.pipeline.stream, self.pipeline.time_s, online=False, reason=offline.reason))
        self.lifecycle.go_offline(offline)
        return events

    def _announce_title(self) -> list[StreamEvent]:
        """A title is announced once. One that comes before the audio waits for it."""
        if not self.lifecycle.online or self._title == self._announced_title:
            return []
        self._announced_title = self._title
        return [Title(self.pipeline.stream, self.pipeline.time_s, self._title)]

    def _keep_time(self, hops: list[Hop]) -> list[StreamEvent]:
        """Compare the end of the next hops with the time at which they arrived."""
        assert self._clock is not None, "the stream is online"
        end_s = self.pipeline.time_s + HOP_S * len(hops)
        late_s = self._clock.observe(end_s, hops[-1].arrived_unix, MAX_DRIFT_S)
        if self.feed.source.patient:  # it may come at any pace
            return []
        if late_s > 0:
            return self.pipeline.skip(late_s, "less audio arrived than time passed")
        if late_s < 0:
            self._clock.slew(end_s, late_s)
        return []
