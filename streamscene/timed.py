"""What the live pipeline hands to the history and the sinks."""

from typing import NamedTuple

from streamscene.features import Floats


class Sound(NamedTuple):
    """A stream's hops, passed on only when clips are to be saved."""

    stream: str
    start_s: float
    hops: Floats
