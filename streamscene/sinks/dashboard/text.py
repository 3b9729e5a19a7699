"""Lines of styled text, which the dashboard is made of. Widths count terminal cells."""

from typing import NamedTuple

from rich.cells import set_cell_size

from streamscene.files import printable

COLOURS = ["cyan", "yellow", "magenta", "green", "blue", "red", "bright_cyan", "bright_yellow", "bright_magenta"]


class Styled(NamedTuple):
    text: str
    style: str = ""  # in rich's words


Line = list[Styled]


def fit(text: str, width: int) -> str:
    """The text, made harmless, and cut or padded to the width."""
    return set_cell_size(printable(text), max(0, width))


def column(text: str, width: int) -> str:
    """As `fit`, but the last cell is always a space."""
    return fit(text, width - 1) + " "


def colour_of(category: int | None) -> str:
    if not category:
        return "dim"
    return COLOURS[(category - 1) % len(COLOURS)]


def padded(lines: list[Line], height: int) -> list[Line]:
    """The lines, with as many empty ones after them as make up the height."""
    return lines + [[] for _ in range(height - len(lines))]
