"""Audio and video files."""

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from streamscene.audio import wav
from streamscene.audio.conform import Conformer
from streamscene.audio.decode import Decoder, Tap
from streamscene.audio.links import SNIFF_BYTES, Links, is_chainable
from streamscene.audio.pieces import Audio, Piece, block_samples, length_s
from streamscene.audio.timestamps import Arrival
from streamscene.audio.tracks import ANY_TRACK, TrackChoice, one_channel
from streamscene.audio.truncation import is_truncated
from streamscene.errors import InputError
from streamscene.features import SAMPLE_RATE_HZ, Floats

# Content decides the format, so without this a "recording" could be a playlist that opens other files or hosts.
SEALED = {"protocol_whitelist": "none"}
_NOT_AUDIO = "not audio or video, or cut off before its audio; check that it plays"
_TO_THE_END = {"ignore_length": "1"}  # of a WAV, whatever its header counts
_FORMATS_WITHOUT_TRACK_LIST = ("flv", "mpeg")  # audio that starts late shows only when its first packet is reached
_LONG_PROBE = {"analyzeduration": str(600 * av.time_base), "probesize": str(2**28)}
_BUFFER_BYTES = 65_536

# For speed: one packet is enough to probe a WAV, and large packets are quicker to decode.
_SHORT_PROBE = {"max_probe_packets": "1", "probesize": "32"}
_LARGE_PACKETS = {"max_size": str(_BUFFER_BYTES)}
_LARGE_FILE_BYTES = 2**21
_FILE_BLOCK_S = 64.0  # at most
_LONG_BLOCK_S = 1.0  # shorter blocks are asked for to play a file, and a large packet would overrun them


def read_file(
    path: Path,
    block_s: float = _FILE_BLOCK_S,
    progress: Callable[[int], None] | None = None,
    tap: Tap | None = None,
    track: TrackChoice = ANY_TRACK,
) -> Iterator[Piece]:
    """All the audio that a file holds. If some is missing, the InputError comes after what there is.

    `progress` is told how many more bytes have been read.
    """
    told_bytes = 0
    try:
        with path.open("rb") as file:
            for piece in _pieces(file, block_s, tap, track):
                yield piece
                if progress and file.seekable():
                    read_bytes = file.tell()
                    progress(read_bytes - told_bytes)
                    told_bytes = read_bytes
    except OSError as error:
        raise _unreadable(error) from None


def mono_blocks(path: Path, track: int | str | None = None, channel: int | None = None) -> Iterator[Floats]:
    """A file as the analysis hears it, 16 kHz mono, with silence for what was lost. Its errors name the file."""
    conformer = Conformer(SAMPLE_RATE_HZ)
    try:
        for piece in read_file(path, track=TrackChoice(track)):
            if isinstance(piece, Audio):
                yield conformer.push(one_channel(piece, channel).samples, piece.sample_rate_hz).reshape(-1)
            elif lost_s := length_s(piece):
                for block in silence(lost_s, SAMPLE_RATE_HZ, channels=1):
                    yield block.reshape(-1)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    yield conformer.finish()


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    """A file's container, for its tags and its tracks."""
    try:
        with path.open("rb") as file, _open(file, SEALED | _TO_THE_END) as container:
            yield container
    except OSError as error:
        raise _unreadable(error) from None


def silence(seconds: float, sample_rate_hz: int, channels: int) -> Iterator[Floats]:
    """Blocks (n, channels) that fill a hole, which may last for hours."""
    total = round(seconds * sample_rate_hz)
    most = block_samples(_FILE_BLOCK_S, sample_rate_hz, channels)
    for start in range(0, total, most):
        yield np.zeros((min(most, total - start), channels), np.float32)


def _unreadable(error: OSError) -> InputError:
    return InputError(f"{error.strerror}; check the path".lower())


def _pieces(file: BufferedReader, block_s: float, tap: Tap | None, track: TrackChoice) -> Iterator[Piece]:
    """Read a whole, plain WAV directly, and anything else through FFmpeg."""
    head = file.peek(SNIFF_BYTES)[:SNIFF_BYTES]
    if not head:
        raise InputError("the file is empty; record or copy it again")
    decoder = Decoder(block_s, tap, Arrival.RECORDED, track)
    if is_chainable(head):
        return _checked(decoder.chain(Links(file), SEALED))
    head = head[: wav.HEAD_BYTES]
    if not wav.is_wav(head):
        return _decoded(file, _open(file, SEALED), decoder)
    size_bytes = os.fstat(file.fileno()).st_size
    fit = wav.header_fit(file, size_bytes) if file.seekable() else wav.Fit.RIGHT
    is_whole = file.seekable() and fit is wav.Fit.RIGHT and wav.declared_bytes(head) == size_bytes
    if is_whole and tap is None:  # only FFmpeg has packets to hand to a tap
        blocks = wav.plain_blocks(file, block_s)
        if blocks is not None:
            track.fitting([""])  # refuses any but the first
            return blocks
    container = _open(file, _wav_options(fit, size_bytes, block_s))
    return _decoded(file, container, decoder, cut_short=fit is wav.Fit.CUT_SHORT)


def _wav_options(fit: wav.Fit, size_bytes: int, block_s: float) -> dict[str, str]:
    options = SEALED | _SHORT_PROBE
    if block_s > _LONG_BLOCK_S and size_bytes > _LARGE_FILE_BYTES:
        options |= _LARGE_PACKETS
    if fit is wav.Fit.STALE:
        options |= _TO_THE_END
    return options


def _open(file: BufferedReader, options: dict[str, str]) -> InputContainer:
    try:
        container = av.open(file, "r", options=options, buffer_size=_BUFFER_BYTES)
        if container.streams.audio or container.format.name not in _FORMATS_WITHOUT_TRACK_LIST or not file.seekable():
            return container
        container.close()
        file.seek(0)
        return av.open(file, "r", options=options | _LONG_PROBE, buffer_size=_BUFFER_BYTES)
    except av.FFmpegError, OSError:
        raise InputError(_NOT_AUDIO) from None


def _decoded(
    file: BufferedReader, container: InputContainer, decoder: Decoder, *, cut_short: bool = False
) -> Iterator[Piece]:
    """The container's audio, and then an error if there should have been more. It closes the container."""
    with container:
        read_s = yield from _checked(decoder.pieces(container))
        if cut_short or (file.seekable() and is_truncated(file, container, decoder, read_s)):
            raise InputError(f"truncated: it ends after {read_s:.1f} s, before its header says; copy it again")


def _checked(pieces: Iterator[Piece]) -> Generator[Piece, None, float]:
    """The pieces, with FFmpeg's errors in plain words. Returns how long they last."""
    read_s = 0.0
    try:
        for piece in pieces:
            read_s += length_s(piece)
            yield piece
    except av.FFmpegError, OSError:
        if not read_s:
            raise InputError(_NOT_AUDIO) from None
        raise InputError(f"damaged or truncated after {read_s:.1f} s; copy it again for the rest") from None
    if not read_s:
        raise InputError("it holds no samples; record or copy it again")
    return read_s
