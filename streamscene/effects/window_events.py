"""From windows' confidences to an event for each window."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from streamscene.effects.scoring import Windows
from streamscene.events import Window
from streamscene.features import HOP_S, WINDOW_S, Floats

SCORE_DIGITS = 6  # significant ones, so that even faint scores can be ranked
_NEARLY_ZERO = 1e-15  # gives zero a logarithm


class WindowReporter:
    def __init__(self, stream: str, effects: Sequence[str], start_s: float) -> None:
        self._stream = stream
        self._effects = effects
        self._start_s = start_s
        self._windows = 0

    def pass_over(self, windows: Windows) -> None:
        self._windows += len(windows.confidence)

    def push(
        self, windows: Windows, believed: Floats, corrected: NDArray[np.bool_], audio_end_s: float
    ) -> list[tuple[int, Window]]:
        """Events, each with the number of its window. None ends after `audio_end_s`.

        Every effect's score is given, but the label is the best of the `believed` confidences (n, effects).
        `corrected` is true of those that corrections hold back.
        """
        labels = believed.argmax(axis=1).tolist()
        scores = round_significant(windows.confidence, SCORE_DIGITS).tolist()
        levels_db = windows.level_db.tolist()
        held_back: list[list[str]] = [[] for _ in labels]
        for window, effect in np.argwhere(corrected).tolist():
            held_back[window].append(self._effects[effect])
        events = []
        for label, row, level_db, own_held_back in zip(labels, scores, levels_db, held_back, strict=True):
            start_s = round(self._start_s + self._windows * HOP_S, 3)
            event = Window(
                stream=self._stream,
                start_s=start_s,
                end_s=min(round(start_s + WINDOW_S, 3), audio_end_s),
                effect=self._effects[label],
                scores=dict(zip(self._effects, row, strict=True)),
                level_db=round(level_db, 1),
                corrected=own_held_back,
            )
            events.append((self._windows, event))
            self._windows += 1
        return events


def round_significant(values: Floats, digits: int) -> Floats:
    """Values of zero or more, each rounded to so many significant digits: 0.012345 to three is 0.0123."""
    exponents = np.floor(np.log10(values + _NEARLY_ZERO))
    scales = 10.0 ** (digits - 1 - exponents)  # these bring the wanted digits before the point
    return np.rint(values * scales) / scales
