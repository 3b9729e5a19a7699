"""Label files that editors, players and spreadsheets open. docs/broadcast.md shows each."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

from streamscene.errors import StreamsceneError
from streamscene.files import printable
from streamscene.timeline.spans import Span, Timeline

MAX_CUE_TRACKS = 99
_MARKUP = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
CSV_COLUMNS = "stream kind start_s end_s label confidence category category_name typical_s unusual start_time end_time"


def clock(seconds: float) -> str:
    """HH:MM:SS.mmm"""
    ms = round(seconds * 1000)
    return f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}.{ms % 1000:03}"


def wall_time(timeline: Timeline, at_s: float, zone: tzinfo) -> str:
    if timeline.origin_unix is None:
        return ""
    return datetime.fromtimestamp(round(timeline.origin_unix + at_s, 3), zone).isoformat(timespec="milliseconds")


def _inert(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return "'" * bool(re.match(r"\s*[=+\-@]", text)) + printable(text)


def csv_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(_inert(cell) if isinstance(cell, str) else cell for cell in cells)
    return line.getvalue()


def _text(span: Span) -> str:
    return printable(span.label if span.kind in ("effect", "dead_air") else f"{span.kind}: {span.label}")


def audacity(timelines: Sequence[Timeline], zone: tzinfo) -> Iterator[str]:
    for span in timelines[0].spans:
        yield f"{span.start_s:.6f}\t{span.end_s:.6f}\t{_inert(_text(span))}\n"


def vtt(timelines: Sequence[Timeline], zone: tzinfo) -> Iterator[str]:
    yield "WEBVTT\n"
    for n, span in enumerate(timelines[0].spans, 1):
        identifier = f"{n} {wall_time(timelines[0], span.start_s, zone)}".strip()
        times = f"{clock(span.start_s)} --> {clock(max(span.end_s, span.start_s + 0.001))}"
        yield f"\n{identifier}\n{times}\n{_text(span).translate(_MARKUP)}\n"


def dcase(timelines: Sequence[Timeline], zone: tzinfo) -> Iterator[str]:
    yield "filename\tonset\toffset\tevent_label\n"
    for timeline in timelines:
        for span in timeline.spans:
            if span.kind == "effect":
                label = _inert(re.sub('[,;"]', "_", span.label))  # sed_eval guesses the delimiter
                yield f"{_inert(timeline.stream)}\t{span.start_s:.3f}\t{span.end_s:.3f}\t{label}\n"


def table(timelines: Sequence[Timeline], zone: tzinfo) -> Iterator[str]:
    yield csv_line(CSV_COLUMNS.split())
    for timeline in timelines:
        for span in timeline.spans:
            times = [wall_time(timeline, at_s, zone) for at_s in (span.start_s, span.end_s)]
            unusual = int(span.unusual) if span.kind == "scene" else None
            about = [span.confidence, span.category, span.category_name, span.typical_s, unusual]
            yield csv_line([timeline.stream, span.kind, span.start_s, span.end_s, span.label, *about, *times])


def _chapters(timeline: Timeline) -> list[tuple[Span, str]]:
    """Each scene, named by its category and by the station's title that covers most of it."""
    titles, chapters = [span for span in timeline.spans if span.kind == "title"], []
    for scene in (span for span in timeline.spans if span.kind == "scene"):
        middle_s = (scene.start_s + scene.end_s) / 2
        playing = [title.label for title in titles if title.start_s <= middle_s < title.end_s]
        chapters.append((scene, printable(": ".join([scene.label, *playing[:1]]))))
    return chapters


def ffmetadata(timelines: Sequence[Timeline], zone: tzinfo) -> Iterator[str]:
    yield ";FFMETADATA1\n"
    if began := wall_time(timelines[0], 0, zone):
        yield f"creation_time={began}\n"
    for scene, title in _chapters(timelines[0]):
        escaped = re.sub(r"[=;#\\]", r"\\\g<0>", title)
        yield f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={round(scene.start_s * 1000)}\nEND={round(scene.end_s * 1000)}\n"
        yield f"title={escaped}{' ' * title.endswith(chr(92))}\n"  # FFmpeg joins a line that ends in a backslash


def cue(timelines: Sequence[Timeline], zone: tzinfo) -> Iterator[str]:
    timeline, chapters = timelines[0], _chapters(timelines[0])
    if len(chapters) > MAX_CUE_TRACKS and timeline.origin_unix is None:
        raise StreamsceneError(
            f"{timeline.stream}: {len(chapters)} scenes, but a CUE sheet holds {MAX_CUE_TRACKS}; "
            "use --format ffmetadata, or a larger --scene-length"
        )
    if began := wall_time(timeline, 0, zone):
        yield f"REM DATE {began}\n"
    name = printable(Path(timeline.stream).name).replace('"', "'")
    yield f'FILE "{name}" {"MP3" if name.lower().endswith(".mp3") else "WAVE"}\n'
    for n, (scene, title) in enumerate(chapters, 1):
        frames, title = round(scene.start_s * 75), title[:80].replace('"', "'")
        yield f'  TRACK {n:02} AUDIO\n    TITLE "{title}"\n'
        yield f"    INDEX 01 {frames // 4500:02}:{frames // 75 % 60:02}:{frames % 75:02}\n"


class Format(NamedTuple):
    lines: Callable[[Sequence[Timeline], tzinfo], Iterator[str]]
    suffix: str
    many: bool = False  # one file can hold several timelines


FORMATS = {
    "audacity": Format(audacity, ".txt"),
    "vtt": Format(vtt, ".vtt"),
    "dcase": Format(dcase, ".tsv", many=True),
    "csv": Format(table, ".csv", many=True),
    "ffmetadata": Format(ffmetadata, ".ffmeta"),
    "cue": Format(cue, ".cue"),
}
