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
from streamscene.timeline.spans import timeline_between
from streamscene.timeline.walltime import unix

log = logging.getLogger("streamscene")
WRITE_EVERY_S = 30.0
SETTLED_S = 300.0  # a period is rewritten for this long after its end, while late boundaries and audio come in


class LogSink(Sink):
    def __init__(self, settings: Logs, data_dir: str, streams: list[str], zone: tzinfo) -> None:
        super().__init__()
        self._settings, self._data_dir, self._streams, self._zone = settings, data_dir, streams, zone
        self._earliest = self._latest = time.time()  # of what has changed since the last writing

    def take(self, batch: Batch) -> None:
        for event in batch:
            if isinstance(event, Scene | Effect):
                self._earliest = min(self._earliest, unix(event.start_time))
                self._latest = max(self._latest, unix(event.end_time))

    async def run(self) -> None:
        failing = last = False
        while not last:
            last = await self.pause(WRITE_EVERY_S)
            since, self._earliest = self._earliest, time.time() - SETTLED_S
            try:
                await asyncio.to_thread(self._write, since, max(self._latest, time.time()))
                failing = False
            except (OSError, sqlite3.Error, StreamsceneError) as error:
                if not failing:
                    log.warning("%s: cannot write the logs: %s; trying again", self._settings.folder, error)
                failing, self._earliest = True, min(since, self._earliest)

    def _write(self, since_unix: float, until_unix: float) -> None:
        with closing(History(self._data_dir)) as history:
            for period in periods(since_unix, until_unix, self._zone, self._settings.rotate):
                self._write_period(history, period)

    def _write_period(self, history: History, period: Period) -> None:
        for stream, spans in groupby(history.spans(period.start, period.end, self._streams), lambda span: span.stream):
            timeline = timeline_between(stream, spans, period.start, period.end)
            for name in self._settings.formats if timeline.spans else ():
                path = Path(self._settings.folder, slug(stream), period.name.replace(":", "") + FORMATS[name].suffix)
                with replacing(path) as part, part.open("w", encoding="utf-8", newline="") as file:
                    file.writelines(FORMATS[name].lines([timeline], self._zone))
