"""The review page as a sink: it follows the events, and serves until they end."""

import logging
import socket
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing

from aiohttp import web
from aiohttp.http import HttpProcessingError

from streamscene.config import Web
from streamscene.control.controller import Controller
from streamscene.events import Category, Clip, EffectGroups, StreamEvent, Window
from streamscene.net.serving import listening_socket
from streamscene.sinks.base import Batch, Sink
from streamscene.sinks.review.guard import Guard
from streamscene.sinks.review.links import Links
from streamscene.sinks.review.now import StreamNow
from streamscene.sinks.review.routes import Routes, clip_address
from streamscene.sound import Sound

log = logging.getLogger("streamscene")
_LAST_ANSWERS_S = 0.2  # at the end, for the requests that are under way
_IDLE_CONNECTION_S = 60


class ReviewSink(Sink):
    def __init__(self, settings: Web, controller: Controller, data_dir: str) -> None:
        super().__init__()
        guard = Guard(settings)
        self._controller = controller
        self._links = Links(data_dir)
        self._now: dict[str, StreamNow] = defaultdict(StreamNow)  # by stream
        self._routes = Routes(controller, guard, self._links, self._now)
        self._url = settings.url.rstrip("/") if settings.url else _own_url(settings)
        self._socket = listening_socket(settings.host, settings.port, "the review page")

    def _clip_url(self, clip: Clip) -> str:
        return self._url + clip_address(self._links.token(clip.path))

    def catch_up(self, present: Sequence[StreamEvent]) -> None:
        self.take(present)

    def take(self, batch: Batch) -> None:
        for event in batch:
            if isinstance(event, Category):
                for stream in self._now.values():
                    stream.news += 1
            elif not isinstance(event, Window | Sound | EffectGroups):
                self._now[event.stream].take(event)

    async def run(self) -> None:
        server_log = log.getChild("review")
        server_log.addFilter(_is_our_fault)
        runner = web.AppRunner(
            self._routes.application(),
            logger=server_log,
            access_log=None,
            handler_cancellation=True,
            keepalive_timeout=_IDLE_CONNECTION_S,
            shutdown_timeout=_LAST_ANSWERS_S,
        )
        self._controller.clip_url = self._clip_url
        with self._socket, closing(self._routes):
            await runner.setup()
            try:
                await web.SockSite(runner, self._socket).start()
                await self.finished.wait()
            finally:
                self._controller.clip_url = None
                await runner.cleanup()


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A garbled request is no news, and what aiohttp would quote of it may hold a password."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | web.RequestPayloadError))


def _own_url(settings: Web) -> str:
    if settings.host in ("0.0.0.0", "::"):
        return f"http://{socket.gethostname()}:{settings.port}"
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    return f"http://{host}:{settings.port}"
