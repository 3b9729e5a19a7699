"""From windows to scenes: project, segment, and sum up what sounded."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamscene.config import Profile
from streamscene.events import Context, Scene
from streamscene.features import HOP_S, Floats
from streamscene.segmentation import MeanSearch, Search, Segmenter, StateSearch, typical_member

LAG_S = 1.5  # from the start of a hop to the end of the audio that its window's scores need
FADE_S = 10.0
MAX_MEMBERS = 1024  # of a scene, kept to pick its typical moment from; a longer one keeps every second, and so on
MIN_SHARE = 0.01  # an effect with a lower mean is left out of a scene's mix
MIN_CONTEXT_WINDOWS = 6  # fewer say too little about the running scene
_SHARE_DIGITS = 4
_LEAST_SHARE = 10**-_SHARE_DIGITS  # rounding must not leave a mix with nothing in it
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


def effect_mix(effects: Sequence[str], means: Floats) -> dict[str, float]:
    """The effects that matter in a stretch, strongest first. There is always one."""
    count = max(1, np.count_nonzero(means >= MIN_SHARE))
    strongest = np.argsort(-means, kind="stable")[:count]
    return {
        effects[n]: max(round(mean, _SHARE_DIGITS), _LEAST_SHARE)
        for n, mean in zip(strongest.tolist(), means[strongest].tolist(), strict=True)
    }


class _Run(NamedTuple):
    """Consecutive windows."""

    first: int  # the first one's place in the stream
    shares: Floats  # (n, effects)
    vectors: Floats  # (n, dimensions)
    discounts: Floats | None  # (n,); a stream has them for all its windows, or for none

    @property
    def end(self) -> int:
        return self.first + len(self.shares)

    def between(self, start: int, end: int) -> "_Run":
        part = slice(start - self.first, end - self.first)
        discounts = None if self.discounts is None else self.discounts[part]
        return _Run(start, self.shares[part], self.vectors[part], discounts)

    def followed_by(self, later: "_Run") -> "_Run":
        if not len(self.shares):
            return later
        discounts = None
        if self.discounts is not None and later.discounts is not None:
            discounts = np.concatenate([self.discounts, later.discounts])
        shares = np.concatenate([self.shares, later.shares])
        vectors = np.concatenate([self.vectors, later.vectors])
        return _Run(self.first, shares, vectors, discounts)


class _OpenScene:
    """The windows that belong to the running scene for good: only their sums, and a thinned sample."""

    def __init__(self, start: int, effects: int) -> None:
        self.start = start
        self.total_shares = np.zeros(effects)
        self._members: list[Floats] = []  # the vector of every `_stride`th window from the start
        self._stride = 1

    def add(self, run: _Run) -> None:
        self.total_shares += run.shares.sum(axis=0)
        skip = (self.start - run.first) % self._stride
        self._members.append(run.vectors[skip :: self._stride].astype(np.float32))
        if sum(map(len, self._members)) > MAX_MEMBERS:
            self._members = [np.concatenate(self._members)[::2].copy()]
            self._stride *= 2

    def typical_window(self) -> int:
        return self.start + typical_member(np.concatenate(self._members)) * self._stride


class SceneTracker:
    """Holds the windows that a boundary may still fall among, and gives older ones to the running scene."""

    def __init__(
        self, stream: str, effects: Sequence[str], segmenter: Segmenter | None, start_s: float, context: bool
    ) -> None:
        """Without a segmenter, the stream is one scene. With `context`, the running scene is reported as it goes."""
        self._stream = stream
        self._effects = effects
        self._segmenter = segmenter
        self._start_s = start_s
        self._reports_context = context
        self._block = segmenter.block if segmenter else _UNSEGMENTED_BLOCK_WINDOWS
        self._delay = segmenter.delay if segmenter else 0
        self._held = _Run(first=0, shares=np.empty((0, 0)), vectors=np.empty((0, 0)), discounts=None)
        self._decided = 0  # windows that the segmenter has had
        self._scene = _OpenScene(0, len(effects))

    def push(self, shares: Floats, vectors: Floats, discounts: Floats | None) -> list[tuple[int, Scene | Context]]:
        """Events, each with the window that decided it, for effects' shares and LDA's vectors (n, ...)."""
        new = _Run(self._held.end, shares, vectors.astype(np.float64), discounts)
        self._held = self._held.followed_by(new)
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
        block = self._held.between(self._decided, end)
        self._decided = end
        if self._segmenter is None:
            return []
        vectors = block.vectors.copy()  # the segmenter keeps them, and a view would keep all that is held
        boundaries = self._segmenter.push(vectors, final, block.discounts)
        return [self._close(boundary, self._time_s(boundary)) for boundary in boundaries]

    def _absorb(self, end: int) -> None:
        """Give the windows before `end` to the running scene for good."""
        self._scene.add(self._held.between(self._held.first, end))
        self._held = self._held.between(end, self._held.end)

    def _close(self, end: int, end_s: float) -> Scene:
        self._absorb(end)
        scene = self._scene
        self._scene = _OpenScene(end, len(self._effects))
        return Scene(
            stream=self._stream,
            start_s=self._time_s(scene.start),
            end_s=end_s,
            effects=effect_mix(self._effects, scene.total_shares / (end - scene.start)),
            typical_s=min(self._time_s(scene.typical_window() + 0.5), end_s),  # the middle of its first hop
        )

    def _context(self) -> Context | None:
        """The running scene, described by what has sounded since it last seemed to change."""
        changed = self._segmenter.tentative if self._segmenter else 0
        if changed >= self._held.first:
            since = changed
            total = self._held.between(changed, self._decided).shares.sum(axis=0)
        else:  # those windows are summed up already, so the whole scene counts
            since = self._scene.start
            total = self._scene.total_shares + self._held.between(self._held.first, self._decided).shares.sum(axis=0)
        if self._decided - since < MIN_CONTEXT_WINDOWS:
            return None
        mix = effect_mix(self._effects, total / (self._decided - since))
        return Context(self._stream, self._time_s(self._scene.start), self._time_s(self._decided), mix)

    def _time_s(self, window: float) -> float:
        return round(self._start_s + window * HOP_S, 3)
