"""Times as label sheets spell them."""

import re
from collections.abc import Iterable

from streamscene.errors import StreamsceneError

UNITS_S = {
    **dict.fromkeys(("us", "µs", "usec", "microseconds"), 1e-6),
    **dict.fromkeys(("ms", "msec", "msecs", "millis", "millisecond", "milliseconds"), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds", "sek", "sekunden", "secondes"), 1.0),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hour", "hours"), 3600.0),
}
_MAX_CHARACTERS = 40  # so that no time is infinite
_FLAGS = re.IGNORECASE | re.ASCII | re.VERBOSE
_CLOCK = re.compile(
    r"""
    (?: (?P<days>\d+) \ days?,?\  )?  # pandas
    (?: (?P<hours>\d+): )? (?P<minutes>\d+): (?P<seconds>\d+ (?:[.,]\d*)? )
    """,
    _FLAGS,
)
_TIMECODE = re.compile(r"(?P<clock> \d+:\d\d:\d\d ) [:;] (?P<frames>\d+)", _FLAGS)
_NUMBER = re.compile(
    r"""
    \+?
    (?P<number>
        \d+ (?:[.,]\d*)? (?:e[-+]?\d{1,2})? | [.,]\d+
        | [1-9]\d{0,2} (?P<grouping>[.,'\u2019\ \u00a0\u202f]) \d{3} (?: (?P=grouping)\d{3} )*
          (?: (?!(?P=grouping)) [.,]\d+ )?
    )
    (?: [\ \u00a0]? (?P<unit>ms|s|sec|min) )?
    """,
    _FLAGS,
)
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}(?P<mark>[.,])\d{3}")  # a fraction, or thousands
_AUDITION_FORMAT = re.compile(r"(?:.* )?(?P<rate>[1-9]\d{0,6}) (?P<what>hz|fps)", re.IGNORECASE)
_BARS_AND_BEATS = re.compile(r"\d+\.\d+\.\d\d")


def is_time(cell: str) -> bool:
    return len(cell) <= _MAX_CHARACTERS and any(form.fullmatch(cell) for form in (_NUMBER, _CLOCK, _TIMECODE))


class TimeReader:
    """Reads one sheet's times, which together tell whether 1,250 is a fraction or thousands."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._decimal_marks = set()
        for cell in cells:
            time = _NUMBER.fullmatch(cell)
            if time and not _EITHER_WAY.fullmatch(time["number"]):
                self._decimal_marks |= set(time["number"]) & {".", ","} - {time["grouping"]}

    def seconds(self, cell: str, unit: str = "", time_format: str = "") -> float:
        """`unit` is the column's, and `time_format` the row's, as in Audition's "48000 Hz" or "25 fps"."""
        if not is_time(cell):
            if _BARS_AND_BEATS.fullmatch(cell):
                raise StreamsceneError(f"{cell!r} could be measures and beats; export the times as seconds")
            raise StreamsceneError(f"{cell!r} is not a time; give seconds from the recording's start, as in 12.5")
        counted = _AUDITION_FORMAT.fullmatch(time_format)
        if timecode := _TIMECODE.fullmatch(cell):
            if not counted or counted["what"].lower() != "fps":
                raise StreamsceneError(f"{cell!r} counts frames, at no known whole rate; export the times as seconds")
            return self.seconds(timecode["clock"]) + int(timecode["frames"]) / int(counted["rate"])
        if counted and counted["what"].lower() == "hz" and cell.isdecimal():
            return int(cell) / int(counted["rate"])
        if time_format.lower() not in ("", "decimal"):
            raise StreamsceneError(f"cannot read {cell!r} as {time_format!r}; export the times as decimal")
        if clock := _CLOCK.fullmatch(cell):
            return _clock_seconds(clock, unit)
        number = _NUMBER.fullmatch(cell)
        assert number, "it is a time, and of no other form"
        unit = (number["unit"] or unit or "s").lower()
        if unit not in UNITS_S:
            raise StreamsceneError(f"cannot tell how long {cell} {unit} is; give the times in s or ms")
        return self._value(number, unit) * UNITS_S[unit]

    def _value(self, number: re.Match[str], unit: str) -> float:
        text = number["number"]
        grouping = number["grouping"]
        if doubtful := _EITHER_WAY.fullmatch(text):
            mark = doubtful["mark"]
            is_plain = mark == "." and UNITS_S[unit] >= 1 and not self._decimal_marks
            if not is_plain and mark not in self._decimal_marks:
                if not self._decimal_marks or mark == ".":
                    raise StreamsceneError(
                        f"{text!r} could be {'seconds' if unit == 's' else unit} or thousands of them; "
                        "write all times with a decimal point, and without a mark for thousands"
                    )
                grouping = mark
        if grouping:
            text = text.replace(grouping, "")
        return float(text.replace(",", "."))


def _clock_seconds(clock: re.Match[str], unit: str) -> float:
    hours = 24 * int(clock["days"] or 0) + int(clock["hours"] or 0)
    seconds = 3600 * hours + 60 * int(clock["minutes"]) + float(clock["seconds"].replace(",", "."))
    is_hours_and_minutes = clock["hours"] is None and unit in ("h", "hour", "hours", "h:mm", "hh:mm")
    return 60 * seconds if is_hours_and_minutes else seconds
