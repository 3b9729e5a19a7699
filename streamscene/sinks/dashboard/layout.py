"""How the screen is shared between the header, the streams and the footer. Nothing is said by colour alone."""

import math
import time
from datetime import datetime, tzinfo
from typing import NamedTuple

from streamscene.sinks.dashboard.footer import footer
from streamscene.sinks.dashboard.panels import panel, row
from streamscene.sinks.dashboard.state import DashboardState
from streamscene.sinks.dashboard.text import Line, Styled, fit, padded

PAGE_S = 5  # when the streams do not fit, each page shows for this long
_HEADER_LINES = 1
_LEAST_FOOTER_LINES = 6
_FOOTER_SHARE = 0.25  # of a taller screen
_LINES_AROUND_LANES = 3  # a panel's empty line, its heading and its scenes
_LEAST_LANES = 2  # with room for fewer, each stream gets only a row
_MOST_LANES = 8


class _Body(NamedTuple):
    lines: list[Line]
    page: int = 1
    pages: int = 1


def draw(state: DashboardState, width: int, height: int, zone: tzinfo) -> list[Line]:
    """At most `height` lines of at most `width` cells, for a terminal of 80 by 24 or more."""
    body_height = height - _HEADER_LINES - max(_LEAST_FOOTER_LINES, int(height * _FOOTER_SHARE))
    lanes = min(_MOST_LANES, body_height // len(state.streams) - _LINES_AROUND_LANES)
    body = _panels(state, width, lanes) if lanes >= _LEAST_LANES else _page_of_rows(state, width, body_height)
    footer_height = height - _HEADER_LINES - len(body.lines)
    return [_header(state, body, width, zone), *body.lines, *footer(state, width, footer_height, zone)][:height]


def _panels(state: DashboardState, width: int, lanes: int) -> _Body:
    lines: list[Line] = []
    for stream in state.streams.values():
        lines.append([])
        lines += panel(state, stream, width, lanes)
    if len(state.streams) == 1:  # there is room to set it off from the footer
        lines.append([])
    return _Body(lines)


def _page_of_rows(state: DashboardState, width: int, height: int) -> _Body:
    """The page whose turn it is. All pages are equally tall, so that the footer stays where it is."""
    streams = list(state.streams.values())
    pages = math.ceil(len(streams) / height)
    rows_per_page = math.ceil(len(streams) / pages)
    turn = int(time.monotonic() / PAGE_S) % pages
    first = turn * rows_per_page
    rows = [row(state, stream, width) for stream in streams[first : first + rows_per_page]]
    return _Body(padded(rows, rows_per_page), page=turn + 1, pages=pages)


def _header(state: DashboardState, body: _Body, width: int, zone: tzinfo) -> Line:
    title = "streamscene"
    clock = f" {datetime.now(zone):%H:%M:%S}"
    offline = [stream.name for stream in state.streams.values() if not stream.online]
    status = f"  {len(state.streams) - len(offline)} of {len(state.streams)} online"
    if body.pages > 1:
        status += f"  page {body.page} of {body.pages}"
    missing = f"  offline: {', '.join(offline)}" if offline else ""
    room = width - len(title) - len(status) - len(clock)
    return [Styled(title, "bold"), Styled(status), Styled(fit(missing, room), "red"), Styled(clock, "dim")]
