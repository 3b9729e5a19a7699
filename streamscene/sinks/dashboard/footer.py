"""The foot of the dashboard: the latest events on the left, and categories and effect groups on the right."""

from datetime import datetime, tzinfo
from itertools import zip_longest

from streamscene.sinks.dashboard.state import DashboardState
from streamscene.sinks.dashboard.text import Line, Styled, band_of, fit, shortened, wrapped

_EVENTS_SHARE = 0.6  # of the width


def footer(state: DashboardState, width: int, height: int, zone: tzinfo) -> list[Line]:
    events_width = int(width * _EVENTS_SHARE)
    events = _events(state, events_width, height, zone)
    groups = _effect_groups(state, width - events_width, height // 2)
    categories = _categories(state, width - events_width, height - len(groups))
    lines = []
    for left, right in zip_longest(events, categories + groups):
        if left is None:
            left = [Styled(" " * events_width)]
        lines.append(left + (right or []))
    return lines


def _rule(title: str, width: int) -> Line:
    rest = width - len(f"─ {title} ")
    return [Styled("─ ", "dim"), Styled(title, "bold"), Styled(" " + "─" * rest, "dim")]


def _events(state: DashboardState, width: int, height: int, zone: tzinfo) -> list[Line]:
    """The newest first, each in full."""
    lines = [[*_rule("events", width - 1), Styled(" ")]]
    notes = list(state.notes)  # a copy, since a warning may come from any thread
    for note in reversed(notes):
        if len(lines) >= height:
            break
        clock = f"{datetime.fromtimestamp(note.at_unix, zone):%H:%M:%S} "
        for text in wrapped(f"{note.stream} {note.text}", width - len(clock) - 1):
            lines.append([Styled(clock, "dim"), Styled(fit(text, width - len(clock)), "red" if note.alarming else "")])
            clock = " " * len(clock)
    return lines[:height]


def _categories(state: DashboardState, width: int, height: int) -> list[Line]:
    """In the order in which they were found. If not all fit, those that some stream is in now are kept."""
    current = {stream.context for stream in state.streams.values()}
    current_first = sorted(state.category_names, key=lambda key: key not in current)
    shown = set(current_first[: height - 1])
    lines = [_rule("categories", width)]
    for key, name in state.category_names.items():
        if key in shown:
            number = Styled(f"{key.category:>3} ", band_of(key.category))
            lines.append([number, Styled(shortened(f" {name}", width - len(number.text)))])
    return lines


def _effect_groups(state: DashboardState, width: int, height: int) -> list[Line]:
    groups = [group for of_catalogue in state.effect_groups.values() for group in of_catalogue]
    lines = [[Styled(shortened(", ".join(group), width), "dim")] for group in groups[: height - 1]]
    if not lines:
        return []
    return [_rule("effect groups", width), *lines]
