"""The library's synchronous core: push samples, get events."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from numpy.typing import ArrayLike

from streamscene.airings.watching import watched_in
from streamscene.audio.conform import Conformer
from streamscene.audio.cutter import Hops, Tail
from streamscene.audio.meter import Meter
from streamscene.categories.catalogue import Catalogue
from streamscene.categories.labeller import Labeller
from streamscene.config import load_config, load_profile
from streamscene.effects.thresholds import model_for
from streamscene.events import Event, StreamEvent
from streamscene.pipeline import Pipeline


class Analyzer:
    """Turns one stream of samples into events. Time is the count of samples, and their blocks change nothing.

    Each scene joins the nearest category so far, or founds one. `listen` also co-clusters them
    anew from time to time, and `analyze` does so once, at the end.
    """

    def __init__(
        self,
        sample_rate_hz: int,
        *,
        stream: str = "stream",
        profile: str = "home",
        model: str | Path | None = None,
        windows: bool = False,
        scene_length: float = 1.0,
        thresholds: Mapping[str, float] | None = None,
        only: Sequence[str] = (),
        ignore: Sequence[str] = (),
        enable: Sequence[str] = (),
        loudness: bool = False,
        watch: str | Path | None = None,
    ) -> None:
        settings = load_config(
            model=model,
            profile=profile,
            scene_length=scene_length,
            thresholds=thresholds,
            only=only,
            ignore=ignore,
            enable=enable,
            loudness=loudness,
            watch=watch,
        )
        listeners = watched_in(settings.watch)
        self._pipeline = Pipeline(
            model_for(settings), settings, stream, live=True, windows=windows, listeners=listeners
        )
        self._meter = Meter(loudness)
        self._conformer = Conformer(sample_rate_hz, self._meter)
        self._catalogue = Catalogue(profile, load_profile(profile))
        self._labeller = Labeller({})

    def push(self, samples: ArrayLike) -> list[Event]:
        """Take float or int16 samples, shaped (n,) or (n, channels); give the events that they settle."""
        hops = self._conformer.push(samples)
        if not len(hops):  # as for most small blocks, which must cost next to nothing
            return []
        return self._labelled(self._pipeline.take(Hops(hops, self._meter.readings(len(hops)))))

    def finish(self) -> list[Event]:
        """End the open effects and the last scene."""
        tail = Tail(self._conformer.finish(), self._meter.rest())
        return self._labelled(self._pipeline.end_with([tail]))

    def _labelled(self, events: list[StreamEvent]) -> list[Event]:
        labelled: list[Event] = []
        for event in events:
            labelled += self._labeller.label(event, self._catalogue)
        return labelled
