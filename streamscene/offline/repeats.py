"""Repeats over many files' results."""

from collections.abc import Sequence

from streamscene.airings.repeats.archive import Shelf
from streamscene.airings.repeats.events import repeats
from streamscene.offline.results import Result, stream_name


class RepeatSearch:
    """Give it each result as it comes, and then all of them together."""

    def __init__(self) -> None:
        self._shelf = Shelf()

    def take(self, result: Result) -> None:
        """The result's takes move out of memory."""
        self._shelf.add(stream_name(result.stream), result.takes)
        result.takes = []

    def finish(self, results: Sequence[Result]) -> None:
        """Add to each result's events."""
        streams = [stream_name(result.stream) for result in results]
        try:
            found = repeats(self._shelf, streams)
        finally:
            self._shelf.close()
        for stream, result in zip(streams, results, strict=True):
            result.events += found[stream]
