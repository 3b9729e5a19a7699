"""Scenes, events and categories in SQLite. Effects are stored by name, so the history outlives a model."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from streamscene.categories.catalogue import Catalogue, KnownCategory
from streamscene.categories.table import Groups
from streamscene.config import Profile
from streamscene.errors import StreamsceneError
from streamscene.timeline.spans import Span, SpanKind

SCHEMA_VERSION = 1
FILE_NAME = "history.sqlite"
MAX_CLUSTERED = 20_000  # the latest scenes of a catalogue; older ones keep the category that they have
END_OF_TIME_UNIX = 1e12
# Queries spell out kind = 'scene', as the index of scenes does, so that SQLite sees that it can use it.
_SCHEMA = """
CREATE TABLE catalogues (name TEXT PRIMARY KEY, profile TEXT NOT NULL, next_id INTEGER NOT NULL, groups TEXT NOT NULL);
CREATE TABLE categories (
    catalogue TEXT NOT NULL, id INTEGER NOT NULL, name TEXT NOT NULL, effects TEXT NOT NULL, scenes INTEGER NOT NULL,
    pinned INTEGER NOT NULL, merged_into INTEGER, PRIMARY KEY (catalogue, id));
CREATE TABLE spans (
    id INTEGER PRIMARY KEY, stream TEXT NOT NULL, kind TEXT NOT NULL, start REAL NOT NULL, end REAL NOT NULL,
    label TEXT NOT NULL, confidence REAL, catalogue TEXT NOT NULL, category INTEGER, category_name TEXT,
    effects TEXT NOT NULL, typical REAL, unusual INTEGER NOT NULL);
CREATE INDEX spans_by_end ON spans (end);
CREATE INDEX scenes ON spans (catalogue, id) WHERE kind = 'scene'
"""


class StoredScene(NamedTuple):
    row: int
    stream: str
    catalogue: str
    category: int | None
    effects_json: str

    def mix(self) -> dict[str, float]:
        """Its effects. They are parsed only when asked for, so that the thread that writes the history need not."""
        return msgspec.json.decode(self.effects_json)


def default_data_dir() -> Path:
    import platformdirs

    return platformdirs.user_data_path("streamscene", appauthor=False)


class History:
    """Spans here have Unix times. A commit survives `kill -9`; other processes may read and write meanwhile."""

    def __init__(self, data_dir: str | Path | None, create: bool = True) -> None:
        """Without a folder, it is kept in memory."""
        self.path = Path(data_dir) / FILE_NAME if data_dir else None
        if self.path and not create and not self.path.is_file():
            raise StreamsceneError(
                f"there is no history in {data_dir}; run `streamscene listen`, or give its --data-dir"
            )
        try:
            if self.path:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._db = sqlite3.connect(self.path or ":memory:", isolation_level=None, check_same_thread=False)
            self._db.row_factory = sqlite3.Row
            self._prepare()
        except (OSError, sqlite3.Error) as error:
            raise StreamsceneError(f"{self.path}: cannot open the history: {error}; give another --data-dir") from None
        self._data_version: int | None = None

    def _prepare(self) -> None:
        version = self._pragma("user_version")
        if version > SCHEMA_VERSION:
            raise StreamsceneError(f"{self.path}: history format {version} is too new; upgrade streamscene")
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = NORMAL")
        with self.transaction():
            if self._pragma("user_version") == 0:  # asked again, as another process may have just made the tables
                for statement in _SCHEMA.split(";"):
                    self._db.execute(statement)
                self._db.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")

    def _pragma(self, name: str) -> int:
        (value,) = self._db.execute(f"PRAGMA {name}").fetchone()
        return value

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def changed_elsewhere(self) -> bool:
        """Whether another connection has written since the last call. The first call says yes."""
        last_seen = self._data_version
        self._data_version = self._pragma("data_version")
        return self._data_version != last_seen

    # Categories

    def catalogues(self) -> dict[str, Catalogue]:
        found = {}
        for row in self._db.execute("SELECT name, profile, next_id, groups FROM catalogues").fetchall():
            catalogue = Catalogue(
                name=row["name"],
                profile=msgspec.json.decode(row["profile"], type=Profile),
                categories=self._categories(row["name"]),
                next_id=row["next_id"],
            )
            catalogue.groups = msgspec.json.decode(row["groups"], type=Groups)
            found[catalogue.name] = catalogue
        return found

    def _categories(self, catalogue: str) -> list[KnownCategory]:
        query = "SELECT id, name, effects, scenes, pinned, merged_into FROM categories WHERE catalogue = ? ORDER BY id"
        return [
            KnownCategory(
                id=row["id"],
                name=row["name"],
                effects=msgspec.json.decode(row["effects"]),
                scenes=row["scenes"],
                pinned=bool(row["pinned"]),
                merged_into=row["merged_into"],
            )
            for row in self._db.execute(query, (catalogue,))
        ]

    def save(self, catalogue: Catalogue) -> None:
        self._write_row(
            "catalogues",
            name=catalogue.name,
            profile=_json(catalogue.profile),
            next_id=catalogue.next_id,
            groups=_json(catalogue.groups),
        )
        self._db.execute("DELETE FROM categories WHERE catalogue = ?", (catalogue.name,))
        for category in catalogue.known.values():
            self._write_row(
                "categories",
                catalogue=catalogue.name,
                id=category.id,
                name=category.name,
                effects=_json(category.effects),
                scenes=category.scenes,
                pinned=category.pinned,
                merged_into=category.merged_into,
            )
        catalogue.changed = False

    # Writing spans

    def put(self, span: Span, catalogue: str, row: int | None = None) -> int:
        """Store a span, in place of `row` if that is given, and give its row."""
        return self._write_row(
            "spans",
            id=row,
            stream=span.stream,
            kind=span.kind,
            start=span.start_s,
            end=span.end_s,
            label=span.label,
            confidence=span.confidence,
            catalogue=catalogue,
            category=span.category,
            category_name=span.category_name,
            effects=_json(span.effects),
            typical=span.typical_s,
            unusual=span.unusual,
        )

    def _write_row(self, table: str, **columns: object) -> int:
        """Add a row, in place of any that has its key, and give its row id."""
        statement = f"REPLACE INTO {table} ({', '.join(columns)}) VALUES ({_placeholders(len(columns))})"
        row = self._db.execute(statement, tuple(columns.values())).lastrowid
        assert row is not None
        return row

    def extend(self, rows: Iterable[int], end_unix: float) -> None:
        self._db.executemany("UPDATE spans SET end = max(start, ?) WHERE id = ?", [(end_unix, row) for row in rows])

    def relabel(self, category_by_row: Mapping[int, int]) -> None:
        changes = [(category, row) for row, category in category_by_row.items()]
        self._db.executemany("UPDATE spans SET category = ? WHERE id = ?", changes)

    def move(self, catalogue: str, category: int, into: int) -> None:
        """Give all the spans of one category to another."""
        self._db.execute(
            "UPDATE spans SET category = ? WHERE catalogue = ? AND category = ?", (into, catalogue, category)
        )

    def forget(self, before_unix: float) -> None:
        self._db.execute("DELETE FROM spans WHERE end < ?", (before_unix,))

    # Reading spans

    def streams(self) -> list[str]:
        return [row["stream"] for row in self._db.execute("SELECT DISTINCT stream FROM spans ORDER BY stream")]

    def scenes(self, catalogue: str) -> list[StoredScene]:
        """A catalogue's latest scenes, oldest first."""
        newest_first = self._scenes_where(
            "catalogue = :catalogue ORDER BY id DESC LIMIT :most", catalogue=catalogue, most=MAX_CLUSTERED
        )
        return newest_first[::-1]

    def recent_scenes(self, since_unix: float, stream: str | None) -> list[StoredScene]:
        """The scenes that lie mostly after a time, or fill most of the time since; of one stream, if it is given."""
        return self._scenes_where(
            """end > :since AND stream = coalesce(:stream, stream)
               AND 2 * (end - :since) >= min(end - start, (SELECT max(end) FROM spans) - :since)""",
            since=since_unix,
            stream=stream,
        )

    def _scenes_where(self, condition: str, **values: object) -> list[StoredScene]:
        columns = "id, stream, catalogue, category, effects"  # those of StoredScene, in its order
        rows = self._db.execute(f"SELECT {columns} FROM spans WHERE kind = 'scene' AND {condition}", values)
        return [StoredScene(*row) for row in rows]

    def spans(
        self,
        since_unix: float = 0,
        until_unix: float = END_OF_TIME_UNIX,
        streams: Sequence[str] = (),
        kinds: Sequence[str] = (),
    ) -> Iterator[Span]:
        """The spans that reach into a period, by stream and then start, under their categories' present names."""
        catalogues = self.catalogues()
        conditions = ["end >= ?", "start < ?"]
        if streams:
            conditions.append(f"stream IN ({_placeholders(len(streams))})")
        if kinds:
            conditions.append(f"kind IN ({_placeholders(len(kinds))})")
        query = f"""SELECT stream, kind, start, end, label, confidence, catalogue, category, category_name,
                           effects, typical, unusual
                    FROM spans WHERE {" AND ".join(conditions)} ORDER BY stream, start, kind != 'scene'"""
        for row in self._db.execute(query, (since_unix, until_unix, *streams, *kinds)):
            yield _span(row, catalogues.get(row["catalogue"]))


def _span(row: sqlite3.Row, catalogue: Catalogue | None) -> Span:
    """A row's span. One whose category is no more keeps the name that it was stored with."""
    kind = SpanKind(row["kind"])
    category_id = row["category"]
    category_name = row["category_name"]
    if catalogue and category_id in catalogue.known:
        category = catalogue.public(category_id)
        category_id = category.id
        category_name = category.name
    label = row["label"]
    if kind == SpanKind.SCENE:
        label = category_name or ""
    return Span(
        stream=row["stream"],
        kind=kind,
        start_s=row["start"],
        end_s=row["end"],
        label=label,
        confidence=row["confidence"],
        category=category_id,
        category_name=category_name,
        effects=msgspec.json.decode(row["effects"]),
        typical_s=row["typical"],
        unusual=bool(row["unusual"]),
    )


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _placeholders(count: int) -> str:
    return ", ".join(["?"] * count)
