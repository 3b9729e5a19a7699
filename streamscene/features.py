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
FLOOR_DB = -120.0

FREQUENCIES_HZ = np.arange(FFT_SAMPLES // 2 + 1) * SAMPLE_RATE_HZ / FFT_SAMPLES
# A periodic Hann window. It carries the factor that norm="ortho" takes out again: numpy
# transforms in single precision, at nearly twice the speed, only when it is asked to scale.
_TAPER = (np.hanning(SPECTRUM_SAMPLES + 1)[:-1] * np.sqrt(FFT_SAMPLES)).astype(np.float32)
_TAPERS = np.tile(np.pad(_TAPER, (0, FFT_SAMPLES - SPECTRUM_SAMPLES)), (SPECTRA_PER_HOP, 1))  # one unbroken pass
_MEAN = np.full(HOP_SAMPLES, 1 / HOP_SAMPLES, np.float32)
_HOPS_IN_CACHE = 4


def spectra(hops: Floats) -> Floats:
    """Magnitude spectra (n, 48, 257) of hops (n, 8000): 25 ms long, one every 10 ms."""
    hops = np.ascontiguousarray(hops, np.float32)
    shape = (len(hops), SPECTRA_PER_HOP, SPECTRUM_SAMPLES)
    pieces = np.ndarray(shape, np.float32, hops, 0, (4 * HOP_SAMPLES, 4 * SPECTRUM_STEP_SAMPLES, 4))
    magnitudes = np.empty((len(hops), SPECTRA_PER_HOP, len(FREQUENCIES_HZ)), np.float32)
    padded = np.zeros((min(len(hops), _HOPS_IN_CACHE), SPECTRA_PER_HOP, FFT_SAMPLES), np.float32)
    for at in range(0, len(hops), _HOPS_IN_CACHE):
        some = pieces[at : at + _HOPS_IN_CACHE]
        padded[: len(some), :, :SPECTRUM_SAMPLES] = some
        padded[: len(some)] *= _TAPERS
        np.abs(np.fft.rfft(padded[: len(some)], norm="ortho"), out=magnitudes[at : at + len(some)])
    return magnitudes


def level_db(hops: Floats) -> Floats:
    """The level (n,) of each hop in dB below full scale, a constant offset aside."""
    power = np.vecdot(hops, hops) / HOP_SAMPLES - np.square(np.vecdot(hops, _MEAN))
    return 10 * np.log10(np.maximum(power, 10 ** (FLOOR_DB / 10)))


def mel_filters() -> Floats:
    """Triangular filters (257, 64), evenly spaced on the HTK mel scale from 125 to 7500 Hz."""
    edges_hz = 700 * np.expm1(np.linspace(np.log1p(125 / 700), np.log1p(7500 / 700), MEL_BANDS + 2))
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
