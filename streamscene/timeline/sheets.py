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
_COLUMNS = {
    "start": ("start", "start_s", "onset", "begin", "from", "start time"),
    "end": ("end", "end_s", "offset", "stop", "to", "end time"),
    "label": ("label", "event_label", "effect", "event", "class", "name", "text"),
}
_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?(?:e[-+]?\d{1,2})?|[.,]\d+)", re.IGNORECASE | re.ASCII)
_REMARK = re.compile(r"\\|#(?![A-Z/0]+[!?]?$)")  # Audacity's frequencies, or a comment; not a spreadsheet's #REF!
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


class Label(NamedTuple):
    start_s: float
    end_s: float
    text: str
    kind: str = ""  # "scene", "effect" and so on, where the file says


def _seconds(text: str) -> float | None:
    if time := _TIME.fullmatch(text):
        return 3600 * int(time[1] or 0) + 60 * int(time[2] or 0) + float(time[3].replace(",", "."))
    return None


def _rows(text: str) -> list[tuple[int, list[str]]]:
    """The numbered rows that hold something, split at the separator that gives most of them two times."""

    def split(delimiter: str) -> list[tuple[int, list[str]]]:
        lines = enumerate(io.StringIO(text), 1)  # each line alone: Audacity's labels may hold a lone quote
        cells = (
            (n, next(csv.reader([line.strip("\n")], delimiter=delimiter, skipinitialspace=True), []))
            for n, line in lines
        )
        return [(n, [cell.strip() for cell in row]) for n, row in cells if any(cell.strip() for cell in row)]

    return max(
        map(split, "\t;, "), key=lambda rows: sum(sum(_seconds(c) is not None for c in row) >= 2 for _, row in rows)
    )


def read_labels(path: Path) -> list[Label]:
    """The labels in time order. Times are seconds or H:MM:SS; a header may name the columns in any order."""
    try:
        rows = _rows(unicodedata.normalize("NFC", read_text(path)))
    except csv.Error as error:
        raise StreamsceneError(f"{path}: not a label file: {error}") from None
    columns: dict[str, int] = {}
    labels: list[Label] = []
    for number, row in rows:
        names = [re.sub(r"\s*\(.*\)$", "", cell.lower()) for cell in row]
        named = {key: names.index(name) for key, aliases in _COLUMNS.items() for name in aliases[::-1] if name in names}
        if len(named) == 3:
            columns = named | ({"kind": names.index("kind")} if "kind" in names else {})
        elif not _REMARK.match(row[0]) and (labels or any(_seconds(cell) is not None for cell in row)):
            if not columns:  # without a header, the times come first, or after a file's name
                first = int(len(row) > 3 and _seconds(row[0]) is None and _seconds(row[2]) is not None)
                labels.append(
                    _label([*row[first : first + 2], " ".join(row[first + 2 :]).strip()], "", f"{path}, line {number}")
                )
            else:
                cell = {key: row[n] if n < len(row) else "" for key, n in columns.items()}
                labels.append(_label([cell[key] for key in _COLUMNS], cell.get("kind", ""), f"{path}, line {number}"))
    if rows and not labels and not columns:
        raise StreamsceneError(f"{path}: no labels in it; each line needs a start, an end and a label")
    return sorted(labels)


def _label(cells: list[str], kind: str, where: str) -> Label:
    start, end, text = [*cells, "", ""][:3]
    start_s, end_s = _seconds(start), _seconds(end)
    if start_s is None or end_s is None:
        raise StreamsceneError(
            f"{where}: {start if start_s is None else end!r} is not a time; give seconds, as in 12.5"
        )
    for cell in (start, end):
        if _THOUSANDS.fullmatch(cell):
            raise StreamsceneError(f"{where}: {cell!r} could be seconds or thousands of them; write times with a point")
    if end_s < start_s:
        raise StreamsceneError(f"{where}: it ends at {end}, before it starts at {start}; swap them")
    if text.startswith(SCENE_PREFIX):
        return Label(start_s, end_s, text.removeprefix(SCENE_PREFIX), "scene")
    if ours := re.match(r"(gap|title): |dead air$", text):
        return Label(start_s, end_s, text, ours[1] or "dead_air")
    return Label(start_s, end_s, text, kind.lower())


def of_kind(labels: list[Label], kind: str) -> list[Label]:
    """The "scenes" or the "effects" among labels. In a file that marks no scenes, any label can be either."""
    marked = any(label.kind == "scene" for label in labels)
    wanted = ("scene",) if marked and kind == "scenes" else ("effect", "")
    return [label for label in labels if label.kind in wanted]


def labels_of(recording: Path, kind: str) -> list[Label] | None:
    """A recording's "effects" or "scenes", from NAME.KIND.txt or else NAME.txt beside it (or .tsv, .csv)."""
    for middle in (f".{kind}", ""):
        for suffix in LABEL_SUFFIXES:
            if (path := recording.with_name(recording.stem + middle + suffix)).is_file():
                return of_kind(read_labels(path), kind)
    return None
