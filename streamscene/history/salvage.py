"""Copying what can be read of a damaged history: python -m streamscene.history.salvage DATA_DIR NEW_DIR"""

import argparse
import shutil
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import msgspec

from streamscene.config import Profile
from streamscene.corrections import store
from streamscene.errors import StreamsceneError
from streamscene.history import connection
from streamscene.history.database import FILE_NAME, makeup_in, span_in
from streamscene.history.retention import Retention

_LAST_ROW_ID = 2**62
# Each table, and what raises an error for a garbled row of it.
_CHECKS: dict[str, Callable[[sqlite3.Row], object]] = {
    "catalogues": lambda row: (msgspec.json.decode(row["profile"], type=Profile), msgspec.json.decode(row["groups"])),
    "categories": makeup_in,
    "spans": lambda row: (span_in(row, None), makeup_in(row)),
    "retention": lambda row: msgspec.json.decode(row["state"], type=Retention),
}
# A set of categories that is lost will give out its ids again, so its spans keep only their categories' names.
_DROP_LOOSE_IDS = (
    "UPDATE spans SET category = NULL WHERE catalogue NOT IN (SELECT name FROM catalogues)",
    """UPDATE categories AS part SET merged_into = NULL
       WHERE merged_into NOT IN (SELECT id FROM categories WHERE catalogue = part.catalogue)""",
)


def _readable_rows(db: sqlite3.Connection, table: str) -> Iterator[sqlite3.Row]:
    """Each is looked up by itself. Damage is crossed in growing strides, and then its far edge is sought."""
    query = f"SELECT rowid AS row_id, * FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1"
    first_untried = 0
    stride = 0
    while (row_id := first_untried + stride) < _LAST_ROW_ID:
        try:
            row = db.execute(query, (row_id,)).fetchone()
        except sqlite3.DatabaseError:
            first_untried = row_id + 1
            stride += 1 + stride // 100
            continue
        if stride > 0:
            stride = 0
        elif row is None:
            return
        else:
            yield row
            first_untried = max(row_id, row["row_id"]) + 1


def _copy_table(old: sqlite3.Connection, new: sqlite3.Connection, table: str) -> int:
    copied = 0
    for row in _readable_rows(old, table):
        values = tuple(row)[1:]
        try:
            _CHECKS[table](row)
            columns = ", ".join(row.keys()[1:])  # an older format has fewer
            new.execute(f"INSERT INTO {table} ({columns}) VALUES ({', '.join(['?'] * len(values))})", values)
        except connection.DamagedRow, sqlite3.IntegrityError, msgspec.DecodeError, TypeError:
            continue
        copied += 1
    return copied


def salvage(data_dir: Path, new_dir: Path) -> dict[str, int]:
    """Give the number of rows that were saved of each table."""
    if not (data_dir / FILE_NAME).is_file():
        raise StreamsceneError(f"there is no history in {data_dir}")
    if (new_dir / FILE_NAME).exists():
        raise StreamsceneError(f"{new_dir} already holds a history; give a new folder")
    with closing(connection.open_to_read(data_dir / FILE_NAME, damaged=True)) as old:
        try:
            tables = {row["name"] for row in old.execute("SELECT name FROM sqlite_master")}
        except sqlite3.DatabaseError:
            tables = set()
        if "spans" not in tables:
            raise StreamsceneError("its list of tables is damaged, so nothing can be saved; use a backup")
        new_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(connection.open_to_write(new_dir / FILE_NAME)) as new, new:
            new.execute("BEGIN")
            copied = {table: _copy_table(old, new, table) for table in _CHECKS if table in tables}
            for statement in _DROP_LOOSE_IDS:
                new.execute(statement)
    for path in data_dir.glob(f"{store.FILE_NAME}*"):  # with SQLite's side files
        if not (new_dir / path.name).exists():
            shutil.copy(path, new_dir)
    return copied


def main() -> None:
    parser = argparse.ArgumentParser(description="Copy what can be read of a damaged history into a new folder.")
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("new_dir", type=Path)
    args = parser.parse_args()
    try:
        copied = salvage(args.data_dir, args.new_dir)
    except (StreamsceneError, OSError, sqlite3.Error) as error:
        sys.exit(f"streamscene: cannot save the history: {error}")
    print(f"saved {copied['spans']} entries and {copied['categories']} categories; use --data-dir {args.new_dir}")


if __name__ == "__main__":
    main()
