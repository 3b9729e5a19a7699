"""Wall-clock times for a live stream, whose samples are counted by a clock of their own."""

import math
import sys
import time
from bisect import bisect_right
from operator import attrgetter
from typing import NamedTuple

PERIOD_S = 10.0
TOLERANCE_S = 0.25  # a smaller error is left alone
MAX_STEP_S = PERIOD_S / 2  # the most that one period takes up, so that the map always rises
MAX_KNOTS = 5_000  # months of drift; the oldest go first
_SETTLED_S = PERIOD_S / 2  # late audio that has not gained on the wall clock for this long is not catching up


def steady_s() -> float:
    """Seconds by a clock that nobody sets, and that runs on while the machine sleeps."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    if sys.platform == "darwin":
        return time.clock_gettime(time.CLOCK_MONOTONIC)
    return time.monotonic()


def wall_offset_s() -> float:
    """What makes steady time Unix time. It changes only when the wall clock is set."""
    while True:
        before_s = steady_s()
        unix = time.time()
        if steady_s() - before_s < TOLERANCE_S:  # or the process was stopped between the readings
            return unix - before_s


class _Knot(NamedTuple):
    """A moment by both clocks."""

    at_s: float
    unix: float


class _Gain(NamedTuple):
    """When the audio was last clearly less late than before."""

    late_s: float
    unix: float


class StreamClock:
    """A rising, piecewise linear map from a stream's seconds to Unix time. Only `shift` changes what it has said.

    Audio can arrive late but never early, so the least lateness in each period shows the drift
    without the network's jitter. The next period is then stretched or shrunk to take it up.
    """

    def __init__(self, start_s: float, start_unix: float) -> None:
        self._knots = [_Knot(start_s, start_unix)]
        self._period_end_s = start_s + PERIOD_S
        self._least_late_s = math.inf
        self._last_gain = _Gain(math.inf, start_unix)

    def unix(self, at_s: float) -> float:
        """The Unix time of a moment. Before the first knot and after the last, both clocks run at one pace."""
        first, last = self._knots[0], self._knots[-1]
        if at_s >= last.at_s:
            return last.unix + at_s - last.at_s
        if at_s < first.at_s:
            return first.unix + at_s - first.at_s
        index = bisect_right(self._knots, at_s, key=attrgetter("at_s"))
        before, after = self._knots[index - 1], self._knots[index]
        return before.unix + (at_s - before.at_s) * (after.unix - before.unix) / (after.at_s - before.at_s)

    def late_s(self, at_s: float, arrived_unix: float) -> float:
        """How late a moment arrived, beyond what a slew that is under way will take up."""
        last = self._knots[-1]
        return arrived_unix - (last.unix + at_s - last.at_s)

    def observe(self, at_s: float, arrived_unix: float, max_drift_s: float) -> float:
        """Note when a moment arrived, and give zero as long as the audio only drifts.

        A period's error beyond `max_drift_s` is returned for the caller to judge: positive if the audio is late.
        """
        self._least_late_s = min(self._least_late_s, self.late_s(at_s, arrived_unix))
        if self._least_late_s < self._last_gain.late_s - TOLERANCE_S:
            self._last_gain = _Gain(self._least_late_s, arrived_unix)
        catching_up = self._least_late_s > TOLERANCE_S and arrived_unix - self._last_gain.unix < _SETTLED_S
        if at_s < self._period_end_s or catching_up:
            return 0.0
        error_s = self._least_late_s
        self._start_measuring()
        self._period_end_s = at_s + PERIOD_S
        if abs(error_s) > max_drift_s:
            return error_s
        if abs(error_s) > TOLERANCE_S:
            self.slew(at_s, error_s)
        return 0.0

    def shift(self, step_s: float) -> None:
        """Move every moment, past ones too, as when the wall clock has been set."""
        self._knots = [_Knot(knot.at_s, knot.unix + step_s) for knot in self._knots]
        self._start_measuring()

    def _start_measuring(self) -> None:
        self._least_late_s = math.inf
        self._last_gain = self._last_gain._replace(late_s=math.inf)

    def slew(self, at_s: float, error_s: float) -> None:
        """Take up an error, or as much of it as can be, over the period that starts at `at_s`."""
        step_s = min(max(error_s, -MAX_STEP_S), MAX_STEP_S)
        start = _Knot(at_s, self.unix(at_s))
        end = _Knot(at_s + PERIOD_S, start.unix + PERIOD_S + step_s)
        settled = [knot for knot in self._knots[-MAX_KNOTS:] if knot.at_s < at_s]
        self._knots = [*settled, start, end]
        self._period_end_s = end.at_s
