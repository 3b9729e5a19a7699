"""From what a user typed to a named source."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from streamscene.config import Stream
from streamscene.errors import StreamsceneError, unknown
from streamscene.files import numbered
from streamscene.net.address import is_url, parse_address
from streamscene.net.http import tls_context
from streamscene.net.redact import is_mistyped_address
from streamscene.sources.base import Source
from streamscene.sources.camera import PROTOCOLS, Camera
from streamscene.sources.file import PlayedFile
from streamscene.sources.microphone import Microphone
from streamscene.sources.playlist import LIST_SUFFIXES
from streamscene.sources.radio import Radio
from streamscene.sources.stdin import StandardInput

MAX_NAME = 100  # characters
_NAMELESS = "stream"
_STDIN = "-"
_MICROPHONE = "mic"  # alone for the default one, or as mic:NAME
_WEB_SCHEMES = ("http", "https")


def is_microphone(source: str) -> bool:
    return source == _MICROPHONE or source.startswith(f"{_MICROPHONE}:")


def _device_name(source: str) -> str:
    _, _, name = source.partition(":")
    return name


def named(streams: Sequence[Stream]) -> tuple[Stream, ...]:
    """The streams, each with a name of its own."""
    taken = [stream.name.casefold() for stream in streams if stream.name]
    result = []
    for stream in streams:
        if not stream.name:
            name = _free_name(_default_name(stream), taken)
            taken.append(name.casefold())
            result.append(replace(stream, name=name))
        elif taken.count(stream.name.casefold()) > 1 or len(stream.name) > MAX_NAME:
            raise StreamsceneError(f"give each stream its own name, of at most {MAX_NAME} characters: {stream.name!r}")
        else:
            result.append(stream)
    if [stream.source for stream in streams].count(_STDIN) > 1:
        raise StreamsceneError("only one stream can read standard input")
    return tuple(result)


def _default_name(stream: Stream) -> str:
    """Never from an address's path or query, where cameras and stations keep their secrets."""
    if is_url(stream.source):
        return parse_address(stream.source, stream.username, stream.password_env).host
    if is_microphone(stream.source):
        return _device_name(stream.source) or _MICROPHONE
    if stream.source == _STDIN:
        return "stdin"
    path = Path(os.path.expanduser(stream.source))
    if is_mistyped_address(stream.source) or not os.path.isdir(path.parent):  # HOST/TOKEN looks like a path
        return _NAMELESS
    return path.stem or _NAMELESS


def _free_name(wanted: str, taken: Collection[str]) -> str:
    """The first of NAME, NAME-2, NAME-3... that is not taken, whatever its case."""
    base = wanted[:MAX_NAME].encode(errors="replace").decode()  # a file's name need not be valid Unicode
    return next(name for name in numbered(base) if name.casefold() not in taken)


def source_for(stream: Stream) -> Source:
    """Opens nothing yet."""
    if stream.source == _STDIN:
        return StandardInput(stream.raw)
    if is_microphone(stream.source):
        return Microphone(_device_name(stream.source), awaited=stream.source != _MICROPHONE)
    if not is_url(stream.source):
        return _on_disk(stream)
    address = parse_address(stream.source, stream.username, stream.password_env)
    if stream.ca_file:
        tls_context(stream.ca_file)  # a bad file is refused now, and not at each attempt to connect
    if address.scheme in _WEB_SCHEMES:
        return Radio(address, stream.ca_file, stream.raw)
    if address.scheme in PROTOCOLS:
        return Camera(address, stream.ca_file)
    problem = unknown("scheme", address.scheme, [*_WEB_SCHEMES, *PROTOCOLS])
    raise StreamsceneError(f"{stream.name}: {problem} (or pipe it through ffmpeg to standard input)")


def _on_disk(stream: Stream) -> Source:
    """A recording, or a station's list that was saved."""
    path = Path(os.path.expanduser(stream.source))
    if path.suffix.lower() not in LIST_SUFFIXES or not os.path.isfile(path):
        return PlayedFile(path)
    if stream.username is not None or stream.password_env is not None:
        raise StreamsceneError(f"{stream.name}: a list on disk has no host to log in to; give the stream's own address")
    if stream.ca_file:
        tls_context(stream.ca_file)
    return Radio(path, stream.ca_file, stream.raw)
