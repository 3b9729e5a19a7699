"""Where a sound may have aired before. Sorting stands in for comparing each moment with every other."""

from typing import NamedTuple

import numpy as np

from streamscene.airings.prints import FRAMES_PER_S, Ints

_TRIPLES = ((1, 2), (2, 3), (1, 3), (2, 4))  # of the peaks that follow one, which two make a hash with it
_LEAST_LAG_FRAMES = 2 * FRAMES_PER_S
_VOTES_APART_FRAMES = 4 * FRAMES_PER_S  # at most, within one seed
_LEAST_VOTES = 3
_PARTS = 16  # hashes are sorted a share at a time, to save memory


class Seed(NamedTuple):
    """From `start` to `end`, peaks lie as they did `lag` frames before."""

    lag: int
    start: int
    end: int


def seeds(frames: Ints, bins: Ints) -> list[Seed]:
    """From all peaks, in order of time. Those with the most votes come first."""
    votes = np.concatenate([_votes(frames, bins, part) for part in range(_PARTS)])
    votes.sort()
    firsts = np.flatnonzero(np.diff(votes, prepend=-_VOTES_APART_FRAMES - 1) > _VOTES_APART_FRAMES)
    counts = np.diff(firsts, append=len(votes))
    firsts, counts = firsts[counts >= _LEAST_VOTES], counts[counts >= _LEAST_VOTES]
    order = np.argsort(-counts, kind="stable")
    first_votes, last_votes = votes[firsts[order]].tolist(), votes[(firsts + counts - 1)[order]].tolist()
    return [Seed(a >> 32, a % 2**32, b % 2**32 + 1) for a, b in zip(first_votes, last_votes, strict=True)]


def _votes(frames: Ints, bins: Ints, part: int) -> Ints:
    """Each triple votes for the lag to its last airing alone, or a thousand airings would make half a million pairs.

    A vote is its lag in the high 32 bits, and its frame in the low.
    """
    anchors = np.flatnonzero(bins[: -_TRIPLES[-1][-1]] % _PARTS == part)
    keys = np.concatenate([_keys(frames, bins, anchors, *triple) for triple in _TRIPLES])
    keys.sort()
    lags = np.diff(keys)
    again = (lags < 2**31) & (lags >= _LEAST_LAG_FRAMES)
    return lags[again] << 32 | keys[1:][again] % 2**32


def _keys(frames: Ints, bins: Ints, anchors: Ints, second: int, third: int) -> Ints:
    """A hash of 31 bits, and then the anchor's frame."""
    own_frames = frames[anchors].astype(np.int64)
    hashes = bins[anchors].astype(np.int64) // _PARTS
    for step in (second, third):
        hashes = hashes << 8 | bins[anchors + step]
        hashes = hashes << 5 | np.minimum(frames[anchors + step] - own_frames, 31)
    return hashes << 32 | own_frames
