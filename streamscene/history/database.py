"""Scenes, events and categories in SQLite. Effects are stored by name, so the history outlives a model."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from streamscene.categories.catalogue import Catalogue, KnownCategory
from streamscene.config import Profile
from streamscene.errors import StreamsceneError
from streamscene.timeline.spans import Span

SCHEMA_VERSION = 1
FILE_NAME = "history.sqlite"
MAX_CLUSTERED = 20_000  # the latest scenes of a catalogue; older ones keep the category that they have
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


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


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
            self._prepare()
        except (OSError, sqlite3.Error) as error:
            raise StreamsceneError(f"{self.path}: cannot open the history: {error}; give another --data-dir") from None
        self._version = None

    def _prepare(self) -> None:
        if (version := self._db.execute("PRAGMA user_version").fetchone()[0]) > SCHEMA_VERSION:
            raise StreamsceneError(f"{self.path}: history format {version} is too new; upgrade streamscene")
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = NORMAL")
        with self.transaction():
            if not self._db.execute("PRAGMA user_version").fetchone()[0]:
                for statement in _SCHEMA.split(";"):
                    self._db.execute(statement)
                self._db.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def changed_elsewhere(self) -> bool:
        """Whether another connection has written since the last call."""
        was, self._version = self._version, self._db.execute("PRAGMA data_version").fetchone()[0]
        return bool(was != self._version)

    def catalogues(self) -> dict[str, Catalogue]:
        found = {}
        for name, profile, next_id, groups in self._db.execute("SELECT * FROM catalogues").fetchall():
            rows = self._db.execute("SELECT * FROM categories WHERE catalogue = ? ORDER BY id", (name,))
            kinds = [KnownCategory(r[1], r[2], msgspec.json.decode(r[3]), r[4], bool(r[5]), r[6]) for r in rows]
            found[name] = Catalogue(name, msgspec.json.decode(profile, type=Profile), kinds, next_id)
            found[name].groups = tuple(map(tuple, msgspec.json.decode(groups)))
        return found

    def save(self, catalogue: Catalogue) -> None:
        name, kinds = catalogue.name, catalogue.known.values()
        row = (name, _json(catalogue.profile), catalogue.next_id, _json(catalogue.groups))
        self._db.execute("REPLACE INTO catalogues VALUES (?, ?, ?, ?)", row)
        self._db.execute("DELETE FROM categories WHERE catalogue = ?", (name,))
        rows = [(name, k.id, k.name, _json(k.effects), k.scenes, k.pinned, k.merged_into) for k in kinds]
        self._db.executemany("INSERT INTO categories VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        catalogue.changed = False

    def put(self, span: Span, catalogue: str, row: int | None = None) -> int:
        """Store a span, in place of `row` if that is given, and give its row."""
        values = (
            row, span.stream, span.kind, span.start_s, span.end_s, span.label, span.confidence, catalogue,
            span.category, span.category_name, _json(span.effects), span.typical_s, span.unusual,
        )  # fmt: skip
        return self._db.execute(f"REPLACE INTO spans VALUES ({', '.join('?' * len(values))})", values).lastrowid or 0

    def extend(self, rows: Iterable[int], end_unix: float) -> None:
        self._db.executemany("UPDATE spans SET end = max(start, ?) WHERE id = ?", [(end_unix, row) for row in rows])

    def streams(self) -> list[str]:
        return [stream for (stream,) in self._db.execute("SELECT DISTINCT stream FROM spans ORDER BY stream")]

    def scenes(self, catalogue: str) -> list[tuple[int, int | None, str]]:
        """Row, category and effects (as JSON) of a catalogue's latest scenes, oldest first."""
        query = (
            "SELECT id, category, effects FROM spans WHERE kind = 'scene' AND catalogue = ? ORDER BY id DESC LIMIT ?"
        )
        return self._db.execute(query, (catalogue, MAX_CLUSTERED)).fetchall()[::-1]

    def recent_scenes(self, since_unix: float, stream: str | None) -> list[tuple[int, str, str, dict[str, float]]]:
        """Row, stream, catalogue and effects of the scenes that lie mostly after a time, or fill most of it since."""
        query = """SELECT id, stream, catalogue, effects FROM spans
                   WHERE kind = 'scene' AND end > :since AND stream = coalesce(:stream, stream)
                   AND 2 * (end - :since) >= min(end - start, (SELECT max(end) FROM spans) - :since)"""
        rows = self._db.execute(query, {"since": since_unix, "stream": stream})
        return [(*row[:3], msgspec.json.decode(row[3])) for row in rows]

    def relabel(self, changes: Iterable[tuple[int, int]]) -> None:
        """Apply pairs of category and row."""
        self._db.executemany("UPDATE spans SET category = ? WHERE id = ?", changes)

    def move(self, catalogue: str, category: int, into: int) -> None:
        self._db.execute(
            "UPDATE spans SET category = ? WHERE catalogue = ? AND category = ?", (into, catalogue, category)
        )

    def forget(self, before_unix: float) -> None:
        self._db.execute("DELETE FROM spans WHERE end < ?", (before_unix,))

    def spans(
        self, since_unix: float = 0, until_unix: float = 1e12, streams: Sequence[str] = (), kinds: Sequence[str] = ()
    ) -> Iterator[Span]:
        """The spans that reach into a period, by stream and then start, under their categories' present names."""
        catalogues = self.catalogues()
        query = "SELECT * FROM spans WHERE end >= ? AND start < ?"
        values: list[Any] = [since_unix, until_unix]
        for column, wanted in (("stream", streams), ("kind", kinds)):
            query += f" AND {column} IN ({', '.join('?' * len(wanted))})" if wanted else ""
            values += wanted
        for row in self._db.execute(f"{query} ORDER BY stream, start, kind != 'scene'", values):
            _, stream, kind, start, end, label, confidence, catalogue, id, name, effects, typical, unusual = row
            if catalogue in catalogues and id in catalogues[catalogue].known:
                category = catalogues[catalogue].public(id)
                id, name = category.id, category.name
            label = name or "" if kind == "scene" else label
            yield Span(
                stream,
                kind,
                start,
                end,
                label,
                confidence,
                id,
                name,
                msgspec.json.decode(effects),
                typical,
                bool(unusual),
            )
