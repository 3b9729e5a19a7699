"""Random smoke alarms, the beeps that are mistaken for them, doorbells, and room tone."""

import numpy as np

from streamscene.audio import synth


def smoke_alarm(rng: np.random.Generator) -> np.ndarray:
    on, kind = rng.uniform(0.42, 0.62), rng.random()
    frequency_hz, harmonics, sweep = rng.uniform(2850, 3550), [1, rng.uniform(0, 0.3)], rng.uniform(-0.01, 0.01)
    pattern = [on, 1 - on, on, 1 - on, on, rng.uniform(1.2, 1.7)]  # ISO 8201
    if kind < 0.1:  # the same pattern as a 520 Hz square wave, for bedrooms
        frequency_hz, harmonics = rng.uniform(505, 535), [n % 2 / n for n in range(1, 15)]
    elif kind < 0.35:  # European and older alarms pulse or sweep without a rest
        pattern, sweep = [rng.uniform(0.12, 0.5), rng.uniform(0.03, 0.15)], rng.choice([0, rng.uniform(0, 0.2)])
    return synth.beeps(8, frequency_hz, pattern, harmonics, sweep)


def alarm_clock(rng: np.random.Generator) -> np.ndarray:
    on = rng.uniform(0.05, 0.09)
    frequency_hz = rng.choice([2048, 4096, rng.uniform(900, 2600), rng.uniform(3800, 4400)])
    pattern = [on, on] * rng.choice([1, 3, 3, 3]) + [on, rng.uniform(0.35, 0.7)]
    return synth.beeps(6, frequency_hz, pattern, [1, *rng.uniform(0, 0.5, 3)])


def appliance(rng: np.random.Generator) -> np.ndarray:
    on, off = rng.uniform(0.12, 0.8), rng.uniform(0.15, 0.7)
    frequency_hz = rng.choice([rng.uniform(1900, 2250), rng.uniform(900, 2650), rng.uniform(3850, 4300)])
    return synth.beeps((on + off) * rng.integers(1, 6), frequency_hz, [on, off], [1, *rng.uniform(0, 0.3, 2)])


def doorbell(rng: np.random.Generator) -> np.ndarray:
    ratios = [1, 2.76, 5.4, 8.93] if rng.random() < 0.6 else [1, 2, 3, 5]
    modes = list(zip(ratios, [1, *rng.uniform(0, 0.6, 3)], strict=True))
    pitch_hz, gap_s, decay_s = rng.uniform(560, 1000), rng.uniform(0.3, 0.9), rng.uniform(0.3, 1.0)
    semitones = [0, -rng.uniform(3, 5)] if rng.random() < 0.85 else [0, -4, -2, -9]
    notes = [(n * gap_s, synth.struck(3, pitch_hz * 2 ** (s / 12), decay_s, modes)) for n, s in enumerate(semitones)]
    return synth.placed(len(notes) * gap_s + 2, notes)


def room_tone(rng: np.random.Generator) -> np.ndarray:
    hum = synth.tone(np.full(96_000, rng.choice([50.0, 60.0])), rng.uniform(0, 1, 6) ** 3)
    return synth.coloured_noise(6, rng.uniform(0, 2.2), rng) + rng.choice([0, 0, 0.5, 3]) * hum


MAKERS = {"noise": room_tone, "smoke_alarm": smoke_alarm, "alarm": alarm_clock, "beep": appliance, "doorbell": doorbell}
