"""The hours of the week in which a stream listens, as in "07:00-22:00" or "Mon-Fri 22:00-06:30"."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from streamscene.errors import StreamsceneError

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SHORTEST_DAY_NAME = 2
_DAY_S = 86_400
_WEEK_S = len(_DAYS) * _DAY_S
_DASHES = str.maketrans("\u2010\u2011\u2013\u2014\u2212", "-----")
_TIME = r"[0-9]{1,2}(?::[0-5][0-9]){0,2}"
_ENTRY = re.compile(rf"(?P<days>[a-z][a-z ,-]*)?(?:(?P<start>{_TIME}) ?- ?(?P<end>{_TIME}))?")


class _Stretch(NamedTuple):
    start_s: int  # from the midnight that begins Monday
    length_s: int


class Hours:
    def __init__(self, entries: str | Sequence[str]) -> None:
        """No entries mean always."""
        self._stretches: list[_Stretch] = []
        for entry in [entries] if isinstance(entries, str) else entries:
            try:
                self._stretches += _stretches(entry)
            except ValueError:
                example = '"07:00-22:00", "Mon-Fri 22:00-06:30" or "Sat,Sun"'
                raise StreamsceneError(f"cannot read the hours {entry!r}; write {example}") from None

    def hold(self, local: datetime) -> bool:
        """Whether they hold a moment, by what the clock reads then."""
        if not self._stretches:
            return True
        at_s = local.weekday() * _DAY_S + local.hour * 3600 + local.minute * 60 + local.second
        return any((at_s - stretch.start_s) % _WEEK_S < stretch.length_s for stretch in self._stretches)


def _stretches(entry: str) -> list[_Stretch]:
    """One for each of its days. A stretch that passes midnight belongs to the day on which it starts."""
    text = " ".join(entry.translate(_DASHES).lower().split())
    parts = _ENTRY.fullmatch(text)
    if not text or parts is None:
        raise ValueError
    start_s = _second_of_day(parts["start"] or "0")
    end_s = _second_of_day(parts["end"] or "24")
    length_s = end_s - start_s if end_s > start_s else (end_s - start_s) % _DAY_S
    if not length_s:
        raise ValueError
    return [_Stretch(day * _DAY_S + start_s, length_s) for day in _days(parts["days"] or "mon-sun")]


def _second_of_day(text: str) -> int:
    at_s = sum(int(count) * unit_s for count, unit_s in zip(text.split(":"), (3600, 60, 1), strict=False))
    if at_s > _DAY_S:
        raise ValueError
    return at_s


def _days(text: str) -> list[int]:
    days = []
    for part in text.split(","):
        first_name, dash, last_name = part.partition("-")
        first = _day(first_name.strip())
        last = _day(last_name.strip()) if dash else first
        days += [(first + n) % len(_DAYS) for n in range((last - first) % len(_DAYS) + 1)]
    return days


def _day(name: str) -> int:
    for number, day in enumerate(_DAYS):
        if len(name) >= _SHORTEST_DAY_NAME and day.startswith(name):
            return number
    raise ValueError
