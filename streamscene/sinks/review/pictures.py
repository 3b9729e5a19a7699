"""Small spectrograms, as PNG."""

from pathlib import Path

import av
import numpy as np

from streamscene.audio.read import mono_blocks
from streamscene.corrections.sketch import SHADES, Sketch, shaded
from streamscene.features import HOP_SAMPLES, mel_filters, spectra

_WIDTH = 160  # pixels, at most
_LEAST_POWER = 1e-12
_COLOURS = np.array([(12, 14, 36), (72, 24, 106), (178, 54, 98), (246, 138, 44), (252, 246, 176)])  # quiet to loud


def sketch_png(sketch: Sketch) -> bytes:
    places = np.linspace(0, SHADES - 1, len(_COLOURS))
    channels = [np.interp(sketch.T[::-1], places, channel) for channel in _COLOURS.T]
    frame = av.VideoFrame.from_ndarray(np.stack(channels, axis=-1).astype(np.uint8, order="C"), format="rgb24")
    codec = av.CodecContext.create("png", "w")
    assert isinstance(codec, av.VideoCodecContext)
    codec.width, codec.height, codec.pix_fmt = frame.width, frame.height, "rgb24"
    return b"".join(map(bytes, [*codec.encode(frame), *codec.encode(None)]))


def clip_png(path: Path) -> bytes:
    samples = np.concatenate(list(mono_blocks(path)))
    hops = np.pad(samples, (0, -len(samples) % HOP_SAMPLES)).reshape(-1, HOP_SAMPLES)
    power = np.concatenate(list(np.square(spectra(hops)))) @ mel_filters()
    columns = np.array([part.mean(axis=0) for part in np.array_split(power, min(_WIDTH, len(power)))])
    return sketch_png(shaded(10 * np.log10(columns + _LEAST_POWER)))
