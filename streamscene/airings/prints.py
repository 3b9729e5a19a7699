"""Fingerprints: for each 20 ms, a bit for each of 256 frequencies, and the spectrogram's peaks.

Each cell of the spectrogram is divided by its neighbours in frequency, which takes out gain, equalisation and
compression. A bit says whether what is left is higher than just before and after. That fine grain belongs to one
recording: other sound, even the same words or notes, agrees with half of its bits.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from streamscene.features import HOP_SAMPLES, SAMPLE_RATE_HZ, Floats

Ints = NDArray[np.integer]
Words = NDArray[np.uint64]

FRAMES_PER_S = 50
FRAMES_PER_HOP = FRAMES_PER_S * HOP_SAMPLES // SAMPLE_RATE_HZ
BINS = 256
WORDS = BINS // 64
_STEP_SAMPLES = SAMPLE_RATE_HZ // FRAMES_PER_S
_FFT_SAMPLES = 1024
_FIRST_BIN = 6  # 94 Hz; the last is at 4.1 kHz, so that a telephone's band holds nearly all
_BAND_STEP_BINS = 8
_REACH_FRAMES = 7  # how far before and after a frame its bits look
LAG_FRAMES = _REACH_FRAMES + 1  # frame n is of the sound around (n - LAG_FRAMES) / FRAMES_PER_S
_FLOOR_SHARE = 0.02  # of a frame's mean magnitude. Below it lies only the leakage of its tones.
_FLOOR = 1e-6
_CLEAR = 0.2  # a smaller difference of logarithms gives a bit that any codec may turn
_PEAK_REACH_FRAMES = 2
_PEAK_REACH_BINS = 3
_LEAST_PEAK = 1.9  # times the mean of its neighbours
_ONSET_FRAMES = 4
_ONSET_WEIGHT = 0.1  # of a cell's past against its peak, so that a steady tone peaks where it begins
_HOPS_IN_CACHE = 6

_TAPER = np.hanning(_FFT_SAMPLES + 1)[:-1].astype(np.float32)
_BAND_CENTRES = np.linspace(0, BINS - 1, BINS // _BAND_STEP_BINS)
_FROM_BANDS = np.array(
    [np.interp(np.arange(BINS), _BAND_CENTRES, band) for band in np.eye(len(_BAND_CENTRES))], np.float32
)
_TO_BANDS = np.ascontiguousarray((_FROM_BANDS / _FROM_BANDS.sum(axis=1, keepdims=True)).T)


class Peaks(NamedTuple):
    """In order of time, and within a frame of frequency."""

    frames: Ints
    bins: Ints
    heights: Floats

    def at(self, which: Ints | NDArray[np.bool_] | slice) -> Peaks:
        return Peaks(self.frames[which], self.bins[which], self.heights[which])


class Cells(NamedTuple):
    """The spectrogram. Both are (frames, 256)."""

    magnitudes: Floats
    contrast: Floats  # the logarithm of each over its neighbours in frequency


class Prints(NamedTuple):
    bits: Words  # (frames, 4)
    clear: Words  # which of the bits are far from turning
    peaks: Peaks
    cells: Cells


def packed(cells: NDArray[np.bool_]) -> Words:
    """(frames, 256) as (frames, 4)."""
    return np.packbits(cells).view(np.uint64).reshape(-1, WORDS)


def ones(words: Words) -> Ints:
    """How many bits are set in each frame of (..., words)."""
    counts = np.bitwise_count(words)
    total = counts[..., 0].astype(np.int32)
    for word in range(1, words.shape[-1]):  # numpy is slow to sum along so short an axis
        total += counts[..., word]
    return total


def seconds(frame: float) -> float:
    return (frame - LAG_FRAMES) / FRAMES_PER_S


def joined_peaks(parts: list[Peaks]) -> Peaks:
    return Peaks(*map(np.concatenate, zip(*parts, strict=True)))


def _running_max(values: Floats, reach: int, step: int) -> Floats:
    """The highest of each 2 * reach + 1 values that lie `step` apart. The result is shorter by what it reaches."""
    width = 1
    while width < 2 * reach + 1:
        more = min(width, 2 * reach + 1 - width)
        values = np.maximum(values[more * step :], values[: -more * step])
        width += more
    return values


class Fingerprinter:
    """One run of unbroken audio. How its hops are grouped into pushes changes nothing."""

    def __init__(self) -> None:
        self.frames = 0
        self._samples = np.zeros(_FFT_SAMPLES - _STEP_SAMPLES, np.float32)
        self._magnitudes = np.full((_REACH_FRAMES, BINS), _FLOOR, np.float32)
        self._contrast = np.zeros((2 * _REACH_FRAMES, BINS), np.float32)
        self._heights = np.zeros((2 * _REACH_FRAMES, BINS), np.float32)

    def push(self, hops: Floats) -> Prints:
        """The 25 frames of each of the hops (n, 8000), of which there must be some."""
        parts = [self._prints(hops[at : at + _HOPS_IN_CACHE]) for at in range(0, len(hops), _HOPS_IN_CACHE)]
        if len(parts) == 1:
            return parts[0]
        return Prints(
            bits=np.concatenate([part.bits for part in parts]),
            peaks=joined_peaks([part.peaks for part in parts]),
            clear=np.concatenate([part.clear for part in parts]),
            cells=Cells(*map(np.concatenate, zip(*(part.cells for part in parts), strict=True))),
        )

    def finish(self, tail: Floats) -> Prints:
        """The frames of the last samples, and of enough silence to bring them out."""
        hops = -(-(len(tail) + LAG_FRAMES * _STEP_SAMPLES) // HOP_SAMPLES)
        samples = np.zeros(hops * HOP_SAMPLES, np.float32)
        samples[: len(tail)] = tail
        return self.push(samples.reshape(hops, HOP_SAMPLES))

    def _prints(self, hops: Floats) -> Prints:
        count = len(hops) * FRAMES_PER_HOP
        new, around = self._spectra(hops)
        magnitudes = np.concatenate([self._magnitudes, new])
        past = magnitudes[_REACH_FRAMES - _ONSET_FRAMES : -_ONSET_FRAMES]
        contrast = np.concatenate([self._contrast, np.log(new / around)])
        heights = np.concatenate([self._heights, new / (around + _ONSET_WEIGHT * past)])
        self._magnitudes = magnitudes[count:].copy()
        self._contrast = contrast[count:].copy()
        self._heights = heights[count:].copy()

        grain = _grain(contrast)
        bits = packed(grain > 0)
        peaks = _peaks(heights, self.frames)
        self.frames += count
        cells = Cells(magnitudes[:count], contrast[_REACH_FRAMES:-_REACH_FRAMES])
        return Prints(bits, packed(np.abs(grain) > _CLEAR), peaks, cells)

    def _spectra(self, hops: Floats) -> tuple[Floats, Floats]:
        """Magnitudes (frames, 256), and their means over neighbouring frequencies."""
        samples = np.concatenate([self._samples, hops.ravel()], dtype=np.float32)
        self._samples = samples[hops.size :].copy()
        step_bytes = _STEP_SAMPLES * samples.itemsize
        shape = (len(hops), FRAMES_PER_HOP, _FFT_SAMPLES)
        pieces = as_strided(samples, shape, (FRAMES_PER_HOP * step_bytes, step_bytes, samples.itemsize))
        spectra = np.fft.rfft(pieces * _TAPER, norm="ortho")  # numpy keeps to single precision only if it scales
        magnitudes = np.abs(spectra[:, :, _FIRST_BIN : _FIRST_BIN + BINS])
        bands = magnitudes @ _TO_BANDS  # a product for each hop, so that the size of a push changes no rounding
        floor = _FLOOR_SHARE * bands.mean(axis=2, keepdims=True) + _FLOOR
        magnitudes += floor
        around = (bands + floor) @ _FROM_BANDS
        return magnitudes.reshape(-1, BINS), around.reshape(-1, BINS)


def _grain(contrast: Floats) -> Floats:
    """Each frame less the mean of the 15 around it, for those that have as many."""
    threes = contrast[:-2] + contrast[1:-1]
    threes += contrast[2:]
    sixes = threes[:-3] + threes[3:]
    total = sixes[:-9] + sixes[6:-3]
    total += threes[12:]
    total *= -1 / (2 * _REACH_FRAMES + 1)
    total += contrast[_REACH_FRAMES:-_REACH_FRAMES]
    return total


def _peaks(heights: Floats, first_frame: int) -> Peaks:
    """The cells that are higher than all near them, in the frames that `_grain` gives."""
    spare = (_REACH_FRAMES - _PEAK_REACH_FRAMES) * BINS - _PEAK_REACH_BINS
    cells = heights.ravel()  # numpy is fastest along one axis. The top of a frame then borders on the next one's foot.
    highest = _running_max(_running_max(cells[spare:-spare], _PEAK_REACH_FRAMES, BINS), _PEAK_REACH_BINS, 1)
    cells = cells[_REACH_FRAMES * BINS : -_REACH_FRAMES * BINS]
    at = np.flatnonzero((cells == highest) & (cells > _LEAST_PEAK))
    return Peaks(at // BINS + first_frame, at % BINS, cells[at])
