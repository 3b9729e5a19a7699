"""Air-time totals by hour or by day. In each row the six kinds add up to the period's length."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, tzinfo

import numpy as np

from streamscene.outputs.labels import csv_line
from streamscene.timeline.periods import Period, period_at, periods
from streamscene.timeline.spans import Timeline

KINDS = ("speech", "music", "speech_over_music", "silence", "other", "not_monitored")
TICKS_PER_S = 10
Piece = tuple[float, float, str, str]  # Unix times from and to, kind, label


def _hour(period: Period, pieces: Sequence[Piece]) -> Counter[tuple[str, str]]:
    """Ticks of each kind and of each category. Time that two recordings cover counts once."""
    ticks = round((period.end - period.start) * TICKS_PER_S)
    on = {name: np.zeros(ticks, bool) for name in ("speech", "music", "silence", "gap")}
    names, category = {"": 0}, np.zeros(ticks, np.intp)
    for start, end, kind, label in pieces:
        at = slice(*(max(0, round((unix - period.start) * TICKS_PER_S)) for unix in (start, end)))
        if kind == "scene":
            category[at] = names.setdefault(label or "(none)", len(names))
        else:
            on[label if kind == "effect" else kind][at] = True
    category[on["gap"]] = 0
    speech, music = on["speech"], on["music"]
    kinds = np.select([category == 0, speech & music, speech, music, on["silence"]], [5, 2, 0, 1, 3], 4)
    totals = Counter({("kind", KINDS[n]): count for n, count in enumerate(np.bincount(kinds).tolist())})
    totals.update({("category", name): int((category == n).sum()) for name, n in names.items() if n})
    return totals


def _totals(timelines: Sequence[Timeline], zone: tzinfo, unit: str) -> dict[Period, Counter[tuple[str, str]]]:
    hours: dict[Period, list[Piece]] = defaultdict(list)
    for timeline in timelines:
        for span in timeline.spans:
            if span.kind in ("scene", "gap") or (span.kind == "effect" and span.label in KINDS[:2] + KINDS[3:4]):
                start, end = (at_s + (timeline.origin_unix or 0) for at_s in (span.start_s, span.end_s))
                for hour in periods(start, end - 0.05, zone, "hour"):
                    hours[hour].append((start, end, span.kind, span.label))
    totals: dict[Period, Counter[tuple[str, str]]] = defaultdict(Counter)
    if hours:
        first, last = period_at(min(hours).start, zone, unit), period_at(max(hours).start, zone, unit)
        for hour in periods(first.start, last.end, zone, "hour"):
            totals[period_at(hour.start, zone, unit)].update(_hour(hour, hours.get(hour, [])))
    return totals


def airtime(timelines: Sequence[Timeline], zone: tzinfo, unit: str) -> Iterator[str]:
    """CSV in seconds. Timelines of one name are one station; one with no start time counts from its own start."""
    stations: dict[str, list[Timeline]] = defaultdict(list)
    for timeline in timelines:
        stations[timeline.stream].append(timeline)
    rows = []
    for name, own in stations.items():
        dated = own[0].origin_unix is not None
        for n, (period, totals) in enumerate(_totals(own, zone if dated else UTC, unit).items(), 1):
            rows.append(([name, period.name if dated else f"{unit} {n}", round(period.end - period.start)], totals))
    categories = sorted({key for _, totals in rows for key in totals if key[0] == "category"})
    yield csv_line(["stream", unit, "length_s", *(f"{k}_s" for k in KINDS), *(f"category: {c}" for _, c in categories)])
    for start, totals in rows:
        yield csv_line([*start, *(totals[key] / TICKS_PER_S for key in [*(("kind", k) for k in KINDS), *categories])])
