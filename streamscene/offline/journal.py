"""The journal from which an interrupted run resumes."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from streamscene import __version__
from streamscene.airings.repeats.take import Take
from streamscene.config import load_profile
from streamscene.errors import StreamsceneError
from streamscene.events import StreamEvent, from_fields
from streamscene.makeup import DescribedScene
from streamscene.offline.results import Job, Result


class _Entry(NamedTuple):
    """One line of the journal, as a JSON array."""

    key: str
    events: list[Any]  # written from events, and read back as their fields
    levels_hex: str
    takes: Sequence[Take] = ()


def _event_from(fields: dict[str, Any]) -> StreamEvent:
    if "makeup" in fields:
        return msgspec.convert(fields, DescribedScene)
    return from_fields(fields)


class Journal:
    """Finished files' results, one JSON line each. A line counts only for the same file, model and settings."""

    HEADER = b'{"streamscene_journal":1}\n'

    def __init__(self, path: Path, job: Job) -> None:
        import hashlib  # it loads OpenSSL, which a run without a journal does not need

        options = (
            job.settings,
            load_profile(job.settings.profile),
            job.one_scene,
            job.windows,
            job.levels,
            job.repeats,
        )
        self._job_hash = hashlib.sha256(msgspec.json.encode((__version__, options)))
        for array in job.model.arrays.values():
            self._job_hash.update(array.tobytes())
        for watched in job.watched:
            self._job_hash.update(msgspec.json.encode(watched.names) + watched.index.bits.tobytes())
        self._into_hour_s = job.into_hour_s
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("a+b")
        self._check_or_write_header()

    def _check_or_write_header(self) -> None:
        self._file.seek(0)
        header = self._file.read(len(self.HEADER))
        if not header:
            self._file.write(self.HEADER)
        elif header != self.HEADER:
            raise StreamsceneError(f"{self.path}: not a streamscene journal; give --resume a new file")

    def _key(self, path: str) -> str:
        key = self._job_hash.copy()
        key.update(repr(self._into_hour_s.get(path)).encode())
        with suppress(OSError):
            status = os.stat(path)
            key.update(b"%s %d %d" % (os.fsencode(path), status.st_size, status.st_mtime_ns))
        return key.hexdigest()

    def finished(self, paths: Sequence[str]) -> Iterator[Result]:
        """The results that it holds for any of these files."""
        wanted = {self._key(path): path for path in paths}
        self._file.seek(len(self.HEADER))
        for line in self._file:
            try:
                entry = msgspec.json.decode(line, type=_Entry)
            except msgspec.DecodeError:  # a line that is empty, or was cut off
                continue
            if entry.key in wanted:
                events = [_event_from(fields) for fields in entry.events]
                yield Result(
                    wanted.pop(entry.key), events, bytearray.fromhex(entry.levels_hex), takes=list(entry.takes)
                )

    def add(self, result: Result) -> None:
        """A file that failed is left out, so that it is tried again."""
        if result.error:
            return
        entry = _Entry(self._key(result.stream), result.events, result.levels_db.hex(), result.takes)
        self._file.write(b"\n" + msgspec.json.encode(entry))  # the break comes first, to end a line that was cut off
        self._file.flush()

    def close(self) -> None:
        self._file.close()
