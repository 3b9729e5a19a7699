"""What HLS lists say (RFC 8216): a master list's variants, and a media list's segments. Nothing is fetched here."""

import re
from typing import Any, NamedTuple

from streamscene.errors import InputError
from streamscene.sources.playlist import Playlist

MALFORMED = "its HLS list is malformed; pipe it through ffmpeg to standard input"
AES_BLOCK_BYTES = 16
_BYTE_RANGE = re.compile(r"\s*(?P<length>\d{1,18})(?:@(?P<start>\d{1,18}))?")
_NUMBER = re.compile(r":\s*(?P<number>(?P<whole>\d{1,20})(?:\.\d{1,20})?)")
_BANDWIDTH = re.compile(r'[:,]\s*BANDWIDTH="?(\d{1,18})')
_OTHER_KEY_FORMAT = re.compile(r'#EXT-X-KEY:.*KEYFORMAT=(?!"?identity)')
_VARIANT_TAG = "#EXT-X-STREAM-INF"
_SIGNS_OF_SEGMENTS = ("#EXT-X-TARGETDURATION", "#EXT-X-MEDIA-SEQUENCE", "#EXT-X-ENDLIST")
_TAGS_TAKEN_AS_WRITTEN = (
    "#EXT-X-BYTERANGE",
    "#EXT-X-DISCONTINUITY",
    "#EXT-X-ENDLIST",
    "#EXT-X-GAP",
    "#EXT-X-KEY",
    "#EXT-X-MAP",
    "#EXT-X-MEDIA",
    "#EXT-X-PLAYLIST-TYPE",
)
_Fields = dict[str, Any]  # as the library gives a list, a segment or a tag


class Key(NamedTuple):
    """For AES-128."""

    url: str
    iv: bytes


class Part(NamedTuple):
    """What one request fetches."""

    url: str
    byte_range: range | None = None
    key: Key | None = None


class Segment(NamedTuple):
    number: int
    header: Part | None  # what a decoder must have had first, for fragmented MP4
    body: Part
    length_s: float
    discontinuity: bool = False  # its format and its clock need not follow on from the segment before
    absent: bool = False  # the list itself says that there is nothing to fetch


class Listing(NamedTuple):
    segments: list[Segment]
    ended: bool  # no segment will be added
    target_s: float  # what the list gives as its segments' greatest length, or 0


def lists_variants(playlist: Playlist) -> bool:
    return any(line.startswith((_VARIANT_TAG, "#EXT-X-MEDIA:")) for line in playlist.lines)


def lists_segments(playlist: Playlist) -> bool:
    if any(line.startswith(_VARIANT_TAG) for line in playlist.lines):
        return False
    return any(line.startswith(_SIGNS_OF_SEGMENTS) for line in playlist.lines)


def variants(playlist: Playlist) -> list[str]:
    """The addresses in a master list, the best first: the default sound alone, then from the smallest picture up."""
    master = _parse(playlist)
    sounds = _sounds(master)
    defaults = [sound for sound in sounds if _is_yes(sound, "default")]
    selectable = [sound for sound in sounds if _is_yes(sound, "autoselect")]
    # A sound with no address is inside the variants. Other languages never stand in for the default.
    return [sound["uri"] for sound in defaults or selectable or sounds if sound.get("uri")] + _mixed(master)


class Rendition(NamedTuple):
    language: str
    addresses: list[str]  # the best first


def renditions(playlist: Playlist) -> list[Rendition]:
    """The sounds that a master list offers. Each group of them is the same offer in another quality."""
    master = _parse(playlist)
    sounds = _sounds(master)
    return [
        Rendition(
            language=sound.get("language", ""),
            addresses=[sound["uri"]] if sound.get("uri") else _mixed(master),
        )
        for sound in sounds
        if sound.get("group_id") == sounds[0].get("group_id")
    ]


def _sounds(master: _Fields) -> list[_Fields]:
    return [media for media in master["media"] if media.get("type") == "AUDIO"]


def _mixed(master: _Fields) -> list[str]:
    by_bandwidth = sorted(master["playlists"], key=lambda variant: variant["stream_info"]["bandwidth"])
    return [variant["uri"] for variant in by_bandwidth]


def _is_yes(media: _Fields, attribute: str) -> bool:
    return media.get(attribute, "").strip('" ').upper() == "YES"


def parse_segments(playlist: Playlist) -> Listing:
    parsed = _parse(playlist)
    # Each header has the key that was in force at its own tag.
    header_keys = {id(tag): key for tag, key in zip(parsed["segment_map"], parsed.get("header_keys", []), strict=True)}
    ranges = _ByteRanges()
    segments = []
    header = None
    header_tag = None
    whole = [listed for listed in parsed["segments"] if "uri" in listed]  # a list may end in a segment's tags
    for number, listed in enumerate(whole, parsed["media_sequence"] or 0):
        tag = listed.get("init_section")
        if tag is not None and tag is not header_tag:
            header_tag = tag
            header_range = ranges.resolve(tag.get("uri"), tag.get("byterange"), follows_on=False)
            header = Part(_url(playlist, tag), header_range, _key(playlist, header_keys[id(tag)], number))
        body_range = ranges.resolve(listed["uri"], listed.get("byterange"), follows_on=True)
        body = Part(_url(playlist, listed), body_range, _key(playlist, listed.get("key"), number))
        length_s = listed.get("duration", 0.0)
        segments.append(Segment(number, header, body, length_s, listed["discontinuity"], bool(listed.get("gap_tag"))))
    ended = parsed["is_endlist"] or parsed["playlist_type"] == "vod"
    return Listing(segments, ended, target_s=parsed.get("targetduration", 0))


def _url(playlist: Playlist, fields: _Fields) -> str:
    if not fields.get("uri"):
        raise InputError(MALFORMED)
    return playlist.resolved(fields["uri"])


def _key(playlist: Playlist, tag: _Fields | None, segment_number: int) -> Key | None:
    if tag is None or tag.get("method", "NONE") == "NONE":
        return None
    if tag["method"] != "AES-128" or tag.get("keyformat", "identity") != "identity":
        raise InputError("its HLS segments are encrypted with SAMPLE-AES or DRM; only AES-128 can be played")
    try:
        iv = int(tag["iv"], 16) if "iv" in tag else segment_number  # section 5.2
        return Key(_url(playlist, tag), iv.to_bytes(AES_BLOCK_BYTES))
    except OverflowError, ValueError:
        raise InputError(MALFORMED) from None


def _parse(playlist: Playlist) -> _Fields:
    import m3u8  # only HLS needs it, so it is kept out of start-up

    lines = playlist.lines
    if any(line.startswith("#EXT-X-KEY:") and "AES-128" in line for line in lines):
        lines = [line for line in lines if not _OTHER_KEY_FORMAT.match(line)]  # the same key, offered through DRM
    try:
        return m3u8.parse("\n".join(map(_tidied, lines)), custom_tags_parser=_note_header_key)
    except LookupError, ValueError:  # it has no error of its own, and these quote the list
        raise InputError(MALFORMED) from None


def _note_header_key(line: str, _line_number: int, parsed: _Fields, state: _Fields) -> None:
    if line.startswith("#EXT-X-MAP"):
        parsed.setdefault("header_keys", []).append(state["current_key"])


def _tidied(line: str) -> str:
    """The library fails on flaws that players pass over, so it sees only what we use, with its numbers made plain."""
    tag, _, _ = line.partition(":")
    if not line.startswith("#") or tag in _TAGS_TAKEN_AS_WRITTEN:
        return line
    number = _NUMBER.match(line, len(tag))
    if tag == "#EXTINF":
        return f"{tag}:{number['number'] if number else 0},"
    if tag in ("#EXT-X-TARGETDURATION", "#EXT-X-MEDIA-SEQUENCE") and number:
        return f"{tag}:{number['whole']}"
    if tag == _VARIANT_TAG:
        bandwidth = _BANDWIDTH.search(line)
        return f"{tag}:BANDWIDTH={bandwidth[1] if bandwidth else 0}"
    return ""


class _ByteRanges:
    """The library leaves a range as text, LENGTH[@START]. A segment's with no start follows on from the one before."""

    def __init__(self) -> None:
        self._uri: str | None = None
        self._end = 0

    def resolve(self, uri: str | None, text: str | None, *, follows_on: bool) -> range | None:
        found = _BYTE_RANGE.match(text or "")
        if not found:
            return None
        if found["start"]:
            start = int(found["start"])
        elif follows_on and uri == self._uri:
            start = self._end
        else:
            start = 0
        self._uri = uri
        self._end = start + int(found["length"])
        return range(start, self._end)
