"""Watching one run of audio for the clips of an index."""

import math
from dataclasses import dataclass, field

import numpy as np

from streamscene.airings.candidates import MOST_HOPS, Candidate, Proposer
from streamscene.airings.heard import KEPT_FRAMES, Heard
from streamscene.airings.index import Entry, Index
from streamscene.airings.prints import (
    FRAMES_PER_HOP,
    FRAMES_PER_S,
    LAG_FRAMES,
    Fingerprinter,
    Prints,
    seconds,
)
from streamscene.airings.tracks import Stretch, Track
from streamscene.events import Match, MatchStart
from streamscene.features import Floats

_DRIFT_FRAMES = 2  # shifts that lie this near are one airing, whose clock drifts
_MOST_TRACKS = 6  # for one clip. Music that loops fits at many shifts.
_SAME_START_FRAMES = FRAMES_PER_S // 2
_OVERLAP_FRAMES = FRAMES_PER_S  # an airing may begin so long before the last one of its clip has faded
_WHOLE_BONUS = 1.25  # where a loop fits as well as the clip's own start, it is the start


@dataclass
class _Watch:
    """The guesses about one clip. At most one of them has been announced."""

    tracks: list[Track] = field(default_factory=list)
    airing: Track | None = None


class Matcher:
    """Every decision falls at the end of a hop, so the size of a push changes nothing."""

    def __init__(self, index: Index, stream: str, start_s: float) -> None:
        self._index = index
        self._stream = stream
        self._start_s = start_s
        self._end_s = math.inf
        self._fingerprinter = Fingerprinter()
        self._proposer = Proposer(index)
        self._heard = Heard()
        self._now = 0
        self._watches: dict[Entry, _Watch] = {}
        self._reported_until: dict[Entry, int] = {}

    def push(self, hops: Floats) -> list[tuple[int, MatchStart | Match]]:
        """The events that the hops (n, 8000) settle, each with the number of its hop in the run."""
        decided = []
        for first in range(0, len(hops), MOST_HOPS):
            decided += self._take(self._fingerprinter.push(hops[first : first + MOST_HOPS]))
        return decided

    def finish(self, tail: Floats, end_s: float) -> list[MatchStart | Match]:
        self._end_s = end_s
        events = [event for _, event in self._take(self._fingerprinter.finish(tail))]
        for watch in self._watches.values():
            while watch.airing:
                events += self._close(watch, watch.airing)
        return events

    def _take(self, prints: Prints) -> list[tuple[int, MatchStart | Match]]:
        self._heard.add(prints)
        first_hop = self._now // FRAMES_PER_HOP
        hops = len(prints.bits) // FRAMES_PER_HOP
        candidates = self._proposer.push(prints.peaks, self._heard, first_hop, hops)
        decided = []
        for hop in range(first_hop, first_hop + hops):
            self._now += FRAMES_PER_HOP
            self._follow(candidates.get(hop, []))
            for entry, watch in list(self._watches.items()):
                decided += [(hop, event) for event in self._step(watch)]
                if not watch.tracks:
                    del self._watches[entry]
        return decided

    def _follow(self, candidates: list[Candidate]) -> None:
        settled: set[int] = set()  # shifts near a better candidate's
        for shift, deviations in candidates:
            if shift in settled:
                continue
            settled.update(range(shift - _DRIFT_FRAMES, shift + _DRIFT_FRAMES + 1))
            entry = self._index.entry_before(self._now + shift)
            watch = self._watches.setdefault(entry, _Watch())
            near = next((track for track in watch.tracks if abs(track.shift - shift) <= _DRIFT_FRAMES), None)
            if near is None:
                if len(watch.tracks) < _MOST_TRACKS:
                    self._open(watch, entry, shift)
            elif near.shift != shift and deviations > self._deviations(near.shift):
                if near is watch.airing:
                    near.shift = shift
                else:
                    watch.tracks.remove(near)
                    self._open(watch, entry, shift)

    def _deviations(self, shift: int) -> float:
        return float(self._proposer.deviations(self._heard, np.array([shift]), np.array([self._now]))[0])

    def _open(self, watch: _Watch, entry: Entry, shift: int) -> None:
        since = self._reported_until.get(entry, LAG_FRAMES)
        if since - _OVERLAP_FRAMES <= entry.first - shift and entry.frames > 2 * _OVERLAP_FRAMES:
            since = LAG_FRAMES
        since = max(since, self._now - KEPT_FRAMES)
        track = Track(self._index, self._heard, entry, shift, since)
        if since < min(track.end, self._now):
            watch.tracks.append(track)

    def _step(self, watch: _Watch) -> list[MatchStart | Match]:
        for track in watch.tracks:
            track.advance(self._now)
        events: list[MatchStart | Match] = []
        if watch.airing is None:
            events += self._announce(watch)
        if watch.airing and watch.airing.is_over(self._now):
            events += self._close(watch, watch.airing)
        watch.tracks = [track for track in watch.tracks if track is watch.airing or not track.is_over(self._now)]
        return events

    def _announce(self, watch: _Watch) -> list[MatchStart]:
        sure = {track: stretch for track in watch.tracks if track.is_sure(stretch := track.stretch(), self._now)}
        if not sure:
            return []
        track = watch.airing = max(sure, key=lambda track: _merit(sure[track]))
        match = self._match(track, sure[track])
        return [MatchStart(match.stream, match.clip, match.start_s, match.confidence, match.clip_start_s)]

    def _close(self, watch: _Watch, airing: Track) -> list[Match]:
        """Report the airing, unless another guess tells of the same one better. That one then takes its place."""
        own = airing.stretch()
        watch.tracks.remove(airing)
        rivals = {track: track.stretch() for track in watch.tracks}
        better = [
            track
            for track, stretch in rivals.items()
            if stretch.start <= own.start + _SAME_START_FRAMES and _merit(stretch) > _merit(own)
        ]
        if better:
            watch.airing = max(better, key=lambda track: _merit(rivals[track]))
            return self._close(watch, watch.airing) if watch.airing.is_over(self._now) else []
        self._reported_until[airing.entry] = own.end
        watch.airing = None
        watch.tracks = []
        for track in rivals:  # they start anew, without the sound that has been reported
            self._open(watch, track.entry, track.shift)
        for track in watch.tracks:
            track.advance(self._now)
        return [self._match(airing, own)]

    def _match(self, track: Track, stretch: Stretch) -> Match:
        entry = track.entry
        clip_start_s = (stretch.start - track.zero) / FRAMES_PER_S
        clip_end_s = entry.seconds - (track.end - stretch.end) / FRAMES_PER_S
        end_s = seconds(track.end - entry.frames) + clip_end_s
        return Match(
            stream=self._stream,
            clip=entry.name,
            start_s=round(self._start_s + max(seconds(stretch.start), 0), 3),
            end_s=round(min(self._start_s + end_s, self._end_s), 3),
            confidence=round(stretch.agreement, 3),
            partial=stretch.cut_at_start or stretch.cut_at_end,
            clip_start_s=round(clip_start_s, 3),
            clip_end_s=round(clip_end_s, 3),
        )


def _merit(stretch: Stretch) -> float:
    return stretch.gain if stretch.cut_at_start else _WHOLE_BONUS * stretch.gain
