"""The live streams of one process: their feeds, their chains and their clocks, with one encoder call for all."""

import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from streamscene.audio.pieces import Lost, Titled
from streamscene.config import Config, Stream
from streamscene.effects.model import Model
from streamscene.events import Gap, Status, StreamEvent, Title
from streamscene.features import HOP_S, Floats
from streamscene.live.clock import StreamClock
from streamscene.live.reconnect import Feed
from streamscene.live.recorder import Recorder
from streamscene.live.ring import Hop, Item, Offline, Tail
from streamscene.pipeline import Pipeline, advance
from streamscene.sources.base import STALL_S, Source
from streamscene.sources.choose import source_for
from streamscene.timed import Sound
from streamscene.timeline.walltime import iso

MAX_DRIFT_S = 5.0  # a stream further behind the wall clock than this has lost audio unannounced
_BATCH_HOPS = 256
_GATHER_S = 0.25  # with many streams, hops wait up to this long for each other
_STOP_WAIT_S = 0.7
_SILENT = f"no samples for {STALL_S:.0f} s"


class Resume(NamedTuple):
    """Where a stream had got to on another machine."""

    at_s: float
    at_unix: float


Output = StreamEvent | Sound


class _Listener:
    """One stream. It is online only while samples arrive."""

    def __init__(self, chain: Pipeline, feed: Feed, resume: Resume | None) -> None:
        self.chain, self.feed = chain, feed
        self.items: deque[Item] = deque()
        self.clock = StreamClock(*resume) if resume else None
        self.online = self.ended = False
        self.failure: str | None = None
        self.heard = False
        self._reason = "its machine was lost" if resume else ""
        self._title = ""
        self._early: Titled | None = None  # a title that came before the audio
        if resume:
            chain.skip(resume.at_s, "")

    def next_hops(self, out: list[Output], most: int) -> Floats | None:
        """Deal with the items before the next hops, and give those."""
        while self.items and not isinstance(self.items[0], Hop):
            out += self._handle(self.items.popleft())
        hops: list[Hop] = []
        while self.items and len(hops) < most and isinstance(hop := self.items[0], Hop):
            hops.append(hop)
            self.items.popleft()
        if not hops:
            return None
        out += self._go_online(hops[0].arrived_unix - HOP_S)
        assert self.clock
        late_s = self.clock.observe(self.chain.time_s + HOP_S * len(hops), hops[-1].arrived_unix, MAX_DRIFT_S)
        if late_s > 0 and not self.feed.source.patient:
            out += self.chain.skip(late_s, "less audio arrived than time passed")
        elif late_s < 0 and not self.feed.source.patient:
            self.clock.slew(self.chain.time_s + HOP_S * len(hops), late_s)
        return np.stack([hop.samples for hop in hops])

    def _go_online(self, unix: float) -> list[StreamEvent]:
        if self.online:
            return []
        self.clock = self.clock or StreamClock(0.0, unix)
        events = self.chain.skip(max(0.0, unix - self.clock.unix(self.chain.time_s)), self._reason)
        self.online = self.heard = True
        rate = self.feed.sample_rate_hz
        self._reason = f"narrow band: sampled at {rate} Hz" if rate < 16_000 else ""
        events.append(Status(self.chain.stream, self.chain.time_s, True, self._reason))
        return events + (self._handle(self._early) if self._early else [])

    def _handle(self, item: Item) -> list[StreamEvent]:
        chain = self.chain
        match item:
            case Tail(samples) if len(samples):
                return self._go_online(time.time()) + chain.push(samples)
            case Lost(seconds, reason, filled) if self.online:
                at_s = chain.time_s
                return (
                    [Gap(chain.stream, at_s, round(at_s + seconds, 3), reason)]
                    if filled
                    else chain.skip(seconds, reason)
                )
            case Titled() if not self.online:
                self._early = item
            case Titled(title) if title != self._title:
                self._title, self._early = title, None
                return [Title(chain.stream, chain.time_s, title)]
            case Offline():
                return self.go_offline(item)
        return []

    def go_offline(self, offline: Offline) -> list[StreamEvent]:
        news = self.online or offline.reason != self._reason
        events = self.chain.finish()
        if offline.failed or (offline.ended and not self.heard):
            self.failure = offline.reason if offline.failed else self._reason or "no samples arrived"
        self.online, self.ended, self._reason = False, offline.ended, offline.reason
        return events + [Status(self.chain.stream, self.chain.time_s, False, offline.reason)] * news

    def watch(self, now: float) -> list[StreamEvent]:
        if self.ended or now - self.feed.alive_at < STALL_S:
            return []
        self.feed.alive_at = now
        self.feed.source.interrupt()
        return self.go_offline(Offline(_SILENT)) if self.online or not self._reason else []

    def stamped(self, event: StreamEvent) -> StreamEvent:
        if isinstance(event, Status) or not self.clock:
            return replace(event, start_time=iso(time.time()))
        times = {"start_time": iso(self.clock.unix(event.start_s))}
        if hasattr(event, "end_s"):
            times["end_time"] = iso(self.clock.unix(event.end_s))
        for name, value in times.items():  # nobody else has seen the event yet, and a copy costs more than making it
            object.__setattr__(event, name, value)
        return event


class LocalStreams:
    """Call `start`, then `poll` from one thread until `done`. Any thread may call `stop`."""

    def __init__(
        self,
        model: Model,
        config: Config,
        streams: Sequence[Stream],
        windows: bool,
        sources: Mapping[str, Source] | None = None,
        resume: Mapping[str, Resume] | None = None,
    ) -> None:
        """`sources` stand in for what the streams of those names would open."""
        self._wake, self._stopping, self._sound = threading.Event(), False, config.clips is not None
        self._listeners: dict[str, _Listener] = {}
        self._threads: list[threading.Thread] = []
        self._polled_at = 0.0
        for stream in streams:
            source = (sources or {}).get(stream.name) or source_for(stream)
            recorder = Recorder(config.record, stream.name, len(config.streams)) if config.record else None
            chain = Pipeline(model, stream, stream.name, live=True, windows=windows)
            self._listeners[stream.name] = _Listener(
                chain, Feed(source, self._wake, recorder), (resume or {}).get(stream.name)
            )

    def start(self) -> None:
        for name, listener in self._listeners.items():
            # A daemon, because a read that is blocked inside FFmpeg can only time out.
            self._threads.append(threading.Thread(target=listener.feed.run, name=f"source {name}", daemon=True))
            self._threads[-1].start()

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()

    @property
    def done(self) -> bool:
        return all(listener.ended for listener in self._listeners.values())

    @property
    def failures(self) -> dict[str, str]:
        """The streams that failed for good or never delivered, and why."""
        return {name: listener.failure for name, listener in self._listeners.items() if listener.failure}

    def poll(self, wait_s: float = 1.0) -> list[Output]:
        """Wait a while for audio, and give the events that it settles."""
        if len(self._listeners) > 4:
            time.sleep(max(0.0, self._polled_at + _GATHER_S - time.monotonic()))
        self._wake.wait(0.0 if self._stopping else wait_s)
        self._wake.clear()
        self._polled_at, stopping = time.monotonic(), self._stopping
        if stopping:
            self._stop_sources()
        out: list[Output] = []
        for listener in self._listeners.values():
            listener.items += listener.feed.ring.take()
            if stopping and not listener.ended:
                listener.items.append(Offline("stopped", ended=True))
            if not listener.items:
                out += listener.watch(self._polled_at)
        while busy := [listener for listener in self._listeners.values() if listener.items]:
            most = max(1, _BATCH_HOPS // len(busy))
            ready = [(one.chain, hops) for one in busy[:_BATCH_HOPS] if (hops := one.next_hops(out, most)) is not None]
            out += [Sound(chain.stream, chain.time_s, hops) for chain, hops in ready if self._sound]
            out += advance([chain for chain, _ in ready], [hops for _, hops in ready]) if ready else []
        return [item if isinstance(item, Sound) else self._listeners[item.stream].stamped(item) for item in out]

    def _stop_sources(self) -> None:
        for listener in self._listeners.values():
            listener.feed.source.stop.set()
            listener.feed.source.interrupt()
        deadline = time.monotonic() + _STOP_WAIT_S
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))
