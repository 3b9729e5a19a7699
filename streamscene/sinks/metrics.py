"""A Prometheus endpoint."""

import asyncio
import socket
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from socketserver import ThreadingTCPServer

from prometheus_client import CollectorRegistry, Counter, Gauge, MetricsHandler, disable_created_metrics
from prometheus_client.core import CounterMetricFamily
from prometheus_client.registry import Collector

from streamscene import events
from streamscene.config import Metrics
from streamscene.features import HOP_S
from streamscene.net.serving import listening_socket
from streamscene.sinks.base import Batch, Sink
from streamscene.sinks.dead_air import DeadAirSensor
from streamscene.sinks.faults import OpenFaults
from streamscene.sound import Sound

CLIENT_TIMEOUT_S = 5  # a silent client holds its thread no longer than this
_STOP_POLL_S = 0.25  # how long the server may take to notice the end


class _Server(ThreadingTCPServer):
    """Unlike `start_http_server`, it gives up on silent clients, and prints nothing over the dashboard."""

    daemon_threads = True

    def __init__(self, listening: socket.socket, own_registry: CollectorRegistry) -> None:
        class Handler(MetricsHandler):
            registry = own_registry
            timeout = CLIENT_TIMEOUT_S

        super().__init__(listening.getsockname(), Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listening

    def handle_error(self, request: object, client_address: object) -> None:
        """A client that hangs up is no news."""


class _DroppedMessages(Collector):
    """Each sink keeps its own count, which is read when the page is asked for."""

    def __init__(self, sinks: Callable[[], Sequence[Sink]]) -> None:
        self._sinks = sinks

    def collect(self) -> Iterator[CounterMetricFamily]:
        dropped = CounterMetricFamily(
            "streamscene_dropped_messages_total", "Messages that a sink gave up on", labels=["sink"]
        )
        for sink in self._sinks():
            if not isinstance(sink, MetricsSink):
                dropped.add_metric([type(sink).__name__], sink.dropped)
        yield dropped


class MetricsSink(Sink):
    needs_windows = True

    def __init__(
        self, settings: Metrics, effects: Mapping[str, Sequence[str]], sinks: Callable[[], Sequence[Sink]]
    ) -> None:
        """`effects` holds, for each stream, those that it can report. `sinks` gives those that may drop messages."""
        super().__init__()
        disable_created_metrics()  # type: ignore[no-untyped-call]
        registry = CollectorRegistry()

        def gauge(name: str, meaning: str, *more_labels: str) -> Gauge:
            return Gauge(name, meaning, ["stream", *more_labels], namespace="streamscene", registry=registry)

        def counter(name: str, meaning: str, *more_labels: str) -> Counter:
            return Counter(name, meaning, ["stream", *more_labels], namespace="streamscene", registry=registry)

        self._online = gauge("online", "1 while samples arrive")
        self._level_dbfs = gauge("level_dbfs", "The level of the last window")
        self._effect_on = gauge("effect_on", "1 while an effect sounds", "effect")
        self._dead_air = gauge("dead_air", "1 during dead air")
        self._fault = gauge("fault", "1 during a fault", "fault")
        self._loudness_lufs = gauge("loudness_lufs", "The loudness of the last scene")
        self._audio_s = counter("audio_seconds_total", "Audio that was analysed")
        self._lost_s = counter("lost_seconds_total", "Audio that was lost")
        self._effects = counter("effects_total", "Effects that have started", "effect")
        self._scenes = counter("scenes_total", "Scenes that have ended")
        self._matches = counter("matches_total", "Airings of watched clips that have begun", "clip")
        registry.register(_DroppedMessages(sinks))
        # Each series reads 0 from the start: Prometheus sees no increase in one that first appears at 1.
        for stream, own_effects in effects.items():
            for metric in (self._online, self._audio_s, self._lost_s, self._scenes):
                metric.labels(stream)
            for effect in own_effects:
                self._effect_on.labels(stream, effect)
                self._effects.labels(stream, effect)
            for kind in events.FaultKind:
                self._fault.labels(stream, kind)
        self._faults = {stream: OpenFaults() for stream in effects}
        self._dead_air_sensors = {stream: DeadAirSensor() for stream in effects}
        for stream, sensor in self._dead_air_sensors.items():
            self._dead_air.labels(stream).set_function(partial(getattr, sensor, "on"))
        self._server = _Server(listening_socket(settings.host, settings.port, "metrics"), registry)

    def catch_up(self, present: Sequence[events.StreamEvent]) -> None:
        self.take(present)

    def take(self, batch: Batch) -> None:
        for event in batch:
            if isinstance(event, Sound | events.Category | events.EffectGroups):
                continue
            self._dead_air_sensors[event.stream].take(event)
            match event:
                case events.Window():
                    self._level_dbfs.labels(event.stream).set(event.level_db)
                    self._audio_s.labels(event.stream).inc(HOP_S)
                case events.EffectStart(muted=False):
                    self._effect_on.labels(event.stream, event.effect).set(1)
                    self._effects.labels(event.stream, event.effect).inc()
                case events.Effect():
                    self._effect_on.labels(event.stream, event.effect).set(0)
                case events.Scene() if event.effects:  # one without any was not heard
                    self._scenes.labels(event.stream).inc()
                    if event.loudness_lufs is not None:
                        self._loudness_lufs.labels(event.stream).set(event.loudness_lufs)
                case events.FaultStart() | events.Fault():
                    faults = self._faults[event.stream]
                    faults.take(event)
                    self._fault.labels(event.stream, event.fault).set(faults.has(event.fault))
                case events.Gap() if event.end_s > event.start_s:
                    self._lost_s.labels(event.stream).inc(event.end_s - event.start_s)
                case events.MatchStart():
                    self._matches.labels(event.stream, event.clip).inc()
                case events.Status():
                    self._online.labels(event.stream).set(event.online)
                    if not event.online:
                        self._level_dbfs.labels(event.stream)  # older clients remove only a series that exists
                        self._level_dbfs.remove(event.stream)

    async def run(self) -> None:
        with self._server as server:
            threading.Thread(target=server.serve_forever, args=[_STOP_POLL_S], name="metrics", daemon=True).start()
            try:
                await self.finished.wait()
            finally:
                await asyncio.to_thread(server.shutdown)
