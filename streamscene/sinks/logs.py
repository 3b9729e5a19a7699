"""Label files for each hour or day, written whole from the history."""

import asyncio
import logging
import sqlite3
import time
from contextlib import closing
from datetime import tzinfo
from itertools import groupby
from pathlib import Path

from streamscene.config import Logs
from streamscene.errors import StreamsceneError
from streamscene.events import Effect, Scene
from streamscene.files import replacing, slug
from streamscene.history.database import History
from streamscene.outputs.labels import FORMATS
from streamscene.sinks.base import Batch, Sink
from streamscene.timeline.periods import Period, periods
from streamscene.timeline.spans import Timeline, timeline_between
from streamscene.timeline.walltime import unix

log = logging.getLogger("streamscene")
WRITE_EVERY_S = 30.0
SETTLED_S = 300.0  # a period is rewritten for this long after its end, while late boundaries and audio come in


class LogSink(Sink):
    def __init__(self, settings: Logs, data_dir: str, streams: list[str], zone: tzinfo) -> None:
        super().__init__()
        self._settings = settings
        self._data_dir = data_dir
        self._streams = streams
        self._zone = zone
        # The stretch of time in which something has changed since the last writing.
        self._changed_from_unix = self._changed_until_unix = time.time()

    def take(self, batch: Batch) -> None:
        for event in batch:
            if isinstance(event, Scene | Effect):
                self._changed_from_unix = min(self._changed_from_unix, unix(event.start_time))
                self._changed_until_unix = max(self._changed_until_unix, unix(event.end_time))

    async def run(self) -> None:
        failing = False
        finished = False
        while not finished:
            finished = await self.pause(WRITE_EVERY_S)
            since_unix = self._changed_from_unix
            until_unix = max(self._changed_until_unix, time.time())
            self._changed_from_unix = time.time() - SETTLED_S
            try:
                await asyncio.to_thread(self._write, since_unix, until_unix)
                failing = False
            except (OSError, sqlite3.Error, StreamsceneError) as error:
                if not failing:
                    log.warning("%s: cannot write the logs: %s; trying again", self._settings.folder, error)
                failing = True
                self._changed_from_unix = min(since_unix, self._changed_from_unix)  # it is still to be written

    def _write(self, since_unix: float, until_unix: float) -> None:
        with closing(History(self._data_dir)) as history:
            for period in periods(since_unix, until_unix, self._zone, self._settings.rotate):
                self._write_period(history, period)

    def _write_period(self, history: History, period: Period) -> None:
        all_spans = history.spans(period.start, period.end, self._streams)
        for stream, spans in groupby(all_spans, key=lambda span: span.stream):
            timeline = timeline_between(stream, spans, period.start, period.end)
            if timeline.spans:
                self._write_files(timeline, period)

    def _write_files(self, timeline: Timeline, period: Period) -> None:
        stem = period.name.replace(":", "")  # Windows allows no colon in a name
        for name in self._settings.formats:
            label_format = FORMATS[name]
            path = Path(self._settings.folder, slug(timeline.stream), stem + label_format.suffix)
            with replacing(path) as part, part.open("w", encoding="utf-8", newline="") as file:
                file.writelines(label_format.lines([timeline], self._zone))
