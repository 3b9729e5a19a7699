"""The MQTT topic tree. docs/mqtt.md lists every topic.

Each stream has a *root* topic, and a *leaf* is the part of a topic below that.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from streamscene import events
from streamscene.config import Mqtt
from streamscene.events import Event, to_json
from streamscene.files import slug
from streamscene.sinks.dead_air import DeadAirSensor
from streamscene.sinks.mqtt.discovery import discovery_payload, discovery_topic

LEVEL_EVERY_S = 10.0
LEVEL_STEP_DB = 2  # a smaller change is not worth a row in anyone's database
MAX_STATE_CHARACTERS = 255  # Home Assistant takes no longer state
ONLINE = b"online"
OFFLINE = b"offline"
UNKNOWN = b"None"  # what Home Assistant reads as "unknown"
_WHILE_OFFLINE = {"status": OFFLINE, "category": UNKNOWN, "scene": b"{}"}


class Message(NamedTuple):
    """Its topic is settled only when it is sent, since its stream's name on the broker may change until then."""

    stream: str | None  # None for what concerns the whole process
    leaf: str
    payload: bytes
    retain: bool  # state is retained, events are not


def _switch(on: bool) -> bytes:
    return b"ON" if on else b"OFF"


def _effect_leaf(effect: str) -> str:
    return f"effect/{slug(effect)}"


def _first_payloads(effects: Sequence[str]) -> dict[str, bytes]:
    """A stream's state before it is online, by leaf."""
    payloads = dict.fromkeys([*map(_effect_leaf, effects), "activity", "dead_air"], _switch(on=False))
    for leaf in ("category", "scene", "status"):  # last the status, which makes the sensors available
        payloads[leaf] = _WHILE_OFFLINE[leaf]
    return payloads


class _LevelMeter:
    """One stream's level: the mean power of its windows over each LEVEL_EVERY_S."""

    def __init__(self) -> None:
        self._since_s = -LEVEL_EVERY_S  # so that the first window gives a level
        self._windows = 0
        self._summed_power = 0.0
        self._told_db: int | None = None

    def add(self, window: events.Window) -> int | None:
        """The level in dBFS, if one is due and differs enough from the last."""
        self._windows += 1
        self._summed_power += 10 ** (window.level_db / 10)
        if window.start_s - self._since_s < LEVEL_EVERY_S:
            return None
        level_db = round(10 * math.log10(self._summed_power / self._windows))
        self._since_s = window.start_s
        self._windows = 0
        self._summed_power = 0.0
        if self._told_db is not None and abs(level_db - self._told_db) < LEVEL_STEP_DB:
            return None
        self._told_db = level_db
        return level_db


class Topics:
    """Turns events into messages, and keeps the present `state` of every retained topic."""

    def __init__(self, settings: Mqtt, effects: Mapping[str, Sequence[str]], names: Mapping[str, str]) -> None:
        """Both are by stream: the effects that it can report, and its name on the broker, which may change."""
        self.home_assistant = f"{settings.discovery_prefix}/status"  # where it says that it has started
        self._settings = settings
        self._effects = effects
        self._names = names
        self._meters = {stream: _LevelMeter() for stream in effects}
        self._dead_air = {stream: DeadAirSensor() for stream in effects}
        self._payloads = {stream: _first_payloads(own) for stream, own in effects.items()}  # by stream and leaf

    @property
    def process(self) -> str:
        return f"{self._root(None)}/process"

    def owner(self, stream: str) -> str:
        return f"{self._root(stream)}/owner"

    def topic(self, message: Message) -> str:
        return f"{self._root(message.stream)}/{message.leaf}"

    def _root(self, stream: str | None) -> str:
        if stream is None:
            level = self._settings.instance or slug(next(iter(self._names.values())))
        else:
            level = slug(self._names[stream])
        return f"{self._settings.prefix}/{level}"

    def state(self) -> dict[str, bytes]:
        """The present payload of every retained topic."""
        state = {}
        for stream, payloads in self._payloads.items():
            root = self._root(stream)
            if self._settings.discovery:
                state[discovery_topic(self._settings.discovery_prefix, root)] = discovery_payload(
                    stream=self._names[stream],
                    root=root,
                    process_topic=self.process,
                    effect_leaves={effect: _effect_leaf(effect) for effect in self._effects[stream]},
                )
            for leaf, payload in payloads.items():
                state[f"{root}/{leaf}"] = payload
        return state

    def messages(self, event: Event) -> Iterator[Message]:
        if isinstance(event, events.Category | events.EffectGroups):
            yield Message(None, "categories", to_json(event), retain=False)
            return
        dead_air = self._dead_air[event.stream]
        dead_air.take(event)
        payloads = self._payloads[event.stream]
        for leaf, payload in {"dead_air": _switch(dead_air.on), **self._state_after(event)}.items():
            if payloads.get(leaf) != payload:
                payloads[leaf] = payload
                yield Message(event.stream, leaf, payload, retain=True)
        if not isinstance(event, events.Window):
            yield Message(event.stream, "event", to_json(event), retain=False)

    def _state_after(self, event: events.StreamEvent) -> Mapping[str, bytes]:
        """The payloads that the event sets, by leaf."""
        match event:
            case events.Window():
                level_db = self._meters[event.stream].add(event)
                if level_db is not None:
                    return {"level": str(level_db).encode()}
            case events.EffectStart(muted=False):
                return {_effect_leaf(event.effect): _switch(on=True)}
            case events.Effect():
                return {_effect_leaf(event.effect): _switch(on=False)}
            case events.Context():
                return {"category": (event.category_name or "").encode(), "scene": to_json(event)}
            case events.Activity():
                return {"activity": _switch(event.on)}
            case events.Title():
                return {"title": event.title[:MAX_STATE_CHARACTERS].encode()}
            case events.Status(online=True):
                return {"status": ONLINE}
            case events.Status():
                return _WHILE_OFFLINE
        return {}
