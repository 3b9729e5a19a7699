"""A progress bar on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

_BAR_FROM_BYTES = 2 * 2**20  # less is done before a bar could be drawn
_REFRESHES_PER_S = 4


class ProgressBar:
    """It counts bytes, and does nothing except while it is `shown`."""

    def __init__(self, total_bytes: int) -> None:
        self._total_bytes = total_bytes
        self._advance: Callable[[int], None] | None = None

    def advance(self, size_bytes: int) -> None:
        if self._advance:
            self._advance(size_bytes)

    @contextmanager
    def shown(self, terminal_is_busy: bool) -> Iterator[None]:
        """Draw it from a thread of its own, if there is a free terminal and enough to wait for."""
        if terminal_is_busy or self._total_bytes < _BAR_FROM_BYTES or not sys.stderr.isatty():
            yield
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(
            console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=_REFRESHES_PER_S
        ) as bar:
            task = bar.add_task("analysing", total=self._total_bytes)
            self._advance = partial(bar.advance, task)
            yield
