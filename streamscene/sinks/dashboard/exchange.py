"""What passes between a terminal and the dashboard that it shows, in one process or between two."""

from typing import Annotated

import msgspec

from streamscene.sinks.dashboard.text import Line

SMALLEST_WIDTH = 80  # a smaller terminal shows the top left of this
SMALLEST_HEIGHT = 24
MOST_CELLS = 2000  # either way
Cells = Annotated[int, msgspec.Meta(ge=0, le=MOST_CELLS)]


class Glance(msgspec.Struct, frozen=True):
    """A terminal asks for a picture. Keys are characters, or names such as "up"; None means that it has no keyboard."""

    width: Cells
    height: Cells
    keys: list[str] | None


class Picture(msgspec.Struct, frozen=True):
    lines: list[Line]
    wants_to_leave: bool = False
