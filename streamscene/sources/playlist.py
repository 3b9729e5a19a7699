"""Lists of addresses: telling one from audio, reading it, and the entries of .m3u, .pls, .xspf and .asx."""

import codecs
import re
import zlib
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit
from xml.etree import ElementTree

from streamscene.errors import InputError
from streamscene.net.body import Body
from streamscene.text import decoded

MAX_LIST_MB = 4
MAX_LIST_BYTES = MAX_LIST_MB * 2**20
LIST_SUFFIXES = (".m3u", ".m3u8", ".pls", ".xspf", ".asx")
_CONTENT_TYPE_ENDINGS = ("mpegurl", "scpls", "pls+xml", "xspf+xml")
_HEAD_BYTES = 1024  # enough to see past a few comments
_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_NOT_IN_TEXT = re.compile(rb"[\x00-\x08\x0e-\x19]")
_SIGN_OF_A_LIST = re.compile(r"^\s*(?:#EXT|\[playlist\]|https?://)|<playlist\b|<asx\b", re.IGNORECASE | re.MULTILINE)
_LINE_ENDS = re.compile(r"[\r\n\0]+")
_COMMENT_STARTS = ("#", ";")
_PLS_ENTRY = re.compile(r"file(?P<number>\d{1,9})\s*=\s*(?P<entry>.+)", re.IGNORECASE)
_ASX_ENTRY = re.compile(r"""<(?:entry)?ref\s+href\s*=\s*["']([^"'<>]+)""", re.IGNORECASE)  # ASX is seldom valid XML
_GZIP_WINDOW_BITS = 16 + zlib.MAX_WBITS


class Playlist(NamedTuple):
    url: str  # where it was found after any redirects, which its entries are relative to; empty on disk
    lines: list[str]  # stripped, and none empty

    def entries(self) -> list[str]:
        """The addresses in a list that is not HLS, in order and as they are written."""
        lines = [line for line in self.lines if not line.startswith(_COMMENT_STARTS)]
        if lines and lines[0].startswith("<"):
            return _xml_entries("\n".join(self.lines))
        numbered = [found for line in lines if (found := _PLS_ENTRY.match(line))]
        if numbered or "[playlist]" in map(str.lower, lines):
            return [found["entry"] for found in sorted(numbered, key=lambda found: int(found["number"]))]
        return lines

    def resolved(self, entry: str) -> str:
        try:
            return urljoin(self.url, entry)
        except ValueError:
            raise InputError("its list holds an address that is not valid; give the stream's own address") from None


def is_playlist(body: Body) -> bool:
    """Servers give lists the wrong type, and audio a list's name, so the first bytes count. They are left unread."""
    by_name = urlsplit(body.url).path.lower().endswith(LIST_SUFFIXES)
    is_called_one = by_name or body.headers.get_content_type().endswith(_CONTENT_TYPE_ENDINGS)
    if _is_compressed(body):
        return is_called_one
    head = body.head(_HEAD_BYTES)
    if head.startswith(_UTF_16_MARKS):
        text = head.decode("utf-16", "replace")
    elif _NOT_IN_TEXT.search(head.rstrip(b"\0")):
        return False
    else:
        text = head.decode("utf-8-sig", "replace")  # the signs are ASCII, whatever the rest is
    return is_called_one or bool(_SIGN_OF_A_LIST.search(text))


def read_playlist(body: Body) -> Playlist:
    data = body.read(MAX_LIST_BYTES + 1)
    if _is_compressed(body):
        try:
            data = zlib.decompressobj(_GZIP_WINDOW_BITS).decompress(data, MAX_LIST_BYTES + 1)
        except zlib.error:
            raise InputError("its list is compressed, and damaged; give the stream's own address") from None
    return parse_playlist(body.url, data)


def load_playlist(path: Path) -> Playlist:
    try:
        with path.open("rb") as file:
            return parse_playlist("", file.read(MAX_LIST_BYTES + 1))
    except OSError as error:
        raise InputError(f"its list cannot be read ({error.strerror}); check the path") from None


def parse_playlist(url: str, data: bytes) -> Playlist:
    if len(data) > MAX_LIST_BYTES:
        raise InputError(f"its list is over {MAX_LIST_MB} MB; give the stream's own address")
    lines = (line.strip() for line in _LINE_ENDS.split(decoded(data)))
    return Playlist(url, [line for line in lines if line])


def _is_compressed(body: Body) -> bool:
    return body.headers.get("Content-Encoding", "").lower() == "gzip"


def _xml_entries(text: str) -> list[str]:
    if asx_entries := _ASX_ENTRY.findall(text):
        return [entry.replace("&amp;", "&") for entry in asx_entries]
    try:
        locations = ElementTree.fromstring(text).iterfind(".//{*}track/{*}location")
    except ElementTree.ParseError, ValueError:
        raise InputError("its list is a web page, or XML that is not valid; give the stream's own address") from None
    return [location.text.strip() for location in locations if location.text]
