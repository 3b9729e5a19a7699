"""Scenes, events and categories in SQLite. Effects are stored by name, so the history outlives a model."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from streamscene.categories.catalogue import Catalogue, KnownCategory
from streamscene.categories.table import Groups
from streamscene.config import Profile
from streamscene.errors import StreamsceneError
from streamscene.history import connection
from streamscene.history.retention import Expired, Retention
from streamscene.makeup import Makeup, by_effects
from streamscene.timeline.spans import Figures, Span, SpanKind

FILE_NAME = "history.sqlite"
MAX_CLUSTERED = 20_000  # the latest scenes of a catalogue; older ones keep the category that they have
END_OF_TIME_UNIX = 1e12
LOCK_WAIT_S = 5.0
_LAST_DATE_UNIX = 2.5e11  # no later time can be written as a date


class StoredScene(NamedTuple):
    row: int
    stream: str
    catalogue: str
    category: int | None
    effects_json: str
    packed_makeup: bytes | None

    def makeup(self) -> Makeup:
        """It is parsed only when asked for, so that the thread that writes the history need not."""
        return _unpacked(self.effects_json, self.packed_makeup)


def _unpacked(effects_json: str, packed: bytes | None) -> Makeup:
    """Format 1 has only the effects."""
    if packed is None:
        return by_effects(msgspec.json.decode(effects_json, type=dict[str, float]))
    return msgspec.msgpack.decode(packed, type=Makeup)


def makeup_in(row: sqlite3.Row) -> Makeup:
    return _unpacked(row["effects"], dict(row).get("makeup"))


def default_data_dir() -> Path:
    import platformdirs

    return platformdirs.user_data_path("streamscene", appauthor=False)


class History:
    """Spans here have Unix times. A commit survives `kill -9`; other processes may read and write meanwhile."""

    def __init__(self, data_dir: str | Path | None, create: bool = True, read_only: bool = False) -> None:
        """Without a folder, it is kept in memory. An older format stays as it is until `upgrade` is called."""
        self.path = Path(data_dir) / FILE_NAME if data_dir else None
        if self.path and not create and not (self.path.is_file() and self.path.stat().st_size):
            raise StreamsceneError(
                f"there is no history in {data_dir}; run `streamscene listen`, or give its --data-dir"
            )
        try:
            if self.path and read_only:
                self._db = connection.open_to_read(self.path)
            else:
                if self.path:
                    self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._db = connection.open_to_write(self.path)
        except (OSError, sqlite3.Error) as error:
            cause = connection.explained(error, self.path)
            if not connection.is_damage(error):
                cause += "; give another --data-dir"
            raise StreamsceneError(f"{self.path}: cannot open the history: {cause}") from None
        self._lock_wait_s = LOCK_WAIT_S

    def upgrade(self) -> None:
        """Bring the file to the present format. Within a transaction."""
        connection.upgrade(self._db)

    def _pragma(self, name: str) -> int:
        (value,) = self._db.execute(f"PRAGMA {name}").fetchone()
        return value

    def _has_makeup(self) -> bool:
        return self._pragma("user_version") >= connection.FIRST_VERSION_WITH_MAKEUP

    def close(self) -> None:
        self._db.close()

    @property
    def in_transaction(self) -> bool:
        return self._db.in_transaction

    @contextmanager
    def transaction(self, lock_wait_s: float = LOCK_WAIT_S) -> Iterator[None]:
        if lock_wait_s != self._lock_wait_s:
            self._db.execute(f"PRAGMA busy_timeout = {round(lock_wait_s * 1000)}")
            self._lock_wait_s = lock_wait_s
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """All that is read in the block is of one moment. No writer has to wait for it."""
        if self.in_transaction:
            yield
            return
        self._db.execute("BEGIN")
        with self._db:
            yield

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """A failure of the history in the block becomes an error for the user."""
        try:
            yield
        except connection.FAILURES as error:
            cause = connection.explained(error, self.path)
            raise StreamsceneError(f"{self.path}: cannot use the history: {cause}") from None

    def revision(self) -> int:
        """A number that changes whenever another connection has written."""
        return self._pragma("data_version")

    # Categories

    def catalogues(self) -> dict[str, Catalogue]:
        with self.snapshot():
            return self._catalogues()

    def _catalogues(self) -> dict[str, Catalogue]:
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
        query = "SELECT * FROM categories WHERE catalogue = ? ORDER BY id"
        return [
            KnownCategory(
                id=row["id"],
                name=row["name"],
                makeup=makeup_in(row),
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
        keeps_makeup = self._has_makeup()
        for category in catalogue.known.values():
            makeup = {"makeup": msgspec.msgpack.encode(category.makeup)} if keeps_makeup else {}
            self._write_row(
                "categories",
                catalogue=catalogue.name,
                id=category.id,
                name=category.name,
                effects=_json(category.makeup.effects),
                scenes=category.scenes,
                pinned=category.pinned,
                merged_into=category.merged_into,
                **makeup,
            )

    # Writing spans

    def put(self, span: Span, catalogue: str, row: int | None = None, makeup: Makeup | None = None) -> int:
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
            loudness=_json((span.loudness, span.tally)) if span.loudness else None,
            makeup=msgspec.msgpack.encode(makeup) if makeup else None,
        )

    def _write_row(self, table: str, **columns: object) -> int:
        """Add a row, in place of any that has its key, and give its row id."""
        statement = f"REPLACE INTO {table} ({', '.join(columns)}) VALUES ({_placeholders(len(columns))})"
        row = self._db.execute(statement, tuple(columns.values())).lastrowid
        assert row is not None
        return row

    def extend(self, row: int, end_unix: float) -> None:
        self._db.execute("UPDATE spans SET end = max(start, ?) WHERE id = ?", (end_unix, row))

    def relabel(self, category_by_row: Mapping[int, int]) -> None:
        changes = [(category, row) for row, category in category_by_row.items()]
        self._db.executemany("UPDATE spans SET category = ? WHERE id = ?", changes)

    def move(self, catalogue: str, category: int, into: int) -> None:
        """Give all the spans of one category to another."""
        self._db.execute(
            "UPDATE spans SET category = ? WHERE catalogue = ? AND category = ?", (into, catalogue, category)
        )

    # Retention

    def retentions(self) -> dict[str, Retention]:
        rows = self._db.execute("SELECT stream, state FROM retention")
        return {row["stream"]: msgspec.json.decode(row["state"], type=Retention) for row in rows}

    def save_retention(self, stream: str, retention: Retention) -> None:
        self._write_row("retention", stream=stream, state=_json(retention))

    def last_heard(self, streams: Sequence[str]) -> dict[str, float]:
        """The latest end of each of these streams that has any span."""
        if not streams:
            return {}
        query = f"SELECT stream, max(end) FROM spans WHERE stream IN ({_placeholders(len(streams))}) GROUP BY stream"
        return dict(self._db.execute(query, streams).fetchall())

    def next_row(self) -> int:
        (row,) = self._db.execute("SELECT coalesce(max(id), 0) + 1 FROM spans").fetchone()
        return row

    def forget(self, stream: str, expired: Expired, spared_rows: Collection[int]) -> None:
        self._db.execute(
            f"""DELETE FROM spans INDEXED BY spans_by_end
                WHERE stream = ? AND end < ? AND id >= ? AND id < ?
                AND id NOT IN ({_placeholders(len(spared_rows))})""",
            (stream, expired.before_unix, expired.first_row, expired.before_row, *spared_rows),
        )
        self._db.execute("DELETE FROM logs WHERE stream = ? AND end < ?", (stream, expired.before_unix))

    # The log files that were written from this history

    def log_digests(self, stream: str, name: str) -> set[str]:
        if self._pragma("user_version") < connection.FIRST_VERSION_WITH_LOGS:
            return set()
        rows = self._db.execute("SELECT digest FROM logs WHERE stream = ? AND name = ?", (stream, name))
        return {row["digest"] for row in rows}

    def save_log_digests(self, stream: str, name: str, digests: Iterable[str], end_unix: float) -> None:
        self._db.execute("DELETE FROM logs WHERE stream = ? AND name = ?", (stream, name))
        for digest in digests:
            self._write_row("logs", stream=stream, name=name, digest=digest, end=end_unix)

    # Reading spans

    def streams(self) -> list[str]:
        return [row["stream"] for row in self._db.execute("SELECT DISTINCT stream FROM spans ORDER BY stream")]

    def effects(self) -> list[str]:
        return [row["label"] for row in self._db.execute("SELECT DISTINCT label FROM spans WHERE kind = 'effect'")]

    def times_from(self, first_row: int) -> list[tuple[float, float]]:
        """The start and end of a row, and of each that was added after it."""
        rows = self._db.execute("SELECT start, end FROM spans WHERE id >= ?", (first_row,))
        return [(row["start"], row["end"]) for row in rows]

    def scenes(self, catalogue: str) -> list[StoredScene]:
        """A catalogue's latest scenes, oldest first."""
        newest_first = self._scenes_where(
            "catalogue = :catalogue ORDER BY id DESC LIMIT :most", catalogue=catalogue, most=MAX_CLUSTERED
        )
        return newest_first[::-1]

    def latest_scenes(self, catalogue: Catalogue, most: int) -> list[Span]:
        """Oldest first, under their categories' present names."""
        query = "SELECT * FROM spans WHERE kind = 'scene' AND catalogue = ? ORDER BY id DESC LIMIT ?"
        return [span_in(row, catalogue) for row in self._db.execute(query, (catalogue.name, most))][::-1]

    def recent_scenes(self, since_unix: float, stream: str | None, catalogue: str | None = None) -> list[StoredScene]:
        """The scenes that lie mostly after a time, or fill most of the time since; of one stream or set, if given."""
        chosen = "end > :since AND stream = coalesce(:stream, stream) AND catalogue = coalesce(:catalogue, catalogue)"
        last_end = f"(SELECT max(end) FROM spans WHERE {chosen})"
        return self._scenes_where(
            f"{chosen} AND 2 * (end - :since) >= min(end - start, {last_end} - :since)",
            since=since_unix,
            stream=stream,
            catalogue=catalogue,
        )

    def _scenes_where(self, condition: str, **values: object) -> list[StoredScene]:
        makeup = "makeup" if self._has_makeup() else "NULL"
        columns = f"id, stream, catalogue, category, effects, {makeup}"  # those of StoredScene, in its order
        # The kind is spelt out, as it is in the index of scenes, so that SQLite sees that it can use that.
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
        long_s = connection.LONG_SPAN_S
        conditions = ["start < ?"]
        if streams:
            conditions.append(f"stream IN ({_placeholders(len(streams))})")
        if kinds:
            conditions.append(f"kind IN ({_placeholders(len(kinds))})")
        # Only a long span can end long after the period. Those have their own index, so the rest need not be read.
        conditions.append(f"((end >= ? AND end <= ?) OR (end > ? AND end - start > {long_s}))")
        ends = (since_unix, until_unix + long_s, until_unix + long_s)
        order = "stream, start, kind != 'scene', end, id"
        query = f"SELECT * FROM spans WHERE {' AND '.join(conditions)} ORDER BY {order}"
        for row in self._db.execute(query, (until_unix, *streams, *kinds, *ends)):
            yield span_in(row, catalogues.get(row["catalogue"]))


def span_in(row: sqlite3.Row, catalogue: Catalogue | None) -> Span:
    """A row's span. One whose category is no more keeps the name that it was stored with."""
    try:
        kind = SpanKind(row["kind"])
        effects = msgspec.json.decode(row["effects"], type=dict[str, float])
        loudness, tally = _loudness_in(row)
        dated = abs(row["start"]) < _LAST_DATE_UNIX and abs(row["end"]) < _LAST_DATE_UNIX
    except ValueError, TypeError, msgspec.DecodeError:
        raise connection.DamagedRow("a row is garbled") from None
    if not dated:
        raise connection.DamagedRow("a row's time is garbled")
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
        effects=effects,
        typical_s=row["typical"],
        unusual=bool(row["unusual"]),
        loudness=loudness,
        tally=tally,
    )


def _loudness_in(row: sqlite3.Row) -> tuple[Figures | None, str]:
    columns = row.keys()
    if "loudness" not in columns or row["loudness"] is None:  # format 1 has no such column
        return None, ""
    return msgspec.json.decode(row["loudness"], type=tuple[Figures, str])


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _placeholders(count: int) -> str:
    return ", ".join(["?"] * count)
