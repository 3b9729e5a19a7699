"""What the report must know of a recording that it links to: its format, its identity, and where seeks land in it."""

import math
import zlib
from array import array
from bisect import bisect_left
from pathlib import Path

import av
import msgspec

from streamscene.audio.read import SEALED, opened
from streamscene.errors import InputError

# What to ask a browser's canPlayType, by FFmpeg's names. No browser plays the others.
_CONTAINER_TYPES = {
    "aac": "audio/aac",
    "aiff": "audio/aiff",
    "caf": "audio/x-caf",
    "flac": "audio/flac",
    "matroska": "audio/webm",
    "mov": "audio/mp4",
    "mp3": "audio/mpeg",
    "ogg": "audio/ogg",
    "wav": "audio/wav",
}
_CODEC_TYPES = {
    "aac": 'audio/mp4; codecs="mp4a.40.2"',
    "ac3": 'audio/mp4; codecs="ac-3"',
    "alac": 'audio/mp4; codecs="alac"',
    "eac3": 'audio/mp4; codecs="ec-3"',
    "flac": "audio/flac",
    "mp3": "audio/mpeg",
    "opus": 'audio/webm; codecs="opus"',
    "pcm": "audio/wav",
    "vorbis": 'audio/webm; codecs="vorbis"',
}
_WITHOUT_SURE_LENGTH = ("aac", "mp3")  # containers whose length may be a guess from their first bit rate
_SAMPLES = 64
_SAMPLE_BYTES = 1024
_UNNOTICED_S = 0.1


class Landing(msgspec.Struct):
    """After a seek to any time from `first_s` to `last_s`, the sound is `offset_s` later than the reported time."""

    first_s: float
    last_s: float
    offset_s: float


class LinkedFile(msgspec.Struct):
    name: str
    format: str  # in words
    container_type: str
    codec_type: str
    stated_s: float | None  # its length by its header
    size_bytes: int
    sample_step_bytes: int
    sample_bytes: int
    checksum: int  # Adler-32 of the samples, which tells a logger's hours apart where size and length cannot
    landings: list[Landing]


def linked_file(path: Path) -> LinkedFile | None:
    """None if the file can no longer be read."""
    try:
        with opened(path) as container:
            container_name = container.format.name.partition(",")[0]
            codec_name = container.streams.audio[0].codec_context.codec.canonical_name
            stated_s = container.duration / av.time_base if container.duration else None
        size_bytes = path.stat().st_size
        step_bytes = max(_SAMPLE_BYTES, size_bytes // _SAMPLES)
        return LinkedFile(
            name=path.name.encode(errors="replace").decode(),
            format=f"{codec_name} in {container_name}".upper(),
            container_type=_CONTAINER_TYPES.get(container_name, ""),
            codec_type=_CODEC_TYPES.get(codec_name.partition("_")[0], ""),
            stated_s=None if container_name in _WITHOUT_SURE_LENGTH else stated_s,
            size_bytes=size_bytes,
            sample_step_bytes=step_bytes,
            sample_bytes=_SAMPLE_BYTES,
            checksum=_checksum(path, range(0, size_bytes, step_bytes)),
            landings=_landings(path) if container_name == "mp3" else [],
        )
    except InputError, OSError, av.FFmpegError:
        return None


def _checksum(path: Path, places: range) -> int:
    samples = bytearray()
    with path.open("rb") as file:
        for place in places:
            file.seek(place)
            samples += file.read(_SAMPLE_BYTES)
    return zlib.adler32(samples)


def _landings(path: Path) -> list[Landing]:
    """Where seeks land in an MP3, or nothing if they all land well.

    Chromium seeks with FFmpeg's `fastseek`, which goes by the header's coarse table, or by proportion where there is
    none, and then trusts the time that it asked for. A page on disk may not read the file, so this tries each second.
    """
    places, ticks = _frames(path)
    landings: list[Landing] = []
    with path.open("rb") as file, av.open(file, "r", options=SEALED | {"fflags": "+fastseek"}) as container:
        track = container.streams.audio[0]
        tick_s = float(track.time_base or 0)
        length_s = (container.duration or 0) / av.time_base
        for asked_s in range(math.ceil(length_s)):
            container.seek(round(asked_s / tick_s), stream=track)
            packet = next(container.demux(track))
            if packet.pts is None or packet.pos is None:
                continue
            frame = min(bisect_left(places, packet.pos), len(places) - 1)
            offset_s = round((ticks[frame] - packet.pts) * tick_s, 2)
            if landings and landings[-1].offset_s == offset_s:
                landings[-1].last_s = asked_s
            else:
                landings.append(Landing(asked_s, asked_s, offset_s))
    if all(abs(landing.offset_s) < _UNNOTICED_S for landing in landings):
        return []
    return landings


def _frames(path: Path) -> tuple[array[int], array[int]]:
    """Each frame's place in the file, and its true time. A container that has read them all would seek by them."""
    places, ticks = array("q"), array("q")
    with opened(path) as container:
        for packet in container.demux(container.streams.audio[0]):
            if packet.pts is not None and packet.pos is not None:
                places.append(packet.pos)
                ticks.append(packet.pts)
    return places, ticks
