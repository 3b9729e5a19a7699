"""Final categories for many files' scenes and effects, found over all of them together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from streamscene.categories.catalogue import Catalogue, KnownCategory, Match
from streamscene.categories.rarity import Rarity
from streamscene.categories.rules import Mute, is_muted, labelled, labelled_scene, mostly_in
from streamscene.categories.table import cluster
from streamscene.config import Analysis, load_profile
from streamscene.events import Effect, EffectStart, Event, Scene, StreamEvent
from streamscene.makeup import makeup_of
from streamscene.offline.results import Result


def categorise(
    results: Sequence[Result], settings: Analysis, stored: Catalogue | None = None
) -> tuple[Catalogue, list[Event]]:
    """Give the results' scenes and effects their final categories: found now, or the nearest of a stored set.

    The results are changed in place. Gives the categories, and the events that announce them.
    """
    makeups = [makeup_of(scene) for result in results for scene in _heard_scenes(result)]
    catalogue = stored or Catalogue(settings.profile, load_profile(settings.profile))
    summary: list[Event] = []
    matches: list[Match] = []
    unusual: list[bool] = []
    if stored:
        summary += stored.changes_since([])
        matches = [stored.nearest(makeup) for makeup in makeups]
        rarity = Rarity(stored)
        unusual = [rarity.is_unusual_newcomer(match) for match in matches]
    elif makeups:
        ids, changes = catalogue.adopt(makeups, [None] * len(makeups), cluster(makeups, catalogue.profile))
        summary += changes
        matches = catalogue.matches(makeups, ids)
        unusual = Rarity(catalogue).unusual_members(matches)
    in_order = zip(matches, unusual, strict=True)
    for result in results:
        _label_scenes(result.events, in_order, catalogue)
        _label_effects(result, catalogue, settings.mute)
    return catalogue, summary


def _heard_scenes(result: Result) -> list[Scene]:
    """The scenes, but for those that stand for lost audio."""
    return [scene for scene in result.scenes if scene.effects]


def _label_scenes(events: list[StreamEvent], verdicts: Iterator[tuple[Match, bool]], catalogue: Catalogue) -> None:
    """Label each scene that was heard with the next match, and with whether it is unusual."""
    for n, event in enumerate(events):
        if isinstance(event, Scene) and event.effects:
            match, unusual = next(verdicts)
            events[n] = labelled_scene(event, catalogue.public(match.category.id) if match.category else None, unusual)


def _label_effects(result: Result, catalogue: Catalogue, mute: Mute) -> None:
    """Give each effect, and its start, the category in which most of it lies, and mark it if it is muted there."""
    changes = [(scene.start_s, scene.category) for scene in _heard_scenes(result)]
    category_of: dict[str, KnownCategory | None] = {}  # by effect
    for n in reversed(range(len(result.events))):  # in place, so that a long file's events are not held twice
        event = result.events[n]
        if isinstance(event, Effect):
            id = mostly_in(event.start_s, event.end_s, changes)
            category_of[event.effect] = None if id is None else catalogue.known[id]
        if isinstance(event, Effect | EffectStart):
            category = category_of[event.effect]
            if is_muted(mute, category, event.effect):
                event = replace(event, muted=True)
            result.events[n] = labelled(event, category)
