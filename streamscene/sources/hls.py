"""HLS (RFC 8216): following a list of segments as it grows, so that none is heard twice and none is lost unsaid.

All fetching goes through `Web`, which checks certificates and keeps logins in place.
"""

import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, cast

from streamscene.audio.pieces import Lost
from streamscene.errors import InputError
from streamscene.net.body import Body
from streamscene.net.http import WRONG_PATH, Web
from streamscene.sources.base import Pieces, Source
from streamscene.sources.chunks import decode_chunks
from streamscene.sources.hls_lists import Listing, Segment, parse_segments
from streamscene.sources.hls_parts import Fetcher
from streamscene.sources.playlist import read_playlist

SEGMENT_MISSING = "an HLS segment was missing"
_LIVE_SEGMENTS = 3  # how far from a live list's end to start (section 6.3.3)
_MIN_RELOAD_S = 0.5
_POLL_S = 0.25  # how often a wait looks whether the connection has been given up
_MAX_FAILURES_IN_A_ROW = 3  # of segments, or of reloads; then it is time to tune in afresh


@dataclass
class Position:
    """How far a stream has been heard. It outlives a connection."""

    next_number: int | None = None  # None until a segment has been dealt with
    failed_number: int | None = None  # of the segment that ended the last connection


class Break(NamedTuple):
    """What follows needs a decoder of its own."""

    lost_s: float = 0.0


def decode_segments(items: Iterator[bytes | Break], source: Source) -> Pieces:
    """The audio of each run of bytes between breaks."""
    for is_break, run in groupby(items, key=lambda item: isinstance(item, Break)):
        if is_break:
            for each in cast(Iterator[Break], run):
                if each.lost_s:
                    yield Lost(each.lost_s, SEGMENT_MISSING)
        else:
            yield from decode_chunks(cast(Iterator[bytes], run), source, raw=None)
        if source.abandoned:
            return


def reload_wait_s(listing: Listing, *, changed: bool) -> float:
    """The target duration, or half of it if the list brought nothing new (section 6.3.4)."""
    longest_s = max((segment.length_s for segment in listing.segments), default=0.0)
    wait_s = listing.target_s or longest_s
    if longest_s:
        wait_s = min(wait_s, 2 * longest_s)  # or an overstated target would let segments slip by
    return max(_MIN_RELOAD_S, wait_s if changed else wait_s / 2)


class Follower:
    """One connection to the list at `url`, which has just been read as `listing`."""

    def __init__(self, web: Web, url: str, listing: Listing, position: Position, source: Source) -> None:
        self._web = web
        self._url = url
        self._listing = listing
        self._position = position
        self._source = source
        self._fetcher = Fetcher(web, source)
        self._waiting = deque(_first_segments(listing, position.next_number))  # a reload adds only what follows on
        self._reload_at = time.monotonic() + reload_wait_s(listing, changed=True)
        self._failed_reloads = 0

    @property
    def ended(self) -> bool:
        return self._listing.ended

    def items(self) -> Generator[bytes | Break]:
        """The segments' bytes, for as long as the list grows."""
        previous = None  # the segment that the decoder had last
        failures: list[InputError] = []  # since then
        while segment := self._next_segment():
            try:
                yield from self._segment_items(segment, previous)
            except InputError as error:
                failures.append(error)
                if len(failures) > _MAX_FAILURES_IN_A_ROW or not self._can_pass_over(segment, error):
                    self._position.failed_number = segment.number
                    raise
                yield Break(segment.length_s)
                previous = None
            else:
                failures.clear()
                previous = None if segment.absent else segment
            self._position.next_number = segment.number + 1
        if self.ended and failures and len(failures) == len(self._listing.segments):  # nothing at all was heard
            self._position.next_number = None
            raise failures[-1]

    def _segment_items(self, segment: Segment, previous: Segment | None) -> Generator[bytes | Break]:
        if segment.absent:
            yield Break(segment.length_s)
            return
        header: list[bytes] = []
        if previous is None or segment.discontinuity or segment.header != previous.header:
            yield Break()
            if segment.header:
                header = list(self._fetcher.fetch(segment.header))
        for chunk in self._fetcher.fetch(segment.body):
            self._position.next_number = segment.number + 1  # once begun, it is never begun again
            while header:  # it is held back until now, since a decoder fails on a header with nothing after it
                yield header.pop(0)
            yield chunk

    def _can_pass_over(self, segment: Segment, error: InputError) -> bool:
        """Other failures may be an outage or an expired address, and are worth tuning in afresh for, once."""
        if self._position.next_number == segment.number + 1:  # part of it was heard, so the loss is not known
            return False
        return str(error) == WRONG_PATH or self._position.failed_number == segment.number

    def _next_segment(self) -> Segment | None:
        """None at the list's end, or when the connection is given up."""
        while not (self._source.abandoned or self._source.stop.is_set()):
            if not self.ended and time.monotonic() >= self._reload_at:
                self._reload()
            if self._waiting:
                return self._waiting.popleft()
            if self.ended:
                break
            self._source.stop.wait(min(_POLL_S, self._reload_at - time.monotonic()))
        return None

    def _reload(self) -> None:
        began_at = time.monotonic()
        try:
            with closing(Body(self._web.open(self._url))) as body:
                listing = parse_segments(read_playlist(body))
        except InputError:
            self._failed_reloads += 1
            if self._failed_reloads >= _MAX_FAILURES_IN_A_ROW and not self._waiting:
                raise
            new = []
        else:
            self._failed_reloads = 0
            new = self._new_segments(listing)
            self._listing = listing
        self._waiting += new
        self._reload_at = began_at + reload_wait_s(self._listing, changed=bool(new))

    def _new_segments(self, listing: Listing) -> list[Segment]:
        next_number = self._waiting[-1].number + 1 if self._waiting else self._position.next_number
        if next_number is None or not listing.segments:
            return _first_segments(listing, None)
        if next_number < listing.segments[0].number or _has_started_again(listing, next_number):
            if self._waiting:  # those are played first, and by then a stale copy may have been replaced
                return []
            raise InputError("its playlist has skipped or started again")
        return [segment for segment in listing.segments if segment.number >= next_number]


def _first_segments(listing: Listing, next_number: int | None) -> list[Segment]:
    """Where a connection begins: at the start of a finished list or near the end of a live one, less what was heard."""
    segments = listing.segments if listing.ended else listing.segments[-_LIVE_SEGMENTS:]
    if next_number is None or not segments or _has_started_again(listing, next_number):
        return segments
    return [segment for segment in segments if segment.number >= next_number]


def _has_started_again(listing: Listing, next_number: int) -> bool:
    """A cache may serve a list that is a little older than the last one, and that is no new start."""
    return next_number > listing.segments[-1].number + _LIVE_SEGMENTS
