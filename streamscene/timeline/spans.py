"""A labelled stretch of a stream: what the history stores, and what label files and reports are made from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from streamscene.events import DeadAir, Effect, Gap, Scene, StreamEvent


@dataclass(frozen=True, slots=True)
class Span:
    stream: str
    kind: str  # scene, effect, gap, title or dead_air
    start_s: float  # from its timeline's origin
    end_s: float
    label: str  # for a scene, its category's name
    confidence: float | None = None
    category: int | None = None
    category_name: str | None = None
    effects: dict[str, float] = field(default_factory=dict)
    typical_s: float | None = None
    unusual: bool = False


@dataclass(frozen=True)
class Timeline:
    """One file's spans, or one stream's over some period, in order of their starts."""

    stream: str
    spans: list[Span]
    origin_unix: float | None = None
    levels_db: bytes = b""  # below full scale, one for each window
    groups: tuple[tuple[str, ...], ...] = ()  # of effects


def span_of(event: StreamEvent) -> Span | None:
    match event:
        case Scene(effects=effects) if effects:
            return Span(
                event.stream, "scene", event.start_s, event.end_s, event.category_name or "", None, event.category,
                event.category_name, effects, event.typical_s, event.unusual,
            )  # fmt: skip
        case Effect():
            return Span(
                event.stream, "effect", event.start_s, event.end_s, event.effect, event.confidence, event.category,
                event.category_name,
            )  # fmt: skip
        case Gap():
            return Span(event.stream, "gap", event.start_s, event.end_s, event.reason)
    return None


def spans_of(events: Sequence[StreamEvent]) -> list[Span]:
    spans = list(filter(None, map(span_of, events)))
    edges = [event.start_s for event in events if isinstance(event, DeadAir)]
    if edges:
        edges.append(max(span.end_s for span in spans))
        pairs = zip(edges[::2], edges[1::2], strict=False)
        spans += [Span(events[0].stream, "dead_air", start_s, end_s, "dead air") for start_s, end_s in pairs]
    return sorted(spans, key=lambda span: (span.start_s, span.kind != "scene"))


def timeline_between(stream: str, spans: Iterable[Span], start_unix: float, end_unix: float) -> Timeline:
    """The history's spans, cut to a period and timed from its start."""

    def inside(unix: float) -> float:
        return round(min(max(unix, start_unix), end_unix) - start_unix, 3)

    cut = [
        replace(
            span,
            start_s=inside(span.start_s),
            end_s=inside(span.end_s),
            typical_s=span.typical_s and inside(span.typical_s),
        )
        for span in spans
        if span.end_s > start_unix or span.start_s >= start_unix
    ]
    return Timeline(stream, cut, start_unix)
