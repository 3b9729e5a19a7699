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
