"""What a source delivers: samples, notes of lost audio, and titles."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_FILLED_S = 1.0  # a shorter loss is heard as a dropout; a longer one ends the scene


class Audio(NamedTuple):
    samples: NDArray[Any]  # float or int16, (n,) or (n, channels)
    sample_rate_hz: int


class Lost(NamedTuple):
    seconds: float
    reason: str
    filled: bool = False  # by as much silence, in the next piece


class Titled(NamedTuple):
    title: str


Piece = Audio | Lost | Titled


def loss(seconds: float, reason: str, sample_rate_hz: int, channels: int) -> list[Piece]:
    """The pieces that stand for lost audio: a note of it and, if it is short, silence in its place."""
    if seconds > MAX_FILLED_S:
        return [Lost(seconds, reason)]
    silence = np.zeros((round(seconds * sample_rate_hz), channels), np.float32)
    return [Lost(seconds, reason, filled=True), Audio(silence, sample_rate_hz)]


def length_s(piece: Piece) -> float:
    """How far a piece moves the stream's time on."""
    if isinstance(piece, Audio):
        return len(piece.samples) / piece.sample_rate_hz
    if isinstance(piece, Lost) and not piece.filled:
        return piece.seconds
    return 0.0
