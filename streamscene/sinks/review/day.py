"""One stream's day: the history's spans, each effect with its clip, its trace and what was said of it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import msgspec

from streamscene.corrections.actions import described
from streamscene.corrections.marks import ANY_SOUND, Verdict
from streamscene.corrections.store import SAME_START_S, KeptEvent
from streamscene.effects.showing import BACKDROP
from streamscene.pages.items import Item, item_of
from streamscene.sinks.review.links import Links, is_playable
from streamscene.timeline.periods import Period
from streamscene.timeline.spans import EFFECT_KINDS, Span, SpanKind, cut_to_period

_ANNOUNCED_WITHIN_S = 2.0  # a rise in level that an effect follows so soon is that effect


class Heard(Item):
    """An effect, or a sound that raised none."""

    start_unix: float = 0.0  # which names it to a command; `start_s` is cut to the day
    number: int | None = None  # if it can be corrected
    said: str = ""
    is_wrong: bool = False
    clip: str | None = None  # a token


class _ByStart[T]:
    """Finds what belongs to an event: it has the same effect, and nearly the same start."""

    def __init__(self, entries: Iterable[tuple[str, float, T]]) -> None:
        self._entries: dict[str, list[tuple[float, T]]] = defaultdict(list)
        for effect, start_unix, value in sorted(entries, key=lambda entry: entry[1]):
            self._entries[effect].append((start_unix, value))

    def get(self, effect: str, start_unix: float) -> T | None:
        entries = self._entries.get(effect, [])
        after = bisect_left(entries, start_unix, key=lambda entry: entry[0])
        near = [entry for entry in entries[max(0, after - 1) : after + 1] if abs(entry[0] - start_unix) < SAME_START_S]
        return min(near, key=lambda entry: abs(entry[0] - start_unix))[1] if near else None


def clip_effect(clip: Span) -> str:
    return next(iter(clip.effects), "")


def day_items(
    day: Period,
    spans: Sequence[Span],
    kept: Sequence[KeptEvent],
    links: Links,
    parents: Mapping[str, str],
    asked_for: Collection[str],
) -> list[Item]:
    """In order of their starts, and timed from the day's. `parents` goes by child."""
    effects = [
        span for span in spans if span.kind in EFFECT_KINDS and (span.label not in BACKDROP or span.label in asked_for)
    ]
    clips = _ByStart((clip_effect(span), span.start_s, span.label) for span in spans if span.kind == SpanKind.CLIP)
    traces = _ByStart((event.effect, event.start_unix, event) for event in kept)
    children = _ByStart((parents[span.label], span.start_s, span) for span in effects if span.label in parents)

    others = [span for span in spans if span.kind not in (*EFFECT_KINDS, SpanKind.CLIP, SpanKind.LOUDNESS)]
    items = [item_of(span) for span in cut_to_period(others, day.start, day.end)]
    for span in [*effects, *_unknown_sounds(kept, effects)]:
        trace = traces.get(span.label, span.start_s)
        path = clips.get(span.label, span.start_s)
        if not (trace or path) and children.get(span.label, span.start_s):
            continue  # one sound gets one row, under its most specific name
        for cut in cut_to_period([span], day.start, day.end):
            heard = Heard(**msgspec.structs.asdict(item_of(cut)), start_unix=span.start_s)
            if path and is_playable(path):
                heard.clip = links.token(path)
            if trace:
                heard.number, heard.said, heard.is_wrong = (
                    trace.number,
                    described(trace),
                    trace.verdict is Verdict.WRONG,
                )
            items.append(heard)
    return sorted(items, key=lambda item: item.start_s)


def _unknown_sounds(kept: Sequence[KeptEvent], effects: Sequence[Span]) -> list[Span]:
    """Rises in level that no effect explains. The history has none of them, but they can be taught."""
    unknown = []
    explained_until = 0.0
    following = iter(effects)
    effect = next(following, None)
    for event in sorted(kept, key=lambda event: event.start_unix):
        while effect and effect.start_s <= event.start_unix + _ANNOUNCED_WITHIN_S:
            explained_until = max(explained_until, effect.end_s)
            effect = next(following, None)
        if event.effect == ANY_SOUND and (event.taught or explained_until < event.start_unix):
            unknown.append(Span(event.stream, SpanKind.EFFECT, event.start_unix, event.start_unix, ANY_SOUND))
    return unknown
