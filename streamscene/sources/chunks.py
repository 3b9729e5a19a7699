"""Decoding audio that arrives as chunks of bytes, from the web or from a pipe."""

from collections.abc import Iterator

import av

from streamscene.audio.decode import decode_stream
from streamscene.audio.read import SEALED
from streamscene.errors import InputError
from streamscene.net import http
from streamscene.sources.base import BLOCK_S, QUICK_START, Pieces, Source
from streamscene.sources.failures import reason_for

_OPTIONS = SEALED | QUICK_START | {"probesize": "65536"}


def decode_chunks(chunks: Iterator[bytes], source: Source, raw: str | None, *, endless: bool = False) -> Pieces:
    """The audio in the chunks, until they end or the source is abandoned.

    `raw` is RATE[:CHANNELS] for bare 16-bit samples. An empty chunk means that there is nothing yet.
    With `endless`, the length in a WAV header is not believed: a recorder that writes to a pipe can only guess it.
    """
    file = _ChunkFile(chunks, source)
    if raw:
        sample_rate_hz, _, channels = raw.partition(":")
        format_name = "s16le"
        options = _OPTIONS | {"sample_rate": sample_rate_hz, "ch_layout": f"{channels or 1}c"}
    else:
        format_name = None
        options = _OPTIONS | {"ignore_length": "1"} if endless else _OPTIONS
    try:
        yield from decode_stream(file, options, BLOCK_S, source.tap, format_name, source.track)
    except av.FFmpegError as error:
        raise InputError(file.failure or reason_for(error)) from None
    if file.failure:
        raise InputError(file.failure)


class _ChunkFile:
    """Chunks as a file that PyAV can read. A failure looks like the end, and is kept for afterwards."""

    def __init__(self, chunks: Iterator[bytes], source: Source) -> None:
        self._chunks = chunks
        self._source = source
        self._unread = b""
        self.failure: str | None = None

    def read(self, size: int) -> bytes:
        try:
            while not self._unread and not self._source.abandoned:
                self._unread = next(self._chunks)
        except StopIteration:
            pass
        except InputError as error:
            self.failure = str(error)
        except http.NETWORK_ERRORS as error:
            self.failure = http.reason_for(error)
        data = self._unread[:size]
        self._unread = self._unread[size:]
        return data
