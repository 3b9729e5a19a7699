"""Tables for people to read."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo

from streamscene.categories.catalogue import Catalogue
from streamscene.files import printable
from streamscene.outputs.labels import clock, wall_time
from streamscene.timeline.spans import Span, Timeline


def columns(rows: Sequence[Sequence[object]], indent: str = "") -> Iterator[str]:
    """Rows as aligned lines."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() + "\n"


def strongest(effects: dict[str, float]) -> str:
    ranked = sorted(effects.items(), key=lambda item: -item[1])
    return ", ".join(f"{effect} {value:.0%}" for n, (effect, value) in enumerate(ranked[:4]) if value >= 0.05 or not n)


def _about(span: Span) -> tuple[str, str]:
    if span.kind == "scene":
        return f"scene: {span.label} [{span.category}]" + " (unusual)" * span.unusual, strongest(span.effects)
    return (f"  {span.label}", f"{span.confidence:.2f}") if span.kind == "effect" else (f"  {span.kind}", span.label)


def timeline_table(timelines: Sequence[Timeline], zone: tzinfo) -> Iterator[str]:
    """Each stream's scenes, with the effects that began in them below."""
    for timeline in timelines:

        def when(at_s: float, timeline: Timeline = timeline) -> str:
            return wall_time(timeline, at_s, zone)[:19].replace("T", " ") or clock(round(at_s, 1))[:-2]

        yield printable(timeline.stream) + "\n"
        rows = [(when(span.start_s), when(span.end_s), *_about(span)) for span in timeline.spans]
        yield from columns([("start", "end", "what", "confidence"), *rows], "  ")
        yield "\n"


def category_table(catalogue: Catalogue) -> Iterator[str]:
    rows = []
    for kind in catalogue.visible():
        scenes = sum(other.scenes for other in catalogue.known.values() if catalogue.public(other.id) is kind)
        rows.append((kind.id, kind.name + " (pinned)" * kind.pinned, scenes, strongest(kind.effects)))
    yield f"categories ({printable(catalogue.name)})\n"
    yield from columns([("id", "name", "scenes", "sounds like"), *rows], "  ")
    if catalogue.groups:
        yield f"  effect groups: {printable('; '.join(', '.join(group) for group in catalogue.groups))}\n"
