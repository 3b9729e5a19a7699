"""From windows to scenes: project, segment, and sum up what sounded."""

from collections.abc import Sequence

import numpy as np

from streamscene.config import Profile
from streamscene.events import Context, Scene
from streamscene.features import HOP_S, Floats
from streamscene.segmentation import MeanSearch, Search, Segmenter, StateSearch, typical_member

LAG_S = 1.5  # from the start of a hop to the end of the audio that its window's scores need
FADE_S = 10.0
MAX_MEMBERS = 1024  # of a scene, kept to pick its typical moment from; a longer one keeps every second, and so on
MIN_SHARE = 0.01
MIN_CONTEXT_WINDOWS = 6


def segmenter_for(profile: Profile, scene_length: float = 1.0) -> Segmenter:
    delay, shortest = int((profile.delay_s - LAG_S) / HOP_S), max(1, round(profile.min_scene_s / HOP_S))
    cost = profile.move_cost * scene_length
    search: Search
    if profile.search == "states":
        search = StateSearch(cost, profile.closeness_cost * scene_length, delay // 2)
    else:
        search = MeanSearch(cost, shortest, delay)
    return Segmenter(search, min(shortest, 6, max(1, delay // 4)), delay, shortest, round(FADE_S / HOP_S))


def effect_mix(effects: Sequence[str], means: Floats) -> dict[str, float]:
    """The effects that matter in a stretch, strongest first. There is always one."""
    order = np.argsort(-means, kind="stable")[: max(1, np.count_nonzero(means >= MIN_SHARE))]
    return {
        effects[n]: max(round(value, 4), 1e-4) for n, value in zip(order.tolist(), means[order].tolist(), strict=True)
    }


class SceneTracker:
    """Holds the windows that a boundary may still fall among; older ones are only sums and a thinned sample."""

    def __init__(
        self, stream: str, effects: Sequence[str], segmenter: Segmenter | None, start_s: float, context: bool
    ) -> None:
        """Without a segmenter, the stream is one scene. With `context`, the running scene is reported as it goes."""
        self._stream, self._effects, self._segmenter, self._start_s = stream, effects, segmenter, start_s
        self._context = context
        self._block, self._delay = (segmenter.block, segmenter.delay) if segmenter else (4, 0)
        self._rows: Floats | None = None  # shares, vector and discount of the windows from self._first on
        self._first = self._decided = 0
        self._discounted = False
        self._begin(0)

    def _begin(self, window: int) -> None:
        self._scene_start, self._sum = window, np.zeros(len(self._effects))
        self._members: list[Floats] = []
        self._stride = 1

    def push(self, shares: Floats, vectors: Floats, discounts: Floats | None) -> list[tuple[int, Scene | Context]]:
        """Events, each with the window that decided it, for effects' shares and LDA's vectors (n, ...)."""
        self._discounted = discounts is not None
        last = np.zeros((len(shares), 1)) if discounts is None else discounts[:, None]
        rows = np.concatenate([shares, vectors, last], axis=1)
        self._rows = rows if self._rows is None else np.concatenate([self._rows, rows])
        events: list[tuple[int, Scene | Context]] = []
        while self._decided + self._block <= self._first + len(self._rows):
            found = self._decide(self._block)
            events += [(self._decided - 1, scene) for scene in found]
            if self._context and (context := self._running()):
                events.append((self._decided - 1, context))
            if self._decided - self._delay >= self._first + 64:
                self._absorb(self._decided - self._delay)
        return events

    def finish(self, end_s: float) -> list[Scene]:
        if self._rows is None:
            return []
        scenes = self._decide(self._first + len(self._rows) - self._decided, final=True)
        return [*scenes, self._close(self._decided, end_s)]

    def _between(self, start: int, end: int) -> Floats:
        assert self._rows is not None
        return self._rows[start - self._first : end - self._first]

    def _decide(self, count: int, final: bool = False) -> list[Scene]:
        rows = self._between(self._decided, self._decided + count)
        vectors, discounts = rows[:, len(self._effects) : -1].copy(), rows[:, -1] if self._discounted else None
        self._decided += count
        boundaries = self._segmenter.push(vectors, final, discounts) if self._segmenter else []
        return [self._close(boundary, self._time_s(boundary)) for boundary in boundaries]

    def _absorb(self, end: int) -> None:
        """Give the windows before `end` to the running scene for good."""
        assert self._rows is not None
        rows = self._between(self._first, end)
        self._sum += rows[:, : len(self._effects)].sum(axis=0)
        skip = (self._scene_start - self._first) % self._stride
        self._members.append(rows[skip :: self._stride, len(self._effects) : -1].astype(np.float32))
        if sum(map(len, self._members)) > MAX_MEMBERS:
            self._members, self._stride = [np.concatenate(self._members)[::2].copy()], 2 * self._stride
        self._rows, self._first = self._rows[len(rows) :], end

    def _close(self, end: int, end_s: float) -> Scene:
        self._absorb(end)
        start_s = self._time_s(self._scene_start)
        typical = self._scene_start + typical_member(np.concatenate(self._members)) * self._stride
        mix = effect_mix(self._effects, self._sum / (end - self._scene_start))
        self._begin(end)
        return Scene(self._stream, start_s, end_s, mix, min(self._time_s(typical + 0.5), end_s))

    def _running(self) -> Context | None:
        """The running scene, described by what has sounded since it last seemed to change."""
        since = self._segmenter.tentative if self._segmenter else 0
        total = self._sum if since < self._first else 0
        since = self._scene_start if since < self._first else since
        if self._decided - since < MIN_CONTEXT_WINDOWS:
            return None
        total = total + self._between(max(since, self._first), self._decided)[:, : len(self._effects)].sum(axis=0)
        mix = effect_mix(self._effects, total / (self._decided - since))
        return Context(self._stream, self._time_s(self._scene_start), self._time_s(self._decided), mix)

    def _time_s(self, window: float) -> float:
        return round(self._start_s + window * HOP_S, 3)
