"""What a source delivers: samples, notes of lost audio, and titles."""

from typing import Any, NamedTuple

import numpy as np

MAX_FILLED_S = 1.0  # a shorter loss is heard as a dropout; a longer one ends the scene


class Audio(NamedTuple):
    samples: Any  # float or int16, (n,) or (n, channels)
    sample_rate_hz: int


class Lost(NamedTuple):
    seconds: float
    reason: str
    filled: bool = False  # by as much silence, in the next piece


def loss(seconds: float, reason: str, sample_rate_hz: int, channels: int) -> list["Piece"]:
    if seconds > MAX_FILLED_S:
        return [Lost(seconds, reason)]
    silence = np.zeros((round(seconds * sample_rate_hz), channels), np.float32)
    return [Lost(seconds, reason, filled=True), Audio(silence, sample_rate_hz)]


class Titled(NamedTuple):
    title: str


Piece = Audio | Lost | Titled


def length_s(piece: Piece) -> float:
    """How far a piece moves the stream's time on."""
    if isinstance(piece, Audio):
        return len(piece.samples) / piece.sample_rate_hz
    return piece.seconds if isinstance(piece, Lost) and not piece.filled else 0.0
