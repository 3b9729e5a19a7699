"""When a recording began, from its path or from its recorder's own note. docs/broadcast.md lists the forms."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path
from typing import NamedTuple

from streamscene.audio.wav import broadcast_start
from streamscene.errors import StreamsceneError
from streamscene.timeline.periods import unix_of

_AUTO = "auto"
_YEAR = r"(?:19|20)\d\d"
_FIRST_SHORT_YEAR = 1969  # as strptime has it: 69 is 1969, and 68 is 2068
_LONGEST_RANGE = timedelta(hours=6)  # of a name such as 0900-1000, whose end could pass for an offset
_LEAST_OFFSET = timedelta(hours=-11)  # of any zone in which people live
_CLOCK_CHANGE = timedelta(hours=1)  # an end can be this much before its start
_AUDIOMOTH_HEAD_BYTES = 512

# What each field of a pattern matches. The group that catches it is named by its letter.
_FIELDS = {"Y": _YEAR, "j": r"\d{3}", **dict.fromkeys("ymdHMS", r"\d\d")}
_FIELD = re.compile(r"%(?P<letter>.)")
_AFTER_TIME = r"""
    (?: [ _\u202f]? (?P<half>(?i:[ap]m)) (?![A-Za-z]) )?
    (?:
        (?P<lead> [_ (]? (?:UTC|GMT)? )
        (?P<offset> [+-] (?:0\d|1[0-4]) [:_]? (?:00|30|45) | (?<=UTC|GMT) [+-] \d\d? | \+ (?:0\d|1[0-4]) ) (?!\d)
        | (?P<utc> Z | [-_ (]? (?:UTC|GMT) ) (?![A-Za-z])
    )?
"""
_SHORT_FORM = r"\d{6} [-_T] \d{6} (?!\d)"  # 201005-100014 is in 2020, not 2010
_DATE = rf"(?<!\d) (?!{_SHORT_FORM}) (?P<Y>{_YEAR}) \D? (?P<m>\d\d) \D? (?P<d>\d\d)"
_NO_DATE_NEXT = rf"(?! {_YEAR} (?P<dash>[-_./]) (?:0\d|1[0-2]) (?P=dash) \d\d )"
_TIME_OF_DAY = r"""
    (?P<H>\d\d)
    (?:
        (?P<between>[-_.:h ]?) (?P<M>\d\d)
        (?:
            (?! -\d\d-[03]0 (?!\d) )  # the end, in 14-00-15-00
            (?:(?P=between)|m) (?P<S>\d\d)  # seconds are set off as the minutes were, or as in 14h30m00
            (?: \.\d{3,6} (?=[Z+]) | (?<=\d{6}) \d{3} | s )?
        )?
    )?
    (?!\d)
"""
_USUAL_FORMS = [  # where two fit the same part of a path, the first wins
    re.compile(form + _AFTER_TIME, re.VERBOSE | re.ASCII)
    for form in (
        rf"{_DATE} \D{{1,4}} (?P<H>\d\d?) [-.:] (?P<M>\d\d) (?:[-.:](?P<S>\d\d))? (?=[ _\u202f]?(?i:[ap]m)\b)",
        rf"{_DATE} (?: \ at\  | \D{{0,3}} ) {_NO_DATE_NEXT} {_TIME_OF_DAY}",
        rf"{_DATE} -birdnet- (?:RTSP_\d+-)? {_TIME_OF_DAY}",
        r"(?<!\d) (?P<y>\d\d)(?P<m>\d\d)(?P<d>\d\d) [-_T] (?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d) (?!\d)",  # Zoom, Tascam
        r"(?<=\d\.) (?P<y>\d\d)(?P<m>\d\d)(?P<d>\d\d) (?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d) (?=\.)",  # SoundTrap
    )
]
_UNIX_SECONDS = re.compile(r"1[3-8]\d{8}")  # 2011 to 2030; from then on they look like a date and an hour
_AUDIOMOTH_HEX = re.compile(r"[56][0-9A-F]{7}\.WAV")
_AUDIOMOTH_ZONE = re.compile(
    rb"Recorded at [\d:]{8} [\d/]{10} \(UTC(?:(?P<sign>[+-])(?P<hours>1?\d)(?::(?P<minutes>\d\d))?)?\) by AudioMoth"
)


class _Found(NamedTuple):
    """A time in a path."""

    folders_above: int  # between its end and the file's name
    folders_spanned: int
    form: int
    reading: datetime  # it has a zone only if the path gave one


def start_of(path: str, pattern: str, zone: tzinfo) -> float:
    """Unix time, by a pattern of %Y %y %m %d %j %H %M %S, or by "auto" for the usual forms."""
    if pattern != _AUTO:
        found = _times_in(path, [_compiled(pattern)], zone)
        if not found:
            raise StreamsceneError(f"{path}: no start time in its name fits the pattern {pattern!r}")
        return unix_of(found[0].reading, zone, path)
    return unix_of(_usual_start(path, zone), _audiomoth_zone(Path(path)) or zone, path)


def _usual_start(path: str, zone: tzinfo) -> datetime:
    """An editor stamps a Broadcast WAV when it saves it, so the name comes first. A folder's time comes last."""
    found = _times_in(path, _USUAL_FORMS, zone)
    is_in_name = bool(found) and found[0].folders_above == 0
    if not is_in_name and (start := _counted_start(Path(path)) or broadcast_start(Path(path))):
        return start
    if not found:
        raise StreamsceneError(f"{path}: no start time in its name; give a pattern, as in %Y-%m-%d_%H%M")
    first = found[0]
    for other in found[1:]:
        is_beside = _rank(other) == _rank(first)
        earlier_by = first.reading.replace(tzinfo=None) - other.reading.replace(tzinfo=None)
        if is_beside and earlier_by > _CLOCK_CHANGE:
            raise StreamsceneError(
                f"{path}: two times in its name, which are not a start and an end; "
                "give a pattern that fits only the start, as in rec_%Y%m%d_%H%M%S"
            )
    return first.reading


def _times_in(path: str, forms: list[re.Pattern[str]], zone: tzinfo) -> list[_Found]:
    """Those nearest to the file's name come first, and of them the leftmost."""
    text = Path(path).as_posix()
    found = []
    for number, form in enumerate(forms):
        at = 0
        while match := form.search(text, at):
            at = match.start() + 1
            try:
                reading = _clock_reading(match, zone)
            except ValueError:  # digits that are no date
                continue
            found.append(_Found(text.count("/", match.end()), match[0].count("/"), number, reading))
            if "/" not in match[0]:  # a folder's date may have taken the digits that begin the name's own
                at = match.end()
    return sorted(found, key=_rank)


def _rank(time: _Found) -> tuple[int, int, int]:
    return time.folders_above, time.folders_spanned, time.form


def _counted_start(path: Path) -> datetime | None:
    """A name that is a Unix time: in decimal, or in hexadecimal from an early AudioMoth."""
    if _AUDIOMOTH_HEX.fullmatch(path.name):
        return datetime.fromtimestamp(int(path.stem, 16), UTC)
    if _UNIX_SECONDS.fullmatch(path.stem):
        return datetime.fromtimestamp(int(path.stem), UTC)
    return None


def _audiomoth_zone(path: Path) -> tzinfo | None:
    """An AudioMoth names its files in UTC unless it is set otherwise, and says which in their comment."""
    if path.suffix.lower() != ".wav" or not path.is_file():
        return None
    try:
        with path.open("rb") as file:
            note = _AUDIOMOTH_ZONE.search(file.read(_AUDIOMOTH_HEAD_BYTES))
    except OSError:  # reading its audio will say why
        return None
    if note is None:
        return None
    offset = timedelta(hours=int(note["hours"] or 0), minutes=int(note["minutes"] or 0))
    return timezone(-offset if note["sign"] == b"-" else offset)


def _compiled(pattern: str) -> re.Pattern[str]:
    letters = _FIELD.findall(pattern)
    distinct = set(letters)
    all_known = distinct <= _FIELDS.keys()
    once_each = len(distinct) == len(letters)
    has_day = distinct >= {"m", "d"} or "j" in distinct
    if not (all_known and once_each and has_day and distinct - {"m", "d", "j"}):
        raise StreamsceneError(
            f"the pattern {pattern!r} needs %Y or %y, %m and %d (or %j), once each, and may have %H %M %S"
        )

    def group(field: re.Match[str]) -> str:
        letter = field["letter"]
        return f"(?P<{letter}>{_FIELDS[letter]})"

    return re.compile(_FIELD.sub(group, re.escape(pattern)) + _AFTER_TIME, re.VERBOSE | re.ASCII)


def _clock_reading(match: re.Match[str], zone: tzinfo) -> datetime:
    parts = {name: value for name, value in match.groupdict().items() if value}
    year = _year(parts, match.string)
    if "j" in parts:
        day = datetime.strptime(f"{year} {parts['j']}", "%Y %j")
    else:
        day = datetime(year, int(parts["m"]), int(parts["d"]))
    hour = int(parts.get("H", 0))
    if "half" in parts and hour <= 12:
        hour = hour % 12 + (12 if parts["half"].lower() == "pm" else 0)
    local = day.replace(hour=hour, minute=int(parts.get("M", 0)), second=int(parts.get("S", 0)))
    if "utc" in parts:
        return local.replace(tzinfo=UTC)
    if "offset" in parts and not _is_end_of_range(match, local, zone):
        return local.replace(tzinfo=timezone(_offset(parts["offset"])))
    return local


def _year(parts: dict[str, str], path: str) -> int:
    if "Y" in parts:
        return int(parts["Y"])
    if "y" in parts:
        return _FIRST_SHORT_YEAR + (int(parts["y"]) - _FIRST_SHORT_YEAR) % 100
    for folder in Path(path).absolute().parents:
        if year := re.fullmatch(rf"(?:.*[-_ ])?(?P<year>{_YEAR})(?:-\d\d)?", folder.name):
            return int(year["year"])
    if start := broadcast_start(Path(path)):
        return start.year
    raise StreamsceneError(
        f"{path}: the pattern has no year; add %Y or %y, or keep the files in a folder such as 2027/"
    )


def _offset(text: str) -> timedelta:
    digits = re.sub(r"\D", "", text)
    offset = timedelta(hours=int(digits[:2]), minutes=int(digits[2:] or 0))
    return -offset if text.startswith("-") else offset


def _is_end_of_range(match: re.Match[str], local: datetime, zone: tzinfo) -> bool:
    """Whether what looks like an offset is the time at which the recording ends, as in 0900-1000."""
    if match["lead"] or not match["offset"].startswith("-") or match.groupdict().get("S"):
        return False
    offset = _offset(match["offset"])
    if offset in (local.replace(tzinfo=zone, fold=fold).utcoffset() for fold in (0, 1)):
        return False
    length = (-offset - timedelta(hours=local.hour, minutes=local.minute)) % timedelta(days=1)
    return timedelta(0) < length <= _LONGEST_RANGE or offset < _LEAST_OFFSET
