"""Between the engine and the sinks: events get their categories, and are stored before anyone hears of them."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

import msgspec

from streamscene.categories.catalogue import Catalogue
from streamscene.categories.labeller import Labeller
from streamscene.categories.table import Clustering, Mix, cluster
from streamscene.config import Config, Profile, Stream, load_profile
from streamscene.events import (
    Category,
    Context,
    DeadAir,
    Effect,
    EffectGroups,
    EffectStart,
    Event,
    Gap,
    Scene,
    Status,
    StreamEvent,
    Title,
    Window,
)
from streamscene.history.database import History
from streamscene.live.streams import Output
from streamscene.timed import Sound
from streamscene.timeline.spans import Span, span_of
from streamscene.timeline.walltime import unix

log = logging.getLogger("streamscene")
CHECKPOINT_S = 10.0  # how often the running scene and effects are brought up to date in the history
RECLUSTER_S = (20.0, 900.0)  # at most this often, and at least this often while scenes are added
RECLUSTER_GROWTH = 0.05
_FORGET_EVERY_S = 3600.0
_IN_MEMORY_DAYS = 1.0


def catalogue_name(stream: Stream) -> str:
    """Streams share the categories of their profile, unless they keep their own."""
    return stream.name if stream.own_categories else stream.profile


class _Clustered(NamedTuple):
    rows: list[int]
    mixes: list[Mix]
    clustering: Clustering


def _cluster(scenes: Sequence[tuple[int, int | None, str]], profile: Profile) -> _Clustered:
    mixes: list[Mix] = [msgspec.json.decode(effects) for _, _, effects in scenes]
    return _Clustered([row for row, _, _ in scenes], mixes, cluster(mixes, profile))


class _Record:
    """One stream's rows in the history. What is still going on has a row too, which grows."""

    def __init__(self, history: History, stream: Stream) -> None:
        self._history, self.catalogue, self.labeller = history, catalogue_name(stream), Labeller(stream.mute)
        self.open: dict[tuple[str, str], int] = {}  # kind and label: row
        self._checkpoint_s = 0.0

    def checkpoint(self, running: Context) -> None:
        if self.labeller.current is not None and (
            running.end_s >= self._checkpoint_s or ("scene", "") not in self.open
        ):
            self._checkpoint_s, end = running.end_s + CHECKPOINT_S, unix(running.end_time)
            self._history.extend(self.open.values(), end)
            start = unix(running.start_time)
            self._put(
                Span(running.stream, "scene", start, end, "", None, self.labeller.current, None, running.effects), True
            )

    def store(self, event: StreamEvent) -> None:
        start = unix(event.start_time)
        match event:
            case EffectStart():
                named = (event.confidence, event.category, event.category_name)
                self._put(Span(event.stream, "effect", start, start, event.effect, *named), True)
            case Effect() | Scene() | Gap() if span := span_of(event):
                if isinstance(event, Scene):
                    span = replace(
                        span, label="", category=self.labeller.placed, typical_s=start + event.typical_s - event.start_s
                    )
                self._put(replace(span, start_s=start, end_s=unix(event.end_time)), False)
            case Title():
                self._end("title", start)
                self._put(Span(event.stream, "title", start, start, event.title), True)
            case DeadAir(on=True):
                self._put(Span(event.stream, "dead_air", start, start, "dead air"), True)
            case DeadAir():
                self._end("dead_air", start)
            case Status(online=False):
                self._history.extend(self.open.values(), start)

    def _put(self, span: Span, stays_open: bool) -> None:
        key = (span.kind, span.label if span.kind == "effect" else "")
        row = self._history.put(span, self.catalogue, self.open.pop(key, None))
        if stays_open:
            self.open[key] = row

    def _end(self, kind: str, end_unix: float) -> None:
        if row := self.open.pop((kind, ""), None):
            self._history.extend([row], end_unix)


class HistoryWriter:
    """Used by one thread at a time. Co-clustering runs on a thread of its own, and is taken over when it is done."""

    def __init__(self, config: Config) -> None:
        self._history = History(config.data_dir)
        self._retention_s = 86400 * (config.retention_days if config.data_dir else _IN_MEMORY_DAYS)
        self._profiles = {catalogue_name(stream): load_profile(stream.profile) for stream in config.streams}
        self._records = {stream.name: _Record(self._history, stream) for stream in config.streams}
        self._catalogues: dict[str, Catalogue] = {}
        self._added = dict.fromkeys(self._profiles, 0)
        self._clustered_at = dict.fromkeys(self._profiles, time.monotonic())
        self._pool = ThreadPoolExecutor(1, "co-clustering")
        self._running: dict[str, Future[_Clustered]] = {}
        self._forget_at = 0.0
        self._failing = False

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._history.close()

    def process(self, outputs: Iterable[Output]) -> list[Event | Sound]:
        """What to announce. If the disk fails, that is said once, and events go on being announced."""
        with ExitStack() as stack:
            storing = self._attempt(lambda: stack.enter_context(self._history.transaction()))
            announced: list[Event | Sound] = []
            if storing or not self._catalogues:
                self._attempt(lambda: announced.extend(self._reload()))
            for output in outputs:
                if isinstance(output, Sound | Window):
                    announced.append(output)
                    continue
                record = self._records[output.stream]
                events = record.labeller.label(output, self._catalogues[record.catalogue])
                self._added[record.catalogue] += isinstance(output, Scene)
                storing = storing and self._attempt(lambda: self._store(record, output, events))  # noqa: B023
                announced += events
            storing = storing and self._attempt(lambda: announced.extend(self._maintain()))
            self._failing = not (self._attempt(stack.close) and storing)
        return announced

    def _attempt(self, step: Callable[[], object]) -> bool:
        try:
            step()
        except sqlite3.Error as error:
            if not self._failing:
                log.warning(
                    "%s: cannot write the history: %s; events are announced but not kept", self._history.path, error
                )
            self._failing = True
            return False
        return True

    @staticmethod
    def _store(record: _Record, output: StreamEvent, events: Sequence[Event]) -> None:
        if isinstance(output, Context):
            record.checkpoint(output)
        for event in events:
            if not isinstance(event, Category | EffectGroups):
                record.store(event)

    def _reload(self) -> list[Event]:
        """Take up what is stored, at the start and whenever `streamscene categories` has changed it."""
        if not self._history.changed_elsewhere():
            return []
        stored, events = self._history.catalogues(), list[Event]()
        for name, profile in self._profiles.items():
            old, new = self._catalogues.get(name), stored.get(name) or Catalogue(name, profile)
            new.profile, self._catalogues[name] = profile, new
            was = {kind.id: kind for kind in old.visible()} if old else {}
            now = {kind.id: kind for kind in new.visible()}
            for id, kind in now.items():
                events += [new.event("renamed" if id in was else "found", kind)] * (
                    id not in was or was[id].name != kind.name
                )
            for id in was.keys() - now.keys():
                into = new.public(id).id if id in new.known else None
                events.append(new.event("merged" if into else "dissolved", was[id], into))
            events += [EffectGroups(name, new.groups)] * bool(new.groups and not old)
        return events

    def _maintain(self) -> list[Event]:
        events, now = list[Event](), time.monotonic()
        if now >= self._forget_at:
            self._forget_at = now + _FORGET_EVERY_S
            self._history.forget(time.time() - self._retention_s)
        for name, catalogue in self._catalogues.items():
            if name in self._running:
                events += self._adopt(catalogue, self._running.pop(name).result()) if self._running[name].done() else []
            elif self._added[name]:
                grown = self._added[name] >= RECLUSTER_GROWTH * sum(kind.scenes for kind in catalogue.known.values())
                if now - self._clustered_at[name] >= RECLUSTER_S[not grown] and (scenes := self._finished(name)):
                    self._added[name], self._clustered_at[name] = 0, now
                    self._running[name] = self._pool.submit(_cluster, scenes, catalogue.profile)
            if catalogue.changed:
                self._history.save(catalogue)
        return events

    def _finished(self, catalogue: str) -> list[tuple[int, int | None, str]]:
        running = {record.open.get(("scene", "")) for record in self._records.values()}
        return [scene for scene in self._history.scenes(catalogue) if scene[0] not in running]

    def _adopt(self, catalogue: Catalogue, found: _Clustered) -> list[Event]:
        stored = {row: category for row, category, _ in self._history.scenes(catalogue.name)}
        before = [stored.pop(row, None) for row in found.rows]
        labellers = [record.labeller for record in self._records.values() if record.catalogue == catalogue.name]
        spare = {id for id in (*stored.values(), *(labeller.current for labeller in labellers)) if id}
        after, events = catalogue.adopt(found.mixes, before, found.clustering, spare)
        for event in events:
            if isinstance(event, Category) and event.change == "merged" and event.other:
                self._history.move(catalogue.name, event.category, event.other)
                for labeller in labellers:
                    labeller.current = event.other if labeller.current == event.category else labeller.current
        self._history.relabel((now, row) for now, was, row in zip(after, before, found.rows, strict=True) if now != was)
        return [*events]
