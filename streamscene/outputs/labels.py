"""Label files that editors, players and spreadsheets open. docs/broadcast.md shows each."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from streamscene.errors import StreamsceneError
from streamscene.files import printable
from streamscene.label_formats import LabelFormat
from streamscene.timeline.spans import Figures, Span, SpanKind, Timeline
from streamscene.timeline.walltime import iso

CSV_COLUMNS = (
    "stream kind start_s end_s label confidence category category_name typical_s unusual start_time end_time"
    " loudness_lufs loudness_range_lu true_peak_dbtp"
)
MAX_CUE_TRACKS = 99
_MAX_CUE_TITLE = 80  # characters
_CUE_FRAMES_PER_S = 75
_SHORTEST_SUBTITLE_S = 0.001  # WebVTT wants each to end after it starts
_MARKUP = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_FORMULA = re.compile(r"\s*[=+\-@]")


def clock(seconds: float) -> str:
    """HH:MM:SS.mmm"""
    whole_s, ms = divmod(round(seconds * 1000), 1000)
    minutes, whole_s = divmod(whole_s, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{whole_s:02}.{ms:03}"


def wall_time(timeline: Timeline, at_s: float, zone: tzinfo) -> str:
    """A moment in ISO 8601, or nothing if the timeline has no start time."""
    if timeline.origin_unix is None:
        return ""
    return iso(timeline.origin_unix + at_s, zone)


def _inert(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    if _FORMULA.match(text):
        return "'" + printable(text)
    return printable(text)


def csv_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(_inert(cell) if isinstance(cell, str) else cell for cell in cells)
    return line.getvalue()


def _text(span: Span) -> str:
    if span.kind in ("effect", "dead_air"):
        return printable(span.label)
    if span.kind == SpanKind.LOUDNESS:
        return f"{span.kind}: {span.label}, {span.loudness}"
    return printable(f"{span.kind}: {span.label}")


def audacity(timelines: Sequence[Timeline], zone: tzinfo) -> Iterator[str]:
    for span in timelines[0].spans:
        yield f"{span.start_s:.6f}\t{span.end_s:.6f}\t{_inert(_text(span))}\n"


def vtt(timelines: Sequence[Timeline], zone: tzinfo) -> Iterator[str]:
    timeline = timelines[0]
    yield "WEBVTT\n"
    for n, span in enumerate(timeline.spans, 1):
        identifier = f"{n} {wall_time(timeline, span.start_s, zone)}".strip()
        end_s = max(span.end_s, span.start_s + _SHORTEST_SUBTITLE_S)
        yield f"\n{identifier}\n{clock(span.start_s)} --> {clock(end_s)}\n{_text(span).translate(_MARKUP)}\n"


def dcase(timelines: Sequence[Timeline], zone: tzinfo) -> Iterator[str]:
    yield "filename\tonset\toffset\tevent_label\n"
    for timeline in timelines:
        for span in timeline.spans:
            if span.kind in ("effect", "match", "repeat"):
                label = _inert(re.sub('[,;"]', "_", _text(span)))  # sed_eval guesses the delimiter
                yield f"{_inert(timeline.stream)}\t{span.start_s:.3f}\t{span.end_s:.3f}\t{label}\n"


def _csv_row(timeline: Timeline, span: Span, zone: tzinfo) -> dict[str, object]:
    return {
        "stream": timeline.stream,
        "kind": span.kind,
        "start_s": span.start_s,
        "end_s": span.end_s,
        "label": span.label,
        "confidence": span.confidence,
        "category": span.category,
        "category_name": span.category_name,
        "typical_s": span.typical_s,
        "unusual": int(span.unusual) if span.kind == "scene" else None,
        "start_time": wall_time(timeline, span.start_s, zone),
        "end_time": wall_time(timeline, span.end_s, zone),
        **(span.loudness._asdict() if span.loudness else dict.fromkeys(Figures._fields)),
    }


def table(timelines: Sequence[Timeline], zone: tzinfo) -> Iterator[str]:
    columns = CSV_COLUMNS.split()
    yield csv_line(columns)
    for timeline in timelines:
        for span in timeline.spans:
            row = _csv_row(timeline, span, zone)
            yield csv_line(row[column] for column in columns)


class _Chapter(NamedTuple):
    start_s: float
    end_s: float
    title: str


def _chapters(timeline: Timeline) -> Iterator[_Chapter]:
    """Each scene, named by its category and by the station's title at its middle. Or else each match."""
    if not any(span.kind == "scene" for span in timeline.spans):
        matches = (span for span in timeline.spans if span.kind == "match")
        yield from (_Chapter(match.start_s, match.end_s, printable(match.label)) for match in matches)
    titles = (span for span in timeline.spans if span.kind == "title")
    title = next(titles, None)
    for scene in timeline.spans:
        if scene.kind != "scene":
            continue
        middle_s = (scene.start_s + scene.end_s) / 2
        while title and title.end_s <= middle_s:
            title = next(titles, None)
        name = f"{scene.label}: {title.label}" if title and title.start_s <= middle_s else scene.label
        yield _Chapter(scene.start_s, scene.end_s, printable(name))


def _ffmetadata_value(text: str) -> str:
    escaped = re.sub(r"[=;#\\]", r"\\\g<0>", text)
    if escaped.endswith("\\"):
        return escaped + " "  # FFmpeg would join the next line to this one
    return escaped


def ffmetadata(timelines: Sequence[Timeline], zone: tzinfo) -> Iterator[str]:
    timeline = timelines[0]
    yield ";FFMETADATA1\n"
    if began := wall_time(timeline, 0, zone):
        yield f"creation_time={began}\n"
    for n, chapter in enumerate(_chapters(timeline), 1):
        yield f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={round(chapter.start_s * 1000)}\nEND={round(chapter.end_s * 1000)}\n"
        yield f"title={n}. {_ffmetadata_value(chapter.title)}\n"


def _cue_quoted(text: str) -> str:
    """A CUE sheet has no escape for a double quote."""
    return '"' + text.replace('"', "'") + '"'


def _cue_time(seconds: float) -> str:
    """MM:SS:FF"""
    whole_s, frames = divmod(round(seconds * _CUE_FRAMES_PER_S), _CUE_FRAMES_PER_S)
    minutes, whole_s = divmod(whole_s, 60)
    return f"{minutes:02}:{whole_s:02}:{frames:02}"


def refuse_long_cue(timeline: Timeline) -> None:
    """For callers whose user is there to choose another format."""
    scenes = sum(1 for span in timeline.spans if span.kind == "scene")
    if scenes > MAX_CUE_TRACKS:
        raise StreamsceneError(
            f"{timeline.stream}: {scenes} scenes, but a CUE sheet holds {MAX_CUE_TRACKS}; "
            "use --format ffmetadata, a shorter stretch or a larger --scene-length"
        )


def cue(timelines: Sequence[Timeline], zone: tzinfo) -> Iterator[str]:
    """Scenes for which no track is left are remarks in the last track, whose title says so."""
    timeline = timelines[0]
    chapters = list(_chapters(timeline))
    tracks, surplus = chapters[:MAX_CUE_TRACKS], chapters[MAX_CUE_TRACKS:]
    if surplus:
        tracks[-1] = tracks[-1]._replace(title=f"{len(surplus) + 1} scenes, from {tracks[-1].title}")
    if began := wall_time(timeline, 0, zone):
        yield f"REM DATE {began}\n"
    name = printable(Path(timeline.stream).name)
    file_type = "MP3" if name.lower().endswith(".mp3") else "WAVE"
    yield f"FILE {_cue_quoted(name)} {file_type}\n"
    for n, chapter in enumerate(tracks, 1):
        yield f"  TRACK {n:02} AUDIO\n    TITLE {_cue_quoted(chapter.title[:_MAX_CUE_TITLE])}\n"
        yield f"    INDEX 01 {_cue_time(chapter.start_s)}\n"
    for chapter in surplus:
        yield f"    REM SCENE {_cue_time(chapter.start_s)} {_cue_quoted(chapter.title[:_MAX_CUE_TITLE])}\n"


class Format(NamedTuple):
    lines: Callable[[Sequence[Timeline], tzinfo], Iterator[str]]
    suffix: str
    many: bool = False  # one file can hold several timelines


FORMATS: dict[str, Format] = {
    LabelFormat.AUDACITY: Format(audacity, ".txt"),
    LabelFormat.VTT: Format(vtt, ".vtt"),
    LabelFormat.DCASE: Format(dcase, ".tsv", many=True),
    LabelFormat.CSV: Format(table, ".csv", many=True),
    LabelFormat.FFMETADATA: Format(ffmetadata, ".ffmeta"),
    LabelFormat.CUE: Format(cue, ".cue"),
}
