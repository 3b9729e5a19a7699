"""The asyncio pipeline: sources, rings, analysis, categories and history on one side, sinks on the other."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace
from numpy.typing import ArrayLike

from streamscene.config import Config, load_config
from streamscene.effects.model import load_model
from streamscene.errors import InputError
from streamscene.events import Event
from streamscene.features import SAMPLE_RATE_HZ
from streamscene.live.history_writer import HistoryWriter
from streamscene.live.streams import LocalStreams, Output
from streamscene.sinks.base import Sink
from streamscene.sources.base import Source
from streamscene.sources.choose import named
from streamscene.sources.iterator import IteratorSource
from streamscene.timed import Sound

FLUSH_S = 1.5  # what sinks are given at the end, so that a frozen server cannot hold up the exit


class Streams(Protocol):
    """An `LocalStreams`, or a cluster of them."""

    def start(self) -> None: ...
    def poll(self) -> list[Output]: ...
    def stop(self) -> None: ...
    @property
    def done(self) -> bool: ...
    @property
    def failures(self) -> dict[str, str]: ...


async def batches(streams: Streams, config: Config) -> AsyncGenerator[list[Event | Sound]]:
    """Events until every stream has ended. All the work is done on one thread beside the loop."""
    loop, pool = asyncio.get_running_loop(), ThreadPoolExecutor(1, "analysis")
    keeper: HistoryWriter | None = None

    def step() -> list[Event | Sound]:
        nonlocal keeper
        if keeper is None:
            keeper = HistoryWriter(config)
            streams.start()
        return keeper.process(streams.poll())

    def close() -> None:
        if keeper:
            while not streams.done:
                step()
            keeper.close()

    try:
        while not streams.done:
            yield await loop.run_in_executor(pool, step)
    finally:
        streams.stop()
        closed = loop.run_in_executor(pool, close)
        pool.shutdown(wait=False)
        await asyncio.shield(closed)


async def monitor(streams: Streams, config: Config, sinks: Sequence[Sink]) -> None:
    """Hand every event to every sink until the streams end or are stopped."""
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(sink.run(), name=type(sink).__name__) for sink in sinks]
        try:
            async with aclosing(batches(streams, config)) as source:
                async for batch in source:
                    for sink in sinks:
                        sink.take(batch)
        finally:
            for sink in sinks:
                sink.finish()
        if tasks:
            for late in (await asyncio.wait(tasks, timeout=FLUSH_S))[1]:
                late.cancel()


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
    ignore: Sequence[str] = (),
    enable: Sequence[str] = (),
    data_dir: str | Path | None = None,
) -> AsyncGenerator[Event]:
    """Live events of `mic`, `mic:NAME`, an address, `-`, a file played at its own pace, or your own arrays.

    `sample_rate_hz` is the rate of your arrays; other sources know theirs. History and categories
    are kept in memory unless `data_dir` is given. A source that fails for good raises InputError.
    """
    arrays = None if isinstance(source, str | Path) else IteratorSource(source, sample_rate_hz)

    def prepare() -> tuple[LocalStreams, Config]:
        config = load_config(
            streams=[{"source": "stream" if arrays else str(source), "name": name}], profile=profile,
            scene_length=scene_length, thresholds=thresholds, ignore=ignore, enable=enable,
            data_dir=data_dir and str(data_dir),
        )  # fmt: skip
        config = replace(config, streams=named(config.streams))
        sources: dict[str, Source] = {config.streams[0].name: arrays} if arrays else {}
        return LocalStreams(load_model(model), config, config.streams, windows, sources), config

    engine, config = await asyncio.to_thread(prepare)
    reading = asyncio.create_task(arrays.read(), name="streamscene source") if arrays else None
    try:
        async with aclosing(batches(engine, config)) as events:
            async for batch in events:
                for event in batch:
                    assert not isinstance(event, Sound)
                    yield event
        if reading:
            await reading  # raises what the caller's iterator raised
    finally:
        if reading:
            reading.cancel()
            await asyncio.gather(reading, return_exceptions=True)
    for reason in engine.failures.values():
        raise InputError(reason)
