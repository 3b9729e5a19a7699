"""A board as lines of styled text. Nothing is said by colour alone."""

import heapq
import math
import time
from datetime import datetime, tzinfo
from itertools import zip_longest

from rich.cells import set_cell_size

from streamscene.files import printable
from streamscene.sinks.dashboard.state import DashboardState, Watched

Line = list[tuple[str, str]]  # text, and its style in rich's words
COLOURS = ["cyan", "yellow", "magenta", "green", "blue", "red", "bright_cyan", "bright_yellow", "bright_magenta"]
PAGE_S = 5  # when the streams do not fit, each page shows for this long
QUIET_DB = -70.0
_LABELS = 40  # columns to the left of the timeline
_BLOCKS = " ▁▂▃▄▅▆▇█"


def _fit(text: str, width: int) -> str:
    return set_cell_size(printable(text), max(0, width))


def _colour(category: int | None) -> str:
    return COLOURS[(category - 1) % len(COLOURS)] if category else "dim"


def _rule(title: str, width: int) -> Line:
    return [("─ ", "dim"), (title, "bold"), (" " + "─" * (width - len(title) - 3), "dim")]


def _health(stream: Watched, width: int) -> Line:
    mark, style = (
        ("✕", "bold red") if not stream.online else ("!", "bold yellow") if stream.dead_air else ("●", "green")
    )
    return [(mark + " ", style), (_fit(stream.name, width - 3) + " ", "bold")]


def _level(stream: Watched, width: int) -> Line:
    filled = round(width * min(1, max(0, 1 + stream.level_db / 80)))
    style = "yellow" if not QUIET_DB < stream.level_db < -6 else "green"
    return [("■" * filled, style), ("·" * (width - filled), "dim"), (f"{stream.level_db:4.0f} dB ", "")]


def _score(stream: Watched, effect: str) -> Line:
    """The score beside its threshold."""
    threshold, on = stream.thresholds[effect], effect in stream.sounding
    limit = "off " if math.isinf(threshold) else f"{threshold:.2f}"
    return [(f"{stream.scores[effect]:.2f}", "bold" if on else ""), (f"/{limit} ", "dim")]


def _scene_runs(stream: Watched, width: int) -> list[tuple[int, int, int | None]]:
    """The seconds from and to, and the category, of each scene that a timeline shows."""
    end = int(stream.now_s) + 1
    edges = [end - width, *(min(end, max(end - width, int(start_s))) for start_s, _ in stream.scenes), end]
    categories = [None, *(category for _, category in stream.scenes)]
    return [run for run in zip(edges, edges[1:], categories, strict=False) if run[1] > run[0]]


def _lane(stream: Watched, effect: str | None, width: int) -> Line:
    """An effect's scores, or else the best one's initial, for each second and in its scene's colour."""
    line: Line = []
    for start, end, category in _scene_runs(stream, width):
        marks = [stream.marks.get(second, {}) for second in range(start, end)]
        if effect:
            text = "".join([_BLOCKS[math.ceil(scores.get(effect, 0) * 8)] for scores in marks])
        else:
            best = [max(scores, key=scores.__getitem__, default="") for scores in marks]
            initials = [
                e[0] if e and s[e] >= stream.thresholds[e] else "·" if s else " "
                for e, s in zip(best, marks, strict=True)
            ]
            text = _fit("│" * bool(line and start > 0) + "".join(initials[bool(line and start > 0) :]), end - start)
        line.append((text, _colour(category)))
    return line


def _detailed(board: DashboardState, stream: Watched, width: int, lanes: int) -> list[Line]:
    category, name = board.context(stream)
    notes = [
        "DEAD AIR" * stream.dead_air,
        "very quiet input" * (stream.level_db < QUIET_DB),
        stream.title,
        stream.reason,
    ]
    about = " · ".join([f"{name} for {stream.now_s - stream.scenes[-1][0]:.0f} s", *filter(None, notes)])
    lines = [[*_health(stream, 20), *_level(stream, 12), (_fit(about, width - _LABELS), f"bold {_colour(category)}")]]
    if not stream.online:  # its last seconds stay in view
        lines = [[*_health(stream, 20), (_fit(f"offline: {stream.reason}", width - 20), "red")]]
    weights = dict(stream.scores)
    for age in range(width - _LABELS):  # an effect keeps its lane while it is in view, but the present comes first
        for effect, value in stream.marks.get(int(stream.now_s) - age, {}).items():
            weights[effect] = max(weights[effect], value * (1 - age / (2 * width)))
    top = heapq.nlargest(stream.online, stream.scores, stream.scores.__getitem__)
    for effect in [
        *top,
        *(e for e in heapq.nlargest(lanes, weights, weights.__getitem__) if e not in top and weights[e]),
    ][:lanes]:
        filled, limit = round(stream.scores[effect] * 12), min(11.0, stream.thresholds[effect] * 12)
        bar = "".join("┃" if n == int(limit) else "━" if n < filled else "·" for n in range(12))
        on = effect in stream.sounding
        label = (f"  {'▶' if on else ' '} {_fit(effect, 12)} ", "bold" if on else "")
        lines.append(
            [
                label,
                (bar + " ", "green" if on else "dim"),
                *_score(stream, effect),
                *_lane(stream, effect, width - _LABELS),
            ]
        )
    scenes: Line = [(_fit("    scenes", _LABELS), "dim")]
    for start, end, id in _scene_runs(stream, width - _LABELS):
        text = f"▏{id} {board.categories.get((board.catalogues[stream.name], id), '')}" if id else ""
        scenes.append((_fit(text, end - start), f"reverse {_colour(id)}" if id else ""))
    return [*lines, *[[]] * (lanes + 1 - len(lines)), scenes]


def _brief(board: DashboardState, stream: Watched, width: int) -> Line:
    if not stream.online or not stream.scores:
        text = "online" if stream.online else f"offline: {stream.reason}"
        return [*_health(stream, 14), (_fit(text, width - 14), "" if stream.online else "red")]
    effect, (category, name) = max(stream.scores, key=stream.scores.__getitem__), board.context(stream)
    return [
        *_health(stream, 14), *_level(stream, 0), (_fit(effect, 11) + " ", "bold" * (effect in stream.sounding)),
        *_score(stream, effect), (_fit("DEAD AIR" if stream.dead_air else name, 15) + " ", _colour(category)),
        *_lane(stream, None, width - 60),
    ]  # fmt: skip


def _footer(board: DashboardState, width: int, height: int, zone: tzinfo) -> list[Line]:
    left = width * 3 // 5
    recent: list[Line] = [
        [
            (f"{datetime.fromtimestamp(at, zone):%H:%M:%S} ", "dim"),
            (_fit(f"{stream} {text}", left - 10) + " ", "red" * bad),
        ]
        for at, stream, text, bad in list(board.recent)[::-1][: height - 1]
    ]
    groups = [group for each in board.groups.values() for group in each][: (height - 2) // 2]
    current = {(board.catalogues[name], stream.scenes[-1][1]) for name, stream in board.streams.items()}
    shown = sorted(board.categories, key=lambda key: key not in current)[: height - 1 - len(groups) - bool(groups)]
    kinds: list[Line] = [
        [(f"{key[1]:>3} ", f"reverse {_colour(key[1])}"), (_fit(" " + board.categories[key], width - left - 4), "")]
        for key in board.categories
        if key in shown
    ]
    kinds += [_rule("effect groups", width - left)] * bool(groups)
    kinds += [[(_fit(", ".join(group), width - left), "dim")] for group in groups]
    rows = zip_longest([_rule("events", left - 1) + [(" ", "")], *recent], [_rule("categories", width - left), *kinds])
    return [(events or [(" " * left, "")]) + (categories or []) for events, categories in rows]


def draw(board: DashboardState, width: int, height: int, zone: tzinfo) -> list[Line]:
    """At most `height` lines of at most `width` cells, for a terminal of 80 by 24 or more."""
    streams = list(board.streams.values())
    room = height - 1 - max(6, height // 4)
    offline = [stream.name for stream in streams if not stream.online]
    status, lanes = f"  {len(streams) - len(offline)} of {len(streams)} online", min(8, room // len(streams) - 3)
    if lanes >= 2:
        body = [line for stream in streams for line in [[], *_detailed(board, stream, width, lanes)]] + [[]] * (
            len(streams) == 1
        )
    else:
        pages = -(-len(streams) // room)
        page, each = int(time.monotonic() / PAGE_S) % pages, -(-len(streams) // pages)
        body = [_brief(board, stream, width) for stream in streams[page * each :][:each]]
        body += [[]] * (each - len(body))
        status += f"  page {page + 1} of {pages}" * (pages > 1)
    missing = _fit(f"  offline: {', '.join(offline)}" * bool(offline), width - 20 - len(status))
    header = [("streamscene", "bold"), (status, ""), (missing, "red"), (f" {datetime.now(zone):%H:%M:%S}", "dim")]
    return [header, *body, *_footer(board, width, height - 1 - len(body), zone)][:height]
