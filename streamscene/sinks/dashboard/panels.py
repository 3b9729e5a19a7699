"""One stream on the dashboard: as a panel with a lane for each effect, or as a single row."""

import heapq
import math

from streamscene.sinks.dashboard.state import MAX_SECONDS, DashboardState, StreamState
from streamscene.sinks.dashboard.text import Line, Styled, colour_of, column, fit, padded, shortened, wrapped
from streamscene.sinks.dashboard.timeline import effect_lane, initials_lane, scene_lane
from streamscene.sinks.dashboard.view import View

MOST_LANES = 8
QUIET_DB = -70.0
LOUD_DB = -6.0
_METER_RANGE_DB = 80  # an empty meter is this far below full scale
_LEAST_SHOWN_SCORE = 0.02  # fainter effects would only flicker through the spare lanes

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


def panel(state: DashboardState, view: View, stream: StreamState, width: int, lanes: int) -> list[Line]:
    """A heading, `lanes` lines for effects, and a line of scenes. An offline stream's last seconds stay in view.

    A heading that is too long for its line takes lines from the effects.
    """
    timeline_width = width - _PANEL_LABELS
    heading = _heading(state, view, stream, width)[:lanes]
    lanes -= len(heading) - 1
    chosen = view.effect if view.stream == stream.name else None
    effects = _around(chosen, view.effects, lanes) if chosen else effects_by_strength(stream, width)[:lanes]
    effect_lines = [_effect_line(stream, effect, effect == chosen, timeline_width) for effect in effects]
    scenes = [Styled(fit("    scenes", _PANEL_LABELS), "dim"), *scene_lane(state, stream, timeline_width)]
    return [*heading, *padded(effect_lines, lanes), scenes]


def row(state: DashboardState, view: View, stream: StreamState, width: int) -> Line:
    name = _name(state, view, stream, _ROW_NAME)
    if absence := _absence(stream):
        return [*name, Styled(shortened(absence.text, width - _ROW_NAME), absence.style)]
    if not stream.scores:
        return [*name, Styled(fit("online", width - _ROW_NAME))]
    effect = view.effect if view.effect and view.stream == stream.name else _best_effect(stream)
    muted = ["MUTED"] if stream.muted or stream.sounding.get(effect) else []
    context = ", ".join(stream.troubles + muted) or state.context_name(stream)
    return [
        *name,
        _level(stream),
        Styled(column(effect, _ROW_EFFECT), _emphasis(stream, effect)),
        *_score(stream, effect),
        Styled(column(context, _ROW_CONTEXT), colour_of(stream.running_scene.category)),
        *initials_lane(stream, width - _ROW_LABELS),
    ]


def remarks_in_full(state: DashboardState, view: View, width: int) -> list[Line]:
    """What a row has no room for, of the stream that was chosen."""
    if not view.stream_was_chosen:
        return []
    stream = state.streams[view.stream]
    remarks = _absence(stream) or _remarks(state, stream)
    return [[Styled(line, remarks.style)] for line in wrapped(f"{stream.name}: {remarks.text}", width)]


def _heading(state: DashboardState, view: View, stream: StreamState, width: int) -> list[Line]:
    labels = _name(state, view, stream, _PANEL_NAME)
    remarks = _absence(stream)
    indent = _PANEL_NAME
    if remarks is None:
        labels += [*_level_meter(stream), _level(stream)]
        remarks = _remarks(state, stream)
        indent = _PANEL_LABELS
    first, *rest = (Styled(line, remarks.style) for line in wrapped(remarks.text, width - indent))
    return [[*labels, first], *([Styled(" " * indent), line] for line in rest)]


def _absence(stream: StreamState) -> Styled | None:
    """Why a stream is not being heard, if it is not."""
    if stream.pause_reason:
        return Styled(stream.pause_reason, "bold yellow")
    if not stream.online:
        return Styled(f"offline: {stream.reason}", "red")
    return None


def _remarks(state: DashboardState, stream: StreamState) -> Styled:
    scene = stream.running_scene
    remarks = [f"{state.context_name(stream)} for {max(0, stream.now_s - scene.start_s):.0f} s", *stream.troubles]
    if stream.muted:
        remarks.append("ALERTS MUTED")
    if stream.scores and stream.level_db < QUIET_DB:
        remarks.append("very quiet input")
    if stream.reason:
        remarks.append(stream.reason)
    if stream.title:
        remarks.append(stream.title)
    return Styled(" · ".join(remarks), f"bold {colour_of(scene.category)}")


def effects_by_strength(stream: StreamState, width: int) -> list[str]:
    """The best effect of the moment, then the strongest in view. Older scores count for less, but at least half."""
    weights = dict(stream.scores)
    for age_s in range(min(width - _PANEL_LABELS, MAX_SECONDS)):
        fading = 1 - age_s / (2 * width)
        for effect, score in stream.marks.get(int(stream.now_s) - age_s, {}).items():
            weights[effect] = max(weights.get(effect, 0), score * fading)
    effects = []
    if stream.online and stream.scores:
        effects.append(_best_effect(stream))
    for effect in heapq.nlargest(MOST_LANES, weights, key=lambda effect: weights[effect]):
        if weights[effect] >= _LEAST_SHOWN_SCORE and effect not in effects:
            effects.append(effect)
    return effects


def _around(chosen: str, effects: list[str], lanes: int) -> list[str]:
    """The first effects, or as many later ones as end with the chosen one."""
    first = max(0, effects.index(chosen) - lanes + 1)
    return effects[first : first + lanes]


def _best_effect(stream: StreamState) -> str:
    return max(stream.scores, key=lambda effect: stream.scores[effect])


def _effect_line(stream: StreamState, effect: str, is_chosen: bool, timeline_width: int) -> Line:
    is_muted = stream.sounding.get(effect, False)
    is_alert = effect in stream.sounding and not is_muted
    mark = "▶ " if is_alert else "▷ " if is_muted else "  "
    meter = _score_meter(stream.scores.get(effect, 0.0), stream.threshold(effect))
    remark = "muted " if is_muted else "corrected " if stream.is_corrected(effect) else ""  # over the oldest seconds
    return [
        Styled("› " if is_chosen else "  ", "bold"),
        Styled(mark, _emphasis(stream, effect)),
        *_label(effect, _PANEL_EFFECT, "reverse" if is_chosen else _emphasis(stream, effect)),
        Styled(f"{meter} ", "green" if is_alert else "dim"),
        *_score(stream, effect),
        Styled(remark, "bold yellow"),
        *effect_lane(stream, effect, timeline_width - len(remark)),
    ]


def _score_meter(score: float, threshold: float) -> str:
    """A bar with a tick at the threshold. For an effect that is off, the tick is at the very end."""
    filled = round(score * _METER)
    cells = ["━" if n < filled else "·" for n in range(_METER)]
    cells[int(min(_METER - 1, threshold * _METER))] = "┃"
    return "".join(cells)


def _score(stream: StreamState, effect: str) -> Line:
    """The score beside its threshold."""
    threshold = stream.threshold(effect)
    threshold_text = "off " if math.isinf(threshold) else f"{threshold:.2f}"
    return [
        Styled(f"{stream.scores.get(effect, 0.0):.2f}", _emphasis(stream, effect)),
        Styled(f"/{threshold_text} ", "dim"),
    ]


def _emphasis(stream: StreamState, effect: str) -> str:
    return "bold" if effect in stream.sounding else ""


def _name(state: DashboardState, view: View, stream: StreamState, width: int) -> Line:
    """The stream's name, after a mark for its health. Among several, the one that keys act on is set off."""
    if stream.pause_reason:
        mark = Styled("‖ ", "bold yellow")
    elif not stream.online:
        mark = Styled("✕ ", "bold red")
    elif stream.troubles:
        mark = Styled("! ", "bold yellow")
    else:
        mark = Styled("● ", "green")
    is_chosen = view.has_keys and view.stream == stream.name and len(state.streams) > 1
    return [mark, *_label(stream.name, width - _MARK, "bold reverse" if is_chosen else "bold")]


def _label(text: str, width: int, style: str) -> Line:
    """A column in which only the text has the style."""
    whole = column(text, width)
    words = whole.rstrip()
    return [Styled(words, style), Styled(whole.removeprefix(words))]


def _level_meter(stream: StreamState) -> Line:
    share = min(1, max(0, 1 + stream.level_db / _METER_RANGE_DB))
    filled = round(_METER * share)
    style = "green" if QUIET_DB < stream.level_db < LOUD_DB else "yellow"
    return [Styled("■" * filled, style), Styled("·" * (_METER - filled), "dim")]


def _level(stream: StreamState) -> Styled:
    return Styled(f"{stream.level_db:4.0f} dB ")
