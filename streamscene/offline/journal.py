"""The journal from which an interrupted run resumes."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from streamscene import __version__
from streamscene.config import load_profile
from streamscene.errors import StreamsceneError
from streamscene.events import from_fields
from streamscene.offline.results import Job, Result


class Journal:
    """Finished files' results, one JSON line each. A line counts only for the same file, model and settings."""

    HEADER = b'{"streamscene_journal":1}\n'

    def __init__(self, path: Path, job: Job) -> None:
        import hashlib

        self.path = path
        options = (job.settings, load_profile(job.settings.profile), job.one_scene, job.windows, job.levels)
        self._hash = hashlib.sha256(msgspec.json.encode((__version__, options)))
        for array in job.model.arrays.values():
            self._hash.update(array.tobytes())
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("a+b")
        self._file.seek(0)
        if (header := self._file.read(len(self.HEADER))) not in (b"", self.HEADER):
            raise StreamsceneError(f"{path}: not a streamscene journal; give --resume a new file")
        self._file.write(b"" if header else self.HEADER)

    def _key(self, path: str) -> str:
        key = self._hash.copy()
        with suppress(OSError):
            status = os.stat(path)
            key.update(b"%s %d %d" % (os.fsencode(path), status.st_size, status.st_mtime_ns))
        return key.hexdigest()

    def finished(self, paths: Sequence[str]) -> Iterator[Result]:
        wanted = {self._key(path): path for path in paths}
        self._file.seek(len(self.HEADER))
        for line in self._file:
            with suppress(msgspec.DecodeError):  # a line that was cut off
                key, events, levels = msgspec.json.decode(line)
                if path := wanted.pop(key, None):
                    yield Result(path, list(map(from_fields, events)), bytearray.fromhex(levels))

    def add(self, result: Result) -> None:
        if not result.error:
            self._file.write(
                b"\n" + msgspec.json.encode((self._key(result.stream), result.events, result.levels_db.hex()))
            )
            self._file.flush()

    def close(self) -> None:
        self._file.close()
