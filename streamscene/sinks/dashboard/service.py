"""Serving the dashboard to terminals that attach. While there is none, it only notes the events."""

import asyncio
import logging
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import tzinfo
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, answer_challenge, deliver_challenge

import msgspec

from streamscene.control.controller import Controller
from streamscene.events import StreamEvent
from streamscene.sinks.base import Batch, Sink
from streamscene.sinks.dashboard.channel import Door
from streamscene.sinks.dashboard.health import QUESTION, health_of
from streamscene.sinks.dashboard.state import FollowedState

log = logging.getLogger("streamscene")
MAX_TERMINALS = 16  # further ones are turned away
_MAX_GLANCE_BYTES = 2**20


class DashboardService(Sink):
    """Each terminal has a thread that waits for it, and its pictures are drawn on the event loop."""

    def __init__(self, controller: Controller, data_dir: str, zone: tzinfo) -> None:
        super().__init__()
        self._controller = controller
        self._data_dir = data_dir
        self._zone = zone
        self._state = FollowedState(controller.switchboard)
        self._stepped_at = time.monotonic()
        self._seats = threading.Semaphore(MAX_TERMINALS)

    def catch_up(self, present: Sequence[StreamEvent]) -> None:
        self._state.take_all(present)

    def take(self, batch: Batch) -> None:
        self._state.take_all(batch, windows=self._controller.watchers > 0)
        self._stepped_at = time.monotonic()

    async def run(self) -> None:
        try:
            door = Door(self._data_dir, list(self._state.streams))
        except OSError as error:
            log.warning("%s: no dashboard can attach: %s", self._data_dir, error.strerror or error)
            return
        with closing(door):
            arguments = (door, asyncio.get_running_loop())
            threading.Thread(target=self._let_in, args=arguments, name="dashboard door", daemon=True).start()
            await self.finished.wait()

    def _let_in(self, door: Door, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(OSError):  # the door has been closed
            while True:
                connection = door.listener.accept()
                if not self._seats.acquire(blocking=False):
                    connection.close()
                    continue
                arguments = (connection, door.card.key, loop)
                threading.Thread(target=self._seat, args=arguments, name="dashboard", daemon=True).start()

    def _seat(self, connection: Connection, key: bytes, loop: asyncio.AbstractEventLoop) -> None:
        with connection, suppress(OSError, EOFError, AuthenticationError, msgspec.DecodeError):
            deliver_challenge(connection, key)
            answer_challenge(connection, key)
            request = connection.recv_bytes(_MAX_GLANCE_BYTES)
            if request == QUESTION:
                connection.send_bytes(msgspec.json.encode(health_of(self._state.streams.values(), self._stepped_at)))
            else:
                with self._controller.watching():
                    self._serve(connection, request, loop)
        self._seats.release()

    def _serve(self, connection: Connection, request: bytes, loop: asyncio.AbstractEventLoop) -> None:
        from streamscene.sinks.dashboard.exchange import Glance
        from streamscene.sinks.dashboard.session import Session

        session = Session(self._state, self._controller, self._zone)
        while not self.finished.is_set():
            glance = msgspec.json.decode(request, type=Glance)
            picture = asyncio.run_coroutine_threadsafe(session.picture(glance), loop).result()
            connection.send_bytes(msgspec.json.encode(picture))
            request = connection.recv_bytes(_MAX_GLANCE_BYTES)
