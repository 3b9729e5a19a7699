"""Tables for people to read."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import tzinfo

from streamscene.categories.catalogue import Catalogue
from streamscene.files import printable
from streamscene.outputs.labels import clock, wall_time
from streamscene.timeline.spans import EFFECT_KINDS, Span, SpanKind, Timeline

_MAX_NAMED_EFFECTS = 4
_MIN_NAMED_SHARE = 0.05  # for all but the strongest


def _widths(rows: Iterable[Sequence[object]]) -> list[int]:
    widths: list[int] = []
    for row in rows:
        lengths = [len(str(cell)) for cell in row]
        widths = list(map(max, widths or lengths, lengths, strict=True))
    return widths


def _aligned(rows: Iterable[Sequence[object]], widths: Sequence[int], indent: str) -> Iterator[str]:
    for row in rows:
        cells = (printable(str(cell)).ljust(width) for cell, width in zip(row, widths, strict=True))
        yield indent + "  ".join(cells).rstrip() + "\n"


def columns(rows: Sequence[Sequence[object]], indent: str = "") -> Iterator[str]:
    """Rows as aligned lines."""
    return _aligned(rows, _widths(rows), indent)


def figure_text(value: float | None, decimals: int = 2) -> str:
    """A dash stands for one that was not measured."""
    if value is None or math.isnan(value):
        return "-"
    if isinstance(value, float):
        return f"{value:.{decimals}f}"
    return str(value)


def strongest(effects: dict[str, float]) -> str:
    ranked = sorted(effects, key=lambda effect: -effects[effect])
    runners_up = [effect for effect in ranked[1:_MAX_NAMED_EFFECTS] if effects[effect] >= _MIN_NAMED_SHARE]
    return ", ".join(f"{effect} {effects[effect]:.0%}" for effect in ranked[:1] + runners_up)


def _about(span: Span) -> tuple[str, str]:
    """The cells under "what" and "confidence"."""
    if span.kind == "scene":
        what = f"scene: {span.label} [{span.category}]"
        if span.unusual:
            what += " (unusual)"
        if span.loudness:
            return what, f"{strongest(span.effects)}; {span.loudness}"
        return what, strongest(span.effects)
    if span.kind == SpanKind.LOUDNESS:
        return f"loudness of the {span.label}", str(span.loudness)
    if span.kind in EFFECT_KINDS:
        mark = " (muted)" if span.kind == SpanKind.MUTED_EFFECT else ""
        return f"  {span.label}{mark}", f"{span.confidence:.2f}"
    if span.kind == SpanKind.MATCH:
        return f"  match: {span.label}", f"{span.confidence:.2f}"
    return f"  {span.kind}", span.label


def _when(timeline: Timeline, at_s: float, zone: tzinfo) -> str:
    """The date and time to a second, or else the time from the start to a tenth."""
    if timeline.origin_unix is None:
        return clock(round(at_s, 1)).removesuffix("00")
    to_the_second, _, _ = wall_time(timeline, at_s, zone).partition(".")
    return to_the_second.replace("T", " ")


def _timeline_rows(timeline: Timeline, zone: tzinfo) -> Iterator[Sequence[str]]:
    yield "start", "end", "what", "confidence"
    for span in timeline.spans:
        yield _when(timeline, span.start_s, zone), _when(timeline, span.end_s, zone), *_about(span)


def timeline_table(timelines: Sequence[Timeline], zone: tzinfo) -> Iterator[str]:
    """Each stream's scenes, with the effects that began in them below. The rows are made twice, and never kept."""
    for timeline in timelines:
        widths = _widths(_timeline_rows(timeline, zone))
        yield printable(timeline.stream) + "\n"
        yield from _aligned(_timeline_rows(timeline, zone), widths, indent="  ")
        yield "\n"


def category_table(catalogue: Catalogue) -> Iterator[str]:
    rows: list[Sequence[object]] = [("id", "name", "scenes", "sounds like")]
    for category in catalogue.visible():
        scenes = sum(part.scenes for part in catalogue.known.values() if catalogue.public(part.id) is category)
        name = f"{category.name} (pinned)" if category.pinned else category.name
        rows.append((category.id, name, scenes, strongest(category.makeup.effects)))
    yield f"categories ({printable(catalogue.name)})\n"
    yield from columns(rows, indent="  ")
    if catalogue.groups:
        groups = "; ".join(", ".join(group) for group in catalogue.groups)
        yield f"  effect groups: {printable(groups)}\n"
