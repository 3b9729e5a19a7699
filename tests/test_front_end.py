import itertools

import numpy as np
import pytest

from streamscene import features
from streamscene.audio.conform import Conformer
from streamscene.effects.hmm import Hmms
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


def test_the_shipped_hmms_score_as_hmmlearn_does():
    from hmmlearn.hmm import GaussianHMM

    hmms = load_model().hmms
    observed = np.random.default_rng(0).uniform(-12, 8, (6, 4, len(hmms.variances)))
    ours = hmms.log_likelihood(observed)
    for m in range(len(hmms.variances)):
        theirs = GaussianHMM(len(hmms.start), "tied")
        theirs.startprob_, theirs.transmat_, theirs.n_features = hmms.start[:, m], hmms.transitions[:, :, m], 1
        theirs.means_, theirs.covars_ = hmms.means[:, m, None], hmms.variances[m].reshape(1, 1)
        assert ours[:, m] == pytest.approx([theirs.score(window[:, m, None]) for window in observed], abs=1e-4)


def test_the_forward_pass_sums_every_path():
    rng = np.random.default_rng(1)
    start, moves, means, seen = (
        rng.dirichlet([1] * 3),
        rng.dirichlet([1] * 3, 3),
        rng.normal(size=3),
        rng.normal(size=4),
    )
    density = np.exp(-((seen[:, None] - means) ** 2) / 4) / np.sqrt(4 * np.pi)
    total = sum(
        start[path[0]] * moves[path[:-1], path[1:]].prod() * density[range(4), path].prod()
        for path in itertools.product(range(3), repeat=4)
    )
    hmms = Hmms(start[:, None], moves[..., None], means[:, None], np.array([2.0]))
    assert hmms.log_likelihood(seen[None, :, None])[0, 0] == pytest.approx(np.log(total))


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100, 96000])
def test_any_rate_keeps_length_pitch_and_level(rate):
    conformer = Conformer(rate)
    tone = 0.5 * np.sin(2 * np.pi * 440 * np.arange(3 * rate) / rate)
    heard = np.concatenate([conformer.push(np.stack([tone, tone], 1)).ravel(), conformer.finish()])
    assert len(heard) == pytest.approx(48000, abs=2)
    np.testing.assert_allclose(heard[99:47000], 0.5 * np.sin(2 * np.pi * 440 * np.arange(99, 47000) / 16000), atol=0.01)
