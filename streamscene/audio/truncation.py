"""Whether a file has lost its end. FFmpeg's idea of a length is often a guess, so the file's own counts decide."""

import os
from typing import BinaryIO

import av
from av.container import InputContainer

from streamscene.audio import id3
from streamscene.audio.decode import Decoder

_FORMATS_THAT_COUNT_SAMPLES = ("aiff", "caf", "wv")
_SLACK_S = 0.5  # a header's length may count the encoder's padding
_HEAD_BYTES = 256
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
_CAF_HEAD_BYTES = 8
_CAF_CHUNK_HEAD_BYTES = 12
_XING_HAS_FRAMES_AND_BYTES = 0b11


def is_truncated(file: BinaryIO, container: InputContainer, decoder: Decoder, read_s: float) -> bool:
    """Ask once the decoder has been through a file on disk, and has given `read_s` of audio and holes."""
    track = decoder.track.among(container)
    format_name = container.format.name.partition(",")[0]
    size_bytes = os.fstat(file.fileno()).st_size
    falls_short = read_s < float((track.duration or 0) * (track.time_base or 0)) - _SLACK_S
    if format_name == "mov":
        entries = track.index_entries
        last = entries[len(entries) - 1] if len(entries) else None
        return (last is not None and last.pos + last.size > size_bytes) or decoder.clock.skipped_s > _SLACK_S
    if format_name == "matroska":
        end = _matroska_end(file)
        if end is None:
            return False
        is_alone = len(container.streams) == 1
        promised_s = (container.duration or 0) / av.time_base
        return end > size_bytes or (is_alone and max(read_s, decoder.clock.end_s) < promised_s - _SLACK_S)
    if format_name == "mp3":
        return falls_short and _mp3_end(file) > size_bytes
    if format_name == "caf" and _caf_end(file, size_bytes) > size_bytes:
        return True
    if format_name == "flac":  # an excerpt that was copied out keeps the whole's count, but ends with a whole frame
        return falls_short and not decoder.ends_with_whole_packet(size_bytes)
    return falls_short and format_name in _FORMATS_THAT_COUNT_SAMPLES


def _bytes_at(file: BinaryIO, start: int) -> bytes:
    file.seek(start)
    return file.read(_HEAD_BYTES)


def _matroska_end(file: BinaryIO) -> int | None:
    """Where the segment ends by its size (RFC 8794). None if it was written as a stream, which gives none."""
    before, found, rest = _bytes_at(file, 0).partition(_MATROSKA_SEGMENT)
    if not rest:
        return None
    width_bytes = 9 - rest[0].bit_length()
    unknown: int = 2 ** (7 * width_bytes) - 1
    size_bytes = int.from_bytes(rest[:width_bytes]) & unknown
    if size_bytes == unknown:
        return None
    return len(before) + len(found) + width_bytes + size_bytes


def _caf_end(file: BinaryIO, size_bytes: int) -> int:
    """Where the last chunk ends by its size, or 0 if that is left open."""
    end = _CAF_HEAD_BYTES
    while end + _CAF_CHUNK_HEAD_BYTES <= size_bytes:
        chunk_bytes = int.from_bytes(_bytes_at(file, end)[4:_CAF_CHUNK_HEAD_BYTES], signed=True)
        if chunk_bytes < 0:
            return 0
        end += _CAF_CHUNK_HEAD_BYTES + chunk_bytes
    return end


def _mp3_end(file: BinaryIO) -> int:
    """Where the frames end by the Xing header in the first of them, or 0."""
    start = 0
    head = _bytes_at(file, start)
    while head.startswith(id3.MARK):
        start += id3.tag_bytes(head)
        head = _bytes_at(file, start)
    for name in (b"Xing", b"Info"):
        fields = head.partition(name)[2]
        if int.from_bytes(fields[:4]) & _XING_HAS_FRAMES_AND_BYTES == _XING_HAS_FRAMES_AND_BYTES:
            return start + int.from_bytes(fields[8:12])
    return 0
