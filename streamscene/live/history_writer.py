"""Between the streams and the sinks: events get their categories, and are stored before anyone hears of them."""

import logging
import math
import time
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import partial

from streamscene.categories.labeller import Labeller
from streamscene.categories.rules import checked_name, rename
from streamscene.config import Config, Profile, catalogue_name, load_profile
from streamscene.errors import StreamsceneError
from streamscene.events import Category, Context, EffectGroups, Event, Scene, Status, StreamEvent, Window
from streamscene.history.backlog import Backlog
from streamscene.history.connection import FAILURES, explained, is_damage
from streamscene.history.database import History
from streamscene.history.record import StreamRecord
from streamscene.history.working_copy import WorkingCopy
from streamscene.live.feed import STOPPED
from streamscene.live.forgetting import forget_expired
from streamscene.live.reclustering import Reclusterer
from streamscene.live.streams import Output
from streamscene.makeup import makeup_of
from streamscene.sound import Sound

log = logging.getLogger("streamscene")
_FORGET_EVERY_S = 3600.0
_LOCK_WAIT_S = 0.25  # enough for another streamscene's commit; a lock that is held longer is not waited for again
_STOPPED_LOCK_WAIT_S = 1.0  # after a request to stop, when the exit is due within 3 s
_ENDED_LOCK_WAIT_S = 10.0  # after every source has ended by itself
_LONG_BACKLOG = 200  # rows; so many take long enough to write that they are not tried at every call
_RETRY_LONG_BACKLOG_S = 5.0
_SAME_TROUBLE_S = 600.0  # failures closer together than this share one warning


class HistoryWriter:
    """Used by one thread at a time. Co-clustering runs on a thread of its own, and is taken over when it is done."""

    def __init__(self, config: Config) -> None:
        self._history = History(config.data_dir)
        self._backlog = Backlog(self._history)
        self._revision: int | None = None  # of the history, when its catalogues were last read
        self._behind = False  # whether the last attempt to commit failed
        self._last_lock_wait_s = _ENDED_LOCK_WAIT_S
        # These three go by time.monotonic.
        self._forget_at = 0.0
        self._retry_at = 0.0
        self._failed_at = -math.inf
        self._pool = ThreadPoolExecutor(max_workers=1, thread_name_prefix="co-clustering")
        # These two go by stream.
        self._records: dict[str, StreamRecord] = {}
        self._running_scenes: dict[str, Context] = {}
        # These three go by the catalogue's name.
        self._sharing: dict[str, list[StreamRecord]] = {}
        self._copies: dict[str, WorkingCopy] = {}
        self._reclusterers: dict[str, Reclusterer] = {}
        self.configure(config)

    def configure(self, config: Config) -> None:
        """Follow these settings from now on. A stream that they drop keeps its record, for a clip that comes late."""
        self._config = config
        self._forget_at = 0.0
        for stream in config.streams:
            name = catalogue_name(stream)
            self._open_catalogue(name, load_profile(stream.profile))
            record = self._records.get(stream.name)
            if record is None or record.catalogue != name:
                if record is not None:
                    self._sharing[record.catalogue].remove(record)
                record = self._records[stream.name] = StreamRecord(self._backlog, name, Labeller({}))
                self._sharing[name].append(record)
            record.labeller.mute = stream.mute
            record.labeller.never_mute = stream.never_mute

    def _open_catalogue(self, name: str, profile: Profile) -> None:
        if name in self._copies and self._copies[name].catalogue.profile == profile:
            return
        self._copies[name] = WorkingCopy(name, profile)
        records = self._sharing.setdefault(name, [])
        self._reclusterers[name] = Reclusterer(self._history, self._backlog, records, self._pool)
        self._revision = None  # so that it is read

    @property
    def reclustering(self) -> bool:
        """Whether a later call of `process` has a clustering to take over."""
        return any(reclusterer.busy for reclusterer in self._reclusterers.values())

    def close(self) -> None:
        """Try once more to store what is waiting, and say how much is lost."""
        if self._behind:
            self._commit(deque(), self._last_lock_wait_s)
        if lost := len(self._backlog) + self._backlog.dropped:
            log.warning("%s: %d entries were announced but could not be kept", self._history.path, lost)
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._history.close()

    def process(self, outputs: Iterable[Output]) -> list[Event | Sound]:
        """What to announce. What cannot be stored now is announced all the same, and stored when it can be."""
        unlabelled = deque(outputs)
        announced: list[Event | Sound] = []
        if time.monotonic() >= self._retry_at:
            announced += self._commit(unlabelled, 0.0 if self._behind else _LOCK_WAIT_S)
        if unlabelled:
            announced += self._reload()
            announced += self._label_all(unlabelled)
        return announced

    def name_running_scene(self, stream: str, name: str) -> list[Event]:
        """Pin a category for what a stream is hearing now, and give what to announce. The next commit stores it."""
        name = checked_name(name)
        running = self._running_scenes.get(stream)
        if running is None:
            raise StreamsceneError(f"{stream} has no running scene to name; try again when it has listened for 10 s")
        events = self._reload()
        record = self._records[stream]
        catalogue = self._copies[record.catalogue].catalogue
        before = deepcopy(catalogue.visible())
        pinning = catalogue.pin(name, [makeup_of(running)])
        for id, into in pinning.replaced.items():
            self._backlog.relabel_later(catalogue.name, partial(self._history.move, catalogue.name, id, into))
            for sharing in self._sharing[catalogue.name]:
                sharing.labeller.follow_merge(id, into)
        announced = record.labeller.settle(running, catalogue.known[pinning.ids[0]], catalogue)
        record.checkpoint(running, now=True)
        self._store(running, announced)
        return [*events, *catalogue.changes_since(before), *announced]

    def name_category(self, stream: str, category_id: int, name: str) -> list[Event]:
        """Name one of the categories that a stream uses, and give what to announce. The next commit stores it."""
        events = self._reload()
        catalogue = self._copies[self._records[stream].catalogue].catalogue
        if category_id not in catalogue.known:
            raise StreamsceneError(f"{stream} has no category {category_id}")
        before = deepcopy(catalogue.visible())
        rename(catalogue, catalogue.public(category_id), name)
        return [*events, *catalogue.changes_since(before)]

    def _commit(self, unlabelled: deque[Output], lock_wait_s: float) -> list[Event | Sound]:
        """Store all that waits. Outputs are labelled under the lock, if it is to be had, and leave the queue then."""
        announced: list[Event | Sound] = []
        try:
            self._forget_if_due(lock_wait_s)
            with self._history.transaction(lock_wait_s):
                announced += self._reload()
                announced += self._label_all(unlabelled)
                self._backlog.write()
                for name, copy in self._copies.items():
                    announced += self._reclusterers[name].take_over_if_done(copy.catalogue)
                    if copy.catalogue.changed and self._revision is not None:  # never save over what is unread
                        self._history.save(copy.catalogue)
        except FAILURES as error:
            self._rolled_back(error)
        else:
            self._committed()
        return announced

    def _rolled_back(self, error: Exception) -> None:
        self._backlog.rolled_back()
        self._behind = True
        if len(self._backlog) > _LONG_BACKLOG:
            self._retry_at = time.monotonic() + _RETRY_LONG_BACKLOG_S
        self._warn(error)

    def _committed(self) -> None:
        self._backlog.committed()
        self._behind = False
        if self._revision is None:
            return
        for name, copy in self._copies.items():
            copy.committed()
            try:
                self._reclusterers[name].start_if_due(copy.catalogue)
            except FAILURES as error:
                self._warn(error)

    def _warn(self, error: Exception) -> None:
        now = time.monotonic()
        if now - self._failed_at > _SAME_TROUBLE_S:
            log.warning(
                "%s: cannot write the history: %s; events are announced, and wait in memory until they can be kept",
                self._history.path,
                explained(error, self._history.path),
            )
        self._failed_at = now

    def _forget_if_due(self, lock_wait_s: float) -> None:
        """It has a transaction of its own, so that damage among the old rows does not keep new ones out."""
        if time.monotonic() < self._forget_at:
            return
        open_rows = {name: record.open_rows for name, record in self._records.items()}
        try:
            with self._history.transaction(lock_wait_s):
                forget_expired(self._history, self._config, open_rows)
        except FAILURES as error:
            if not is_damage(error):
                raise
            self._warn(error)
        self._forget_at = time.monotonic() + _FORGET_EVERY_S

    def _reload(self) -> list[Event]:
        """Take up what is stored, at the start and whenever another process has changed it."""
        try:
            revision = self._history.revision()
            if revision == self._revision:
                return []
            stored = self._history.catalogues()
        except FAILURES as error:
            if self._history.in_transaction and not is_damage(error):
                raise
            self._warn(error)
            return []
        self._revision = revision
        events: list[Event] = []
        for name, copy in self._copies.items():
            if name in stored and (update := copy.take_up(stored[name])):
                events += update.events
                self._follow_new_ids(name, update.new_ids)
        return events

    def _follow_new_ids(self, catalogue: str, new_ids: Mapping[int, int]) -> None:
        self._backlog.rebase(catalogue, new_ids)
        for record in self._sharing[catalogue]:
            current = record.labeller.current
            if current is not None and current in new_ids:
                record.labeller.follow_merge(current, new_ids[current])

    def _label_all(self, unlabelled: deque[Output]) -> list[Event | Sound]:
        """Empty the queue into the backlog, and give what to announce."""
        announced: list[Event | Sound] = []
        while unlabelled:
            output = unlabelled.popleft()
            if isinstance(output, Sound | Window):
                announced.append(output)
                continue
            events = self._label(output)
            self._store(output, events)
            announced += events
        return announced

    def _label(self, event: StreamEvent) -> list[Event]:
        record = self._records[event.stream]
        if isinstance(event, Context):
            self._running_scenes[event.stream] = event
        elif isinstance(event, Scene):
            self._running_scenes.pop(event.stream, None)
            self._reclusterers[record.catalogue].count_scene()
        elif isinstance(event, Status) and event.reason == STOPPED.reason:
            self._last_lock_wait_s = _STOPPED_LOCK_WAIT_S
        return record.labeller.label(event, self._copies[record.catalogue].catalogue)

    def _store(self, heard: StreamEvent, announced: Sequence[Event]) -> None:
        """Store what is announced for one of a stream's events, and a running scene even if nothing is."""
        record = self._records[heard.stream]
        if isinstance(heard, Context):
            record.checkpoint(heard)
        for event in announced:
            if not isinstance(event, Category | EffectGroups):
                record.store(event)
