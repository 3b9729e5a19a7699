"""One self-contained page. The data goes in as JSON, and the script writes it only as text."""

import base64
import io
import os
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from streamscene.audio.read import mono_blocks
from streamscene.audio.write import ENCODINGS, encoder
from streamscene.errors import StreamsceneError
from streamscene.features import SAMPLE_RATE_HZ
from streamscene.outputs.labels import wall_time
from streamscene.timeline.spans import Span, Timeline

MAX_EMBEDDED_H = 4
MAX_EMBEDDED_S = MAX_EMBEDDED_H * 3600
# Every browser plays MP3 and seeks in it. At this rate an hour is 14 MB on the page.
_EMBEDDED = ENCODINGS["mp3"]._replace(sample_rate_hz=SAMPLE_RATE_HZ, bits_per_s=24_000)
_HERE = Path(__file__).parent


class _SceneRow(NamedTuple):
    """Rows become JSON arrays, which keeps the page small. page.js reads their fields in this order."""

    start_s: float
    end_s: float
    category: int  # 0 for none
    label: str
    effects: dict[str, float]
    typical_s: float
    unusual: bool


class _EventRow(NamedTuple):
    start_s: float
    end_s: float
    lane: str  # the effect, or else the kind of span
    confidence: float
    label: str


def page(timelines: Sequence[Timeline], zone: tzinfo, folder: Path, embed: bool) -> Iterator[str]:
    """`folder` is where the page will lie: it links to the recordings from there, unless they are embedded."""
    if embed and sum(_length_s(timeline) for timeline in timelines) > MAX_EMBEDDED_S:
        raise StreamsceneError(f"a page can embed {MAX_EMBEDDED_H} h of sound; leave out --embed-audio")
    recordings = [_recording(timeline, zone, folder, embed) for timeline in timelines]
    data = msgspec.json.encode({"recordings": recordings, "groups": timelines[0].groups}).decode()
    before, after = (_HERE / "page.html").read_text(encoding="utf-8").split("/*DATA*/")
    yield before
    yield data.replace("<", "\\u003c")  # or a label could end the script element
    yield after.replace("/*SCRIPT*/", (_HERE / "page.js").read_text(encoding="utf-8"))


def _length_s(timeline: Timeline) -> float:
    return max((span.end_s for span in timeline.spans), default=0.0)


def _recording(timeline: Timeline, zone: tzinfo, folder: Path, embed: bool) -> dict[str, object]:
    return {
        "name": timeline.stream.encode(errors="replace").decode(),  # a file's name need not be valid Unicode
        "began": wall_time(timeline, 0, zone),
        "length": _length_s(timeline),
        "audio": _audio_url(timeline, folder, embed),
        "levels": timeline.levels_db,
        "scenes": [_scene_row(span) for span in timeline.spans if span.kind == "scene"],
        "events": [_event_row(span) for span in timeline.spans if span.kind != "scene"],
    }


def _scene_row(span: Span) -> _SceneRow:
    return _SceneRow(
        start_s=span.start_s,
        end_s=span.end_s,
        category=span.category or 0,
        label=span.label,
        effects=span.effects,
        typical_s=span.typical_s or span.start_s,
        unusual=span.unusual,
    )


def _event_row(span: Span) -> _EventRow:
    return _EventRow(
        start_s=span.start_s,
        end_s=span.end_s,
        lane=span.label if span.kind == "effect" else span.kind,
        confidence=span.confidence or 1,
        label=span.label,
    )


def _audio_url(timeline: Timeline, folder: Path, embed: bool) -> str:
    if not timeline.levels_db:  # it comes from the history, and has no recording
        return ""
    recording = Path(timeline.stream)
    return _embedded(recording) if embed else _link(recording, folder)


def _link(recording: Path, folder: Path) -> str:
    path = recording.resolve()
    if path.drive != folder.drive:  # on Windows, no relative path leads there
        return path.as_uri()
    relative = Path(os.path.relpath(path, folder))
    return "./" + quote(os.fsencode(relative.as_posix()))


def _embedded(recording: Path) -> str:
    file = io.BytesIO()
    with encoder(file, _EMBEDDED, SAMPLE_RATE_HZ, channels=1) as write:
        for block in mono_blocks(recording):
            if len(block):
                write(block)
    return "data:audio/mpeg;base64," + base64.b64encode(file.getvalue()).decode()
