"""What the readings of one run of audio add to its events."""

from collections import deque
from collections.abc import Iterable

from streamscene.audio.meter import NO_READING, Reading
from streamscene.events import MeterEvent, Scene, StreamEvent
from streamscene.features import HOP_S
from streamscene.measuring.faults import FaultTracker
from streamscene.measuring.loudness import LoudnessLog


class RunReadings:
    def __init__(self, stream: str, start_s: float, loudness: LoudnessLog | None) -> None:
        self._start_s = start_s
        self._faults = FaultTracker(stream)
        self._loudness = loudness
        self._waiting: deque[Reading] = deque()  # for their hops
        self._hops = 0

    def expect(self, readings: Iterable[Reading]) -> None:
        self._waiting += readings

    def push(self, hops: int) -> list[tuple[int, MeterEvent]]:
        """Go on until so many hops are read. Gives events, each with the number of the hop that decided it."""
        events: list[tuple[int, MeterEvent]] = []
        while self._waiting and self._hops < hops:
            reading = self._waiting.popleft()
            if reading is not NO_READING or not self._faults.is_idle:
                events += [(self._hops, event) for event in self._hear(reading)]
            self._hops += 1
        return events

    def finish(self, tail: Reading, end_s: float) -> list[MeterEvent]:
        events: list[MeterEvent] = [*self._faults.finish(end_s)]
        if self._loudness and tail.steps:
            start_s = min(self._time_s(self._hops), round(end_s - 0.001, 3))  # inside the last scene, however short
            events += self._loudness.hear(start_s, end_s, tail.steps)
        return events

    def measured(self, events: list[StreamEvent]) -> list[StreamEvent]:
        """The events, with the scenes' loudness if that is wanted."""
        if self._loudness is None:
            return events
        events = [self._loudness.measured(event) if isinstance(event, Scene) else event for event in events]
        self._loudness.let_go()
        return events

    def _hear(self, reading: Reading) -> list[MeterEvent]:
        start_s = self._time_s(self._hops)
        events: list[MeterEvent] = [*self._faults.hear(start_s, reading.findings)]
        if self._loudness:
            events += self._loudness.hear(start_s, self._time_s(self._hops + 1), reading.steps)
        return events

    def _time_s(self, hop: int) -> float:
        return round(self._start_s + hop * HOP_S, 3)
