"""The library's call for a live source."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing
from pathlib import Path

from msgspec.structs import replace
from numpy.typing import ArrayLike

from streamscene.config import load_config
from streamscene.control.controller import Controller
from streamscene.control.switchboard import Switchboard
from streamscene.errors import InputError
from streamscene.events import Event
from streamscene.features import SAMPLE_RATE_HZ
from streamscene.live.correcting import live_model
from streamscene.live.monitor import analysing
from streamscene.live.names import StreamNames
from streamscene.live.streams import LocalStreams
from streamscene.sound import Sound
from streamscene.sources.base import Source
from streamscene.sources.iterator import IteratorSource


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
        async with _reading(arrays), analysing(streams, controller, correctable=bool(data_dir)) as analysis:
            while not streams.done:
                batch = await analysis.step()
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
