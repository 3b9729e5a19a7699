"""The MQTT topic tree, and Home Assistant's view of it. docs/mqtt.md lists every topic."""

import math
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from streamscene import __version__, events
from streamscene.config import Mqtt
from streamscene.events import Event, to_json
from streamscene.files import slug

LEVEL_EVERY_S = 10.0
LEVEL_STEP_DB = 2  # a smaller change is not worth a row in anyone's database
UNKNOWN = b"None"  # what Home Assistant reads as "unknown"


class Message(NamedTuple):
    topic: str
    payload: bytes
    retain: bool  # state is retained, events are not


def _switch(on: bool) -> bytes:
    return b"ON" if on else b"OFF"


class Topics:
    """Turns events into messages, and keeps the present `state` of every retained topic."""

    def __init__(self, settings: Mqtt, effects: Mapping[str, Sequence[str]]) -> None:
        """`effects` holds, for each stream, those that it can report."""
        self._settings, self._effects = settings, effects
        self._roots = {stream: f"{settings.prefix}/{slug(stream)}" for stream in effects}
        self._own = f"{settings.prefix}/{settings.instance or slug(next(iter(effects)))}"
        self.process = f"{self._own}/process"
        self._levels: dict[str, tuple[float, int, float]] = {}  # stream: since when, windows, summed power
        self.state: dict[str, bytes] = {}
        for stream, root in self._roots.items():
            if settings.discovery:
                self.state[f"{settings.discovery_prefix}/device/{_id(root)}/config"] = self._discovery(stream)
            switches = [*(f"effect/{slug(effect)}" for effect in effects[stream]), "activity", "dead_air"]
            self.state |= {f"{root}/{leaf}": b"OFF" for leaf in switches}
            self.state |= {f"{root}/category": UNKNOWN, f"{root}/scene": b"{}", f"{root}/status": b"offline"}

    def messages(self, event: Event) -> Iterator[Message]:
        if isinstance(event, events.Category | events.EffectGroups):
            yield Message(f"{self._own}/categories", to_json(event), False)
            return
        root = self._roots[event.stream]
        for leaf, payload in self._changes(event).items():
            if self.state.get(topic := f"{root}/{leaf}") != payload:
                self.state[topic] = payload
                yield Message(topic, payload, True)
        if not isinstance(event, events.Window):
            yield Message(f"{root}/event", to_json(event), False)

    def _changes(self, event: events.StreamEvent) -> dict[str, bytes]:
        match event:
            case events.Window():
                return self._level(event)
            case events.EffectStart() | events.Effect():
                return {f"effect/{slug(event.effect)}": _switch(isinstance(event, events.EffectStart))}
            case events.Context():
                return {"category": (event.category_name or "").encode(), "scene": to_json(event)}
            case events.Activity() | events.DeadAir():
                return {event.type: _switch(event.on)}
            case events.Title():
                return {"title": event.title[:255].encode()}
            case events.Status(online=True):
                return {"status": b"online"}
            case events.Status():
                return {"status": b"offline", "category": UNKNOWN, "scene": b"{}"}
        return {}

    def _level(self, window: events.Window) -> dict[str, bytes]:
        since_s, count, power = self._levels.get(window.stream, (-LEVEL_EVERY_S, 0, 0.0))
        count, power = count + 1, power + 10 ** (window.level_db / 10)
        if window.start_s - since_s < LEVEL_EVERY_S:
            self._levels[window.stream] = since_s, count, power
            return {}
        self._levels[window.stream] = window.start_s, 0, 0.0
        level_db, told = round(10 * math.log10(power / count)), self.state.get(f"{self._roots[window.stream]}/level")
        return {"level": b"%d" % level_db} if told is None or abs(level_db - int(told)) >= LEVEL_STEP_DB else {}

    def _discovery(self, stream: str) -> bytes:
        root = self._roots[stream]
        sound = {"platform": "binary_sensor", "device_class": "sound"}
        entities: dict[str, dict[str, Any]] = {
            **{f"effect/{slug(e)}": sound | {"name": e.replace("_", " ").capitalize()} for e in self._effects[stream]},
            "activity": sound | {"name": "Activity"},
            "dead_air": {"platform": "binary_sensor", "device_class": "problem", "name": "Dead air"},
            "category": {"platform": "sensor", "name": "Context", "json_attributes_topic": f"{root}/scene"},
            "level": {
                "platform": "sensor",
                "name": "Level",
                "unit_of_measurement": "dBFS",
                "state_class": "measurement",
            },
        }
        return msgspec.json.encode(
            {
                "device": {"identifiers": [_id(root)], "name": stream, "model": "streamscene"},
                "origin": {"name": "streamscene", "sw_version": __version__},
                "availability": [{"topic": self.process}, {"topic": f"{root}/status"}],
                "availability_mode": "all",
                "components": {
                    _id(leaf): entity | {"unique_id": _id(f"{root}/{leaf}"), "state_topic": f"{root}/{leaf}"}
                    for leaf, entity in entities.items()
                },
            }
        )


def _id(topic: str) -> str:
    """Letters, digits and underscores, different for each topic and the same after a restart."""
    return f"{re.sub(r'[^a-zA-Z0-9]', '_', topic)}_{zlib.crc32(topic.encode()):08x}"
