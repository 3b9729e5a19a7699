"""Final categories for many files' scenes and effects, found over all of them together."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace

from streamscene.categories.catalogue import Catalogue, KnownCategory
from streamscene.categories.labeller import is_muted, labelled
from streamscene.categories.table import cluster
from streamscene.config import Analysis, load_profile
from streamscene.events import Effect, EffectStart, Event, Scene
from streamscene.offline.results import Result

_MIN_SCENES_FOR_UNUSUAL = 8


def categorise(
    results: Sequence[Result], settings: Analysis, stored: Catalogue | None = None
) -> tuple[Catalogue, list[Event]]:
    """Give the results' scenes and effects their final categories: found now, or the nearest of a stored set."""
    mixes = [scene.effects for result in results for scene in result.scenes if scene.effects]
    catalogue = stored or Catalogue(settings.profile, load_profile(settings.profile))
    summary: list[Event] = []
    if stored:
        places = [stored.nearest(mix) for mix in mixes]
        summary += [stored.event("found", kind) for kind in stored.visible()]
    elif mixes:
        ids, changes = catalogue.adopt(mixes, [None] * len(mixes), cluster(mixes, catalogue.profile))
        few = len(mixes) < _MIN_SCENES_FOR_UNUSUAL
        fair = catalogue.fit(mixes, ids)
        places = [(id, few or (near and catalogue.known[id].scenes > 1)) for id, near in zip(ids, fair, strict=True)]
        summary += changes
    else:
        places = []
    placed = iter((catalogue.public(id) if id else None, usual) for id, usual in places)
    for result in results:
        _label(result, {scene.start_s: next(placed) for scene in result.scenes if scene.effects}, settings.mute)
    return catalogue, summary


def _label(
    result: Result, places: Mapping[float, tuple[KnownCategory | None, bool]], mute: Mapping[str, Sequence[str]]
) -> None:
    starts, events = list(places), result.events
    kept = 0
    for event in events:  # in place, so that a long file's events are not held twice
        if isinstance(event, Scene) and event.effects:
            kind, usual = places[event.start_s]
            event = labelled(event if usual else replace(event, unusual=True), kind)
        elif isinstance(event, Effect | EffectStart):
            kind = places[starts[max(0, bisect_right(starts, event.start_s) - 1)]][0]
            if is_muted(mute, kind, event.effect):
                continue
            event = labelled(event, kind)
        events[kept], kept = event, kept + 1
    del events[kept:]
