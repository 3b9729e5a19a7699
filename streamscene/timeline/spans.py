"""A labelled stretch of a stream: what the history stores, and what label files and reports are made from."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from streamscene.events import (
    Break,
    Clip,
    Context,
    DeadAir,
    Effect,
    EffectStart,
    Fault,
    FaultKind,
    FaultStart,
    Gap,
    Loudness,
    Match,
    Repeat,
    Scene,
    StreamEvent,
    Title,
)

PART_MARK = " (part)"  # ends the label of a match or a repeat that is not the whole of its clip or item


class SpanKind(StrEnum):
    """The values are stored in the history and written to label files."""

    SCENE = "scene"
    EFFECT = "effect"
    MUTED_EFFECT = "muted_effect"
    CLIP = "clip"  # labelled with its path; it starts with its effect, which is the one key of `effects`
    GAP = "gap"
    TITLE = "title"
    DEAD_AIR = "dead_air"
    MATCH = "match"
    REPEAT = "repeat"
    BREAK = "break"
    FAULT = "fault"  # labelled in words, as in "dead channel 2"
    LOUDNESS = "loudness"  # of a whole period, and labelled "hour" or "file"


EFFECT_KINDS = (SpanKind.EFFECT, SpanKind.MUTED_EFFECT)  # their label is the effect


class Figures(NamedTuple):
    """How loud a stretch was, by EBU R 128."""

    loudness_lufs: float
    loudness_range_lu: float
    true_peak_dbtp: float

    def __str__(self) -> str:
        return (
            f"{self.loudness_lufs:.1f} LUFS, range {self.loudness_range_lu:.1f} LU, peak {self.true_peak_dbtp:.1f} dBTP"
        )


@dataclass(frozen=True, slots=True)
class Span:
    stream: str
    kind: str  # a SpanKind
    start_s: float  # from its timeline's origin
    end_s: float
    label: str  # for a scene, its category's name
    confidence: float | None = None
    category: int | None = None
    category_name: str | None = None
    effects: dict[str, float] = field(default_factory=dict)
    typical_s: float | None = None
    unusual: bool = False
    loudness: Figures | None = None  # of a scene or a period, if it was measured
    tally: str = ""  # of a period, as in its event

    def is_in(self, categories: Collection[str]) -> bool:
        """Whether its category is among these names and ids. None at all stands for any."""
        own = (str(self.category), (self.category_name or "").casefold())
        return not categories or any(name.casefold() in own for name in categories)


@dataclass(frozen=True)
class Timeline:
    """One file's spans, or one stream's over some period, in order of their starts."""

    stream: str
    spans: Iterable[Span]  # they can be gone through again and again, but need not be in memory
    origin_unix: float | None = None
    levels_db: bytes = b""  # below full scale, one for each window
    groups: tuple[tuple[str, ...], ...] = ()  # of effects
    track: int | str | None = None  # and channel: what was heard of a recording, if the user chose
    channel: int | None = None


def span_of(event: StreamEvent) -> Span | None:
    """The span of an event that tells of something that is over. A scene that was not heard has none."""
    match event:
        case Scene() if event.effects:
            span = _scene_span(event, typical_s=event.typical_s, unusual=event.unusual)
            return replace(span, loudness=figures_of(event))
        case Effect():
            return _effect_span(event, event.end_s)
        case Clip():
            effects = {event.effect: event.confidence}
            return Span(event.stream, SpanKind.CLIP, event.start_s, event.end_s, event.path, effects=effects)
        case Gap():
            return Span(event.stream, SpanKind.GAP, event.start_s, event.end_s, event.reason)
        case Fault():
            return Span(event.stream, SpanKind.FAULT, event.start_s, event.end_s, fault_words(event))
        case Loudness():
            span = Span(event.stream, SpanKind.LOUDNESS, event.start_s, event.end_s, event.period)
            return replace(span, loudness=figures_of(event), tally=event.tally)
        case Match():
            label = _as_part(event.clip, event.partial)
            return Span(event.stream, SpanKind.MATCH, event.start_s, event.end_s, label, event.confidence)
        case Repeat():
            label = _as_part(f"item {event.item}", event.partial)
            return Span(event.stream, SpanKind.REPEAT, event.start_s, event.end_s, label)
        case Break():
            label = "items " + ", ".join(map(str, event.items))
            return Span(event.stream, SpanKind.BREAK, event.start_s, event.end_s, label)
    return None


def open_span_of(event: StreamEvent) -> Span | None:
    """The span so far of an event that tells of something that is still going on."""
    match event:
        case Context():
            return _scene_span(event)
        case EffectStart():
            return _effect_span(event, event.start_s)
        case Title():
            return Span(event.stream, SpanKind.TITLE, event.start_s, event.start_s, event.title)
        case DeadAir(on=True):
            return Span(event.stream, SpanKind.DEAD_AIR, event.start_s, event.start_s, "dead air")
        case FaultStart():
            return Span(event.stream, SpanKind.FAULT, event.start_s, event.start_s, fault_words(event))
    return None


def figures_of(event: Scene | Loudness) -> Figures | None:
    if event.loudness_lufs is None or event.loudness_range_lu is None or event.true_peak_dbtp is None:
        return None
    return Figures(event.loudness_lufs, event.loudness_range_lu, event.true_peak_dbtp)


def fault_words(event: FaultStart | Fault) -> str:
    words = FaultKind(event.fault).words
    return f"{words} {event.channel}" if event.channel else words


def _as_part(label: str, partial: bool) -> str:
    return label + PART_MARK if partial else label


def _scene_span(scene: Scene | Context, typical_s: float | None = None, unusual: bool = False) -> Span:
    return Span(
        stream=scene.stream,
        kind=SpanKind.SCENE,
        start_s=scene.start_s,
        end_s=scene.end_s,
        label=scene.category_name or "",
        category=scene.category,
        category_name=scene.category_name,
        effects=scene.effects,
        typical_s=typical_s,
        unusual=unusual,
    )


def _effect_span(effect: Effect | EffectStart, end_s: float) -> Span:
    return Span(
        stream=effect.stream,
        kind=SpanKind.MUTED_EFFECT if effect.muted else SpanKind.EFFECT,
        start_s=effect.start_s,
        end_s=end_s,
        label=effect.effect,
        confidence=effect.confidence,
        category=effect.category,
        category_name=effect.category_name,
    )


def spans_of(events: Sequence[StreamEvent]) -> list[Span]:
    """A whole file's spans in order of their starts, a period before its scene, and that before the rest."""
    spans = [span for span in map(span_of, events) if span]
    file_end_s = max((span.end_s for span in spans), default=0.0)
    spans += _spans_until_next(DeadAir, events, file_end_s)
    spans += _spans_until_next(Title, events, file_end_s)
    return sorted(spans, key=lambda span: (span.start_s, span.kind != SpanKind.LOUDNESS, span.kind != SpanKind.SCENE))


def _spans_until_next(kind: type[DeadAir | Title], events: Iterable[StreamEvent], file_end_s: float) -> list[Span]:
    """What one of these events begins, the next one ends."""
    spans = []
    begun: Span | None = None
    for event in events:
        if isinstance(event, kind):
            if begun:
                spans.append(replace(begun, end_s=event.start_s))
            begun = open_span_of(event)
    if begun:
        spans.append(replace(begun, end_s=file_end_s))
    return spans


def timeline_between(stream: str, spans: Iterable[Span], start_unix: float, end_unix: float) -> Timeline:
    return Timeline(stream, list(cut_to_period(spans, start_unix, end_unix)), start_unix)


def cut_to_period(spans: Iterable[Span], start_unix: float, end_unix: float) -> Iterator[Span]:
    """The history's spans, cut to a period and timed from its start."""

    def into_period_s(unix: float) -> float:
        return round(min(max(unix, start_unix), end_unix) - start_unix, 3)

    return (
        replace(
            span,
            start_s=into_period_s(span.start_s),
            end_s=into_period_s(span.end_s),
            typical_s=None if span.typical_s is None else into_period_s(span.typical_s),
        )
        for span in spans
        if span.end_s > start_unix or span.start_s >= start_unix
    )
