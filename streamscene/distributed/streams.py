"""Live streams, on Ray actors."""

import math
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import ray

from streamscene.config import Config, Stream, catalogue_name
from streamscene.corrections.marks import Trace
from streamscene.corrections.sorting import Corrections
from streamscene.distributed.connection import connect
from streamscene.distributed.takeover import StreamProgress
from streamscene.effects.model import Model
from streamscene.errors import StreamsceneError
from streamscene.events import Controls
from streamscene.live.streams import LocalStreams, Output, Resume
from streamscene.net.address import is_url
from streamscene.sources.base import STALL_S
from streamscene.sources.choose import source_for

STREAMS_PER_WORKER = 25  # they share encoder calls, and one worker's memory
_CORES_PER_WORKER = 0.1  # reserved with Ray: little, so that the nodes that are left can take a lost one's workers
_AUDIO_WAIT_S = 0.25  # a worker waits this long for audio before it replies
_REPLY_WAIT_S = 0.3  # a little longer, so that one poll usually finds every worker's reply
_START_WAIT_S = 30.0  # for a new worker's first reply
_STOP_WAIT_S = 1.0  # for any reply, once the streams are to stop


class _Reply(NamedTuple):
    events: list[Output]
    traces: list[Trace]
    done: bool
    failures: dict[str, str]


class _Worker:
    """The actor: some of the streams, on some node."""

    def __init__(
        self, model: Model, config: Config, streams: list[Stream], resume: dict[str, Resume], controls: list[Controls]
    ) -> None:
        # Windows say how far each stream has got.
        self._streams = LocalStreams(model, config, streams, windows=True, resume=resume)
        self._ends: list[Output] = []  # of what new settings have cut short
        self._control(controls)

    def configure(self, model: Model, config: Config, controls: dict[str, Controls]) -> None:
        self._ends += self._streams.configure(model, config, controls)

    def start(self) -> None:
        self._streams.start()

    def correct(self, corrections: Corrections) -> None:
        self._streams.correct(corrections)

    def _control(self, controls: list[Controls]) -> None:
        for each in controls:
            self._streams.control(each)

    def poll(self, stop: bool, controls: list[Controls]) -> _Reply:
        self._control(controls)
        if stop:
            self._streams.stop()
        events = self._ends + self._streams.poll(_AUDIO_WAIT_S)
        self._ends = []
        return _Reply(events, self._streams.take_traces(), self._streams.done, self._streams.failures)


@dataclass(eq=False)
class _Share:
    """The streams that one worker runs, and the reply that is awaited from it."""

    streams: list[Stream]
    controls: list[Controls] = field(default_factory=list)  # still to be sent
    worker: Any = None  # Ray's handle of the actor
    reply: Any = None  # Ray's reference to a _Reply
    deadline: float = 0.0  # by the monotonic clock; a worker that has not replied by then counts as lost


def _check_source(stream: Stream) -> None:
    if not is_url(stream.source):
        raise StreamsceneError(f"{stream.name}: with --ray each source must be an address that every node can reach")
    source_for(stream)  # refuses a bad address here, and not in a worker


def _catalogues(config: Config) -> dict[str, str]:
    return {stream.name: catalogue_name(stream) for stream in config.streams}


class RayStreams:
    """`live.analysis.Streams` on a cluster. A worker that dies or falls silent is replaced, and its streams go on."""

    def __init__(self, address: str, model: Model, config: Config) -> None:
        streams = list(config.streams)
        for stream in streams:
            _check_source(stream)
        nodes = connect(address)
        least_workers = math.ceil(len(streams) / STREAMS_PER_WORKER)
        workers = min(len(streams), max(nodes, least_workers))
        self.failures: dict[str, str] = {}
        self._shares = [_Share(streams[n::workers]) for n in range(workers)]  # those that have not ended
        self._shared_model = ray.put(model)
        self._config = config
        self._progress = {stream.name: StreamProgress(stream.name) for stream in streams}
        self._controls: dict[str, Controls] = {}  # the latest, for a worker that takes a stream over
        self._corrections: Any = None  # Ray's reference to the latest
        self._traces: list[Trace] = []
        self._stopping = threading.Event()

    def start(self) -> None:
        for share in self._shares:
            self._start_worker(share)

    def prepare(self, config: Config) -> None:
        """Each worker reads what it needs."""

    def configure(
        self, model: Model, config: Config, controls: Mapping[str, Controls], windows: bool | None = None
    ) -> list[Output]:
        """Each worker keeps its streams. The ends of what this cuts short come with its next reply."""
        settings = {stream.name: stream for stream in config.streams}
        if _catalogues(config) != _catalogues(self._config):
            raise StreamsceneError("with --ray, other streams or profiles take a restart")
        for stream in config.streams:
            _check_source(stream)
        LocalStreams(model, config, config.streams, windows=True)  # refuses here what a worker would refuse
        self._shared_model = ray.put(model)
        self._config = config
        self._controls = dict(controls)
        for share in self._shares:
            share.streams = [settings[stream.name] for stream in share.streams]
            share.controls = []
            own = {stream.name: controls[stream.name] for stream in share.streams}
            share.worker.configure.remote(self._shared_model, config, own)
        return []

    def control(self, controls: Controls) -> None:
        """They go to the stream's worker with the next request."""
        self._controls[controls.stream] = controls
        for share in self._shares:
            if any(stream.name == controls.stream for stream in share.streams):
                share.controls.append(controls)

    def correct(self, corrections: Corrections) -> None:
        """An actor takes its calls in order, so they hold from its next poll on."""
        self._corrections = ray.put(corrections)
        for share in self._shares:
            if share.worker is not None:
                share.worker.correct.remote(self._corrections)

    def take_traces(self) -> list[Trace]:
        traces, self._traces = self._traces, []
        return traces

    def watch(self, on: bool) -> None:
        """Workers always give their windows."""

    def wake(self) -> None:
        """A poll never waits long."""

    def stop(self) -> None:
        self._stopping.set()

    @property
    def done(self) -> bool:
        return not self._shares

    def poll(self) -> list[Output]:
        replies = [share.reply for share in self._shares]
        ready, _ = ray.wait(replies, num_returns=len(replies), timeout=_REPLY_WAIT_S)
        stopping = self._stopping.is_set()
        now = time.monotonic()
        events: list[Output] = []
        for share in list(self._shares):
            if stopping:
                share.deadline = min(share.deadline, now + _STOP_WAIT_S)
            if share.reply not in ready and now < share.deadline:
                continue
            try:
                reply = ray.get(share.reply, timeout=0)
            except ray.exceptions.RayError:  # it has died, or missed its deadline
                events += self._give_up_worker(share, stopping)
            else:
                events += self._take_reply(share, reply, stopping)
        return events

    def _start_worker(self, share: _Share) -> None:
        resume = {}
        for stream in share.streams:
            reached = self._progress[stream.name].reached
            if reached is not None:
                resume[stream.name] = reached
        controls = [self._controls[stream.name] for stream in share.streams if stream.name in self._controls]
        share.controls = []
        actor: Any = ray.remote(num_cpus=_CORES_PER_WORKER, scheduling_strategy="SPREAD")(_Worker)
        share.worker = actor.remote(self._shared_model, self._config, share.streams, resume, controls)
        if self._corrections is not None:
            share.worker.correct.remote(self._corrections)
        share.worker.start.remote()
        self._ask(share, stop=False, within_s=_START_WAIT_S)

    def _ask(self, share: _Share, *, stop: bool, within_s: float) -> None:
        share.reply = share.worker.poll.remote(stop, share.controls)
        share.controls = []
        share.deadline = time.monotonic() + within_s

    def _take_reply(self, share: _Share, reply: _Reply, stopping: bool) -> list[Output]:
        for event in reply.events:
            self._progress[event.stream].take(event)
        self._traces += reply.traces
        self.failures |= reply.failures
        if reply.done:
            self._shares.remove(share)
        else:
            self._ask(share, stop=stopping, within_s=STALL_S)
        return reply.events

    def _give_up_worker(self, share: _Share, stopping: bool) -> list[Output]:
        """End what was open in its streams and, unless they are to stop, hand them to a new worker."""
        ray.kill(share.worker)
        events = [event for stream in share.streams for event in self._progress[stream.name].close()]
        if stopping:
            self._shares.remove(share)
        else:
            self._start_worker(share)
        return events
