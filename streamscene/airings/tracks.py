"""One guess that a clip is airing: it began at this frame of the stream. Evidence for it gathers as time passes."""

from typing import NamedTuple

import numpy as np

from streamscene.airings.evidence import LEAST_AGREEMENT, Evidence, compared
from streamscene.airings.heard import KEPT_CELL_FRAMES, Heard
from streamscene.airings.index import Entry, Index
from streamscene.airings.notes import missing_share
from streamscene.airings.prints import FRAMES_PER_S

_SURE_FROM_START = 8.5  # deviations. A part may lie anywhere in a clip, so chance has more tries at it.
_SURE_OF_PART = 13.0
_SHORTEST_PART_SHARE = 0.4  # of its clip, within these bounds:
_SHORTEST_PART_FRAMES = (0.8 * FRAMES_PER_S, 1.4 * FRAMES_PER_S)
_LEAST_CUT_FRAMES = 8
_CLEAN_AGREEMENT = 0.5
_MISSING_BY_DEVIATIONS = (_SURE_FROM_START, 20.0)  # the surer the bits, the more of the notes may be missing
_MISSING_ALLOWED = (0.02, 0.08)
_MISSING_IN_OTHER_SOUND = 0.2
_CHECKED_FRAMES = FRAMES_PER_S


class _Patience(NamedTuple):
    """How many seconds of a clip may go unheard."""

    at_edge_s: float  # before it counts as cut
    within_s: float  # before it counts as over


_WHEN_CLEAN = _Patience(at_edge_s=0.2, within_s=1.5)
_WHEN_COVERED = _Patience(at_edge_s=0.6, within_s=6.0)  # a voice can drown it for a while


class Stretch(NamedTuple):
    """What has aired of a clip, in the stream's frames. An edge that is not cut is the clip's own."""

    start: int
    end: int
    cut_at_start: bool
    cut_at_end: bool
    agreement: float
    gain: float
    deviations: float


class Track:
    def __init__(self, index: Index, heard: Heard, entry: Entry, shift: int, since: int) -> None:
        """The stream's frame n is the index's frame n + shift. Frames before `since` are not to be looked at."""
        self.entry = entry
        self.shift = shift
        self.zero = entry.first - shift  # the stream's frame at which the clip began, or would have
        self._index = index
        self._heard = heard
        self._first = self._now = max(self.zero, since)
        self._parts: list[Evidence] = []
        self._behind = 0.0  # what has been lost since the clip was last heard
        self._cells_per_s = entry.cells / entry.seconds

    @property
    def end(self) -> int:
        """The stream's frame at which the clip will be over."""
        return self.entry.first + self.entry.frames - self.shift

    def advance(self, now: int) -> None:
        now = min(now, self.end)
        if now <= self._now:
            return
        own = slice(self._now + self.shift, now + self.shift)
        evidence = compared(self._heard.bits_between(self._now, now), self._index.bits[own], self._index.telling[own])
        if self._parts:
            if self._is_other_sound(evidence, now):
                evidence.surplus[:] = 0
            totals = np.cumsum(evidence.gains())
            self._behind = max(self._behind, totals.max()) - totals[-1]
        self._parts.append(evidence)
        self._now = now

    def is_over(self, now: int) -> bool:
        if now >= self.end:
            return True
        if self._behind < self._loss(_WHEN_CLEAN.within_s):
            return False
        evidence = self._evidence()
        return self._behind >= self._loss(_patience(evidence.between(*evidence.best_stretch())).within_s)

    def stretch(self) -> Stretch:
        evidence = self._evidence()
        rough_start, rough_end = evidence.best_stretch()
        start, end = evidence.sharpened(rough_start, rough_end)
        core = evidence.between(start, end)
        allowed = self._loss(_patience(core).at_edge_s)
        gains = evidence.gains()
        lost_before = self._unseen_loss(self.zero, self._first) - float(gains[:rough_start].sum())
        lost_after = self._unseen_loss(self._now, self.end) - float(gains[rough_end:].sum())
        cut_at_start = lost_before > allowed and self._first + start - self.zero > _LEAST_CUT_FRAMES
        cut_at_end = lost_after > allowed and self.end - self._first - end > _LEAST_CUT_FRAMES
        aired = evidence.between(start if cut_at_start else 0, end if cut_at_end else len(gains))
        return Stretch(
            start=self._first + start if cut_at_start else self.zero,
            end=self._first + end if cut_at_end else self.end,
            cut_at_start=cut_at_start,
            cut_at_end=cut_at_end,
            agreement=aired.agreement,
            gain=float(gains[rough_start:rough_end].sum()),
            deviations=aired.deviations,
        )

    def is_sure(self, stretch: Stretch, now: int) -> bool:
        if stretch.deviations < (_SURE_OF_PART if stretch.cut_at_start else _SURE_FROM_START):
            return False
        end = min(stretch.end, now)
        is_whole = not stretch.cut_at_start and not stretch.cut_at_end
        if not is_whole and end - stretch.start < np.clip(
            _SHORTEST_PART_SHARE * self.entry.frames, *_SHORTEST_PART_FRAMES
        ):
            return False
        start = max(stretch.start, self._first, now - KEPT_CELL_FRAMES + 1)
        allowed = float(np.interp(stretch.deviations, _MISSING_BY_DEVIATIONS, _MISSING_ALLOWED))
        return start < end and self._missing_share(start, end) <= allowed

    def _is_other_sound(self, latest: Evidence, now: int) -> bool:
        """Whether the latest frames only share a layer with the clip."""
        if latest.agreement >= _CLEAN_AGREEMENT:
            return False
        return self._missing_share(now - _CHECKED_FRAMES, now) > _MISSING_IN_OTHER_SOUND

    def _missing_share(self, start: int, end: int) -> float:
        """The last frame is left out: its neighbour may not have been heard yet."""
        zero = self.entry.first - self.shift
        notes = self.entry.notes.between(start - zero, end - 1 - zero)
        return missing_share(notes, self._heard.cells, zero - self._heard.first_of_cells)

    def _evidence(self) -> Evidence:
        if len(self._parts) > 1:
            self._parts = [Evidence(*map(np.concatenate, zip(*self._parts, strict=True)))]
        return self._parts[0]

    def _loss(self, seconds: float) -> float:
        """What so long a stretch of the clip loses against unrelated sound."""
        return LEAST_AGREEMENT * self._cells_per_s * seconds

    def _unseen_loss(self, start: int, end: int) -> float:
        return LEAST_AGREEMENT * int(self._index.cells[max(start + self.shift, 0) : end + self.shift].sum())


def _patience(heard: Evidence) -> _Patience:
    return _WHEN_CLEAN if heard.agreement >= _CLEAN_AGREEMENT else _WHEN_COVERED
