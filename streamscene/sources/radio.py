"""Tuning in over HTTP: from an address, through any lists, to a stream or to HLS segments.

FFmpeg could fetch these, but it hides title changes and does not verify HLS segments' certificates.
"""

from collections import deque
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPResponse
from urllib.parse import urljoin

from streamscene.audio.pieces import Titled
from streamscene.errors import InputError
from streamscene.net import http
from streamscene.net.address import Address
from streamscene.sources import hls, icecast
from streamscene.sources.base import Pieces, Source
from streamscene.sources.chunks import decode_chunks
from streamscene.sources.playlist import Playlist, is_playlist, read_playlist

MAX_LIST_DEPTH = 4
_MAX_ENTRIES_TRIED = 4  # of the first list; of the lists below it only one each, or the tries would multiply
_MAX_WAITING_TITLES = 16  # beyond these, the oldest is dropped


@dataclass(frozen=True)
class _Programme:
    chunks: Generator[bytes]
    finite: bool  # it will end, and is not to be fetched again
    ahead: bool  # it arrives faster than it plays
    titles: deque[str] = field(default_factory=deque)  # filled as the chunks are read


class Radio(Source):
    def __init__(self, address: Address, ca_file: str | None, raw: str | None) -> None:
        super().__init__()
        self._address = address
        self._web = http.Web(address, ca_file)
        self._raw = raw

    def pieces(self) -> Pieces:
        self.finite = False
        try:
            programme = self._tune_in(self._address.url(), depth=0)
        except http.NETWORK_ERRORS as error:
            raise InputError(http.reason_for(error)) from None
        self.finite = programme.finite
        with closing(programme.chunks), closing(decode_chunks(programme.chunks, self, self._raw)) as decoded:
            pieces = self.paced(decoded) if programme.ahead else decoded
            for piece in pieces:
                while programme.titles:
                    yield Titled(programme.titles.popleft())
                yield piece

    def _tune_in(self, url: str, depth: int) -> _Programme:
        """Follow an address to its audio. `depth` lists have led to it."""
        if depth > MAX_LIST_DEPTH:
            raise InputError(f"its lists lead to more lists, over {MAX_LIST_DEPTH} deep; give the stream's own address")
        response = self._web.open(url, icecast.ASK_FOR_TITLES)
        if not is_playlist(response):
            return _stream(response)
        playlist = read_playlist(response)
        if not hls.lists_segments(playlist):
            return self._first_that_answers(playlist, depth)
        listing = hls.parse_segments(playlist)
        chunks = hls.chunks(self._web, playlist.url, listing, self.stop)
        return _Programme(chunks, finite=listing.ended, ahead=True)

    def _first_that_answers(self, playlist: Playlist, depth: int) -> _Programme:
        entries = hls.variants(playlist) if hls.lists_variants(playlist) else playlist.entries()
        tries = _MAX_ENTRIES_TRIED if depth == 0 else 1
        failure = InputError("its list names no stream; check the address")
        for entry in entries[:tries]:
            try:
                return self._tune_in(urljoin(playlist.url, entry), depth + 1)
            except InputError as error:
                failure = error
        raise failure


def _stream(response: HTTPResponse) -> _Programme:
    titles: deque[str] = deque(maxlen=_MAX_WAITING_TITLES)
    is_file = not icecast.is_live(response)
    return _Programme(icecast.chunks(response, titles.append), finite=is_file, ahead=is_file, titles=titles)
