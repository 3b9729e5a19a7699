"""Air-time totals by hour or by day. In each row the six kinds of air time add up to the period's length."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import NamedTuple

import numpy as np

from streamscene.measuring.tally import summed
from streamscene.outputs.labels import csv_line
from streamscene.timeline.periods import Period, period_at, periods
from streamscene.timeline.spans import EFFECT_KINDS, Figures, Span, SpanKind, Timeline

KINDS = ("speech", "music", "speech_over_music", "silence", "other", "not_monitored")
TICKS_PER_S = 10
_HALF_TICK_S = 0.5 / TICKS_PER_S  # a span that reaches less far into an hour has no tick in it
_COUNTED_EFFECTS = ("speech", "music", "silence")
_LONGEST_ABSENCE_S = 366 * 86400  # a clock that started in 1970 must not bring half a million empty rows
_BREAK = "break"  # it has a column if there is any; its time is also in the six kinds
_NO_SCENE = 0  # among the numbers that an hour gives its categories


class _Piece(NamedTuple):
    """A span, placed by the wall clock."""

    start_unix: float
    end_unix: float
    span: Span


@dataclass
class _Ticks:
    """How long each kind of air time, and each category, was on."""

    kinds: Counter[str] = field(default_factory=Counter)
    categories: Counter[str] = field(default_factory=Counter)

    def add(self, other: _Ticks) -> None:
        self.kinds.update(other.kinds)
        self.categories.update(other.categories)


class _Row(NamedTuple):
    station: str
    period: str
    length_s: int
    ticks: _Ticks
    loudness: Figures | None


def _hour_ticks(hour: Period, pieces: Sequence[_Piece]) -> _Ticks:
    """Time that two recordings cover counts once."""

    def tick(unix: float) -> int:
        return max(0, round((unix - hour.start) * TICKS_PER_S))

    length = tick(hour.end)
    if not pieces:  # years can lie between two recordings
        return _Ticks(kinds=Counter(not_monitored=length))
    sounding = {effect: np.zeros(length, bool) for effect in _COUNTED_EFFECTS}
    lost = np.zeros(length, bool)
    dead_air = np.zeros(length, bool)
    in_break = np.zeros(length, bool)
    category = np.full(length, _NO_SCENE, np.uint16)
    numbers: dict[str, int] = {}
    for start_unix, end_unix, span in pieces:
        during = slice(tick(start_unix), tick(end_unix))
        if span.kind == "scene":
            category[during] = numbers.setdefault(span.label or "(none)", len(numbers) + 1)
        elif span.kind == "gap":
            lost[during] = True
        elif span.kind == "dead_air":
            dead_air[during] = True
        elif span.kind == _BREAK:
            in_break[during] = True
        else:
            sounding[span.label][during] = True
    category[lost] = _NO_SCENE
    for effect, ticks_on in sounding.items():
        ticks_on[dead_air] = effect == "silence"

    claims = {  # a tick goes to the first kind that claims it
        "not_monitored": category == _NO_SCENE,
        "speech_over_music": sounding["speech"] & sounding["music"],
        "speech": sounding["speech"],
        "music": sounding["music"],
        "silence": sounding["silence"],
    }
    ticks = _Ticks()
    unclaimed = np.ones(length, bool)
    for kind, claimed in claims.items():
        ticks.kinds[kind] = int(np.count_nonzero(claimed & unclaimed))
        unclaimed &= ~claimed
    ticks.kinds["other"] = int(np.count_nonzero(unclaimed))
    ticks.kinds[_BREAK] = int(np.count_nonzero(in_break))
    for name, number in numbers.items():
        ticks.categories[name] = int(np.count_nonzero(category == number))
    return ticks


def _is_counted(span: Span) -> bool:
    if span.kind in EFFECT_KINDS:
        return span.label in _COUNTED_EFFECTS
    return span.kind in ("scene", "gap", "dead_air", _BREAK) and span.end_s - span.start_s <= _LONGEST_ABSENCE_S


def _pieces(timeline: Timeline) -> Iterator[_Piece]:
    origin_unix = timeline.origin_unix or 0
    for span in filter(_is_counted, timeline.spans):
        yield _Piece(origin_unix + span.start_s, origin_unix + span.end_s, span)


def _ticks_by_hour(timelines: Sequence[Timeline], zone: tzinfo) -> dict[Period, _Ticks]:
    """The hours that hold a piece. Each is counted, and its pieces let go, once the pieces start after it."""
    counted = {}
    uncounted: dict[Period, list[_Piece]] = defaultdict(list)
    for piece in heapq.merge(*map(_pieces, timelines), key=lambda piece: piece.start_unix):
        while uncounted and (first := next(iter(uncounted))).end <= piece.start_unix:
            counted[first] = _hour_ticks(first, uncounted.pop(first))
        for hour in periods(piece.start_unix, piece.end_unix - _HALF_TICK_S, zone, "hour"):
            uncounted[hour].append(piece)
    return counted | {hour: _hour_ticks(hour, pieces) for hour, pieces in uncounted.items()}


def _ticks_by_period(timelines: Sequence[Timeline], zone: tzinfo, unit: str) -> dict[Period, _Ticks]:
    """Every period from the first that was heard to the last, but for absences of over a year."""
    heard = _ticks_by_hour(timelines, zone)
    totals: dict[Period, _Ticks] = defaultdict(_Ticks)
    done_unix = -math.inf
    for period in sorted({period_at(hour.start, zone, unit) for hour in heard}):
        since_unix = done_unix if period.start - done_unix <= _LONGEST_ABSENCE_S else period.start
        for hour in periods(since_unix, period.end, zone, "hour"):
            totals[period_at(hour.start, zone, unit)].add(heard.get(hour) or _hour_ticks(hour, []))
        done_unix = period.end
    return totals


def kind_totals_s(timeline: Timeline, length_s: float) -> dict[str, float]:
    """The kinds of air time in a timeline's first `length_s`, which holds all of its spans."""
    ticks = _Ticks()
    for hour_ticks in _ticks_by_hour([Timeline(timeline.stream, timeline.spans)], UTC).values():
        ticks.add(hour_ticks)
    monitored = sum(ticks.kinds[kind] for kind in KINDS if kind != "not_monitored")
    ticks.kinds["not_monitored"] = max(0, round(length_s * TICKS_PER_S) - monitored)
    return {kind: ticks.kinds[kind] / TICKS_PER_S for kind in KINDS}


def _loudness_by_period(timelines: Sequence[Timeline], zone: tzinfo, unit: str) -> dict[Period, Figures]:
    """Each period's figures, over all the pieces of it that were measured."""
    measured: dict[Period, list[Span]] = defaultdict(list)
    for timeline in timelines:
        for span in timeline.spans:
            if span.kind == SpanKind.LOUDNESS and span.tally:
                middle_unix = (timeline.origin_unix or 0) + (span.start_s + span.end_s) / 2
                measured[period_at(middle_unix, zone, unit)].append(span)
    return {period: summed(spans) for period, spans in measured.items()}


def _station_rows(station: str, timelines: Sequence[Timeline], zone: tzinfo, unit: str) -> Iterator[_Row]:
    dated = timelines[0].origin_unix is not None
    zone = zone if dated else UTC
    totals = _ticks_by_period(timelines, zone, unit)
    loudness = _loudness_by_period(timelines, zone, unit)
    for n, (period, ticks) in enumerate(totals.items(), 1):
        name = period.name if dated else f"{unit} {n}"
        yield _Row(station, name, round(period.end - period.start), ticks, loudness.get(period))


def airtime(timelines: Sequence[Timeline], zone: tzinfo, unit: str) -> Iterator[str]:
    """CSV in seconds. Timelines of one name are one station; one with no start time counts from its own start."""
    stations = defaultdict(list)
    for timeline in timelines:
        stations[timeline.stream].append(timeline)
    rows = [row for station, own in stations.items() for row in _station_rows(station, own, zone, unit)]
    categories = sorted({name for row in rows for name in row.ticks.categories})
    kinds = (*KINDS, _BREAK) if any(row.ticks.kinds[_BREAK] for row in rows) else KINDS
    kind_headings = [f"{kind}_s" for kind in kinds]
    category_headings = [f"category: {name}" for name in categories]
    loudness_headings = Figures._fields if any(row.loudness for row in rows) else ()
    yield csv_line(["stream", unit, "length_s", *kind_headings, *loudness_headings, *category_headings])
    for row in rows:
        kinds_s = [row.ticks.kinds[kind] / TICKS_PER_S for kind in kinds]
        categories_s = [row.ticks.categories[name] / TICKS_PER_S for name in categories]
        loudness = row.loudness or [None] * len(loudness_headings)
        yield csv_line([row.station, row.period, row.length_s, *kinds_s, *loudness, *categories_s])
