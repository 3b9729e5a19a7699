"""Any rate, channel count and block size becomes hops of 16 kHz mono."""

import av
import numpy as np
from numpy.typing import ArrayLike, NDArray

from streamscene.features import HOP_SAMPLES, SAMPLE_RATE_HZ, Floats

RATES_HZ = (1_000, 768_000)
MAX_CHANNELS = 64
NO_HOPS = np.empty((0, HOP_SAMPLES), np.float32)
_LOUDEST = 1e6  # far above full scale, and far enough below overflow in single precision
_SAME_IN_INT16 = np.array(1 / 32768, np.float32)


def as_floats(samples: ArrayLike) -> Floats:
    """A float32 copy of float or integer samples, with full scale at 1."""
    array = np.asarray(samples)
    if array.ndim not in (1, 2) or (array.ndim == 2 and not 0 < array.shape[1] <= MAX_CHANNELS):
        raise ValueError(f"samples have shape {array.shape}; give (n,), or (n, channels) with 1 to {MAX_CHANNELS}")
    if array.dtype.char == "h":
        floats = array.astype(np.float32)
        floats *= _SAME_IN_INT16
        return floats
    if array.dtype.kind == "f":
        return array.astype(np.float32)
    raise TypeError(f"samples are {array.dtype}; give floats from -1 to 1, or int16")


def mono(block: Floats) -> Floats:
    """The mean of a block's (n, channels) live channels, those in opposite phase to the loudest turned over."""
    channels = np.ascontiguousarray(block.T)
    power = np.vecdot(channels, channels).astype(np.float64)
    loudest = power.argmax()
    opposed = np.vecdot(channels, channels[loudest]) < -0.5 * np.sqrt(power * power[loudest])
    weights = np.where(opposed, -1.0, 1.0) * (power >= 1e-4 * power[loudest])
    weights *= np.sign(weights[weights.nonzero()[0][0]]) / np.abs(weights).sum()  # the first keeps its sign
    return np.einsum("c,cn->n", weights.astype(np.float32), channels)


class Conformer:
    """Works on fixed half-second blocks of its input, so the caller's block size cannot change a sample."""

    def __init__(self, sample_rate_hz: int) -> None:
        self._ready: Floats = np.empty(0, np.float32)
        self._waiting: list[Floats] = []
        self._start(sample_rate_hz)

    def _start(self, sample_rate_hz: int) -> None:
        if not RATES_HZ[0] <= sample_rate_hz <= RATES_HZ[1] or sample_rate_hz != int(sample_rate_hz):
            raise ValueError(
                f"the sample rate is {sample_rate_hz}; give whole hertz from {RATES_HZ[0]} to {RATES_HZ[1]}"
            )
        self.sample_rate_hz = int(sample_rate_hz)
        self._resampler = None if sample_rate_hz == SAMPLE_RATE_HZ else av.AudioResampler("flt", "mono", SAMPLE_RATE_HZ)
        self._block = -(-self.sample_rate_hz // 2)
        # The first block runs on for the length of the resampler's filter, or each hop would wait a block.
        self._wanted = self._block + (self.sample_rate_hz // 50 if self._resampler else 0)
        self._count = 0

    def push(self, samples: ArrayLike, sample_rate_hz: int | None = None) -> Floats:
        """The hops (n, 8000) that these samples complete. A live source's rate may change."""
        block = as_floats(samples)
        if sample_rate_hz not in (None, self.sample_rate_hz) or (
            self._waiting and block.shape[1:] != self._waiting[0].shape[1:]
        ):
            self._ready = self.finish()
            self._start(sample_rate_hz or self.sample_rate_hz)
        if len(block):
            self._waiting.append(block)
            self._count += len(block)
        if self._count < self._wanted:
            return NO_HOPS
        waiting = np.concatenate(self._waiting) if len(self._waiting) > 1 else block
        ends = range(self._wanted, self._count + 1, self._block)
        plain = self._resampler is None and waiting.size == len(waiting)
        cuts = [0, ends[-1]] if plain else [0, *ends]
        parts = [self._convert(waiting[a:b]) for a, b in zip(cuts, cuts[1:], strict=False)]
        self._count, self._wanted = self._count - ends[-1], self._block
        self._waiting = [waiting[ends[-1] :].copy()] if self._count else []
        ready = np.concatenate([self._ready, *parts]) if len(self._ready) or len(parts) > 1 else parts[0]
        whole = len(ready) - len(ready) % HOP_SAMPLES
        self._ready = ready[whole:].copy()
        return ready[:whole].reshape(-1, HOP_SAMPLES)

    def finish(self) -> Floats:
        """The samples that are left. The conformer is then as new."""
        parts = [self._ready]
        if self._waiting:
            parts.append(self._convert(np.concatenate(self._waiting)))
        if self._resampler:
            parts += _arrays(self._resampler.resample(None))
        self._ready, self._waiting = np.empty(0, np.float32), []
        self._start(self.sample_rate_hz)
        return np.concatenate(parts)

    def _convert(self, block: Floats) -> Floats:
        if not np.vdot(block, block) < _LOUDEST**2:  # one pass that any NaN fails too
            block = np.where(np.abs(block) < _LOUDEST, block, np.float32(0))
        block = block.reshape(-1) if block.size == len(block) else mono(block)
        if self._resampler is None:
            return block
        frame = av.AudioFrame.from_ndarray(block[None], "flt", "mono")
        frame.sample_rate = self.sample_rate_hz
        return np.concatenate([block[:0], *_arrays(self._resampler.resample(frame))])


def _arrays(frames: list[av.AudioFrame]) -> list[NDArray[np.float32]]:
    return [np.frombuffer(frame.planes[0], np.float32, frame.samples) for frame in frames]  # type: ignore[call-overload]
