"""Reading label sheets, as editors and spreadsheets save them. docs/labels.md shows the forms."""

import csv
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from streamscene.config import read_text
from streamscene.errors import StreamsceneError
from streamscene.timeline.sheet_entries import Entry, SheetError, Time, entries_of
from streamscene.timeline.sheet_rows import rows_of
from streamscene.timeline.sheet_times import TimeReader
from streamscene.timeline.spans import SpanKind

LABEL_SUFFIXES = (".txt", ".tsv", ".csv")
SCENE_PREFIX = "scene: "  # how a scene is told from an effect in a file that holds both
_END_SLACK_S = 1.0  # programs differ a little on a recording's length
_RAVEN_ENDING = ".Table.1.selections.txt"
_MAX_FILES_SHOWN = 3
_DECIMALS = 9  # so that 0.1 s and a duration of 0.2 s end at 0.3 s


class Label(NamedTuple):
    start_s: float
    end_s: float
    text: str
    kind: str = ""  # "scene", "effect" and so on, where the file says


def read_labels(path: Path, recording: Path | None = None) -> list[Label]:
    """The labels in time order. Of a sheet that names files, only the recording's."""
    text = unicodedata.normalize("NFC", read_text(path))
    try:
        entries = entries_of(rows_of(text))
        return _labels(_own_entries(entries, recording))
    except csv.Error as error:
        raise StreamsceneError(f"{path}: not a label file: {error}") from None
    except SheetError as error:
        raise StreamsceneError(f"{path}, {error}") from None


def of_kind(labels: list[Label], kind: str) -> list[Label]:
    """The "scenes" or the "effects" among labels. In a file that marks no scenes, any label can be either."""
    marked_scenes = [label for label in labels if label.kind == "scene"]
    if kind == "scenes" and marked_scenes:
        return marked_scenes
    return [label for label in labels if label.kind in ("effect", "")]


def labels_of(recording: Path, kind: str) -> list[Label] | None:
    """A recording's "effects" or "scenes", from NAME.KIND.txt or else NAME.txt beside it (or .tsv, .csv, Raven's)."""
    suffixes = [*LABEL_SUFFIXES, *(suffix.upper() for suffix in LABEL_SUFFIXES)]
    for ending in [*(f".{kind}{suffix}" for suffix in suffixes), *suffixes, _RAVEN_ENDING]:
        path = recording.with_name(recording.stem + ending)
        if path.is_file():
            return of_kind(read_labels(path, recording), kind)
    return None


def refuse_late_labels(labels: Iterable[Label], recording: str | Path, length_s: float) -> None:
    """They are the sign of another recording's sheet, or of times that are not seconds."""
    last_start_s = max((label.start_s for label in labels), default=0.0)
    if last_start_s > length_s + _END_SLACK_S:
        raise StreamsceneError(
            f"{recording}: it ends at {length_s:g} s, but a label starts at {last_start_s:g} s; "
            "if the times are not seconds, give their unit in the header, as in Start (ms)"
        )


def _own_entries(entries: list[Entry], recording: Path | None) -> list[Entry]:
    files = list(dict.fromkeys(entry.file for entry in entries if entry.file))
    if not files or (recording is None and len(files) == 1):
        return entries
    line = entries[0].line
    if recording is None:
        raise SheetError(line, f"the rows are about several files ({_some(files)}); keep only one recording's")
    own_parts = _parts(str(recording.absolute()))
    likeness = {file: _likeness(_parts(file), own_parts) for file in files}
    best = max(likeness.values())
    if not best.shared_parts:
        raise SheetError(line, f"the rows are about {_some(files)}, not {recording.name}; correct the names")
    own = [file for file in files if likeness[file] == best]
    if len({_parts(file) for file in own}) > 1:
        raise SheetError(line, f"each of {_some(own)} could be {recording}; keep only its rows")
    return [entry for entry in entries if not entry.file or entry.file in own]


def _some(files: Sequence[str]) -> str:
    more = ", ..." if len(files) > _MAX_FILES_SHOWN else ""
    return ", ".join(files[:_MAX_FILES_SHOWN]) + more


def _parts(path: str) -> tuple[str, ...]:
    """A path from any system, from its name upwards."""
    return PureWindowsPath(unicodedata.normalize("NFC", path).casefold()).parts[::-1] or ("",)


class _Likeness(NamedTuple):
    shared_parts: int
    same_suffix: bool


def _likeness(named: tuple[str, ...], own: tuple[str, ...]) -> _Likeness:
    """A sheet may leave out the suffix, or name the recording as it was before it was converted or moved."""
    if PureWindowsPath(own[0]).stem not in (named[0], PureWindowsPath(named[0]).stem):
        return _Likeness(0, False)
    shared = 1
    while shared < min(len(named), len(own)) and named[shared] == own[shared]:
        shared += 1
    return _Likeness(shared, named[0] == own[0])


def _labels(entries: Sequence[Entry]) -> list[Label]:
    times = [time for entry in entries for time in (entry.start, entry.end, entry.duration) if time]
    reader = TimeReader(time.text for time in times)
    labels = {}
    for entry in entries:
        if entry.start is None:
            continue
        try:
            label = _label(entry, entry.start, reader)
        except StreamsceneError as error:
            raise SheetError(entry.line, str(error)) from None
        labels[entry.selection or entry.line, label] = label  # a selection's views are one label
    return sorted(labels.values())


def _label(entry: Entry, start: Time, reader: TimeReader) -> Label:
    def seconds(time: Time) -> float:
        return reader.seconds(time.text, time.unit, entry.time_format)

    start_s = end_s = seconds(start)
    if entry.end:
        end_s = seconds(entry.end)
        if end_s < start_s:
            raise StreamsceneError(
                f"it ends at {entry.end.text}, before it starts at {start.text}; "
                "swap them, or head the column 'duration' if it is one"
            )
    elif entry.duration:
        end_s += seconds(entry.duration)
    if entry.start_in_file:
        earlier_files_s = start_s - seconds(entry.start_in_file)
        start_s -= earlier_files_s
        end_s -= earlier_files_s
    return Label(
        round(start_s, _DECIMALS), round(end_s, _DECIMALS), entry.text.removeprefix(SCENE_PREFIX), _kind(entry)
    )


def _kind(entry: Entry) -> str:
    """Our own label files say in the text what is not an effect. Others may have a column for it."""
    if entry.text.startswith(SCENE_PREFIX):
        return "scene"
    for kind in ("gap", "title", "match", "repeat", "break", "fault", "loudness"):
        if entry.text.startswith(f"{kind}: "):
            return kind
    if entry.text == "dead air":
        return "dead_air"
    return entry.kind.lower() if entry.kind.lower() in list(SpanKind) else ""
