"""One live stream: what its feed delivers goes to its pipeline, and is kept in step with the wall clock."""

import logging
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, tzinfo
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from streamscene.audio.cutter import Dropout, Outage, Tail
from streamscene.audio.pieces import Titled
from streamscene.control.pause import Pause, pause_reason
from streamscene.events import Controls, Status, StreamEvent, Title
from streamscene.features import HOP_S, SAMPLE_RATE_HZ, Floats
from streamscene.live.clock import StreamClock, steady_s, wall_offset_s
from streamscene.live.feed import STOPPED, Feed
from streamscene.live.lateness import Arrival, Verdict, judge
from streamscene.live.lifecycle import Lifecycle, State
from streamscene.live.ring import Hop, Item, Offline, Outlook
from streamscene.pipeline import Pipeline, unheard
from streamscene.sound import Sound
from streamscene.sources.base import STALL_S
from streamscene.sources.iterator import IteratorSource
from streamscene.sources.stdin import StandardInput
from streamscene.timeline.periods import period_at
from streamscene.timeline.walltime import stamped

log = logging.getLogger("streamscene")
MAX_DRIFT_S = 5.0  # a stream further behind the wall clock than this has lost audio unannounced
_MAX_PIPE_DRIFT_S = 1.0  # the same for a source with no network to delay it
_MIN_CLOCK_STEP_S = 2.0  # a wall clock that is set by less is followed as drift is
_MAX_SLEWED_BACK_S = 7200.0  # one that is set back by more was so wrong that times must run backwards, once
_BURST_S = 0.4  # what a server has in stock for a new listener comes within this
_UNANNOUNCED = "less audio arrived than time passed"
_STALLED = Offline(f"no samples for {STALL_S:.0f} s", Outlook.RETRYING)
_REOPENED = Offline("its settings have changed", Outlook.RETRYING)
_CONNECTING = "connecting"
MACHINE_LOST = "its machine was lost"


class Step(NamedTuple):
    """A stream's progress through its backlog."""

    events: list[StreamEvent | Sound]  # these come before any that the hops will settle
    hops: Floats | None  # (n, 8000), which the caller must give to the stream's pipeline


def _is_no_break(item: Item | Controls) -> bool:
    return isinstance(item, Hop | Titled)


class LiveStream:
    """Hops are handed back rather than analysed here, so that many streams can share one call of the model."""

    def __init__(
        self, pipeline: Pipeline, feed: Feed, resumed_clock: StreamClock | None = None, zone: tzinfo = UTC
    ) -> None:
        """`resumed_clock` is given for a stream that was begun on another machine. `zone` says when hours start."""
        pipeline.hour_of = self._hour_of
        self._zone = zone
        self.pipeline = pipeline
        self.feed = feed
        self.lifecycle = Lifecycle(MACHINE_LOST if resumed_clock else "")
        self._clock = resumed_clock  # otherwise it starts with the first samples
        self._backlog: deque[Item | Controls] = deque()
        self._judged_hops = 0  # at the front of the backlog: late, but with any loss before them marked
        self._holding = False  # hops at the front of the backlog await a verdict on their lateness, or a burst's end
        self._wall_offset_s = wall_offset_s()
        self._wall_was_set_back = False
        self._title = ""
        self._announced_title = ""
        self._pause: Pause | None = None

    @property
    def busy(self) -> bool:
        """There is a backlog for `step` to work through."""
        return bool(self._backlog) and not self._holding

    def collect(self, stopping: bool) -> None:
        """Add what the feed has delivered to the backlog."""
        self._backlog += self.feed.ring.take()
        self._holding = False
        if stopping and not self.lifecycle.over:
            self._backlog.append(STOPPED)  # the feed's thread may be blocked, and unable to say so itself

    def control(self, controls: Controls) -> None:
        """Follow new controls. A pause takes its place in the audio: after all that has come, before all the rest."""
        self.feed.paused = not controls.listening
        self.pipeline.set_thresholds(controls.thresholds)
        self.collect(stopping=False)
        self._backlog.append(controls)

    def take_over(self, successor: LiveStream, reopen: bool) -> list[StreamEvent]:
        """Go on with the settings of a stream that has not begun, and with its feed too if `reopen` is set."""
        self._zone = successor._zone
        if reopen:
            self._backlog += (item for item in self.feed.ring.take() if not isinstance(item, Offline))
            self._backlog.append(_REOPENED)
            self.feed.stop()
            self.feed = successor.feed
            if self.lifecycle.over:
                self.lifecycle = Lifecycle()
        return self.pipeline.take_over(successor.pipeline)

    def watch_for_stall(self, now: float) -> list[StreamEvent]:
        """Take a stream offline if its source has gone quiet. `now` is monotonic time."""
        if self.lifecycle.over or self._holding:
            return []
        stalled = self.feed.interrupt_if_stalled(now)
        already_explained = not self.lifecycle.online and self.lifecycle.offline_reason != ""
        if not stalled or already_explained:
            return []
        events = self._go_offline(_STALLED)
        return events if self._pause is None else self._end_pause_if_due(self._pause, hop_has_passed=False)

    def step(self, max_hops: int) -> Step:
        """Deal with the backlog up to the next hops, and take those from it."""
        if isinstance(controls := self._backlog[0], Controls):
            self._backlog.popleft()
            return Step([*self._follow_controls(controls)], None)
        pause = self._pause
        if pause is None:
            return self._step(max_hops)
        hops = self._step(1 if pause.lifted else max_hops).hops  # nothing is told of what happens meanwhile
        if hops is not None:
            self.pipeline.skip(HOP_S * len(hops), pause.reason)
        return Step([*self._end_pause_if_due(pause, hop_has_passed=hops is not None)], None)

    def _step(self, max_hops: int) -> Step:
        events: list[StreamEvent | Sound] = [*self._follow_wall_clock()]
        hops: list[Hop] = []
        while self._backlog and len(hops) < max_hops:
            item = self._backlog[0]
            if isinstance(item, Controls):
                break
            if not isinstance(item, Hop):
                if hops:
                    break  # it must wait until the hops before it have been analysed
                events += self._handle(item)
            elif not hops and self._expects_burst and self._burst_may_go_on(item):
                self._holding = True
                break
            elif self._judged_hops or not self._is_late(item, hops_before=len(hops)):
                self._judged_hops = max(0, self._judged_hops - 1)
                hops.append(item)
            elif hops:
                break
            else:
                events += self._judge_late_hops()
                break
            self._backlog.popleft()
        if not hops:
            return Step(events, None)
        events += self._go_online(self._start_unix(hops))
        events += self._keep_time(hops)
        if self._pause is None:
            self.pipeline.expect([hop.reading for hop in hops])
        return Step(events, np.stack([hop.samples for hop in hops]))

    def stamped(self, event: StreamEvent) -> StreamEvent:
        """A copy of one of this stream's events, with its wall-clock times."""
        if event.start_time:  # by the clock as it was before it was set
            return event
        if isinstance(event, Status | Controls) or self._clock is None:
            return stamped(event, lambda _: time.time())
        return stamped(event, self._clock.unix)

    def _handle(self, item: Tail | Dropout | Outage | Titled | Offline) -> Sequence[StreamEvent | Sound]:
        match item:
            case Tail():
                if not len(item.samples):
                    return []
                online = self._go_online(audio_start_unix=time.time())
                if self._pause is not None:
                    return self.pipeline.skip(len(item.samples) / SAMPLE_RATE_HZ, self._pause.reason)
                sound = Sound(self.pipeline.stream, self.pipeline.time_s, item.samples[None])
                return [*online, sound, *self.pipeline.take(item)]
            case Dropout() | Outage():
                if not self.lifecycle.online and not self._only_stalled:
                    return []  # going online makes one gap of all the time away
                return self.pipeline.take(item)
            case Titled():
                self._title = item.title
                return self._announce_title()
            case Offline():
                return self._go_offline(item)

    def _follow_controls(self, controls: Controls) -> list[StreamEvent]:
        events: list[StreamEvent] = [replace(controls, start_s=self.pipeline.time_s)]
        reason = pause_reason(controls)
        pause = self._pause
        if self.lifecycle.over:
            return events
        if pause is not None and reason in (None, pause.reason):
            pause.lifted = reason is None
            events += self._end_pause_if_due(pause, hop_has_passed=False)
        elif reason is not None:
            events += self._close_all() if pause is None else self._gap_of(pause)
            events.append(Status(self.pipeline.stream, self.pipeline.time_s, online=False, reason=reason))
            self._pause = Pause(reason, self.pipeline.time_s)
        return events

    def _end_pause_if_due(self, pause: Pause, hop_has_passed: bool) -> list[StreamEvent]:
        """When it is over, give its gap, and say how the source is by now."""
        is_lifted = pause.lifted and (hop_has_passed or not self.lifecycle.online)
        if not is_lifted and not self.lifecycle.over:
            return []
        self._pause = None
        events = self._gap_of(pause)
        if self.lifecycle.online:
            return [*events, self._online_status(), *self._announce_title()]
        reason = self.lifecycle.offline_reason or _CONNECTING
        return [*events, Status(self.pipeline.stream, self.pipeline.time_s, online=False, reason=reason)]

    def _gap_of(self, pause: Pause) -> list[StreamEvent]:
        return unheard(self.pipeline.stream, pause.start_s, self.pipeline.time_s, pause.reason)

    @property
    def _only_stalled(self) -> bool:
        """It is offline, but on the same connection, and may yet deliver all that it owes."""
        return self.feed.source.patient and self.lifecycle.state is State.OFFLINE

    @property
    def _expects_burst(self) -> bool:
        """A server starts with some seconds that have aired already. The first hops wait until those have come."""
        return self.feed.source.buffered and not self.lifecycle.online and not self._only_stalled

    def _burst_may_go_on(self, first: Hop) -> bool:
        return all(map(_is_no_break, self._backlog)) and steady_s() - first.arrived_s < _BURST_S

    def _start_unix(self, hops: list[Hop]) -> float:
        """When these hops began. The first of a connection are dated by all that came with them."""
        if not self._expects_burst:
            return self._arrived_unix(hops[0]) - HOP_S
        following = takewhile(_is_no_break, self._backlog)
        burst = [*hops, *(item for item in following if isinstance(item, Hop))]
        return min(self._arrived_unix(hop) - HOP_S * count for count, hop in enumerate(burst, 1))

    def _go_online(self, audio_start_unix: float) -> list[StreamEvent]:
        """Samples have come. If the stream was not online, the time that it was away is a gap."""
        if self.lifecycle.online:
            return []
        away_s = 0.0
        if self._clock is None:
            self._clock = StreamClock(0.0, audio_start_unix)
        elif not self._only_stalled:  # then what it lost is judged by how late its hops are
            away_s = max(0.0, audio_start_unix - self._clock.unix(self.pipeline.time_s))
        events = self.pipeline.skip(away_s, self.lifecycle.offline_reason)
        self.lifecycle.go_online()
        return [*events, self._online_status(), *self._announce_title()]

    def _online_status(self) -> Status:
        warning = ""
        if self.feed.sample_rate_hz < SAMPLE_RATE_HZ:
            warning = f"narrow band: sampled at {self.feed.sample_rate_hz} Hz"
        return Status(self.pipeline.stream, self.pipeline.time_s, online=True, reason=warning)

    def _go_offline(self, offline: Offline) -> list[StreamEvent]:
        """Close what is open. Attempts that keep failing for one reason are reported once."""
        if self.lifecycle.over:
            return []
        events = self._close_all()
        if self.lifecycle.online or offline.reason != self.lifecycle.offline_reason:
            events.append(Status(self.pipeline.stream, self.pipeline.time_s, online=False, reason=offline.reason))
        self.lifecycle.go_offline(offline)
        return events

    def _close_all(self) -> list[StreamEvent]:
        """End what is open, and the hour too: nothing says that the stream will be back."""
        events = self.pipeline.finish()
        if self.pipeline.loudness:
            events += self.pipeline.loudness.close_hour()
        return events

    def _hour_of(self, at_s: float) -> float:
        assert self._clock is not None, "the stream has been online"
        return period_at(self._clock.unix(at_s), self._zone, "hour").start

    def _announce_title(self) -> list[StreamEvent]:
        """A title is announced once. One that comes before the audio waits for it."""
        if not self.lifecycle.online or self._pause is not None or self._title == self._announced_title:
            return []
        self._announced_title = self._title
        return [Title(self.pipeline.stream, self.pipeline.time_s, self._title)]

    def _arrived_unix(self, hop: Hop) -> float:
        return hop.arrived_s + self._wall_offset_s

    def _follow_wall_clock(self) -> list[StreamEvent]:
        """If the wall clock has been set, no audio was lost: what follows is dated anew."""
        step_s = wall_offset_s() - self._wall_offset_s
        if abs(step_s) < _MIN_CLOCK_STEP_S:
            return []
        self._wall_offset_s += step_s
        if -_MAX_SLEWED_BACK_S <= step_s < 0:
            self._wall_was_set_back = True
            return []
        return self._shift_clock(step_s)

    def _shift_clock(self, step_s: float) -> list[StreamEvent]:
        """Close what is open by the old clock, so that nothing spans the step."""
        if self._clock is None:
            return []
        events = [self.stamped(event) for event in self._close_all()]
        self._clock.shift(step_s)
        log.warning("%s: the clock has jumped by %+.0f s; later times follow it", self.pipeline.stream, step_s)
        return events

    @property
    def _allowed_late_s(self) -> float:
        return _MAX_PIPE_DRIFT_S if self.feed.source.patient else MAX_DRIFT_S

    def _late_s(self, hop: Hop, hops_before: int) -> float:
        assert self._clock is not None, "the stream has been online"
        return self._clock.late_s(self.pipeline.time_s + HOP_S * (hops_before + 1), self._arrived_unix(hop))

    def _is_late(self, hop: Hop, hops_before: int) -> bool:
        if not self.lifecycle.online and not self._only_stalled:
            return False
        return self._late_s(hop, hops_before) > self._allowed_late_s

    def _judge_late_hops(self) -> list[StreamEvent]:
        """Hold the hops at the front of the backlog, or let them through with any loss marked in its place."""
        places: list[int] = []
        arrivals: list[Arrival] = []
        complete = False
        for place, item in enumerate(self._backlog):
            if isinstance(item, Tail | Outage | Offline):
                complete = True
                break
            if isinstance(item, Hop):
                arrivals.append(Arrival(item.arrived_s, self._late_s(item, hops_before=len(places))))
                places.append(place)
        verdict = judge(
            arrivals, steady_s(), allowed_s=self._allowed_late_s, complete=complete, stalled=self._only_stalled
        )
        if verdict is None:
            self._holding = True
            return []
        self._judged_hops = len(arrivals)
        return self._mark_loss(verdict, places)

    def _mark_loss(self, verdict: Verdict, hop_places: list[int]) -> list[StreamEvent]:
        if not verdict.lost_s:
            return []
        source = self.feed.source
        if source.patient and not isinstance(source, StandardInput | IteratorSource):
            return self._shift_clock(verdict.lost_s)  # a recording loses nothing by being played later
        reason = self.lifecycle.offline_reason if self._only_stalled else _UNANNOUNCED
        self._backlog.insert(hop_places[verdict.after_hops], Outage(verdict.lost_s, reason))
        return []

    def _keep_time(self, hops: list[Hop]) -> list[StreamEvent]:
        """Follow drift, and find the losses of a source that comes in bursts and so never shows its pace."""
        assert self._clock is not None, "the stream is online"
        any_pace = self.feed.source.patient
        for count, hop in enumerate(hops, 1):
            end_s = self.pipeline.time_s + HOP_S * count
            late_s = self._clock.observe(end_s, self._arrived_unix(hop), MAX_DRIFT_S)
            if late_s > 0 and not any_pace and not any(isinstance(item, Outage) for item in self._backlog):
                return self.pipeline.skip(late_s, _UNANNOUNCED)  # an outage to come would have explained it
            if late_s < 0 and (self._wall_was_set_back or not any_pace):
                self._clock.slew(end_s, late_s)
        return []
