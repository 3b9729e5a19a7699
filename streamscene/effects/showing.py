"""Which effects people are shown. Programs are told of all."""

from collections.abc import Collection

from streamscene.events import Effect, EffectStart, Event

BACKDROP = ("noise", "silence")


def is_shown(event: Event, asked_for: Collection[str]) -> bool:
    """One sound gets one line, under its most specific name. The backdrop gets none, unless it was asked for."""
    if not isinstance(event, EffectStart | Effect):
        return True
    if event.child:
        return False
    return event.effect not in BACKDROP or event.effect in asked_for
