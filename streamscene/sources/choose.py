"""From what a user typed to a named source."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from streamscene.audio.read import read_file
from streamscene.config import Stream
from streamscene.errors import HopelessInputError, InputError, StreamsceneError, unknown
from streamscene.net.address import is_url, parse_address, redacted
from streamscene.net.http import tls_context
from streamscene.sources.base import BLOCK_S, Pieces, Source
from streamscene.sources.microphone import Microphone
from streamscene.sources.network import PROTOCOLS, Camera, Radio, StandardInput

MAX_NAME = 100


class PlayedFile(Source):
    finite = patient = True

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def pieces(self) -> Pieces:
        try:
            yield from self.paced(read_file(self._path, BLOCK_S, tap=self.tap))
        except InputError as error:
            raise HopelessInputError(f"{redacted(str(self._path))}: {error}") from None


def is_microphone(source: str) -> bool:
    return source.partition(":")[0] == "mic"


def _default_name(stream: Stream) -> str:
    """Never from an address's path or query, where cameras and stations keep their secrets."""
    if is_url(stream.source):
        return parse_address(stream.source, stream.username, stream.password_env).host
    if is_microphone(stream.source):
        return stream.source[4:] or "mic"
    return "stdin" if stream.source == "-" else Path(redacted(stream.source)).stem


def named(streams: Sequence[Stream]) -> tuple[Stream, ...]:
    """The streams, each with a name of its own."""
    taken = [stream.name.casefold() for stream in streams if stream.name]
    result = []
    for stream in streams:
        if taken.count(stream.name.casefold()) > 1 or len(stream.name) > MAX_NAME:
            raise StreamsceneError(f"give each stream its own name, of at most {MAX_NAME} characters: {stream.name!r}")
        if not stream.name:
            base = _default_name(stream)[:MAX_NAME].encode(errors="replace").decode() or "stream"
            options = (f"{base}-{n}" if n > 1 else base for n in range(1, len(streams) + 2))
            stream = replace(stream, name=next(name for name in options if name.casefold() not in taken))
            taken.append(stream.name.casefold())
        result.append(stream)
    if sum(stream.source == "-" for stream in streams) > 1:
        raise StreamsceneError("only one stream can read standard input")
    return tuple(result)


def source_for(stream: Stream) -> Source:
    """Opens nothing yet."""
    if stream.source == "-":
        return StandardInput(stream.raw)
    if is_microphone(stream.source):
        return Microphone(stream.source[4:], awaited=stream.source != "mic")
    if not is_url(stream.source):
        return PlayedFile(Path(stream.source).expanduser())
    address = parse_address(stream.source, stream.username, stream.password_env)
    if stream.ca_file:
        tls_context(stream.ca_file)
    if address.scheme in ("http", "https"):
        return Radio(address, stream.ca_file, stream.raw)
    if address.scheme not in PROTOCOLS:
        problem = unknown("scheme", address.scheme, ["http", "https", *PROTOCOLS])
        raise StreamsceneError(f"{stream.name}: {problem} (or pipe it through ffmpeg to standard input)")
    return Camera(address, stream.ca_file)
