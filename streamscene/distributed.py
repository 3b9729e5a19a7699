"""Files and live streams on a Ray cluster. Categories, history and sinks stay with the command that was typed."""

import logging
import os
import socket
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from streamscene.config import Config, Stream
from streamscene.effects.model import Model
from streamscene.errors import StreamsceneError
from streamscene.events import Activity, Context, Effect, EffectStart, Scene, Status, Window
from streamscene.live.streams import LocalStreams, Output, Resume
from streamscene.net.address import is_url
from streamscene.offline.pool import Progress, chunks, size_of
from streamscene.offline.results import Job, Result, analyze_file
from streamscene.sources.base import STALL_S
from streamscene.sources.choose import source_for
from streamscene.timeline.walltime import iso, unix

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")  # or under `uv run` Ray would upload the working folder
try:
    import ray
except ImportError:
    raise StreamsceneError("--ray needs Ray; install it with `pip install 'streamscene[ray]'`") from None

RETRIES = 5
STREAMS_PER_WORKER = 25  # they share encoder calls, and one worker's memory
_PATIENCE_S = 30.0  # for the cluster to answer, and for a worker to start
_WORKER_ENVIRONMENT = {"env_vars": {"OPENBLAS_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}}


def _connect(address: str) -> int:
    """Join a running cluster, and give the number of its nodes."""
    sys.stdout = sys.stderr  # Ray prints its news there; our own outputs hold on to the real one
    host, _, port = address.removeprefix("ray://").rpartition(":")
    try:
        if address != "auto":  # Ray itself would try for minutes
            socket.create_connection((host.strip("[]"), int(port)), 5).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, runtime_env=_WORKER_ENVIRONMENT)
    except (OSError, ValueError):
        raise StreamsceneError(f"no Ray cluster answers at {address}; give HOST:PORT of its head") from None
    return sum(node["Alive"] for node in ray.nodes())  # type: ignore[no-untyped-call]


def _work(job: Job, folder: str, paths: list[str]) -> list[Result]:
    if os.path.isdir(folder):
        os.chdir(folder)
    return [analyze_file(job, path) for path in paths]


def on_cluster(address: str, job: Job, paths: Sequence[str], progress: Progress) -> Iterator[Result]:
    """Every node must see the files under the same paths. Those of a node that dies are done again."""
    nodes = _connect(address)
    task, shared = ray.remote(max_retries=RETRIES, scheduling_strategy="SPREAD")(_work), ray.put(job)
    waiting, most = chunks(paths, nodes)[::-1], 4 * int(ray.cluster_resources().get("CPU", 1))
    running: dict[Any, list[str]] = {}
    while waiting or running:
        while waiting and len(running) < most:
            running[task.remote(shared, os.getcwd(), waiting[-1])] = waiting[-1]
            waiting.pop()
        ready = ray.wait(list(running))[0][0]
        chunk = running.pop(ready)
        try:
            results = ray.get(ready)
        except ray.exceptions.RayError as error:
            results = [
                Result(path, error=f"{path}: the cluster failed on it: {type(error).__name__}") for path in chunk
            ]
        for result in results:
            progress(size_of(result.stream))
            yield result


class _Worker:
    """An engine on some node."""

    def __init__(self, model: Model, config: Config, streams: list[Stream], resume: dict[str, Resume]) -> None:
        self._engine = LocalStreams(
            model, config, streams, windows=True, resume=resume
        )  # windows say how far each has got
        self._engine.start()

    def poll(self, stop: bool) -> tuple[list[Output], bool, dict[str, str]]:
        if stop:
            self._engine.stop()
        return self._engine.poll(0.25), self._engine.done, self._engine.failures


@dataclass
class _Trace:
    """What is open in one stream, so that it can be closed if its node dies."""

    at: Resume | None = None
    scene: Context | None = None
    scene_start_s: float = 0.0
    effects: dict[str, EffectStart] = field(default_factory=dict)

    def take(self, event: Output) -> None:
        match event:
            case Window() | Context() | Scene():
                self.at = max(self.at or (0, 0), Resume(event.end_s, unix(event.end_time)))  # type: ignore[assignment]
                if isinstance(event, Context):
                    self.scene = event
                elif isinstance(event, Scene):
                    self.scene_start_s = event.end_s
            case EffectStart():
                self.effects[event.effect] = event
            case Effect():
                del self.effects[event.effect]

    def close(self, stream: str) -> list[Output]:
        events: list[Output] = []
        at_s, at_unix = self.at or (0.0, time.time())
        for start in self.effects.values():
            times = {"start_time": start.start_time, "end_time": iso(at_unix)}
            events.append(Effect(stream, start.effect, start.start_s, at_s, start.confidence, **times))  # type: ignore[arg-type]
        if at_s > (start_s := self.scene_start_s):
            scene = Scene(stream, start_s, at_s, self.scene.effects if self.scene else {}, (start_s + at_s) / 2)
            events.append(replace(scene, start_time=iso(at_unix - at_s + start_s), end_time=iso(at_unix)))
        self.effects, self.scene, self.scene_start_s = {}, None, at_s
        now = iso(time.time())
        return [*events, Activity(stream, at_s, False, now), Status(stream, at_s, False, "its machine was lost", now)]


@dataclass
class _Group:
    streams: list[Stream]
    worker: Any = None
    reply: Any = None
    due: float = 0.0


class Cluster:
    """`live.Streams` over Ray actors. A worker that dies or falls silent is replaced, and its streams go on."""

    def __init__(self, address: str, model: Model, config: Config) -> None:
        for stream in config.streams:
            if not is_url(stream.source):
                raise StreamsceneError(
                    f"{stream.name}: with --ray each source must be an address that every node can reach"
                )
            source_for(stream)
        count = min(len(config.streams), max(_connect(address), -(-len(config.streams) // STREAMS_PER_WORKER)))
        self._groups = [_Group(list(config.streams[n::count])) for n in range(count)]
        self._model, self._config = ray.put(model), config
        self._traces = {stream.name: _Trace() for stream in config.streams}
        self._stopping = threading.Event()
        self.failures: dict[str, str] = {}

    def start(self) -> None:
        for group in self._groups:
            self._launch(group)

    def _launch(self, group: _Group) -> None:
        resume = {stream.name: at for stream in group.streams if (at := self._traces[stream.name].at)}
        actor: Any = ray.remote(num_cpus=0.1, scheduling_strategy="SPREAD")(_Worker)
        group.worker = actor.remote(self._model, self._config, group.streams, resume)
        group.reply, group.due = group.worker.poll.remote(False), time.monotonic() + _PATIENCE_S

    def stop(self) -> None:
        self._stopping.set()

    @property
    def done(self) -> bool:
        return not self._groups

    def poll(self) -> list[Output]:
        ready = ray.wait([group.reply for group in self._groups], num_returns=len(self._groups), timeout=0.3)[0]
        out: list[Output] = []
        stopping, now = self._stopping.is_set(), time.monotonic()
        for group in list(self._groups):
            group.due = min(group.due, now + 1.0) if stopping else group.due
            if group.reply not in ready and now < group.due:
                continue
            try:
                events, done, failures = ray.get(group.reply, timeout=0)
            except ray.exceptions.RayError:
                ray.kill(group.worker)
                out += [event for stream in group.streams for event in self._traces[stream.name].close(stream.name)]
                self._groups.remove(group) if stopping else self._launch(group)
                continue
            for event in events:
                self._traces[event.stream].take(event)
            out += events
            self.failures |= failures
            if done:
                self._groups.remove(group)
            else:
                group.reply, group.due = group.worker.poll.remote(stopping), now + STALL_S
        return out
