"""How long to wait before trying a server again."""

FIRST_WAIT_S = 0.5
LONGEST_WAIT_S = 10.0


class Backoff:
    """Waits that double with each failure, up to a limit."""

    def __init__(self, longest_s: float = LONGEST_WAIT_S) -> None:
        self._longest_s = longest_s
        self._wait_s = FIRST_WAIT_S

    def next_wait_s(self) -> float:
        wait_s = self._wait_s
        self._wait_s = min(2 * wait_s, self._longest_s)
        return wait_s

    def reset(self) -> None:
        self._wait_s = FIRST_WAIT_S
