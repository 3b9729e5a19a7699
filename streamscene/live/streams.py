"""The live streams of one process: a thread for each source, and one call of the model for all."""

import logging
import threading
import time
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC
from functools import partial
from typing import NamedTuple

from streamscene.audio.cutter import Cutter
from streamscene.audio.tracks import TrackChoice
from streamscene.config import Config, Stream
from streamscene.corrections.marks import Trace
from streamscene.corrections.sorting import Corrections
from streamscene.effects.model import Model
from streamscene.errors import StreamsceneError
from streamscene.events import Controls, StreamEvent
from streamscene.features import Floats
from streamscene.live.clock import StreamClock
from streamscene.live.feed import Feed
from streamscene.live.live_stream import LiveStream
from streamscene.live.naps import Turn, Turns, round_s_for
from streamscene.live.recorder import Recorder
from streamscene.live.watchlists import Watchlists
from streamscene.pipeline import Pipeline, advance
from streamscene.sound import Sound
from streamscene.sources.base import Source
from streamscene.sources.choose import source_for
from streamscene.timeline.periods import zone_named

log = logging.getLogger("streamscene")
_BATCH_HOPS = 256  # of all streams together; bounds the memory of one call of the model
_BATCH_STREAMS = 32  # so that each can have several hops in it, which cost less together
_FEW_STREAMS = 4  # up to this many, each hop is analysed as soon as it arrives
_GATHER_S = 0.25  # with more, hops wait up to this long for each other, since a larger batch costs less per hop
_MANY_STREAMS = 16  # with more, connections are read in rounds, unless clips are watched for in them
_LONGEST_TURN_S = 5.0
_OPENING_SETTINGS = ("source", "username", "password_env", "ca_file", "raw", "track", "channel", "loudness")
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
        self._turns = Turns()
        self._turn = Turn(0)
        self._stopping = False
        self._model = model
        self._config = config
        self._windows = windows
        self._pass_on_sound = config.clips is not None
        self._polled_at = 0.0
        self._threads: list[threading.Thread] = []
        self._corrections: Corrections | None = None
        self._traces: list[Trace] = []  # of streams that have been taken away
        self._settings = {stream.name: stream for stream in streams}
        self._watchlists = Watchlists()
        self._watchlists.read(streams)
        self._streams = {
            stream.name: self._new_stream(
                model, config, stream, windows, (sources or {}).get(stream.name), (resume or {}).get(stream.name)
            )
            for stream in streams
        }

    def _new_stream(
        self,
        model: Model,
        config: Config,
        stream: Stream,
        windows: bool,
        source: Source | None = None,
        resume: Resume | None = None,
    ) -> LiveStream:
        """It opens nothing yet. Bad settings are refused here."""
        source = source or source_for(stream)
        source.track = TrackChoice(stream.track, tell=partial(log.warning, "%s: %s", stream.name))
        recorder = Recorder(config.record, stream.name, len(config.streams)) if config.record else None
        feed = Feed(source, self._wake, recorder, Cutter(channel=stream.channel, loudness=stream.loudness))
        start_s = resume.at_s if resume else 0.0
        clock = StreamClock(resume.at_s, resume.at_unix) if resume else None
        listeners = self._watchlists.listeners(stream)
        pipeline = Pipeline(
            model, stream, stream.name, start_s=start_s, live=True, windows=windows, listeners=listeners
        )
        zone = zone_named(config.timezone) if stream.loudness else UTC
        return LiveStream(pipeline, feed, clock, zone)

    def start(self) -> None:
        for stream in self._streams.values():
            self._start(stream)

    def _start(self, stream: LiveStream) -> None:
        # A daemon, because a read that is blocked inside FFmpeg can only time out.
        thread = threading.Thread(target=stream.feed.run, name=f"source {stream.pipeline.stream}", daemon=True)
        thread.start()
        self._threads = [*(other for other in self._threads if other.is_alive()), thread]

    def prepare(self, config: Config) -> None:
        """Do the slow part of `configure` ahead. Any thread may call it."""
        self._watchlists.read(config.streams)

    def configure(
        self, model: Model, config: Config, controls: Mapping[str, Controls], windows: bool | None = None
    ) -> list[Output]:
        """Go on with the streams that `controls` names, under other settings. Gives the ends of what that cuts short.

        Sources that stay are not opened again. Bad settings are refused, and change nothing.
        """
        windows = self._windows if windows is None else windows
        model = self._model if model.is_same(self._model) else model
        settings = {stream.name: stream for stream in config.streams if stream.name in controls}
        self._watchlists.read(list(settings.values()))
        successors = {name: self._new_stream(model, config, stream, windows) for name, stream in settings.items()}
        reopened = [name for name in settings if name in self._streams and self._must_reopen(settings[name], config)]

        outputs = self._take_away([name for name in self._streams if name not in settings])
        for name, successor in successors.items():
            stream = self._streams.setdefault(name, successor)
            if stream is successor and self._corrections is not None:
                stream.pipeline.correct(self._corrections)
            if stream is not successor:
                outputs += map(stream.stamped, stream.take_over(successor, reopen=name in reopened))
                if config.record != self._config.record:
                    stream.feed.recorder = successor.feed.recorder
            self.control(controls[name])
            if stream is successor or name in reopened:
                self._start(stream)
        self._model, self._config, self._settings, self._windows = model, config, settings, windows
        self._pass_on_sound = config.clips is not None
        return outputs

    def _must_reopen(self, stream: Stream, config: Config) -> bool:
        """Whether a running stream's source has to be opened again. If it cannot be, that is refused."""
        before, feed = self._settings[stream.name], self._streams[stream.name].feed
        changed = [key for key in _OPENING_SETTINGS if getattr(stream, key) != getattr(before, key)]
        if config.record and not feed.source.tap:
            changed.append("record")
        if changed and feed.source.patient and stream.source == before.source:
            raise StreamsceneError(
                f"{stream.name}: a pipe or file is opened only once, so `{changed[0]}` takes a restart"
            )
        return bool(changed)

    def _take_away(self, names: Sequence[str]) -> list[Output]:
        leaving = [self._streams[name] for name in names]
        for stream in leaving:
            stream.feed.stop()
            stream.collect(stopping=True)
        outputs = self._work_through(leaving)
        for name in names:
            self._traces += self._streams.pop(name).pipeline.take_traces()
        return outputs

    def control(self, controls: Controls) -> None:
        """Have a stream follow new controls. It gives them back as an event, with their time."""
        self._streams[controls.stream].control(controls)
        self._wake.set()

    def correct(self, corrections: Corrections) -> None:
        self._corrections = corrections
        for stream in self._streams.values():
            stream.pipeline.correct(corrections)

    def take_traces(self) -> list[Trace]:
        """Those of the events that have been polled."""
        traces, self._traces = self._traces, []
        return traces + [trace for stream in self._streams.values() for trace in stream.pipeline.take_traces()]

    def watch(self, on: bool) -> None:
        """While it is on, each window has an event."""
        for stream in self._streams.values():
            stream.pipeline.watched = on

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
        failures = {}
        for name, stream in self._streams.items():
            if stream.feed.recorder and stream.feed.recorder.failure:
                failures[name] = stream.feed.recorder.failure
            if stream.lifecycle.failure:
                failures[name] = stream.lifecycle.failure
        return failures

    def poll(self, wait_s: float = 1.0) -> list[Output]:
        """Wait a while for audio, and give the events that it settles."""
        self._turn.end()
        self._wait_for_audio(wait_s)
        stopping = self._stopping  # read once, since another thread may set it
        if stopping:
            self._stop_sources()
        self._turns.round_s = round_s_for(len(self._streams))
        are_many = len(self._streams) > _MANY_STREAMS
        self._turn = self._turns.take(_LONGEST_TURN_S)  # until the next poll, since storing and sending are work too
        outputs: list[Output] = []
        for name, stream in self._streams.items():
            stream.feed.turns = self._turns if are_many and not self._settings[name].watch else None
            stream.collect(stopping)
            if not stream.busy:
                outputs += map(stream.stamped, stream.watch_for_stall(self._polled_at))
        return outputs + self._work_through(self._streams.values())

    def _work_through(self, streams: Collection[LiveStream]) -> list[Output]:
        outputs: list[Output] = []
        while busy := [stream for stream in streams if stream.busy]:
            self._turn.extend(_LONGEST_TURN_S)
            outputs += map(self._stamped, self._analyse_batch(busy[:_BATCH_STREAMS]))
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
