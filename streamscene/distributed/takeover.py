"""What it takes to carry a live stream on after its node has died."""

import time

from streamscene.events import Activity, Context, Effect, EffectStart, Scene, Status, StreamEvent, Window
from streamscene.live.live_stream import MACHINE_LOST
from streamscene.live.streams import Output, Resume
from streamscene.makeup import DescribedScene, by_effects, makeup_of
from streamscene.timeline.walltime import stamped, unix_times


class StreamProgress:
    """How far one stream has got, and which scene and effects are open in it."""

    def __init__(self, stream: str) -> None:
        self.reached: Resume | None = None
        self._stream = stream
        self._scene_start_s = 0.0
        self._context: Context | None = None
        self._sounding: dict[str, EffectStart] = {}

    def take(self, event: Output) -> None:
        match event:
            case Window():
                self._reach_end_of(event)
            case Context():
                self._reach_end_of(event)
                self._context = event
            case Scene():
                self._reach_end_of(event)
                self._scene_start_s = event.end_s
            case EffectStart():
                self._sounding[event.effect] = event
            case Effect():
                del self._sounding[event.effect]

    def _reach_end_of(self, event: Window | Context | Scene) -> None:
        end = Resume(at_s=event.end_s, at_unix=unix_times(event).end)
        if self.reached is None or end > self.reached:
            self.reached = end

    def close(self) -> list[Output]:
        """The events that the lost node still owed: the end of all that was open, and that the stream is offline."""
        now_unix = time.time()
        end = self.reached or Resume(at_s=0.0, at_unix=now_unix)
        events: list[Output] = [self._ended_effect(start, end) for start in self._sounding.values()]
        if end.at_s > self._scene_start_s:
            events.append(self._ended_scene(end))
        events.append(stamped(Activity(self._stream, end.at_s, on=False), lambda _: now_unix))
        events.append(stamped(Status(self._stream, end.at_s, online=False, reason=MACHINE_LOST), lambda _: now_unix))
        self._sounding = {}
        self._context = None
        self._scene_start_s = end.at_s
        return events

    def _ended_effect(self, start: EffectStart, end: Resume) -> StreamEvent:
        effect = Effect(self._stream, start.effect, start.start_s, end.at_s, start.confidence, child=start.child)
        return stamped(effect, lambda at_s: unix_times(start).start if at_s == start.start_s else end.at_unix)

    def _ended_scene(self, end: Resume) -> StreamEvent:
        start_s = self._scene_start_s
        makeup = makeup_of(self._context) if self._context else by_effects({})
        typical_s = (start_s + end.at_s) / 2
        scene = DescribedScene(self._stream, start_s, end.at_s, makeup.effects, typical_s, makeup=makeup)
        return stamped(scene, lambda at_s: end.at_unix - end.at_s + at_s)
