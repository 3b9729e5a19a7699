"""Arrays that a program hands over, from an async iterator."""

import asyncio
import queue
from collections.abc import AsyncIterable

from numpy.typing import ArrayLike

from streamscene.audio.conform import Conformer, as_floats
from streamscene.audio.pieces import Audio
from streamscene.sources.base import Pieces, Source

_QUEUE_BLOCKS = 256  # when these are waiting, the iterator is not asked for more


class IteratorSource(Source):
    finite = patient = True

    def __init__(self, arrays: AsyncIterable[ArrayLike], sample_rate_hz: int) -> None:
        super().__init__()
        self._arrays, self._rate = arrays, Conformer(sample_rate_hz).sample_rate_hz
        self._queue: queue.SimpleQueue[Audio | None] = queue.SimpleQueue()

    async def read(self) -> None:
        """The loop's side."""
        try:
            async for array in self._arrays:
                samples = as_floats(array)
                for at in range(0, len(samples), self._rate):
                    self._queue.put(Audio(samples[at : at + self._rate], self._rate))
                    while self._queue.qsize() >= _QUEUE_BLOCKS:
                        await asyncio.sleep(0.002)
                await asyncio.sleep(0)  # an iterator that never waits must not starve the loop
        finally:
            self._queue.put(None)

    def interrupt(self) -> None:
        if self.stop.is_set():
            self._queue.put(None)

    def pieces(self) -> Pieces:
        yield from iter(self._queue.get, None)
