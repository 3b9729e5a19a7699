"""The terminal dashboard. Only lines that have changed are drawn again."""

import logging
import sys
from datetime import tzinfo

from rich.console import Console
from rich.control import Control
from rich.segment import Segment, Segments
from rich.style import Style

from streamscene.sinks.base import Batch, Sink
from streamscene.sinks.dashboard.layout import Line, draw
from streamscene.sinks.dashboard.state import DashboardState
from streamscene.timed import Sound

REFRESH_S = 1.0
SMALLEST = (80, 24)  # a smaller terminal shows the top left of this


def _segments(line: Line, width: int) -> list[Segment]:
    return Segment.adjust_line_length([Segment(text, Style.parse(style or "none")) for text, style in line], width)


class _Warnings(logging.Handler):
    def __init__(self, board: DashboardState) -> None:
        super().__init__()
        self._board = board

    def emit(self, record: logging.LogRecord) -> None:
        self._board.note("warning:", record.getMessage(), True)


class Dashboard(Sink):
    needs_windows = True

    def __init__(self, board: DashboardState, zone: tzinfo) -> None:
        super().__init__()
        self._board, self._zone, self._console = board, zone, Console(file=sys.stdout)
        self._size = (0, 0)
        self._shown: list[Line] = []

    def take(self, batch: Batch) -> None:
        for event in batch:
            if not isinstance(event, Sound):
                self._board.take(event)

    async def run(self) -> None:
        log = logging.getLogger("streamscene")
        handlers, log.handlers = log.handlers, [_Warnings(self._board)]
        try:
            with self._console.screen():
                self.refresh()
                while not await self.pause(REFRESH_S):
                    self.refresh()
        finally:
            log.handlers = handlers

    def sum_up(self) -> None:
        """Leave the last picture on the terminal."""
        width, height = self._console.size
        for line in draw(self._board, max(width, SMALLEST[0]), max(min(height - 2, 30), SMALLEST[1] - 2), self._zone):
            self._console.print(Segments([*_segments(line, width), Segment.line()]), end="", crop=False)

    def refresh(self) -> None:
        width, height = size = self._console.size
        lines = draw(self._board, max(width, SMALLEST[0]), max(height, SMALLEST[1]), self._zone)
        lines = (lines + [[]] * height)[:height]
        segments = []
        for row, line in enumerate(lines):
            if size != self._size or line != self._shown[row]:
                segments += [Control.move_to(0, row).segment, *_segments(line, width)]
        self._size, self._shown = size, lines
        self._console.print(Segments(segments), end="", crop=False)
