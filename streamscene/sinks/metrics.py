"""A Prometheus endpoint."""

import asyncio
import socket
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress

from streamscene import events
from streamscene.config import Metrics
from streamscene.errors import StreamsceneError
from streamscene.features import HOP_S
from streamscene.sinks.base import Batch, Sink

_HELP = {
    "online": "1 while samples arrive",
    "level_dbfs": "The level of the last window",
    "effect_on": "1 while an effect sounds",
    "dead_air": "1 during dead air",
    "audio_seconds_total": "Audio that was analysed",
    "lost_seconds_total": "Audio that was lost",
    "effects_total": "Effects that have started",
    "scenes_total": "Scenes that have ended",
    "dropped_messages_total": "Messages that a sink gave up on",
}


def _labels(**values: str) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})
    return ",".join(f'{name}="{value.translate(escapes)}"' for name, value in values.items())


class MetricsSink(Sink):
    needs_windows = True

    def __init__(self, settings: Metrics, streams: Sequence[str], sinks: Sequence[Sink]) -> None:
        super().__init__()
        try:
            family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
            self._socket = socket.create_server((settings.host, settings.port), family=family)
        except OSError as error:
            raise StreamsceneError(f"cannot serve metrics: {error.strerror}; give another port or host") from None
        self._sinks, self._streams = sinks, {stream: _labels(stream=stream) for stream in streams}
        self._values: dict[str, dict[str, float]] = {name: defaultdict(float) for name in _HELP}
        for name in ("online", "dead_air", "audio_seconds_total", "lost_seconds_total", "scenes_total"):
            self._values[name].update(dict.fromkeys(self._streams.values(), 0))

    def take(self, batch: Batch) -> None:
        values = self._values
        for event in batch:
            stream = self._streams.get(getattr(event, "stream", ""), "")
            match event:
                case events.Window():
                    values["level_dbfs"][stream] = event.level_db
                    values["audio_seconds_total"][stream] += HOP_S
                case events.EffectStart() | events.Effect():
                    labels, on = _labels(stream=event.stream, effect=event.effect), event.type == "effect_start"
                    values["effect_on"][labels] = on
                    values["effects_total"][labels] += on
                case events.Scene():
                    values["scenes_total"][stream] += bool(event.effects)
                case events.Gap():
                    values["lost_seconds_total"][stream] += event.end_s - event.start_s
                case events.Status():
                    values["online"][stream] = event.online
                case events.DeadAir():
                    values["dead_air"][stream] = event.on

    def _page(self) -> bytes:
        for sink in self._sinks:
            self._values["dropped_messages_total"][_labels(sink=type(sink).__name__)] = sink.dropped
        lines = []
        for name, text in _HELP.items():
            kind = "counter" if name.endswith("_total") else "gauge"
            lines += [f"# HELP streamscene_{name} {text}", f"# TYPE streamscene_{name} {kind}"]
            lines += [f"streamscene_{name}{{{labels}}} {value:.12g}" for labels, value in self._values[name].items()]
        return "\n".join([*lines, ""]).encode()

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, asyncio.LimitOverrunError):
            async with asyncio.timeout(5):
                found = (await reader.readuntil(b"\r\n\r\n")).startswith(
                    (b"GET /metrics ", b"GET /metrics?", b"GET / ")
                )
                status, body = (b"200 OK", self._page()) if found else (b"404 Not Found", b"see /metrics\n")
                writer.write(
                    b"HTTP/1.1 %s\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
                    b"Content-Length: %d\r\nConnection: close\r\n\r\n%s" % (status, len(body), body)
                )
                await writer.drain()

    async def run(self) -> None:
        with closing(await asyncio.start_server(self._answer, sock=self._socket)):
            await self.finished.wait()
