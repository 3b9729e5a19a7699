"""Reading many connections: each once in a round of a second or so, and one at a time.

FFmpeg lets go of Python's lock for every packet. Threads that decode together hand it to and fro, and that costs
several times the decoding. So packets pile up while a source naps, and it then works through them in its turn.
"""

import math
import threading
import time

_SHORTEST_ROUND_S = 1.0
_LONGEST_ROUND_S = 3.0  # audio that is much later would be taken for lost
_STREAMS_PER_S = 100
_PIECE_S = 0.02  # a source that takes longer over one piece is waiting for the network, and holds nobody up
_SLOW_SHARE = 0.2  # of its length; a piece that took so long to come was not yet there when it was asked for
_MARGIN_S = 0.25  # a turn leaves so much of what should have come, lest it wait for it
_ROUNDS_UNCHECKED = 8  # then it reads on until it has to wait, since a sender may have got ahead


def round_s_for(streams: int) -> float:
    """The more there are, the less each can be allowed to cost."""
    return min(max(streams / _STREAMS_PER_S, _SHORTEST_ROUND_S), _LONGEST_ROUND_S)


class Turn:
    """It lasts until it is ended, or runs out."""

    def __init__(self, seconds: float) -> None:
        self._ended = threading.Event()
        self.extend(seconds)

    def extend(self, seconds: float) -> None:
        self._until = time.monotonic() + seconds

    def end(self) -> None:
        self._ended.set()

    def wait_until_over(self) -> None:
        while (left_s := self._until - time.monotonic()) > 0 and not self._ended.wait(left_s):
            pass


class Turns:
    def __init__(self) -> None:
        self.round_s = _SHORTEST_ROUND_S
        self._queue = threading.Lock()
        self._latest = Turn(0)

    def take(self, seconds: float) -> Turn:
        with self._queue:
            self._latest.wait_until_over()
            self._latest = Turn(seconds)
            return self._latest


class Naps:
    """One connection's. It naps only once it has caught up, so a backlog is always worked off."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self._turn: Turn | None = None
        self._asked_at = math.inf  # for the next piece; the first also waits for the connection, which says nothing
        self._played_until = 0.0  # by the same clock: when the last piece would have come, had we been waiting for it
        self._has_waited = False
        self._rounds_left = 0

    def after(self, piece_s: float, turns: Turns) -> None:
        """Call it when a piece of this length has been dealt with. It returns when the next is to be read."""
        now = time.monotonic()
        self._played_until += piece_s
        if now - self._asked_at >= _SLOW_SHARE * piece_s:
            self._note_wait(now)
        if now - self._played_until < _MARGIN_S:
            self.end_turn()
            if self._rounds_left:
                self._rounds_left -= 1
                if not self._stop.wait(turns.round_s - now % turns.round_s):
                    self._turn = turns.take(_PIECE_S)
        elif self._turn is None:
            self._turn = turns.take(_PIECE_S)
        else:
            self._turn.extend(_PIECE_S)
        self._asked_at = time.monotonic()

    def _note_wait(self, now: float) -> None:
        """One wait proves little, since it may be we who were held up. So each writes off only a little backlog."""
        self._played_until = min(now, self._played_until + _MARGIN_S) if self._has_waited else now
        self._has_waited = True
        self._rounds_left = _ROUNDS_UNCHECKED if self._played_until == now else 0

    def end_turn(self) -> None:
        if self._turn is not None:
            self._turn.end()
            self._turn = None
