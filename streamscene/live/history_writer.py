"""Between the streams and the sinks: events get their categories, and are stored before anyone hears of them."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from streamscene.categories.catalogue import Catalogue
from streamscene.categories.labeller import Labeller
from streamscene.config import Config, Stream, load_profile
from streamscene.events import Category, Context, Effect, EffectGroups, Event, Gap, Scene, StreamEvent, Window
from streamscene.history.database import History
from streamscene.history.record import StreamRecord, UnixTimes
from streamscene.live.reclustering import Reclusterer
from streamscene.live.streams import Output
from streamscene.timed import Sound
from streamscene.timeline.walltime import unix

log = logging.getLogger("streamscene")
_DAY_S = 86400
_FORGET_EVERY_S = 3600.0
_IN_MEMORY_DAYS = 1.0  # the retention of a history that has no folder


def catalogue_name(stream: Stream) -> str:
    """Streams share the categories of their profile, unless they keep their own."""
    return stream.name if stream.own_categories else stream.profile


def _unix_times(event: StreamEvent) -> UnixTimes:
    start = unix(event.start_time)
    if isinstance(event, Effect | Scene | Context | Gap):
        return UnixTimes(start, unix(event.end_time))
    return UnixTimes(start, start)


class HistoryWriter:
    """Used by one thread at a time. Co-clustering runs on a thread of its own, and is taken over when it is done."""

    def __init__(self, config: Config) -> None:
        self._history = History(config.data_dir)
        retention_days = config.retention_days if config.data_dir else _IN_MEMORY_DAYS
        self._retention_s = retention_days * _DAY_S
        self._forget_at = 0.0  # by time.monotonic
        self._failing = False  # whether the disk's failure has been reported, and has not ended
        self._pool = ThreadPoolExecutor(max_workers=1, thread_name_prefix="co-clustering")
        self._records = {
            stream.name: StreamRecord(self._history, catalogue_name(stream), Labeller(stream.mute))
            for stream in config.streams
        }
        # These three go by the catalogue's name.
        self._profiles = {catalogue_name(stream): load_profile(stream.profile) for stream in config.streams}
        self._reclusterers = {name: self._reclusterer_for(name) for name in self._profiles}
        self._catalogues: dict[str, Catalogue] = {}  # read by the first call of process

    def _reclusterer_for(self, catalogue: str) -> Reclusterer:
        records = [record for record in self._records.values() if record.catalogue == catalogue]
        return Reclusterer(self._history, records, self._pool)

    @property
    def reclustering(self) -> bool:
        """Whether a later call of `process` has a clustering to take over."""
        return any(reclusterer.busy for reclusterer in self._reclusterers.values())

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._history.close()

    def process(self, outputs: Iterable[Output]) -> list[Event | Sound]:
        """What to announce. If the disk fails, that is said once, and events go on being announced."""
        announced: list[Event | Sound] = []
        with ExitStack() as transaction:
            storing = self._attempt(lambda: transaction.enter_context(self._history.transaction()))
            if storing or not self._catalogues:
                self._attempt(lambda: announced.extend(self._reload()))
            for output in outputs:
                if isinstance(output, Sound | Window):
                    announced.append(output)
                    continue
                events = self._label(output)
                announced += events
                if storing:
                    storing = self._attempt(partial(self._store, output, events))
            if storing:
                storing = self._attempt(lambda: announced.extend(self._maintain()))
            committed = self._attempt(transaction.close)
        self._failing = not (storing and committed)
        return announced

    def _attempt(self, step: Callable[[], object]) -> bool:
        """Take a step that uses the history, and say whether it succeeded."""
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

    def _reload(self) -> list[Event]:
        """Take up what is stored, at the start and whenever `streamscene categories` has changed it."""
        if not self._history.changed_elsewhere():
            return []
        stored = self._history.catalogues()
        events: list[Event] = []
        for name, profile in self._profiles.items():
            new = stored.get(name) or Catalogue(name, profile)
            new.profile = profile
            if name in self._catalogues:
                events += new.changes_since(self._catalogues[name].visible())
            else:
                events += new.changes_since([])
                if new.groups:
                    events.append(EffectGroups(name, new.groups))
            self._catalogues[name] = new
        return events

    def _label(self, event: StreamEvent) -> list[Event]:
        record = self._records[event.stream]
        if isinstance(event, Scene):
            self._reclusterers[record.catalogue].count_scene()
        return record.labeller.label(event, self._catalogues[record.catalogue])

    def _store(self, heard: StreamEvent, announced: Sequence[Event]) -> None:
        """Store what is announced for one of a stream's events, and a running scene even if nothing is."""
        record = self._records[heard.stream]
        if isinstance(heard, Context):
            record.checkpoint(heard, _unix_times(heard))
        for event in announced:
            if not isinstance(event, Category | EffectGroups):
                record.store(event, _unix_times(event))

    def _maintain(self) -> list[Event]:
        """Forget what is too old, move the clusterings on, and save the categories that have changed."""
        now = time.monotonic()
        if now >= self._forget_at:
            self._forget_at = now + _FORGET_EVERY_S
            self._history.forget(time.time() - self._retention_s)
        events: list[Event] = []
        for name, catalogue in self._catalogues.items():
            events += self._reclusterers[name].step(catalogue)
            if catalogue.changed:
                self._history.save(catalogue)
        return events
