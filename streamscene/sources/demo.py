"""The synthesised programme that `streamscene demo` listens to."""

from streamscene.audio import synth
from streamscene.audio.pieces import Audio
from streamscene.features import SAMPLE_RATE_HZ
from streamscene.sources.base import BLOCK_S, Pieces, Source


class DemoSource(Source):
    finite = True
    patient = True

    def __init__(self, speed: float) -> None:
        """`speed` is in multiples of real time."""
        super().__init__()
        self._speed = speed

    def pieces(self) -> Pieces:
        blocks = synth.demo_programme().reshape(-1, int(BLOCK_S * SAMPLE_RATE_HZ))
        return self.paced((Audio(block, SAMPLE_RATE_HZ) for block in blocks), self._speed)
