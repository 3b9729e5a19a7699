"""Audio and video files."""

import os
from collections.abc import Callable, Iterator
from io import BufferedReader
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from streamscene.audio import wav
from streamscene.audio.conform import Conformer
from streamscene.audio.decode import Tap, audio_track, decode
from streamscene.audio.pieces import Audio, Piece, length_s
from streamscene.errors import InputError
from streamscene.features import SAMPLE_RATE_HZ, Floats

# Content decides the format, so without this a "recording" could be a playlist that opens other files or hosts.
SEALED = {"protocol_whitelist": "none"}
_FORMATS_WITH_EXACT_LENGTH = ("flac", "mov", "matroska", "aiff", "caf", "wv")
_LENGTH_SLACK_S = 0.5  # a header's length may count the encoder's padding
_BUFFER_BYTES = 65_536

# For speed: one packet is enough to probe a WAV, and large packets are quicker to decode.
_SHORT_PROBE = {"max_probe_packets": "1", "probesize": "32"}
_LARGE_PACKETS = {"max_size": str(_BUFFER_BYTES)}
_LARGE_FILE_BYTES = 2**21
_LONG_BLOCK_S = 1.0  # shorter blocks are asked for to play a file, and a large packet would overrun them


def read_file(
    path: Path, block_s: float = 64.0, progress: Callable[[int], None] | None = None, tap: Tap | None = None
) -> Iterator[Piece]:
    """All the audio that a file holds. If some is missing, the InputError comes after what there is.

    `progress` is told how many more bytes have been read.
    """
    told_bytes = 0
    try:
        with path.open("rb") as file:
            for piece in _pieces(file, block_s, tap):
                yield piece
                if progress and file.seekable():
                    read_bytes = file.tell()
                    progress(read_bytes - told_bytes)
                    told_bytes = read_bytes
    except OSError as error:
        raise InputError(f"{error.strerror}; check the path".lower()) from None


def mono_blocks(path: Path) -> Iterator[Floats]:
    """A file as the analysis hears it, 16 kHz mono, with silence for what was lost. Its errors name the file."""
    conformer = Conformer(SAMPLE_RATE_HZ)
    try:
        for piece in read_file(path):
            if isinstance(piece, Audio):
                yield conformer.push(piece.samples, piece.sample_rate_hz).reshape(-1)
            elif lost_s := length_s(piece):
                yield np.zeros(round(lost_s * SAMPLE_RATE_HZ), np.float32)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    yield conformer.finish()


def _pieces(file: BufferedReader, block_s: float, tap: Tap | None) -> Iterator[Piece]:
    """Read a whole, plain WAV directly, and anything else through FFmpeg."""
    head = file.peek(wav.HEAD_BYTES)[: wav.HEAD_BYTES]
    if not head:
        raise InputError("the file is empty; record or copy it again")
    size_bytes = os.fstat(file.fileno()).st_size
    is_whole_wav = file.seekable() and wav.declared_bytes(head) == size_bytes
    if is_whole_wav and tap is None:  # only FFmpeg has packets to hand to a tap
        blocks = wav.plain_blocks(file, block_s)
        if blocks is not None:
            return blocks
    cut_short = file.seekable() and wav.is_cut_short(head, size_bytes)
    container = _open(file, _options(head, size_bytes, block_s))
    return _decoded(container, block_s, tap, cut_short=cut_short)


def _options(head: bytes, size_bytes: int, block_s: float) -> dict[str, str]:
    if not wav.is_wav(head):
        return SEALED
    if block_s > _LONG_BLOCK_S and size_bytes > _LARGE_FILE_BYTES:
        return SEALED | _SHORT_PROBE | _LARGE_PACKETS
    return SEALED | _SHORT_PROBE


def _open(file: BufferedReader, options: dict[str, str]) -> InputContainer:
    try:
        return av.open(file, "r", options=options, buffer_size=_BUFFER_BYTES)
    except (av.FFmpegError, OSError):
        raise InputError("not audio or video, or cut off before its audio; check that it plays") from None


def _decoded(container: InputContainer, block_s: float, tap: Tap | None, *, cut_short: bool) -> Iterator[Piece]:
    """The container's audio, and then an error if there should have been more. It closes the container."""
    read_s = 0.0
    with container:
        promised_s = _promised_s(container)
        try:
            for piece in decode(container, block_s, tap):
                read_s += length_s(piece)
                yield piece
        except (av.FFmpegError, OSError):
            raise InputError(f"damaged or truncated after {read_s:.1f} s; copy it again for the rest") from None
    if not read_s:
        raise InputError("it holds no samples; record or copy it again")
    if cut_short or read_s < promised_s - _LENGTH_SLACK_S:
        raise InputError(f"truncated: it ends after {read_s:.1f} s, before its header says; copy it again")


def _promised_s(container: InputContainer) -> float:
    """The audio's length by the file's header, or 0 where FFmpeg would only be guessing."""
    track = audio_track(container)
    format_name = container.format.name
    has_frame_count = format_name == "mp3" and bool(track.start_time)  # one header gives both count and start
    if not (format_name.startswith(_FORMATS_WITH_EXACT_LENGTH) or has_frame_count):
        return 0.0
    if track.duration and track.time_base:
        return float(track.duration * track.time_base)
    if len(container.streams) == 1 and container.duration:
        return container.duration / av.time_base
    return 0.0
