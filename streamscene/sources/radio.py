"""Tuning in over HTTP: from an address or a list on disk, through any lists, to a stream or to HLS segments.

FFmpeg could fetch these, but it hides title changes and does not verify HLS segments' certificates.
"""

from collections import deque
from contextlib import closing
from pathlib import Path

from streamscene.audio.pieces import Audio, Titled, length_s
from streamscene.audio.tracks import ANY_TRACK
from streamscene.errors import HopelessInputError, InputError, StreamsceneError
from streamscene.net.address import Address, parse_address
from streamscene.net.body import Body
from streamscene.net.http import Web
from streamscene.sources import hls, hls_lists, icecast
from streamscene.sources.base import Pieces, Source
from streamscene.sources.chunks import decode_chunks
from streamscene.sources.playlist import Playlist, is_playlist, load_playlist, read_playlist

MAX_LIST_DEPTH = 4
_MAX_FAILED_ENTRIES = 16  # in one connection, across all its lists; the next connection tries others first
_MAX_REMEMBERED_ENTRIES = 1024  # beyond these, the oldest is forgotten
_MAX_WAITING_TITLES = 16  # beyond these, the oldest is dropped
_NO_STREAM = "its list names no stream; check the address"


class Radio(Source):
    buffered = True

    def __init__(self, start: Address | Path, ca_file: str | None, raw: str | None) -> None:
        super().__init__()
        self._start = start
        self._ca_file = ca_file
        self._raw = raw
        # What outlives a connection, so that the next one repeats no audio and does not wait for the same dead entries.
        self._failed_entries: deque[str] = deque(maxlen=_MAX_REMEMBERED_ENTRIES)
        self._finished_entries: deque[str] = deque(maxlen=_MAX_REMEMBERED_ENTRIES)
        self._hls_position = hls.Position()
        self._file_heard_s = 0.0
        self._failures_left = _MAX_FAILED_ENTRIES

    def pieces(self) -> Pieces:
        self.finite = False
        self._failures_left = _MAX_FAILED_ENTRIES
        if isinstance(self._start, Path):
            yield from self._play_list(Web(None, self._ca_file, cookies=True), _saved_list(self._start), depth=0)
        else:
            yield from self._play(Web(self._start, self._ca_file, cookies=True), self._start.url(), depth=0)

    def _play(self, web: Web, url: str, depth: int) -> Pieces:
        """The audio at an address that `depth` lists have led to. Afterwards `finite` says whether it is all heard."""
        if depth > MAX_LIST_DEPTH:
            raise InputError(f"its lists lead to more lists, over {MAX_LIST_DEPTH} deep; give the stream's own address")
        self.finite = False
        with closing(Body(web.open(url, icecast.ASK_FOR_TITLES))) as body:
            if not is_playlist(body):
                yield from self._play_stream(body) if icecast.is_live(body) else self._play_file(body)
                return
            playlist = read_playlist(body)
        yield from self._play_list(web, playlist, depth)

    def _play_stream(self, body: Body) -> Pieces:
        titles: deque[str] = deque(maxlen=_MAX_WAITING_TITLES)  # filled as the chunks are read
        with closing(decode_chunks(icecast.chunks(body, titles.append), self, self._raw)) as pieces:
            for piece in pieces:
                while titles:
                    yield Titled(titles.popleft())
                yield piece

    def _play_file(self, body: Body) -> Pieces:
        with closing(self._unheard(body)) as pieces:
            yield from self.paced(pieces)
        if not self.abandoned:
            self.finite = True
            self._file_heard_s = 0.0

    def _unheard(self, body: Body) -> Pieces:
        """A file's audio from where the last connection broke off."""
        position_s = 0.0
        with closing(self._play_stream(body)) as pieces:
            for piece in pieces:
                position_s += length_s(piece)
                if position_s > self._file_heard_s or isinstance(piece, Titled):
                    yield piece
                    self._file_heard_s = max(position_s, self._file_heard_s)

    def _play_list(self, web: Web, playlist: Playlist, depth: int) -> Pieces:
        if hls_lists.lists_segments(playlist):
            yield from self._play_segments(web, playlist)
        elif hls_lists.lists_variants(playlist):
            yield from self._play_master(web, playlist, depth)
        else:
            yield from self._play_entries(web, playlist, playlist.entries(), depth, only_one=False)

    def _play_master(self, web: Web, playlist: Playlist, depth: int) -> Pieces:
        """Where a master list offers sounds, they are the tracks. Otherwise those are inside its variants."""
        track = self.track
        entries = hls_lists.variants(playlist)
        if offered := hls_lists.renditions(playlist):
            languages = [sound.language for sound in offered]
            if track.wanted is None:
                chosen = next((n for n, sound in enumerate(offered) if sound.addresses[:1] == entries[:1]), 0)
                track.note_skipped(languages, chosen)
            else:
                entries = offered[track.fitting(languages)[0]].addresses
            self.track = ANY_TRACK
        try:
            yield from self._play_entries(web, playlist, entries, depth, only_one=True)
        finally:
            self.track = track

    def _play_segments(self, web: Web, playlist: Playlist) -> Pieces:
        follower = hls.Follower(web, playlist.url, hls_lists.parse_segments(playlist), self._hls_position, self)
        with closing(follower.items()) as items, closing(hls.decode_segments(items, self)) as pieces:
            yield from self.paced(pieces)
        if follower.ended and not self.abandoned:
            self.finite = True
            self._hls_position = hls.Position()

    def _play_entries(self, web: Web, playlist: Playlist, entries: list[str], depth: int, *, only_one: bool) -> Pieces:
        """As a player does: an entry that fails gives way to the next, and so does a file that ends."""
        failure: InputError | None = InputError(_NO_STREAM)
        finished = set(self._finished_entries)
        for entry in sorted((entry for entry in entries if entry not in finished), key=self._failed_entries.count):
            heard = False
            try:
                with closing(self._play(web, _entry_url(playlist, entry), depth + 1)) as pieces:
                    for piece in pieces:
                        heard = heard or isinstance(piece, Audio)
                        yield piece
                if not heard and not self.finite:
                    raise InputError("it sent no audio; check the address")
            except InputError as error:
                if heard:
                    raise
                self._failed_entries.append(entry)
                self._failures_left -= 1
                if self._failures_left <= 0 or self.abandoned:
                    raise
                failure = error
            else:
                if only_one or not self.finite:
                    return
                self._finished_entries.append(entry)
                failure = None
        if failure:
            raise failure


def _saved_list(path: Path) -> Playlist:
    """A list on disk. Trying again will not mend what is wrong with the list itself."""
    try:
        playlist = load_playlist(path)
        if not any(entry.lower().startswith(("http://", "https://")) for entry in _all_addresses(playlist)):
            raise InputError("it names no http or https address; give the stream's own address, or each file")
    except InputError as error:
        raise HopelessInputError(f"{path}: {error}") from None
    return playlist


def _all_addresses(playlist: Playlist) -> list[str]:
    return hls_lists.variants(playlist) if hls_lists.lists_variants(playlist) else playlist.entries()


def _entry_url(playlist: Playlist, entry: str) -> str:
    """A list on disk may have been typed, so its addresses are read as those on the command line are."""
    if playlist.url:
        return playlist.resolved(entry)
    try:
        return parse_address(entry).url(login=True)
    except StreamsceneError as error:
        raise InputError(f"in its list, {error}") from None
