"""Encoding samples, and writing them to an audio file whole or not at all."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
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
    sample_format: str | None = None
    tags: Mapping[str, str] | None = None


ENCODINGS = {  # by a file's suffix; the lossy codecs take only some rates
    "flac": Encoding("flac", "flac"),
    "wav": Encoding("wav", "pcm_s16le"),
    "mp3": Encoding("mp3", "libmp3lame", sample_rate_hz=44_100, max_channels=2),
    "opus": Encoding("opus", "libopus", sample_rate_hz=48_000, max_channels=2),
}


_CONTAINER_OPTIONS = {
    "wav": {"rf64": "auto"},  # past 4 GB
    "matroska": {"flush_packets": "1"},  # so that it can be played while it grows
}
_LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "quad", 5: "5.0(side)", 6: "5.1(side)", 7: "6.1", 8: "7.1"}  # FLAC's
_LAME_PUSH_S = 5  # more than it holds back at any rate
_SURROUND_CHANNELS = (6, 8)  # FFmpeg knows how to mix these down; any other count is an array of microphones


@contextmanager
def encoder(file: BinaryIO, encoding: Encoding, sample_rate_hz: int, channels: int) -> Iterator[Write]:
    """A function that encodes samples of this rate and channel count into an open file."""
    options = dict(_CONTAINER_OPTIONS.get(encoding.container, {}))
    stored_channels = min(channels, encoding.max_channels or channels)
    is_averaged = stored_channels < channels and channels not in _SURROUND_CHANNELS
    if is_averaged:
        stored_channels = 1
    with av.open(file, "w", encoding.container, container_options=options) as container:
        container.metadata.update(encoding.tags or {})
        track = container.add_stream(encoding.codec, encoding.sample_rate_hz or sample_rate_hz)
        assert isinstance(track, av.AudioStream)
        track.codec_context.layout = _layout(stored_channels)
        if encoding.bits_per_s:
            track.codec_context.bit_rate = encoding.bits_per_s
        if encoding.sample_format:
            track.codec_context.format = encoding.sample_format

        written = 0

        def encode(samples: Floats) -> list[av.Packet[av.AudioStream]]:
            nonlocal written
            if is_averaged:
                samples = samples.mean(axis=1)
            frame = _frame(samples, sample_rate_hz)
            frame.pts = written
            frame.time_base = Fraction(1, sample_rate_hz)
            written += len(samples)
            return track.encode(frame)

        def write(samples: Floats) -> None:
            container.mux(encode(samples))

        yield write
        if encoding.codec != "libmp3lame":
            container.mux(track.encode(None))
            return
        # LAME holds back more than FFmpeg's buffer for a flush takes, so silence pushes the end out instead.
        end_s = written / sample_rate_hz
        for packet in encode(np.zeros((_LAME_PUSH_S * sample_rate_hz, channels), np.float32)):
            if (packet.pts or 0) * float(packet.time_base or 0) < end_s:
                container.mux(packet)


def _layout(channels: int) -> str:
    return _LAYOUTS.get(channels, f"{channels} channels")


def _frame(samples: Floats, sample_rate_hz: int) -> av.AudioFrame:
    channels = samples.shape[1] if samples.ndim == 2 else 1
    interleaved = np.ascontiguousarray(samples, np.float32).reshape(1, -1)
    frame = av.AudioFrame.from_ndarray(interleaved, format="flt", layout=_layout(channels))
    frame.sample_rate = sample_rate_hz
    return frame


def resampled(samples: Floats, from_hz: int, to_hz: int) -> Floats:
    """Samples (n, channels) at another rate, and as long as before."""
    channels = samples.shape[1]
    result = np.zeros((round(len(samples) * to_hz / from_hz), channels), np.float32)
    resampler = av.AudioResampler("flt", _layout(channels), to_hz)
    done = 0
    for frame in [*resampler.resample(_frame(samples, from_hz)), *resampler.resample(None)]:
        block = frame.to_ndarray().reshape(-1, channels)[: len(result) - done]
        result[done : done + len(block)] = block
        done += len(block)
    return result


@contextmanager
def audio_writer(path: Path, sample_rate_hz: int, channels: int, encoding: Encoding | None = None) -> Iterator[Write]:
    """A function that appends samples to a new file. Without an encoding, its suffix picks one."""
    encoding = encoding or ENCODINGS[path.suffix.removeprefix(".")]
    with replacing(path) as part, part.open("wb") as file, encoder(file, encoding, sample_rate_hz, channels) as write:
        yield write
