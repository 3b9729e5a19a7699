"""Default stream names that stay with their sources, among all the processes that share a data folder.

The folder `names` has a file for each name that is in use, which holds a digest of its source.
"""

import hashlib
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec.structs import replace

from streamscene.config import Stream
from streamscene.events import Status
from streamscene.files import numbered
from streamscene.net.address import is_url
from streamscene.sinks.base import Batch, Sink
from streamscene.sources.choose import is_microphone, named

log = logging.getLogger("streamscene")
_DIGEST_CHARACTERS = 12
_LOGIN = re.compile(r"(?<=://)[^/]*@")
# What lets a listener in may change while the source stays the same.
_CREDENTIAL = re.compile(r"(?<=[?&])[\w-]*(user|pass|pwd|token|auth|key|sig|expires|session)[\w-]*=[^&]*", re.I)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:_DIGEST_CHARACTERS]


def _source_digest(source: str) -> str:
    if is_url(source):
        return _digest(_CREDENTIAL.sub("", _LOGIN.sub("", source)))
    if is_microphone(source) or not Path(source).expanduser().exists():
        return _digest(source.casefold())
    return _digest(str(Path(source).expanduser().resolve()))


def _candidates(stream: Stream) -> Iterator[str]:
    (alone,) = named([stream])
    return numbered(alone.name)


class StreamNames(Sink):
    """Claims names, and watches the events: `close` frees a new name whose source was never heard, as after a typo."""

    def __init__(self, data_dir: str | None) -> None:
        super().__init__()
        self._folder = Path(data_dir, "names") if data_dir else None
        self._unheard: dict[str, Path] = {}  # the new claims, by name
        self._locks = ExitStack()
        self._locked: set[str] = set()  # names; a reload claims them again

    def claim(self, streams: Sequence[Stream]) -> tuple[Stream, ...]:
        """The streams, each with a name. A name that the user gave is never changed."""
        usual = named(streams)
        if self._folder is None:
            return usual
        try:
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            claimed = self._claim_all(self._folder, streams)
        except OSError:  # the history is in the same folder, and says what is wrong with it
            return usual
        for expected, stream in zip(usual, claimed, strict=True):
            if stream.name != expected.name:
                log.warning("%s is taken in this history, so this stream is %s", expected.name, stream.name)
        return claimed

    def take(self, batch: Batch) -> None:
        if not self._unheard:
            return
        for event in batch:
            if isinstance(event, Status) and event.online:
                self._unheard.pop(event.stream, None)

    def close(self) -> None:
        for path in self._unheard.values():
            with suppress(OSError):
                path.unlink()
        self._unheard.clear()
        self._locks.close()

    def _claim_all(self, folder: Path, streams: Sequence[Stream]) -> tuple[Stream, ...]:
        taken = {stream.name.casefold() for stream in streams if stream.name}
        claimed = []
        for stream in streams:
            if stream.name:
                self._own(folder, stream.name, stream.source)  # so that no default name falls on it later
                claimed.append(stream)
                continue
            for name in _candidates(stream):
                if name.casefold() not in taken and self._take(folder, name, stream.source):
                    taken.add(name.casefold())
                    claimed.append(replace(stream, name=name))
                    break
        return tuple(claimed)

    def _take(self, folder: Path, name: str, source: str) -> bool:
        if not self._own(folder, name, source):
            return False
        if is_url(source) or name in self._locked:
            return True
        # Two pipes are both `-`, and two default microphones both `mic`: only running at once tells them apart.
        try:
            self._locks.enter_context(FileLock(folder / f"{_digest(name.casefold())}-lock", 0, thread_local=False))
        except Timeout:
            return False
        self._locked.add(name)
        return True

    def _own(self, folder: Path, name: str, source: str) -> bool:
        """Whether the name is this source's, as it becomes if it was free."""
        path = folder / _digest(name.casefold())
        try:
            with path.open("x", encoding="ascii") as file:
                self._unheard[name] = path
                file.write(_source_digest(source))
        except FileExistsError:
            return path.read_bytes() == _source_digest(source).encode()
        except OSError:
            with suppress(OSError):
                path.unlink()  # an empty claim would keep the name from its own source
            raise
        return True
