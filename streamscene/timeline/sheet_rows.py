"""A label sheet's text as rows of cells."""

import csv
import io
from typing import NamedTuple

from streamscene.timeline.sheet_header import Column, Header, header_of
from streamscene.timeline.sheet_times import is_time

_DELIMITERS = "\t;,| "  # in a tie, the first wins
_SAMPLE_LINES = 200  # that choose the delimiter
_EMPTY_CELLS = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "<NA>", "NULL", "null", "None", "-")


class Row(NamedTuple):
    line: int  # from 1
    cells: list[str]  # without the empty ones at its end
    delimiter: str

    def cell(self, number: int) -> str:
        return self.cells[number] if number < len(self.cells) else ""

    def under(self, column: Column | None) -> str:
        return self.cell(column.number) if column else ""

    def lacks(self, column: Column | None) -> bool:
        return self.under(column) in _EMPTY_CELLS

    def count_times(self) -> int:
        return sum(map(is_time, self.cells))

    def as_header(self) -> Header | None:
        """A title such as "Barks from start to end" is none, though spaces make cells of its words."""
        if self.count_times() >= 2:
            return None
        header = header_of(self.cells)
        is_prose = self.delimiter == " " and not header.is_all_known
        return header if header.is_whole and not is_prose else None


def rows_of(text: str) -> list[Row]:
    """The rows that hold something, split at the delimiter that gives a header, or else most rows two times."""
    sample = "\n".join([line for line in text.split("\n") if line.strip()][:_SAMPLE_LINES])
    fits = {delimiter: _fit(_line_by_line(sample, delimiter)) for delimiter in _DELIMITERS}
    delimiter = max(fits, key=lambda delimiter: fits[delimiter])
    if fits[delimiter].has_header and delimiter != " ":
        return _as_table(text, delimiter)
    return _line_by_line(text, delimiter)


class _Fit(NamedTuple):
    has_header: bool
    timed_rows: int


def _fit(rows: list[Row]) -> _Fit:
    return _Fit(any(row.as_header() for row in rows), sum(1 for row in rows if row.count_times() >= 2))


def _as_table(text: str, delimiter: str) -> list[Row]:
    """A spreadsheet's cell may span lines, in quotes. Where quotes do not pair up, they were typed as text."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = [_row(reader.line_num, cells, delimiter) for cells in reader]
    except csv.Error:
        return _line_by_line(text, delimiter)
    return [row for row in rows if row.cells]


def _line_by_line(text: str, delimiter: str) -> list[Row]:
    """Each line has a reader of its own, as Audacity's labels may hold a lone quote."""
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        rows.append(_row(number, cells, delimiter))
    return [row for row in rows if row.cells]


def _row(line: int, cells: list[str], delimiter: str) -> Row:
    cells = [cell.replace("\n", " ").strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    row = Row(line, cells, delimiter)
    if delimiter == " " and row.cell(0) == "#" and row.as_header():  # NumPy's "# start end label"
        return row._replace(cells=cells[1:])
    return row
