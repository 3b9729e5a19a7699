"""From the windows of a stretch to its makeup."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import msgspec
import numpy as np

from streamscene.events import Effect, EffectStart, StreamEvent
from streamscene.features import MEL_BANDS, Floats
from streamscene.makeup import PROGRAMME_EFFECTS, DescribedContext, DescribedScene, Makeup, Traits, changed_at_s, coded

MIN_SHARE = 0.01  # an effect with a lower mean is left out of a scene's mix
BACKGROUND_WEIGHT = 0.6  # in a texture, of the background's bands against the encoder's units
_SHARE_DIGITS = 4
_LEAST_SHARE = 10**-_SHARE_DIGITS  # rounding must not leave a mix with nothing in it
_LEAST_TOTAL = 1e-30
_SPILL_S = 2.0  # an event that reaches less far into a scene, and lies mostly outside it, is its neighbour's
_KEPT_EVENTS = 128  # of each effect; so many last longer than a live boundary takes to be announced


class Totals(NamedTuple):
    """Sums over windows."""

    windows: int
    shares: Floats  # (effects,)
    units: Floats  # the encoder's embedding
    background: Floats  # (MEL_BANDS,): the logarithms of the quiet-moment spectrum
    level_db: float
    level_squares: float

    @property
    def mean_level_db(self) -> float:
        return self.level_db / self.windows

    @property
    def swing_db(self) -> float:
        return max(self.level_squares / self.windows - self.mean_level_db**2, 0) ** 0.5

    def plus(self, other: Totals) -> Totals:
        return Totals(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))  # type: ignore[operator]


def totals_of(shares: Floats, features: Floats, level_db: Floats) -> Totals:
    """`features` (n, features) are the encoder's: the roots of its embedding, then the quiet-moment spectrum."""
    roots, spectra = features[:, :-MEL_BANDS], features[:, -MEL_BANDS:]
    levels = level_db.astype(np.float64)
    return Totals(
        windows=len(shares),
        shares=shares.sum(axis=0),
        units=np.einsum("nu,nu->u", roots, roots).astype(np.float64),
        background=spectra.sum(axis=0).astype(np.float64),
        level_db=float(levels.sum()),
        level_squares=float(levels @ levels),
    )


def _as_shares(values: Floats) -> Floats:
    return values / max(float(values.sum()), _LEAST_TOTAL)


def effect_mix(effects: Sequence[str], means: Floats) -> dict[str, float]:
    """The effects that matter in a stretch, strongest first. There is always one."""
    count = max(1, np.count_nonzero(means >= MIN_SHARE))
    strongest = np.argsort(-means, kind="stable")[:count]
    return {
        effects[n]: max(round(mean, _SHARE_DIGITS), _LEAST_SHARE)
        for n, mean in zip(strongest.tolist(), means[strongest].tolist(), strict=True)
    }


class Describer(NamedTuple):
    effects: Sequence[str]
    encoder: str | None  # None where the profile has no use for textures

    def makeup(self, totals: Totals) -> Makeup:
        """As yet with nothing reported."""
        background = _as_shares(np.exp(totals.background / totals.windows))
        band = float(background @ np.arange(MEL_BANDS))
        traits = Traits(round(totals.mean_level_db, 1), round(totals.swing_db, 1), round(band, 1))
        texture = None
        if self.encoder:
            units = _as_shares(np.square(totals.units))  # squared, so that the units which every place stirs fall back
            texture = coded(self.encoder, np.concatenate([units, BACKGROUND_WEIGHT * background]))
        return Makeup(effect_mix(self.effects, totals.shares / totals.windows), {}, traits, texture)


def _lies_in(event: Effect, start_s: float, end_s: float) -> bool:
    inside_s = min(event.end_s, end_s) - max(event.start_s, start_s)
    return inside_s >= min(_SPILL_S, (event.end_s - event.start_s) / 2)


class Reports:
    """Follows a stream's events, and tells each scene which effects had an event in it.

    The context is repeated as soon as a lull begins or ends, since muting depends on that.
    """

    def __init__(self, live: bool) -> None:
        self._kept_events = _KEPT_EVENTS if live else None  # a file's scene may wait for the end of the next
        self._sounding: dict[str, float] = {}  # effect: its start
        self._ended: dict[str, deque[Effect]] = {}
        self._context: DescribedContext | None = None

    def noted(self, events: Iterable[StreamEvent]) -> list[StreamEvent]:
        noted: list[StreamEvent] = []
        for event in events:
            match event:
                case EffectStart():
                    self._sounding[event.effect] = event.start_s
                case Effect():
                    del self._sounding[event.effect]
                    self._ended.setdefault(event.effect, deque(maxlen=self._kept_events)).append(event)
                case DescribedContext():
                    makeup = self._with_reports(event.makeup, changed_at_s(event), event.end_s, spill_s=0)
                    event = self._context = replace(event, makeup=makeup, in_lull=self._in_lull())
                case DescribedScene():
                    makeup = self._with_reports(event.makeup, event.start_s, event.end_s, _SPILL_S)
                    event = replace(event, makeup=makeup)
                    self._forget_before(event.end_s)
                    self._context = None
            noted.append(event)
            if self._context and self._context.in_lull != self._in_lull():
                self._context = replace(self._context, in_lull=self._in_lull())
                noted.append(self._context)
        return noted

    def finish(self, last_effects: Iterable[Effect]) -> list[StreamEvent]:
        """The end of the audio is no lull."""
        self._context = None
        return self.noted(last_effects)

    def _in_lull(self) -> bool:
        return self._sounding.keys().isdisjoint(PROGRAMME_EFFECTS)

    def _with_reports(self, makeup: Makeup, start_s: float, end_s: float, spill_s: float) -> Makeup:
        """An effect that is still sounding counts if it began more than `spill_s` before the end."""
        reported = {effect: 1.0 for effect, began_s in self._sounding.items() if began_s < end_s - spill_s}
        for effect, events in self._ended.items():
            since_start = takewhile(lambda event: event.end_s > start_s, reversed(events))
            if any(_lies_in(event, start_s, end_s) for event in since_start):
                reported[effect] = 1.0
        return msgspec.structs.replace(makeup, reported=reported)

    def _forget_before(self, time_s: float) -> None:
        for events in self._ended.values():
            while events and events[0].end_s <= time_s:
                events.popleft()
