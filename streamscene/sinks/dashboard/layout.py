"""How the screen is shared between the header, the streams and the footer. Nothing is said by colour alone."""

import math
import time
from datetime import datetime, tzinfo
from typing import NamedTuple

from streamscene.sinks.dashboard.footer import footer
from streamscene.sinks.dashboard.guide import bottom_lines, help_lines
from streamscene.sinks.dashboard.panels import MOST_LANES, panel, remarks_in_full, row
from streamscene.sinks.dashboard.state import DashboardState
from streamscene.sinks.dashboard.text import Line, Styled, padded, shortened
from streamscene.sinks.dashboard.view import View

PAGE_S = 5  # when the streams do not fit, each page shows for this long
_HEADER_LINES = 1
_LEAST_FOOTER_LINES = 6
_FOOTER_SHARE = 0.25  # of a taller screen
_LINES_AROUND_LANES = 3  # a panel's empty line, its heading and its scenes
_LEAST_LANES = 2  # with room for fewer, each stream gets only a row


class _Body(NamedTuple):
    lines: list[Line]
    page: int = 1
    pages: int = 1


def draw(state: DashboardState, view: View, width: int, height: int, zone: tzinfo) -> list[Line]:
    """At most `height` lines of at most `width` cells, for a terminal of 80 by 24 or more."""
    body_height = height - _HEADER_LINES - max(_LEAST_FOOTER_LINES, int(height * _FOOTER_SHARE))
    lanes = min(MOST_LANES, body_height // len(state.streams) - _LINES_AROUND_LANES)
    if view.showing_help:
        return [_header(state, _Body([]), width, zone), *help_lines()]
    if lanes >= _LEAST_LANES:
        body = _panels(state, view, width, lanes)
        bottom = bottom_lines(state, view, width)
    else:
        body = _page_of_rows(state, view, width, body_height)
        bottom = remarks_in_full(state, view, width) + bottom_lines(state, view, width)
    above_bottom = height - len(bottom)
    footer_height = max(1, above_bottom - _HEADER_LINES - len(body.lines))
    lines = [_header(state, body, width, zone), *body.lines, *footer(state, width, footer_height, zone)][:above_bottom]
    return padded(lines, above_bottom) + bottom if bottom else lines


def _panels(state: DashboardState, view: View, width: int, lanes: int) -> _Body:
    lines: list[Line] = []
    for stream in state.streams.values():
        lines.append([])
        lines += panel(state, view, stream, width, lanes)
    if len(state.streams) == 1:  # there is room to set it off from the footer
        lines.append([])
    return _Body(lines)


def _page_of_rows(state: DashboardState, view: View, width: int, height: int) -> _Body:
    """The chosen stream's page, or the one whose turn it is. All are equally tall, so the footer stays put."""
    streams = list(state.streams.values())
    pages = math.ceil(len(streams) / height)
    rows_per_page = math.ceil(len(streams) / pages)
    turn = int(time.monotonic() / PAGE_S) % pages
    if view.stream_was_chosen:
        turn = list(state.streams).index(view.stream) // rows_per_page
    first = turn * rows_per_page
    rows = [row(state, view, stream, width) for stream in streams[first : first + rows_per_page]]
    return _Body(padded(rows, rows_per_page), page=turn + 1, pages=pages)


def _header(state: DashboardState, body: _Body, width: int, zone: tzinfo) -> Line:
    title = "streamscene"
    clock = f" {datetime.now(zone):%H:%M:%S}"
    streams = state.streams.values()
    paused = sum(stream.pause_reason is not None for stream in streams)
    offline = [stream.name for stream in streams if not stream.online and not stream.pause_reason]
    status = f"  {len(streams) - len(offline) - paused} of {len(streams)} online"
    if paused:
        status += f", {paused} paused"
    if body.pages > 1:
        status += f"  page {body.page} of {body.pages}"
    missing = f"  offline: {', '.join(offline)}" if offline else ""
    room = width - len(title) - len(status) - len(clock)
    return [Styled(title, "bold"), Styled(status), Styled(shortened(missing, room), "red"), Styled(clock, "dim")]
