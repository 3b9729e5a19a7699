"""Giving a live stream's events their categories as they come, and holding back the effects that are muted."""

from streamscene.categories.catalogue import Catalogue, KnownCategory, Match
from streamscene.categories.rules import Mute, is_muted, labelled, labelled_scene
from streamscene.events import Context, Effect, EffectStart, Event, Scene, StreamEvent

_YOUNG_S = 8.0  # a running scene older than this that turns unlike any category may just be running into the next


class Labeller:
    """One stream's view of a catalogue that other streams may share."""

    def __init__(self, mute: Mute) -> None:
        self._mute = mute
        self.current: int | None = None  # the running scene's category, before users' merges
        self.placed: int | None = None  # the same for the last scene that ended
        self._announced: tuple[int, str] | None = None  # the id and name last announced for the running scene
        self._unlike_since_s: float | None = None  # since when the running scene has been unlike any category
        self._sounding: dict[str, KnownCategory | None] = {}  # effect: the category that it began in
        self._held: dict[str, EffectStart] = {}  # effects that are sounding, but muted

    def label(self, event: StreamEvent, catalogue: Catalogue) -> list[Event]:
        """What to announce for one of the pipeline's events."""
        match event:
            case EffectStart():
                return self._start_effect(event, self._current_category(catalogue))
            case Effect():
                return self._end_effect(event)
            case Context():
                return self._follow_scene(event, catalogue)
            case Scene():
                return self._end_scene(event, catalogue)
        return [event]

    def follow_merge(self, id: int, into: int) -> None:
        """Take note that a new clustering has merged one category into another."""
        if self.current == id:
            self.current = into

    def _current_category(self, catalogue: Catalogue) -> KnownCategory | None:
        if self.current is None or self.current not in catalogue.known:
            return None
        return catalogue.public(self.current)

    def _start_effect(self, start: EffectStart, category: KnownCategory | None) -> list[Event]:
        if is_muted(self._mute, category, start.effect):
            self._held[start.effect] = start
            return []
        self._held.pop(start.effect, None)
        self._sounding[start.effect] = category
        return [labelled(start, category)]

    def _end_effect(self, effect: Effect) -> list[Event]:
        if effect.effect in self._held:
            del self._held[effect.effect]
            return []
        return [labelled(effect, self._sounding.pop(effect.effect))]

    def _end_scene(self, scene: Scene, catalogue: Catalogue) -> list[Event]:
        self._announced = None
        if not scene.effects:  # it stands for audio that was lost
            self.current = None
            self.placed = None
            return [scene]
        category, news = catalogue.place(scene.effects)
        scene = labelled_scene(scene, Match(category, fair=True), catalogue, counted=False)
        catalogue.count(category, scene.effects)
        self.placed = category.id
        return [*news, scene]

    def _follow_scene(self, running: Context, catalogue: Catalogue) -> list[Event]:
        events: list[Event] = []
        category, fair = catalogue.nearest(running.effects, self.current)
        if category is None or not fair:
            if self._unlike_since_s is None:
                self._unlike_since_s = running.end_s
            if category is not None and self._may_be_two_scenes(running):
                return []
            category, news = catalogue.place(running.effects)
            events += news
        return events + self.settle(running, category, catalogue)

    def settle(self, running: Context, category: KnownCategory, catalogue: Catalogue) -> list[Event]:
        """Give the running scene this category, and say what follows from that."""
        self._unlike_since_s = None
        self.current = category.id
        return self._announce(running, catalogue.public(category.id))

    def _may_be_two_scenes(self, running: Context) -> bool:
        """A mix of the old scene and the new is unlike any category too, but not twice running."""
        return self._unlike_since_s == running.end_s and running.end_s - running.start_s > _YOUNG_S

    def _announce(self, running: Context, category: KnownCategory) -> list[Event]:
        """The running scene if its category is news, and the held effects that this category does not mute."""
        if self._announced == (category.id, category.name):
            return []
        self._announced = (category.id, category.name)
        events: list[Event] = [labelled(running, category)]
        for start in list(self._held.values()):
            events += self._start_effect(start, category)
        return events
