"""The sinks of a running `listen`, each with its task. A reload replaces only those whose settings have changed."""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from streamscene.events import Clip
from streamscene.live.present import Present
from streamscene.sinks.base import Batch, Sink

FLUSH_S = 1.5  # what sinks are given at their end, so that a frozen server cannot hold up the exit


class Recipe(NamedTuple):
    build: Callable[[], Sink]  # it may raise StreamsceneError
    settings: object = None  # all that it is built from; while these are equal, the sink stays
    exclusive: bool = False  # it holds a port or the terminal, which it must give up before another can be built


Recipes = Mapping[str, Recipe]  # by any name that stays the same


class _Outlet(NamedTuple):
    recipe: Recipe
    sink: Sink


class Outlets:
    """To change them: `prepare`, then `commit` or `abandon`."""

    def __init__(self, recipes: Callable[[Outlets], Recipes], streams: Collection[str]) -> None:
        """`recipes` gives those that the settings ask for at the time."""
        self._recipes = recipes
        self._streams = streams
        self._present = Present()
        self._tasks: dict[Sink, asyncio.Task[None]] = {}
        self._outlets = {name: _Outlet(recipe, recipe.build()) for name, recipe in recipes(self).items()}
        self._prepared: dict[str, _Outlet] = {}

    @property
    def sinks(self) -> list[Sink]:
        return [outlet.sink for outlet in self._outlets.values()]

    def start(self, group: asyncio.TaskGroup) -> None:
        self._group = group
        for sink in self.sinks:
            self._start(sink)

    async def deliver(self, batch: Batch) -> None:
        batch = [event for event in batch if not isinstance(event, Clip) or event.stream in self._streams]
        self._present.take(batch)
        sinks = self.sinks
        for sink in sinks:
            sink.take(batch)
        for sink in sinks:
            await sink.wait_for_room()

    async def settle(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(sink.settle() for sink in self.sinks)), FLUSH_S)

    async def close(self) -> None:
        await self._retire(self.sinks)

    async def prepare(self) -> list[Sink]:
        """Build the sinks that the settings now ask for, and give them all. They get nothing yet."""
        recipes = self._recipes(self)
        for name, recipe in sorted(recipes.items(), key=lambda named: named[1].exclusive):
            running = self._outlets.get(name)
            if running and running.recipe.settings == recipe.settings:
                self._prepared[name] = running
                continue
            if running and running.recipe.exclusive:
                await self._retire([self._outlets.pop(name).sink])
            self._prepared[name] = _Outlet(recipe, recipe.build())
        return [outlet.sink for outlet in self._prepared.values()]

    async def commit(self, streams: Collection[str]) -> None:
        staying = {outlet.sink for outlet in self._prepared.values()}
        await self._retire([sink for sink in self.sinks if sink not in staying])
        self._outlets, self._prepared = self._prepared, {}
        self._streams = streams
        for sink in self.sinks:
            if sink not in self._tasks:
                sink.catch_up(self._present.of(streams))
                self._start(sink)

    async def abandon(self) -> None:
        """Go back to the sinks of the old settings, once those hold again."""
        unused = [sink for recipe, sink in self._prepared.values() if recipe.exclusive and sink not in self._tasks]
        self._prepared = {}
        for sink in unused:
            self._start(sink)  # only its task lets go of what it holds
        await self._retire(unused)
        await self.prepare()
        await self.commit(self._streams)

    def _start(self, sink: Sink) -> None:
        self._tasks[sink] = self._group.create_task(sink.run(), name=type(sink).__name__)

    async def _retire(self, sinks: Sequence[Sink]) -> None:
        for sink in sinks:
            sink.finish()
        if sinks:
            _, late = await asyncio.wait([self._tasks.pop(sink) for sink in sinks], timeout=FLUSH_S)
            for task in late:
                task.cancel()
