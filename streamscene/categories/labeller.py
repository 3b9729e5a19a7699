"""Giving a live stream's events their categories, and muting effects by the category in force."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from streamscene.categories.catalogue import Catalogue, KnownCategory
from streamscene.events import Context, Effect, EffectStart, Event, Scene, StreamEvent

Labelled = TypeVar("Labelled", bound=EffectStart | Effect | Scene | Context)
_FOUNDING_S = 8.0  # a running scene must have lasted this long before it can found a category of its own


def labelled(event: Labelled, kind: KnownCategory | None) -> Labelled:
    return replace(event, category=kind.id, category_name=kind.name) if kind else event


def is_muted(mute: Mapping[str, Sequence[str]], kind: KnownCategory | None, effect: str) -> bool:
    """`mute` names categories by name, in any case, or by id."""
    return kind is not None and any(effect in effects and kind.goes_by(name) for name, effects in mute.items())


class Labeller:
    """One stream's view of a catalogue that other streams may share."""

    def __init__(self, mute: Mapping[str, Sequence[str]]) -> None:
        self._mute = mute
        self.current: int | None = None  # the running scene's category, before users' merges
        self.placed: int | None = None  # the same for the last scene that ended
        self._announced: tuple[int, str] | None = None
        self._unlike_s: float | None = None  # since when the running scene has been unlike any category
        self._sounding: dict[str, KnownCategory | None] = {}  # effect: the category that it began in
        self._held: dict[str, EffectStart] = {}  # effects that are sounding, but muted

    def label(self, event: StreamEvent, catalogue: Catalogue) -> list[Event]:
        """What to announce for one of the chain's events."""
        match event:
            case EffectStart():
                kind = catalogue.public(self.current) if self.current in catalogue.known and self.current else None
                if is_muted(self._mute, kind, event.effect):
                    self._held[event.effect] = event
                    return []
                self._sounding[event.effect] = kind
                return [labelled(event, kind)]
            case Effect():
                return [] if self._held.pop(event.effect, None) else [labelled(event, self._sounding.pop(event.effect))]
            case Context():
                return self._context(event, catalogue)
            case Scene(effects=mix) if mix:
                known = any(kind.scenes for kind in catalogue.known.values())
                kind, changes = catalogue.place(mix)
                scene = replace(
                    labelled(event, catalogue.public(kind.id)), unusual=known and not kind.scenes and not kind.pinned
                )
                catalogue.count(kind, mix)
                self.placed, self._announced = kind.id, None
                return [*changes, scene]
            case Scene():
                self.current = self.placed = self._announced = None
        return [event]

    def _context(self, event: Context, catalogue: Catalogue) -> list[Event]:
        id, fair = catalogue.nearest(event.effects, self.current)
        events: list[Event] = []
        self._unlike_s = None if fair else event.end_s if self._unlike_s is None else self._unlike_s
        if not fair:
            # A mix of the old scene and the new is unlike anything too, but not twice running.
            if id is not None and self._unlike_s == event.end_s and event.end_s - event.start_s > _FOUNDING_S:
                return []
            founded, changes = catalogue.place(event.effects)
            id, self._unlike_s = founded.id, None
            events += changes
        assert id is not None
        self.current, kind = id, catalogue.public(id)
        if self._announced != (kind.id, kind.name):
            self._announced = kind.id, kind.name
            events.append(labelled(event, kind))
            for effect in [effect for effect in self._held if not is_muted(self._mute, kind, effect)]:
                self._sounding[effect] = kind
                events.append(labelled(self._held.pop(effect), kind))
        return events
