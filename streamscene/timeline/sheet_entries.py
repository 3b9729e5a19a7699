"""From a label sheet's rows to its labels as they were typed: by the header, or else by position."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from streamscene.audio.folders import SUFFIXES as RECORDINGS
from streamscene.errors import StreamsceneError
from streamscene.timeline.sheet_header import Column, Header, header_of
from streamscene.timeline.sheet_rows import Row
from streamscene.timeline.sheet_times import UNITS_S, is_time

_REMARK = re.compile(r"\\|```|#(?![A-Z/0]+[!?]?$)")  # Audacity's frequencies, a fence, or a comment, but not #REF!
_NUMBERED = re.compile(r"#\d+")
_REAPER_MARKER = re.compile(r"M\d+")  # it has no end, as a region has
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt):?", re.IGNORECASE)
_ADD_HEADER = "add a header such as start,end,label"


class Time(NamedTuple):
    text: str
    unit: str = ""


class Entry(NamedTuple):
    """A label as it was typed. One without a start says only that the sheet covers its file."""

    line: int
    file: str
    start: Time | None = None
    end: Time | None = None
    duration: Time | None = None  # where there is no end; with neither, it is a point
    text: str = ""
    kind: str = ""
    time_format: str = ""  # Audition's
    start_in_file: Time | None = None  # Raven's, whose start and end run on through a sequence of files
    selection: str = ""  # Raven's, which has a row for each view of it


class _Table(NamedTuple):
    line: int  # the header's
    header: Header
    rows: list[Row]


class SheetError(StreamsceneError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


def entries_of(rows: Sequence[Row]) -> list[Entry]:
    above: list[Row] = []
    tables: list[_Table] = []
    for row in rows:
        if header := row.as_header():
            tables.append(_Table(row.line, header, []))
        elif tables:
            tables[-1].rows.append(row)
        else:
            above.append(row)
    if not tables:
        return _bare_entries(above)
    entries = [_bare_entry(row) for row in above if is_time(row.cell(0)) and is_time(row.cell(1)) and _is_wordy(row)]
    for table in tables:
        entries += _entries_under(table.line, table.header, table.rows)
    return entries


def _is_wordy(row: Row) -> bool:
    return row.count_times() < len(row.cells)


def _entries_under(line: int, header: Header, rows: Sequence[Row]) -> Iterator[Entry]:
    _check_units(line, header)
    rows = [row for row in rows if not _is_aside(header, row)]
    file_column = header.file or _file_column(header, rows)
    label = _label_column(line, header, rows, file_column)
    time_format = next((column for column in header.columns if column.heading.lower() == "time format"), None)
    selection = header.named("selection")
    kind = header.named("kind")
    start_in_file = header.named("file offset")
    file = ""
    for row in rows:
        file = row.under(file_column) or file  # people name a file once, above its rows
        if all(row.lacks(column) for column in (header.start, header.end, header.duration, label)):
            yield Entry(row.line, file)
            continue
        is_point = row.lacks(header.end) and _REAPER_MARKER.fullmatch(row.cell(0))
        by_duration = row.lacks(header.end) and header.duration is not None
        yield Entry(
            line=row.line,
            file=file,
            start=_time(row, header.start),
            end=None if is_point or by_duration else _time(row, header.end),
            duration=_time(row, header.duration) if by_duration and not is_point else None,
            text=_text(row, header, label),
            kind=row.under(kind) if kind != label else "",
            time_format=row.under(time_format),
            start_in_file=None if row.lacks(start_in_file) else _time(row, start_in_file),
            selection=row.under(selection),
        )


def _file_column(header: Header, rows: Sequence[Row]) -> Column | None:
    """Under any heading, a column that names only recordings. In our own CSV, several live streams count too."""
    for column in header.columns:
        cells = {row.under(column) for row in rows} - {""}
        names_recordings = bool(cells) and all(cell.lower().endswith(RECORDINGS) for cell in cells)
        is_only_label = header.labels == [column] and not header.unknown_columns
        if (names_recordings and not is_only_label) or (column.name == "stream" and len(cells) > 1):
            return column
    return None


def _time(row: Row, column: Column | None) -> Time:
    return Time(row.under(column), column.unit if column else "")


def _is_aside(header: Header, row: Row) -> bool:
    """A comment, a sum, or a note that has a row to itself."""
    first = row.cell(0)
    if _REMARK.match(first):
        return not (_NUMBERED.fullmatch(first) and is_time(row.under(header.start)))
    if _TOTAL.fullmatch(first) and not is_time(row.under(header.start)):
        return True
    is_note = len(row.cells) == 1 and first[0].isalpha() and " " in first
    return is_note and not (header.file and header.file.number == 0)


def _check_units(line: int, header: Header) -> None:
    columns = [column for column in (header.start, header.end or header.duration) if column]
    unusual = [column for column in columns if UNITS_S.get(column.unit, 1) != 1]
    unstated = [column for column in columns if not column.unit]
    if unusual and unstated:
        raise SheetError(line, f"{unusual[0].heading!r} has a unit and {unstated[0].heading!r} has none; give both one")


def _label_column(line: int, header: Header, rows: Sequence[Row], file_column: Column | None) -> Column | None:
    """The best heading that we know, with words before class numbers. Failing that, the only column of words."""

    def has_words(column: Column) -> bool:
        return any(not row.lacks(column) and not is_time(row.under(column)) for row in rows)

    def has_numbers(column: Column) -> bool:
        return any(is_time(row.under(column)) for row in rows) and not has_words(column)

    if known := [column for column in header.labels if column != file_column]:
        best = known[0]
        if has_numbers(best) and best.name != "name":  # markers may be numbered, beside a Type that is always Cue
            return next(filter(has_words, known), best)
        return best
    wordy = [column for column in header.unknown_columns if column != file_column and has_words(column)]
    if len(wordy) > 1:
        headings = " and ".join(repr(column.heading) for column in wordy)
        raise SheetError(line, f"{headings} could each hold the labels; head one of them 'label'")
    return wordy[0] if wordy else None


def _text(row: Row, header: Header, label: Column | None) -> str:
    """Cells past the header's last belong to a label that stands there. Otherwise the columns have slipped."""
    if len(row.cells) <= len(header.columns):
        return row.under(label)
    first = label.number if label else len(header.columns)
    if first < len(header.columns) - 1 or is_time(row.cell(first)):
        raise SheetError(
            row.line,
            f"it has {len(row.cells)} cells under {len(header.columns)} headings; "
            "head every column, and put a cell that holds the separator in quotes",
        )
    return _joined(row, first)


def _joined(row: Row, first: int) -> str:
    """A label that may have been typed with the delimiter in it. Tabs are not typed, and set off further columns."""
    if row.delimiter == "\t":
        return next(filter(None, row.cells[first:]), "")
    return " ".join(row.cells[first:]).strip()


def _bare_entries(rows: Sequence[Row]) -> list[Entry]:
    entries: list[Entry] = []
    title = None
    timed = False
    for row in rows:
        if _REMARK.match(row.cell(0)):
            continue
        if len(row.cells) == 1 and row.cell(0).lower().endswith(RECORDINGS) and timed:
            entries.append(Entry(row.line, row.cell(0)))
        elif not timed and _is_title(row):
            title = row
        else:
            if title and not timed:
                _refuse_half_header(title)
            timed = True
            entries.append(_bare_entry(row))
    if rows and not timed:
        raise SheetError(rows[0].line, "no labels from here on; each line needs a start, an end and a label")
    return entries


def _is_title(row: Row) -> bool:
    """A first label with a mistyped time is none."""
    if row.cells == ["0", "1", "2"]:  # pandas' headings for columns that have no names
        return True
    has_an_end = row.delimiter != " " and len(row.cells) >= 3 and row.cell(1)[:1].isdigit()
    return row.count_times() < 2 and not is_time(row.cell(0)) and not has_an_end


def _refuse_half_header(row: Row) -> None:
    """Headings that say something about the times must not be passed over as a title."""
    header = header_of(row.cells)
    has_unit = any(UNITS_S.get(column.unit, 1) != 1 for column in header.columns)
    if row.delimiter != " " and len(row.cells) > 1 and (header.start or header.end or header.duration or has_unit):
        missing = "end or duration" if header.start else "start"
        raise SheetError(row.line, f"none of the headings {', '.join(row.cells)} names the {missing}; rename one")


def _bare_entry(row: Row) -> Entry:
    """The times come first, or after a file's name and perhaps its scene. What follows them is the text."""
    start = 0
    if len(row.cells) > 3 and not is_time(row.cell(0)) and is_time(row.cell(2)):
        start = 1 if is_time(row.cell(1)) or not is_time(row.cell(3)) else 2
    if len(row.cells) > start + 3 and all(is_time(cell) for cell in row.cells[start : start + 3]):
        raise SheetError(row.line, f"three numbers in a row, of which any two could be the times; {_ADD_HEADER}")
    file = row.cell(0) if start else ""
    return Entry(row.line, file, Time(row.cell(start)), Time(row.cell(start + 1)), text=_joined(row, start + 2))
