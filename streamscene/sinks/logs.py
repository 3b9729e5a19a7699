"""Label files for each hour or day, written whole from the history."""

import asyncio
import logging
import time
from contextlib import closing
from datetime import tzinfo
from itertools import groupby
from pathlib import Path

from streamscene.config import Logs
from streamscene.errors import StreamsceneError
from streamscene.events import Effect, Gap, Scene
from streamscene.history.connection import FAILURES
from streamscene.history.database import History
from streamscene.outputs.labels import FORMATS
from streamscene.sinks.base import Batch, Sink
from streamscene.sinks.log_files import write_log
from streamscene.timeline.periods import Period, period_at, periods
from streamscene.timeline.spans import Timeline, timeline_between
from streamscene.timeline.walltime import unix_times

log = logging.getLogger("streamscene")
WRITE_EVERY_S = 30.0
SETTLED_S = 300.0  # a period is rewritten for this long after its end, while late boundaries and audio come in
LONGEST_FILLED_S = 7 * 86400.0  # a longer span is taken for a jump of the clock, and gets no files but at its ends
_WRITING_FAILURES = (OSError, StreamsceneError, *FAILURES)


class LogSink(Sink):
    def __init__(self, settings: Logs, data_dir: str, streams: list[str], zone: tzinfo) -> None:
        super().__init__()
        self._settings = settings
        self._data_dir = data_dir
        self._streams = streams
        self._zone = zone
        self._changed: set[Period] = set()  # by the events since the last writing began
        # These three belong to the writing.
        self._unwritten: set[Period] = set()
        self._next_row: int | None = None  # of the history, at the last writing
        self._written_at = time.monotonic()

    def take(self, batch: Batch) -> None:
        for event in batch:
            if isinstance(event, Scene | Effect | Gap):
                self._changed |= self._periods_of(*unix_times(event))

    def _periods_of(self, start_unix: float, end_unix: float) -> set[Period]:
        start_unix = max(start_unix, 0.0)
        unit = self._settings.rotate
        if end_unix - start_unix > LONGEST_FILLED_S:
            return {period_at(start_unix, self._zone, unit), period_at(end_unix, self._zone, unit)}
        return {period_at(start_unix, self._zone, unit), *periods(start_unix, end_unix, self._zone, unit)}

    async def run(self) -> None:
        failing = False
        finished = False
        while not finished:
            finished = await self.pause(WRITE_EVERY_S)
            self._unwritten |= self._changed
            self._changed.clear()
            try:
                await asyncio.to_thread(self._write)
                failing = False
            except _WRITING_FAILURES as error:
                if not failing:
                    log.warning("%s: cannot write the logs: %s; trying again", self._settings.folder, error)
                failing = True

    def _write(self) -> None:
        """A period that cannot be written is tried again next time, and does not keep the others from it."""
        now_unix = time.time()
        waited_s = time.monotonic() - self._written_at
        self._written_at = time.monotonic()
        self._unwritten |= self._periods_of(now_unix - waited_s - SETTLED_S, now_unix)
        failure: Exception | None = None
        with closing(History(self._data_dir)) as history:
            self._note_new_rows(history)
            for period in sorted(self._unwritten):
                try:
                    self._write_period(history, period)
                    self._unwritten.remove(period)
                except _WRITING_FAILURES as error:
                    failure = error
        if failure:
            raise failure

    def _note_new_rows(self, history: History) -> None:
        """After a full disk or a lock, rows reach the history long after their events."""
        next_row = history.next_row()
        if self._next_row is not None:
            for start_unix, end_unix in history.times_from(self._next_row):
                self._unwritten |= self._periods_of(start_unix, end_unix)
        self._next_row = next_row

    def _write_period(self, history: History, period: Period) -> None:
        all_spans = list(history.spans(period.start, period.end, self._streams))  # no read stays open over a write
        for stream, spans in groupby(all_spans, key=lambda span: span.stream):
            timeline = timeline_between(stream, spans, period.start, period.end)
            if timeline.spans:
                self._write_files(history, timeline, period)

    def _write_files(self, history: History, timeline: Timeline, period: Period) -> None:
        for name in self._settings.formats:
            label_format = FORMATS[name]
            content = "".join(label_format.lines([timeline], self._zone)).encode()
            write_log(history, Path(self._settings.folder), timeline.stream, period, label_format.suffix, content)
