"""Wall-clock times for a live stream, whose samples are counted by a clock of their own."""

from bisect import bisect_right

PERIOD_S = 10.0
TOLERANCE_S = 0.25
MAX_KNOTS = 5_000  # months of drift; the oldest go first


class StreamClock:
    """A rising, piecewise linear map from a stream's seconds to Unix time. What it has said never changes.

    Audio can arrive late but never early, so the least lateness in each period shows the drift
    without the network's jitter. The next period is then stretched or shrunk to take it up.
    """

    def __init__(self, start_s: float, start_unix: float) -> None:
        self._knots = [(start_s, start_unix)]
        self._period_end_s, self._least_late_s = start_s + PERIOD_S, float("inf")

    def unix(self, at_s: float) -> float:
        n = max(0, bisect_right(self._knots, (at_s, float("inf"))) - 1)
        from_s, from_unix = self._knots[n]
        if n + 1 == len(self._knots) or at_s < from_s:
            return from_unix + at_s - from_s
        to_s, to_unix = self._knots[n + 1]
        return from_unix + (at_s - from_s) * (to_unix - from_unix) / (to_s - from_s)

    def observe(self, at_s: float, arrived_unix: float, most_s: float) -> float:
        """Note when a moment arrived. An error over `most_s` is not drift: it is returned, for the caller to judge."""
        self._least_late_s = min(self._least_late_s, arrived_unix - self.unix(at_s))
        if at_s < self._period_end_s:
            return 0.0
        error_s, self._least_late_s, self._period_end_s = self._least_late_s, float("inf"), at_s + PERIOD_S
        if abs(error_s) > most_s:
            return error_s
        if abs(error_s) > TOLERANCE_S:
            self.slew(at_s, error_s)
        return 0.0

    def slew(self, at_s: float, error_s: float) -> None:
        now, step_s = self.unix(at_s), min(max(error_s, -PERIOD_S / 2), PERIOD_S / 2)
        settled = [knot for knot in self._knots[-MAX_KNOTS:] if knot[0] < at_s]
        self._knots = [*settled, (at_s, now), (at_s + PERIOD_S, now + PERIOD_S + step_s)]
        self._period_end_s = at_s + PERIOD_S
