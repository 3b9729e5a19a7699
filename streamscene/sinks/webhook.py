"""Chosen events, each posted as JSON to one address."""

import asyncio
import logging
from collections import deque

from streamscene.config import Webhook
from streamscene.errors import InputError, unknown
from streamscene.events import TYPES, Event, to_json
from streamscene.net.address import parse_address
from streamscene.net.backoff import Backoff
from streamscene.net.http import RejectedError, Web, tls_context
from streamscene.sinks.base import Batch, Sink
from streamscene.timed import Sound

log = logging.getLogger("streamscene")
MAX_QUEUED = 1_000  # when the queue is full, the oldest event is dropped and counted


class WebhookSink(Sink):
    def __init__(self, settings: Webhook) -> None:
        super().__init__()
        self._settings, self.needs_windows = settings, "window" in settings.events
        self._address = parse_address(settings.url, settings.username, settings.password_env)
        if self._address.scheme not in ("http", "https"):
            raise unknown("webhook scheme", self._address.scheme, ["http", "https"])
        for name in set(settings.events) - set(TYPES):
            raise unknown("event type", name, TYPES)
        if settings.ca_file:
            tls_context(settings.ca_file)
        self._web = Web(self._address, settings.ca_file, redirects=False)  # a redirected POST loses its body
        self._queue: deque[Event] = deque(maxlen=MAX_QUEUED)

    def take(self, batch: Batch) -> None:
        wanted = self._settings.effects
        for event in batch:
            if isinstance(event, Sound) or event.type not in self._settings.events:
                continue
            if not wanted or getattr(event, "effect", wanted[0]) in wanted:
                self.dropped += len(self._queue) == MAX_QUEUED
                self._queue.append(event)
                self.wake.set()

    async def run(self) -> None:
        backoff, problem = Backoff(), ""
        while self._queue or not self.finished.is_set():
            if not self._queue:
                await self.more()
                continue
            event = self._queue[0]
            try:
                await asyncio.to_thread(self._post, event)
                backoff.reset()
                problem = ""
            except InputError as error:
                if problem != (problem := str(error)):
                    log.warning("webhook %s: %s", self._address, problem)
                if not isinstance(error, RejectedError):
                    if await self.pause(backoff.next_wait_s()):
                        return
                    continue
                self.dropped += 1
            if self._queue and self._queue[0] is event:
                self._queue.popleft()

    def _post(self, event: Event) -> None:
        self._web.open(self._address.url(), {"Content-Type": "application/json"}, to_json(event)).close()
