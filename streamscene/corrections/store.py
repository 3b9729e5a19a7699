"""Recent events' traces and the corrections among them, in a SQLite file of their own beside the history.

A corrected event is kept until it is undone, and with it the model that heard it.
"""

import io
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamscene.corrections.marks import Trace, Verdict
from streamscene.corrections.sketch import BANDS, Sketch
from streamscene.errors import StreamsceneError
from streamscene.features import Floats

FILE_NAME = "corrections.sqlite"
FORMAT_VERSION = 1
MAX_TRACES = 3_000  # uncorrected ones, of at most 13 kB each; beyond it the commonest kind loses its oldest
SAME_START_S = 1.0  # the wall clock may be adjusted between an event's start and its end
LOCK_WAIT_S = 5.0
_SCHEMA = (
    """CREATE TABLE events (
        number INTEGER PRIMARY KEY AUTOINCREMENT, stream TEXT NOT NULL, effect TEXT NOT NULL, start REAL NOT NULL,
        verdict TEXT, taught TEXT, corrected REAL, encoder TEXT NOT NULL, confidence REAL NOT NULL,
        levels_db BLOB NOT NULL, sketch BLOB, embeddings BLOB NOT NULL)""",
    "CREATE INDEX uncorrected ON events (stream, effect, start) WHERE corrected IS NULL",
    "CREATE INDEX corrected ON events (corrected) WHERE corrected IS NOT NULL",
    "CREATE INDEX by_start ON events (start)",
    "CREATE TABLE models (encoder TEXT PRIMARY KEY, arrays BLOB NOT NULL)",
    "CREATE TABLE names (name TEXT PRIMARY KEY)",  # all that were ever taught, since settings may still speak of one
)
_STORED_FLOAT = "<f2"
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class KeptEvent(NamedTuple):
    number: int  # never given twice
    stream: str
    effect: str
    start_unix: float
    confidence: float
    verdict: Verdict | None
    taught: str | None
    corrected_unix: float | None


class KeptWindows(NamedTuple):
    encoder: str
    embeddings: Floats  # (windows, 512)
    levels_db: Floats  # (windows,)


class CorrectionStore:
    """For one thread at a time; other processes may use the file meanwhile. Failures are StreamsceneErrors."""

    def __init__(
        self,
        data_dir: str | Path | None,
        create: bool = False,
        lock_wait_s: float = LOCK_WAIT_S,
        connect: Callable[[Path], sqlite3.Connection] | None = None,
    ) -> None:
        """Without a folder, or without a file unless it is to be created, it starts empty and is kept in memory.

        `connect` opens the file in another way than for writing.
        """
        path = Path(data_dir, FILE_NAME) if data_dir else None
        self.path = path if path and (create or path.exists()) else None
        with self._explaining():
            if connect and self.path:
                self._db = connect(self.path)
            else:
                self._db = sqlite3.connect(self.path or ":memory:", timeout=lock_wait_s, isolation_level=None)
            try:
                self._prepare()
            except BaseException:
                self._db.close()
                raise

    def _prepare(self) -> None:
        version = self._pragma("user_version")
        if version > FORMAT_VERSION:
            raise StreamsceneError(f"{self.path}: corrections format {version} is too new; upgrade streamscene")
        self._db.execute("PRAGMA synchronous = NORMAL")
        if version == 0:
            self._db.execute("PRAGMA journal_mode = WAL")
            with self.transaction():
                if self._pragma("user_version") == 0:  # unless another process was first
                    for statement in (*_SCHEMA, f"PRAGMA user_version = {FORMAT_VERSION}"):
                        self._db.execute(statement)

    def _pragma(self, name: str) -> int:
        return self._db.execute(f"PRAGMA {name}").fetchone()[0]

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, ValueError) as error:  # the second for a garbled row
            is_damage = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) in _DAMAGE
            way_out = "; restore the file from a backup, or move it away to start without any" if is_damage else ""
            raise StreamsceneError(f"{self.path}: cannot use the corrections: {error}{way_out}") from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All that writes must be within one."""
        with self._explaining():
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield

    def close(self) -> None:
        self._db.close()

    def revision(self) -> int:
        """A number that changes whenever another connection has written."""
        with self._explaining():
            return self._pragma("data_version")

    # Reading

    def _events(self, condition: str, *values: object) -> list[KeptEvent]:
        columns = "number, stream, effect, start, confidence, verdict, taught, corrected"  # those of KeptEvent
        with self._explaining():
            rows = self._db.execute(f"SELECT {columns} FROM events WHERE {condition}", values)
            return [event._replace(verdict=_verdict(event.verdict)) for event in map(KeptEvent._make, rows)]

    def events(self, since_unix: float = -np.inf, until_unix: float = np.inf) -> list[KeptEvent]:
        """Those that can be corrected, or have been, in the order in which they were announced."""
        return self._events("start >= ? AND start < ? ORDER BY number", since_unix, until_unix)

    def event_at(self, stream: str, effect: str, start_unix: float) -> KeptEvent | None:
        """The one that an announced event, or a span of the history, stands for."""
        near = self.events(start_unix - SAME_START_S, start_unix + SAME_START_S)
        same = [event for event in near if (event.stream, event.effect) == (stream, effect)]
        return min(same, key=lambda event: abs(event.start_unix - start_unix), default=None)

    def corrections(self) -> list[KeptEvent]:
        """The corrected events, in the order in which they were last corrected."""
        return self._events("corrected IS NOT NULL ORDER BY corrected")

    def taught(self) -> list[str]:
        return sorted({event.taught for event in self.corrections() if event.taught})

    def ever_taught(self) -> list[str]:
        with self._explaining():
            return [name for (name,) in self._db.execute("SELECT name FROM names")]

    def sketch(self, number: int) -> Sketch | None:
        with self._explaining():
            row = self._db.execute(
                "SELECT sketch FROM events WHERE number = ? AND sketch NOT NULL", [number]
            ).fetchone()
            return np.frombuffer(row[0], np.uint8).reshape(-1, BANDS) if row else None

    def windows(self, number: int) -> KeptWindows:
        query = "SELECT encoder, embeddings, levels_db FROM events WHERE number = ?"
        with self._explaining():
            ((encoder, embeddings, levels),) = self._db.execute(query, [number])
            levels_db = _floats(levels)
            return KeptWindows(encoder, _floats(embeddings).reshape(len(levels_db), -1), levels_db)

    def model_file(self, encoder: str) -> io.BytesIO:
        """It is empty if the model has been lost."""
        with self._explaining():
            row = self._db.execute("SELECT arrays FROM models WHERE encoder = ?", [encoder]).fetchone()
        return io.BytesIO(row[0] if row else b"")

    # Writing

    def correct(self, number: int, verdict: Verdict | None, taught: str | None) -> None:
        """With neither, the event is uncorrected again."""
        (latest,) = self._db.execute("SELECT max(corrected) FROM events WHERE corrected IS NOT NULL").fetchone()
        corrected_unix = None
        if verdict or taught:  # in order even if the clock has been set back
            corrected_unix = max(time.time(), (latest or 0) + 0.001)
        statement = "UPDATE events SET verdict = ?, taught = ?, corrected = ? WHERE number = ?"
        self._db.execute(statement, (verdict, taught, corrected_unix, number))
        if taught:
            self._db.execute("INSERT OR IGNORE INTO names VALUES (?)", [taught])

    def keep_model(self, encoder: str, arrays: Mapping[str, np.ndarray]) -> None:
        if not self._db.execute("SELECT 1 FROM models WHERE encoder = ?", [encoder]).fetchone():
            file = io.BytesIO()
            np.savez(file, allow_pickle=False, **arrays)
            self._db.execute("INSERT INTO models VALUES (?, ?)", (encoder, file.getbuffer()))

    def put(self, trace: Trace, start_unix: float, number: int | None = None) -> int:
        """Store a trace, in place of the one that has this number if that is given, and give its number."""
        values = (
            start_unix,
            trace.confidence,
            trace.embeddings.astype(_STORED_FLOAT).tobytes(),
            trace.levels_db.astype(_STORED_FLOAT).tobytes(),
            None if trace.sketch is None else trace.sketch.tobytes(),
        )
        columns = "start, confidence, embeddings, levels_db, sketch"
        if number is not None:
            self._db.execute(f"UPDATE events SET ({columns}) = (?, ?, ?, ?, ?) WHERE number = ?", (*values, number))
            return number
        statement = f"INSERT INTO events ({columns}, stream, effect, encoder) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        number = self._db.execute(statement, (*values, trace.stream, trace.effect, trace.encoder)).lastrowid
        assert number is not None
        return number

    def trim(self) -> None:
        """Keep within MAX_TRACES, so that hours of talk do not push out one bark."""
        query = "SELECT stream, effect, count(*) FROM events WHERE corrected IS NULL GROUP BY stream, effect"
        counts = {(stream, effect): count for stream, effect, count in self._db.execute(query)}
        for _ in range(sum(counts.values()) - MAX_TRACES):
            commonest = max(counts, key=lambda kind: counts[kind])
            counts[commonest] -= 1
            oldest = "SELECT min(number) FROM events WHERE corrected IS NULL AND stream = ? AND effect = ?"
            self._db.execute(f"DELETE FROM events WHERE number = ({oldest})", commonest)

    def forget(self, streams: Sequence[str], before_unix: float) -> None:
        """Delete these streams' old uncorrected events, and the models that no event needs."""
        statement = "DELETE FROM events WHERE corrected IS NULL AND stream = ? AND start < ?"
        self._db.executemany(statement, [(stream, before_unix) for stream in streams])
        self._db.execute("DELETE FROM models WHERE encoder NOT IN (SELECT encoder FROM events)")


def _verdict(stored: str | None) -> Verdict | None:
    return Verdict(stored) if stored else None


def _floats(stored: bytes) -> Floats:
    return np.frombuffer(stored, _STORED_FLOAT).astype(np.float32)
