"""Where the faces of a running `listen` meet its analysis."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from streamscene.control.commands import Command
from streamscene.control.switchboard import Switchboard
from streamscene.errors import StreamsceneError
from streamscene.events import Clip, Controls

MAX_WAITING = 1_000  # commands; further ones are refused
_STOPPING = "listen is stopping"


class Request(NamedTuple):
    command: Command
    reply: Future[str]


class Controller:
    """A face reads `state` and calls `send`. Each change also comes to every sink, as a `Controls` event."""

    def __init__(self, switchboard: Switchboard) -> None:
        self.switchboard = switchboard  # only the analysis may change it
        self.wake: Callable[[], None] = lambda: None  # tells the analysis that a command is waiting
        self.clip_url: Callable[[Clip], str] | None = None  # set by whatever serves clips
        self._clips: list[Clip] = []
        self._lock = threading.Lock()
        self._waiting: list[Request] = []
        self._closed = False
        self.watchers = 0  # faces that want an event for each window just now

    @property
    def state(self) -> Mapping[str, Controls]:
        """Each stream's controls as they are now."""
        return self.switchboard.state

    @contextmanager
    def watching(self) -> Iterator[None]:
        """While the block runs, every sink is given each stream's windows. For any thread."""
        with self._lock:
            self.watchers += 1
        try:
            yield
        finally:
            with self._lock:
                self.watchers -= 1

    async def send(self, command: Command) -> str:
        """Have a command carried out, and say in a few words what it did. A refusal raises StreamsceneError."""
        return await asyncio.wrap_future(self.submit(command))

    def submit(self, command: Command) -> Future[str]:
        """`send` for any thread, and for a caller that cannot wait."""
        reply: Future[str] = Future()
        with self._lock:
            if self._closed:
                reply.set_exception(StreamsceneError(_STOPPING))
            elif len(self._waiting) >= MAX_WAITING:
                reply.set_exception(StreamsceneError(f"{MAX_WAITING} commands are waiting; send fewer"))
            else:
                self._waiting.append(Request(command, reply))
        self.wake()
        return reply

    def take_requests(self) -> list[Request]:
        """For the analysis, which must reply to each. Those that their senders have given up are left out."""
        with self._lock:
            requests, self._waiting = self._waiting, []
        return [request for request in requests if request.reply.set_running_or_notify_cancel()]

    def announce(self, clip: Clip) -> None:
        """Have a clip that is whole stored in the history, and told to every sink."""
        if self.clip_url:
            clip = replace(clip, url=self.clip_url(clip))
        with self._lock:
            self._clips.append(clip)
        self.wake()

    def take_clips(self) -> list[Clip]:
        with self._lock:
            clips, self._clips = self._clips, []
        return clips

    def close(self) -> None:
        """Refuse what is waiting, and all that follows."""
        with self._lock:
            self._closed = True
        for request in self.take_requests():
            request.reply.set_exception(StreamsceneError(_STOPPING))
