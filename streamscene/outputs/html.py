"""The HTML report's data. Its scripts are in pages/report/."""

import base64
import io
import os
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from pathlib import Path
from urllib.parse import quote

import msgspec

from streamscene.audio.read import mono_blocks
from streamscene.audio.write import ENCODINGS, encoder
from streamscene.errors import StreamsceneError
from streamscene.features import SAMPLE_RATE_HZ
from streamscene.outputs.airtime import kind_totals_s
from streamscene.outputs.playback import LinkedFile, linked_file
from streamscene.pages.document import document
from streamscene.pages.items import Item, item_of, zone_name
from streamscene.timeline.spans import SpanKind, Timeline

MAX_EMBEDDED_H = 4
MAX_EMBEDDED_S = MAX_EMBEDDED_H * 3600
# Every browser plays MP3, and seeks exactly in one of constant bit rate. At this rate an hour is 14 MB on the page.
_EMBEDDED = ENCODINGS["mp3"]._replace(sample_rate_hz=SAMPLE_RATE_HZ, bits_per_s=24_000)


class _Sound(msgspec.Struct):
    url: str
    file: LinkedFile | None = None  # None if the sound is in the page


class _Recording(msgspec.Struct):
    name: str
    origin_unix: float | None
    length_s: float
    sound: _Sound | None
    levels_db: bytes
    items: list[Item]
    loudness: list[Item]  # of whole periods
    airtime_s: dict[str, float]


def page(timelines: Sequence[Timeline], zone: tzinfo, folder: Path, embed: bool) -> Iterator[str]:
    """`folder` is where the page will lie: it links to the recordings from there, unless they are embedded."""
    if embed and sum(_length_s(timeline) for timeline in timelines) > MAX_EMBEDDED_S:
        raise StreamsceneError(f"a page can embed {MAX_EMBEDDED_H} h of sound; leave out --embed-audio")
    recordings = [_recording(timeline, folder, embed) for timeline in timelines]
    yield document("report", {"recordings": recordings, "groups": timelines[0].groups, "zone": zone_name(zone)})


def _length_s(timeline: Timeline) -> float:
    return max((span.end_s for span in timeline.spans), default=0.0)


def _recording(timeline: Timeline, folder: Path, embed: bool) -> _Recording:
    length_s = _length_s(timeline)
    items = [item_of(span) for span in timeline.spans if span.kind != SpanKind.CLIP]
    return _Recording(
        name=timeline.stream.encode(errors="replace").decode(),  # a file's name need not be valid Unicode
        origin_unix=timeline.origin_unix,
        length_s=length_s,
        sound=_sound(timeline, folder, embed),
        levels_db=timeline.levels_db,
        items=[item for item in items if item.kind != SpanKind.LOUDNESS],
        loudness=[item for item in items if item.kind == SpanKind.LOUDNESS],
        airtime_s=kind_totals_s(timeline, length_s),
    )


def _sound(timeline: Timeline, folder: Path, embed: bool) -> _Sound | None:
    if not timeline.levels_db:  # it comes from the history, and has no recording
        return None
    recording = Path(timeline.stream)
    if embed:
        return _Sound(_embedded(timeline))
    file = linked_file(recording) if recording.is_file() else None  # a pipe cannot be read again
    return _Sound(_link(recording, folder), file) if file else None


def _link(recording: Path, folder: Path) -> str:
    path = recording.resolve()
    if path.drive != folder.drive:  # on Windows, no relative path leads there
        return path.as_uri()
    relative = Path(os.path.relpath(path, folder))
    return "./" + quote(os.fsencode(relative.as_posix()))


def _embedded(timeline: Timeline) -> str:
    file = io.BytesIO()
    with encoder(file, _EMBEDDED, SAMPLE_RATE_HZ, channels=1) as write:
        for block in mono_blocks(Path(timeline.stream), timeline.track, timeline.channel):
            if len(block):
                write(block)
    return "data:audio/mpeg;base64," + base64.b64encode(file.getvalue()).decode()
