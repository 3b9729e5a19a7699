"""Final categories for many files' scenes and effects, found over all of them together."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from streamscene.categories.catalogue import Catalogue, KnownCategory, Match
from streamscene.categories.rules import Mute, is_muted, labelled, labelled_scene
from streamscene.categories.table import cluster
from streamscene.config import Analysis, load_profile
from streamscene.events import Effect, EffectStart, Event, Scene, StreamEvent
from streamscene.offline.results import Result


def categorise(
    results: Sequence[Result], settings: Analysis, stored: Catalogue | None = None
) -> tuple[Catalogue, list[Event]]:
    """Give the results' scenes and effects their final categories: found now, or the nearest of a stored set.

    The results are changed in place. Gives the categories, and the events that announce them.
    """
    mixes = [scene.effects for result in results for scene in _heard_scenes(result)]
    catalogue = stored or Catalogue(settings.profile, load_profile(settings.profile))
    summary: list[Event] = []
    matches: list[Match] = []
    if stored:
        summary += stored.changes_since([])
        matches = [stored.nearest(mix) for mix in mixes]
    elif mixes:
        ids, changes = catalogue.adopt(mixes, [None] * len(mixes), cluster(mixes, catalogue.profile))
        summary += changes
        matches = catalogue.matches(mixes, ids)
    in_order = iter(matches)
    for result in results:
        _label_scenes(result.events, in_order, catalogue, counted=stored is None)
        _label_effects(result, catalogue, settings.mute)
    return catalogue, summary


def _heard_scenes(result: Result) -> list[Scene]:
    """The scenes, but for those that stand for lost audio."""
    return [scene for scene in result.scenes if scene.effects]


def _label_scenes(events: list[StreamEvent], matches: Iterator[Match], catalogue: Catalogue, *, counted: bool) -> None:
    """Label each scene that was heard with the next of the matches."""
    for n, event in enumerate(events):
        if isinstance(event, Scene) and event.effects:
            events[n] = labelled_scene(event, next(matches), catalogue, counted=counted)


def _label_effects(result: Result, catalogue: Catalogue, mute: Mute) -> None:
    """Give each effect the category of the labelled scene that it began in, and mark it if it is muted there."""
    scenes = _heard_scenes(result)
    starts_s = [scene.start_s for scene in scenes]

    def category_at(time_s: float) -> KnownCategory | None:
        id = scenes[max(0, bisect_right(starts_s, time_s) - 1)].category
        return None if id is None else catalogue.known[id]

    for n, event in enumerate(result.events):  # in place, so that a long file's events are not held twice
        if isinstance(event, Effect | EffectStart):
            category = category_at(event.start_s)
            if is_muted(mute, category, event.effect):
                event = replace(event, muted=True)
            result.events[n] = labelled(event, category)
