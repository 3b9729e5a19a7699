"""Many clips under one index, which says where in which of them a stream may be."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamscene.airings.clips import MOST_LANDMARKS_PER_S, Clip
from streamscene.airings.landmarks import FAN, HASHES, stream_hashes
from streamscene.airings.notes import Notes
from streamscene.airings.prints import FRAMES_PER_S, WORDS, Ints, Peaks, ones

SPACING_FRAMES = 100  # of nothing around each clip, so that a look at one never reaches another
_OPENING_FRAMES = 2 * FRAMES_PER_S
_BUDGET = 600_000
_OPENING_PER_S = 150
_LEAST_PER_S = 12
_MOST_PER_HASH = 24  # a pair that more clips have tells nothing


@dataclass(frozen=True, eq=False)
class Entry:
    """A clip's place in the index, whose frames are those of all clips, end to end."""

    name: str
    seconds: float
    first: int
    frames: int
    cells: int  # that are telling
    notes: Notes


class Index:
    def __init__(self, clips: Sequence[Clip]) -> None:
        self.entries: list[Entry] = []
        first = SPACING_FRAMES
        for clip in clips:
            self.entries.append(
                Entry(clip.name, clip.seconds, first, len(clip.bits), int(ones(clip.telling).sum()), clip.notes)
            )
            first += len(clip.bits) + SPACING_FRAMES
        self.frames = first
        self._firsts = [entry.first for entry in self.entries]
        self.bits = np.zeros((first, WORDS), np.uint64)
        self.telling = np.zeros((first, WORDS), np.uint64)
        for clip, entry in zip(clips, self.entries, strict=True):
            self.bits[entry.first : entry.first + entry.frames] = clip.bits
            self.telling[entry.first : entry.first + entry.frames] = clip.telling
        self.cells = ones(self.telling).astype(np.int16)
        self._enter_landmarks(clips)

    def _enter_landmarks(self, clips: Sequence[Clip]) -> None:
        per_s = int(np.clip(_BUDGET / sum(clip.seconds for clip in clips), _LEAST_PER_S, MOST_LANDMARKS_PER_S))
        opening_per_s = max(per_s, _OPENING_PER_S)
        keys = []
        for clip, entry in zip(clips, self.entries, strict=True):
            hashes, frames, ranks = clip.landmarks
            kept = ranks < np.where(frames < frames[0] + _OPENING_FRAMES, opening_per_s, per_s)
            keys.append(hashes[kept].astype(np.int64) << 32 | frames[kept] + entry.first)
        in_order = np.sort(np.concatenate(keys))
        self.least_votes = 2 if len(in_order) < 100_000 else 3
        counts = np.bincount(in_order >> 32, minlength=HASHES)
        self._frames = in_order.astype(np.int32)
        self._starts = (np.cumsum(counts) - counts).astype(np.int32)
        self._counts = np.minimum(counts, _MOST_PER_HASH).astype(np.uint8)

    def entry_before(self, frame: int) -> Entry:
        """The clip that the frames just before this one belong to."""
        return self.entries[max(bisect_left(self._firsts, frame) - 1, 0)]

    def votes(self, peaks: Peaks, marks: Ints, mark_bits: int) -> Ints:
        """For each pair that a clip has too: its frame in the index, shifted left, plus its later peak's mark."""
        hashes = stream_hashes(peaks).ravel()
        counts = self._counts.take(hashes)
        found = np.flatnonzero(counts != 0)
        counts = counts.take(found).astype(np.int64)
        pair_of_vote = np.repeat(np.arange(len(found)), counts)
        rows = (self._starts.take(hashes.take(found)) - np.cumsum(counts) + counts).take(pair_of_vote)
        rows += np.arange(len(rows))
        votes = self._frames.take(rows).astype(np.int64) << mark_bits
        votes += marks[FAN:].take(found // FAN).take(pair_of_vote)
        return votes
