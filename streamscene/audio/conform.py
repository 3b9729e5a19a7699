"""Any rate, channel count and block size becomes hops of 16 kHz mono."""

import math
from itertools import pairwise

import av
import numpy as np
from numpy.typing import ArrayLike

from streamscene.arrays import joined
from streamscene.features import HOP_S, HOP_SAMPLES, SAMPLE_RATE_HZ, Floats

MIN_RATE_HZ = 1_000
MAX_RATE_HZ = 768_000
MAX_CHANNELS = 64
NO_SAMPLES = np.empty(0, np.float32)
NO_HOPS = np.empty((0, HOP_SAMPLES), np.float32)

_LOUDEST = 1e6  # far above full scale, and far enough below overflow in single precision
_INT16 = np.dtype(np.int16).char  # the same in either byte order
_INT16_STEP = np.float32(1 / 32768)
_DEAD_POWER = 1e-4  # a channel 40 dB under the loudest would only thin the mix
_OPPOSED_CORRELATION = -0.5  # with the loudest channel; one below this would cancel it
_LEAST_OFFSET = 1e-3  # -60 dBFS; a smaller constant level is heard as silence anyway
_FILTER_S = 0.02  # the resampler's filter is shorter than this


def checked_rate(sample_rate_hz: int) -> int:
    """The rate as an int. Raises ValueError for one that cannot be conformed."""
    if not MIN_RATE_HZ <= sample_rate_hz <= MAX_RATE_HZ or sample_rate_hz != int(sample_rate_hz):
        raise ValueError(f"the sample rate is {sample_rate_hz}; give whole hertz from {MIN_RATE_HZ} to {MAX_RATE_HZ}")
    return int(sample_rate_hz)


def as_floats(samples: ArrayLike) -> Floats:
    """A float32 copy of float or integer samples, with full scale at 1."""
    array = np.asarray(samples)
    if array.ndim not in (1, 2) or (array.ndim == 2 and not 0 < array.shape[1] <= MAX_CHANNELS):
        raise ValueError(f"samples have shape {array.shape}; give (n,), or (n, channels) with 1 to {MAX_CHANNELS}")
    if array.dtype.char == _INT16:
        floats = array.astype(np.float32)
        floats *= _INT16_STEP
        return floats
    if array.dtype.kind == "f":
        return array.astype(np.float32)
    raise TypeError(f"samples are {array.dtype}; give floats from -1 to 1, or int16")


def mono(block: Floats) -> Floats:
    """The mean of a block's (n, channels) live channels, those in opposite phase to the loudest turned over."""
    if _has_one_channel(block):
        return block.reshape(-1)
    channels = np.ascontiguousarray(block.T)
    sound = channels - channels.mean(axis=1, keepdims=True)  # a constant level is no sound, however high
    power = np.vecdot(sound, sound).astype(np.float64)
    loudest = power.argmax()
    live = power >= _DEAD_POWER * power[loudest]
    opposed = np.vecdot(sound, sound[loudest]) < _OPPOSED_CORRELATION * np.sqrt(power * power[loudest])
    # The first live channel keeps its sign, so the mix does not turn over when another becomes the loudest.
    first_live = live.argmax()
    signs = np.where(opposed == opposed[first_live], 1.0, -1.0)
    weights = np.where(live, signs / np.count_nonzero(live), 0.0)
    return np.einsum("c,cn->n", weights.astype(np.float32), channels)


def _has_one_channel(block: Floats) -> bool:
    return block.size == len(block)


def _without_wild_samples(block: Floats) -> Floats:
    """The block with zeros for NaN, infinite and absurdly loud samples."""
    if np.vdot(block, block) < _LOUDEST**2:  # one quick pass that clears nearly every block, and that any NaN fails
        return block
    return np.where(np.abs(block) < _LOUDEST, block, np.float32(0))


def _offset_rows(rows: Floats) -> list[int]:
    """The rows whose mean outweighs all the rest of them, as it does in no sound."""
    length = rows.shape[1]
    found = []
    for n, total in enumerate(np.einsum("rn->r", rows).tolist()):
        if abs(total) > _LEAST_OFFSET * length and 2 * total**2 > length * float(rows[n] @ rows[n]):
            found.append(n)
    return found


class _Resampler:
    """Mono samples at one rate become 16 kHz."""

    def __init__(self, sample_rate_hz: int) -> None:
        self._sample_rate_hz = sample_rate_hz
        self._resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE_HZ)

    def push(self, samples: Floats) -> Floats:
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = self._sample_rate_hz
        return self._resampled(frame)

    def finish(self) -> Floats:
        """What the filter still holds."""
        return self._resampled(None)

    def _resampled(self, frame: av.AudioFrame | None) -> Floats:
        parts = [
            np.frombuffer(out.planes[0], np.float32, out.samples)  # type: ignore[call-overload]
            for out in self._resampler.resample(frame)
        ]
        return np.concatenate([NO_SAMPLES, *parts])


class Conformer:
    """Works on fixed half-second blocks of its input, so the caller's block size cannot change a sample.

    Input waits until it fills a block. Converted samples are then ready, until they fill a hop.
    """

    def __init__(self, sample_rate_hz: int) -> None:
        self._offsets: Floats | None = None  # (channels,), once a channel has shown a constant level
        self._start(sample_rate_hz, ready=NO_SAMPLES)

    def _start(self, sample_rate_hz: int, ready: Floats) -> None:
        self.sample_rate_hz = checked_rate(sample_rate_hz)
        self._block_samples = math.ceil(self.sample_rate_hz * HOP_S)
        self._wanted_samples = self._block_samples  # for the next block
        self._resampler: _Resampler | None = None
        if self.sample_rate_hz != SAMPLE_RATE_HZ:
            self._resampler = _Resampler(self.sample_rate_hz)
            # The first block runs on for the length of the filter, or each hop would wait for one more block.
            self._wanted_samples += int(self.sample_rate_hz * _FILTER_S)
        self._waiting: list[Floats] = []
        self._waiting_samples = 0
        self._ready = ready
        self._converted_s = len(ready) / SAMPLE_RATE_HZ  # what is ready, and what is inside the resampler

    @property
    def held_s(self) -> float:
        """How much audio has come in since the end of the last hop that went out."""
        return self._converted_s + self._waiting_samples / self.sample_rate_hz

    def push(self, samples: ArrayLike, sample_rate_hz: int | None = None) -> Floats:
        """The hops (n, 8000) that these samples complete. A source's rate and channels may change."""
        floats = as_floats(samples)
        new_rate = sample_rate_hz is not None and sample_rate_hz != self.sample_rate_hz
        if new_rate or (self._waiting and floats.shape[1:] != self._waiting[0].shape[1:]):
            self._start(sample_rate_hz or self.sample_rate_hz, ready=self.finish())
        if len(floats):
            self._waiting.append(floats)
            self._waiting_samples += len(floats)
        if self._waiting_samples < self._wanted_samples:
            return NO_HOPS
        return self._whole_hops(self._converted_blocks())

    def finish(self) -> Floats:
        """The samples that are left. The conformer is then as new."""
        parts = [self._ready]
        if self._waiting:
            parts.append(self._convert(_without_wild_samples(joined(self._waiting))))
        if self._resampler:
            parts.append(self._resampler.finish())
        self._start(self.sample_rate_hz, ready=NO_SAMPLES)
        return np.concatenate(parts)

    def _converted_blocks(self) -> list[Floats]:
        """Take from the waiting input all the blocks that it fills, and convert them."""
        waiting = joined(self._waiting)
        block_ends = range(self._wanted_samples, len(waiting) + 1, self._block_samples)
        taken = block_ends[-1]
        self._wanted_samples = self._block_samples
        self._converted_s += taken / self.sample_rate_hz
        self._waiting_samples -= taken
        self._waiting = []
        if self._waiting_samples:
            self._waiting.append(waiting[taken:].copy())  # a view would keep all of a long input alive
        blocks = _without_wild_samples(waiting[:taken])
        if self._needs_no_change(blocks):
            return [blocks.reshape(-1)]
        return [self._convert(blocks[start:end]) for start, end in pairwise([0, *block_ends])]

    def _needs_no_change(self, blocks: Floats) -> bool:
        """Whether there is nothing to mix, resample or take off, so that whole blocks can pass together."""
        if self._resampler or self._offsets is not None or not _has_one_channel(blocks):
            return False
        return not _offset_rows(blocks.reshape(-1, self._block_samples))

    def _without_offsets(self, block: Floats) -> Floats:
        """A channel's constant level is measured when it stands out, and taken off from then on."""
        channels = np.ascontiguousarray(block.reshape(len(block), -1).T)
        if self._offsets is not None and len(self._offsets) != len(channels):
            self._offsets = None
        if self._offsets is not None:
            channels = channels - self._offsets[:, None]
        if len(block) >= self._block_samples and (offset := _offset_rows(channels)):
            found = np.zeros(len(channels), np.float32)
            found[offset] = channels[offset].mean(axis=1)
            channels = channels - found[:, None]
            self._offsets = found if self._offsets is None else self._offsets + found
        return channels.T

    def _convert(self, block: Floats) -> Floats:
        samples = mono(self._without_offsets(block))
        if self._resampler is None:
            return samples
        return self._resampler.push(samples)

    def _whole_hops(self, converted: list[Floats]) -> Floats:
        """Add converted samples to those that are ready, and take all the hops that they fill."""
        if len(self._ready):
            converted = [self._ready, *converted]
        ready = joined(converted)
        count = len(ready) // HOP_SAMPLES
        self._ready = ready[count * HOP_SAMPLES :].copy()
        self._converted_s -= count * HOP_S
        return ready[: count * HOP_SAMPLES].reshape(count, HOP_SAMPLES)
