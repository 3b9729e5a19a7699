"""Lists of addresses on the web: telling one from audio, fetching it, and the entries of .m3u and .pls."""

import codecs
import re
from http.client import HTTPResponse
from typing import NamedTuple

from streamscene.errors import InputError

MAX_LIST_MB = 4
MAX_LIST_BYTES = MAX_LIST_MB * 2**20
_CONTENT_TYPE_ENDINGS = ("mpegurl", "scpls", "pls+xml")
_BEGINNINGS = (b"#extm3u", b"[playlist]", b"http://", b"https://")
_HEAD_BYTES = 16  # enough for any of the beginnings, after a byte order mark
_PLS_ENTRY = re.compile(r"file\d+\s*=\s*(.+)", re.IGNORECASE)


class Playlist(NamedTuple):
    url: str  # where it was found after any redirects, which its entries are relative to
    lines: list[str]  # stripped, and none empty

    def entries(self) -> list[str]:
        """The addresses in a .pls or a plain .m3u, in order."""
        if self.lines and self.lines[0].lower() == "[playlist]":
            matches = (_PLS_ENTRY.match(line) for line in self.lines)
            return [found[1] for found in matches if found]
        return [line for line in self.lines if not line.startswith("#")]


def is_playlist(response: HTTPResponse) -> bool:
    """Servers often give a list the wrong type, so its first bytes count too. They are left unread."""
    head = response.peek(_HEAD_BYTES)[:_HEAD_BYTES].lstrip(codecs.BOM_UTF8 + b" \r\n").lower()
    return response.headers.get_content_type().endswith(_CONTENT_TYPE_ENDINGS) or head.startswith(_BEGINNINGS)


def read_playlist(response: HTTPResponse) -> Playlist:
    """Read the response to its end, and close it."""
    with response:
        body = response.read(MAX_LIST_BYTES + 1)
    if len(body) > MAX_LIST_BYTES:
        raise InputError(f"its list is over {MAX_LIST_MB} MB; give the stream's own address")
    lines = (line.strip() for line in body.decode("utf-8-sig", "replace").splitlines())
    return Playlist(response.url, [line for line in lines if line])
