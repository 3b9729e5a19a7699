"""From windows' confidences to effects that start and end."""

from collections.abc import Sequence

import numpy as np

from streamscene.events import Effect, EffectStart
from streamscene.features import HOP_S, WINDOW_S, Floats

SUSTAIN = 0.6  # an effect that has started goes on at this fraction of its threshold
PAUSE_S = 4.0  # bursts closer than this are one event
SHORT_PAUSES_S = {"speech": 2.0, "music": 2.0, "noise": 2.0, "silence": 0.0}
# How far inside its first and its last window an event lies. A sound needs only one of a window's two hops, and
# silence needs both. The encoder holds on to music for a while after it has stopped.
EDGES_S = {"silence": (0.0, 0.0), "music": (0.25, 1.25)}
_SHORTEST_S = 0.25


class EffectTracker:
    """One event for each stretch in which an effect sounds. One window is enough to start it."""

    def __init__(self, stream: str, effects: Sequence[str], thresholds: Floats, start_s: float = 0.0) -> None:
        self._stream, self._effects, self._start_s = stream, effects, start_s
        self._thresholds, self._sustain = thresholds.tolist(), thresholds * SUSTAIN
        self._patience = [round(SHORT_PAUSES_S.get(effect, PAUSE_S) / HOP_S) + 1 for effect in effects]
        self._edges_s = [EDGES_S.get(effect, (HOP_S, HOP_S)) for effect in effects]
        self._open: dict[int, tuple[float, int, float]] = {}  # effect: start, last window, highest confidence
        self._windows = 0

    def push(self, confidence: Floats) -> list[tuple[int, EffectStart | Effect]]:
        """Events, each with the number of the window that decided it, for confidences (n, effects)."""
        rows, columns = np.nonzero(confidence >= self._sustain)
        hits: list[list[tuple[int, float]]] = [[] for _ in range(len(confidence))]
        for row, column, value in zip(rows.tolist(), columns.tolist(), confidence[rows, columns].tolist(), strict=True):
            hits[row].append((column, value))
        events: list[tuple[int, EffectStart | Effect]] = []
        for window, found in enumerate(hits, self._windows):
            for effect, value in found:
                if state := self._open.get(effect):
                    self._open[effect] = (state[0], window, max(state[2], value))
                elif value >= self._thresholds[effect]:
                    start_s = round(self._start_s + (window * HOP_S + self._edges_s[effect][0] if window else 0), 3)
                    self._open[effect] = (start_s, window, value)
                    events.append((window, EffectStart(self._stream, self._effects[effect], start_s, round(value, 5))))
            for effect in [e for e, state in self._open.items() if window - state[1] >= self._patience[e]]:
                events.append((window, self._close(effect, self._end_s(effect))))
        self._windows += len(confidence)
        return events

    def finish(self, end_s: float) -> list[Effect]:
        return [
            self._close(effect, end_s if last == self._windows - 1 else min(end_s, self._end_s(effect)))
            for effect, (_, last, _) in list(self._open.items())
        ]

    def _end_s(self, effect: int) -> float:
        start_s, last, _ = self._open[effect]
        return round(max(start_s + _SHORTEST_S, self._start_s + last * HOP_S + WINDOW_S - self._edges_s[effect][1]), 3)

    def _close(self, effect: int, end_s: float) -> Effect:
        start_s, _, highest = self._open.pop(effect)
        return Effect(self._stream, self._effects[effect], start_s, end_s, round(highest, 5))
