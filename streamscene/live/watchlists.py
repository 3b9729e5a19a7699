"""The clips that live streams watch for. Reading them is slow, so a folder is read again only if it has changed."""

import logging
import os
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from streamscene.airings.listener import Listener
from streamscene.airings.watching import watched_in
from streamscene.audio.folders import recordings
from streamscene.config import Stream

log = logging.getLogger("streamscene")


class _Read(NamedTuple):
    files: list[tuple[str, int, int]]  # each one's path, size and time
    listeners: Sequence[Listener]


class Watchlists:
    def __init__(self) -> None:
        self._read: dict[str, _Read] = {}  # by folder

    def read(self, streams: Sequence[Stream]) -> None:
        """Bring these streams' folders up to date. Any thread may do so."""
        for folder in dict.fromkeys(stream.watch for stream in streams if stream.watch is not None):
            paths, _ = recordings([folder])
            statuses = {path: os.stat(path) for path in paths if os.path.exists(path)}
            files = [(path, status.st_size, status.st_mtime_ns) for path, status in statuses.items()]
            if folder not in self._read or self._read[folder].files != files:
                self._read[folder] = _Read(files, watched_in(folder, partial(log.warning, "%s")))

    def listeners(self, stream: Stream) -> Sequence[Listener]:
        """Those of a stream that has been given to `read`."""
        return () if stream.watch is None else self._read[stream.watch].listeners
