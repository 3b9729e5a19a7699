"""One stream's signal path, from samples to effects and scenes. It knows no file, socket, clock or category."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np
from numpy.typing import ArrayLike

from streamscene.audio.conform import Conformer
from streamscene.config import Analysis, load_profile
from streamscene.effects.levels import LevelTracker
from streamscene.effects.model import GENERAL_EFFECTS, Model
from streamscene.effects.scoring import Memory, Windows, score
from streamscene.effects.thresholds import thresholds_for
from streamscene.effects.tracker import EffectTracker
from streamscene.events import Gap, Scene, StreamEvent, Window
from streamscene.features import HOP_S, HOP_SAMPLES, SAMPLE_RATE_HZ, WINDOW_S, Floats, spectral_features
from streamscene.scenes.edges import Edges
from streamscene.scenes.projection import projected, scene_features
from streamscene.scenes.tracker import SceneTracker, segmenter_for

BATCH_HOPS = 128  # bounds the memory of a push of any size
_FAINT = 0.1  # dozens of scores under this would add up to a likeness between all scenes
_SHORTEST_TAIL = HOP_SAMPLES // 5  # less than this at the very end is not worth a window of its own


class Pipeline:
    def __init__(
        self,
        model: Model,
        settings: Analysis,
        stream: str,
        sample_rate_hz: int = SAMPLE_RATE_HZ,
        *,
        live: bool = False,
        windows: bool = False,
        one_scene: bool = False,
    ) -> None:
        """`live` adds the running scene and any-sound activity; `windows` adds an event for each window."""
        self.model, self.stream, self._settings = model, stream, settings
        self._live, self._emit_windows, self._one_scene = live, windows, one_scene
        self._profile = load_profile(settings.profile)
        model.projection(self._profile.projection)  # refuses a model that lacks it, before any audio
        self._thresholds = thresholds_for(model, settings)
        self._reported = np.isfinite(self._thresholds).astype(np.float64)
        self._conformer = Conformer(sample_rate_hz)
        self._levels = LevelTracker(stream, settings.dead_air_db, settings.dead_air_s, live, 0.0)
        self.kept: list[Windows] | None = None  # set it to a list to be given every window's arrays
        self._begin(0.0)

    def _begin(self, start_s: float) -> None:
        """Start a run of unbroken audio."""
        self._start_s, self._hops, self._windows = start_s, 0, 0
        self._end_s = float("inf")
        self._memory = Memory()
        self._spectral: Floats = np.empty((0, 4))
        self._effects = EffectTracker(self.stream, self.model.effects, self._thresholds, start_s)
        segmenter = None if self._one_scene else segmenter_for(self._profile, self._settings.scene_length)
        edges = self.model.arrays.get(f"edges_{self._profile.projection}")
        self._edges = Edges(edges) if segmenter and edges is not None else None
        self._scenes = SceneTracker(self.stream, self.model.effects, segmenter, start_s, self._live)
        self._levels = self._levels.resumed(start_s)

    @property
    def time_s(self) -> float:
        """The end of the last whole hop; after `finish`, of the last sample."""
        return self._start_s + self._hops * HOP_S

    def push(self, samples: ArrayLike, sample_rate_hz: int | None = None) -> list[StreamEvent]:
        hops = self._conformer.push(samples, sample_rate_hz)
        if not len(hops):
            return []
        return [e for at in range(0, len(hops), BATCH_HOPS) for e in advance([self], [hops[at : at + BATCH_HOPS]])]

    def finish(self) -> list[StreamEvent]:
        """Close what is open. Audio pushed afterwards follows on in time."""
        tail = self._conformer.finish()
        self._end_s = end_s = round(self.time_s + len(tail) / SAMPLE_RATE_HZ, 3)
        events: list[StreamEvent] = []
        if end_s > self._start_s:
            count = max(2 - self._hops, (len(tail) + HOP_SAMPLES - _SHORTEST_TAIL) // HOP_SAMPLES)
            hops = np.zeros((count, HOP_SAMPLES), np.float32)
            hops.reshape(-1)[: len(tail)] = tail[: hops.size]
            events += advance([self], [hops], last=True)
            events += [*self._effects.finish(end_s), *self._levels.finish(end_s), *self._scenes.finish(end_s)]
        self._begin(end_s)
        return events

    def skip(self, seconds: float, reason: str) -> list[StreamEvent]:
        """Pass over audio that was lost. A scene without effects stands in for it, so that scenes stay end to end."""
        events = self.finish()
        start_s, end_s = self._start_s, round(self._start_s + seconds, 3)
        if end_s > start_s:
            events += [Gap(self.stream, start_s, end_s, reason), Scene(self.stream, start_s, end_s, {}, start_s)]
        self._begin(end_s)
        return events

    def _take(self, hops: Floats, windows: Windows) -> list[StreamEvent]:
        self._hops += len(hops)
        if self._profile.features == "spectral" and len(hops):
            self._spectral = np.concatenate([self._spectral, spectral_features(hops)])
        count = len(windows.confidence)
        if not count:
            return []
        if self._profile.features == "spectral":
            features, self._spectral = self._spectral[:count], self._spectral[count:]
        else:
            features = scene_features(self.model, windows)
        if self.kept is not None:
            self.kept.append(windows._replace(features=features))
        vectors = projected(self.model, self._profile, features)
        discounts = self._edges.discounts(vectors, windows) if self._edges else None
        believed = windows.confidence * self._reported
        for effect, counter in self.model.vetoes:
            believed[:, effect] *= windows.logits[:, :, counter].max(axis=1) < 0
        decided: list[tuple[int, StreamEvent]] = [
            *(self._window_events(windows, believed) if self._emit_windows else ()),
            *self._effects.push(believed),
            *self._levels.push(windows.level_db),
            *self._scenes.push(self._shares(believed), vectors, discounts),
        ]
        self._windows += count
        decided.sort(key=itemgetter(0))
        return [event for _, event in decided]

    def _shares(self, confidence: Floats) -> Floats:
        """What each window adds to its scene's effects. By Eq. 12 only the winner among the paper's would count."""
        if self._profile.shares == "all":
            return confidence * (confidence >= _FAINT)
        rivals = [effect in self._profile.weights or effect in GENERAL_EFFECTS for effect in self.model.effects]
        shares: Floats = confidence * rivals
        shares *= shares == shares.max(axis=1, keepdims=True)
        return shares

    def _window_events(self, windows: Windows, believed: Floats) -> list[tuple[int, Window]]:
        names, events = self.model.effects, []
        best = believed.argmax(axis=1).tolist()
        unit = 10.0 ** (5 - np.floor(np.log10(windows.confidence + 1e-15)))  # six significant digits
        rows = (np.rint(windows.confidence * unit) / unit).tolist()
        for n, (row, label, level_db) in enumerate(
            zip(rows, best, windows.level_db.tolist(), strict=True), self._windows
        ):
            start_s = round(self._start_s + n * HOP_S, 3)
            end_s, scores = min(round(start_s + WINDOW_S, 3), self._end_s), dict(zip(names, row, strict=True))
            events.append((n, Window(self.stream, start_s, end_s, names[label], scores, round(level_db, 1))))
        return events


def advance(chains: Sequence[Pipeline], hops: Sequence[Floats], last: bool = False) -> list[StreamEvent]:
    """Give each chain its next hops (n, 8000), in one call of the model that they share."""
    scored = score(chains[0].model, [chain._memory for chain in chains], hops, last)
    return [event for chain, own, new in zip(chains, hops, scored, strict=True) for event in chain._take(own, new)]
