"""From windows' confidences to effects that start and end.

Across windows each effect is a hidden Markov model of two states, off and on. A window's evidence for "on" is the log
odds of its confidence against the best other explanation: the threshold, or a look-alike that is further over its
own. Switching on has a price, which is the effect's `Habit.evidence`: nothing for a shot, many windows for a train.
The tracker follows the cheapest path, which switches on where the evidence began, once that has paid the price.
"""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from streamscene.effects.kinship import Kinship, odds_of
from streamscene.events import DeadAir, Effect, EffectStart
from streamscene.features import HOP_S, WINDOW_S, Floats

SURE_LOG_ODDS = 1.5  # no window counts for more than this, for or against: one loud mistake must not start a train
LATEST_START_S = 8.0  # no effect is announced longer than this after its start
_EVIDENCE_WINDOWS = round((LATEST_START_S - WINDOW_S) / HOP_S)
_SHORTEST_S = 0.25


class _Strong(NamedTuple):
    """The confidences that matter in one window, by effect."""

    believed: dict[int, float]
    heard: dict[int, float]


class _Evidence(NamedTuple):
    window: int
    weight: float  # in sure windows, from -1 to 1
    confidence: float


@dataclass
class _Sounding:
    start_s: float
    last_window: int
    highest: float
    child: str | None


def _strong(believed: Floats, heard: Floats, floors: Floats) -> list[_Strong]:
    """For each window, the few effects that reach their floors."""
    found = [_Strong({}, {}) for _ in range(len(heard))]
    at = np.nonzero(heard >= floors)
    for row, effect, own, anyhow in zip(*(each.tolist() for each in (*at, believed[at], heard[at])), strict=True):
        found[row].believed[effect] = own
        found[row].heard[effect] = anyhow
    return found


class EffectTracker:
    """One event for each stretch in which an effect sounds."""

    def __init__(self, stream: str, kinship: Kinship, thresholds: Floats, start_s: float = 0.0) -> None:
        """An effect whose threshold is infinite is never reported."""
        self._stream = stream
        self._kinship = kinship
        self._start_s = start_s
        self._earliest_s = start_s  # at which an effect can start
        self.set_thresholds(thresholds)
        self._gathering: dict[int, deque[_Evidence]] = {}
        self._sounding: dict[int, _Sounding] = {}
        self._window = 0

    def set_thresholds(self, thresholds: Floats) -> None:
        self._thresholds: list[float] = thresholds.tolist()
        sustained = thresholds * [habit.sustain for habit in self._kinship.habits]
        self._floors = np.minimum(sustained, self._kinship.usual_thresholds)  # of what can matter at all

    def push(
        self, believed: Floats, heard: Floats, dead_air: Mapping[int, DeadAir] | None = None
    ) -> list[tuple[int, EffectStart | Effect]]:
        """Events, each with the number of the window that decided it.

        Both are confidences (n, effects). `heard` holds all, as rivals; `believed` only those that may be reported.
        `dead_air` holds those events by their windows.
        """
        events: list[tuple[int, EffectStart | Effect]] = []
        for strong in _strong(believed, heard, self._floors):
            if dead_air and self._window in dead_air:
                events += [(self._window, effect) for effect in self._follow_dead_air(dead_air[self._window])]
            sure = self._listen(strong)
            if sure or not self._sounding.keys().isdisjoint(self._kinship.parents):
                events += [(self._window, start) for start in self._starts(sure)]
            for effect, sounding in list(self._sounding.items()):
                if (self._window - sounding.last_window) * HOP_S > self._kinship.habits[effect].pause_s:
                    events.append((self._window, self._close(effect, self._end_s(effect))))
            self._window += 1
        return events

    def finish(self, end_s: float) -> list[Effect]:
        events = []
        for effect, sounding in list(self._sounding.items()):
            to_the_end = sounding.last_window == self._window - 1
            events.append(self._close(effect, end_s if to_the_end else min(end_s, self._end_s(effect))))
        return events

    def _follow_dead_air(self, dead_air: DeadAir) -> list[Effect]:
        """No effect but silence reaches into dead air, or across it."""
        if not dead_air.on:
            self._earliest_s = dead_air.start_s
            return []
        self._gathering.clear()
        return [
            self._close(effect, max(sounding.start_s + _SHORTEST_S, min(self._end_s(effect), dead_air.start_s)))
            for effect, sounding in list(self._sounding.items())
            if self._kinship.effects[effect] != "silence"
        ]

    def _listen(self, strong: _Strong) -> dict[int, list[_Evidence]]:
        """Keep sounding effects going. Give those that this window makes sure of, each with its evidence."""
        sure = {}
        unsupported = set(self._gathering)
        for effect, confidence in strong.believed.items():
            bar = self._thresholds[effect]
            if not self._kinship.rivals[effect].isdisjoint(strong.heard):
                bar = self._kinship.raised(bar, effect, strong.heard)
            if confidence < self._kinship.habits[effect].sustain * bar:
                continue
            if effect in self._sounding:
                self._prolong(effect, confidence)
                continue
            unsupported.discard(effect)
            if evidence := self._weigh(effect, confidence, bar):
                sure[effect] = evidence
        for effect in unsupported:
            self._gather(effect, _Evidence(self._window, -1.0, 0.0))
        return sure

    def _starts(self, sure: dict[int, list[_Evidence]]) -> list[EffectStart]:
        """Start the sure effects that no other hides, and the parents of any that sound in this window."""
        starts = {}
        for effect, evidence in sure.items():
            if not any(other in self._sounding or other in sure for other in self._kinship.hidden_by[effect]):
                starts[effect] = _Sounding(
                    start_s=self._onset_s(effect, evidence[0].window),
                    last_window=self._window,
                    highest=max(each.confidence for each in evidence),
                    child=None,
                )
        self._sounding |= starts
        for child, parent in self._kinship.parents.items():
            is_heard = child in self._sounding and self._sounding[child].last_window == self._window
            if is_heard and math.isfinite(self._thresholds[parent]):
                self._follow(parent, child, starts)
        return [self._announce(effect) for effect in starts]

    def _weigh(self, effect: int, confidence: float, bar: float) -> list[_Evidence]:
        """The evidence from the effect's start on, if it is now enough. `bar` is what the window has to reach."""
        needed = self._kinship.habits[effect].evidence
        if not needed:
            return [_Evidence(self._window, 1.0, confidence)] if confidence >= bar else []
        weight = math.log(odds_of(confidence) / odds_of(bar)) / SURE_LOG_ODDS
        gathered = self._gather(effect, _Evidence(self._window, min(max(weight, -1), 1), confidence))
        return gathered if sum(each.weight for each in gathered) >= needed else []

    def _gather(self, effect: int, evidence: _Evidence) -> list[_Evidence]:
        """Add a window. Give the latest run of windows that together speak most for the effect."""
        run = self._gathering.setdefault(effect, deque(maxlen=_EVIDENCE_WINDOWS))
        run.append(evidence)
        total, spent = 0.0, 0
        for count, each in enumerate(run, 1):
            total += each.weight
            if total <= 0:
                total, spent = 0.0, count
        for _ in range(spent):
            run.popleft()
        if not run:
            del self._gathering[effect]
        return list(run)

    def _follow(self, parent: int, child: int, starts: dict[int, _Sounding]) -> None:
        """A parent sounds while its child does. One that starts now is marked as standing for the child."""
        leader = self._sounding[child]
        if parent not in self._sounding:
            start_s = leader.start_s if child in starts else self._onset_s(parent, self._window)
            starts[parent] = self._sounding[parent] = _Sounding(start_s, self._window, leader.highest, None)
        self._prolong(parent, leader.highest)
        if parent in starts:
            starts[parent].child = self._kinship.effects[child]

    def _prolong(self, effect: int, confidence: float) -> None:
        sounding = self._sounding[effect]
        sounding.last_window = self._window
        sounding.highest = max(sounding.highest, confidence)

    def _announce(self, effect: int) -> EffectStart:
        self._gathering.pop(effect, None)
        sounding, name = self._sounding[effect], self._kinship.effects[effect]
        return EffectStart(self._stream, name, sounding.start_s, round(sounding.highest, 5), child=sounding.child)

    def _onset_s(self, effect: int, window: int) -> float:
        if window == 0:
            return round(self._start_s, 3)
        return round(max(self._earliest_s, self._start_s + window * HOP_S + self._kinship.habits[effect].lead_s), 3)

    def _end_s(self, effect: int) -> float:
        sounding = self._sounding[effect]
        end_s = self._start_s + sounding.last_window * HOP_S + WINDOW_S - self._kinship.habits[effect].trail_s
        return round(max(sounding.start_s + _SHORTEST_S, end_s), 3)

    def _close(self, effect: int, end_s: float) -> Effect:
        sounding, name = self._sounding.pop(effect), self._kinship.effects[effect]
        return Effect(self._stream, name, sounding.start_s, end_s, round(sounding.highest, 5), child=sounding.child)
