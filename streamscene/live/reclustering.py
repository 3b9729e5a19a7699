"""Co-clustering a catalogue's stored scenes anew from time to time, beside the audio."""

import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, Future
from functools import partial
from typing import NamedTuple

from streamscene.categories.catalogue import Catalogue
from streamscene.categories.table import Clustering, cluster
from streamscene.config import Profile
from streamscene.events import Category, EffectGroups
from streamscene.history.backlog import Backlog
from streamscene.history.database import History, StoredScene
from streamscene.history.record import StreamRecord
from streamscene.makeup import Makeup

ENOUGH_GROWTH = 0.05  # new scenes, as a share of all, that could well change the categories
SHORTEST_WAIT_S = 20.0  # between clusterings, when there is enough growth
LONGEST_WAIT_S = 900.0  # when there is any
_MOST_LOAD = 0.002  # of a core: after a clustering that took long, even enough growth waits longer


class _Clustered(NamedTuple):
    rows: list[int]
    makeups: list[Makeup]
    clustering: Clustering
    took_s: float


def _cluster(scenes: Sequence[StoredScene], profile: Profile) -> _Clustered:
    """The only step that runs on the pool's thread. It touches neither the history nor the catalogue."""
    began_s = time.thread_time()
    makeups = [scene.makeup() for scene in scenes]
    clustering = cluster(makeups, profile)
    return _Clustered([scene.row for scene in scenes], makeups, clustering, time.thread_time() - began_s)


class Reclusterer:
    """Decides when one catalogue is clustered anew, and takes over the result."""

    def __init__(self, history: History, backlog: Backlog, records: Sequence[StreamRecord], pool: Executor) -> None:
        """`records` are those of the streams that share the catalogue."""
        self._history = history
        self._backlog = backlog
        self._records = records
        self._pool = pool
        self._new_scenes = 0
        self._last_took_s = 0.0
        self._last_started_at = time.monotonic()
        self._work: Future[_Clustered] | None = None

    @property
    def busy(self) -> bool:
        """Whether a clustering has been started and not yet taken over."""
        return self._work is not None

    def count_scene(self) -> None:
        self._new_scenes += 1

    def start_if_due(self, catalogue: Catalogue) -> None:
        """Call it after a commit: the rows that it reads must keep their ids."""
        if self._work is None and self._is_due(catalogue):
            self._start(catalogue)

    def take_over_if_done(self, catalogue: Catalogue) -> list[Category | EffectGroups]:
        """Within a transaction, take over a clustering that is done, and say what changed. It never waits."""
        work = self._work
        if work is None or not work.done():
            return []
        self._work = None
        self._last_took_s = work.result().took_s
        return self._take_over(catalogue, work.result())

    def _is_due(self, catalogue: Catalogue) -> bool:
        if not self._new_scenes:
            return False
        waited_s = time.monotonic() - self._last_started_at
        if self._new_scenes >= ENOUGH_GROWTH * catalogue.scene_count():
            return waited_s >= min(max(SHORTEST_WAIT_S, self._last_took_s / _MOST_LOAD), LONGEST_WAIT_S)
        return waited_s >= LONGEST_WAIT_S

    def _start(self, catalogue: Catalogue) -> None:
        self._last_started_at = time.monotonic()  # first, so that a read that fails is not tried again at once
        running = {record.running_scene_row for record in self._records}
        finished = [scene for scene in self._history.scenes(catalogue.name) if scene.row not in running]
        if finished:
            self._new_scenes = 0
            self._work = self._pool.submit(_cluster, finished, catalogue.profile)

    def _take_over(self, catalogue: Catalogue, found: _Clustered) -> list[Category | EffectGroups]:
        # Read again: while the clustering ran, scenes were added, and a user may have moved some.
        stored = {scene.row: scene.category for scene in self._history.scenes(catalogue.name)}
        before = [stored.get(row) for row in found.rows]
        in_use = {stored[row] for row in stored.keys() - found.rows}
        in_use |= {record.labeller.current for record in self._records}
        spare = {id for id in in_use if id is not None}
        after, events = catalogue.adopt(found.makeups, before, found.clustering, spare)
        merges = {
            event.category: event.other
            for event in events
            if isinstance(event, Category) and event.change == "merged" and event.other is not None
        }
        for id, into in merges.items():
            for record in self._records:
                record.labeller.follow_merge(id, into)
        each = zip(found.rows, before, after, strict=True)
        moved = {row: new for row, old, new in each if new is not None and new != old}
        self._backlog.relabel(catalogue.name, partial(self._relabel, catalogue.name, merges, moved))
        return events

    def _relabel(self, catalogue: str, merges: Mapping[int, int], category_by_row: Mapping[int, int]) -> None:
        for id, into in merges.items():
            self._history.move(catalogue, id, into)
        self._history.relabel(category_by_row)
