"""The audio that travels beside a live stream's events, to the sink that saves clips."""

from typing import NamedTuple

from streamscene.features import Floats


class Sound(NamedTuple):
    """A stream's hops, passed on only when clips are to be saved."""

    stream: str
    start_s: float
    hops: Floats  # (n, 8000)
