"""The live streams of one process: a thread for each source, and one call of the model for all."""

import logging
import threading
import time
from collections.abc import Mapping, Sequence
from datetime import UTC
from functools import partial
from typing import NamedTuple

from streamscene.airings.watching import watched_in
from streamscene.audio.cutter import Cutter
from streamscene.audio.tracks import TrackChoice
from streamscene.config import Config, Stream
from streamscene.corrections.corrector import Corrections
from streamscene.corrections.marks import Trace
from streamscene.effects.model import Model
from streamscene.events import Controls, StreamEvent
from streamscene.features import Floats
from streamscene.live.clock import StreamClock
from streamscene.live.feed import Feed
from streamscene.live.live_stream import LiveStream
from streamscene.live.recorder import Recorder
from streamscene.pipeline import Pipeline, advance
from streamscene.sound import Sound
from streamscene.sources.base import Source
from streamscene.sources.choose import source_for
from streamscene.timeline.periods import zone_named

log = logging.getLogger("streamscene")
_BATCH_HOPS = 256  # of all streams together; bounds the memory of one call of the model
_FEW_STREAMS = 4  # up to this many, each hop is analysed as soon as it arrives
_GATHER_S = 0.25  # with more, hops wait up to this long for each other, since a larger batch costs less per hop
_STOP_WAIT_S = 0.7  # for all the sources' threads together


class Resume(NamedTuple):
    """Where a stream had got to on another machine."""

    at_s: float
    at_unix: float


Output = StreamEvent | Sound


class LocalStreams:
    """Call `start`, then `poll` from one thread until `done`. Any thread may call `wake` and `stop`."""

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
        self._wake = threading.Event()
        self._stopping = False
        self._pass_on_sound = config.clips is not None
        self._polled_at = 0.0
        self._threads: list[threading.Thread] = []
        self._streams: dict[str, LiveStream] = {}
        self._recorders: dict[str, Recorder] = {}
        sources = sources or {}
        resume = resume or {}
        folders = dict.fromkeys(stream.watch for stream in streams)
        watched = {folder: watched_in(folder, partial(log.warning, "%s")) for folder in folders}
        for stream in streams:
            source = sources.get(stream.name) or source_for(stream)
            recorder = Recorder(config.record, stream.name, len(config.streams)) if config.record else None
            if recorder:
                self._recorders[stream.name] = recorder
            start_s = 0.0
            clock = None
            if stream.name in resume:
                start_s = resume[stream.name].at_s
                clock = StreamClock(start_s, resume[stream.name].at_unix)
            pipeline = Pipeline(
                model, stream, stream.name, start_s=start_s, live=True, windows=windows, listeners=watched[stream.watch]
            )
            source.track = TrackChoice(stream.track, tell=partial(log.warning, "%s: %s", stream.name))
            feed = Feed(source, self._wake, recorder, Cutter(channel=stream.channel, loudness=stream.loudness))
            zone = zone_named(config.timezone) if stream.loudness else UTC
            self._streams[stream.name] = LiveStream(pipeline, feed, clock, zone)

    def start(self) -> None:
        for name, stream in self._streams.items():
            # A daemon, because a read that is blocked inside FFmpeg can only time out.
            thread = threading.Thread(target=stream.feed.run, name=f"source {name}", daemon=True)
            thread.start()
            self._threads.append(thread)

    def control(self, controls: Controls) -> None:
        """Have a stream follow new controls. It gives them back as an event, with their time."""
        self._streams[controls.stream].control(controls)
        self._wake.set()

    def correct(self, corrections: Corrections) -> None:
        for stream in self._streams.values():
            stream.pipeline.correct(corrections)

    def take_traces(self) -> list[Trace]:
        """Those of the events that have been polled."""
        return [trace for stream in self._streams.values() for trace in stream.pipeline.take_traces()]

    def wake(self) -> None:
        """Cut short the wait of the present poll, or of the next."""
        self._wake.set()

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()

    @property
    def done(self) -> bool:
        return all(stream.lifecycle.over for stream in self._streams.values())

    @property
    def failures(self) -> dict[str, str]:
        """The streams that failed for good or never delivered, or whose programme was not all kept, and why."""
        failures = {name: recorder.failure for name, recorder in self._recorders.items() if recorder.failure}
        for name, stream in self._streams.items():
            if stream.lifecycle.failure:
                failures[name] = stream.lifecycle.failure
        return failures

    def poll(self, wait_s: float = 1.0) -> list[Output]:
        """Wait a while for audio, and give the events that it settles."""
        self._wait_for_audio(wait_s)
        stopping = self._stopping  # read once, since another thread may set it
        if stopping:
            self._stop_sources()
        outputs: list[Output] = []
        for stream in self._streams.values():
            stream.collect(stopping)
            if not stream.busy:
                outputs += map(stream.stamped, stream.watch_for_stall(self._polled_at))
        while busy := [stream for stream in self._streams.values() if stream.busy]:
            outputs += map(self._stamped, self._analyse_batch(busy[:_BATCH_HOPS]))
        return outputs

    def _wait_for_audio(self, wait_s: float) -> None:
        if len(self._streams) > _FEW_STREAMS:
            time.sleep(max(0.0, self._polled_at + _GATHER_S - time.monotonic()))
        if not self._stopping:
            self._wake.wait(wait_s)
        self._wake.clear()
        self._polled_at = time.monotonic()

    def _stop_sources(self) -> None:
        for stream in self._streams.values():
            stream.feed.stop()
        deadline = time.monotonic() + _STOP_WAIT_S
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))

    def _analyse_batch(self, streams: list[LiveStream]) -> list[Output]:
        """Take each stream one step through its backlog, with an equal share of one call of the model."""
        outputs: list[Output] = []
        pipelines: list[Pipeline] = []
        hops: list[Floats] = []
        for stream in streams:
            step = stream.step(max_hops=_BATCH_HOPS // len(streams))
            outputs += [event for event in step.events if self._pass_on_sound or not isinstance(event, Sound)]
            if step.hops is not None:
                pipelines.append(stream.pipeline)
                hops.append(step.hops)
        if self._pass_on_sound:
            for pipeline, own in zip(pipelines, hops, strict=True):
                outputs.append(Sound(pipeline.stream, pipeline.time_s, own))
        if pipelines:
            outputs += advance(pipelines, hops)
        return outputs

    def _stamped(self, output: Output) -> Output:
        if isinstance(output, Sound):
            return output
        return self._streams[output.stream].stamped(output)
