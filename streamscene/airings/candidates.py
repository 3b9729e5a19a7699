"""From a stream's fingerprints to the few places in the index that are worth following."""

from typing import NamedTuple

import numpy as np

from streamscene.airings.heard import Heard
from streamscene.airings.index import Index
from streamscene.airings.landmarks import FAN, ranks_within
from streamscene.airings.prints import FRAMES_PER_HOP, Ints, Peaks, joined_peaks
from streamscene.features import Floats

_VOTING_HOPS = 4
_HOP_BITS = 8
MOST_HOPS = 2**_HOP_BITS - 2 * _VOTING_HOPS  # in one push
_TRIED_PER_HOP = 10  # those with the most votes,
_MANY_VOTES = 12  # and beyond them those with so many,
_MOST_PER_HOP = 100  # up to this
_LOOK_FRAMES = 3 * FRAMES_PER_HOP
_LOOK = np.arange(-_LOOK_FRAMES, 0, 2)  # neighbouring frames say much the same
_WORTH_FOLLOWING = 5.0  # deviations


class Candidate(NamedTuple):
    shift: int  # the stream's frame n may be the index's frame n + shift
    deviations: float


class Proposer:
    """Pairs of peaks vote for shifts, and the bits of the last 1.5 s are compared at the best of them."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._peaks = Peaks(np.zeros(FAN, np.int64), np.arange(FAN), np.zeros(FAN, np.float32))
        self._votes = np.zeros(0, np.int64)  # of the latest hops: a shift, and in the low bits a hop

    def push(self, peaks: Peaks, heard: Heard, first_hop: int, hops: int) -> dict[int, list[Candidate]]:
        """The candidates at the end of each of these hops, the best first."""
        shifts, own_hops = self._elected(self._cast(peaks, first_hop, hops))
        own_hops += first_hop
        deviations = self.deviations(heard, shifts, (own_hops + 1) * FRAMES_PER_HOP)
        good = np.flatnonzero(deviations >= _WORTH_FOLLOWING)
        candidates: dict[int, list[Candidate]] = {}
        for n in good[np.argsort(-deviations[good], kind="stable")].tolist():
            candidates.setdefault(int(own_hops[n]), []).append(Candidate(int(shifts[n]), float(deviations[n])))
        return candidates

    def deviations(self, heard: Heard, shifts: Ints, ends: Ints) -> Floats:
        """How far from chance the frames before each end agree with the index, at its shift."""
        frames = ends[:, None] + _LOOK
        places = frames + shifts[:, None]
        differing = heard.bits.take(frames - heard.first_of_bits, axis=0)
        differing ^= self._index.bits.take(places, axis=0, mode="clip")
        differing &= self._index.telling.take(places, axis=0, mode="clip")
        cells = self._index.cells.take(places, mode="clip").sum(axis=1)
        surplus = cells - 2 * np.bitwise_count(differing).sum(axis=(1, 2), dtype=np.int32)
        return surplus / np.sqrt(np.maximum(cells, 1))

    def _cast(self, peaks: Peaks, first_hop: int, hops: int) -> Ints:
        """The votes of these hops and of those just before, sorted. `first_hop` has the number _VOTING_HOPS."""
        peaks = joined_peaks([self._peaks, peaks])
        self._peaks = peaks.at(slice(-FAN, None))
        own_hops = peaks.frames // FRAMES_PER_HOP - first_hop + _VOTING_HOPS
        new = self._index.votes(peaks, own_hops - (peaks.frames << _HOP_BITS), _HOP_BITS)
        votes = np.concatenate([self._votes, new])
        self._votes = votes[(votes & (2**_HOP_BITS - 1)) > hops] - hops
        votes.sort()
        return votes

    def _elected(self, votes: Ints) -> tuple[Ints, Ints]:
        """Shifts and their hops, from 0: in each hop, those that the most have voted for lately."""
        others = self._index.least_votes - 1
        lasts = np.flatnonzero(votes[others:] - votes[:-others] < _VOTING_HOPS) + others
        keys = votes[lasts]
        counted = np.append(keys[1:] != keys[:-1], True)[: len(keys)] & ((keys & (2**_HOP_BITS - 1)) >= _VOTING_HOPS)
        lasts, keys = lasts[counted], keys[counted]
        counts = lasts + 1 - np.searchsorted(votes, keys - _VOTING_HOPS + 1)
        hops = (keys & (2**_HOP_BITS - 1)) - _VOTING_HOPS
        ranks = ranks_within(hops, np.lexsort((-counts, hops)))
        elected = ranks < np.where(counts >= _MANY_VOTES, _MOST_PER_HOP, _TRIED_PER_HOP)
        return keys[elected] >> _HOP_BITS, hops[elected]
