"""The original channels through FFmpeg's ebur128 filter, which weighs them as ITU-R BS.1770 says."""

import math
from typing import NamedTuple

import av
import numpy as np
from av.filter import Graph

from streamscene.features import Floats

STEPS_PER_S = 10
# The filter's own true peak is that of all it has heard. This is how it gets it, but for each step.
_OVERSAMPLING = "192000:internal_sample_fmt=fltp:out_sample_fmt=flt"


class Step(NamedTuple):
    """A tenth of a second. Less than that, where the audio breaks off, has only its peak."""

    momentary_lufs: float  # of the 0.4 s that end with it
    short_term_lufs: float  # of the 3 s
    peak: float  # between samples too; full scale is 1


class R128Filter:
    """For audio of one format."""

    def __init__(self, sample_rate_hz: int, channels: int, layout: str) -> None:
        """Without a layout, the channels stand where FFmpeg would guess."""
        self.step_s = sample_rate_hz // STEPS_PER_S / sample_rate_hz
        self._sample_rate_hz = sample_rate_hz
        self._layout = layout or _usual_layout(channels)
        self._graph = Graph()
        self._graph.threads = 1
        self._graph.link_nodes(
            self._graph.add_abuffer(sample_rate=sample_rate_hz, format="flt", layout=self._layout),
            self._graph.add("ebur128", "metadata=1"),
            self._graph.add("aresample", _OVERSAMPLING),
            self._graph.add("abuffersink"),
        ).configure()

    def push(self, samples: Floats) -> list[Step]:
        """The steps that samples (channels, n) complete."""
        frame = av.AudioFrame.from_ndarray(np.stack(list(samples), axis=1).reshape(1, -1), "flt", self._layout)
        frame.sample_rate = self._sample_rate_hz
        return self._steps(frame)

    def finish(self) -> list[Step]:
        return self._steps(None)

    def _steps(self, frame: av.AudioFrame | None) -> list[Step]:
        self._graph.push(frame)
        steps: list[Step] = []
        while True:
            try:
                step = self._graph.pull()
            except BlockingIOError, EOFError:
                return steps
            tags, oversampled = step.metadata, step.to_ndarray()
            momentary, short_term = (float(tags.get(f"lavfi.r128.{key}", -math.inf)) for key in "MS")
            steps.append(Step(momentary, short_term, peak=float(max(oversampled.max(), -oversampled.min()))))


def _usual_layout(channels: int) -> str:
    try:
        return av.AudioLayout(f"{channels}c").name
    except ValueError:  # no set of loudspeakers has that many
        return f"{channels} channels"
