"""Random alarms and doorbells, the beeps and chimes that are mistaken for them, and the hum of rooms."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import signal

from streamscene.audio import synth
from streamscene.features import SAMPLE_RATE_HZ

BAR_MODES = [1, 2.76, 5.4, 8.93]  # of a free bar or tube


def smoke_alarm(rng: np.random.Generator) -> np.ndarray:
    on_s, kind = rng.uniform(0.42, 0.62), rng.random()
    frequency_hz, harmonics, sweep = rng.uniform(2800, 3700), [1, rng.uniform(0, 0.4)], rng.uniform(-0.01, 0.01)
    pattern_s = [on_s, 1 - on_s, on_s, 1 - on_s, on_s, rng.uniform(1.2, 1.7)]  # ISO 8201
    if kind < 0.08:  # the same pattern as a 520 Hz square wave, for bedrooms
        frequency_hz, harmonics = rng.uniform(505, 535), [n % 2 / n for n in range(1, 15)]
    elif kind < 0.45:  # European and older alarms pulse or sweep without a rest
        pattern_s = [rng.uniform(0.1, 0.6), rng.uniform(0.03, 0.25)]
        sweep = rng.choice([0, 0, rng.uniform(0, 0.2)])
    sound = synth.beeps(6, frequency_hz, pattern_s, harmonics, sweep)
    if rng.random() < 0.4:  # so loud a sound overloads most microphones
        return np.tanh(rng.uniform(1, 6) * (sound + rng.uniform(0, 0.3)))
    return sound


def alarm_clock(rng: np.random.Generator) -> np.ndarray:
    on_s = rng.uniform(0.05, 0.09)
    frequency_hz = rng.choice([2048, 4096, rng.uniform(900, 2600), rng.uniform(3900, 4400)])
    pattern_s = [on_s, on_s] * rng.choice([1, 3, 3, 3]) + [on_s, rng.uniform(0.35, 0.7)]
    return synth.beeps(6, frequency_hz, pattern_s, [1, *rng.uniform(0, 0.5, 3)])


def appliance(rng: np.random.Generator) -> np.ndarray:
    on_s, off_s = rng.uniform(0.12, 0.8), rng.uniform(0.15, 0.7)
    frequency_hz = rng.choice([rng.uniform(1900, 2250), rng.uniform(900, 2600), rng.uniform(3950, 4300)])
    return synth.beeps((on_s + off_s) * rng.integers(1, 6), frequency_hz, [on_s, off_s], [1, *rng.uniform(0, 0.3, 2)])


def telephone(rng: np.random.Generator) -> np.ndarray:
    """An electronic ringer, which trills between two tones."""
    times_s = np.arange(6 * SAMPLE_RATE_HZ) / SAMPLE_RATE_HZ
    trill = signal.square(2 * np.pi * rng.uniform(9, 22) * times_s)
    sound = synth.tone(rng.uniform(700, 1800) * (1 + rng.uniform(0.07, 0.16) * trill), [1, *rng.uniform(0, 0.6, 4)])
    ring_s = rng.choice([0.4, 1.0, 1.5, 2.0])
    return np.where(times_s % (ring_s + rng.uniform(0.2, 2)) < ring_s, sound, 0)


def doorbell(rng: np.random.Generator) -> np.ndarray:
    ratios = BAR_MODES if rng.random() < 0.6 else [1, 2, 3, 5]
    modes = list(zip(ratios, [1, *rng.uniform(0, 0.6, 3)], strict=True))
    pitch_hz, gap_s, decay_s = rng.uniform(560, 1000), rng.uniform(0.3, 0.9), rng.uniform(0.3, 1.0)
    semitones = [0, -rng.uniform(3, 5)] if rng.random() < 0.85 else [0, -4, -2, -9]
    notes = [(n * gap_s, synth.struck(3, pitch_hz * 2 ** (s / 12), decay_s, modes)) for n, s in enumerate(semitones)]
    return synth.placed(len(notes) * gap_s + 2, notes)


def wind_chimes(rng: np.random.Generator) -> np.ndarray:
    modes = list(zip(BAR_MODES, [1, *rng.uniform(0, 0.8, 3)], strict=True))
    lowest_hz, decay_s = 2 ** rng.uniform(9, 11.7), rng.uniform(0.4, 2.5)
    tubes = [synth.struck(4, lowest_hz * 2 ** (step / 12), decay_s, modes) for step in rng.uniform(0, 12, 5)]
    blows = [(rng.uniform(0, 6), rng.random() ** 2 * tubes[rng.integers(5)]) for _ in range(rng.integers(6, 40))]
    return synth.placed(7, blows)


def mains_hum(rng: np.random.Generator, seconds: float) -> np.ndarray:
    """At unit power: from a pure hum to the buzz of a ground loop."""
    fundamental_hz = rng.choice([50, 60, 100, 120]) * rng.uniform(0.997, 1.003)
    numbers = np.arange(1, rng.choice([4, 8, 8, 14, 30]) + 1)
    strengths = numbers ** -rng.uniform(0.3, 1.8) * 10 ** (rng.normal(0, rng.uniform(0, 8), len(numbers)) / 20)
    if rng.random() < 0.3:
        strengths[1::2] *= 0.05  # a symmetric load has odd harmonics alone
    phase = 2 * np.pi * fundamental_hz * np.arange(round(seconds * SAMPLE_RATE_HZ)) / SAMPLE_RATE_HZ
    hum = strengths @ np.sin(numbers[:, None] * phase + rng.uniform(0, 2 * np.pi, (len(numbers), 1)))
    return hum / hum.std()


def room_tone(rng: np.random.Generator) -> np.ndarray:
    """Hiss and rumble, often with mains hum, and with a fan's resonances and whine."""
    seconds = 6
    sound = synth.coloured_noise(seconds, rng.uniform(0, 2.5), rng)
    if rng.random() < 0.5:
        sound += 10 ** rng.uniform(-0.7, 1.5) * mains_hum(rng, seconds)
    if rng.random() < 0.4:
        for _ in range(rng.integers(1, 4)):
            peak = signal.iirpeak(2 ** rng.uniform(7, 11.5), 2 ** rng.uniform(0, 6), SAMPLE_RATE_HZ)
            resonance = signal.lfilter(*peak, rng.standard_normal(len(sound)))
            sound += rng.uniform(0.2, 1.5) * resonance / resonance.std()
    return sound


class Maker(NamedTuple):
    make: Callable[[np.random.Generator], np.ndarray]
    count: int


MAKERS = {
    "noise": Maker(room_tone, 400),
    "smoke_alarm": Maker(smoke_alarm, 500),
    "alarm": Maker(alarm_clock, 150),
    "beep": Maker(appliance, 300),
    "phone_ring": Maker(telephone, 150),
    "doorbell": Maker(doorbell, 250),
    "chimes": Maker(wind_chimes, 200),
}
