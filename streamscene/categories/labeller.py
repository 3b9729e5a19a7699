"""Giving a live stream's events their categories as they come, and marking the effects that are muted."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from streamscene.categories.catalogue import Catalogue, KnownCategory
from streamscene.categories.rarity import Rarity
from streamscene.categories.rules import Mute, is_muted, labelled, labelled_scene, mostly_in
from streamscene.events import Context, Controls, Effect, EffectStart, Event, Scene, StreamEvent
from streamscene.makeup import (
    PROGRAMME_EFFECTS,
    DescribedContext,
    Makeup,
    changed_at_s,
    makeup_of,
    plain_context,
    plain_scene,
)

_YOUNG_S = 8.0  # a running scene older than this that turns unlike any category may just be running into the next
_PROGRAMME_SHARE = 0.6
_KEPT_CHANGES = 64  # of the context; an effect that outlasts more is judged by these


class Placed(NamedTuple):
    """A scene that has ended. Lost audio has neither."""

    category: int | None = None  # before users' merges
    makeup: Makeup | None = None


def _has_fallen_silent(category: KnownCategory, running: Context) -> bool:
    """Whether it is a programme, and its talk and music have stopped. The context takes seconds longer to change."""
    is_programme = sum(category.makeup.effects.get(effect, 0) for effect in PROGRAMME_EFFECTS) >= _PROGRAMME_SHARE
    return is_programme and isinstance(running, DescribedContext) and running.in_lull


class Labeller:
    """One stream's view of a catalogue that other streams may share."""

    def __init__(self, mute: Mute, never_mute: Collection[str] = ()) -> None:
        self.mute = mute
        self.never_mute = never_mute
        self._alerts_muted = False  # by a command, whatever the category
        self.current: int | None = None  # the running scene's category, before users' merges
        self.placed = Placed()  # the last scene
        self._changes: list[tuple[float, int]] = []  # since when each of the latest contexts has held
        self._announced: tuple[int, str] | None = None  # the id and name last announced for the running scene
        self._unlike_since_s: float | None = None  # since when the running scene has been unlike any category
        self._context_fits = True  # only then does it mute
        self._muted: dict[str, EffectStart] = {}  # effects that are sounding, but muted

    def label(self, event: StreamEvent, catalogue: Catalogue) -> list[Event]:
        """What to announce for one of the pipeline's events."""
        match event:
            case EffectStart():
                return self._start_effect(event, self._current_category(catalogue))
            case Effect():
                return self._end_effect(event, catalogue)
            case Context():
                return self._follow_scene(event, catalogue)
            case Controls():
                self._alerts_muted = event.muted
                return [event, *self._unmute(self._current_category(catalogue))]
            case Scene():
                return self._end_scene(event, catalogue)
        return [event]

    def follow_merge(self, id: int, into: int) -> None:
        """Take note that a new clustering has merged one category into another."""
        if self.current == id:
            self.current = into
        self._changes = [(since_s, into if held == id else held) for since_s, held in self._changes]

    def _current_category(self, catalogue: Catalogue) -> KnownCategory | None:
        if self.current is None or self.current not in catalogue.known:
            return None
        return catalogue.public(self.current)

    def _is_muted(self, effect: str, category: KnownCategory | None) -> bool:
        if self._alerts_muted and effect not in self.never_mute:
            return True
        return self._context_fits and is_muted(self.mute, category, effect)

    def _start_effect(self, start: EffectStart, category: KnownCategory | None) -> list[Event]:
        if self._is_muted(start.effect, category):
            self._muted[start.effect] = start
            return [labelled(replace(start, muted=True), category)]
        self._muted.pop(start.effect, None)
        return [labelled(start, category)]

    def _end_effect(self, effect: Effect, catalogue: Catalogue) -> list[Event]:
        if self._muted.pop(effect.effect, None):
            effect = replace(effect, muted=True)
        changes = [(since_s, catalogue.public(id).id) for since_s, id in self._changes if id in catalogue.known]
        if not changes:
            return [effect]
        return [labelled(effect, catalogue.known[mostly_in(effect.start_s, effect.end_s, changes)])]

    def _unmute(self, category: KnownCategory | None) -> list[Event]:
        """Announce the effects that are still sounding, and are not muted in this category."""
        events: list[Event] = []
        for start in list(self._muted.values()):
            if not self._is_muted(start.effect, category):
                events += self._start_effect(start, category)
        return events

    def _end_scene(self, scene: Scene, catalogue: Catalogue) -> list[Event]:
        self._announced = None
        if not scene.effects:  # it stands for audio that was lost
            self.current = None
            self.placed = Placed()
            self._changes = []
            return [plain_scene(scene)]
        makeup = makeup_of(scene)
        unusual = Rarity(catalogue).is_unusual_newcomer(catalogue.nearest(makeup))
        category, news = catalogue.place(makeup)
        news += catalogue.count(category, makeup)
        self.placed = Placed(category.id, makeup)
        return [*news, labelled_scene(scene, catalogue.public(category.id), unusual)]

    def _follow_scene(self, running: Context, catalogue: Catalogue) -> list[Event]:
        makeup = makeup_of(running)
        match = catalogue.nearest(makeup, self.current)
        if match.category and match.fair:
            category, news = match.category, catalogue.follow(match.category, makeup)
        else:
            if self._unlike_since_s is None:
                self._unlike_since_s = running.end_s
            if match.category and self._may_be_two_scenes(running):
                self._context_fits = False
                return self._unmute(self._current_category(catalogue))
            category, news = catalogue.place(makeup)
        return [*news, *self.settle(running, category, catalogue)]

    def settle(self, running: Context, category: KnownCategory, catalogue: Catalogue) -> list[Event]:
        """Give the running scene this category, and say what follows from that."""
        self._unlike_since_s = None
        self.current = category.id
        if not self._changes or self._changes[-1][1] != category.id:
            since_s = changed_at_s(running)
            earlier = [change for change in self._changes[-_KEPT_CHANGES:] if change[0] < since_s]
            self._changes = [*earlier, (since_s, category.id)]
        self._context_fits = not _has_fallen_silent(category, running)
        seen = catalogue.public(category.id)
        return [*self._announce(running, seen), *self._unmute(seen)]

    def _may_be_two_scenes(self, running: Context) -> bool:
        """A mix of the old scene and the new is unlike any category too, but not twice running."""
        return self._unlike_since_s == running.end_s and running.end_s - running.start_s > _YOUNG_S

    def _announce(self, running: Context, category: KnownCategory) -> list[Event]:
        """The running scene, if its category is news."""
        if self._announced == (category.id, category.name):
            return []
        self._announced = (category.id, category.name)
        return [labelled(plain_context(running), category)]
