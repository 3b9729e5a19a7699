"""Audio and video files."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from streamscene.conform import Conformer
from streamscene.errors import InputError
from streamscene.features import SAMPLE_RATE_HZ, Floats
from streamscene.sources.decode import Audio, Piece, Tap, audio_track, decode, length_s

# Content decides the format, so without this a "recording" could be a playlist that opens other files or hosts.
SEALED = {"protocol_whitelist": "none"}
_EXACT_LENGTH = ("flac", "mov", "matroska", "aiff", "caf", "wv")
_UNFINISHED_SIZE = 0x7FFF0000  # programs that write WAV to a pipe put this or more in its header


@contextmanager
def open_file(path: Path, large_packets: bool) -> Iterator[tuple[InputContainer, BinaryIO]]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"{error.strerror}; check the path".lower()) from None
    with file:
        head = file.peek(12)[:12]
        if not head:
            raise InputError("the file is empty; record or copy it again")
        # For WAV, one packet is enough to probe, and large ones are quicker to decode.
        wav = {"max_probe_packets": "1", "probesize": "32"} if head[8:] == b"WAVE" else {}
        wav |= {"max_size": "262144"} if wav and large_packets else {}
        try:
            container = av.open(file, "r", options=SEALED | wav, buffer_size=65536)
        except (av.FFmpegError, OSError):
            raise InputError("not audio or video, or cut off before its audio; check that it plays") from None
        with container:
            yield container, file


def _promised_s(container: InputContainer) -> float:
    """The audio's length by the file's header, or 0 where FFmpeg would only be guessing."""
    track, name = audio_track(container), container.format.name
    if name.startswith(_EXACT_LENGTH) or (name == "mp3" and track.start_time):  # that MP3 has a frame count
        if track.duration and track.time_base:
            return float(track.duration * track.time_base)
        if len(container.streams) == 1:
            return (container.duration or 0) / av.time_base
    return 0.0


def _is_cut_wav(path: Path) -> bool:
    with path.open("rb") as file:
        head, size = file.read(12), os.fstat(file.fileno()).st_size
    return head[:4] + head[8:] == b"RIFFWAVE" and size + 8 < int.from_bytes(head[4:8], "little") < _UNFINISHED_SIZE


def read_file(
    path: Path,
    block_s: float = 16.0,
    progress: Callable[[int], None] | None = None,
    tap: Tap | None = None,
) -> Iterator[Piece]:
    """All the audio that a file holds. If some is missing, the InputError comes after what there is.

    `progress` is told how many more bytes have been read.
    """
    seconds, told = 0.0, 0
    with open_file(path, large_packets=block_s > 1) as (container, file):
        promised_s = _promised_s(container)
        try:
            for piece in decode(container, block_s, tap):
                seconds += length_s(piece)
                yield piece
                if progress:
                    progress(-told + (told := file.tell()))
        except (av.FFmpegError, OSError):
            raise InputError(f"damaged or truncated after {seconds:.1f} s; copy it again for the rest") from None
    if not seconds:
        raise InputError("it holds no samples; record or copy it again")
    if seconds < promised_s - 0.5 or (path.is_file() and _is_cut_wav(path)):
        raise InputError(
            f"truncated: it ends after {seconds:.1f} s, before its header says; copy it again for the rest"
        )


def mono_blocks(path: Path) -> Iterator[Floats]:
    """A file as the analysis hears it, 16 kHz mono, with silence for what was lost. Its errors name the file."""
    conformer = Conformer(SAMPLE_RATE_HZ)
    try:
        for piece in read_file(path):
            if isinstance(piece, Audio):
                yield conformer.push(*piece).reshape(-1)
            elif lost_s := length_s(piece):
                yield np.zeros(round(lost_s * SAMPLE_RATE_HZ), np.float32)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    yield conformer.finish()
