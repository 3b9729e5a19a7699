"""Any rate and any channels become 16 kHz mono."""

import numpy as np
import pytest

from streamscene import features
from streamscene.audio.conform import Conformer


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100, 96000])
def test_any_rate_keeps_length_pitch_and_level(rate):
    conformer = Conformer(rate)
    tone = 0.5 * np.sin(2 * np.pi * 440 * np.arange(3 * rate) / rate)
    heard = np.concatenate([conformer.push(np.stack([tone, tone], 1)).ravel(), conformer.finish()])
    assert len(heard) == pytest.approx(48000, abs=2)
    np.testing.assert_allclose(heard[99:47000], 0.5 * np.sin(2 * np.pi * 440 * np.arange(99, 47000) / 16000), atol=0.01)


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_the_hops_and_what_is_held_add_up_to_what_came_in(rate):
    conformer = Conformer(rate)
    hops = 0
    for blocks in range(1, 40):
        hops += len(conformer.push(np.zeros(999, np.int16)))
        assert hops * features.HOP_S + conformer.held_s == pytest.approx(blocks * 999 / rate)
    assert hops > 0


def conformed(samples, pieces=1, rate=16000):
    conformer = Conformer(rate)
    hops = [conformer.push(piece).ravel() for piece in np.array_split(samples, pieces)]
    return np.concatenate([*hops, conformer.finish()])


def noise(level, seed=0):
    return np.random.default_rng(seed).normal(0, level, 36000).astype(np.float32)


@pytest.mark.parametrize(
    "channels",
    [
        lambda sound: [sound, sound, 0 * sound - 0.48, 0 * sound - 0.48],
        lambda sound: [0 * sound + 1, sound],
        lambda sound: [noise(1e-6, 1) + 0.3, sound],
        lambda sound: [sound + 0.3, sound - 0.2],
        lambda sound: [sound + 0.3, 0.3 - sound],
        lambda sound: [sound + 0.3],
    ],
)
def test_constant_levels_are_not_heard(channels):
    sound = noise(0.002)
    np.testing.assert_allclose(conformed(np.stack(channels(sound), 1)), sound, atol=1e-4)


def test_an_offset_stays_off_under_a_loud_sound_however_the_audio_is_cut():
    sound = np.concatenate([noise(0.001), noise(0.3)])
    whole = conformed(sound + 0.05)
    np.testing.assert_allclose(whole, sound, atol=1e-4)
    np.testing.assert_array_equal(conformed(sound + 0.05, pieces=77), whole)


def test_ordinary_stereo_is_the_mean_of_its_channels():
    left, right = noise(0.1, 1), noise(0.02, 2)
    np.testing.assert_array_equal(conformed(np.stack([left, right], 1)), (left + right) / 2)
