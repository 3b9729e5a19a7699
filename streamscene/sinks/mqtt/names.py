"""The names that streams go by on a broker, where another process may already be using the same.

Each process puts a retained claim on its names. One that hears a rival's claim answers with its own if that is the
stronger, and otherwise moves on to NAME-2, NAME-3... A claim that nobody stands up for is what a crash left behind.
"""

import logging
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from streamscene.files import numbered, replacing, slug

log = logging.getLogger("streamscene")


class Claim(msgspec.Struct, frozen=True):
    """The payload of STREAM/owner."""

    in_use: bool  # the process has published under this name
    started_unix: float
    run: str  # differs for each process
    data_folder: str  # a random id, the same for processes that share the folder

    def beats(self, other: Claim) -> bool:
        return (self.in_use, -self.started_unix, self.run) > (other.in_use, -other.started_unix, other.run)


class Names:
    """A stream that gave way to another machine keeps its new name, so the two never swap after a power cut."""

    def __init__(self, streams: Iterable[str], place: str, data_dir: str | None) -> None:
        """`place` tells one broker and prefix from another."""
        self._place = place
        self._folder = Path(data_dir, "mqtt") if data_dir else None
        self._run = uuid.uuid4().hex
        self._started_unix = time.time()
        self._folder_id = self._read_folder_id()
        self._in_use: set[str] = set()  # streams
        self._lost: set[str] = set()  # names
        self.by_stream = {stream: stream for stream in streams}
        for stream in self.by_stream:
            self._recall(stream)

    def claim(self, stream: str) -> Claim:
        return Claim(stream in self._in_use, self._started_unix, self._run, self._folder_id)

    def rival(self, payload: bytes) -> Claim | None:
        """The claim in a payload, if it is one, and another process's."""
        try:
            claim = msgspec.json.decode(payload, type=Claim)
        except msgspec.DecodeError, UnicodeError:
            return None
        return None if claim.run == self._run else claim

    def use(self) -> None:
        """Nobody has objected to the present names."""
        self._in_use = set(self.by_stream)

    def give_way(self, stream: str, rival: Claim) -> None:
        old = self.by_stream[stream]
        self._lost.add(old)
        self._in_use.discard(stream)
        taken = self._lost | self.by_stream.keys() | set(self.by_stream.values())
        name = next(name for name in numbered(stream) if name not in taken)
        self.by_stream[stream] = name
        log.warning("MQTT: another process is %r, so this one is %r there; give each stream its own `name`", old, name)
        if rival.data_folder != self._folder_id:  # or the rival would read it too, at its next start
            self._remember(stream, name)

    def _read_folder_id(self) -> str:
        if self._folder is None:
            return self._run
        path = self._folder / "id"
        with suppress(OSError):  # it is there already, or the disk is full
            self._folder.mkdir(parents=True, exist_ok=True)
            with path.open("x") as file:
                file.write(self._run)
        return _text_of(path) or self._run

    def _note(self, stream: str) -> Path | None:
        """The file that holds the stream's name, if it has had to take another."""
        if self._folder is None:
            return None
        return self._folder / slug(f"{stream}@{self._place}")

    def _recall(self, stream: str) -> None:
        note = self._note(stream)
        name = _text_of(note) if note else ""
        if name and name not in self.by_stream.values():
            self.by_stream[stream] = name
            log.warning("MQTT: %r is %r there, as another process had its name; to undo, delete %s", stream, name, note)

    def _remember(self, stream: str, name: str) -> None:
        note = self._note(stream)
        if note is None:
            return
        with suppress(OSError), replacing(note) as part:  # without it, the name is settled afresh at the next start
            part.write_text(name, encoding="utf-8")


def _text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8").rstrip("\n")
    except OSError, UnicodeError:
        return ""
