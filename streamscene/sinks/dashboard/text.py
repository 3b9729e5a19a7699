"""Lines of styled text, which the dashboard is made of. Widths count terminal cells."""

from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size

from streamscene.files import printable

# Of the fixed part of the 256 colours, which no theme changes: each can be seen on black and white, and black on each.
COLOURS = [f"color({number})" for number in (37, 172, 170, 70, 69, 167, 143, 140, 73)]
_BLACK = "color(16)"


class Styled(NamedTuple):
    text: str
    style: str = ""  # in rich's words


Line = list[Styled]


def fit(text: str, width: int) -> str:
    """The text, made harmless, and cut or padded to the width."""
    return set_cell_size(printable(text), max(0, width))


def shortened(text: str, width: int) -> str:
    """As `fit`, but a cut shows."""
    return fit(text, width - 1) + "…" if cell_len(text) > width > 0 else fit(text, width)


def column(text: str, width: int) -> str:
    """As `shortened`, but the last cell is always a space."""
    return shortened(text, width - 1) + " "


def wrapped(text: str, width: int) -> list[str]:
    """The whole text, made harmless, on as many lines as it needs. They break at spaces where they can."""
    lines = [""]
    for word in printable(text).split():
        if lines[-1] and cell_len(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines += chop_cells(word, width)
    return lines[1:] or lines


def colour_of(category: int | None) -> str:
    if not category:
        return "dim"
    return COLOURS[(category - 1) % len(COLOURS)]


def band_of(category: int | None) -> str:
    """The style of text that stands on a category's colour."""
    return f"{_BLACK} on {colour_of(category)}" if category else ""


def padded(lines: list[Line], height: int) -> list[Line]:
    """The lines, with as many empty ones after them as make up the height."""
    return lines + [[] for _ in range(height - len(lines))]
