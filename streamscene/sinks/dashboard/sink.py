"""The dashboard in the terminal that `listen` was started in."""

import logging
import signal
from collections.abc import Sequence
from datetime import tzinfo

from streamscene.control.controller import Controller
from streamscene.events import StreamEvent
from streamscene.sinks.base import Batch, Sink
from streamscene.sinks.dashboard.exchange import SMALLEST_HEIGHT, SMALLEST_WIDTH
from streamscene.sinks.dashboard.layout import draw
from streamscene.sinks.dashboard.screen import Screen
from streamscene.sinks.dashboard.session import Session
from streamscene.sinks.dashboard.state import DashboardState, FollowedState
from streamscene.sinks.dashboard.view import View

_PROMPT_LINES = 2  # left free under the last picture
_TALLEST_LAST_PICTURE = 30


class _WarningsAsNotes(logging.Handler):
    """Puts warnings among the events: on standard error they would tear the picture."""

    def __init__(self, state: DashboardState) -> None:
        super().__init__()
        self._state = state

    def emit(self, record: logging.LogRecord) -> None:
        self._state.note("warning:", record.getMessage(), alarming=True)


class Dashboard(Sink):
    needs_windows = True

    def __init__(self, controller: Controller, zone: tzinfo) -> None:
        super().__init__()
        self._state = FollowedState(controller.switchboard)
        self._session = Session(self._state, controller, zone)
        self._zone = zone
        self._screen = Screen()

    def catch_up(self, present: Sequence[StreamEvent]) -> None:
        self._state.take_all(present)

    def take(self, batch: Batch) -> None:
        self._screen.out.check_reader()
        self._state.take_all(batch)

    async def run(self) -> None:
        log = logging.getLogger("streamscene")
        usual_handlers = log.handlers
        if self._screen.console.is_terminal:
            log.handlers = [_WarningsAsNotes(self._state)]
        try:
            await self._screen.show(self._session.picture)
        finally:
            log.handlers = usual_handlers
        if not self.finished.is_set():  # the user has left, as with Ctrl-C
            signal.raise_signal(signal.SIGINT)

    def finish(self) -> None:
        super().finish()
        self._screen.close()

    def sum_up(self) -> None:
        """Leave the last picture on the terminal."""
        size = self._screen.console.size
        height = min(max(size.height, SMALLEST_HEIGHT) - _PROMPT_LINES, _TALLEST_LAST_PICTURE)
        view = View(stream=next(iter(self._state.streams)), has_keys=False)
        self._screen.leave_behind(draw(self._state, view, max(size.width, SMALLEST_WIDTH), height, self._zone))
