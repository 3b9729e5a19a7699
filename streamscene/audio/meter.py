"""What is read off the original channels before they are mixed, hop by hop: symptoms of faults, and loudness."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamscene.audio.channels import Blocks
from streamscene.audio.r128 import R128Filter, Step
from streamscene.audio.symptoms import NO_FINDINGS, Findings, examine
from streamscene.features import HOP_S


class Reading(NamedTuple):
    """It travels beside its hop."""

    findings: Findings = NO_FINDINGS
    steps: Sequence[Step] = ()  # if loudness is measured


NO_READING = Reading()


class Meter:
    """A `Conformer` shows it the blocks that it converts. Whoever takes its hops then asks for their readings."""

    def __init__(self, loudness: bool = False) -> None:
        self._measures_loudness = loudness
        self._filter: R128Filter | None = None  # for the present format
        self._heard_s = 0.0
        self._hops = 0  # whose readings have been taken
        self._filtered_s = 0.0
        # Both wait with the time of their middle.
        self._findings: deque[tuple[float, Findings]] = deque()
        self._steps: deque[tuple[float, Step]] = deque()

    def hear(self, blocks: Blocks, opposed: NDArray[np.bool], sample_rate_hz: int, layout: str) -> None:
        count, channels, length = blocks.samples.shape
        if self._measures_loudness:
            if self._filter is None:
                self._filter = R128Filter(sample_rate_hz, channels, layout)
                self._filtered_s = self._heard_s
            for block in blocks.samples:
                self._keep(self._filter.push(block), self._filter.step_s)
        block_s = length / sample_rate_hz
        for n, findings in enumerate(examine(blocks, opposed, sample_rate_hz)):
            if findings != NO_FINDINGS:
                self._findings.append((self._heard_s + (n + 0.5) * block_s, findings))
        self._heard_s += count * block_s

    def end_format(self) -> None:
        """The next blocks may have another rate, or other channels."""
        if self._filter:
            self._keep(self._filter.finish(), self._filter.step_s)
            self._filter = None

    def readings(self, hops: int) -> list[Reading]:
        """Those of the next hops."""
        first = self._hops
        self._hops += hops
        if not self._findings and not self._steps:
            return [NO_READING] * hops
        return [self._reading(until_s=(hop + 1) * HOP_S) for hop in range(first, self._hops)]

    def rest(self) -> Reading:
        """All that follows the last hop, once the conformer has finished. The meter is then as new."""
        reading = self._reading(until_s=math.inf)
        self._heard_s = 0.0
        self._hops = 0
        return reading

    def _keep(self, steps: Sequence[Step], step_s: float) -> None:
        for step in steps:
            self._steps.append((self._filtered_s + step_s / 2, step))
            self._filtered_s += step_s

    def _reading(self, until_s: float) -> Reading:
        findings = NO_FINDINGS
        while self._findings and self._findings[0][0] < until_s:
            _, findings = self._findings.popleft()
        steps = []
        while self._steps and self._steps[0][0] < until_s:
            steps.append(self._steps.popleft()[1])
        return Reading(findings, steps)
