"""A source's pieces become what the pipeline takes: hops, tails and losses."""

from collections.abc import Sequence
from typing import NamedTuple

from streamscene.arrays import joined
from streamscene.audio.conform import Conformer
from streamscene.audio.meter import NO_READING, Meter, Reading
from streamscene.audio.pieces import Audio, Lost
from streamscene.audio.tracks import one_channel
from streamscene.features import SAMPLE_RATE_HZ, Floats


class Hops(NamedTuple):
    samples: Floats  # (n, 8000)
    readings: Sequence[Reading]  # one for each


class Tail(NamedTuple):
    """The audio breaks off, after these samples."""

    samples: Floats  # (n,), all that follows the last of the `Hops`
    reading: Reading = NO_READING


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

    def __init__(self, *, channel: int | None = None, loudness: bool = False, least_hops: int = 1) -> None:
        """`channel`, from 1, is heard alone. Hops wait until there are `least_hops`, which cost less together."""
        self._channel = channel
        self._least_hops = least_hops
        self._meter = Meter(loudness)
        self._conformer = Conformer(SAMPLE_RATE_HZ, self._meter)
        self._waiting: list[Floats] = []

    def cut(self, piece: Audio | Lost) -> list[Cut]:
        if isinstance(piece, Audio):
            piece = one_channel(piece, self._channel)
            hops = self._conformer.push(piece.samples, piece.sample_rate_hz, piece.layout)
            if len(hops):
                self._waiting.append(hops)
            return self._hops() if sum(map(len, self._waiting)) >= self._least_hops else []
        if piece.filled:
            return [*self._hops(), Dropout(self._conformer.held_s, piece.seconds, piece.reason)]
        return [*self.finish(), Outage(piece.seconds, piece.reason)]

    def finish(self) -> list[Cut]:
        """What is left when the audio breaks off, which ends with a `Tail`. More pieces may follow."""
        return [*self._hops(), Tail(self._conformer.finish(), self._meter.rest())]

    def _hops(self) -> list[Cut]:
        if not self._waiting:
            return []
        hops = joined(self._waiting)
        self._waiting = []
        return [Hops(hops, self._meter.readings(len(hops)))]
