"""Which of a stream's rows are old enough to delete, judged by a clock that may be wrong."""

from typing import NamedTuple

from msgspec import Struct

DAY_S = 86400.0
DEFAULT_DAYS = 90.0
LONGEST_PAUSE_S = 2 * DAY_S  # a longer step between two readings of the clock cannot be told from a jump
_JUMP_COUNTS_S = DAY_S  # at most, so that a stream that is heard once a week still forgets
_SET_BACK_S = 3600.0  # a smaller step back misdates nothing that matters


class Jump(NamedTuple):
    from_unix: float
    to_unix: float


class Misdated(NamedTuple):
    """Rows written by a clock that was behind. They are no older than the last reading before it."""

    first_row: int
    written_after_unix: float


class Expired(NamedTuple):
    """The rows that ended before a time, of those whose ids lie in a range."""

    before_unix: float
    first_row: int
    before_row: int


class Retention(Struct):
    """What the history remembers of one stream's setting and clock. It is stored as JSON."""

    read_unix: float  # the latest reading of the clock
    days: float | None = None  # as last set; None if it never was
    first_row: int = 0  # earlier rows were kept under a setting that is not known
    jumps: list[Jump] = []  # forward, oldest first
    misdated: list[Misdated] = []

    def read_clock(self, now_unix: float, next_row: int) -> None:
        """Take note of the time, and of any jump since the last reading."""
        for n, jump in enumerate(self.jumps):
            if jump.from_unix <= now_unix < jump.to_unix:  # the clock has been put right
                self.read_unix = jump.from_unix
                del self.jumps[n:]
                break
        if now_unix - self.read_unix > LONGEST_PAUSE_S:
            self.jumps.append(Jump(self.read_unix, now_unix))
        already_noted = any(rows.written_after_unix == self.read_unix for rows in self.misdated)
        if self.read_unix - now_unix > _SET_BACK_S and not already_noted:
            self.misdated.append(Misdated(next_row, self.read_unix))
        self.read_unix = max(self.read_unix, now_unix)

    def keep_s(self, setting_days: float | None) -> float:
        """How long a run with this setting keeps rows. A run without one shortens nothing."""
        if setting_days is None:
            return max(self.days or 0.0, DEFAULT_DAYS) * DAY_S
        self.days = setting_days
        self.first_row = 0
        return setting_days * DAY_S

    def expire(self, now_unix: float, keep_s: float, next_row: int) -> Expired:
        """What can go. The time that the clock jumped over does not count as age."""
        before_unix = now_unix - keep_s
        counted_s = min(_JUMP_COUNTS_S, keep_s / 2)
        for jump in reversed(self.jumps):
            if before_unix < jump.to_unix <= now_unix:
                before_unix -= jump.to_unix - jump.from_unix - counted_s
        self.jumps = [jump for jump in self.jumps if jump.to_unix > before_unix]
        self.misdated = [rows for rows in self.misdated if rows.written_after_unix >= before_unix]
        before_row = min((rows.first_row for rows in self.misdated), default=next_row)
        return Expired(before_unix, self.first_row, before_row)
