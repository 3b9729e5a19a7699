"""The loudness of one stream's scenes and hours, and of the whole."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from streamscene.audio.r128 import Step
from streamscene.events import Loudness, Scene
from streamscene.measuring.tally import Tally

HourOf = Callable[[float], float]  # gives the same for all of a stream's seconds that lie in one hour


@dataclass
class _Hour:
    key: float
    start_s: float
    tally: Tally = field(default_factory=Tally)


class LoudnessLog:
    def __init__(self, stream: str, hour_of: HourOf, undecided_s: float = math.inf) -> None:
        """No scene ends further back than `undecided_s`, so older steps need not be held one by one."""
        self._stream = stream
        self._hour_of = hour_of
        self._undecided_s = undecided_s
        self._whole = Tally()
        self._hour: _Hour | None = None
        self._has_closed_an_hour = False
        self._scene = Tally()
        self._held: deque[tuple[float, Sequence[Step]]] = deque()  # by their hop's start; in no scene yet
        self._end_s = 0.0

    def hear(self, start_s: float, end_s: float, steps: Sequence[Step]) -> list[Loudness]:
        """Take the steps of a hop or a tail. Gives the hour that ended before them, if one did."""
        key = self._hour_of((start_s + end_s) / 2)
        ended = self.close_hour() if self._hour and self._hour.key != key else []
        if self._hour is None:
            self._hour = _Hour(key, start_s)
        self._hour.tally.add(steps)
        self._whole.add(steps)
        self._held.append((start_s, steps))
        self._end_s = end_s
        return ended

    def measured(self, scene: Scene) -> Scene:
        """The next scene, with its figures."""
        self._give_to_scene(until_s=scene.end_s)
        figures = self._scene.figures()
        self._scene = Tally()
        return replace(scene, **figures._asdict())

    def let_go(self) -> None:
        """Call this when all the scenes that have ended are measured."""
        self._give_to_scene(until_s=self._end_s - self._undecided_s)

    def close_hour(self) -> list[Loudness]:
        """As much of the present hour as has been heard."""
        hour, self._hour = self._hour, None
        if hour is None:
            return []
        self._has_closed_an_hour = True
        figures = hour.tally.figures()
        return [Loudness(self._stream, "hour", hour.start_s, self._end_s, *figures, tally=hour.tally.packed())]

    def close_file(self) -> list[Loudness]:
        """The whole, after its last hour. A file that lies within one hour stands for that hour too."""
        if self._hour is None:
            return []
        whole = Loudness(self._stream, "file", 0.0, self._end_s, *self._whole.figures())
        if self._has_closed_an_hour:
            return [*self.close_hour(), whole]
        self._hour = None
        return [replace(whole, tally=self._whole.packed())]

    def _give_to_scene(self, until_s: float) -> None:
        while self._held and self._held[0][0] < until_s:
            self._scene.add(self._held.popleft()[1])
