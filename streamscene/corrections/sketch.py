"""A spectrogram too coarse to be audio: a syllable is shorter than one of its columns."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from streamscene.features import HOP_S, MEL_BANDS, Floats, mel_filters, spectra

BANDS = 32
COLUMNS_PER_HOP = 2
COLUMN_S = HOP_S / COLUMNS_PER_HOP
SHADES = 16
_SHADE_DB = 3.0
_LEAST_POWER = 1e-12

Sketch = NDArray[np.uint8]  # (columns, BANDS), from the lowest band up; 0 is quiet, and SHADES - 1 the loudest


@cache
def _filters() -> Floats:
    return mel_filters().reshape(-1, BANDS, MEL_BANDS // BANDS).sum(axis=2)


def columns_db(hop: Floats) -> Floats:
    """One hop's (8000,) columns (2, BANDS)."""
    power = np.square(spectra(hop[None])[0])
    columns = power.reshape(COLUMNS_PER_HOP, -1, power.shape[1]).mean(axis=1)
    return 10 * np.log10(columns @ _filters() + _LEAST_POWER)


def shaded(columns_db: Floats) -> Sketch:
    below_peak = np.rint((columns_db.max() - columns_db) / _SHADE_DB)
    return np.maximum(SHADES - 1 - below_peak, 0).astype(np.uint8)
