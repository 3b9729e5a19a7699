"""What the dashboard knows: the recent past of each stream, the latest events, and the categories."""

import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from streamscene import events
from streamscene.events import Event
from streamscene.sinks.console import describe

SECONDS = 400  # of timeline, one to a column: more than any terminal shows
_TRACE = 0.1  # a lower score leaves no mark


@dataclass
class Watched:
    name: str
    thresholds: Mapping[str, float]  # infinite for an effect that is off
    online: bool = False
    reason: str = "connecting"
    now_s: float = 0.0
    level_db: float = -120.0
    scores: Mapping[str, float] = field(default_factory=dict)
    sounding: set[str] = field(default_factory=set)
    marks: dict[int, dict[str, float]] = field(default_factory=dict)  # second: its effects' highest scores
    scenes: deque[tuple[float, int | None]] = field(
        default_factory=lambda: deque([(0.0, None)], 100)
    )  # start, category
    dead_air: bool = False
    title: str = ""

    def take(self, event: events.StreamEvent) -> None:
        match event:
            case events.Window():
                self.now_s, self.level_db, self.scores = event.start_s, event.level_db, event.scores
                marks = self.marks.setdefault(int(event.start_s), {})
                marks.update({e: v for e, v in event.scores.items() if v >= _TRACE and v > marks.get(e, 0)})
                if len(self.marks) > SECONDS:
                    del self.marks[next(iter(self.marks))]
            case events.EffectStart():
                self.sounding.add(event.effect)
            case events.Effect():
                self.sounding.discard(event.effect)
            case events.Context():
                self.scenes[-1] = (event.start_s, event.category)
            case events.Scene():
                running = self.scenes.pop()[1]
                self.scenes += [(event.start_s, event.category), (event.end_s, running if event.effects else None)]
            case events.Status():
                self.online, self.reason = event.online, event.reason
                self.scores = dict.fromkeys(self.scores, 0.0)
            case events.DeadAir():
                self.dead_air = event.on
            case events.Title():
                self.title = event.title


class DashboardState:
    def __init__(self, thresholds: Mapping[str, Mapping[str, float]], catalogues: Mapping[str, str]) -> None:
        """Both are by stream: its effects' thresholds, and the name of its set of categories."""
        self.streams = {name: Watched(name, own) for name, own in thresholds.items()}
        self.catalogues = catalogues
        self.recent: deque[tuple[float, str, str, bool]] = deque(maxlen=60)  # time, stream, text, whether alarming
        self.categories: dict[tuple[str, int | None], str] = {}
        self.groups: dict[str, tuple[tuple[str, ...], ...]] = {}

    def take(self, event: Event) -> None:
        if isinstance(event, events.EffectGroups):
            self.groups[event.catalogue] = event.groups
        elif isinstance(event, events.Category):
            self.categories[event.catalogue, event.category] = event.category_name
            if event.change in ("merged", "dissolved"):
                del self.categories[event.catalogue, event.category]
        else:
            self.streams[event.stream].take(event)
            if not isinstance(event, events.Window | events.Activity | events.Effect):
                alarming = isinstance(event, events.Gap | events.DeadAir) or not getattr(event, "online", True)
                self.note(event.stream, describe(event), alarming or getattr(event, "unusual", False))

    def note(self, stream: str, text: str, alarming: bool) -> None:
        self.recent.append((time.time(), stream, text, alarming))

    def context(self, stream: Watched) -> tuple[int | None, str]:
        category = stream.scenes[-1][1]
        return category, self.categories.get((self.catalogues[stream.name], category), "listening")
