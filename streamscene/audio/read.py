"""Audio and video files."""

import os
import wave
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from streamscene.audio.conform import RATES_HZ, Conformer
from streamscene.audio.decode import Tap, audio_track, decode
from streamscene.audio.pieces import Audio, Piece, length_s
from streamscene.errors import InputError
from streamscene.features import SAMPLE_RATE_HZ, Floats

# Content decides the format, so without this a "recording" could be a playlist that opens other files or hosts.
SEALED = {"protocol_whitelist": "none"}
_EXACT_LENGTH = ("flac", "mov", "matroska", "aiff", "caf", "wv")
_UNFINISHED_SIZE = 0x7FFF0000  # programs that write WAV to a pipe put this or more in its header


def _promised_s(container: InputContainer) -> float:
    """The audio's length by the file's header, or 0 where FFmpeg would only be guessing."""
    track, name = audio_track(container), container.format.name
    if name.startswith(_EXACT_LENGTH) or (name == "mp3" and track.start_time):  # that MP3 has a frame count
        if track.duration and track.time_base:
            return float(track.duration * track.time_base)
        if len(container.streams) == 1:
            return (container.duration or 0) / av.time_base
    return 0.0


def _plain_wav(file: BinaryIO) -> wave.Wave_read | None:
    """A 16-bit WAV needs no decoder, and FFmpeg takes longer to probe a short one than the analysis takes."""
    with suppress(wave.Error, EOFError, RuntimeError):
        wav = wave.open(file)  # noqa: SIM115
        usual = RATES_HZ[0] <= wav.getframerate() <= RATES_HZ[1] and wav.getnchannels() <= 2
        if usual and wav.getsampwidth() == 2 and wav.getnframes():
            return wav
    file.seek(0)
    return None


def _pieces(file: BufferedReader, block_s: float, tap: Tap | None) -> Iterator[Piece]:
    head, seconds = file.peek(12)[:12], 0.0
    if not head:
        raise InputError("the file is empty; record or copy it again")
    riff = int.from_bytes(head[4:8], "little") + 8 if head[:4] + head[8:] == b"RIFFWAVE" and file.seekable() else 0
    size = os.fstat(file.fileno()).st_size
    if riff and riff == size and not tap and (wav := _plain_wav(file)):
        rate, channels = wav.getframerate(), wav.getnchannels()
        while len(data := wav.readframes(int(block_s * rate))) >= 2 * channels:
            yield Audio(
                np.frombuffer(data, np.int16, len(data) // (2 * channels) * channels).reshape(-1, channels), rate
            )
        return
    # For WAV, one packet is enough to probe, and large ones are quicker to decode.
    options = {"max_probe_packets": "1", "probesize": "32"} if head[8:] == b"WAVE" else {}
    options |= {"max_size": "65536"} if options and block_s > 1 and size > 2**21 else {}
    try:
        container = av.open(file, "r", options=SEALED | options, buffer_size=65536)
    except (av.FFmpegError, OSError):
        raise InputError("not audio or video, or cut off before its audio; check that it plays") from None
    with container:
        promised_s = _promised_s(container)
        try:
            for piece in decode(container, block_s, tap):
                seconds += length_s(piece)
                yield piece
        except (av.FFmpegError, OSError):
            raise InputError(f"damaged or truncated after {seconds:.1f} s; copy it again for the rest") from None
    if not seconds:
        raise InputError("it holds no samples; record or copy it again")
    if seconds < promised_s - 0.5 or size + 16 < riff < _UNFINISHED_SIZE:
        raise InputError(f"truncated: it ends after {seconds:.1f} s, before its header says; copy it again")


def read_file(
    path: Path, block_s: float = 64.0, progress: Callable[[int], None] | None = None, tap: Tap | None = None
) -> Iterator[Piece]:
    """All the audio that a file holds. If some is missing, the InputError comes after what there is.

    `progress` is told how many more bytes have been read.
    """
    told = 0
    try:
        with path.open("rb") as file:
            for piece in _pieces(file, block_s, tap):
                yield piece
                if progress and file.seekable():
                    progress(-told + (told := file.tell()))
    except OSError as error:
        raise InputError(f"{error.strerror}; check the path".lower()) from None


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
