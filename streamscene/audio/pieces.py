"""What a source delivers: samples, notes of lost audio, and titles."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_FILLED_S = 1.0  # a shorter loss is heard as a dropout; a longer one ends the scene
MAX_PIECE_VALUES = 2**18  # samples of all channels: as floats, they stay in the processor's cache


class Audio(NamedTuple):
    samples: NDArray[Any]  # float or int16, (n,) or (n, channels)
    sample_rate_hz: int
    layout: str = ""  # FFmpeg's name for where more than two channels stand, if that is known


class Lost(NamedTuple):
    seconds: float
    reason: str
    filled: bool = False  # by as much silence, in the next piece


class Titled(NamedTuple):
    title: str


Piece = Audio | Lost | Titled


def block_samples(block_s: float, sample_rate_hz: int, channels: int) -> int:
    """How many samples of each channel to deliver at a time: those of `block_s`, unless that takes much memory."""
    return min(int(block_s * sample_rate_hz), MAX_PIECE_VALUES // channels)


def loss(seconds: float, reason: str, sample_rate_hz: int, channels: int, layout: str = "") -> list[Piece]:
    """The pieces that stand for lost audio: a note of it and, if it is short, silence in its place."""
    if seconds > MAX_FILLED_S:
        return [Lost(seconds, reason)]
    silence = np.zeros((round(seconds * sample_rate_hz), channels), np.float32)
    return [Lost(seconds, reason, filled=True), Audio(silence, sample_rate_hz, layout)]


def length_s(piece: Piece) -> float:
    """How far a piece moves the stream's time on."""
    if isinstance(piece, Audio):
        return len(piece.samples) / piece.sample_rate_hz
    if isinstance(piece, Lost) and not piece.filled:
        return piece.seconds
    return 0.0
