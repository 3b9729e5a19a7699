"""The setting `only`. It sifts events once they are decided, so scenes and rivals still have every effect to go on."""

from collections.abc import Collection
from dataclasses import replace

from streamscene.events import Effect, EffectStart, StreamEvent


class Choice:
    """One stream's. An effect whose start got through also ends, even if `only` is changed meanwhile."""

    def __init__(self, only: Collection[str]) -> None:
        self.only = only
        self._children: dict[str, str | None] = {}  # of the effects that are sounding, as their starts gave them

    def sift(self, events: list[StreamEvent]) -> list[StreamEvent]:
        kept: list[StreamEvent] = []
        for event in events:
            if not isinstance(event, EffectStart | Effect):
                kept.append(event)
            elif isinstance(event, EffectStart) and self._is_chosen(event.effect):
                child = event.child if self._is_chosen(event.child) else None
                self._children[event.effect] = child
                kept.append(replace(event, child=child))
            elif isinstance(event, Effect) and event.effect in self._children:
                kept.append(replace(event, child=self._children.pop(event.effect)))
        return kept

    def _is_chosen(self, effect: str | None) -> bool:
        return not self.only or effect in self.only
