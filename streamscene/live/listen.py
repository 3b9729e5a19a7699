"""The asyncio pipeline: sources, rings, analysis, categories and history on one side, sinks on the other."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager, closing, suppress
from pathlib import Path

from msgspec.structs import replace
from numpy.typing import ArrayLike

from streamscene.config import load_config
from streamscene.control.controller import Controller
from streamscene.control.switchboard import Switchboard
from streamscene.errors import InputError
from streamscene.events import Event
from streamscene.features import SAMPLE_RATE_HZ
from streamscene.live.analysis import Analysis, Streams
from streamscene.live.correcting import live_model
from streamscene.live.names import StreamNames
from streamscene.live.streams import LocalStreams
from streamscene.sinks.base import Sink
from streamscene.sound import Sound
from streamscene.sources.base import Source
from streamscene.sources.iterator import IteratorSource

FLUSH_S = 1.5  # what sinks are given at the end, so that a frozen server cannot hold up the exit


async def batches(
    streams: Streams, controller: Controller, sinks: Sequence[Sink] = ()
) -> AsyncGenerator[list[Event | Sound]]:
    """Events until every stream has ended. All the work is done on one thread beside the loop."""
    loop = asyncio.get_running_loop()
    thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="analysis")
    correctable = bool(sinks or controller.switchboard.config.data_dir)  # by commands, or through the data folder
    made = thread.submit(Analysis, streams, controller, correctable)

    def close() -> None:
        if not made.cancelled() and made.exception() is None:
            made.result().close()

    try:
        analysis = await asyncio.wrap_future(made)
        while not streams.done:
            yield await loop.run_in_executor(thread, analysis.step)
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(sink.settle() for sink in sinks)), FLUSH_S)
        yield await loop.run_in_executor(thread, analysis.last_step)
    finally:
        streams.stop()
        closed = loop.run_in_executor(thread, close)
        thread.shutdown(wait=False)
        await asyncio.shield(closed)


async def monitor(streams: Streams, controller: Controller, sinks: Sequence[Sink]) -> None:
    """Hand every event to every sink until the streams end or are stopped."""
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(sink.run(), name=type(sink).__name__) for sink in sinks]
        try:
            async with aclosing(batches(streams, controller, sinks)) as source:
                async for batch in source:
                    for sink in sinks:
                        sink.take(batch)
                    for sink in sinks:
                        await sink.wait_for_room()
        finally:
            for sink in sinks:
                sink.finish()
        if tasks:
            _, late = await asyncio.wait(tasks, timeout=FLUSH_S)
            for task in late:
                task.cancel()


async def listen(
    source: str | Path | AsyncIterable[ArrayLike] = "mic",
    *,
    sample_rate_hz: int = SAMPLE_RATE_HZ,
    name: str = "",
    profile: str = "home",
    model: str | Path | None = None,
    windows: bool = False,
    scene_length: float = 1.0,
    thresholds: Mapping[str, float] | None = None,
    only: Sequence[str] = (),
    ignore: Sequence[str] = (),
    enable: Sequence[str] = (),
    loudness: bool = False,
    watch: str | Path | None = None,
    track: int | str | None = None,
    channel: int | None = None,
    data_dir: str | Path | None = None,
) -> AsyncGenerator[Event]:
    """Live events of `mic`, `mic:NAME`, an address, `-`, a file played at its own pace, or your own arrays.

    `sample_rate_hz` is the rate of your arrays; other sources know theirs. History and categories
    are kept in memory unless `data_dir` is given. A source that fails for good raises InputError.
    """
    arrays = None if isinstance(source, str | Path) else IteratorSource(source, sample_rate_hz)
    names = StreamNames(str(data_dir) if data_dir else None)

    def prepare() -> tuple[LocalStreams, Controller]:
        """Reads files, so it runs beside the loop."""
        config = load_config(
            streams=[{"source": "stream" if arrays else str(source), "name": name}],
            model=model,
            profile=profile,
            scene_length=scene_length,
            thresholds=thresholds,
            only=only,
            ignore=ignore,
            enable=enable,
            loudness=loudness,
            watch=watch,
            track=track,
            channel=channel,
            data_dir=data_dir,
        )
        config = replace(config, streams=names.claim(config.streams))
        sources: dict[str, Source] = {config.streams[0].name: arrays} if arrays else {}
        detector = live_model(config)
        controller = Controller(Switchboard(config, detector, data_dir=None))
        return LocalStreams(detector, config, config.streams, windows=windows, sources=sources), controller

    with closing(names):
        streams, controller = await asyncio.to_thread(prepare)
        async with _reading(arrays), aclosing(batches(streams, controller)) as all_batches:
            async for batch in all_batches:
                names.take(batch)
                for event in batch:
                    assert not isinstance(event, Sound)  # which only clips ask for
                    yield event
    if streams.failures:
        (reason,) = streams.failures.values()
        raise InputError(reason)


@asynccontextmanager
async def _reading(arrays: IteratorSource | None) -> AsyncIterator[None]:
    """Read the caller's iterator, if there is one, while the block runs. What it raised is raised afterwards."""
    if arrays is None:
        yield
        return
    task = asyncio.create_task(arrays.read(), name="streamscene source")
    try:
        yield
        await task
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
