"""What a label sheet's header says about its columns."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from streamscene.timeline.sheet_times import UNITS_S


def _names(listed: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in listed.split(","))


# Headings as `_heading` reduces them, best first.
_START = _names("start, onset, begin, beginning, from, in, t0, tmin, xmin, anfang, beginn, von, debut, début, inicio")
_END = _names("end, offset, stop, finish, to, until, out, t1, tmax, xmax, ende, bis, fin")
_DURATION = _names("duration, dur, length, len, delta, dauer, länge, duree, durée, duración")
_START_BESIDE_DURATION = _names("time, timestamp, position, offset")
_LABEL = _names("""
    label, labels, label name, effect, event, class, class name, annotation, sound, sound class, common name, species,
    tag, scene label, scene, name, marker name, text, trial type, category, type, kind, title, description
""")
_FILE = _names("""
    begin path, begin file, filename, file name, filepath, file path, file, fname, path, audio file, audio filename,
    audio filepath, audio path, sound file, sound files, wav, wav file, in file, recording, clip, datei,
    file id, audio id, recording id, clip id
""")
_OTHER = _names("view, channel, format, color, colour, confidence, score, index, id, no, selection")
_KNOWN = {"", *_START, *_END, *_DURATION, *_START_BESIDE_DURATION, *_LABEL, *_FILE, *_OTHER}

_FILLERS = ("time", "t", "event", "segment", "region", "at")  # as in "Begin Time" and "event_onset"
_UNITS_WITHOUT_LENGTH = ("sample", "samples", "frame", "frames", "beats")
_WORD = re.compile(r"[^\W_]+")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=start|begin)(?=time)|(?<=end)(?=time)|(?<=stop)(?=time)")
_BRACKETED = re.compile(r"[(\[](?P<inside>[^()\[\]]*)[)\]]")
_CLOCK_FORM = re.compile(r"\b(?:h+:m+:s+|m+:s+|hms)\b[.\w]*")


class Column(NamedTuple):
    number: int  # from 0
    heading: str  # as it was typed
    name: str
    unit: str = ""  # as it was typed; it may be one that we cannot convert


class Header(NamedTuple):
    """Which column holds what. It is whole if it has a start, and an end or a duration."""

    columns: tuple[Column, ...]
    start: Column | None
    end: Column | None
    duration: Column | None
    labels: list[Column]  # that could hold them, best first
    file: Column | None

    @property
    def is_whole(self) -> bool:
        return bool(self.start and (self.end or self.duration))

    @property
    def is_all_known(self) -> bool:
        return all(column.name in _KNOWN for column in self.columns)

    @property
    def unknown_columns(self) -> list[Column]:
        return [column for column in self.columns if column.name not in _KNOWN or not column.heading]

    def named(self, *names: str) -> Column | None:
        return _best(self.columns, names)


def header_of(cells: Sequence[str]) -> Header:
    columns = tuple(_heading(number, cell) for number, cell in enumerate(cells))
    start = _best(columns, _START)
    end = _best(columns, _END)
    duration = _best(columns, _DURATION)
    if duration and not start:
        start = _best(columns, _START_BESIDE_DURATION)
    if end == start:
        end = None
    labels = [column for name in _LABEL for column in columns if column.name == name]
    return Header(columns, start, end, duration, labels, _best(columns, _FILE))


def _best(columns: Sequence[Column], names: Sequence[str]) -> Column | None:
    """Of two with one name, such as start_time and start_s, it is the one whose unit we know."""
    for name in names:
        if alike := [column for column in columns if column.name == name]:
            return max(alike, key=lambda column: column.unit in UNITS_S)
    return None


def _heading(number: int, cell: str) -> Column:
    """The headings `Begin Time (s)`, `begin_s` and `BeginTimeInSeconds` all have the name "begin"."""
    text = _CLOCK_FORM.sub("", _WORD_BREAK.sub(" ", cell).lower())
    unit = ""
    if bracketed := _BRACKETED.search(text):
        unit = bracketed["inside"].strip(" .").removeprefix("in ").partition(" from ")[0]
    words = _WORD.findall(_BRACKETED.sub(" ", text))
    if len(words) > 1 and (words[-1] in UNITS_S or words[-1] in _UNITS_WITHOUT_LENGTH):
        unit = words.pop()
        if len(words) > 1 and words[-1] == "in":
            words.pop()
    telling = [word for word in words if word not in _FILLERS]
    return Column(number, cell, " ".join(telling or words), unit)
