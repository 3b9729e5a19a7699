"""What a few sums say of each channel in blocks of samples, and the mono mix that follows from them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamscene.features import Floats

OPPOSED_CORRELATION = -0.5  # a channel below this would cancel the other
_LOUDEST = 1e6  # far above full scale, and far enough below overflow in single precision
_DEAD_POWER = 1e-4  # a channel 40 dB under the loudest would only thin the mix
_LEAST_OFFSET = 1e-3  # -60 dBFS; a smaller constant level is heard as silence anyway


class Blocks(NamedTuple):
    """Consecutive blocks of one length. All but the samples are (blocks, channels)."""

    samples: Floats  # (blocks, channels, n)
    highest: Floats
    lowest: Floats
    mean: Floats
    power: Floats  # about the mean: a constant level is no sound, however high

    def has_offset(self) -> NDArray[np.bool]:
        """Where the mean outweighs all the rest, as it does in no sound."""
        return np.square(self.mean) > np.maximum(self.power, _LEAST_OFFSET**2)

    def opposed_to(self, channel: NDArray[np.intp]) -> NDArray[np.bool]:
        """Which channels are in opposite phase to each block's given one (blocks,)."""
        chosen = np.arange(len(channel)), channel
        product = np.vecdot(self.samples, self.samples[chosen][:, None]) / self.samples.shape[2]
        covariance = product - self.mean * self.mean[chosen][:, None]
        return covariance < OPPOSED_CORRELATION * np.sqrt(self.power * self.power[chosen][:, None])


def summed_up(samples: Floats) -> Blocks:
    """Samples (blocks, channels, n) with their sums. NaN, infinite and absurdly loud ones become zeros."""
    highest, lowest = samples.max(axis=2), samples.min(axis=2)
    if not (highest.max() < _LOUDEST and lowest.min() > -_LOUDEST):  # which any NaN fails
        return summed_up(np.where(np.abs(samples) < _LOUDEST, samples, np.float32(0)))
    length = samples.shape[2]
    mean = np.einsum("bcn->bc", samples) / length
    power = np.maximum(np.vecdot(samples, samples) / length - np.square(mean), 0)
    return Blocks(samples, highest, lowest, mean, power)


class Mix(NamedTuple):
    samples: Floats  # (blocks * n,)
    opposed: NDArray[np.bool]  # (blocks, channels): to each block's loudest


def mono(blocks: Blocks) -> Mix:
    """The mean of each block's live channels, those in opposite phase to the loudest turned over."""
    count, channels, _ = blocks.samples.shape
    if channels == 1:
        return Mix(blocks.samples.reshape(-1), np.zeros((count, 1), bool))
    opposed = blocks.opposed_to(blocks.power.argmax(axis=1))
    live = blocks.power >= _DEAD_POWER * blocks.power.max(axis=1, keepdims=True)
    # The first live channel keeps its sign, so the mix does not turn over when another becomes the loudest.
    first_is_opposed = opposed[np.arange(count), live.argmax(axis=1)]
    signs = np.where(opposed == first_is_opposed[:, None], 1.0, -1.0)
    weights = signs * live / live.sum(axis=1, keepdims=True)
    return Mix(np.einsum("bc,bcn->bn", weights.astype(np.float32), blocks.samples).reshape(-1), opposed)
