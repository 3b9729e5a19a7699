"""HLS (RFC 8216): choosing among a master list's variants, and following a list of segments as it grows.

The `m3u8` library only parses. All fetching goes through `Web`, which checks certificates and keeps logins in place.
"""

import re
import threading
from collections.abc import Generator
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urljoin

from streamscene.errors import InputError
from streamscene.net.http import Web, body_chunks
from streamscene.sources.playlist import Playlist, read_playlist

if TYPE_CHECKING:
    import m3u8  # type: ignore[import-untyped]

_LIVE_SEGMENTS = 3  # how far from a live list's end to start, as RFC 8216 asks
_RELOAD_S = 1.0
_BYTE_RANGE = re.compile(r"(?P<length>\d{1,18})(?:@(?P<start>\d{1,18}))?")
_VARIANT_TAGS = ("#EXT-X-STREAM-INF:", "#EXT-X-MEDIA:")
# The library fails on a flaw in any tag that it knows, such as a date or a cue, so it sees only those that we use.
_SEGMENT_TAGS = (
    "#EXTINF:",
    "#EXT-X-BYTERANGE:",
    "#EXT-X-ENDLIST",
    "#EXT-X-KEY:",
    "#EXT-X-MAP:",
    "#EXT-X-MEDIA-SEQUENCE:",
)


class Part(NamedTuple):
    """What one request fetches."""

    uri: str  # relative to the list
    byte_range: str | None  # as the value of a Range header


class Segment(NamedTuple):
    number: int
    header: Part | None  # what a decoder must have had first, for fragmented MP4
    body: Part


class Listing(NamedTuple):
    segments: list[Segment]
    ended: bool  # no segment will be added
    encrypted: bool


def lists_variants(playlist: Playlist) -> bool:
    return any(line.startswith(_VARIANT_TAGS) for line in playlist.lines)


def lists_segments(playlist: Playlist) -> bool:
    return any(line.startswith("#EXT-X-TARGETDURATION") for line in playlist.lines)


def variants(playlist: Playlist) -> list[str]:
    """The addresses in a master list, the best first: sound alone, and then from the smallest picture up."""
    master = _parse(playlist, _VARIANT_TAGS)
    sound_alone = [media.uri for media in master.media if media.type == "AUDIO" and media.uri]
    by_bandwidth = sorted(master.playlists, key=lambda variant: variant.stream_info.bandwidth)
    return sound_alone + [variant.uri for variant in by_bandwidth]


def parse_segments(playlist: Playlist) -> Listing:
    parsed = _parse(playlist, _SEGMENT_TAGS)
    ranges = _ByteRanges()
    segments = []
    header = None
    header_as_listed = None
    for listed in parsed.segments:
        if listed.uri is None:  # the list ends in a segment's tags, without its address
            continue
        section = listed.init_section
        if section and (section.uri, section.byterange) != header_as_listed:
            header_as_listed = (section.uri, section.byterange)
            header = Part(section.uri, ranges.resolve(section.byterange))
        body = Part(listed.uri, ranges.resolve(listed.byterange))
        segments.append(Segment(listed.media_sequence, header, body))
    encrypted = any(key is not None and key.method != "NONE" for key in parsed.keys)
    return Listing(segments, ended=parsed.is_endlist, encrypted=encrypted)


def chunks(web: Web, url: str, listing: Listing, stop: threading.Event) -> Generator[bytes]:
    """The segments of the list at `url`, one after another, for as long as it grows."""
    next_number: int | None = None
    last_header = None
    while True:
        if listing.encrypted:
            raise InputError("its HLS segments are encrypted; pipe it through ffmpeg to standard input")
        for segment in _due(listing, next_number):
            if segment.header and segment.header != last_header:
                yield from _fetch(web, url, segment.header)
            yield from _fetch(web, url, segment.body)
            last_header = segment.header
            next_number = segment.number + 1
        if listing.ended or stop.wait(_RELOAD_S):
            return
        yield b""  # a chance for the reader to give up on a list that has stopped growing
        listing = parse_segments(read_playlist(web.open(url)))


def _due(listing: Listing, next_number: int | None) -> list[Segment]:
    """The segments to fetch now. `next_number` is None until one has been fetched."""
    segments = listing.segments
    if not segments:
        return []
    if next_number is None:
        return segments if listing.ended else segments[-_LIVE_SEGMENTS:]
    # A cache may serve a list that is a little older than the last one.
    if not segments[0].number <= next_number <= segments[-1].number + _LIVE_SEGMENTS:
        raise InputError("its playlist has skipped or started again")
    return [segment for segment in segments if segment.number >= next_number]


def _fetch(web: Web, list_url: str, part: Part) -> Generator[bytes]:
    headers = {"Range": part.byte_range} if part.byte_range else {}
    with web.open(urljoin(list_url, part.uri), headers) as response:
        yield from body_chunks(response)


def _parse(playlist: Playlist, tags: tuple[str, ...]) -> "m3u8.M3U8":
    """The list's addresses and these tags of it."""
    import m3u8  # only HLS needs it, so it is kept out of start-up

    lines = [line for line in playlist.lines if line.startswith(tags) or not line.startswith("#")]
    try:
        return m3u8.loads("\n".join(lines))
    except (ArithmeticError, LookupError, TypeError, ValueError):  # it has no error of its own; these quote the list
        raise InputError("its HLS list is malformed; pipe it through ffmpeg to standard input") from None


class _ByteRanges:
    """The library leaves a range as text, LENGTH[@START]. One with no start follows on from the one before."""

    def __init__(self) -> None:
        self._end = 0

    def resolve(self, text: str | None) -> str | None:
        found = _BYTE_RANGE.fullmatch(text or "")
        if not found:
            return None
        start = int(found["start"]) if found["start"] else self._end
        self._end = start + int(found["length"])
        return f"bytes={start}-{self._end - 1}"
