"""Chosen events, each posted as JSON to one address."""

import asyncio
import logging
from collections import deque

from streamscene.config import Webhook
from streamscene.errors import InputError, unknown
from streamscene.events import TYPES, Clip, Effect, EffectStart, Event, Window, to_json
from streamscene.net.address import parse_address
from streamscene.net.backoff import Backoff
from streamscene.net.http import RejectedError, Web, tls_context
from streamscene.sinks.base import Batch, Sink
from streamscene.sound import Sound

log = logging.getLogger("streamscene")
MAX_QUEUED = 1_000  # when the queue is full, the oldest event is dropped and counted
SCHEMES = ("http", "https")


class WebhookSink(Sink):
    def __init__(self, settings: Webhook) -> None:
        super().__init__()
        self.needs_windows = "window" in settings.events
        self._settings = settings
        self._address = parse_address(settings.url, settings.username, settings.password_env)
        if self._address.scheme not in SCHEMES:
            raise unknown("webhook scheme", self._address.scheme, SCHEMES)
        for name in settings.events:
            if name not in TYPES:
                raise unknown("event type", name, TYPES)
        if settings.ca_file:
            tls_context(settings.ca_file)  # refuses a bad file now, and not at the first event
        self._web = Web(self._address, settings.ca_file, redirects=False)  # a redirected POST loses its body
        self._queue: deque[Event] = deque()
        self._problem = ""  # why the last post failed, so that each reason is told only once

    def take(self, batch: Batch) -> None:
        for event in batch:
            if isinstance(event, Sound) or not self._is_wanted(event):
                continue
            if len(self._queue) >= MAX_QUEUED:
                self._queue.popleft()
                self.dropped += 1
            self._queue.append(event)
            self.wake.set()

    def _is_wanted(self, event: Event) -> bool:
        if event.type not in self._settings.events:
            return False
        if self._settings.effects and isinstance(event, Window | EffectStart | Effect | Clip):
            return event.effect in self._settings.effects
        return True

    async def run(self) -> None:
        backoff = Backoff()
        while await self.wait_for_items(self._queue):
            event = self._queue[0]
            try:
                await asyncio.to_thread(self._post, event)
            except RejectedError as error:  # it would be rejected again
                self._warn(error)
                self.dropped += 1
                self._forget(event)
            except InputError as error:
                self._warn(error)
                if await self.pause(backoff.next_wait_s()):
                    return
            else:
                backoff.reset()
                self._problem = ""
                self._forget(event)

    def _post(self, event: Event) -> None:
        self._web.open(self._address.url(), {"Content-Type": "application/json"}, to_json(event)).close()

    def _forget(self, event: Event) -> None:
        if self._queue and self._queue[0] is event:  # a full queue may have dropped it while it was being posted
            self._queue.popleft()

    def _warn(self, error: InputError) -> None:
        if str(error) != self._problem:
            self._problem = str(error)
            log.warning("webhook %s: %s", self._address, self._problem)
