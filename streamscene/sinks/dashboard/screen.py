"""Pictures on a terminal. Only lines that have changed are drawn again."""

import asyncio
import io
import sys
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from typing import TextIO, cast

from rich.console import Console, ConsoleDimensions
from rich.control import Control
from rich.segment import Segment, Segments
from rich.style import Style

from streamscene.sinks.dashboard.exchange import MOST_CELLS, Glance, Picture
from streamscene.sinks.dashboard.keyboard import INTERRUPT, Keyboard, has_keyboard
from streamscene.sinks.dashboard.text import Line, padded
from streamscene.sinks.stdout import StandardOutput

REFRESH_S = 1.0
_FLUSH_S = 0.5  # what a terminal is given to take the last of the output


def _segments(line: Line, width: int) -> list[Segment]:
    segments = [Segment(piece.text, Style.parse(piece.style or "none")) for piece in line]
    return Segment.adjust_line_length(segments, width)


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


class Screen:
    def __init__(self) -> None:
        self.out = StandardOutput(sys.stdout.fileno())
        self.console = Console(file=cast(TextIO, _Terminal(self.out)))
        self._shown_size: ConsoleDimensions | None = None
        self._shown_lines: list[Line] = []
        self._wake = asyncio.Event()
        self._closed = False

    def close(self) -> None:
        """End `show`."""
        self._closed = True
        self._wake.set()

    async def show(self, picture_for: Callable[[Glance], Awaitable[Picture]]) -> None:
        """Show a picture every second and after every key, until the user leaves or `close` is called."""
        keyboard = Keyboard(self._wake) if has_keyboard() else None
        try:
            with self.console.screen(), keyboard.reading() if keyboard else nullcontext():
                while not self._closed:
                    keys = keyboard.take() if keyboard else None
                    if keys and INTERRUPT in keys:
                        return
                    size = self.console.size
                    picture = await picture_for(Glance(min(size.width, MOST_CELLS), min(size.height, MOST_CELLS), keys))
                    if picture.wants_to_leave:
                        return
                    self._draw(picture.lines, size)
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._wake.wait(), REFRESH_S)
                    self._wake.clear()
        finally:
            self.out.flush(_FLUSH_S)  # what is said from now on must not go to the screen that is being left

    def _draw(self, lines: list[Line], size: ConsoleDimensions) -> None:
        if self.out.stalled_s > REFRESH_S / 2:  # a terminal that is behind misses pictures
            return
        lines = padded(lines, size.height)[: size.height]
        segments = []
        for row, line in enumerate(lines):
            if size != self._shown_size or line != self._shown_lines[row]:
                segments += [Control.move_to(0, row).segment, *_segments(line, size.width)]
        self._shown_size = size
        self._shown_lines = lines
        self._print(segments)

    def leave_behind(self, lines: list[Line]) -> None:
        """Print lines that stay in the terminal."""
        for line in lines:
            self._print([*_segments(line, self.console.width), Segment.line()])
        self.out.flush(_FLUSH_S)

    def _print(self, segments: list[Segment]) -> None:
        self.console.print(Segments(segments), end="", crop=False)
