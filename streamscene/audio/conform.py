"""Any rate, channel count and block size becomes hops of 16 kHz mono."""

import math
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import ArrayLike

from streamscene.arrays import joined
from streamscene.audio.channels import Blocks, mono, summed_up
from streamscene.audio.meter import Meter
from streamscene.features import HOP_S, HOP_SAMPLES, SAMPLE_RATE_HZ, Floats

MIN_RATE_HZ = 1_000
MAX_RATE_HZ = 768_000
MAX_CHANNELS = 64
NO_SAMPLES = np.empty(0, np.float32)
NO_HOPS = np.empty((0, HOP_SAMPLES), np.float32)

_INT16 = np.dtype(np.int16).char  # the same in either byte order
_INT16_STEP = np.float32(1 / 32768)
_MAX_BLOCK_VALUES = 2**20  # samples of all channels; eight at 192 kHz still fit half a second into it
_FILTER_S = 0.02  # the resampler's filter is shorter than this


def checked_rate(sample_rate_hz: int) -> int:
    """The rate as an int. Raises ValueError for one that cannot be conformed."""
    if not MIN_RATE_HZ <= sample_rate_hz <= MAX_RATE_HZ or sample_rate_hz != int(sample_rate_hz):
        raise ValueError(f"the sample rate is {sample_rate_hz}; give whole hertz from {MIN_RATE_HZ} to {MAX_RATE_HZ}")
    return int(sample_rate_hz)


def as_floats(samples: ArrayLike) -> Floats:
    """A float32 copy of float or integer samples, with full scale at 1. Each channel's lie together in memory."""
    array = np.asarray(samples)
    if array.ndim not in (1, 2) or (array.ndim == 2 and not 0 < array.shape[1] <= MAX_CHANNELS):
        raise ValueError(f"samples have shape {array.shape}; give (n,), or (n, channels) with 1 to {MAX_CHANNELS}")
    if array.dtype.char == _INT16:
        floats = array.astype(np.float32, order="F")
        floats *= _INT16_STEP
        return floats
    if array.dtype.kind == "f":
        return array.astype(np.float32, order="F")
    raise TypeError(f"samples are {array.dtype}; give floats from -1 to 1, or int16")


class _Resampler:
    """Mono samples at one rate become 16 kHz."""

    def __init__(self, sample_rate_hz: int) -> None:
        self._sample_rate_hz = sample_rate_hz
        self._resampler = av.AudioResampler("fltp", "mono", SAMPLE_RATE_HZ)  # planar, as it works inside

    def push(self, samples: Floats) -> Floats:
        frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        frame.sample_rate = self._sample_rate_hz
        return self._resampled(frame)

    def finish(self) -> Floats:
        """What the filter still holds."""
        return self._resampled(None)

    def _resampled(self, frame: av.AudioFrame | None) -> Floats:
        parts = [np.frombuffer(out.planes[0], np.float32, out.samples) for out in self._resampler.resample(frame)]
        return joined(parts) if parts else NO_SAMPLES


class _Format(NamedTuple):
    sample_rate_hz: int
    channels: int
    layout: str


class Conformer:
    """Works on fixed blocks of its input, so the caller's block size cannot change a sample.

    Input waits until it fills a block, of half a second as a rule. Converted samples are then ready, until they fill
    a hop.
    """

    def __init__(self, sample_rate_hz: int, meter: Meter | None = None) -> None:
        """A meter is shown the channels as they came."""
        self._meter = meter
        self._offsets: Floats | None = None  # (channels,), once a channel has shown a constant level
        self._start(_Format(checked_rate(sample_rate_hz), channels=1, layout=""), ready=NO_SAMPLES)

    def _start(self, format: _Format, ready: Floats) -> None:
        self._format = format
        self.sample_rate_hz = checked_rate(format.sample_rate_hz)
        self._block_samples = min(math.ceil(self.sample_rate_hz * HOP_S), _MAX_BLOCK_VALUES // format.channels)
        self._wanted_samples = self._block_samples  # for the next block
        self._resampler: _Resampler | None = None
        if self.sample_rate_hz != SAMPLE_RATE_HZ:
            self._resampler = _Resampler(self.sample_rate_hz)
            # The first block runs on for the length of the filter, or each hop would wait for one more block.
            self._wanted_samples += min(int(self.sample_rate_hz * _FILTER_S), self._block_samples)
        self._waiting: list[Floats] = []  # each (channels, n)
        self._waiting_samples = 0
        self._ready = ready
        self._converted_s = len(ready) / SAMPLE_RATE_HZ  # what is ready, and what is inside the resampler

    @property
    def held_s(self) -> float:
        """How much audio has come in since the end of the last hop that went out."""
        return self._converted_s + self._waiting_samples / self.sample_rate_hz

    def push(self, samples: ArrayLike, sample_rate_hz: int | None = None, layout: str = "") -> Floats:
        """The hops (n, 8000) that these samples complete. A source's rate and channels may change."""
        floats = as_floats(samples)
        channels = floats[None] if floats.ndim == 1 else floats.T
        if not len(floats):
            return NO_HOPS
        format = (sample_rate_hz or self.sample_rate_hz, len(channels), layout)
        if format != self._format:
            self._start(_Format(*format), ready=self.finish())
        self._waiting.append(channels)
        self._waiting_samples += len(floats)
        if self._waiting_samples < self._wanted_samples:
            return NO_HOPS
        return self._whole_hops(self._converted_blocks())

    def finish(self) -> Floats:
        """The samples that are left. The conformer is then as new."""
        parts = [self._ready]
        if self._waiting:
            parts.append(self._convert(np.concatenate(self._waiting, axis=1), count=1))
        if self._resampler:
            parts.append(self._resampler.finish())
        if self._meter:
            self._meter.end_format()
        self._start(self._format, ready=NO_SAMPLES)
        return np.concatenate(parts)

    def _converted_blocks(self) -> list[Floats]:
        """Take from the waiting input all the blocks that it fills, and convert them."""
        waiting = np.concatenate(self._waiting, axis=1) if len(self._waiting) > 1 else self._waiting[0]
        converted = []
        if self._wanted_samples > self._block_samples:
            converted.append(self._convert(waiting[:, : self._wanted_samples], count=1))
            waiting = waiting[:, self._wanted_samples :]
            self._wanted_samples = self._block_samples
        count, self._waiting_samples = divmod(waiting.shape[1], self._block_samples)
        taken = count * self._block_samples
        if count:
            converted.append(self._convert(waiting[:, :taken], count))
        self._waiting = []
        if self._waiting_samples:
            self._waiting.append(waiting[:, taken:].copy())  # a view would keep all of a long input alive
        return converted

    def _convert(self, channels: Floats, count: int) -> Floats:
        """Samples (channels, n), which are so many blocks, as 16 kHz mono."""
        self._converted_s += channels.shape[1] / self.sample_rate_hz
        blocks = summed_up(channels.reshape(len(channels), count, -1).swapaxes(0, 1))
        centred = self._without_offsets(blocks)
        mix = mono(centred)
        if self._meter:
            as_they_came = blocks._replace(power=centred.power)  # which a high offset would have blurred
            self._meter.hear(as_they_came, mix.opposed, self.sample_rate_hz, self._format.layout)
        if self._resampler is None:
            return mix.samples
        return self._resampler.push(mix.samples)

    def _without_offsets(self, blocks: Blocks) -> Blocks:
        """A channel's constant level is measured when it stands out, and taken off from then on."""
        _, channels, length = blocks.samples.shape
        if self._offsets is not None and len(self._offsets) != channels:
            self._offsets = None
        is_whole = length >= self._block_samples
        if self._offsets is None and not (is_whole and blocks.has_offset().any()):
            return blocks
        offsets = np.zeros(channels, np.float32) if self._offsets is None else self._offsets
        samples = blocks.samples.copy()
        for block in samples:
            block -= offsets[:, None]
            if is_whole and (found := summed_up(block[None]).has_offset()[0]).any():
                more = np.where(found, block.mean(axis=1), 0)
                block -= more[:, None]
                offsets = offsets + more
        self._offsets = offsets
        return summed_up(samples)

    def _whole_hops(self, converted: list[Floats]) -> Floats:
        """Add converted samples to those that are ready, and take all the hops that they fill."""
        if len(self._ready):
            converted = [self._ready, *converted]
        ready = joined(converted)
        count = len(ready) // HOP_SAMPLES
        self._ready = ready[count * HOP_SAMPLES :].copy()
        self._converted_s -= count * HOP_S
        return ready[: count * HOP_SAMPLES].reshape(count, HOP_SAMPLES)
