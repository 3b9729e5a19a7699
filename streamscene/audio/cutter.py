"""A source's pieces become what the pipeline takes: hops, tails and losses."""

from typing import NamedTuple

from streamscene.audio.conform import Conformer
from streamscene.audio.pieces import Audio, Lost
from streamscene.features import SAMPLE_RATE_HZ, Floats


class Hops(NamedTuple):
    samples: Floats  # (n, 8000)


class Tail(NamedTuple):
    """The audio breaks off, after these samples."""

    samples: Floats  # (n,), all that follows the last of the `Hops`


class Dropout(NamedTuple):
    """A short loss. The hops go on, with silence in its place."""

    offset_s: float  # from the end of the last hop to its start
    seconds: float
    reason: str


class Outage(NamedTuple):
    """A loss that nothing fills. Time jumps over it."""

    seconds: float
    reason: str


Cut = Hops | Tail | Dropout | Outage


class Cutter:
    """One stream's pieces go in, in their order, at whatever rates."""

    def __init__(self) -> None:
        self._conformer = Conformer(SAMPLE_RATE_HZ)

    def cut(self, piece: Audio | Lost) -> list[Cut]:
        if isinstance(piece, Audio):
            hops = self._conformer.push(piece.samples, piece.sample_rate_hz)
            return [Hops(hops)] if len(hops) else []
        if piece.filled:
            return [Dropout(self._conformer.held_s, piece.seconds, piece.reason)]
        return [self.finish(), Outage(piece.seconds, piece.reason)]

    def finish(self) -> Tail:
        """What is left when the audio breaks off. More pieces may follow."""
        return Tail(self._conformer.finish())
