"""The dashboard on a terminal. Only lines that have changed are drawn again."""

import io
import logging
import sys
from datetime import tzinfo
from typing import TextIO, cast

from rich.console import Console, ConsoleDimensions
from rich.control import Control
from rich.segment import Segment, Segments
from rich.style import Style

from streamscene.sinks.base import Batch, Sink
from streamscene.sinks.dashboard.layout import draw
from streamscene.sinks.dashboard.state import DashboardState
from streamscene.sinks.dashboard.text import Line, padded
from streamscene.sinks.stdout import StandardOutput
from streamscene.sound import Sound

REFRESH_S = 1.0
SMALLEST = ConsoleDimensions(width=80, height=24)  # a smaller terminal shows the top left of this
_PROMPT_LINES = 2  # left free under the last picture
_TALLEST_LAST_PICTURE = 30
_FLUSH_S = 0.5  # what a terminal is given to take the last of the output


def _segments(line: Line, width: int) -> list[Segment]:
    segments = [Segment(piece.text, Style.parse(piece.style or "none")) for piece in line]
    return Segment.adjust_line_length(segments, width)


class _WarningsAsNotes(logging.Handler):
    """Puts warnings among the events: on standard error they would tear the picture."""

    def __init__(self, state: DashboardState) -> None:
        super().__init__()
        self._state = state

    def emit(self, record: logging.LogRecord) -> None:
        self._state.note("warning:", record.getMessage(), alarming=True)


class _Terminal(io.TextIOBase):
    """Standard output as rich wants it, but a write never waits and never fails."""

    def __init__(self, out: StandardOutput) -> None:
        self._out = out

    def write(self, text: str) -> int:
        if text:
            self._out.put([text.encode(sys.stdout.encoding, "replace")])
        return len(text)

    def isatty(self) -> bool:
        return sys.stdout.isatty()


class Dashboard(Sink):
    needs_windows = True

    def __init__(self, state: DashboardState, zone: tzinfo) -> None:
        super().__init__()
        self._state = state
        self._zone = zone
        self._out = StandardOutput(sys.stdout.fileno())
        self._console = Console(file=cast(TextIO, _Terminal(self._out)))
        self._shown_size: ConsoleDimensions | None = None
        self._shown_lines: list[Line] = []

    def take(self, batch: Batch) -> None:
        self._out.check_reader()
        for event in batch:
            if not isinstance(event, Sound):
                self._state.take(event)

    async def run(self) -> None:
        log = logging.getLogger("streamscene")
        usual_handlers = log.handlers
        if self._console.is_terminal:
            log.handlers = [_WarningsAsNotes(self._state)]
        try:
            with self._console.screen():
                self._refresh()
                while not await self.pause(REFRESH_S):
                    if not self._out.unwritten:  # a terminal that is behind misses pictures
                        self._refresh()
        finally:
            log.handlers = usual_handlers
            self._out.flush(_FLUSH_S)  # what is said from now on must not go to the screen that is being left

    def sum_up(self) -> None:
        """Leave the last picture on the terminal."""
        size = self._console.size
        height = min(max(size.height, SMALLEST.height) - _PROMPT_LINES, _TALLEST_LAST_PICTURE)
        for line in draw(self._state, max(size.width, SMALLEST.width), height, self._zone):
            self._print([*_segments(line, size.width), Segment.line()])
        self._out.flush(_FLUSH_S)

    def _refresh(self) -> None:
        size = self._console.size
        lines = draw(self._state, max(size.width, SMALLEST.width), max(size.height, SMALLEST.height), self._zone)
        lines = padded(lines, size.height)[: size.height]
        segments = []
        for row, line in enumerate(lines):
            if size != self._shown_size or line != self._shown_lines[row]:
                segments += [Control.move_to(0, row).segment, *_segments(line, size.width)]
        self._shown_size = size
        self._shown_lines = lines
        self._print(segments)

    def _print(self, segments: list[Segment]) -> None:
        self._console.print(Segments(segments), end="", crop=False)
