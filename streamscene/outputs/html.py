"""One self-contained page. The data goes in as JSON, and the script writes it only as text."""

import base64
import io
import os
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from pathlib import Path
from urllib.parse import quote

import av
import msgspec

from streamscene.audio.read import mono_blocks
from streamscene.errors import StreamsceneError
from streamscene.features import SAMPLE_RATE_HZ
from streamscene.outputs.labels import wall_time
from streamscene.timeline.spans import Timeline

MAX_EMBEDDED_S = 4 * 3600
_HERE = Path(__file__).parent


def _link(recording: str, folder: Path) -> str:
    path = Path(recording).resolve()
    if path.drive != folder.drive:
        return path.as_uri()
    return "./" + quote(os.fsencode(Path(os.path.relpath(path, folder)).as_posix()))


def _embedded(recording: str) -> str:
    """The recording as 16 kHz mono MP3, which every browser plays and seeks in: 14 MB an hour on the page."""
    file = io.BytesIO()
    with av.open(file, "w", "mp3") as container:
        track = container.add_stream("libmp3lame", SAMPLE_RATE_HZ)
        track.layout, track.bit_rate = "mono", 24_000
        for block in filter(len, mono_blocks(Path(recording))):
            frame = av.AudioFrame.from_ndarray(block[None], "flt", "mono")
            frame.sample_rate = SAMPLE_RATE_HZ
            container.mux(track.encode(frame))
        container.mux(track.encode(None))
    return "data:audio/mpeg;base64," + base64.b64encode(file.getvalue()).decode()


def page(timelines: Sequence[Timeline], zone: tzinfo, folder: Path, embed: bool) -> Iterator[str]:
    """`folder` is where the page will lie: it links to the recordings from there, unless they are embedded."""
    lengths_s = [max((span.end_s for span in timeline.spans), default=0.0) for timeline in timelines]
    if embed and sum(lengths_s) > MAX_EMBEDDED_S:
        raise StreamsceneError(f"a page can embed {MAX_EMBEDDED_S // 3600} h of sound; leave out --embed-audio")
    recordings = [
        {
            "name": timeline.stream.encode(errors="replace").decode(),
            "began": wall_time(timeline, 0, zone),
            "length": length_s,
            "audio": timeline.levels_db
            and (_embedded(timeline.stream) if embed else _link(timeline.stream, folder))
            or "",
            "levels": timeline.levels_db,
            "scenes": [
                (s.start_s, s.end_s, s.category or 0, s.label, s.effects, s.typical_s or s.start_s, s.unusual)
                for s in timeline.spans
                if s.kind == "scene"
            ],
            "events": [
                (s.start_s, s.end_s, s.label if s.kind == "effect" else s.kind, s.confidence or 1, s.label)
                for s in timeline.spans
                if s.kind != "scene"
            ],
        }
        for timeline, length_s in zip(timelines, lengths_s, strict=True)
    ]
    data = msgspec.json.encode({"recordings": recordings, "groups": timelines[0].groups}).decode()
    before, after = (_HERE / "page.html").read_text(encoding="utf-8").split("/*DATA*/")
    yield before
    yield data.replace("<", "\\u003c")
    yield after.replace("/*SCRIPT*/", (_HERE / "page.js").read_text(encoding="utf-8"))
