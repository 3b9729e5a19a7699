"""Opening the history's file, its formats, and what to tell a user when it fails."""

import shlex
import sqlite3
import sys
from pathlib import Path

import msgspec

from streamscene.errors import StreamsceneError

# What turns each format into the next, starting from an empty file.
_UPGRADES = (
    """
CREATE TABLE catalogues (
    name TEXT PRIMARY KEY, profile TEXT NOT NULL, next_id INTEGER NOT NULL, groups TEXT NOT NULL);
CREATE TABLE categories (
    catalogue TEXT NOT NULL, id INTEGER NOT NULL, name TEXT NOT NULL, effects TEXT NOT NULL, scenes INTEGER NOT NULL,
    pinned INTEGER NOT NULL, merged_into INTEGER, PRIMARY KEY (catalogue, id));
CREATE TABLE spans (
    id INTEGER PRIMARY KEY, stream TEXT NOT NULL, kind TEXT NOT NULL, start REAL NOT NULL, end REAL NOT NULL,
    label TEXT NOT NULL, confidence REAL, catalogue TEXT NOT NULL, category INTEGER, category_name TEXT,
    effects TEXT NOT NULL, typical REAL, unusual INTEGER NOT NULL);
CREATE INDEX spans_by_end ON spans (end);
CREATE INDEX scenes ON spans (catalogue, id) WHERE kind = 'scene'
""",
    """
CREATE TABLE retention (stream TEXT PRIMARY KEY, state TEXT NOT NULL);
CREATE TABLE logs (
    stream TEXT NOT NULL, name TEXT NOT NULL, digest TEXT NOT NULL, end REAL NOT NULL,
    PRIMARY KEY (stream, name, digest));
ALTER TABLE spans ADD COLUMN loudness TEXT;
ALTER TABLE spans ADD COLUMN makeup BLOB;
ALTER TABLE categories ADD COLUMN makeup BLOB;
CREATE INDEX long_spans ON spans (end) WHERE end - start > 3600
""",
)
SCHEMA_VERSION = len(_UPGRADES)
FIRST_VERSION_WITH_LOGS = 2
FIRST_VERSION_WITH_MAKEUP = 2
LONG_SPAN_S = 3600  # as in the index long_spans
_PRIMARY_CODE = 0xFF  # the part of an extended result code that says which kind of error it is
_CANNOT_WRITE = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL)
_WITHOUT_LOCKS = "win32-none" if sys.platform == "win32" else "unix-none"


class DamagedRow(sqlite3.DatabaseError):
    """A row holds what cannot have been written there. SQLite checks its pages' structure, not their content."""


FAILURES = (sqlite3.Error, msgspec.DecodeError)  # what using an open history can raise


def open_to_write(path: Path | None) -> sqlite3.Connection:
    """Only a new file is written to here, so one that another program has locked opens at once."""
    db = _connect(str(path or ":memory:"))
    try:
        version = _checked_version(db, path)
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        if version == 0:
            db.execute("BEGIN IMMEDIATE")
            with db:
                upgrade(db)
    except BaseException:
        db.close()
        raise
    return db


def open_to_read(path: Path, damaged: bool = False) -> sqlite3.Connection:
    """It takes no write lock, and needs no room on the disk."""
    pragmas = ["query_only = ON"]
    if damaged:
        pragmas.append("writable_schema = ON")  # or SQLite refuses the whole of a file that is cut short
    try:
        return _reader(path, "mode=rw", pragmas)  # unlike mode=ro, it clears away SQLite's side files
    except sqlite3.Error as error:
        if _code(error) not in _CANNOT_WRITE:
            raise
    # Readers and writers share an index in a side file. It cannot be made, so no writer is at work.
    log = path.with_name(path.name + "-wal")
    if log.exists() and log.stat().st_size > 0:
        pragmas.append("locking_mode = EXCLUSIVE")  # the index is then kept in memory
        return _reader(path, f"mode=ro&vfs={_WITHOUT_LOCKS}", pragmas)
    return _reader(path, "immutable=1", pragmas)


def _reader(path: Path, parameters: str, pragmas: list[str]) -> sqlite3.Connection:
    db = _connect(f"{path.absolute().as_uri()}?{parameters}", uri=True)
    try:
        for pragma in pragmas:
            db.execute(f"PRAGMA {pragma}")
        _checked_version(db, path)
    except BaseException:
        db.close()
        raise
    return db


def _connect(target: str, uri: bool = False) -> sqlite3.Connection:
    db = sqlite3.connect(target, isolation_level=None, check_same_thread=False, uri=uri)
    db.row_factory = sqlite3.Row
    return db


def _version(db: sqlite3.Connection) -> int:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    return version


def _checked_version(db: sqlite3.Connection, path: Path | None) -> int:
    version = _version(db)
    if version > SCHEMA_VERSION:
        raise StreamsceneError(f"{path}: history format {version} is too new; upgrade streamscene")
    return version


def upgrade(db: sqlite3.Connection) -> None:
    """Bring the file to the present format, within the caller's transaction."""
    for version in range(_version(db), SCHEMA_VERSION):
        for statement in _UPGRADES[version].split(";"):
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {version + 1}")


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & _PRIMARY_CODE


def is_damage(error: Exception) -> bool:
    garbled = isinstance(error, DamagedRow | msgspec.DecodeError) or str(error).startswith("Could not decode to UTF-8")
    return garbled or _code(error) == sqlite3.SQLITE_CORRUPT


def explained(error: Exception, path: Path | None) -> str:
    """The cause of a failure, and for damage the way to save the rest."""
    if not is_damage(error):
        return str(error)
    assert path is not None
    command = [sys.executable, "-m", "streamscene.history.salvage", str(path.parent), f"{path.parent.absolute()}-saved"]
    return f"it is damaged ({error}); to save all but the damaged rows in a new folder, run `{shlex.join(command)}`"
