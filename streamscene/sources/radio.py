"""Audio over HTTP: Icecast with its titles, .m3u and .pls lists, and HLS.

FFmpeg could fetch these, but it hides title changes and does not verify HLS segments' certificates.
"""

import re
import threading
from collections import deque
from collections.abc import Generator, Iterator
from http.client import HTTPResponse
from typing import NamedTuple
from urllib.parse import urljoin

from streamscene.errors import InputError
from streamscene.net.http import Web

MAX_LIST_BYTES = 2**22
MAX_LIST_DEPTH = 4
_CHUNK = 16_384
_LIVE_SEGMENTS = 3  # how far from a live playlist's end to start, as RFC 8216 asks
_LIST_TYPES = ("mpegurl", "scpls", "pls+xml")


class Programme(NamedTuple):
    chunks: Generator[bytes]
    titles: deque[str]  # filled as the chunks are read
    finite: bool  # it will end, and is not to be fetched again
    ahead: bool  # it arrives faster than it plays


def tune_in(web: Web, url: str, stop: threading.Event, depth: int = 0) -> Programme:
    """Follow an address, through any lists, to its audio."""
    if depth > MAX_LIST_DEPTH:
        raise InputError(f"its lists lead to more lists, over {MAX_LIST_DEPTH} deep; give the stream's own address")
    response = web.open(url, {"Icy-MetaData": "1"})
    kind, head = response.headers.get_content_type(), response.peek(16)[:16].lstrip(b"\xef\xbb\xbf \r\n").lower()
    if not (kind.endswith(_LIST_TYPES) or head.startswith((b"#extm3u", b"[playlist]", b"http://", b"https://"))):
        titles: deque[str] = deque(maxlen=16)
        finite = response.length is not None and response.length < 2**31 - 1 and "icy-name" not in response.headers
        return Programme(_without_titles(response, titles), titles, finite, finite)
    base, lines = _lines(response)
    if any(line.startswith("#EXT-X-TARGETDURATION") for line in lines):
        return Programme(_segments(web, base, lines, stop), deque(), "#EXT-X-ENDLIST" in lines, True)
    failure = InputError("its list names no stream; check the address")
    for entry in _entries(lines)[: 1 if depth else 4]:
        try:
            return tune_in(web, urljoin(base, entry), stop, depth + 1)
        except InputError as error:
            failure = error
    raise failure


def _lines(response: HTTPResponse) -> tuple[str, list[str]]:
    with response:
        text = response.read(MAX_LIST_BYTES + 1)
    if len(text) > MAX_LIST_BYTES:
        raise InputError(f"its list is over {MAX_LIST_BYTES >> 20} MB; give the stream's own address")
    return response.url, [line.strip() for line in text.decode("utf-8-sig", "replace").splitlines() if line.strip()]


def _attribute(line: str, name: str) -> str:
    found = re.search(rf'[:,]{name}=(?:"([^"]*)"|([^,]*))', line)
    return found[1] or found[2] or "" if found else ""


def _entries(lines: list[str]) -> list[str]:
    """The addresses in a list, the best first: for HLS, sound alone, or else the smallest picture."""
    if lines and lines[0].lower() == "[playlist]":
        return [found[1] for line in lines if (found := re.match(r"file\d+\s*=\s*(.+)", line, re.IGNORECASE))]
    sound = [_attribute(x, "URI") for x in lines if x.startswith("#EXT-X-MEDIA:") and _attribute(x, "TYPE") == "AUDIO"]
    variants = [
        (_attribute(tag, "BANDWIDTH").zfill(12), entry)
        for tag, entry in zip(["", *lines], lines, strict=False)
        if not entry.startswith("#")
    ]
    return [*filter(None, sound), *(entry for _, entry in sorted(variants, key=lambda variant: variant[0]))]


def _without_titles(response: HTTPResponse, titles: deque[str]) -> Generator[bytes]:
    """The audio, with the block of text that follows every `icy-metaint` bytes of it cut out."""
    with response:
        interval = response.headers.get("icy-metaint", "")
        every = left = int(interval) if interval.isdecimal() and int(interval) else 2**62
        while chunk := response.read1(min(left, _CHUNK)):
            left -= len(chunk)
            yield chunk
            if not left:
                left, block = every, response.read(16 * int.from_bytes(response.read(1)))
                if found := re.search(r"StreamTitle='(.*?)';(?=\w+=|\0|$)", block.decode(errors="replace"), re.DOTALL):
                    titles.append(found[1])


def _segments(web: Web, url: str, lines: list[str], stop: threading.Event) -> Generator[bytes]:
    """An HLS stream's segments, one after another, for as long as its playlist grows."""
    wanted, header = None, None
    while True:
        segments = list(_listed(lines))
        ended = "#EXT-X-ENDLIST" in lines
        if segments and wanted is None:
            wanted = segments[0 if ended else -min(len(segments), _LIVE_SEGMENTS)].number
        if segments and wanted is not None and not segments[0].number <= wanted <= segments[-1].number + _LIVE_SEGMENTS:
            raise InputError("its playlist has skipped or started again")
        for segment in segments:
            if wanted is not None and segment.number >= wanted:
                for entry, span in [segment.header] * (segment.header not in (header, ("", ""))) + [segment.body]:
                    with web.open(urljoin(url, entry), {"Range": span} if span else {}) as response:
                        yield from iter(lambda: response.read1(_CHUNK), b"")  # noqa: B023
                wanted, header = segment.number + 1, segment.header
        if ended or stop.wait(1.0):
            return
        yield b""  # a chance for the reader to give up on a playlist that has stopped growing
        lines = _lines(web.open(url))[1]


class _Segment(NamedTuple):
    number: int
    header: tuple[str, str]  # address and byte range
    body: tuple[str, str]


def _listed(lines: list[str]) -> Iterator[_Segment]:
    number, header, span, offset = 0, ("", ""), "", 0

    def byte_range(text: str) -> str:
        nonlocal offset
        if not (found := re.fullmatch(r"(\d{1,18})(?:@(\d{1,18}))?", text)):
            return ""
        start = int(found[2] or offset)
        offset = start + int(found[1])
        return f"bytes={start}-{offset - 1}"

    for line in lines:
        tag, _, value = line.partition(":")
        if tag == "#EXT-X-KEY" and _attribute(line, "METHOD") != "NONE":
            raise InputError("its HLS segments are encrypted; pipe it through ffmpeg to standard input")
        if tag == "#EXT-X-MEDIA-SEQUENCE" and value.isdecimal():
            number = int(value[:20])
        elif tag == "#EXT-X-MAP":
            header = _attribute(line, "URI"), byte_range(_attribute(line, "BYTERANGE"))
        elif tag == "#EXT-X-BYTERANGE":
            span = byte_range(value)
        elif not line.startswith("#"):
            yield _Segment(number, header, (line, span))
            number, span = number + 1, ""
