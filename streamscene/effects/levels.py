"""What the level alone says: that something is sounding, or that nothing has for too long."""

import math

import numpy as np

from streamscene.config import Analysis, Profile
from streamscene.effects.scoring import Windows
from streamscene.events import Activity, DeadAir
from streamscene.features import HOP_S, WINDOW_S, Floats

ACTIVE_DB = 10.0  # above the background
QUIETEST_BACKGROUND_DB = -85.0
BACKGROUND_RISE_DB = 0.1  # for each window, so a steady sound has become background within minutes
ACTIVITY_HOLD_S = 5.0


class ActivityTracker:
    """Says when any sound stands out from the background, within one run of audio."""

    def __init__(self, stream: str) -> None:
        self._stream = stream
        self._background_db = 0.0
        self._active_s: float | None = None  # when a sound last stood out

    def hear(self, at_s: float, level_db: float) -> Activity | None:
        self._background_db = max(QUIETEST_BACKGROUND_DB, min(level_db, self._background_db + BACKGROUND_RISE_DB))
        last_s = self._active_s
        if level_db >= self._background_db + ACTIVE_DB:
            self._active_s = at_s
            if last_s is None:
                return Activity(self._stream, at_s + HOP_S, on=True)
        elif last_s is not None and at_s - last_s >= ACTIVITY_HOLD_S:
            self._active_s = None
            return Activity(self._stream, last_s + HOP_S, on=False)
        return None

    def finish(self, end_s: float) -> list[Activity]:
        if self._active_s is None:
            return []
        return [Activity(self._stream, end_s, on=False)]


class DeadAirTracker:
    """Says when the level has been too low for too long. Dead air outlasts a gap: only sound gives the all-clear."""

    def __init__(self, stream: str, lowest_db: float, longest_s: float) -> None:
        self._stream = stream
        self._lowest_db = lowest_db
        self._longest_s = longest_s
        self._quiet_s: float | None = None  # since when the level has been too low
        self._dead = False

    def hear(self, at_s: float, level_db: float) -> DeadAir | None:
        if level_db >= self._lowest_db:
            self._quiet_s = None
            if self._dead:
                self._dead = False
                return DeadAir(self._stream, at_s + HOP_S, on=False)
        elif not self._dead:
            if self._quiet_s is None:
                self._quiet_s = at_s
            if at_s + WINDOW_S - self._quiet_s >= self._longest_s:
                self._dead = True
                return DeadAir(self._stream, self._quiet_s, on=True)
        return None

    def give_up(self, at_s: float) -> list[DeadAir]:
        """The all-clear, if it is owed, from a tracker that is to hear no more."""
        return [DeadAir(self._stream, at_s, on=False)] if self._dead else []

    def break_off(self) -> None:
        """Quiet that has not yet lasted long enough does not count across a gap."""
        self._quiet_s = None


class Hush:
    """Makes what is quiet enough for dead air count as silence and as nothing else, whatever the model makes of it."""

    def __init__(self, settings: Analysis, profile: Profile, silence: int) -> None:
        """Unless dead air is watched for, the level must also lie the profile's depth under the loudest so far."""
        self._lowest_db = settings.dead_air_db
        self._depth_db = -math.inf if settings.dead_air_s else profile.silence_depth_db
        self._silence = silence
        self._loudest_db = -math.inf

    def hushed(self, windows: Windows) -> Windows:
        if self._depth_db is None:
            return windows
        loudest_db = np.maximum(np.maximum.accumulate(windows.level_db), self._loudest_db)
        self._loudest_db = float(loudest_db[-1])
        silent = (windows.level_db < self._lowest_db) & (windows.level_db < loudest_db - self._depth_db)
        confidence = windows.confidence.copy()
        confidence[silent] = 0
        confidence[silent, self._silence] = 1
        return windows._replace(confidence=confidence)


class LevelTracker:
    """Both, for one run of audio. Either may be left out."""

    def __init__(self, activity: ActivityTracker | None, dead_air: DeadAirTracker | None, start_s: float) -> None:
        self._activity = activity
        self._dead_air = dead_air
        self._trackers = [tracker for tracker in (activity, dead_air) if tracker]
        self._start_s = start_s
        self._windows = 0

    def push(self, levels_db: Floats) -> list[tuple[int, Activity | DeadAir]]:
        """Events, each with the number of the window that decided it."""
        events: list[tuple[int, Activity | DeadAir]] = []
        for tracker in self._trackers:
            for window, level_db in enumerate(levels_db.tolist(), self._windows):
                if event := tracker.hear(round(self._start_s + window * HOP_S, 3), level_db):
                    events.append((window, event))
        self._windows += len(levels_db)
        return events

    def finish(self, end_s: float) -> list[Activity]:
        if self._dead_air:
            self._dead_air.break_off()
        return self._activity.finish(end_s) if self._activity else []
