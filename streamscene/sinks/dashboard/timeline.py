"""A stream's recent past, one second to a cell, with the present at the right and each scene in its own colour."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from streamscene.sinks.dashboard.state import CategoryKey, DashboardState, StreamState
from streamscene.sinks.dashboard.text import Line, Styled, band_of, colour_of, fit

_BLOCKS = " ▁▂▃▄▅▆▇"  # for scores from 0 to 1; a full block would run into the lane above


class _Stretch(NamedTuple):
    """The seconds of one scene that are in view."""

    seconds: range
    category: int | None


def _stretches(stream: StreamState, width: int) -> list[_Stretch]:
    view_end = int(stream.now_s) + 1
    view_start = view_end - width
    stretches = []
    start = view_start
    category = None  # of whatever came before the oldest scene that is remembered
    for scene in stream.scenes:
        end = min(view_end, max(view_start, int(scene.start_s)))
        stretches.append(_Stretch(range(start, end), category))
        start = end
        category = scene.category
    stretches.append(_Stretch(range(start, view_end), category))
    return [stretch for stretch in stretches if stretch.seconds]


def effect_lane(stream: StreamState, effect: str, width: int) -> Line:
    """One effect's scores, as blocks."""
    tallest = len(_BLOCKS) - 1
    line = []
    for stretch in _stretches(stream, width):
        scores = [stream.marks.get(second, {}).get(effect, 0) for second in stretch.seconds]
        blocks = [_BLOCKS[math.ceil(score * tallest)] for score in scores]
        line.append(Styled("".join(blocks), colour_of(stretch.category)))
    return line


def initials_lane(stream: StreamState, width: int) -> Line:
    """Each second's best effect, with a bar wherever a scene gives way to another."""
    line = []
    for n, stretch in enumerate(_stretches(stream, width)):
        cells = [_initial(stream.marks.get(second, {}), stream.thresholds) for second in stretch.seconds]
        if n > 0 and stretch.seconds.start > 0:
            cells[0] = "│"
        line.append(Styled(fit("".join(cells), len(cells)), colour_of(stretch.category)))
    return line


def _initial(scores: Mapping[str, float], thresholds: Mapping[str, float]) -> str:
    if not scores:
        return " "
    best = max(scores, key=lambda effect: scores[effect])
    return best[0] if scores[best] >= thresholds.get(best, math.inf) else "·"


def scene_lane(state: DashboardState, stream: StreamState, width: int) -> Line:
    """Each scene as a band that bears its category's number and name."""
    line = []
    for stretch in _stretches(stream, width):
        cells = len(stretch.seconds)
        if stretch.category:
            name = state.category_names.get(CategoryKey(stream.catalogue, stretch.category), "")
            line.append(Styled(fit(f"▏{stretch.category} {name}", cells), band_of(stretch.category)))
        else:
            line.append(Styled(" " * cells))
    return line
