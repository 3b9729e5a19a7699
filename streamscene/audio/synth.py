"""Sound made from nothing: for the demo, and for teaching the encoder alarms and chimes."""

from collections.abc import Sequence

import numpy as np

from streamscene.features import SAMPLE_RATE_HZ, Floats


def _times(seconds: float) -> Floats:
    return np.arange(round(seconds * SAMPLE_RATE_HZ)) / SAMPLE_RATE_HZ


def tone(frequency_hz: Floats, harmonics: Sequence[float]) -> Floats:
    """A tone that follows `frequency_hz` sample by sample, with the given strength of each harmonic."""
    phase = 2 * np.pi * np.cumsum(frequency_hz) / SAMPLE_RATE_HZ
    partials = [a * np.sin(n * phase) * (n * frequency_hz < 7900) for n, a in enumerate(harmonics, 1)]
    return np.sum(partials, axis=0)


def beeps(
    seconds: float, frequency_hz: float, pattern_s: Sequence[float], harmonics: Sequence[float], sweep: float = 0.0
) -> Floats:
    """A sounder that is on, off, on... for the times in `pattern_s`, rising by `sweep` within each beep."""
    edges = np.cumsum([0, *pattern_s])
    t = _times(seconds) % edges[-1]
    step = np.searchsorted(edges, t, side="right") - 1
    since, left = t - edges[step], edges[step + 1] - t
    gate = (step % 2 == 0) * np.minimum(np.minimum(since, left) / 0.004, 1)
    return gate * tone(frequency_hz * (1 + sweep * (since / (since + left) - 0.5)), harmonics)


def struck(seconds: float, frequency_hz: float, decay_s: float, modes: Sequence[tuple[float, float]]) -> Floats:
    """A bar or string after one blow. `modes` holds each partial's frequency ratio and strength."""
    t = _times(seconds)
    partials = [
        a * np.sin(2 * np.pi * frequency_hz * ratio * t) * np.exp(-t * np.sqrt(ratio) / decay_s)
        for ratio, a in modes
        if frequency_hz * ratio < 7900
    ]
    return np.sum(partials, axis=0) * np.minimum(t / 0.002, 1)


def coloured_noise(seconds: float, slope: float, rng: np.random.Generator) -> Floats:
    """Noise of unit power whose spectrum falls as 1 / f ** slope."""
    spectrum = np.fft.rfft(rng.standard_normal(round(seconds * SAMPLE_RATE_HZ)))
    noise = np.fft.irfft(spectrum / np.maximum(np.linspace(0, 8000, len(spectrum)), 40) ** (slope / 2))
    return noise / noise.std()


def placed(seconds: float, sounds: Sequence[tuple[float, Floats]]) -> Floats:
    """The sum of sounds, each at its start time."""
    out = np.zeros(round(seconds * SAMPLE_RATE_HZ))
    for start_s, sound in sounds:
        part = out[round(start_s * SAMPLE_RATE_HZ) :][: len(sound)]
        part += sound[: len(part)]
    return out


def smoke_alarm(seconds: float, frequency_hz: float = 3150.0) -> Floats:
    """The three-pulse evacuation signal of ISO 8201."""
    return beeps(seconds, frequency_hz, [0.5, 0.5, 0.5, 0.5, 0.5, 1.5], [1, 0.05])


def siren(seconds: float, period_s: float = 3.5) -> Floats:
    """An emergency vehicle's wail."""
    return tone(1050 - 400 * np.cos(2 * np.pi * _times(seconds) / period_s), [1, 0.3, 0.35, 0.1, 0.1])


def tune(seconds: float, rng: np.random.Generator) -> Floats:
    """Plucked arpeggios over a bass line, on four chords."""
    string = [(1, 1.0), (2, 0.5), (3, 0.3), (4, 0.2), (5, 0.1), (6, 0.05)]
    chords = [(0, 4, 7, 12), (-3, 0, 4, 9), (-7, -3, 0, 5), (-5, -1, 2, 7)]
    notes = []
    for beat in range(int(seconds * 4)):
        chord = chords[beat // 8 % 4]
        notes.append((beat / 4, struck(1.5, 261.6 * 2 ** (rng.choice(chord) / 12), 0.5, string)))
        if beat % 2 == 0:
            notes.append((beat / 4, struck(1.5, 130.8 * 2 ** (chord[0] / 12), 0.6, string)))
    return placed(seconds, notes) / 2


def demo_programme() -> Floats:
    """Two and a half minutes in which music, a siren and a smoke alarm each come round twice."""
    rng = np.random.default_rng(0)
    parts = [tune(26, rng), siren(24), smoke_alarm(24), tune(28, rng), smoke_alarm(24, 3250), siren(24, 3.0)]
    programme = np.concatenate(parts)
    return (0.1 * programme + 0.002 * coloured_noise(len(programme) / SAMPLE_RATE_HZ, 1, rng)).astype(np.float32)
