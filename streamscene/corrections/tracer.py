"""The trace of each live event: what a correction needs of it, which is not audio."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from streamscene.corrections.likeness import window_embeddings
from streamscene.corrections.marks import ANY_SOUND, Trace
from streamscene.corrections.sketch import columns_db, shaded
from streamscene.effects.model import Model
from streamscene.effects.scoring import Windows
from streamscene.effects.tracker import LATEST_START_S
from streamscene.events import Activity, Effect, EffectStart, StreamEvent
from streamscene.features import HOP_S, WINDOW_S, Floats

_UNTRACED = ("noise", "silence")
_KEPT_WINDOWS = (1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 24, 32)  # counted among those in which the effect sounds
_RENEWED_AT = (4, 8, 32)  # a trace is given at its event's start and end, and after so many of those windows
_RECENT_WINDOWS = round(LATEST_START_S / HOP_S) + 1
_SKETCH_LEAD_HOPS = 4  # from before the event was announced
_SKETCH_HOPS = 16


class _Moment(NamedTuple):
    """One window, among those that came with it."""

    start_s: float
    windows: Windows
    row: int


@dataclass
class _Growing:
    effect: str
    column: int | None  # of its confidence
    start_s: float
    sounded: int = 0  # windows
    confidence: float = 0.0
    embeddings: list[Floats] = field(default_factory=list)
    levels_db: list[float] = field(default_factory=list)
    sketch_db: list[Floats] | None = field(default_factory=list)  # for each hop


def traced_name(event: StreamEvent) -> str | None:
    """The name under which an event has a trace, if it has one. A parent that only follows its child has none."""
    if isinstance(event, Activity):
        return ANY_SOUND
    if isinstance(event, EffectStart | Effect) and event.child is None and event.effect not in _UNTRACED:
        return event.effect
    return None


def is_start(event: StreamEvent) -> bool:
    return isinstance(event, EffectStart) or (isinstance(event, Activity) and event.on)


class Tracer:
    """Follows one run of a stream, and adds the traces to a list that someone else empties."""

    def __init__(self, model: Model, stream: str, start_s: float, traces: list[Trace]) -> None:
        self._model = model
        self._stream = stream
        self._start_s = start_s
        self._window = 0
        self._traces = traces
        self._speech = model.effects.index("speech")
        self._recent: deque[_Moment] = deque(maxlen=_RECENT_WINDOWS)
        self._hops: deque[Floats] = deque(maxlen=_SKETCH_LEAD_HOPS)
        self._growing: dict[str, _Growing] = {}

    def push(
        self, hops: Floats, windows: Windows, thresholds: Floats, decided: Iterable[tuple[int, StreamEvent]]
    ) -> None:
        """Take new hops, the windows that they complete, and the events, each with the number of its window."""
        by_window = defaultdict(list)
        for window, event in decided:
            by_window[window].append(event)
        count = len(windows.confidence)
        early = max(0, len(hops) - count)  # a run's first hops complete no window
        self._hops.extend(hops[:early])
        for row in range(count):
            moment = _Moment(self._start_s + self._window * HOP_S, windows, row)
            self._recent.append(moment)
            newest = hops[early + row : early + row + 1]
            self._hops.extend(newest)
            for growing in self._growing.values():
                self._draw(growing, newest)
                if self._add(growing, moment, thresholds) and growing.sounded in _RENEWED_AT:
                    self._give(growing)
            for event in by_window.get(self._window, ()):
                self._follow(event, thresholds)
            self._window += 1

    def finish(self) -> None:
        for growing in self._growing.values():
            self._give(growing)
        self._growing.clear()

    def _follow(self, event: StreamEvent, thresholds: Floats) -> None:
        name = traced_name(event)
        if name is None:
            return
        if is_start(event):
            column = None if name == ANY_SOUND else self._model.effects.index(name)
            growing = self._growing[name] = _Growing(name, column, event.start_s)
            for moment in self._recent:
                if moment.start_s + WINDOW_S > event.start_s:
                    self._add(growing, moment, thresholds)
            self._draw(growing, self._hops)
            self._give(growing)
        elif name in self._growing:
            self._give(self._growing.pop(name))

    def _add(self, growing: _Growing, moment: _Moment, thresholds: Floats) -> bool:
        """Say whether the effect sounds in this window."""
        confidences = moment.windows.confidence[moment.row]
        if confidences[self._speech] >= self._model.thresholds[self._speech]:
            growing.sketch_db = None
        confidence = 0.0
        if growing.column is not None:
            confidence = float(confidences[growing.column])
            if confidence < self._model.kinship.habits[growing.column].sustain * thresholds[growing.column]:
                return False
        growing.sounded += 1
        if growing.sounded in _KEPT_WINDOWS:
            window = moment.windows.part(slice(moment.row, moment.row + 1))
            growing.confidence = max(growing.confidence, confidence)
            growing.embeddings.append(window_embeddings(self._model, window)[0])
            growing.levels_db.append(float(window.hop_levels_db.max()))
        return True

    def _draw(self, growing: _Growing, hops: Iterable[Floats]) -> None:
        if growing.sketch_db is not None and len(growing.sketch_db) < _SKETCH_HOPS:
            growing.sketch_db += map(columns_db, hops)

    def _give(self, growing: _Growing) -> None:
        if not growing.embeddings:
            return
        trace = Trace(
            stream=self._stream,
            effect=growing.effect,
            start_s=growing.start_s,
            encoder=self._model.encoder_id,
            confidence=growing.confidence,
            embeddings=np.array(growing.embeddings),
            levels_db=np.array(growing.levels_db),
            sketch=shaded(np.concatenate(growing.sketch_db)) if growing.sketch_db else None,
        )
        self._traces.append(trace)
