"""The answer of `history --by`, in each format that can hold it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import msgspec

from streamscene.files import printable
from streamscene.history.counts import Count
from streamscene.outputs.labels import clock, csv_line
from streamscene.outputs.text import columns


def _length(seconds: float) -> str:
    return clock(round(seconds)).removesuffix(".000")


def _table(counts: Sequence[Count], unit: str) -> Iterator[str]:
    for stream, group in groupby(counts, lambda each: each.stream):
        own = list(group)
        rows: list[Sequence[object]] = [(unit, "effect", "count", "duration", "listened")]
        for each in own:
            rows.append(
                (each.period.name, each.effect, each.events, _length(each.duration_s), _length(each.listened_s))
            )
        listened_s = sum({each.period: each.listened_s for each in own}.values())
        for effect in sorted({each.effect for each in own}):
            count = sum(each.events for each in own if each.effect == effect)
            duration_s = sum(each.duration_s for each in own if each.effect == effect)
            rows.append(("total", effect, count, _length(duration_s), _length(listened_s)))
        yield printable(stream) + "\n"
        yield from columns(rows, indent="  ")
        yield "\n"


def _fields(each: Count, unit: str) -> dict[str, object]:
    return {
        "stream": each.stream,
        unit: each.period.name,
        "effect": each.effect,
        "count": each.events,
        "duration_s": each.duration_s,
        "listened_s": each.listened_s,
    }


def _csv(counts: Sequence[Count], unit: str) -> Iterator[str]:
    yield csv_line(_fields(counts[0], unit))
    for each in counts:
        yield csv_line(_fields(each, unit).values())


def _json_lines(counts: Sequence[Count], unit: str) -> Iterator[str]:
    for each in counts:
        yield msgspec.json.encode({"type": "count", **_fields(each, unit)}).decode() + "\n"


# Each takes at least one count, and their unit.
COUNT_FORMATS: dict[str, Callable[[Sequence[Count], str], Iterator[str]]] = {
    "table": _table,
    "csv": _csv,
    "airtime": _csv,
    "jsonl": _json_lines,
}
