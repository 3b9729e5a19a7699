"""The trace that an event leaves, and the mark that it becomes when a user corrects it."""

from enum import StrEnum
from typing import NamedTuple

from streamscene.corrections.sketch import Sketch
from streamscene.features import Floats

ANY_SOUND = "activity"  # in place of an effect, for a sound that only rose above the background
# A mistake must not deafen these. Several marks have to agree, and even then the sound gets through if it goes on.
GUARDED_EFFECTS = ("smoke_alarm", "baby_cry")
GUARDED_MARKS = 3
GUARDED_HOLD_S = 10.0


class Verdict(StrEnum):
    """The values are stored."""

    WRONG = "wrong"
    RIGHT = "right"


class Trace(NamedTuple):
    stream: str
    effect: str
    start_s: float
    encoder: str  # the id of the one that heard it
    confidence: float  # the highest in its windows
    embeddings: Floats  # (windows, 512)
    levels_db: Floats  # (windows,)
    sketch: Sketch | None  # None if anyone spoke


class Mark(NamedTuple):
    """An event that has been judged, or taught under a name, or both."""

    stream: str
    effect: str
    verdict: Verdict | None
    taught: str | None
    encoder: str
    confidence: float
    points: Floats  # (windows, 512): its embeddings, in that encoder's `Space`
    levels_db: Floats  # (windows,)
