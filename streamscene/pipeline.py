"""One stream's signal path, from hops to effects and scenes. It knows no file, socket, clock or category."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter

import msgspec
import numpy as np

from streamscene.airings.listener import Listener
from streamscene.audio.conform import NO_SAMPLES
from streamscene.audio.cutter import Cut, Dropout, Hops, Outage, Tail
from streamscene.audio.meter import NO_READING, Reading
from streamscene.config import Analysis, Profile, load_profile
from streamscene.corrections.corrector import Corrector, Lessons
from streamscene.corrections.marks import Trace
from streamscene.corrections.sorting import Corrections
from streamscene.corrections.tracer import Tracer
from streamscene.effects.choice import Choice
from streamscene.effects.levels import ActivityTracker, DeadAirTracker, Hush, LevelTracker
from streamscene.effects.model import GENERAL_EFFECTS, Model
from streamscene.effects.scoring import WINDOW_LAG_HOPS, Memory, Windows, score, score_together
from streamscene.effects.thresholds import thresholds_for
from streamscene.effects.tracker import EffectTracker
from streamscene.effects.window_events import WindowReporter
from streamscene.events import DeadAir, Gap, Scene, StreamEvent
from streamscene.features import HOP_S, HOP_SAMPLES, SAMPLE_RATE_HZ, WINDOW_S, Floats, spectral_features
from streamscene.measuring.loudness import HourOf, LoudnessLog
from streamscene.measuring.run import RunReadings
from streamscene.scenes.describing import Describer, Reports
from streamscene.scenes.edges import FORMAT_1_DISCOUNTS, Edges
from streamscene.scenes.joins import is_one_scene
from streamscene.scenes.projection import projected, scene_features
from streamscene.scenes.tracker import SceneTracker, SceneWindows, segmenter_for
from streamscene.timeline.periods import HOUR_S

BATCH_HOPS = 128  # bounds the memory of a push of any size
_WINDOW_HOPS = round(WINDOW_S / HOP_S)
_REPORTING_SETTINGS = ("thresholds", "only", "ignore", "enable", "mute", "never_mute", "hours")
_FAINT = 0.1  # dozens of scores under this would add up to a likeness between all scenes
_SHORTEST_TAIL_SAMPLES = HOP_SAMPLES // 5  # less than this at the very end is not worth a window of its own


@dataclass(frozen=True)
class _Plan:
    """What holds for the whole of a stream."""

    stream: str
    model: Model
    profile: Profile
    hush: Hush
    thresholds: Floats  # (effects,), infinite for those that are not to be reported
    scene_length: float
    live: bool
    one_scene: bool
    on_windows: Callable[[Windows], None] | None
    listeners: Sequence[Listener]

    def boundary_array(self, name: str) -> Floats | None:
        return self.model.arrays.get(f"{name}_{self.profile.projection}")

    def scene_tracker(self, start_s: float) -> SceneTracker:
        describer = Describer(self.model.effects, self.model.encoder_id if self.profile.textures else None)
        segmenter = None if self.one_scene else segmenter_for(self.profile, self.scene_length, hindsight=not self.live)
        joins = None
        if not self.live and (weights := self.boundary_array("joins")) is not None:
            joins = partial(is_one_scene, weights, self.scene_length)
        return SceneTracker(self.stream, describer, segmenter, start_s, context=self.live, joins=joins)


class Pipeline:
    """A stream is a series of runs of unbroken audio. The pipeline starts and ends them, and keeps the time."""

    def __init__(
        self,
        model: Model,
        settings: Analysis,
        stream: str,
        *,
        start_s: float = 0.0,
        live: bool = False,
        windows: bool = False,
        one_scene: bool = False,
        on_windows: Callable[[Windows], None] | None = None,
        listeners: Sequence[Listener] = (),
    ) -> None:
        """Bad settings are refused here, before any audio.

        `live` adds the running scene and any-sound activity, and `windows` an event for each window.
        `on_windows` is given the windows as arrays, with the features that scenes are cut by.
        `listeners` hear the hops too, and their events join the others.
        """
        profile = load_profile(settings.profile)
        model.projection(profile.projection)  # refuses a model that lacks it
        self.model = model
        self.settings = settings
        self.stream = stream
        self._plan = _Plan(
            stream=stream,
            model=model,
            profile=profile,
            hush=Hush(settings, profile, model.silence),
            thresholds=thresholds_for(model, settings),
            scene_length=settings.scene_length,
            live=live,
            one_scene=one_scene,
            on_windows=on_windows,
            listeners=listeners,
        )
        self._window_events = windows
        self.watched = False  # while it is, each window has an event even without `windows`
        self._choice = Choice(settings.only)
        self._corrections: Corrections | None = None
        self._lessons: Lessons | None = None
        self._traces: list[Trace] = []
        self._run: _Run | None = None
        self._run_start_s = round(start_s, 3)  # of the present run, or else of the next
        self._dead_air = None
        if settings.dead_air_s:
            self._dead_air = DeadAirTracker(stream, settings.dead_air_db, settings.dead_air_s)
        self.hour_of: HourOf = lambda at_s: at_s // HOUR_S  # whoever knows the clock may replace it
        self.loudness: LoudnessLog | None = None
        if settings.loudness:
            undecided_s = 2 * profile.delay_s if live else math.inf
            self.loudness = LoudnessLog(stream, lambda at_s: self.hour_of(at_s), undecided_s)

    @property
    def time_s(self) -> float:
        """The end of the last whole hop; after `finish`, of the last sample."""
        if self._run is None:
            return self._run_start_s
        return self._run_start_s + self._run.hops * HOP_S

    def set_thresholds(self, by_effect: Mapping[str, float]) -> None:
        """From the next window on, these effects have these thresholds."""
        present = zip(self.model.effects, self._plan.thresholds.tolist(), strict=True)
        thresholds = np.array([by_effect.get(effect, threshold) for effect, threshold in present])
        self._plan = replace(self._plan, thresholds=thresholds)
        if self._run is not None:
            self._run.set_thresholds(thresholds)

    def take_over(self, successor: Pipeline) -> list[StreamEvent]:
        """Go on with the model and settings of a pipeline that has not begun. What cannot outlast that is ended."""
        old, new = self.settings, successor.settings
        events = [] if self._can_run_on_as(successor) else self.finish()
        if (old.dead_air_s, old.dead_air_db) != (new.dead_air_s, new.dead_air_db):
            events += self._dead_air.give_up(self.time_s) if self._dead_air else []
            self._dead_air = successor._dead_air
        if old.loudness != new.loudness:
            events += self.loudness.close_hour() if self.loudness else []
            self.loudness = successor.loudness
            successor.hour_of = self.hour_of
        self.model, self.settings, self._plan = successor.model, new, successor._plan
        self._window_events = successor._window_events
        self._choice.only = new.only
        if self._run is not None:
            self._run.set_thresholds(self._plan.thresholds)
        elif self._corrections is not None:
            self.correct(self._corrections)
        return events

    def _can_run_on_as(self, successor: Pipeline) -> bool:
        """Whether they differ only in what is reported, so that the running scene and effects need not end."""
        reporting = {key: getattr(self.settings, key) for key in _REPORTING_SETTINGS}
        ours, theirs = self._plan, successor._plan
        return (
            msgspec.structs.replace(successor.settings, **reporting) == self.settings
            and theirs.model is ours.model
            and theirs.profile == ours.profile
            and theirs.listeners == ours.listeners
        )

    def correct(self, corrections: Corrections) -> None:
        """Follow these from the next window on. After a first call, before any audio, events also leave traces."""
        self._corrections = corrections
        self._lessons = Lessons(corrections, self.model, self.stream)
        if self._run is not None:
            assert self._run.corrector is not None
            self._run.corrector.lessons = self._lessons

    def take_traces(self) -> list[Trace]:
        """Those since the last call. An event's trace comes with its start, and again as it grows."""
        traces = self._traces.copy()
        self._traces.clear()
        return traces

    def take(self, cut: Cut) -> list[StreamEvent]:
        """The events that the next thing from a `Cutter` settles."""
        match cut:
            case Hops():
                self.expect(cut.readings)
                return self.push(cut.samples)
            case Tail():
                return self.finish(cut.samples, cut.reading)
            case Dropout():
                start_s = self.time_s + cut.offset_s
                return [Gap(self.stream, round(start_s, 3), round(start_s + cut.seconds, 3), cut.reason)]
            case Outage():
                return self.skip(cut.seconds, cut.reason)

    def expect(self, readings: Sequence[Reading]) -> None:
        """Take the readings of the hops that come next. Without them there are no faults, and no loudness."""
        self._open_run().readings.expect(readings)

    def push(self, hops: Floats) -> list[StreamEvent]:
        """The events that the next hops (n, 8000) settle."""
        events: list[StreamEvent] = []
        for first in range(0, len(hops), BATCH_HOPS):
            batch = hops[first : first + BATCH_HOPS]
            events += self.interpret(batch, score(self.model, self.memory(), batch))
        return events

    def memory(self) -> Memory:
        """The first step of a push: what the model needs in order to score the next hops."""
        return self._open_run().memory

    def interpret(self, hops: Floats, windows: Windows) -> list[StreamEvent]:
        """The second step of a push: the events that follow from the windows which those hops completed."""
        return self._choice.sift(self._open_run().interpret(hops, windows, self._window_events or self.watched))

    def finish(self, tail: Floats = NO_SAMPLES, reading: Reading = NO_READING) -> list[StreamEvent]:
        """Close what is open, after the samples that follow the last hop. Later hops follow on in time."""
        end_s = round(self.time_s + len(tail) / SAMPLE_RATE_HZ, 3)
        events: list[StreamEvent] = []
        if end_s > self._run_start_s:
            events = self._choice.sift(self._open_run().finish(tail, reading, end_s, self._window_events))
        self._run = None
        self._run_start_s = end_s
        return events

    def end_with(self, cuts: Sequence[Cut]) -> list[StreamEvent]:
        """The events of a recording's last cuts, and then those of the whole."""
        events = [event for cut in cuts for event in self.take(cut)]
        if self.loudness:
            events += self.loudness.close_file()
        return events

    def skip(self, seconds: float, reason: str) -> list[StreamEvent]:
        """Pass over audio that was lost."""
        events = self.finish()
        start_s = self.time_s
        end_s = round(start_s + seconds, 3)
        events += unheard(self.stream, start_s, end_s, reason)
        self._run_start_s = end_s
        return events

    def _open_run(self) -> _Run:
        """The present run, which starts now if there is none."""
        if self._run is None:
            self._run = _Run(self._plan, self._run_start_s, self._dead_air, self.loudness)
            if self._lessons is not None:
                self._run.corrector = Corrector(self.model, self._lessons)
                self._run.tracer = Tracer(self.model, self.stream, self._run_start_s, self._traces)
        return self._run


def unheard(stream: str, start_s: float, end_s: float, reason: str) -> list[StreamEvent]:
    """A gap, and a scene without effects that stands in for it, so that scenes stay end to end."""
    if end_s <= start_s:
        return []
    return [Gap(stream, start_s, end_s, reason), Scene(stream, start_s, end_s, effects={}, typical_s=start_s)]


def advance(pipelines: Sequence[Pipeline], hops: Sequence[Floats]) -> list[StreamEvent]:
    """Give each pipeline its next hops (n, 8000), in one call of the model that they share."""
    scored = score_together(pipelines[0].model, [pipeline.memory() for pipeline in pipelines], hops)
    events: list[StreamEvent] = []
    for pipeline, own, windows in zip(pipelines, hops, scored, strict=True):
        events += pipeline.interpret(own, windows)
    return events


class _Run:
    """One stretch of unbroken audio. No window, effect or scene reaches beyond it."""

    def __init__(
        self, plan: _Plan, start_s: float, dead_air: DeadAirTracker | None, loudness: LoudnessLog | None
    ) -> None:
        self.hops = 0
        self.memory = Memory()
        self.readings = RunReadings(plan.stream, start_s, loudness)
        self.corrector: Corrector | None = None
        self.tracer: Tracer | None = None
        self._plan = plan
        self._thresholds = plan.thresholds
        self._listeners = [listener(plan.stream, start_s) for listener in plan.listeners]
        self._reported = np.isfinite(plan.thresholds)
        self._spectral: Floats | None = None  # features of the hops that no window has begun with yet
        self._levels = LevelTracker(ActivityTracker(plan.stream) if plan.live else None, dead_air, start_s)
        self._effects = EffectTracker(plan.stream, plan.model.kinship, plan.thresholds, start_s)
        self._reporter = WindowReporter(plan.stream, plan.model.effects, start_s)
        self._edges: Edges | None = None
        if not plan.one_scene and (weights := plan.boundary_array("edges")) is not None:
            discounts = plan.boundary_array("discounts")
            self._edges = Edges(weights, FORMAT_1_DISCOUNTS if discounts is None else discounts)
        self._scenes = plan.scene_tracker(start_s)
        self._reports = Reports(plan.live)

    def set_thresholds(self, thresholds: Floats) -> None:
        self._thresholds = thresholds
        self._reported = np.isfinite(thresholds)
        self._effects.set_thresholds(thresholds)

    def interpret(
        self, hops: Floats, windows: Windows, window_events: bool, audio_end_s: float = math.inf
    ) -> list[StreamEvent]:
        """The events that new hops and their windows settle, in the order of the windows that decided them."""
        plan = self._plan
        self.hops += len(hops)
        if plan.profile.features == "spectral" and len(hops):
            self._add_spectral_features(hops)
        if self.corrector:
            windows = self.corrector.hear(hops, windows, last=math.isfinite(audio_end_s))
        by_hop: list[tuple[int, StreamEvent]] = [*self.readings.push(self.hops)]
        if audio_end_s == math.inf:  # the last hops are padded, and listeners are given the tail itself
            for listener in self._listeners:
                by_hop += listener.push(hops)
        measured = [(hop - WINDOW_LAG_HOPS, event) for hop, event in sorted(by_hop, key=itemgetter(0))]
        if not len(windows.confidence):
            return [event for _, event in measured]

        features = self._scene_features(windows)
        if plan.on_windows:
            plan.on_windows(windows._replace(features=features))
        vectors = projected(plan.model, plan.profile, features)
        discounts = self._edges.discounts(vectors, windows) if self._edges else np.zeros(len(vectors))
        windows = plan.hush.hushed(windows)
        believed = self._believed(windows)
        corrected = np.zeros(believed.shape, bool)
        if self.corrector:
            corrected = self.corrector.held_back(believed, self._thresholds)
            believed[corrected] = 0
        specific = self._most_specific(believed)

        decided: list[tuple[int, StreamEvent]] = [*measured]
        if window_events:
            decided += self._reporter.push(windows, specific, corrected, audio_end_s)
        else:
            self._reporter.pass_over(windows)
        by_level = self._levels.push(windows.level_db)
        dead_air = {window: event for window, event in by_level if isinstance(event, DeadAir)}
        decided += self._effects.push(believed, windows.confidence, dead_air)
        decided += by_level
        decided += self._scenes.push(
            SceneWindows(self._shares(specific), vectors, discounts, windows.features, windows.level_db)
        )
        decided.sort(key=itemgetter(0))  # so that the size of a push cannot change the order
        if self.tracer:
            self.tracer.push(hops, windows, self._thresholds, decided)
        return self.readings.measured(self._reports.noted(event for _, event in decided))

    def finish(self, tail: Floats, reading: Reading, end_s: float, window_events: bool) -> list[StreamEvent]:
        hops = self._last_hops(tail)
        windows = score(self._plan.model, self.memory, hops, last=True)
        events = self.interpret(hops, windows, window_events, end_s)
        events += self._reports.finish(self._effects.finish(end_s))
        events += self._levels.finish(end_s)
        for listener in self._listeners:
            events += listener.finish(tail, end_s)
        events += self.readings.finish(reading, end_s)
        events += self.readings.measured(self._reports.noted(self._scenes.finish(end_s)))
        if self.tracer:
            self.tracer.finish()
        return events

    def _last_hops(self, tail: Floats) -> Floats:
        """The tail as hops, filled up with silence. Even the shortest run gets enough for one window."""
        count, rest = divmod(len(tail), HOP_SAMPLES)
        if rest >= _SHORTEST_TAIL_SAMPLES:
            count += 1
        count = max(count, _WINDOW_HOPS - self.hops)
        samples = np.zeros(count * HOP_SAMPLES, np.float32)
        used = min(len(tail), len(samples))
        samples[:used] = tail[:used]
        return samples.reshape(count, HOP_SAMPLES)

    def _add_spectral_features(self, hops: Floats) -> None:
        features = spectral_features(hops).astype(np.float64)
        if self._spectral is not None:
            features = np.concatenate([self._spectral, features])
        self._spectral = features

    def _scene_features(self, windows: Windows) -> Floats:
        """What each window's scene vector is made from (n, features): the encoder's, or the paper's spectral ones."""
        if self._spectral is None:
            return scene_features(self._plan.model, windows)
        count = len(windows.confidence)
        features = self._spectral[:count]
        self._spectral = self._spectral[count:]
        return features

    def _believed(self, windows: Windows) -> Floats:
        """Confidences (n, effects), with zero for an effect that is not reported or that is vetoed."""
        believed = np.where(self._reported, windows.confidence, np.float64(0))
        for veto in self._plan.model.vetoes:
            vetoed = windows.logits[:, :, veto.by].max(axis=1) >= 0
            believed[vetoed, veto.effect] = 0
        return believed

    def _most_specific(self, believed: Floats) -> Floats:
        """Confidences in which a parent keeps only what its children do not account for: for labels and names."""
        specific = believed.copy()
        for child, parent in self._plan.model.kinship.parents.items():
            specific[:, parent] = np.maximum(specific[:, parent] - believed[:, child], 0)
        return specific

    def _shares(self, believed: Floats) -> Floats:
        """What each window adds to its scene's effects. By Eq. 12 only the winner among the paper's would count."""
        profile = self._plan.profile
        if profile.shares == "all":
            return np.where(believed >= _FAINT, believed, 0.0)
        competes = [effect in profile.weights or effect in GENERAL_EFFECTS for effect in self._plan.model.effects]
        rivals = np.where(competes, believed, 0.0)
        return np.where(rivals == rivals.max(axis=1, keepdims=True), rivals, 0.0)
