"""What the level alone says: that something is sounding, or that nothing has for too long."""

from streamscene.events import Activity, DeadAir
from streamscene.features import HOP_S, WINDOW_S, Floats

ACTIVE_DB = 10.0  # above the background
QUIETEST_BACKGROUND_DB = -85.0
BACKGROUND_RISE_DB = 0.1  # for each window, so a steady sound has become background within minutes
ACTIVITY_HOLD_S = 5.0


class LevelTracker:
    def __init__(self, stream: str, dead_air_db: float, dead_air_s: float, activity: bool, start_s: float) -> None:
        self._stream, self._dead_air_db, self._dead_air_s, self._activity = stream, dead_air_db, dead_air_s, activity
        self._start_s, self._windows = start_s, 0
        self._background_db = 0.0
        self._active_s: float | None = None  # when a sound last stood out
        self._quiet_s: float | None = None  # since when the level has been too low
        self._dead = False

    def push(self, levels_db: Floats) -> list[tuple[int, Activity | DeadAir]]:
        """Events, each with the number of the window that decided it."""
        events: list[tuple[int, Activity | DeadAir]] = []
        for window, level_db in enumerate(
            levels_db.tolist() if self._activity or self._dead_air_s else [], self._windows
        ):
            at_s = round(self._start_s + window * HOP_S, 3)
            events += [
                (window, event) for event in (self._active(at_s, level_db), self._dead_air(at_s, level_db)) if event
            ]
        self._windows += len(levels_db)
        return events

    def finish(self, end_s: float) -> list[Activity]:
        """Dead air stands: only sound can give the all-clear."""
        return [] if self._active_s is None else [Activity(self._stream, end_s, False)]

    def resumed(self, start_s: float) -> "LevelTracker":
        """The tracker for the audio after a gap."""
        tracker = LevelTracker(self._stream, self._dead_air_db, self._dead_air_s, self._activity, start_s)
        tracker._dead, tracker._quiet_s = self._dead, self._quiet_s if self._dead else None
        return tracker

    def _active(self, at_s: float, level_db: float) -> Activity | None:
        self._background_db = max(QUIETEST_BACKGROUND_DB, min(level_db, self._background_db + BACKGROUND_RISE_DB))
        if self._activity and level_db >= self._background_db + ACTIVE_DB:
            was, self._active_s = self._active_s, at_s
            return Activity(self._stream, at_s + HOP_S, True) if was is None else None
        if self._active_s is not None and at_s - self._active_s >= ACTIVITY_HOLD_S:
            ended_s, self._active_s = self._active_s + HOP_S, None
            return Activity(self._stream, ended_s, False)
        return None

    def _dead_air(self, at_s: float, level_db: float) -> DeadAir | None:
        if level_db >= self._dead_air_db:
            was, self._dead, self._quiet_s = self._dead, False, None
            return DeadAir(self._stream, at_s + HOP_S, False) if was else None
        self._quiet_s = at_s if self._quiet_s is None else self._quiet_s
        if not self._dead and 0 < self._dead_air_s <= at_s + WINDOW_S - self._quiet_s:
            self._dead = True
            return DeadAir(self._stream, self._quiet_s, True)
        return None
