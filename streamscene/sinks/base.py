"""What every sink has in common."""

import asyncio
from collections.abc import Sequence, Sized
from contextlib import suppress

from streamscene.events import Event, StreamEvent
from streamscene.sound import Sound

Batch = Sequence[Event | Sound]


class Sink:
    """`take` only notes things down; whatever can be slow belongs in `run`."""

    needs_windows = False

    def __init__(self) -> None:
        self.finished = asyncio.Event()
        self.wake = asyncio.Event()
        self.dropped = 0  # items that did not fit in its queue

    def take(self, batch: Batch) -> None:
        raise NotImplementedError

    def catch_up(self, present: Sequence[StreamEvent]) -> None:
        """For a sink that a reload starts: the earlier events that still hold. They are not to be told again."""

    async def wait_for_room(self) -> None:
        """Hold back the next batch, if that is better than dropping part of it."""

    async def settle(self) -> None:
        """When the streams are done, wait until all that this sink has to tell the others has been told."""

    async def run(self) -> None:
        """The sink's own task. It returns once it is finished and has delivered what it holds."""

    def finish(self) -> None:
        self.finished.set()
        self.wake.set()

    def sum_up(self) -> None:
        """Say any last words, once everything has stopped."""

    async def pause(self, seconds: float) -> bool:
        """Wait, but no longer than until the end. Says whether that has come."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.finished.wait(), seconds)
        return self.finished.is_set()

    async def woken(self) -> None:
        """Wait until `wake` is set, as it is for new items and at the end."""
        await self.wake.wait()
        self.wake.clear()

    async def wait_for_items(self, queue: Sized) -> bool:
        """Wait until the queue holds something. False means that it is empty and the end has come."""
        while not len(queue) and not self.finished.is_set():
            await self.woken()
        return len(queue) > 0
