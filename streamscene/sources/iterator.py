"""Arrays that a program hands over, from an async iterator."""

import asyncio
import queue
from collections.abc import AsyncIterable

from numpy.typing import ArrayLike

from streamscene.audio.conform import as_floats, checked_rate
from streamscene.audio.pieces import Audio
from streamscene.sources.base import Pieces, Source

_QUEUE_BLOCKS = 256  # when these are waiting, the iterator is not asked for more
_POLL_S = 0.002  # how often a full queue is looked at


class IteratorSource(Source):
    finite = True
    patient = True

    def __init__(self, arrays: AsyncIterable[ArrayLike], sample_rate_hz: int) -> None:
        super().__init__()
        self._arrays = arrays
        self._sample_rate_hz = checked_rate(sample_rate_hz)
        self._queue: queue.SimpleQueue[Audio | None] = queue.SimpleQueue()  # None marks the end

    async def read(self) -> None:
        """The event loop's side: queue the arrays for the source's thread, in blocks of at most a second."""
        block_samples = self._sample_rate_hz
        try:
            async for array in self._arrays:
                samples = as_floats(array)
                for start in range(0, len(samples), block_samples):
                    self._queue.put(Audio(samples[start : start + block_samples], self._sample_rate_hz))
                    while self._queue.qsize() >= _QUEUE_BLOCKS:
                        await asyncio.sleep(_POLL_S)
                await asyncio.sleep(0)  # an iterator that never waits must not starve the loop
        finally:
            self._queue.put(None)

    def interrupt(self) -> None:
        if self.stop.is_set():
            self._queue.put(None)

    def pieces(self) -> Pieces:
        while (audio := self._queue.get()) is not None:
            yield audio
