"""All inputs' takes, end to end on one count of frames."""

import tempfile
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from streamscene.airings.evidence import Evidence, compared
from streamscene.airings.prints import FRAMES_PER_S, LAG_FRAMES, Ints, Words
from streamscene.airings.repeats.keeper import KEPT_WORDS, PEAK
from streamscene.airings.repeats.take import Take

_FRAME_BYTES = 2 * KEPT_WORDS * 8
_SPACING_FRAMES = 10 * FRAMES_PER_S  # between two runs, so that nothing seems to go on from one into the next
_EDGE_FRAMES = FRAMES_PER_S // 2


class Shelf:
    """Takes wait here, in a file without a name, since a month of them would not fit in memory."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._frames = 0
        self.takes: dict[str, list[_Shelved]] = {}

    def add(self, stream: str, takes: Sequence[Take]) -> None:
        self.takes[stream] = []
        for take in takes:
            self.takes[stream].append(_Shelved(take._replace(planes=b""), self._frames))
            self._file.write(take.planes)
            self._frames += len(take.planes) // _FRAME_BYTES

    @cached_property
    def planes(self) -> Words:
        """(frames, 4), once all are added. There must be some."""
        self._file.flush()
        return np.asarray(np.memmap(self._file, np.uint64, "r", shape=(self._frames, 2 * KEPT_WORDS)))

    def close(self) -> None:
        self._file.close()


class _Shelved(NamedTuple):
    take: Take
    row: int


class Run(NamedTuple):
    """A take's place: its first sample is at the frame `first`."""

    stream: str
    start_s: float
    end_s: float
    first: int
    end: int
    row: int  # of its first frame on the shelf

    def seconds(self, frame: int) -> float:
        return round(min(max(self.start_s + (frame - self.first) / FRAMES_PER_S, self.start_s), self.end_s), 3)


class Archive:
    """The order is that of the streams as given, whichever was finished first."""

    def __init__(self, shelf: Shelf, streams: Sequence[str]) -> None:
        self._shelf = shelf
        self.runs: list[Run] = []
        self.frames = 0
        frames = [np.zeros(0, np.uint32)]
        bins = [np.zeros(0, np.uint8)]
        for stream in streams:
            for take, row in shelf.takes[stream]:
                first = self.frames + LAG_FRAMES
                end = first + int((take.end_s - take.start_s) * FRAMES_PER_S)
                self.runs.append(Run(stream, take.start_s, take.end_s, first, end, row + LAG_FRAMES))
                peaks = np.frombuffer(take.peaks, PEAK)
                peaks = peaks[(peaks["frame"] >= LAG_FRAMES) & (peaks["frame"] < end - self.frames)]
                frames.append(peaks["frame"] + self.frames)
                bins.append(peaks["bin"])
                self.frames = end + _SPACING_FRAMES
        self.peak_frames: Ints = np.concatenate(frames)
        self.peak_bins: Ints = np.concatenate(bins)
        self._firsts = [run.first for run in self.runs]

    def run_at(self, frame: int) -> Run:
        return self.runs[max(bisect_right(self._firsts, frame) - 1, 0)]

    def is_at_edge(self, frame: int) -> bool:
        """Whether the recording begins or breaks off here."""
        run = self.run_at(frame)
        return frame - run.first < _EDGE_FRAMES or run.end - frame < _EDGE_FRAMES

    def compared(self, later: Run, earlier: Run, lag: int, start: int, end: int) -> Evidence:
        """These frames of one run against those `lag` before them, which must lie in the other."""
        own = self._planes(later, start, end)
        other = self._planes(earlier, start - lag, end - lag)
        return compared(own[:, :KEPT_WORDS], other[:, :KEPT_WORDS], own[:, KEPT_WORDS:] & other[:, KEPT_WORDS:])

    def bins_between(self, start: int, end: int) -> Ints:
        first, last = self.peak_frames.searchsorted(np.array([max(start, 0), max(end, 0)], self.peak_frames.dtype))
        return self.peak_bins[first:last]

    def _planes(self, run: Run, start: int, end: int) -> Words:
        return self._shelf.planes[start - run.first + run.row : end - run.first + run.row]
