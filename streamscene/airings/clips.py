"""A clip to look for, as a fingerprint."""

from typing import NamedTuple

from streamscene.airings.landmarks import Landmarks, clip_landmarks
from streamscene.airings.notes import Notes, notes_of
from streamscene.airings.prints import FRAMES_PER_S, LAG_FRAMES, Cells, Fingerprinter, Words, ones, packed
from streamscene.errors import InputError
from streamscene.features import SAMPLE_RATE_HZ, Floats

SHORTEST_S = 0.5
MOST_LANDMARKS_PER_S = 250
_LOUD_SHARE = 0.2  # of the clip's mean magnitude. What is fainter would be drowned by any other sound.
_LOUD_REACH_FRAMES = 2
_EDGE_FRAMES = 1  # these also hear what is before or after the clip
_LEAST_CELLS = 150
_LEAST_LANDMARKS = 3


class Clip(NamedTuple):
    """Its frames count from its first sample."""

    name: str
    seconds: float
    bits: Words  # (frames, 4)
    telling: Words  # which of the bits are clear, and loud enough to be heard again
    landmarks: Landmarks
    notes: Notes


def clip_of(name: str, samples: Floats) -> Clip:
    """From 16 kHz mono. Raises InputError for a sound that could not be told from others."""
    seconds = len(samples) / SAMPLE_RATE_HZ
    if seconds < SHORTEST_S:
        raise InputError(f"a clip of {seconds:.2f} s is too short to be told from other sound; give 1 s or more")
    prints = Fingerprinter().finish(samples)
    frames = round(seconds * FRAMES_PER_S)
    own = slice(LAG_FRAMES, LAG_FRAMES + frames)
    cells = Cells(prints.cells.magnitudes[own], prints.cells.contrast[own])
    telling = prints.clear[own] & _loud(cells.magnitudes)
    telling[: _EDGE_FRAMES + 1] = telling[-_EDGE_FRAMES:] = 0
    peaks = prints.peaks._replace(frames=prints.peaks.frames - LAG_FRAMES)
    peaks = peaks.at((peaks.frames > _EDGE_FRAMES) & (peaks.frames < frames - _EDGE_FRAMES))
    landmarks = clip_landmarks(peaks, MOST_LANDMARKS_PER_S)
    if ones(telling).sum() < _LEAST_CELLS or len(landmarks.hashes) < _LEAST_LANDMARKS:
        raise InputError("the clip is silence or a steady tone, which cannot be told from any other; give another")
    return Clip(name, seconds, prints.bits[own], telling, landmarks, notes_of(peaks, cells))


def _loud(magnitudes: Floats) -> Words:
    """The cells at whose frequency the clip is loud, then or at nearly that time."""
    loud = packed(magnitudes > _LOUD_SHARE * magnitudes.mean())
    near = loud.copy()
    for shift in range(1, _LOUD_REACH_FRAMES + 1):
        near[shift:] |= loud[:-shift]
        near[:-shift] |= loud[shift:]
    return near
