"""Commands over MQTT: a plain value on one of a stream's `set` topics, or any command as JSON."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from functools import partial

import msgspec

from streamscene.control.commands import (
    Command,
    NameScene,
    SetClips,
    SetListening,
    SetMuted,
    SetThreshold,
    decode_command,
)
from streamscene.control.controller import Controller
from streamscene.errors import StreamsceneError, unknown
from streamscene.sinks.mqtt import leaves
from streamscene.sinks.mqtt.topics import Topics

log = logging.getLogger("streamscene")
_SETTERS = (leaves.setter("+"), leaves.setter("threshold/+"))  # below each stream's root
_MAX_PAYLOAD_BYTES = 1_000
_POSITIONS = {"on": True, "true": True, "1": True, "off": False, "false": False, "0": False}
_FROM_SETTINGS = "default"


class CommandTopics:
    def __init__(self, topics: Topics, controller: Controller, reply: Callable[[bytes], None]) -> None:
        """`reply` publishes what came of a command."""
        self._topics = topics
        self._controller = controller
        self._reply = reply
        self._streams: dict[str, str] = {}  # by root

    def subscriptions(self) -> list[str]:
        """The topics to listen to, under the names that the streams have now."""
        self._streams = {self._topics.root(stream): stream for stream in self._controller.state}
        return [self._topics.command, *(f"{root}/{setter}" for root in self._streams for setter in _SETTERS)]

    def take(self, topic: str, payload: bytes) -> None:
        if not payload:  # that is how a retained message is cleared
            return
        try:
            command = self._command(topic, payload)
        except StreamsceneError as refusal:
            self._refuse(topic, refusal)
            return
        if command is not None:
            sent = asyncio.wrap_future(self._controller.submit(command))
            sent.add_done_callback(partial(self._answer, topic))

    def _command(self, topic: str, payload: bytes) -> Command | None:
        if topic == self._topics.command:
            return decode_command(payload)
        depth = self._topics.command.count("/")  # every root has as many levels
        *root, setter = topic.split("/", depth)
        stream = self._streams.get("/".join(root))
        if stream is None or not setter.endswith(leaves.setter("")):
            return None
        controls = self._controller.state.get(stream)
        effects = controls.thresholds if controls else ()
        return _command_in(stream, setter.removesuffix(leaves.setter("")), payload, effects)

    def _answer(self, topic: str, sent: asyncio.Future[str]) -> None:
        if refusal := sent.exception():
            self._refuse(topic, refusal)
        else:
            self._reply(msgspec.json.encode({"topic": topic, "ok": True, "message": sent.result()}))

    def _refuse(self, topic: str, refusal: BaseException) -> None:
        log.warning("MQTT %s: %s", topic, refusal)
        self._reply(msgspec.json.encode({"topic": topic, "ok": False, "message": str(refusal)}))


def _command_in(stream: str, leaf: str, payload: bytes, effects: Iterable[str]) -> Command:
    """`leaf` is the state that is to be set. Raises StreamsceneError if the message is no command."""
    text = _text(payload)
    match leaf:
        case leaves.LISTENING:
            return SetListening(stream, _position(text))
        case leaves.CLIPS:
            return SetClips(stream, _position(text))
        case leaves.MUTE:
            return SetMuted(stream, _position(text))
        case leaves.CATEGORY:
            return NameScene(stream, text)
    kind, _, name = leaf.partition("/")
    if kind != "threshold":
        raise unknown("command topic", leaf, [leaves.LISTENING, leaves.CLIPS, leaves.MUTE, leaves.CATEGORY])
    effect = next((effect for effect in effects if leaves.threshold(effect) == leaf), name)
    return SetThreshold(stream, effect, _threshold(text))


def _text(payload: bytes) -> str:
    if len(payload) > _MAX_PAYLOAD_BYTES:
        raise StreamsceneError(f"the payload has over {_MAX_PAYLOAD_BYTES} bytes")
    try:
        return payload.decode("utf-8-sig").strip()
    except UnicodeError:
        raise StreamsceneError("the payload is not UTF-8") from None


def _position(text: str) -> bool:
    if text.lower() not in _POSITIONS:
        raise StreamsceneError(f"send ON or OFF, not {text!r}")
    return _POSITIONS[text.lower()]


def _threshold(text: str) -> float | None:
    if text.lower() == _FROM_SETTINGS:
        return None
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise StreamsceneError(f"send a number such as 0.8, or {_FROM_SETTINGS}, not {text!r}") from None
