"""Audio that arrives late: is it a backlog that will catch up, or was some lost before it?

Only what follows can tell, so late hops are held for a few seconds. A backlog comes faster than it
plays. After a loss the audio comes at the pace of play, and stays just as late.
"""

from collections.abc import Sequence
from typing import NamedTuple

MAX_HELD_HOPS = 240  # with these waiting it is a backlog, and they are let through
_PROOF_S = 3.0  # of arrivals at the pace of play
_LAST_PROOF_S = 1.0  # has to do when no more will come
_MAX_HOLD_S = 6.0
_QUIET_S = 2.5  # without an arrival: nothing is to be learnt by waiting
_JITTER_S = 0.2
_BURST_S = 1.25  # more audio than this at once had been waiting in a buffer since before the loss


class Arrival(NamedTuple):
    """Of one hop."""

    at_s: float  # by the steady clock
    late_s: float


class Verdict(NamedTuple):
    lost_s: float
    after_hops: int = 0  # how many of the held hops came before the loss


NOTHING_LOST = Verdict(0.0)


def judge(
    arrivals: Sequence[Arrival], now_s: float, *, allowed_s: float, complete: bool, stalled: bool
) -> Verdict | None:
    """What was lost before these hops, or None if it is too soon to say.

    `complete`: the audio breaks off after them. `stalled`: the source had been taken for offline,
    so that what it has not made up for is lost, at whatever pace the rest comes.
    """
    least_late_s = min(arrival.late_s for arrival in arrivals)
    if least_late_s <= allowed_s or len(arrivals) >= MAX_HELD_HOPS:
        return NOTHING_LOST
    first, last = arrivals[0], arrivals[-1]
    waited_enough = complete or now_s - last.at_s > _QUIET_S or now_s - first.at_s > _MAX_HOLD_S
    proof_s = _LAST_PROOF_S if waited_enough else _PROOF_S
    if last.at_s - first.at_s >= proof_s and _keeps_pace(arrivals):
        return Verdict(least_late_s, _hops_from_a_buffer(arrivals, least_late_s))
    if not waited_enough:
        return None
    return Verdict(least_late_s) if stalled else NOTHING_LOST


def _keeps_pace(arrivals: Sequence[Arrival]) -> bool:
    middle_s = (arrivals[0].at_s + arrivals[-1].at_s) / 2
    earlier_s = min(arrival.late_s for arrival in arrivals if arrival.at_s < middle_s)
    later_s = min(arrival.late_s for arrival in arrivals if arrival.at_s >= middle_s)
    return abs(later_s - earlier_s) < _JITTER_S


def _hops_from_a_buffer(arrivals: Sequence[Arrival], least_late_s: float) -> int:
    if arrivals[0].late_s - least_late_s < _BURST_S:
        return 0
    return next(n for n, arrival in enumerate(arrivals) if arrival.late_s - least_late_s < 2 * _JITTER_S)
