"""What the page asks of the history and the corrections. Each answer reads a bounded stretch, and blocks."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import islice

from streamscene.config import Stream
from streamscene.control.switchboard import Switchboard
from streamscene.corrections.actions import described
from streamscene.corrections.store import CorrectionStore
from streamscene.effects.thresholds import switched_on
from streamscene.history.connection import open_to_read
from streamscene.history.counts import effect_counts
from streamscene.history.database import END_OF_TIME_UNIX, History
from streamscene.sinks.review.day import clip_effect, day_items
from streamscene.sinks.review.links import Links, is_playable
from streamscene.sinks.review.pictures import sketch_png
from streamscene.timeline.periods import Period, period_at, zone_named
from streamscene.timeline.spans import Span, SpanKind

COUNTED_DAYS = 14
SAMPLES = 3  # clips for each category
SEARCHED_SCENES = 5_000  # the latest, in which they are looked for

Json = dict[str, object]


class Answers:
    """Nothing stays open between questions."""

    def __init__(self, switchboard: Switchboard, links: Links) -> None:
        self._switchboard = switchboard
        self._links = links

    @property
    def zone(self) -> tzinfo:
        return zone_named(self._switchboard.config.timezone)

    @contextmanager
    def _history(self) -> Iterator[History]:
        history = History(self._switchboard.config.data_dir, create=False, read_only=True)
        with closing(history), history.explaining(), history.snapshot():
            yield history

    def _corrections(self) -> closing[CorrectionStore]:
        return closing(CorrectionStore(self._switchboard.config.data_dir, connect=open_to_read))

    def _period(self, day: date) -> Period:
        return period_at(datetime.combine(day, time(12), self.zone).timestamp(), self.zone, "day")

    def day(self, stream: Stream, day: date) -> Json:
        period = self._period(day)
        with self._history() as history:
            spans = list(history.spans(period.start, period.end, [stream.name]))
        with self._corrections() as store:
            earliest_unix = min([period.start, *(span.start_s for span in spans if span.kind != SpanKind.SCENE)])
            kept = [event for event in store.events(earliest_unix, period.end) if event.stream == stream.name]
            taught = store.taught()
        model = self._switchboard.model
        parents = {
            effect: habit.parent for effect, habit in zip(model.effects, model.habits, strict=True) if habit.parent
        }
        return {
            "origin_unix": period.start,
            "length_s": period.end - period.start,
            "items": day_items(period, spans, kept, self._links, parents, switched_on(stream)),
            "taught": taught,
        }

    def counts(self, stream: Stream, last_day: date) -> Json:
        """Every effect that was heard in the days up to this one."""
        days = [self._period(last_day - timedelta(days=back)) for back in reversed(range(COUNTED_DAYS))]
        with self._history() as history:
            counts = effect_counts(
                history, self.zone, since_unix=days[0].start, until_unix=days[-1].end, streams=[stream.name]
            )
        effects: dict[str, Json] = defaultdict(dict)
        for count in counts:
            effects[count.effect][count.period.name] = {"events": count.events, "duration_s": count.duration_s}
        listened_s = {count.period.name: count.listened_s for count in counts}
        return {"days": [day.name for day in days], "effects": effects, "listened_s": listened_s}

    def categories(self, catalogue_name: str) -> Json:
        with self._history() as history:
            catalogue = history.catalogues().get(catalogue_name)
            if catalogue is None:
                return {"categories": []}
            scenes = history.latest_scenes(catalogue, SEARCHED_SCENES)
            since_unix = min((scene.start_s for scene in scenes), default=END_OF_TIME_UNIX)
            clips = _clips_by_category(scenes, history.spans(since_unix, kinds=[SpanKind.CLIP]))
        last_heard = {scene.category: scene for scene in scenes}
        categories = [
            {
                "category": category.id,
                "name": category.name,
                "is_named": category.pinned,
                "effects": category.makeup.effects,
                "last": _moment(last_heard[category.id]) if category.id in last_heard else None,
                "clips": self._samples(clips[category.id]),
            }
            for category in catalogue.visible()
        ]
        return {"categories": categories}

    def _samples(self, clips: Sequence[Span]) -> list[Json]:
        playable = islice((clip for clip in reversed(clips) if is_playable(clip.label)), SAMPLES)
        return [
            _moment(clip) | {"effect": clip_effect(clip), "clip": self._links.token(clip.label)} for clip in playable
        ]

    def corrections(self) -> Json:
        with self._corrections() as store:
            events = reversed(store.corrections())
        return {"corrections": [event._asdict() | {"said": described(event)} for event in events]}

    def sketch(self, number: int) -> bytes | None:
        with self._corrections() as store:
            sketch = store.sketch(number)
        return None if sketch is None else sketch_png(sketch)


def _moment(span: Span) -> Json:
    return {"stream": span.stream, "start_unix": span.start_s}


def _clips_by_category(scenes: Sequence[Span], clips: Iterable[Span]) -> dict[int | None, list[Span]]:
    """By the category that their scenes have now, in order of time."""
    in_order = sorted(scenes, key=_place)
    found = defaultdict(list)
    for clip in sorted(clips, key=lambda clip: clip.start_s):
        if before := bisect_right(in_order, _place(clip), key=_place):
            scene = in_order[before - 1]
            if scene.stream == clip.stream and clip.start_s <= scene.end_s:
                found[scene.category].append(clip)
    return found


def _place(span: Span) -> tuple[str, float]:
    return span.stream, span.start_s
