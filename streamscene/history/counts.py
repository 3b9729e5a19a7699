"""How often each effect sounded, and for how long, by day or by hour."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import tzinfo
from typing import NamedTuple

from streamscene.corrections.marks import Verdict
from streamscene.corrections.store import SAME_START_S, CorrectionStore
from streamscene.history.connection import open_to_read
from streamscene.history.database import END_OF_TIME_UNIX, History
from streamscene.timeline.periods import Period, period_at, periods
from streamscene.timeline.spans import EFFECT_KINDS, Span, SpanKind

_LONGEST_SPAN_S = 366 * 86400  # a longer one comes of a clock that started in 1970


class Count(NamedTuple):
    """An event counts in the period that it began in. Its seconds go to the periods in which they passed."""

    stream: str
    period: Period
    effect: str
    events: int
    duration_s: float
    listened_s: float  # how much of the period the stream was heard for


def effect_counts(
    history: History,
    zone: tzinfo,
    unit: str = "day",
    *,
    since_unix: float = 0,
    until_unix: float = END_OF_TIME_UNIX,
    streams: Sequence[str] = (),
    effects: Sequence[str] = (),
    categories: Collection[str] = (),
) -> list[Count]:
    """By stream, period and effect. Named effects get a row for each period of listening; others only if they sounded.

    `unit` is "day" or "hour". With `categories`, only what happened in them is counted, the listening too.
    Events that have been marked wrong do not count.
    """
    wrong = WrongEvents(history)
    counts: list[Count] = []
    for stream in sorted(set(streams)) or history.streams():
        spans = history.spans(since_unix, until_unix, [stream], [SpanKind.SCENE, SpanKind.EFFECT])
        chosen = (span for span in spans if span.is_in(categories) and not wrong.holds(span))
        counts += _stream_counts(stream, chosen, _Calendar(since_unix, until_unix, zone, unit), effects)
    return counts


def corrections_beside(history: History) -> CorrectionStore:
    """To be read only, which works on a full or read-only disk too."""
    return CorrectionStore(history.path.parent if history.path else None, connect=open_to_read)


class WrongEvents:
    """Those that a user has marked wrong."""

    def __init__(self, history: History) -> None:
        self._starts_unix: dict[tuple[str, str], list[float]] = defaultdict(list)  # by stream and effect
        with closing(corrections_beside(history)) as store:
            for event in sorted(store.corrections(), key=lambda event: event.start_unix):
                if event.verdict is Verdict.WRONG:
                    self._starts_unix[event.stream, event.effect].append(event.start_unix)

    def holds(self, span: Span) -> bool:
        starts_unix = self._starts_unix.get((span.stream, span.label), ())
        at = bisect_right(starts_unix, span.start_s - SAME_START_S)
        return span.kind in EFFECT_KINDS and at < len(starts_unix) and starts_unix[at] < span.start_s + SAME_START_S


class _Calendar(NamedTuple):
    since_unix: float
    until_unix: float
    zone: tzinfo
    unit: str

    def shares(self, span: Span) -> Iterator[tuple[Period, float]]:
        """The span's seconds in each period, as far as they were asked about."""
        start, end = max(span.start_s, self.since_unix), min(span.end_s, self.until_unix)
        if end - start <= _LONGEST_SPAN_S:
            for period in periods(start, end, self.zone, self.unit):
                yield period, min(end, period.end) - max(start, period.start)


def _stream_counts(stream: str, spans: Iterable[Span], calendar: _Calendar, effects: Sequence[str]) -> Iterator[Count]:
    listened_s: dict[Period, float] = defaultdict(float)
    begun: dict[Period, Counter[str]] = defaultdict(Counter)
    sounded_s: dict[Period, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for span in spans:
        if span.kind == SpanKind.SCENE:
            for period, seconds in calendar.shares(span):
                listened_s[period] += seconds
        elif not effects or span.label in effects:
            if span.start_s >= calendar.since_unix:
                begun[period_at(span.start_s, calendar.zone, calendar.unit)][span.label] += 1
            for period, seconds in calendar.shares(span):
                sounded_s[period][span.label] += seconds
    for period in sorted({*listened_s, *begun, *sounded_s}):
        for effect in sorted({*effects, *begun[period], *sounded_s[period]}):
            duration_s = round(sounded_s[period][effect], 1)
            yield Count(stream, period, effect, begun[period][effect], duration_s, round(listened_s[period], 1))
