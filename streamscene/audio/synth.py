"""Sound made from nothing: for the demo, and for teaching the encoder alarms and chimes."""

from collections.abc import Sequence

import numpy as np

from streamscene.features import SAMPLE_RATE_HZ, Floats

_NYQUIST_HZ = SAMPLE_RATE_HZ / 2
_HIGHEST_PARTIAL_HZ = _NYQUIST_HZ - 100  # higher ones are left out, or they would alias
_FLAT_BELOW_HZ = 40  # or coloured noise would have nearly all its power where nothing is heard
_BEEP_FADE_S = 0.004  # fades keep a sound's edges from clicking
_STRIKE_FADE_S = 0.002

_MIDDLE_C_HZ = 261.6
_STRING_MODES = [(1, 1.0), (2, 0.5), (3, 0.3), (4, 0.2), (5, 0.1), (6, 0.05)]
_CHORDS = [(0, 4, 7, 12), (-3, 0, 4, 9), (-7, -3, 0, 5), (-5, -1, 2, 7)]  # C, Am, F and G, in semitones from middle C
_BEATS_PER_S = 4
_BEATS_PER_CHORD = 8
_NOTE_S = 1.5


def _samples_in(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE_HZ)


def _times_s(seconds: float) -> Floats:
    return np.arange(_samples_in(seconds)) / SAMPLE_RATE_HZ


def _transposed_hz(frequency_hz: float, semitones: int) -> float:
    return frequency_hz * 2 ** (semitones / 12)


def tone(frequency_hz: Floats, harmonics: Sequence[float]) -> Floats:
    """A tone that follows `frequency_hz` sample by sample, with the given strength of each harmonic."""
    phase = 2 * np.pi * np.cumsum(frequency_hz) / SAMPLE_RATE_HZ
    partials = [
        np.where(number * frequency_hz < _HIGHEST_PARTIAL_HZ, strength * np.sin(number * phase), 0)
        for number, strength in enumerate(harmonics, 1)
    ]
    return np.sum(partials, axis=0)


def beeps(
    seconds: float, frequency_hz: float, pattern_s: Sequence[float], harmonics: Sequence[float], sweep: float = 0.0
) -> Floats:
    """A sounder that is on, off, on... for the times in `pattern_s`, rising by `sweep` within each beep."""
    edges_s = np.cumsum([0, *pattern_s])
    into_pattern_s = _times_s(seconds) % edges_s[-1]
    step = np.searchsorted(edges_s, into_pattern_s, side="right") - 1
    since_s = into_pattern_s - edges_s[step]
    left_s = edges_s[step + 1] - into_pattern_s
    fade = np.minimum(np.minimum(since_s, left_s) / _BEEP_FADE_S, 1)
    gain = np.where(step % 2 == 0, fade, 0)
    through_step = since_s / (since_s + left_s)
    return gain * tone(frequency_hz * (1 + sweep * (through_step - 0.5)), harmonics)


def struck(seconds: float, frequency_hz: float, decay_s: float, modes: Sequence[tuple[float, float]]) -> Floats:
    """A bar or string after one blow. `modes` holds each partial's frequency ratio and strength."""
    times_s = _times_s(seconds)
    partials = []
    for ratio, strength in modes:
        if frequency_hz * ratio < _HIGHEST_PARTIAL_HZ:
            decay = np.exp(-times_s * np.sqrt(ratio) / decay_s)  # higher partials die sooner
            partials.append(strength * np.sin(2 * np.pi * frequency_hz * ratio * times_s) * decay)
    return np.sum(partials, axis=0) * np.minimum(times_s / _STRIKE_FADE_S, 1)


def coloured_noise(seconds: float, slope: float, rng: np.random.Generator) -> Floats:
    """Noise of unit power whose spectrum falls as 1 / f ** slope."""
    spectrum = np.fft.rfft(rng.standard_normal(_samples_in(seconds)))
    frequencies_hz = np.linspace(0, _NYQUIST_HZ, len(spectrum))
    noise = np.fft.irfft(spectrum / np.maximum(frequencies_hz, _FLAT_BELOW_HZ) ** (slope / 2))
    return noise / noise.std()


def placed(seconds: float, sounds: Sequence[tuple[float, Floats]]) -> Floats:
    """The sum of sounds, each at its start time. What runs past the end is cut off."""
    mixture = np.zeros(_samples_in(seconds))
    for start_s, sound in sounds:
        stretch = mixture[_samples_in(start_s) :][: len(sound)]
        stretch += sound[: len(stretch)]
    return mixture


def smoke_alarm(seconds: float, frequency_hz: float = 3150.0) -> Floats:
    """The three-pulse evacuation signal of ISO 8201."""
    return beeps(seconds, frequency_hz, pattern_s=[0.5, 0.5, 0.5, 0.5, 0.5, 1.5], harmonics=[1, 0.05])


def siren(seconds: float, period_s: float = 3.5) -> Floats:
    """An emergency vehicle's wail."""
    centre_hz = 1050
    swing_hz = 400
    frequency_hz = centre_hz - swing_hz * np.cos(2 * np.pi * _times_s(seconds) / period_s)
    return tone(frequency_hz, harmonics=[1, 0.3, 0.35, 0.1, 0.1])


def tune(seconds: float, rng: np.random.Generator) -> Floats:
    """Plucked arpeggios over a bass line, on four chords."""
    notes = []
    for beat in range(int(seconds * _BEATS_PER_S)):
        start_s = beat / _BEATS_PER_S
        chord = _CHORDS[beat // _BEATS_PER_CHORD % len(_CHORDS)]
        melody_hz = _transposed_hz(_MIDDLE_C_HZ, int(rng.choice(chord)))
        notes.append((start_s, struck(_NOTE_S, melody_hz, decay_s=0.5, modes=_STRING_MODES)))
        if beat % 2 == 0:
            bass_hz = _transposed_hz(_MIDDLE_C_HZ / 2, min(chord))
            notes.append((start_s, struck(_NOTE_S, bass_hz, decay_s=0.6, modes=_STRING_MODES)))
    return placed(seconds, notes) / 2


def demo_programme() -> Floats:
    """Two and a half minutes in which music, a siren and a smoke alarm each come round twice."""
    rng = np.random.default_rng(0)
    first_round = [tune(26, rng), siren(24), smoke_alarm(24)]
    second_round = [tune(28, rng), smoke_alarm(24, frequency_hz=3250), siren(24, period_s=3.0)]
    programme = np.concatenate(first_round + second_round)
    room = coloured_noise(len(programme) / SAMPLE_RATE_HZ, slope=1, rng=rng)
    return (0.1 * programme + 0.002 * room).astype(np.float32)
