"""Telling from a track's timestamps where audio is missing, and where its clock was only set."""

import time
from enum import Enum, auto
from typing import NamedTuple

import av

MIN_JUMP_S = 0.15  # timestamps may jitter by less than this without any audio being lost
MAX_HOLE_S = 12 * 3600.0  # MPEG's clock wraps after 26.5 h, so a longer step forward is a step back
_MAX_LAG_S = 1.0  # timestamps that fall further behind the samples were set back
_MAX_SPLICE_S = 10.0  # a longer jump from one link to the next is the new link's own clock
_MAX_UNPROVEN_S = 60.0  # a stream's jump up to this is believed, since buffers upstream can hide the wait
_MAX_PIPED_S = 1800.0  # and up to this if it comes far faster than it plays, as a recording in a pipe does
_PIPED_SPEED = 4.0
_ARRIVAL_SLACK_S = 2.0
_LIVE_DRIFT = 0.05  # by this share a live sender's clock may run apart from its samples
_FIRST_PAGE_S = 1.5
_PROOF_S = 1.0  # of audio after a jump in a recording; a damaged timestamp is back in line before then

MISSING = "packets were damaged or missing"
LATE = "the audio starts after the picture"


class Arrival(Enum):
    """How audio reaches us, which decides what can prove a hole."""

    RECORDED = auto()  # from a file: there are only the timestamps
    BUFFERED = auto()  # from the web or a pipe, at any speed
    REAL_TIME = auto()  # from a camera: a hole takes as long as it lasts


class Hole(NamedTuple):
    seconds: float
    reason: str
    before: av.AudioFrame


Step = av.AudioFrame | Hole


class Clock:
    """Takes frames, and gives them back with the holes between them."""

    def __init__(self, arrival: Arrival) -> None:
        self._arrival = arrival
        self._drift = 0.0 if arrival is Arrival.RECORDED else _LIVE_DRIFT
        self._due_s: float | None = None  # the timestamp that the next frame should have, once one has been seen
        self._set_back_s = 0.0  # the clock's last step back, which a damaged timestamp soon undoes
        self._set_back_until_s = 0.0
        self._settled_at_s = 0.0
        self._spliced = False
        self._held: list[av.AudioFrame] = []  # since a jump that is yet to be proved: _PROOF_S at most
        self._jump_s = 0.0
        self._proved_at_s = 0.0
        self._played_s = 0.0  # frames and holes so far
        self._stamped_at_s = 0.0  # what had been played at the last timestamp
        self._began_at = time.monotonic()
        self._most_ahead_s = 0.0  # of what was played over the time that has passed
        self.skipped_s = 0.0  # in damaged packets since the last frame

    @property
    def end_s(self) -> float:
        """The timestamp that has been reached."""
        return self._due_s or 0.0

    def start_at(self, origin_s: float) -> None:
        """Time counts from this timestamp, even if the audio starts later."""
        self._due_s = origin_s

    def splice(self) -> None:
        """The next frame may go on by the same clock, or bring its own."""
        self._spliced = True

    def run_on(self) -> None:
        """The next frame goes on by the same clock, as after a link that has only the picture."""
        self._spliced = False

    def restart(self) -> None:
        """An Ogg link brings its own clock, which may show only after its first page."""
        self._due_s = None
        self._settled_at_s = self._played_s + _FIRST_PAGE_S

    def skip(self, damaged_s: float) -> None:
        if self._played_s:  # a stream that is joined in mid-packet has lost nothing
            self.skipped_s += damaged_s

    def take(self, frame: av.AudioFrame, stamp_s: float | None) -> list[Step]:
        length_s = frame.samples / frame.sample_rate
        if self._due_s is None:
            self._due_s = stamp_s
        offset_s = 0.0 if stamp_s is None else stamp_s - self.end_s
        if self._held:
            steps = self._prove(frame, self._jump_s if stamp_s is None else offset_s)
        elif self.skipped_s or not -_MAX_LAG_S < offset_s < MIN_JUMP_S:
            steps = self._after_break(frame, offset_s)
        else:
            steps = [frame]
            if self._drift:
                most_s = self._drift * (self._played_s - self._stamped_at_s)
                self._move(max(-most_s, min(offset_s, most_s)))
        if stamp_s is not None:
            self._spliced = False
            self._stamped_at_s = self._played_s
        self._move(length_s)
        self._played_s += length_s
        if self._arrival is not Arrival.RECORDED:
            self._most_ahead_s = max(self._most_ahead_s, self._played_s - self._passed_s())
        return steps

    def flush(self) -> list[Step]:
        """What is held when a link ends. A jump that nothing can prove any more is believed if it is short."""
        if not self._held:
            return []
        return self._release(is_hole=self._jump_s <= _MAX_UNPROVEN_S)

    def _move(self, seconds: float) -> None:
        if self._due_s is not None:
            self._due_s += seconds

    def _passed_s(self) -> float:
        return time.monotonic() - self._began_at

    def _after_break(self, frame: av.AudioFrame, offset_s: float) -> list[Step]:
        """A frame that follows damage, or whose timestamp is out of line."""
        skipped_s = self.skipped_s
        self.skipped_s = 0.0
        if offset_s <= -_MAX_LAG_S:
            self._set_back_s = -offset_s
            self._set_back_until_s = self._played_s + _PROOF_S
            self._move(offset_s)
        elif offset_s < MIN_JUMP_S:
            self._move(skipped_s)
        elif not self._could_be_hole(offset_s):
            self._move(offset_s)
        elif not self._played_s:
            self._move(offset_s)
            return self._with_hole(offset_s, LATE, [frame])
        elif self._arrival is Arrival.RECORDED:
            self._held = [frame]
            self._jump_s = offset_s
            self._proved_at_s = self._played_s + _PROOF_S
            return []
        else:
            self._move(offset_s)
            return self._with_hole(offset_s, MISSING, [frame])
        return self._with_hole(skipped_s, MISSING, [frame]) if skipped_s else [frame]

    def _could_be_hole(self, jump_s: float) -> bool:
        if self._played_s < self._settled_at_s:
            return False
        if self._played_s < self._set_back_until_s and abs(jump_s - self._set_back_s) < MIN_JUMP_S:
            return False
        if self._arrival is Arrival.RECORDED:
            return jump_s <= (_MAX_SPLICE_S if self._spliced else MAX_HOLE_S)
        passed_s = self._passed_s()
        if self._played_s + jump_s - passed_s <= self._most_ahead_s + _ARRIVAL_SLACK_S:
            return True  # we did wait that long
        if self._arrival is Arrival.REAL_TIME:
            return False
        if self._spliced:
            return jump_s <= _MAX_SPLICE_S
        is_piped = self._played_s > _PIPED_SPEED * passed_s
        return jump_s <= (_MAX_PIPED_S if is_piped else _MAX_UNPROVEN_S)

    def _prove(self, frame: av.AudioFrame, offset_s: float) -> list[Step]:
        self._held.append(frame)
        if offset_s < MIN_JUMP_S:
            return self._release(is_hole=False)
        self._jump_s = min(self._jump_s, offset_s)
        if self._played_s >= self._proved_at_s:
            return self._release(is_hole=True)
        return []

    def _release(self, *, is_hole: bool) -> list[Step]:
        frames = self._held
        self._held = []
        if not is_hole:
            return [*frames]
        self._move(self._jump_s)
        return self._with_hole(self._jump_s, MISSING, frames)

    def _with_hole(self, seconds: float, reason: str, frames: list[av.AudioFrame]) -> list[Step]:
        self._played_s += seconds
        return [Hole(seconds, reason, before=frames[0]), *frames]
