"""The front end: 16 kHz samples, cut into hops of 0.5 s, become short-time spectra.

No spectrum reaches across two hops, so a hop's features depend on that hop alone. That is what
makes results independent of block size, and lets hops of many streams share one encoder call.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]

SAMPLE_RATE_HZ = 16_000
HOP_SAMPLES = 8_000
HOP_S = HOP_SAMPLES / SAMPLE_RATE_HZ
WINDOW_S = 2 * HOP_S
SPECTRA_PER_HOP = 48
SPECTRUM_SAMPLES = 400
SPECTRUM_STEP_SAMPLES = 160
FFT_SAMPLES = 512
MEL_BANDS = 64
MEL_LOW_HZ = 125
MEL_HIGH_HZ = 7500
FLOOR_DB = -120.0
SPECTRAL_FEATURES = 4  # the columns of `spectral_features`
_MEL_CORNER_HZ = 700  # the HTK scale is linear below this, and logarithmic above

FREQUENCIES_HZ = np.arange(FFT_SAMPLES // 2 + 1) * SAMPLE_RATE_HZ / FFT_SAMPLES
# A periodic Hann window. It carries the factor that norm="ortho" takes out again: numpy
# transforms in single precision, at nearly twice the speed, only when it is asked to scale.
_TAPER = (np.hanning(SPECTRUM_SAMPLES + 1)[:-1] * np.sqrt(FFT_SAMPLES)).astype(np.float32)
# The padded taper once for each spectrum of a hop: numpy then tapers a hop in one pass, not in 48 short ones.
# Together with the buffer that `spectra` reuses, that saves a tenth of the whole analysis.
_TAPERS = np.tile(np.pad(_TAPER, (0, FFT_SAMPLES - SPECTRUM_SAMPLES)), (SPECTRA_PER_HOP, 1))
_MEAN_WEIGHTS = np.full(HOP_SAMPLES, 1 / HOP_SAMPLES, np.float32)  # a dot product is faster than `mean`
_HOPS_IN_CACHE = 4  # transformed at a time, so that their padded copies stay in the processor's cache


def _overlapping_pieces(hops: Floats) -> Floats:
    """The samples (n, 48, 400) of each spectrum, as a view. `sliding_window_view` is slower to set up."""
    hops = np.ascontiguousarray(hops, np.float32)
    return np.ndarray(
        shape=(len(hops), SPECTRA_PER_HOP, SPECTRUM_SAMPLES),
        dtype=hops.dtype,
        buffer=hops,
        strides=(HOP_SAMPLES * hops.itemsize, SPECTRUM_STEP_SAMPLES * hops.itemsize, hops.itemsize),
    )


def spectra(hops: Floats) -> Floats:
    """Magnitude spectra (n, 48, 257) of hops (n, 8000): 25 ms long, one every 10 ms."""
    pieces = _overlapping_pieces(hops)
    magnitudes = np.empty((len(hops), SPECTRA_PER_HOP, len(FREQUENCIES_HZ)), np.float32)
    buffer = np.zeros((min(len(hops), _HOPS_IN_CACHE), SPECTRA_PER_HOP, FFT_SAMPLES), np.float32)
    for at in range(0, len(hops), _HOPS_IN_CACHE):
        some = pieces[at : at + _HOPS_IN_CACHE]
        padded = buffer[: len(some)]
        padded[:, :, :SPECTRUM_SAMPLES] = some
        padded *= _TAPERS
        np.abs(np.fft.rfft(padded, norm="ortho"), out=magnitudes[at : at + len(some)])
    return magnitudes


def level_db(hops: Floats) -> Floats:
    """The level (n,) of each hop in dB below full scale, a constant offset aside."""
    power = np.vecdot(hops, hops) / HOP_SAMPLES - np.square(np.vecdot(hops, _MEAN_WEIGHTS))
    return 10 * np.log10(np.maximum(power, 10 ** (FLOOR_DB / 10)))


def mel_filters() -> Floats:
    """Triangular filters (257, 64), evenly spaced on the HTK mel scale from 125 to 7500 Hz."""
    low = np.log1p(MEL_LOW_HZ / _MEL_CORNER_HZ)
    high = np.log1p(MEL_HIGH_HZ / _MEL_CORNER_HZ)
    edges_hz = _MEL_CORNER_HZ * np.expm1(np.linspace(low, high, MEL_BANDS + 2))
    triangles = [np.interp(FREQUENCIES_HZ, edges_hz[n : n + 3], [0, 1, 0]) for n in range(MEL_BANDS)]
    return np.stack(triangles, axis=1).astype(np.float32)


def mfccs(magnitudes: Floats, count: int = 20) -> Floats:
    """Mel cepstra (..., count) of spectra (..., 257): the baseline front end."""
    mel_db = 10 * np.log10(np.maximum(np.square(magnitudes) @ mel_filters(), 1e-10))
    cosines = np.cos(np.pi / MEL_BANDS * np.outer(np.arange(MEL_BANDS) + 0.5, np.arange(count)))
    cosines[:, 0] /= np.sqrt(2)
    return mel_db @ cosines * np.sqrt(2 / MEL_BANDS)


def spectral_features(hops: Floats) -> Floats:
    """Goodwin and Laroche's features (n, 4) of hops (n, 8000), each a mean over the hop.

    They are the zero-crossing rate, the spectral centroid in kHz, the tilt in dB per kHz, and
    the flux between neighbouring spectra of unit length.
    """
    magnitudes = spectra(hops) + 1e-9
    khz = FREQUENCIES_HZ / 1000
    crossings = np.diff(np.signbit(hops), axis=1).mean(axis=1)
    centroid = magnitudes @ khz / magnitudes.sum(axis=2)
    tilt = 20 * np.log10(magnitudes) @ (khz - khz.mean()) / (khz.var() * len(khz))
    shapes = magnitudes / np.linalg.norm(magnitudes, axis=2, keepdims=True)
    flux = np.linalg.norm(np.diff(shapes, axis=1), axis=2)
    return np.stack([crossings, centroid.mean(axis=1), tilt.mean(axis=1), flux.mean(axis=1)], axis=1)
