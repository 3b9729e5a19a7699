"""Writing samples to an audio file, whole or not at all."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from streamscene.features import Floats
from streamscene.files import replacing

CODECS = {"flac": "flac", "wav": "pcm_s16le", "mp3": "libmp3lame", "opus": "libopus"}
_LOSSY_RATES_HZ = {"mp3": 44_100, "opus": 48_000}


@contextmanager
def audio_writer(path: Path, sample_rate_hz: int, channels: int) -> Iterator[Callable[[Floats], None]]:
    """A function that appends float samples (n, channels) to the file. Its suffix picks the format."""
    kind, layout = path.suffix[1:], f"{channels}c"
    with replacing(path) as part, part.open("wb") as file, av.open(file, "w", kind) as container:
        track = container.add_stream(CODECS[kind], _LOSSY_RATES_HZ.get(kind, sample_rate_hz))
        assert isinstance(track, av.AudioStream)
        track.layout = f"{min(channels, 2)}c" if kind in _LOSSY_RATES_HZ else layout

        def write(samples: Floats) -> None:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples, np.float32).reshape(1, -1), "flt", layout)
            frame.sample_rate = sample_rate_hz
            container.mux(track.encode(frame))

        yield write
        container.mux(track.encode(None))
