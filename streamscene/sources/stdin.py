"""Audio that is piped to standard input."""

import os
from collections.abc import Iterator

from streamscene.errors import HopelessInputError, InputError
from streamscene.sources.base import Pieces, Source
from streamscene.sources.chunks import decode_chunks
from streamscene.sources.failures import NOT_AUDIO

_STDIN_DESCRIPTOR = 0
_CHUNK_BYTES = 65_536  # what a pipe holds
_UNKNOWN_FORMAT = "standard input is not audio in a known format; for bare 16-bit samples add --raw RATE[:CHANNELS]"


class StandardInput(Source):
    finite = True
    patient = True

    def __init__(self, raw: str | None) -> None:
        super().__init__()
        self._raw = raw

    def interrupt(self) -> None:
        """There is no other connection to try: a pipe that has stalled is waited for."""

    def pieces(self) -> Pieces:
        try:
            yield from decode_chunks(_chunks(), self, self._raw, endless=True)
        except InputError as error:
            reason = _UNKNOWN_FORMAT if str(error) == NOT_AUDIO else str(error)
            raise HopelessInputError(reason) from None


def _chunks() -> Iterator[bytes]:
    while chunk := os.read(_STDIN_DESCRIPTOR, _CHUNK_BYTES):
        yield chunk
