"""Spans as the pages' scripts read them."""

from datetime import tzinfo

import msgspec

from streamscene.timeline.spans import EFFECT_KINDS, Span, SpanKind


class Item(msgspec.Struct, omit_defaults=True):
    kind: str
    start_s: float
    end_s: float
    label: str
    confidence: float | None = None
    category: int | None = None  # of a scene
    effects: dict[str, float] = {}
    typical_s: float | None = None
    unusual: bool = False
    muted: bool = False
    loudness: dict[str, float] | None = None


def item_of(span: Span) -> Item:
    return Item(
        kind=SpanKind.EFFECT if span.kind in EFFECT_KINDS else span.kind,
        start_s=span.start_s,
        end_s=span.end_s,
        label=span.label,
        confidence=span.confidence,
        category=span.category if span.kind == SpanKind.SCENE else None,
        effects=span.effects,
        typical_s=span.typical_s,
        unusual=span.unusual,
        muted=span.kind == SpanKind.MUTED_EFFECT,
        loudness=span.loudness._asdict() if span.loudness else None,
    )


def zone_name(zone: tzinfo) -> str | None:
    """The zone as a browser knows it. A machine's own zone may have no name, and then the browser takes its own."""
    return None if str(zone) == "local" else str(zone)
