"""The MQTT topic tree. docs/mqtt.md lists every topic.

Each stream has a *root* topic, and a *leaf* is the part of a topic below that.
"""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import msgspec

from streamscene import events
from streamscene.config import Mqtt
from streamscene.control.switchboard import Switchboard
from streamscene.events import Event, to_json
from streamscene.files import slug
from streamscene.sinks.dead_air import DeadAirSensor
from streamscene.sinks.faults import OpenFaults
from streamscene.sinks.mqtt import discovery, leaves
from streamscene.sinks.mqtt.entities import Entities, sound_types

LEVEL_EVERY_S = 10.0
LEVEL_STEP_DB = 2  # a smaller change is not worth a row in anyone's database
MAX_STATE_CHARACTERS = 255  # Home Assistant takes no longer state
ONLINE = b"online"
OFFLINE = b"offline"
UNKNOWN = b"None"  # what Home Assistant reads as "unknown"
_WHILE_OFFLINE = {"status": OFFLINE, leaves.CATEGORY: UNKNOWN, "scene": b"{}"}


class Message(NamedTuple):
    """Its topic is settled only when it is sent, since its stream's name on the broker may change until then."""

    stream: str | None  # None for what concerns the whole process
    leaf: str
    payload: bytes
    retain: bool  # state is retained, events are not


def _switch(on: bool) -> bytes:
    return b"ON" if on else b"OFF"


def _first_payloads(controls: events.Controls) -> dict[str, bytes]:
    """A stream's state before it is online, by leaf."""
    sensors = [*map(leaves.effect, controls.thresholds), "activity", "dead_air", *map(leaves.fault, events.FaultKind)]
    return dict.fromkeys(sensors, _switch(on=False)) | _positions(controls) | _WHILE_OFFLINE


def _positions(controls: events.Controls) -> dict[str, bytes]:
    positions = {leaves.LISTENING: _switch(controls.listening), leaves.MUTE: _switch(controls.muted)}
    if controls.clips is not None:
        positions[leaves.CLIPS] = _switch(controls.clips)
    for effect, threshold in controls.thresholds.items():
        positions[leaves.threshold(effect)] = f"{threshold:.4g}".encode()
    return positions


def _with_event_type(event: events.EffectStart | events.Clip) -> bytes:
    """The event as Home Assistant's `event` entities take it."""
    return msgspec.json.encode({"event_type": event.effect, **msgspec.to_builtins(event)})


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

    def __init__(self, settings: Mqtt, switchboard: Switchboard, names: Mapping[str, str]) -> None:
        """`names` holds each stream's name on the broker, which may change."""
        self.home_assistant = f"{settings.discovery_prefix}/status"  # where it says that it has started
        self.layout_changed = False  # a stream has gained or lost topics or entities since `state` was asked for
        self._settings = settings
        self._switchboard = switchboard
        self._names = names
        self._controls = dict(switchboard.state)
        self._streams = {stream.name: stream for stream in switchboard.config.streams}
        self._airing: dict[str, dict[str, bytes]] = {}  # by stream and clip
        self._meters = {stream: _LevelMeter() for stream in names}
        self._dead_air = {stream: DeadAirSensor() for stream in names}
        self._faults = {stream: OpenFaults() for stream in names}
        self._payloads = {stream: _first_payloads(self._controls[stream]) for stream in names}  # by stream and leaf
        self._told: dict[str, dict[str, discovery.Told]] = {}  # by discovery topic: what the broker holds there

    @property
    def process(self) -> str:
        return f"{self.root(None)}/process"

    def owner(self, stream: str) -> str:
        return f"{self.root(stream)}/owner"

    @property
    def command(self) -> str:
        return f"{self.root(None)}/command"

    def discovery(self, stream: str) -> str:
        return discovery.discovery_topic(self._settings.discovery_prefix, self.root(stream))

    def topic(self, message: Message) -> str:
        return f"{self.root(message.stream)}/{message.leaf}"

    def root(self, stream: str | None) -> str:
        if stream is None:
            level = self._settings.instance or slug(next(iter(self._names.values())))
        else:
            level = slug(self._names[stream])
        return f"{self._settings.prefix}/{level}"

    def note_discovery(self, topic: str, payload: bytes) -> None:
        """Take note of what a discovery topic holds, so that entities which are no more can be removed."""
        self._told[topic] = discovery.told_in(payload)

    def state(self) -> list[tuple[str, bytes]]:
        """Every retained topic with its present payload, in the order in which to send them."""
        self.layout_changed = False
        state = []
        for stream, payloads in self._payloads.items():
            if self._settings.discovery:
                state += self._discovery_messages(stream)
            for leaf in sorted(payloads, key="status".__eq__):  # last the status, which makes the sensors available
                state.append((f"{self.root(stream)}/{leaf}", payloads[leaf]))
        return state

    def _discovery_messages(self, stream: str) -> list[tuple[str, bytes]]:
        root, topic = self.root(stream), self.discovery(stream)
        described = Entities(root, self.process, self._streams[stream], self._controls[stream], self._switchboard.model)
        entities = described.sensors() | (described.controls() if self._settings.commands else {})
        device = discovery.device(stream=self._names[stream], root=root, process_topic=self.process, entities=entities)
        messages = []
        if outdated := discovery.outdated(self._told.get(topic, {}), device["components"]):
            messages.append((topic, msgspec.json.encode(discovery.removing(device, outdated))))
            left_behind = {entity.state_topic for entity in outdated.values()}
            messages += [(each, b"") for each in sorted(left_behind) if self._is_disused(stream, each)]
        payload = msgspec.json.encode(device)
        self.note_discovery(topic, payload)
        return [*messages, (topic, payload)]

    def _is_disused(self, stream: str, topic: str) -> bool:
        """Whether this is a topic of the stream's that has no state any more."""
        leaf = topic.removeprefix(f"{self.root(stream)}/")
        is_ours = leaf != topic and all(level == slug(level) for level in leaf.split("/"))
        return is_ours and leaf not in self._payloads[stream]

    def messages(self, event: Event) -> Iterator[Message]:
        if isinstance(event, events.Category | events.EffectGroups):
            yield Message(None, "categories", to_json(event), retain=False)
            return
        yield from self.note_state(event)
        if not isinstance(event, events.Window):
            yield Message(event.stream, "event", to_json(event), retain=False)
        if isinstance(event, events.EffectStart) and self._is_sound(event):
            yield Message(event.stream, leaves.SOUND, _with_event_type(event), retain=False)
        elif isinstance(event, events.Clip):
            yield Message(event.stream, leaves.CLIP, _with_event_type(event), retain=False)

    def note_state(self, event: events.StreamEvent) -> list[Message]:
        """Bring the state up to date with an event, and give the messages for what has changed."""
        changes = []
        if isinstance(event, events.Controls):
            self._follow_controls(event)
        dead_air = self._dead_air[event.stream]
        dead_air.take(event)
        payloads = self._payloads[event.stream]
        for leaf, payload in {"dead_air": _switch(dead_air.on), **self._state_after(event)}.items():
            if payloads.get(leaf) != payload:
                payloads[leaf] = payload
                changes.append(Message(event.stream, leaf, payload, retain=True))
        return changes

    def _follow_controls(self, controls: events.Controls) -> None:
        """After a reload or a lesson, the stream may have other effects, and so other topics."""
        stream = controls.stream
        before, after = _first_payloads(self._controls[stream]), _first_payloads(controls)
        settings = self._switchboard.settings_of(stream) or self._streams[stream]
        if before.keys() != after.keys() or settings != self._streams[stream]:
            self.layout_changed = True
        self._controls[stream] = controls
        self._streams[stream] = settings
        payloads = self._payloads[stream]
        for leaf in after.keys() - before.keys():
            payloads[leaf] = after[leaf]
        for leaf in before.keys() - after.keys():
            payloads[leaf] = b""  # which clears a retained topic

    def _is_sound(self, start: events.EffectStart) -> bool:
        effects = self._controls[start.stream].thresholds
        return not start.muted and start.effect in sound_types(effects, self._streams[start.stream])

    def _airing_state(self, event: events.MatchStart | events.Match) -> Mapping[str, bytes]:
        """Of the clips that are on air, the one that began last."""
        airing = self._airing.setdefault(event.stream, {})
        if isinstance(event, events.MatchStart):
            airing[event.clip] = event.clip[:MAX_STATE_CHARACTERS].encode()
        else:
            airing.pop(event.clip, None)
        return {leaves.AIRING: next(reversed(airing.values()), UNKNOWN)}

    def _effect_state(self, event: events.EffectStart | events.Effect) -> dict[str, bytes]:
        if event.muted or event.effect not in self._controls[event.stream].thresholds:
            return {}
        state = {leaves.effect(event.effect): _switch(on=isinstance(event, events.EffectStart))}
        if isinstance(event, events.EffectStart) and self._is_sound(event) and not event.child:
            state[leaves.LAST_SOUND] = event.effect.encode()
            state[leaves.LAST_SOUND_EVENT] = to_json(event)
        return state

    def _state_after(self, event: events.StreamEvent) -> Mapping[str, bytes]:
        """The payloads that the event sets, by leaf."""
        match event:
            case events.Window():
                level_db = self._meters[event.stream].add(event)
                if level_db is not None:
                    return {"level": str(level_db).encode()}
            case events.EffectStart() | events.Effect():
                return self._effect_state(event)
            case events.Controls():
                return _positions(event)
            case events.Context():
                return {leaves.CATEGORY: (event.category_name or "").encode(), "scene": to_json(event)}
            case events.Activity():
                return {"activity": _switch(event.on)}
            case events.MatchStart() | events.Match():
                return self._airing_state(event)
            case events.FaultStart() | events.Fault():
                faults = self._faults[event.stream]
                faults.take(event)
                return {leaves.fault(event.fault): _switch(faults.has(event.fault))}
            case events.Scene() if event.loudness_lufs is not None:
                return {"loudness": f"{event.loudness_lufs:.1f}".encode()}
            case events.Title():
                return {"title": event.title[:MAX_STATE_CHARACTERS].encode()}
            case events.Status(online=True):
                return {"status": ONLINE}
            case events.Status():
                return _WHILE_OFFLINE
        return {}
