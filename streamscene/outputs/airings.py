"""Tables that sum up what aired."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from streamscene.events import Break, Match, Repeat, StreamEvent
from streamscene.outputs.labels import clock
from streamscene.outputs.text import columns


def _length(seconds: float) -> str:
    return clock(round(seconds, 1)).removesuffix("00")


def _counts(airings: Sequence[Match] | Sequence[Repeat]) -> tuple[int, int, str]:
    """The cells under "airings", "parts" and "air time"."""
    parts = sum(airing.partial for airing in airings)
    return len(airings), parts, _length(sum(airing.end_s - airing.start_s for airing in airings))


def clip_table(clips: Sequence[str], events: Iterable[StreamEvent]) -> Iterator[str]:
    """Every clip, also one that never aired, the most frequent first."""
    airings: dict[str, list[Match]] = {clip: [] for clip in clips}
    for event in events:
        if isinstance(event, Match):
            airings[event.clip].append(event)
    rows: list[Sequence[object]] = [("clip", "airings", "of them parts", "air time")]
    rows += [(clip, *_counts(airings[clip])) for clip in sorted(airings, key=lambda clip: -len(airings[clip]))]
    yield "clips\n"
    yield from columns(rows, indent="  ")


def repeat_table(events: Iterable[StreamEvent]) -> Iterator[str]:
    """The items, whose numbers already go by how often they aired."""
    airings: dict[int, list[Repeat]] = defaultdict(list)
    breaks_s = []
    for event in events:
        if isinstance(event, Repeat):
            airings[event.item].append(event)
        elif isinstance(event, Break):
            breaks_s.append(event.end_s - event.start_s)
    yield "repeats\n"
    if not airings:
        yield "  nothing aired more than once\n"
        return
    rows: list[Sequence[object]] = [("item", "airings", "of them parts", "air time", "length", "first at", "in")]
    for item, own in sorted(airings.items()):
        whole = [airing for airing in own if not airing.partial] or own
        length_s = median(airing.end_s - airing.start_s for airing in whole)
        rows.append((item, *_counts(own), f"{length_s:.1f} s", _length(whole[0].start_s), whole[0].stream))
    yield from columns(rows, indent="  ")
    yield f"  breaks: {len(breaks_s)}, lasting {_length(sum(breaks_s))} in all\n"
