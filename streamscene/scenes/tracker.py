"""From windows to scenes: project, segment, and sum up what sounded."""

from typing import NamedTuple

import numpy as np

from streamscene.config import Profile
from streamscene.events import Context, Scene
from streamscene.features import HOP_S, Floats
from streamscene.makeup import DescribedContext, DescribedScene
from streamscene.scenes.describing import Describer, Totals, totals_of
from streamscene.segmentation import MeanSearch, Search, Segmenter, StateSearch, typical_member

LAG_S = 1.5  # from the start of a hop to the end of the audio that its window's scores need
FADE_S = 10.0
MAX_MEMBERS = 1024  # of a scene, kept to pick its typical moment from; a longer one keeps every second, and so on
MIN_CONTEXT_WINDOWS = 6  # fewer say too little about the running scene
_MAX_BLOCK_WINDOWS = 6  # between decisions, and so between reports of the running scene
_MIN_DECISIONS_PER_DELAY = 4
_UNSEGMENTED_BLOCK_WINDOWS = 4
_ABSORB_WINDOWS = 64  # decided windows join their scene this many at a time, which costs less than block by block


def segmenter_for(profile: Profile, scene_length: float = 1.0) -> Segmenter:
    delay = int((profile.delay_s - LAG_S) / HOP_S)
    shortest = max(1, round(profile.min_scene_s / HOP_S))
    move_cost = profile.move_cost * scene_length
    search: Search
    if profile.search == "states":
        search = StateSearch(move_cost, profile.closeness_cost * scene_length, look_back=delay // 2)
    else:
        search = MeanSearch(move_cost, shortest, look_back=delay)
    block = min(shortest, _MAX_BLOCK_WINDOWS, max(1, delay // _MIN_DECISIONS_PER_DELAY))
    return Segmenter(search, block=block, delay=delay, shortest=shortest, fade=round(FADE_S / HOP_S))


class Heard(NamedTuple):
    """Consecutive windows."""

    shares: Floats  # (n, effects)
    vectors: Floats  # (n, dimensions), from LDA
    discounts: Floats  # (n,), on the cost of a move
    features: Floats  # (n, features), from the encoder
    level_db: Floats  # (n,)

    def part(self, start: int, end: int) -> Heard:
        return Heard(*(field[start:end] for field in self))

    def totals(self) -> Totals:
        return totals_of(self.shares, self.features, self.level_db)


class _Held:
    """The windows that a boundary may still fall among. They are joined only when they are needed."""

    def __init__(self) -> None:
        self.first = 0  # these two are places in the stream
        self.end = 0
        self._parts: list[Heard] = []

    def add(self, heard: Heard) -> None:
        self._parts.append(heard)
        self.end += len(heard.shares)

    def between(self, start: int, end: int) -> Heard:
        if len(self._parts) > 1:
            self._parts = [Heard(*map(np.concatenate, zip(*self._parts, strict=True)))]
        return self._parts[0].part(start - self.first, end - self.first)

    def drop_before(self, start: int) -> None:
        self._parts = [self.between(start, self.end)]
        self.first = start


class _OpenScene:
    """The windows that belong to the running scene for good: only their sums, and a thinned sample."""

    def __init__(self, start: int) -> None:
        self.start = start
        self.totals: Totals | None = None
        self._members: list[Floats] = []  # the vector of every `_stride`th window from the start
        self._stride = 1

    def add(self, heard: Heard) -> None:
        skip = -self.totals.windows % self._stride if self.totals else 0
        self.totals = self.totals_with(heard)
        self._members.append(heard.vectors[skip :: self._stride].astype(np.float32))
        if sum(map(len, self._members)) > MAX_MEMBERS:
            self._members = [np.concatenate(self._members)[::2].copy()]
            self._stride *= 2

    def totals_with(self, later: Heard) -> Totals:
        return self.totals.plus(later.totals()) if self.totals else later.totals()

    def typical_window(self) -> int:
        return self.start + typical_member(np.concatenate(self._members)) * self._stride


class SceneTracker:
    """Holds the windows that a boundary may still fall among, and gives older ones to the running scene."""

    def __init__(
        self, stream: str, describer: Describer, segmenter: Segmenter | None, start_s: float, context: bool
    ) -> None:
        """Without a segmenter, the stream is one scene. With `context`, the running scene is reported as it goes."""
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

    def push(self, heard: Heard) -> list[tuple[int, Scene | Context]]:
        """Events, each with the window that decided it."""
        self._held.add(heard)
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
        return [*scenes, self._close(self._decided, end_s)]

    def _decide(self, end: int, final: bool = False) -> list[Scene]:
        """Give the segmenter the windows before `end`, and close a scene at each boundary that it announces."""
        start, self._decided = self._decided, end
        if self._segmenter is None:
            return []
        block = self._held.between(start, end)
        vectors = block.vectors.astype(np.float64)  # the segmenter keeps them, and a view would keep all that is held
        boundaries = self._segmenter.push(vectors, final, block.discounts)
        return [self._close(boundary, self._time_s(boundary)) for boundary in boundaries]

    def _absorb(self, end: int) -> None:
        """Give the windows before `end` to the running scene for good."""
        self._scene.add(self._held.between(self._held.first, end))
        self._held.drop_before(end)

    def _close(self, end: int, end_s: float) -> Scene:
        self._absorb(end)
        scene = self._scene
        self._scene = _OpenScene(end)
        assert scene.totals is not None
        makeup = self._describer.makeup(scene.totals)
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
            totals = self._scene.totals_with(self._held.between(self._held.first, self._decided))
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
