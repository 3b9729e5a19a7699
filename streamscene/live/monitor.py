"""The event loop's side of `listen`: it steps the analysis, hands its events to the sinks, and takes up reloads."""

import asyncio
import logging
import queue
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import NamedTuple

from streamscene.config import Config
from streamscene.control.controller import Controller
from streamscene.effects.model import Model
from streamscene.errors import StreamsceneError
from streamscene.live.analysis import Analysis, Streams
from streamscene.live.outlets import Outlets
from streamscene.sinks.base import Batch

log = logging.getLogger("streamscene")


class Reload(NamedTuple):
    """Settings and a model that have been read, and are still to be taken up."""

    config: Config
    model: Model
    undo: Callable[[], None]  # forgets what else was read with them, if they are refused


def warn_of_refused_reload(error: object) -> None:
    log.warning("the settings were not reloaded, and the old ones stay: %s", error)


class AnalysisThread:
    """The analysis, on its one thread beside the loop."""

    def __init__(self, analysis: Analysis, thread: ThreadPoolExecutor) -> None:
        self._analysis = analysis
        self._thread = thread

    async def step(self) -> Batch:
        return await asyncio.wrap_future(self._thread.submit(self._analysis.step))

    async def last_step(self) -> Batch:
        return await asyncio.wrap_future(self._thread.submit(self._analysis.last_step))

    async def follow_switchboard(self, windows: bool) -> Batch:
        return await asyncio.wrap_future(self._thread.submit(self._analysis.follow_switchboard, windows))


@asynccontextmanager
async def analysing(
    streams: Streams, controller: Controller, correctable: bool = True
) -> AsyncIterator[AnalysisThread]:
    """The streams run while the block does. Then they are stopped, and their last events are stored."""
    thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="analysis")
    made = thread.submit(Analysis, streams, controller, correctable)

    def close() -> None:
        if not made.cancelled() and made.exception() is None:
            made.result().close()

    try:
        yield AnalysisThread(await asyncio.wrap_future(made), thread)
    finally:
        streams.stop()
        closed = asyncio.wrap_future(thread.submit(close))
        thread.shutdown(wait=False)
        await asyncio.shield(closed)


async def monitor(
    streams: Streams, controller: Controller, outlets: Outlets, reloads: queue.SimpleQueue[Reload]
) -> None:
    """Hand every event to every sink until the streams end or are stopped."""
    async with asyncio.TaskGroup() as group:
        outlets.start(group)
        try:
            async with analysing(streams, controller) as analysis:
                while not streams.done:
                    await outlets.deliver(await analysis.step())
                    if not reloads.empty():
                        await _take_up(reloads.get(), controller, analysis, outlets)
                await _deliver_clips(analysis, outlets)
        except BaseException:
            for sink in outlets.sinks:
                sink.finish()
            raise
        await outlets.close()


async def _deliver_clips(analysis: AnalysisThread, outlets: Outlets) -> None:
    """Those of streams that have just ended."""
    await outlets.settle()
    await outlets.deliver(await analysis.last_step())


async def _take_up(reload: Reload, controller: Controller, analysis: AnalysisThread, outlets: Outlets) -> None:
    """All of a reload, or none of it. Meanwhile the audio waits in the rings."""
    try:
        with controller.switchboard.changing_to(reload.config, reload.model):
            sinks = await outlets.prepare()
            ends = await analysis.follow_switchboard(windows=any(sink.needs_windows for sink in sinks))
    except StreamsceneError as error:
        reload.undo()
        await outlets.abandon()
        warn_of_refused_reload(error)
        return
    await outlets.deliver(ends)
    await _deliver_clips(analysis, outlets)
    await outlets.commit(controller.state.keys())
    log.warning("the settings and the model were reloaded")
