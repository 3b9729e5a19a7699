"""The front end, against librosa and against sums done by hand."""

import numpy as np
import pytest

from streamscene import features
from streamscene.effects.model import load_model

HOPS = np.random.default_rng(0).normal(0, 0.1, (5, 8000)).astype(np.float32)


def librosa_spectra(librosa):
    # librosa centres the 400-sample window in each 512-sample frame
    padded = np.pad(HOPS, ((0, 0), (56, 56)))
    return np.abs(librosa.stft(padded, n_fft=512, hop_length=160, win_length=400, center=False))


def test_spectra_and_mfccs_agree_with_librosa():
    import librosa

    theirs = librosa_spectra(librosa)
    np.testing.assert_allclose(features.spectra(HOPS), theirs.transpose(0, 2, 1), atol=1e-4)
    filters = librosa.filters.mel(sr=16000, n_fft=512, n_mels=64, fmin=125, fmax=7500, htk=True, norm=None)
    np.testing.assert_allclose(load_model().encoder.mel(HOPS), (filters @ theirs).transpose(0, 2, 1), rtol=1e-3)
    cepstra = librosa.feature.mfcc(S=librosa.power_to_db(filters @ theirs**2, top_db=None), n_mfcc=20)
    np.testing.assert_allclose(features.mfccs(features.spectra(HOPS)), cepstra.transpose(0, 2, 1), atol=1e-2)


def test_the_papers_features_of_a_tone():
    tone = np.sin(2 * np.pi * 1000 * (np.arange(8000) + 0.5) / 16000).astype(np.float32)
    crossings, centroid_khz, tilt, flux = features.spectral_features(tone[None])[0]
    assert (crossings, centroid_khz, flux) == pytest.approx((0.125, 1.0, 0), abs=0.01)
    assert tilt < 0
