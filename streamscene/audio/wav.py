"""What can be done with a WAV file without FFmpeg, which takes longer to probe a short one than the analysis takes."""

import os
import re
import wave
from collections.abc import Iterator
from datetime import datetime
from enum import Enum, auto
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from streamscene.audio.conform import MAX_RATE_HZ, MIN_RATE_HZ
from streamscene.audio.pieces import Audio, block_samples

HEAD_BYTES = 12  # "RIFF", the size of the rest in four bytes, and "WAVE"
_UNCOUNTED_BYTES = 8  # that size leaves out "RIFF" and itself
# Programs that write WAV to a pipe give it about the largest size, signed or unsigned, in 32 bits or in 64.
_PLACEHOLDER_SIZES = (range(0x7FFF0000, 0x80010000), range(0xFFFF0000, 2**32), range(2**62, 2**64))
_MAX_PADDING_BYTES = 4096
_LITTLE_ENDIAN_FORMS = (b"RIFF", b"RF64", b"BW64")
_CHUNK_NAME = re.compile(rb"[\w ]{4}")
_TAGS = (b"LIST", b"id3 ", b"ID3 ", b"ID3\2", b"ID3\3", b"ID3\4", b"APETAGEX")
_SLACK_BYTES = 16  # some programs miscount a header or a padding byte
_SAMPLE_BYTES = 2
_CHUNK_HEAD_BYTES = 8  # a name of four letters, and a size
_MAX_CHUNKS = 1000
_IN_DS64 = 0xFFFFFFFF  # as a size in RF64: the true one is in the ds64 chunk
_ORIGINATION = slice(320, 338)  # in a bext chunk (EBU Tech 3285): yyyy-mm-ddhh:mm:ss, with any separators
_DATE_AND_TIME = re.compile(rb"(\d{4}).(\d\d).(\d\d)(\d\d).(\d\d).(\d\d)")
_UNSET_YEAR = 1970  # recorders without a clock write this year, or 1858


class Fit(Enum):
    RIGHT = auto()
    STALE = auto()  # the header was never finished, and the samples go on to the file's end
    CUT_SHORT = auto()


class _Chunk(NamedTuple):
    name: bytes
    start: int  # of its content, in the file
    size_bytes: int


def is_wav(head: bytes) -> bool:
    """Whether a file that starts with these HEAD_BYTES is a WAV of any sort, RF64 included."""
    return head[8:] == b"WAVE"


def declared_bytes(head: bytes) -> int | None:
    """The size of the whole file by its header, if it is an ordinary WAV."""
    if not (head.startswith(b"RIFF") and is_wav(head)):
        return None
    return int.from_bytes(head[4:8], "little") + _UNCOUNTED_BYTES


def header_fit(file: BinaryIO, size_bytes: int) -> Fit:
    """How the samples that a WAV's header counts compare with those in the file. It rewinds the file."""
    try:
        for chunk in _chunks(file):
            if chunk.name == b"data":
                return _data_fit(file, chunk, size_bytes)
        return Fit.RIGHT
    finally:
        file.seek(0)


def _data_fit(file: BinaryIO, data: _Chunk, size_bytes: int) -> Fit:
    end = data.start + data.size_bytes
    rest_bytes = size_bytes - end
    if abs(rest_bytes) <= _SLACK_BYTES:
        return Fit.RIGHT
    if rest_bytes < 0:
        is_placeholder = any(data.size_bytes in sizes for sizes in _PLACEHOLDER_SIZES)
        return Fit.STALE if is_placeholder else Fit.CUT_SHORT
    file.seek(end)
    rest = file.read(_MAX_PADDING_BYTES + 1)
    if rest_bytes <= _MAX_PADDING_BYTES and not any(rest):
        return Fit.RIGHT
    padded = rest[data.size_bytes % 2 :]  # not every program pads an odd size
    return Fit.RIGHT if _is_metadata(rest, rest_bytes) or _is_metadata(padded, rest_bytes) else Fit.STALE


def _is_metadata(rest: bytes, rest_bytes: int) -> bool:
    """Whether what follows the counted samples is a chunk or a tag, and not more samples."""
    if rest.startswith(_TAGS) or (rest.startswith(b"TAG") and rest_bytes <= _MAX_PADDING_BYTES):
        return True
    return bool(_CHUNK_NAME.match(rest)) and int.from_bytes(rest[4:8], "little") <= rest_bytes


def broadcast_start(path: Path) -> datetime | None:
    """When a Broadcast WAV says that it was begun, in the recorder's local time. None for any other file."""
    try:
        if not path.is_file():  # a pipe can be read only once
            return None
        with path.open("rb") as file:
            for chunk in _chunks(file):
                if chunk.name == b"bext" and chunk.size_bytes >= _ORIGINATION.stop:
                    return _origination(file.read(_ORIGINATION.stop)[_ORIGINATION])
    except OSError:
        pass  # reading its audio will say why
    return None


def _origination(field: bytes) -> datetime | None:
    match = _DATE_AND_TIME.fullmatch(field)
    if match is None:
        return None
    year, month, day, hour, minute, second = map(int, match.groups())
    if year <= _UNSET_YEAR:
        return None
    try:
        return datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None


def _chunks(file: BinaryIO) -> Iterator[_Chunk]:
    """A WAV's chunks, as its headers give them. While each is yielded, the file stands at its content."""
    end = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(HEAD_BYTES)
    if not (is_wav(head) and head.startswith(_LITTLE_ENDIAN_FORMS)):
        return
    long_data_bytes = _IN_DS64
    for _ in range(_MAX_CHUNKS):
        head = file.read(_CHUNK_HEAD_BYTES)
        if len(head) < _CHUNK_HEAD_BYTES:
            return
        chunk = _Chunk(head[:4], file.tell(), int.from_bytes(head[4:], "little"))
        if chunk.name == b"ds64":
            long_data_bytes = int.from_bytes(file.read(16)[8:], "little")
        elif chunk.name == b"data" and chunk.size_bytes == _IN_DS64:
            chunk = chunk._replace(size_bytes=long_data_bytes)
        file.seek(chunk.start)
        yield chunk
        file.seek(min(chunk.start + chunk.size_bytes + chunk.size_bytes % 2, end))


def plain_blocks(file: BinaryIO, block_s: float) -> Iterator[Audio] | None:
    """The blocks of a 16-bit mono or stereo WAV, which needs no decoder. Any other file is rewound, and gives None."""
    try:
        reader = wave.open(file)  # noqa: SIM115 (the file is the caller's to close)
    except wave.Error, EOFError, RuntimeError:
        pass
    else:
        if _is_plain(reader):
            return _blocks(reader, block_s)
    file.seek(0)
    return None


def _is_plain(reader: wave.Wave_read) -> bool:
    return (
        MIN_RATE_HZ <= reader.getframerate() <= MAX_RATE_HZ
        and reader.getnchannels() <= 2
        and reader.getsampwidth() == _SAMPLE_BYTES
        and reader.getnframes() > 0
    )


def _blocks(reader: wave.Wave_read, block_s: float) -> Iterator[Audio]:
    sample_rate_hz = reader.getframerate()
    channels = reader.getnchannels()
    while True:
        data = reader.readframes(block_samples(block_s, sample_rate_hz, channels))
        whole_frames = len(data) // (_SAMPLE_BYTES * channels)
        if not whole_frames:
            return
        samples = np.frombuffer(data, np.int16, count=whole_frames * channels)
        yield Audio(samples.reshape(-1, channels), sample_rate_hz)
