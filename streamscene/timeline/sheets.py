"""Reading label files: Audacity's, and tables of start, end and label from an editor or a spreadsheet."""

import csv
import io
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from streamscene.config import read_text
from streamscene.errors import StreamsceneError

LABEL_SUFFIXES = (".txt", ".tsv", ".csv")
SCENE_PREFIX = "scene: "  # how a scene is told from an effect in a file that holds both
_DELIMITERS = "\t;, "  # in a tie, the first wins
_HEADINGS = {  # for each column that a label needs, best first
    "start": ("start", "start_s", "onset", "begin", "from", "start time"),
    "end": ("end", "end_s", "offset", "stop", "to", "end time"),
    "label": ("label", "event_label", "effect", "event", "class", "name", "text"),
}
_UNIT = re.compile(r"\s*\(.*\)$")  # after a heading, as in "Start (s)"
_TIME = re.compile(
    r"""
    (?: (?:(?P<hours>\d+):)? (?P<minutes>\d+): )?
    (?P<seconds> \d+ (?:[.,]\d*)? (?:e[-+]?\d{1,2})? | [.,]\d+ )
    """,
    re.IGNORECASE | re.ASCII | re.VERBOSE,
)
_REMARK = re.compile(r"\\|#(?![A-Z/0]+[!?]?$)")  # Audacity's frequencies, or a comment; not a spreadsheet's #REF!
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


class Label(NamedTuple):
    start_s: float
    end_s: float
    text: str
    kind: str = ""  # "scene", "effect" and so on, where the file says


class _Row(NamedTuple):
    line: int  # from 1
    cells: list[str]

    def cell(self, column: int | None) -> str:
        if column is None or column >= len(self.cells):
            return ""
        return self.cells[column]


class _Header(NamedTuple):
    """Which column holds what."""

    start: int
    end: int
    label: int
    kind: int | None


class _Entry(NamedTuple):
    """A label as it was typed."""

    start: str
    end: str
    text: str
    kind: str = ""


def read_labels(path: Path) -> list[Label]:
    """The labels in time order. Times are seconds or H:MM:SS; a header may name the columns in any order."""
    try:
        rows = _rows(unicodedata.normalize("NFC", read_text(path)))
    except csv.Error as error:
        raise StreamsceneError(f"{path}: not a label file: {error}") from None
    header = None
    labels: list[Label] = []
    for row in rows:
        if new_header := _header(row):
            header = new_header
            continue
        is_title = not labels and _count_times(row) == 0
        if is_title or _REMARK.match(row.cell(0)):
            continue
        entry = _entry_under(header, row) if header else _bare_entry(row)
        labels.append(_label(entry, where=f"{path}, line {row.line}"))
    if rows and not labels and not header:
        raise StreamsceneError(f"{path}: no labels in it; each line needs a start, an end and a label")
    return sorted(labels)


def of_kind(labels: list[Label], kind: str) -> list[Label]:
    """The "scenes" or the "effects" among labels. In a file that marks no scenes, any label can be either."""
    marked_scenes = [label for label in labels if label.kind == "scene"]
    if kind == "scenes" and marked_scenes:
        return marked_scenes
    return [label for label in labels if label.kind in ("effect", "")]


def labels_of(recording: Path, kind: str) -> list[Label] | None:
    """A recording's "effects" or "scenes", from NAME.KIND.txt or else NAME.txt beside it (or .tsv, .csv)."""
    for stem in (f"{recording.stem}.{kind}", recording.stem):
        for suffix in LABEL_SUFFIXES:
            path = recording.with_name(stem + suffix)
            if path.is_file():
                return of_kind(read_labels(path), kind)
    return None


def _is_time(cell: str) -> bool:
    return _TIME.fullmatch(cell) is not None


def _count_times(row: _Row) -> int:
    return sum(map(_is_time, row.cells))


def _rows(text: str) -> list[_Row]:
    """The rows that hold something, split at the delimiter that gives most of them two times."""

    def count_timed(rows: list[_Row]) -> int:
        return sum(1 for row in rows if _count_times(row) >= 2)

    return max((_split(text, delimiter) for delimiter in _DELIMITERS), key=count_timed)


def _split(text: str, delimiter: str) -> list[_Row]:
    rows = []
    for number, line in enumerate(io.StringIO(text), 1):
        # Each line has a reader of its own, as Audacity's labels may hold a lone quote.
        reader = csv.reader([line.strip("\n")], delimiter=delimiter, skipinitialspace=True)
        cells = [cell.strip() for cell in next(reader, [])]
        if any(cells):
            rows.append(_Row(number, cells))
    return rows


def _header(row: _Row) -> _Header | None:
    """The row as a header, if it names all the columns that a label needs."""
    headings = [_UNIT.sub("", cell.lower()) for cell in row.cells]

    def column(*names: str) -> int | None:
        return next((headings.index(name) for name in names if name in headings), None)

    start = column(*_HEADINGS["start"])
    end = column(*_HEADINGS["end"])
    label = column(*_HEADINGS["label"])
    if start is None or end is None or label is None:
        return None
    return _Header(start, end, label, column("kind"))


def _entry_under(header: _Header, row: _Row) -> _Entry:
    return _Entry(row.cell(header.start), row.cell(header.end), row.cell(header.label), row.cell(header.kind))


def _bare_entry(row: _Row) -> _Entry:
    """Without a header, the times come first, or after a file's name. All that follows them is the text."""
    after_name = len(row.cells) > 3 and not _is_time(row.cell(0)) and _is_time(row.cell(2))
    start = 1 if after_name else 0
    return _Entry(row.cell(start), row.cell(start + 1), " ".join(row.cells[start + 2 :]).strip())


def _seconds(cell: str, where: str) -> float:
    time = _TIME.fullmatch(cell)
    if time is None:
        raise StreamsceneError(f"{where}: {cell!r} is not a time; give seconds, as in 12.5")
    return 3600 * int(time["hours"] or 0) + 60 * int(time["minutes"] or 0) + float(time["seconds"].replace(",", "."))


def _label(entry: _Entry, where: str) -> Label:
    start_s = _seconds(entry.start, where)
    end_s = _seconds(entry.end, where)
    for cell in (entry.start, entry.end):
        if _THOUSANDS.fullmatch(cell):
            raise StreamsceneError(f"{where}: {cell!r} could be seconds or thousands of them; write times with a point")
    if end_s < start_s:
        raise StreamsceneError(f"{where}: it ends at {entry.end}, before it starts at {entry.start}; swap them")
    return Label(start_s, end_s, entry.text.removeprefix(SCENE_PREFIX), _kind(entry))


def _kind(entry: _Entry) -> str:
    """Our own label files say in the text what is not an effect. Others may have a column for it."""
    if entry.text.startswith(SCENE_PREFIX):
        return "scene"
    for kind in ("gap", "title"):
        if entry.text.startswith(f"{kind}: "):
            return kind
    if entry.text == "dead air":
        return "dead_air"
    return entry.kind.lower()
