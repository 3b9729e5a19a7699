"""From windows to scenes: project, segment, and sum up what sounded."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from streamscene.config import Profile
from streamscene.events import Context, Scene
from streamscene.features import HOP_S, Floats
from streamscene.makeup import DescribedContext, DescribedScene
from streamscene.scenes.describing import Describer, Totals, totals_of
from streamscene.scenes.joins import Side
from streamscene.segmentation import DISCOUNT_LAG, MeanSearch, Search, Segmenter, StateSearch, typical_member

LAG_S = 1.5  # from the start of a hop to the end of the audio that its window's scores need
FADE_S = 10.0
MAX_MEMBERS = 1024  # of a scene, kept to pick its typical moment from; a longer one keeps every second, and so on
MIN_CONTEXT_WINDOWS = 6  # fewer say too little about the running scene
_MAX_BLOCK_WINDOWS = 6  # between decisions, and so between reports of the running scene
_MIN_DECISIONS_PER_DELAY = 4
_UNSEGMENTED_BLOCK_WINDOWS = 4
_ABSORB_WINDOWS = 64  # decided windows join their scene this many at a time, which costs less than block by block


def segmenter_for(profile: Profile, scene_length: float = 1.0, hindsight: bool = False) -> Segmenter:
    """With `hindsight`, as for a file, it may wait longer before it settles a boundary."""
    delay_s = max(profile.delay_s, profile.hindsight_s) if hindsight else profile.delay_s
    delay = int((delay_s - LAG_S) / HOP_S)
    shortest = max(1, round(profile.min_scene_s / HOP_S))
    move_cost = profile.move_cost * scene_length
    search: Search
    if profile.search == "states":
        search = StateSearch(move_cost, profile.closeness_cost * scene_length, look_back=delay // 2)
    else:
        search = MeanSearch(move_cost, shortest, look_back=delay)
    block = min(shortest, _MAX_BLOCK_WINDOWS, max(1, delay // _MIN_DECISIONS_PER_DELAY))
    return Segmenter(search, block=block, delay=delay, shortest=shortest, fade=round(FADE_S / HOP_S))


class SceneWindows(NamedTuple):
    """Consecutive windows."""

    shares: Floats  # (n, effects)
    vectors: Floats  # (n, dimensions), from LDA
    discounts: Floats  # (n,), on the cost of a move
    features: Floats  # (n, features), from the encoder
    level_db: Floats  # (n,)

    def part(self, start: int, end: int) -> SceneWindows:
        return SceneWindows(*(field[start:end] for field in self))

    def totals(self) -> Totals:
        return totals_of(self.shares, self.features, self.level_db)


class _Held:
    """The windows that a boundary may still fall among. They are joined only when they are needed."""

    def __init__(self) -> None:
        self.first = 0  # these two are places in the stream
        self.end = 0
        self._parts: list[SceneWindows] = []

    def add(self, windows: SceneWindows) -> None:
        self._parts.append(windows)
        self.end += len(windows.shares)

    def between(self, start: int, end: int) -> SceneWindows:
        if len(self._parts) > 1:
            self._parts = [SceneWindows(*map(np.concatenate, zip(*self._parts, strict=True)))]
        return self._parts[0].part(start - self.first, end - self.first)

    def drop_before(self, start: int) -> None:
        self._parts = [self.between(start, self.end)]
        self.first = start


class _OpenScene:
    """The windows that belong to a scene for good: only their sums, and a thinned sample."""

    def __init__(self, start: int, discount: float = 0.0) -> None:
        self.start = start
        self._discount = discount
        self._totals: Totals | None = None
        self._vectors: list[Floats] = []  # of the sample
        self._windows: list[int] = []  # where they lie
        self._stride = 1

    def add(self, windows: SceneWindows) -> None:
        first = self.start + self._totals.windows if self._totals else self.start
        sampled = slice((self.start - first) % self._stride, None, self._stride)
        self._totals = self.totals_with(windows.totals())
        self._vectors.append(windows.vectors[sampled].astype(np.float32))
        self._windows += range(first, first + len(windows.vectors))[sampled]
        self._thin()

    def take_in(self, following: _OpenScene) -> None:
        self._totals = self.totals_with(following.side().totals)
        self._vectors += following._vectors
        self._windows += following._windows
        self._thin()

    def _thin(self) -> None:
        if len(self._windows) > MAX_MEMBERS:
            self._vectors = [np.concatenate(self._vectors)[::2].copy()]
            self._windows = self._windows[::2]
            self._stride *= 2

    def totals_with(self, later: Totals) -> Totals:
        return self._totals.plus(later) if self._totals else later

    def side(self) -> Side:
        assert self._totals is not None
        return Side(self.start, self._discount, self._totals, np.concatenate(self._vectors))

    def typical_window(self) -> int:
        return self._windows[typical_member(np.concatenate(self._vectors))]


class SceneTracker:
    """Holds the windows that a boundary may still fall among, and gives older ones to the running scene."""

    def __init__(
        self,
        stream: str,
        describer: Describer,
        segmenter: Segmenter | None,
        start_s: float,
        *,
        context: bool,
        joins: Callable[[Side, Side], bool] | None = None,
    ) -> None:
        """Without a segmenter, the stream is one scene. With `context`, the running scene is reported as it goes.

        With `joins`, which says whether two scenes are one, each scene waits until the next has ended.
        """
        self._joins = joins
        self._waiting: _OpenScene | None = None
        self._stream = stream
        self._describer = describer
        self._segmenter = segmenter
        self._start_s = start_s
        self._reports_context = context
        self._block = segmenter.block if segmenter else _UNSEGMENTED_BLOCK_WINDOWS
        self._delay = segmenter.delay if segmenter else 0
        self._held = _Held()
        self._decided = 0  # windows that the segmenter has had
        self._scene = _OpenScene(0)

    def push(self, windows: SceneWindows) -> list[tuple[int, Scene | Context]]:
        """Events, each with the window that decided it."""
        self._held.add(windows)
        events: list[tuple[int, Scene | Context]] = []
        while self._decided + self._block <= self._held.end:
            scenes = self._decide(self._decided + self._block)
            window = self._decided - 1
            events += [(window, scene) for scene in scenes]
            if self._reports_context and (context := self._context()):
                events.append((window, context))
            beyond_doubt = self._decided - self._delay
            if beyond_doubt - self._held.first >= _ABSORB_WINDOWS:
                self._absorb(beyond_doubt)
        return events

    def finish(self, end_s: float) -> list[Scene]:
        if self._held.end == 0:
            return []
        scenes = self._decide(self._held.end, final=True)
        *earlier, last = self._close(self._decided, final=True)
        return [*scenes, *map(self._event, earlier), self._event(last, end_s)]

    def _decide(self, end: int, final: bool = False) -> list[Scene]:
        """Give the segmenter the windows before `end`, and close a scene at each boundary that it announces."""
        start, self._decided = self._decided, end
        if self._segmenter is None:
            return []
        block = self._held.between(start, end)
        vectors = block.vectors.astype(np.float64)  # the segmenter keeps them, and a view would keep all that is held
        boundaries = self._segmenter.push(vectors, final, block.discounts)
        return [self._event(scene) for boundary in boundaries for scene in self._close(boundary)]

    def _absorb(self, end: int) -> None:
        """Give the windows before `end` to the running scene for good."""
        self._scene.add(self._held.between(self._held.first, end))
        self._held.drop_before(end)

    def _close(self, end: int, final: bool = False) -> list[_OpenScene]:
        """End the running scene before this window, and give the scenes that are now certain."""
        self._absorb(end)
        closed = self._scene
        discounts = self._held.between(end, self._held.end).discounts
        self._scene = _OpenScene(end, discounts[DISCOUNT_LAG] if len(discounts) > DISCOUNT_LAG else 0.0)
        if self._joins is None:
            return [closed]
        certain = []
        if self._waiting and self._joins(self._waiting.side(), closed.side()):
            self._waiting.take_in(closed)
        else:
            if self._waiting:
                certain.append(self._waiting)
            self._waiting = closed
        return [*certain, self._waiting] if final else certain

    def _event(self, scene: _OpenScene, end_s: float | None = None) -> Scene:
        """Only the last scene needs to be told its end, which is the audio's."""
        totals = scene.side().totals
        makeup = self._describer.makeup(totals)
        if end_s is None:
            end_s = self._time_s(scene.start + totals.windows)
        return DescribedScene(
            stream=self._stream,
            start_s=self._time_s(scene.start),
            end_s=end_s,
            effects=makeup.effects,
            typical_s=min(self._time_s(scene.typical_window() + 0.5), end_s),  # the middle of its first hop
            makeup=makeup,
        )

    def _context(self) -> Context | None:
        """The running scene, described by what has sounded since it last seemed to change."""
        changed = self._segmenter.tentative if self._segmenter else 0
        if changed >= self._held.first:
            totals = self._held.between(changed, self._decided).totals()
        else:  # those windows are summed up already, so the whole scene counts
            totals = self._scene.totals_with(self._held.between(self._held.first, self._decided).totals())
        if totals.windows < MIN_CONTEXT_WINDOWS:
            return None
        makeup = self._describer.makeup(totals)
        return DescribedContext(
            stream=self._stream,
            start_s=self._time_s(self._scene.start),
            end_s=self._time_s(self._decided),
            effects=makeup.effects,
            makeup=makeup,
            since_s=self._time_s(self._decided - totals.windows),
        )

    def _time_s(self, window: float) -> float:
        return round(self._start_s + window * HOP_S, 3)
