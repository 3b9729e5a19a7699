"""Making takes."""

import numpy as np

from streamscene.airings.landmarks import ranks_within
from streamscene.airings.prints import FRAMES_PER_HOP, Fingerprinter, Peaks, Prints, joined_peaks
from streamscene.airings.repeats.take import Take
from streamscene.events import StreamEvent
from streamscene.features import Floats

KEPT_WORDS = 2  # of each frame's four: up to 2.1 kHz
_PEAKS_PER_HOP = 12
PEAK = np.dtype([("frame", "<u4"), ("bin", "u1")])


class TakeKeeper:
    """A `RunListener` that adds its run to a list."""

    def __init__(self, takes: list[Take], start_s: float) -> None:
        self._takes = takes
        self._start_s = start_s
        self._fingerprinter = Fingerprinter()
        self._planes: list[bytes] = []
        self._peaks: list[Peaks] = []

    def push(self, hops: Floats) -> list[tuple[int, StreamEvent]]:
        self._keep(self._fingerprinter.push(hops))
        return []

    def finish(self, tail: Floats, end_s: float) -> list[StreamEvent]:
        self._keep(self._fingerprinter.finish(tail))
        peaks = joined_peaks(self._peaks)
        rows = np.empty(len(peaks.frames), PEAK)
        rows["frame"] = peaks.frames
        rows["bin"] = peaks.bins
        self._takes.append(Take(self._start_s, end_s, b"".join(self._planes), rows.tobytes()))
        return []

    def _keep(self, prints: Prints) -> None:
        self._planes.append(np.hstack([prints.bits[:, :KEPT_WORDS], prints.clear[:, :KEPT_WORDS]]).tobytes())
        hops = prints.peaks.frames // FRAMES_PER_HOP
        ranks = ranks_within(hops, np.lexsort((-prints.peaks.heights, hops)))
        self._peaks.append(prints.peaks.at(ranks < _PEAKS_PER_HOP))
