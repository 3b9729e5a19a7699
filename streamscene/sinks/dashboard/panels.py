"""One stream on the dashboard: as a panel with a lane for each effect, or as a single row."""

import heapq
import math

from streamscene.sinks.dashboard.state import DashboardState, StreamState
from streamscene.sinks.dashboard.text import Line, Styled, colour_of, column, fit, padded
from streamscene.sinks.dashboard.timeline import effect_lane, initials_lane, scene_lane

QUIET_DB = -70.0
LOUD_DB = -6.0
_METER_RANGE_DB = 80  # an empty meter is this far below full scale

# Widths, in cells.
_MARK = len("● ")
_LEVEL = len(" -20 dB ")
_SCORE = len("0.90/0.50 ")
_METER = 12  # of the level, and of each score
_PANEL_NAME = 20
_PANEL_EFFECT = 13
_PANEL_LABELS = _PANEL_NAME + _METER + _LEVEL  # left of the timeline; an effect's labels add up to the same
_ROW_NAME = 14
_ROW_EFFECT = 12
_ROW_CONTEXT = 16
_ROW_LABELS = _ROW_NAME + _LEVEL + _ROW_EFFECT + _SCORE + _ROW_CONTEXT


def panel(state: DashboardState, stream: StreamState, width: int, lanes: int) -> list[Line]:
    """A heading, `lanes` lines for effects, and a line of scenes. An offline stream's last seconds stay in view."""
    timeline_width = width - _PANEL_LABELS
    effects = _effects_to_show(stream, width, lanes)
    effect_lines = [_effect_labels(stream, effect) + effect_lane(stream, effect, timeline_width) for effect in effects]
    scenes = [Styled(fit("    scenes", _PANEL_LABELS), "dim"), *scene_lane(state, stream, timeline_width)]
    return [_heading(state, stream, width), *padded(effect_lines, lanes), scenes]


def row(state: DashboardState, stream: StreamState, width: int) -> Line:
    if not stream.online:
        return _offline(stream, _ROW_NAME, width)
    if not stream.scores:
        return [*_name(stream, _ROW_NAME), Styled(fit("online", width - _ROW_NAME))]
    effect = _best_effect(stream)
    context = ", ".join(stream.troubles) or state.context_name(stream)
    return [
        *_name(stream, _ROW_NAME),
        _level(stream),
        Styled(column(effect, _ROW_EFFECT), _emphasis(stream, effect)),
        *_score(stream, effect),
        Styled(column(context, _ROW_CONTEXT), colour_of(stream.running_scene.category)),
        *initials_lane(stream, width - _ROW_LABELS),
    ]


def _heading(state: DashboardState, stream: StreamState, width: int) -> Line:
    if not stream.online:
        return _offline(stream, _PANEL_NAME, width)
    scene = stream.running_scene
    remarks = [f"{state.context_name(stream)} for {stream.now_s - scene.start_s:.0f} s"]
    remarks += stream.troubles
    if stream.level_db < QUIET_DB:
        remarks.append("very quiet input")
    if stream.title:
        remarks.append(stream.title)
    if stream.reason:
        remarks.append(stream.reason)
    about = Styled(fit(" · ".join(remarks), width - _PANEL_LABELS), f"bold {colour_of(scene.category)}")
    return [*_name(stream, _PANEL_NAME), *_level_meter(stream), _level(stream), about]


def _effects_to_show(stream: StreamState, width: int, lanes: int) -> list[str]:
    """The best effect of the moment, then the strongest in view. Older scores count for less, but at least half."""
    weights = dict(stream.scores)
    for age_s in range(width - _PANEL_LABELS):
        fading = 1 - age_s / (2 * width)
        for effect, score in stream.marks.get(int(stream.now_s) - age_s, {}).items():
            weights[effect] = max(weights[effect], score * fading)
    effects = []
    if stream.online and stream.scores:
        effects.append(_best_effect(stream))
    for effect in heapq.nlargest(lanes, weights, key=lambda effect: weights[effect]):
        if weights[effect] > 0 and effect not in effects:
            effects.append(effect)
    return effects[:lanes]


def _best_effect(stream: StreamState) -> str:
    return max(stream.scores, key=lambda effect: stream.scores[effect])


def _effect_labels(stream: StreamState, effect: str) -> Line:
    sounding = effect in stream.sounding
    pointer = "  ▶ " if sounding else "    "
    return [
        Styled(pointer + column(effect, _PANEL_EFFECT), _emphasis(stream, effect)),
        Styled(_score_meter(stream.scores[effect], stream.thresholds[effect]) + " ", "green" if sounding else "dim"),
        *_score(stream, effect),
    ]


def _score_meter(score: float, threshold: float) -> str:
    """A bar with a tick at the threshold. For an effect that is off, the tick is at the very end."""
    filled = round(score * _METER)
    cells = ["━" if n < filled else "·" for n in range(_METER)]
    cells[int(min(_METER - 1, threshold * _METER))] = "┃"
    return "".join(cells)


def _score(stream: StreamState, effect: str) -> Line:
    """The score beside its threshold."""
    threshold = stream.thresholds[effect]
    threshold_text = "off " if math.isinf(threshold) else f"{threshold:.2f}"
    return [Styled(f"{stream.scores[effect]:.2f}", _emphasis(stream, effect)), Styled(f"/{threshold_text} ", "dim")]


def _emphasis(stream: StreamState, effect: str) -> str:
    return "bold" if effect in stream.sounding else ""


def _name(stream: StreamState, width: int) -> Line:
    """The stream's name, after a mark for its health."""
    if not stream.online:
        mark = Styled("✕ ", "bold red")
    elif stream.troubles:
        mark = Styled("! ", "bold yellow")
    else:
        mark = Styled("● ", "green")
    return [mark, Styled(column(stream.name, width - _MARK), "bold")]


def _offline(stream: StreamState, name_width: int, width: int) -> Line:
    return [*_name(stream, name_width), Styled(fit(f"offline: {stream.reason}", width - name_width), "red")]


def _level_meter(stream: StreamState) -> Line:
    share = min(1, max(0, 1 + stream.level_db / _METER_RANGE_DB))
    filled = round(_METER * share)
    style = "green" if QUIET_DB < stream.level_db < LOUD_DB else "yellow"
    return [Styled("■" * filled, style), Styled("·" * (_METER - filled), "dim")]


def _level(stream: StreamState) -> Styled:
    return Styled(f"{stream.level_db:4.0f} dB ")
