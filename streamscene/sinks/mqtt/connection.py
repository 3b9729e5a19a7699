"""The connection to an MQTT broker, which may be down, frozen or new at any time."""

import asyncio
import logging
import socket
import uuid
from collections import deque
from collections.abc import Iterable, Sequence
from enum import Enum, auto

import aiomqtt
import msgspec
from aiomqtt.exceptions import MqttConnectError

from streamscene.config import Mqtt
from streamscene.control.controller import Controller
from streamscene.errors import unknown
from streamscene.events import StreamEvent
from streamscene.net import http
from streamscene.net.address import parse_address
from streamscene.net.backoff import Backoff
from streamscene.sinks.base import Batch, Sink
from streamscene.sinks.mqtt.commands import CommandTopics
from streamscene.sinks.mqtt.names import Claim, Names
from streamscene.sinks.mqtt.topics import OFFLINE, ONLINE, Message, Topics
from streamscene.sound import Sound

log = logging.getLogger("streamscene")
MAX_QUEUED = 10_000  # when the queue is full, the oldest message is dropped and counted
PORTS = {"mqtt": 1883, "mqtts": 8883}
_KEEPALIVE_S = 8  # a broker gives up after one and a half times this, and then sends the will
_LONGEST_WAIT_S = 5.0
_MAX_INCOMING = 1_000  # claims, announcements and commands; any more than this are dropped
_OBJECTION_S = 1.0  # what the maker of a claim that is found on the broker is given to stand up for it
_HEARING_S = 0.005  # for messages that have arrived to be looked at
_REFUSED_LOGIN = (134, 135)  # "bad user name or password" and "not authorised", as paho gives a broker's answer
_AT_MOST_ONCE = 0  # the QoS of state, which is sent whole after each break anyway
_AT_LEAST_ONCE = 1


class _Link(Enum):
    """DOWN -> CLAIMING -> STALE -> CURRENT. A lost connection leads to DOWN, and lost state back to STALE."""

    DOWN = auto()  # events are queued, but no state: it would be out of date by the time it was sent
    CLAIMING = auto()  # connected, but the streams' names may yet turn out to be another process's
    STALE = auto()  # connected, but the broker or Home Assistant may lack some of the state
    CURRENT = auto()  # all state has been sent, or is in the queue


class MqttSink(Sink):
    needs_windows = True

    def __init__(self, settings: Mqtt, controller: Controller) -> None:
        super().__init__()
        url = settings.url if "://" in settings.url else f"mqtt://{settings.url}"
        self._address = parse_address(url, settings.username, settings.password_env)
        if self._address.scheme not in PORTS:
            raise unknown("MQTT scheme", self._address.scheme, PORTS)
        secure = self._address.scheme == "mqtts" or bool(settings.ca_file)
        self._tls = http.tls_context(settings.ca_file) if secure else None
        self._port = self._address.port or PORTS["mqtts" if secure else "mqtt"]
        self._identifier = f"streamscene-{uuid.uuid4().hex[:11]}"  # 23 characters, the most that every broker takes
        place = f"{self._address.host}:{self._port}/{settings.prefix}"
        self._names = Names(controller.state, place, controller.switchboard.config.data_dir)
        self._topics = Topics(settings, controller.switchboard, self._names.by_stream)
        self._commands = CommandTopics(self._topics, controller, self._reply) if settings.commands else None
        self._discovery = settings.discovery
        self._found_claim = False  # another process had left one on the broker
        self._stronger_claims: dict[str, Claim] = {}  # by the stream that must give way
        self._queue: deque[Message] = deque()
        self._link = _Link.DOWN

    def catch_up(self, present: Sequence[StreamEvent]) -> None:
        for event in present:
            self._topics.note_state(event)

    def take(self, batch: Batch) -> None:
        for event in batch:
            if isinstance(event, Sound):
                continue
            for message in self._topics.messages(event):
                if self._link is not _Link.DOWN or not message.retain:
                    self._queue.append(message)
        self._drop_overflow()
        if self._topics.layout_changed:
            self._go_stale()
        if self._queue:
            self.wake.set()

    def _reply(self, payload: bytes) -> None:
        self._queue.append(Message(None, "reply", payload, retain=False))
        self._drop_overflow()
        self.wake.set()

    def _drop_overflow(self) -> None:
        while len(self._queue) > MAX_QUEUED:
            message = self._queue.popleft()
            self.dropped += 1
            if message.retain:
                self._go_stale()

    def _go_stale(self) -> None:
        if self._link is _Link.CURRENT:
            self._link = _Link.STALE
            self.wake.set()

    async def run(self) -> None:
        backoff = Backoff(_LONGEST_WAIT_S)
        problem = ""  # why the broker is out of reach, so that each reason is told only once
        while True:
            try:
                async with self._client() as client:
                    if problem:
                        log.warning("MQTT broker %s is back; %d messages dropped so far", self._address, self.dropped)
                    backoff.reset()
                    problem = ""
                    await self._serve(client)
                if not self._stronger_claims:
                    return
            except aiomqtt.MqttError as error:
                reason = _reason(error)
                if reason != problem:
                    log.warning("MQTT broker %s: %s; trying again", self._address, reason)
                problem = reason
            self._link = _Link.DOWN
            if self._stronger_claims:
                self._give_way()  # it takes a new connection, since the will's topic may change
            elif self.finished.is_set():
                return
            else:
                await self.pause(backoff.next_wait_s())  # the end cuts this short, for one last try

    def _give_way(self) -> None:
        for stream, rival in self._stronger_claims.items():
            self._names.give_way(stream, rival)
        self._stronger_claims.clear()

    def _client(self) -> aiomqtt.Client:
        return aiomqtt.Client(
            self._address.host,
            self._port,
            username=self._address.username,
            password=self._address.password,
            identifier=self._identifier,
            logger=logging.Logger("mqtt", logging.CRITICAL),  # `run` tells of failures in its own words
            tls_context=self._tls,
            will=aiomqtt.Will(self._topics.process, OFFLINE, qos=_AT_LEAST_ONCE, retain=True),
            keepalive=_KEEPALIVE_S,
            timeout=http.TIMEOUT_S,
            max_queued_incoming_messages=_MAX_INCOMING,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )

    async def _serve(self, client: aiomqtt.Client) -> None:
        """Deliver until the end, or until a name is lost. Raises MqttError if the connection is lost."""
        self._link = _Link.CLAIMING
        self._found_claim = False
        watching = asyncio.create_task(self._watch(client), name="MQTT watch")
        watching.add_done_callback(lambda _: self.wake.set())
        try:
            await self._claim_names(client)
            if not self._stronger_claims:
                self._names.use()
                if self._commands:  # not before, since they might have been meant for another process
                    await _subscribe(client, self._commands.subscriptions(), _AT_LEAST_ONCE)
                self._link = _Link.STALE
                await self._deliver(client, watching)
                await self._announce(client, OFFLINE)  # a clean exit sends no will
            await self._release_names(client)
        finally:
            watching.cancel()
            await asyncio.gather(watching, return_exceptions=True)

    async def _deliver(self, client: aiomqtt.Client, watching: asyncio.Task[None]) -> None:
        while not self._stronger_claims:
            if watching.done():
                watching.result()  # raises what ended it
            if self._link is _Link.STALE:
                await self._send_state(client)
            elif self._queue:
                await self._send_next(client)
            elif self.finished.is_set():
                return
            else:
                await self.woken()

    async def _claim_names(self, client: aiomqtt.Client) -> None:
        streams = self._names.by_stream
        topics = [self._topics.home_assistant, self._topics.process, *map(self._topics.owner, streams)]
        configs = list(map(self._topics.discovery, streams)) if self._discovery else []
        await _subscribe(client, [*topics, *configs], _AT_MOST_ONCE)
        for stream in streams:
            await self._send_claim(client, stream, _AT_LEAST_ONCE)  # retained claims come before its acknowledgement
        if configs:
            await client.unsubscribe(configs)  # only what they held was wanted
        await asyncio.sleep(_HEARING_S)
        loop = asyncio.get_running_loop()
        deadline = loop.time() + _OBJECTION_S
        while self._found_claim and not self._stronger_claims and loop.time() < deadline:
            await asyncio.sleep(_HEARING_S)

    async def _send_claim(self, client: aiomqtt.Client, stream: str, qos: int) -> None:
        payload = msgspec.json.encode(self._names.claim(stream))
        await client.publish(self._topics.owner(stream), payload, qos=qos, retain=True)

    async def _release_names(self, client: aiomqtt.Client) -> None:
        for stream in self._names.by_stream:
            if stream not in self._stronger_claims:
                await client.publish(self._topics.owner(stream), b"", qos=_AT_MOST_ONCE, retain=True)

    async def _watch(self, client: aiomqtt.Client) -> None:
        """Hear of rivals, lost state and commands. An idle client also learns only here that its broker has gone."""
        streams = {self._topics.owner(stream): stream for stream in self._names.by_stream}
        configs = set(map(self._topics.discovery, self._names.by_stream))
        # Home Assistant has started; or an earlier run's will, sent late, says that this one is gone.
        state_is_lost = [(self._topics.home_assistant, ONLINE), (self._topics.process, OFFLINE)]
        async for message in client.messages:
            topic = message.topic.value
            if topic in streams:
                await self._hear_claim(client, streams[topic], message)
            elif topic in configs:
                self._topics.note_discovery(topic, message.payload)
            elif message.retain:
                continue  # it is from before we came: a command would be carried out again at each start
            elif (topic, message.payload) in state_is_lost:
                self._go_stale()
            elif self._commands:
                self._commands.take(topic, message.payload)

    async def _hear_claim(self, client: aiomqtt.Client, stream: str, message: aiomqtt.Message) -> None:
        rival = self._names.rival(message.payload)
        if rival is None:
            return
        if message.retain:  # from before we came, so its maker may be long gone
            self._found_claim = True
        elif rival.beats(self._names.claim(stream)):
            self._stronger_claims[stream] = rival
            self.wake.set()
        else:
            await self._send_claim(client, stream, _AT_MOST_ONCE)
            self._go_stale()  # the rival may have published before it heard of us

    async def _send_state(self, client: aiomqtt.Client) -> None:
        """Send every retained topic's present value, which takes the place of any in the queue."""
        self._link = _Link.CURRENT  # first, since it may go stale again while this is being sent
        self._queue = deque(message for message in self._queue if not message.retain)
        for topic, payload in self._topics.state():
            await client.publish(topic, payload, qos=_AT_MOST_ONCE, retain=True)
        await self._announce(client, ONLINE)

    async def _send_next(self, client: aiomqtt.Client) -> None:
        message = self._queue.popleft()
        qos = _AT_MOST_ONCE if message.retain else _AT_LEAST_ONCE
        try:
            await client.publish(self._topics.topic(message), message.payload, qos=qos, retain=message.retain)
        except aiomqtt.MqttError:
            self._queue.appendleft(message)
            raise

    async def _announce(self, client: aiomqtt.Client, availability: bytes) -> None:
        await client.publish(self._topics.process, availability, qos=_AT_LEAST_ONCE, retain=True)


async def _subscribe(client: aiomqtt.Client, topics: Iterable[str], qos: int) -> None:
    await client.subscribe([(topic, qos) for topic in topics])


def _reason(error: aiomqtt.MqttError) -> str:
    if isinstance(error, MqttConnectError):  # the codes of other errors are paho's own, with other meanings
        if error.rc in _REFUSED_LOGIN:
            return http.WRONG_LOGIN
        return f"it refused the connection ({error.rc})"
    if isinstance(error.__context__, OSError):
        return http.reason_for(error.__context__)
    return "the connection was lost"
