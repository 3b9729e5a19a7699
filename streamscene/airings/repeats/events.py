"""All inputs' repeats and breaks, as events."""

from collections.abc import Iterator, Sequence
from statistics import median_high

from streamscene.airings.prints import FRAMES_PER_S
from streamscene.airings.repeats.archive import Archive, Shelf
from streamscene.airings.repeats.copies import copies
from streamscene.airings.repeats.cuts import SHORT_ITEM_FRAMES
from streamscene.airings.repeats.echoes import echoes
from streamscene.airings.repeats.items import items
from streamscene.events import Break, Repeat

_PART_LACKS_FRAMES = FRAMES_PER_S  # at least, against the item's usual length
_WITHIN_BREAK_S = 5.0  # the most that lies between two items


def repeats(shelf: Shelf, streams: Sequence[str]) -> dict[str, list[Repeat | Break]]:
    """By stream: its repeats in order of time, and then its breaks."""
    archive = Archive(shelf, streams)
    found: dict[str, list[Repeat]] = {stream: [] for stream in streams}
    short_items = set()
    for item, airings in enumerate(items(archive, copies(echoes(archive))), 1):
        usual_frames = median_high(airing.end - airing.start for airing in airings)
        if usual_frames <= SHORT_ITEM_FRAMES:
            short_items.add(item)
        for start, end, _ in airings:
            run = archive.run_at((start + end) // 2)
            partial = usual_frames - (end - start) > _PART_LACKS_FRAMES
            repeat = Repeat(run.stream, item, run.seconds(start), run.seconds(end), len(airings), partial)
            found[run.stream].append(repeat)
    for own in found.values():
        own.sort(key=lambda repeat: repeat.start_s)
    return {
        stream: [*own, *_breaks([repeat for repeat in own if repeat.item in short_items])]
        for stream, own in found.items()
    }


def _breaks(short: Sequence[Repeat]) -> Iterator[Break]:
    rows: list[list[Repeat]] = []
    for repeat in short:
        if not rows or repeat.start_s - rows[-1][-1].end_s > _WITHIN_BREAK_S:
            rows.append([])
        rows[-1].append(repeat)
    for row in rows:
        if len(row) > 1:
            yield Break(row[0].stream, row[0].start_s, row[-1].end_s, tuple(repeat.item for repeat in row))
