"""What it takes to carry a live stream on after its node has died."""

import time

from streamscene.events import Activity, Context, Effect, EffectStart, Scene, Status, Window
from streamscene.live.streams import Output, Resume
from streamscene.timeline.walltime import iso, unix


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
        end = Resume(at_s=event.end_s, at_unix=unix(event.end_time))
        if self.reached is None or end > self.reached:
            self.reached = end

    def close(self) -> list[Output]:
        """The events that the lost node still owed: the end of all that was open, and that the stream is offline."""
        end = self.reached or Resume(at_s=0.0, at_unix=time.time())
        events: list[Output] = [self._ended_effect(start, end) for start in self._sounding.values()]
        if end.at_s > self._scene_start_s:
            events.append(self._ended_scene(end))
        now = iso(time.time())
        events.append(Activity(self._stream, end.at_s, on=False, start_time=now))
        events.append(Status(self._stream, end.at_s, online=False, reason="its machine was lost", start_time=now))
        self._sounding = {}
        self._context = None
        self._scene_start_s = end.at_s
        return events

    def _ended_effect(self, start: EffectStart, end: Resume) -> Effect:
        return Effect(
            stream=self._stream,
            effect=start.effect,
            start_s=start.start_s,
            end_s=end.at_s,
            confidence=start.confidence,
            start_time=start.start_time,
            end_time=iso(end.at_unix),
        )

    def _ended_scene(self, end: Resume) -> Scene:
        start_s = self._scene_start_s
        return Scene(
            stream=self._stream,
            start_s=start_s,
            end_s=end.at_s,
            effects=self._context.effects if self._context else {},
            typical_s=(start_s + end.at_s) / 2,
            start_time=iso(end.at_unix - end.at_s + start_s),
            end_time=iso(end.at_unix),
        )
