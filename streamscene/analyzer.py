"""The library's synchronous core: push samples, get events."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from numpy.typing import ArrayLike

from streamscene.categories.catalogue import Catalogue
from streamscene.categories.labeller import Labeller
from streamscene.config import load_config, load_profile
from streamscene.effects.model import load_model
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
        ignore: Sequence[str] = (),
        enable: Sequence[str] = (),
    ) -> None:
        settings = load_config(
            profile=profile, scene_length=scene_length, thresholds=thresholds, ignore=ignore, enable=enable
        )
        self._chain = Pipeline(load_model(model), settings, stream, sample_rate_hz, live=True, windows=windows)
        self._catalogue, self._labeller = Catalogue(profile, load_profile(profile)), Labeller({})

    def push(self, samples: ArrayLike) -> list[Event]:
        """Take float or int16 samples, shaped (n,) or (n, channels); give the events that they settle."""
        events = self._chain.push(samples)
        return self._labelled(events) if events else []

    def finish(self) -> list[Event]:
        """End the open effects and the last scene."""
        return self._labelled(self._chain.finish())

    def _labelled(self, events: list[StreamEvent]) -> list[Event]:
        return [result for event in events for result in self._labeller.label(event, self._catalogue)]
