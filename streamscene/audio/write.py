"""Encoding samples, and writing them to an audio file whole or not at all."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
import numpy as np

from streamscene.features import Floats
from streamscene.files import replacing

Write = Callable[[Floats], None]  # appends float samples, (n, channels) or mono (n,)


class Encoding(NamedTuple):
    """How audio is stored. What is None follows the samples, or is left to the codec."""

    container: str
    codec: str
    sample_rate_hz: int | None = None
    max_channels: int | None = None
    bits_per_s: int | None = None


ENCODINGS = {  # by a file's suffix; the lossy codecs take only some rates
    "flac": Encoding("flac", "flac"),
    "wav": Encoding("wav", "pcm_s16le"),
    "mp3": Encoding("mp3", "libmp3lame", sample_rate_hz=44_100, max_channels=2),
    "opus": Encoding("opus", "libopus", sample_rate_hz=48_000, max_channels=2),
}


@contextmanager
def encoder(file: BinaryIO, encoding: Encoding, sample_rate_hz: int, channels: int) -> Iterator[Write]:
    """A function that encodes samples of this rate and channel count into an open file."""
    with av.open(file, "w", encoding.container) as container:
        track = container.add_stream(encoding.codec, encoding.sample_rate_hz or sample_rate_hz)
        assert isinstance(track, av.AudioStream)
        stored_channels = min(channels, encoding.max_channels or channels)
        track.layout = f"{stored_channels}c"
        if encoding.bits_per_s:
            track.bit_rate = encoding.bits_per_s

        def write(samples: Floats) -> None:
            interleaved = np.ascontiguousarray(samples, np.float32).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(interleaved, format="flt", layout=f"{channels}c")
            frame.sample_rate = sample_rate_hz
            container.mux(track.encode(frame))

        yield write
        container.mux(track.encode(None))


@contextmanager
def audio_writer(path: Path, sample_rate_hz: int, channels: int) -> Iterator[Write]:
    """A function that appends samples to a new file. Its suffix picks the format."""
    encoding = ENCODINGS[path.suffix.removeprefix(".")]
    with replacing(path) as part, part.open("wb") as file, encoder(file, encoding, sample_rate_hz, channels) as write:
        yield write
