"""What hears a stream's hops beside the model."""

from collections.abc import Callable, Sequence
from typing import Protocol

from streamscene.events import StreamEvent
from streamscene.features import Floats


class RunListener(Protocol):
    """It hears one run of unbroken audio."""

    def push(self, hops: Floats) -> Sequence[tuple[int, StreamEvent]]:
        """The events that the hops (n, 8000) settle, each with the number of its hop in the run."""

    def finish(self, tail: Floats, end_s: float) -> Sequence[StreamEvent]:
        """The run ends, after these samples."""


Listener = Callable[[str, float], RunListener]  # is called for each run, with its stream and its start
