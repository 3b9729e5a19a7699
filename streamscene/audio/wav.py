"""What can be done with a WAV file without FFmpeg, which takes longer to probe a short one than the analysis takes."""

import wave
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from streamscene.audio.conform import RATES_HZ
from streamscene.audio.pieces import Audio

HEAD_BYTES = 12  # "RIFF", the size of the rest in four bytes, and "WAVE"
_UNCOUNTED_BYTES = 8  # that size leaves out "RIFF" and itself
_UNFINISHED_BYTES = 0x7FFF0000  # programs that write WAV to a pipe put this or more in its header
_SLACK_BYTES = 16  # some programs miscount a header or a padding byte
_SAMPLE_BYTES = 2


def is_wav(head: bytes) -> bool:
    """Whether a file that starts with these HEAD_BYTES is a WAV of any sort, RF64 included."""
    return head[8:] == b"WAVE"


def declared_bytes(head: bytes) -> int | None:
    """The size of the whole file by its header, if it is an ordinary WAV."""
    if not (head.startswith(b"RIFF") and is_wav(head)):
        return None
    return int.from_bytes(head[4:8], "little") + _UNCOUNTED_BYTES


def is_cut_short(head: bytes, size_bytes: int) -> bool:
    declared = declared_bytes(head)
    return declared is not None and size_bytes + _SLACK_BYTES < declared < _UNFINISHED_BYTES


def plain_blocks(file: BinaryIO, block_s: float) -> Iterator[Audio] | None:
    """The blocks of a 16-bit mono or stereo WAV, which needs no decoder. Any other file is rewound, and gives None."""
    try:
        reader = wave.open(file)  # noqa: SIM115 (the file is the caller's to close)
    except (wave.Error, EOFError, RuntimeError):
        pass
    else:
        if _is_plain(reader):
            return _blocks(reader, block_s)
    file.seek(0)
    return None


def _is_plain(reader: wave.Wave_read) -> bool:
    lowest_hz, highest_hz = RATES_HZ
    return (
        lowest_hz <= reader.getframerate() <= highest_hz
        and reader.getnchannels() <= 2
        and reader.getsampwidth() == _SAMPLE_BYTES
        and reader.getnframes() > 0
    )


def _blocks(reader: wave.Wave_read, block_s: float) -> Iterator[Audio]:
    sample_rate_hz = reader.getframerate()
    channels = reader.getnchannels()
    while True:
        data = reader.readframes(int(block_s * sample_rate_hz))
        whole_frames = len(data) // (_SAMPLE_BYTES * channels)
        if not whole_frames:
            return
        samples = np.frombuffer(data, np.int16, count=whole_frames * channels)
        yield Audio(samples.reshape(-1, channels), sample_rate_hz)
