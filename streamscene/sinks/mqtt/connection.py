"""The connection to an MQTT broker, which may be down, frozen or new at any time."""

import asyncio
import logging
import socket
import uuid
from collections import deque
from collections.abc import Mapping, Sequence

import aiomqtt

from streamscene.config import Mqtt
from streamscene.errors import unknown
from streamscene.net import http
from streamscene.net.address import parse_address
from streamscene.net.backoff import Backoff
from streamscene.sinks.base import Batch, Sink
from streamscene.sinks.mqtt.topics import Message, Topics
from streamscene.timed import Sound

log = logging.getLogger("streamscene")
MAX_QUEUED = 10_000  # when the queue is full, the oldest message is dropped and counted
PORTS = {"mqtt": 1883, "mqtts": 8883}
_KEEPALIVE_S = 8  # a broker gives up after one and a half times this, and then sends the will
_LONGEST_WAIT_S = 5.0
_REFUSED_LOGIN = (4, 5, 134, 135)


class MqttSink(Sink):
    needs_windows = True

    def __init__(self, settings: Mqtt, effects: Mapping[str, Sequence[str]]) -> None:
        super().__init__()
        url = settings.url if "://" in settings.url else f"mqtt://{settings.url}"
        self._address = parse_address(url, settings.username, settings.password_env)
        if self._address.scheme not in PORTS:
            raise unknown("MQTT scheme", self._address.scheme, PORTS)
        self._tls = http.tls_context(settings.ca_file) if self._address.scheme == "mqtts" or settings.ca_file else None
        self._topics, self._birth = Topics(settings, effects), f"{settings.discovery_prefix}/status"
        self._queue: deque[Message] = deque()
        self._connected = False
        self._stale = True  # the broker may lack some of the state
        self._identifier = f"streamscene-{uuid.uuid4().hex[:11]}"

    def take(self, batch: Batch) -> None:
        for event in batch:
            for message in () if isinstance(event, Sound) else self._topics.messages(event):
                if self._connected or not message.retain:  # state that is out of date must not be replayed
                    self._queue.append(message)
        while len(self._queue) > MAX_QUEUED:
            self._stale |= self._queue.popleft().retain
            self.dropped += 1
        if self._queue:
            self.wake.set()

    async def run(self) -> None:
        backoff, problem = Backoff(_LONGEST_WAIT_S), ""
        while True:
            try:
                async with self._client() as client:
                    if problem:
                        log.warning("MQTT broker %s is back; %d messages dropped so far", self._address, self.dropped)
                    backoff.reset()
                    problem = ""
                    return await self._serve(client)
            except aiomqtt.MqttError as error:
                if problem != (problem := _reason(error)):
                    log.warning("MQTT broker %s: %s; trying again", self._address, problem)
            self._connected = False
            if self.finished.is_set():
                return
            await self.pause(backoff.next_wait_s())

    def _client(self) -> aiomqtt.Client:
        address, quiet = self._address, logging.Logger("mqtt", logging.CRITICAL)
        return aiomqtt.Client(
            address.host, address.port or PORTS["mqtts" if self._tls else "mqtt"], username=address.username,
            password=address.password, identifier=self._identifier, logger=quiet, tls_context=self._tls,
            will=aiomqtt.Will(self._topics.process, "offline", qos=1, retain=True), keepalive=_KEEPALIVE_S,
            timeout=http.TIMEOUT_S, max_queued_incoming_messages=10,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        )  # fmt: skip

    async def _serve(self, client: aiomqtt.Client) -> None:
        await client.subscribe(self._birth)
        self._connected = self._stale = True
        watching = asyncio.create_task(self._watch(client), name="MQTT watch")
        watching.add_done_callback(lambda _: self.wake.set())
        try:
            while self._stale or self._queue or not self.finished.is_set():
                if watching.done():
                    watching.result()
                await (self._send_state(client) if self._stale else self._send(client) if self._queue else self.more())
            await client.publish(self._topics.process, "offline", qos=1, retain=True)  # a clean exit sends no will
        finally:
            watching.cancel()
            await asyncio.gather(watching, return_exceptions=True)

    async def _watch(self, client: aiomqtt.Client) -> None:
        """Hear Home Assistant start. An idle client also learns only here that its broker has gone."""
        async for message in client.messages:
            if message.payload == b"online" and not message.retain:
                self._stale = True
                self.wake.set()

    async def _send_state(self, client: aiomqtt.Client) -> None:
        self._stale, self._queue = False, deque(message for message in self._queue if not message.retain)
        for topic, payload in list(self._topics.state.items()):
            await client.publish(topic, payload, retain=True)
        await client.publish(self._topics.process, "online", qos=1, retain=True)

    async def _send(self, client: aiomqtt.Client) -> None:
        message = self._queue.popleft()
        try:
            await client.publish(message.topic, message.payload, qos=0 if message.retain else 1, retain=message.retain)
        except aiomqtt.MqttError:
            self._queue.appendleft(message)
            raise


def _reason(error: aiomqtt.MqttError) -> str:
    if isinstance(error, aiomqtt.MqttCodeError) and error.rc in _REFUSED_LOGIN:
        return http.WRONG_LOGIN
    cause = error.__context__
    return http.reason_for(cause) if isinstance(cause, OSError) else "the connection was lost"
