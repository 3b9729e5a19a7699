"""What the dashboard knows: the recent past of each stream, the latest events, and the categories."""

import math
import time
from collections import deque
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from streamscene import events
from streamscene.config import Config, catalogue_name
from streamscene.control.pause import OUTSIDE_HOURS, PAUSED, pause_reason
from streamscene.control.switchboard import Switchboard
from streamscene.corrections.marks import ANY_SOUND
from streamscene.corrections.tracer import is_start, traced_name
from streamscene.effects.model import GENERAL_EFFECTS
from streamscene.effects.showing import is_shown
from streamscene.effects.thresholds import switched_on
from streamscene.events import Event
from streamscene.makeup import changed_at_s
from streamscene.sinks.base import Batch
from streamscene.sinks.console import describe
from streamscene.sinks.dead_air import DeadAirSensor
from streamscene.sinks.faults import OpenFaults
from streamscene.sound import Sound

# Each of these three is more than any terminal shows. Beyond it, the oldest is forgotten.
MAX_SECONDS = 400  # of timeline, one to a column
MAX_SCENES = 100
MAX_NOTES = 60
_LEAST_MARKED_SCORE = 0.1  # a lower one leaves no mark in the timeline
_SAME_BOUNDARY_S = 5.0  # a change of context that follows a boundary so soon was that boundary
_SILENCE_DB = -120.0
_CORRECTED_SHOWN_S = 8.0  # after the last window in which a correction held an effect back


class SceneStart(NamedTuple):
    start_s: float
    category: int | None


class CategoryKey(NamedTuple):
    catalogue: str
    category: int | None


class Note(NamedTuple):
    """A line in the list of events."""

    at_unix: float
    stream: str
    text: str
    alarming: bool


class Heard(NamedTuple):
    """An event that can be corrected."""

    effect: str
    start_unix: float | None


class StreamState:
    def __init__(self, name: str, catalogue: str, thresholds: Mapping[str, float]) -> None:
        self.name = name
        self.catalogue = catalogue  # the name of its set of categories
        self.thresholds = thresholds  # of the effects that are on
        self.paused = False  # by a command
        self.pause_reason: str | None = None  # that, or its hours
        self.muted = False
        self.last_sound: Heard | None = None  # even one that raised no effect
        self._last_events: dict[str, Heard] = {}  # by effect, the latest last
        self.online = False
        self.reason = "connecting"
        self._dead_air = DeadAirSensor()
        self._faults = OpenFaults()
        self.title = ""
        self.now_s = 0.0
        self.level_db = _SILENCE_DB
        self.scores: Mapping[str, float] = {}
        self.sounding: dict[str, bool] = {}  # for each effect that is, whether it is muted
        self._corrected_at_s: dict[str, float] = {}  # by effect
        self.marks: dict[int, dict[str, float]] = {}  # for each second, its effects' highest scores
        self.scenes = deque([SceneStart(0.0, None)], maxlen=MAX_SCENES)

    @property
    def dead_air(self) -> bool:
        return self._dead_air.on

    @property
    def troubles(self) -> list[str]:
        """What is wrong with its signal, in capitals."""
        dead_air = ["dead air"] if self.dead_air else []
        return [words.upper() for words in dead_air + self._faults.words]

    @property
    def running_scene(self) -> SceneStart:
        return self.scenes[-1]

    @property
    def context(self) -> CategoryKey:
        return CategoryKey(self.catalogue, self.running_scene.category)

    def threshold(self, effect: str) -> float:
        """Infinite for an effect that is off."""
        return self.thresholds.get(effect, math.inf)

    def is_corrected(self, effect: str) -> bool:
        """Whether it has just been over its threshold, but held back."""
        since_s = self.now_s - self._corrected_at_s.get(effect, -math.inf)
        return since_s <= _CORRECTED_SHOWN_S and effect not in self.sounding

    def held_back_in(self, window: events.Window) -> list[str]:
        return [effect for effect in window.corrected if window.scores[effect] >= self.threshold(effect)]

    def last_event(self, chosen: str | None) -> Heard | None:
        """That of the chosen effect if it has had one, or else the last that was not speech or music."""
        if chosen in self._last_events:
            return self._last_events[chosen]
        latest_first = reversed(self._last_events.values())
        return next((event for event in latest_first if event.effect not in GENERAL_EFFECTS), None)

    def follow(self, controls: events.Controls) -> None:
        self.thresholds = controls.thresholds
        self.paused = controls.paused
        self.pause_reason = pause_reason(controls)
        self.muted = controls.muted

    def _note_start(self, heard: Heard) -> None:
        if heard.effect not in GENERAL_EFFECTS:
            self.last_sound = heard
        if heard.effect != ANY_SOUND:
            self._last_events.pop(heard.effect, None)
            self._last_events[heard.effect] = heard

    def take(self, event: events.StreamEvent) -> None:
        if is_start(event) and (name := traced_name(event)):
            self._note_start(Heard(name, event.start_unix))
        self._dead_air.take(event)
        self._faults.take(event)
        match event:
            case events.Window():
                self._take_window(event)
            case events.EffectStart():
                self.sounding[event.effect] = event.muted
            case events.Effect():
                self.sounding.pop(event.effect, None)
            case events.Controls():
                self.follow(event)
            case events.Context():
                self._follow_context(event)
            case events.Scene():
                self._end_scene(event)
            case events.Status():
                self.online = event.online
                self.reason = event.reason
                self.scores = dict.fromkeys(self.scores, 0.0)
            case events.Title():
                self.title = event.title

    def _take_window(self, window: events.Window) -> None:
        self.now_s = window.start_s
        self.level_db = window.level_db
        self.scores = window.scores
        self._corrected_at_s |= dict.fromkeys(self.held_back_in(window), window.start_s)
        marks = self.marks.setdefault(int(window.start_s), {})
        for effect, score in window.scores.items():
            if score >= _LEAST_MARKED_SCORE and score > marks.get(effect, 0):
                marks[effect] = score
        if len(self.marks) > MAX_SECONDS:
            oldest = next(iter(self.marks))
            del self.marks[oldest]

    def _follow_context(self, running: events.Context) -> None:
        """A new context shows from where the sound changed, though no boundary has been announced there yet."""
        if running.category != self.running_scene.category:
            since_s = changed_at_s(running)
            earlier = [start for start in self.scenes if start.start_s < since_s]
            self.scenes = deque([*earlier, SceneStart(since_s, running.category)], maxlen=MAX_SCENES)

    def _end_scene(self, scene: events.Scene) -> None:
        """A boundary is found late, so the context at its time belongs to the next scene, unless nothing was heard."""
        earlier = [start for start in self.scenes if start.start_s < scene.start_s]
        later = [start for start in self.scenes if start.start_s > scene.end_s + _SAME_BOUNDARY_S]
        context = self.scenes[max(0, len(self.scenes) - len(later) - 1)].category if scene.effects else None
        own = [SceneStart(scene.start_s, scene.category), SceneStart(scene.end_s, context)]
        self.scenes = deque([*earlier, *own, *later], maxlen=MAX_SCENES)


def _words(event: events.StreamEvent) -> str:
    if isinstance(event, events.Status) and _is_pause(event):
        return event.reason
    if isinstance(event, events.Clip):  # its address would fill the list
        return f"clip of {event.effect} saved"
    return describe(event)


def _is_pause(event: events.Status | events.Gap) -> bool:
    return event.reason in (PAUSED, OUTSIDE_HOURS)


def _is_alarming(event: events.StreamEvent) -> bool:
    match event:
        case events.Gap() | events.Status(online=False):
            return not _is_pause(event)
        case events.DeadAir(on=True) | events.Scene(unusual=True):
            return True
    return isinstance(event, events.FaultStart)


class DashboardState:
    def __init__(
        self,
        thresholds: Mapping[str, Mapping[str, float]],
        catalogues: Mapping[str, str],
        parents: Mapping[str, str],
        asked_for: Collection[str],
    ) -> None:
        """The first two are by stream: its effects' thresholds, and the name of its set of categories."""
        self._parents = parents
        self._asked_for = asked_for
        self.streams = {name: StreamState(name, catalogues[name], own) for name, own in thresholds.items()}
        self.notes: deque[Note] = deque(maxlen=MAX_NOTES)
        self.category_names: dict[CategoryKey, str] = {}
        self.effect_groups: dict[str, tuple[tuple[str, ...], ...]] = {}  # by catalogue

    def take(self, event: Event) -> None:
        if isinstance(event, events.EffectGroups):
            self.effect_groups[event.catalogue] = event.groups
        elif isinstance(event, events.Category):
            self._take_category(event)
        elif isinstance(event, events.Window):
            self._take_window(self._most_specific(event))
        else:
            self.streams[event.stream].take(event)
            if not isinstance(event, events.Activity | events.Effect | events.Controls) and is_shown(
                event, self._asked_for
            ):
                self.note(event.stream, _words(event), alarming=_is_alarming(event))

    def _take_window(self, window: events.Window) -> None:
        stream = self.streams[window.stream]
        for effect in stream.held_back_in(window):
            if not stream.is_corrected(effect) and effect not in stream.sounding:
                self.note(stream.name, f"{effect} held back by a correction", alarming=False)
        stream.take(window)

    def _most_specific(self, window: events.Window) -> events.Window:
        """The window without the score of a parent whose child is sounding, so that one sound takes one lane."""
        sounding = self.streams[window.stream].sounding
        hidden = {parent: 0.0 for child, parent in self._parents.items() if child in sounding}
        return replace(window, scores=window.scores | hidden) if hidden else window

    def _take_category(self, event: events.Category) -> None:
        key = CategoryKey(event.catalogue, event.category)
        if event.change in ("merged", "dissolved"):
            self.category_names.pop(key, None)
        else:
            self.category_names[key] = event.category_name

    def note(self, stream: str, text: str, *, alarming: bool) -> None:
        self.notes.append(Note(time.time(), stream, text, alarming))

    def context_name(self, stream: StreamState) -> str:
        return self.category_names.get(stream.context, "listening")


class FollowedState(DashboardState):
    """That of a running `listen`, whose streams may change when it reads its settings again."""

    def __init__(self, switchboard: Switchboard) -> None:
        super().__init__({}, {}, parents={}, asked_for=())
        self._switchboard = switchboard
        self._config: Config | None = None
        self._follow_settings()

    def take_all(self, batch: Batch, windows: bool = True) -> None:
        if self._config is not self._switchboard.config:
            self._follow_settings()
        for event in batch:
            if isinstance(event, Sound) or (isinstance(event, events.Window) and not windows):
                continue
            if isinstance(event, events.Category | events.EffectGroups) or event.stream in self.streams:
                self.take(event)

    def _follow_settings(self) -> None:
        config = self._config = self._switchboard.config
        model, controls = self._switchboard.model, self._switchboard.state
        self._parents = {model.effects[child]: model.effects[parent] for child, parent in model.kinship.parents.items()}
        self._asked_for = {effect for stream in config.streams for effect in switched_on(stream)}
        before, self.streams = self.streams, {}
        for stream in config.streams:
            own = self.streams[stream.name] = before.get(stream.name) or StreamState(stream.name, "", {})
            own.catalogue = catalogue_name(stream)
            if stream.name in controls:  # or they are just being changed, and will come as an event
                own.follow(controls[stream.name])
