"""How each effect behaves in time, and towards the effects that sound like it. A model file holds these as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from numpy.typing import NDArray

from streamscene.features import HOP_S

PAUSE_S = 4.0


class Habit(msgspec.Struct, frozen=True, omit_defaults=True):
    evidence: float = 0.0  # how many sure windows it takes to start; with none, one window at the threshold does
    sustain: float = 0.6  # once it has started, it goes on at this fraction of its threshold
    pause_s: float = PAUSE_S  # bursts closer than this are one event
    # How far inside its first and its last window an event lies. A sound needs only one of a window's two hops.
    lead_s: float = HOP_S
    trail_s: float = HOP_S
    parent: str | None = None  # the wider effect that sounds whenever this one does
    rivals: tuple[str, ...] = ()  # look-alikes: a window counts only as far as it speaks for this one above them
    hidden_by: tuple[str, ...] = ()  # it does not start while one of these is sounding


_FORMAT_1 = {
    "speech": Habit(pause_s=2.0),
    "music": Habit(pause_s=2.0, lead_s=0.25, trail_s=1.25),
    "noise": Habit(pause_s=2.0),
    "silence": Habit(pause_s=0.0, lead_s=0.0, trail_s=0.0),
}


def habits_in(arrays: Mapping[str, NDArray[Any]], effects: Sequence[str]) -> list[Habit]:
    """Each effect's habit, by a model's arrays."""
    stated = _FORMAT_1
    if arrays["format_version"] > 1:
        stated = msgspec.json.decode(arrays["habits"].tobytes(), type=dict[str, Habit])
    usual = Habit()
    return [stated.get(effect, usual) for effect in effects]
