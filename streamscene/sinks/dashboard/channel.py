"""The way from `streamscene dashboard` to a running `listen`: a Unix socket, or a named pipe on Windows.

Each `listen` leaves a card in the data folder's `running`, which only its user can read. It holds the address, and a
key that a terminal must prove it knows. Only JSON is sent, never a pickle.
"""

import os
import sys
from contextlib import suppress
from multiprocessing.connection import Client, Listener
from pathlib import Path

import msgspec

from streamscene.errors import StreamsceneError

_FOLDER = "running"
_MAX_SOCKET_PATH_BYTES = 100  # Linux allows 107, and macOS 103
_KEY_BYTES = 32


class Card(msgspec.Struct, frozen=True):
    address: str
    key: bytes
    streams: list[str]


def cards_in(data_dir: str | Path) -> dict[Path, Card]:
    """A `listen` that was killed has left its card too."""
    cards = {}
    for path in sorted(Path(data_dir, _FOLDER).glob("*.json")):
        with suppress(FileNotFoundError, msgspec.DecodeError):  # it is just being written, or removed
            cards[path] = msgspec.json.decode(path.read_bytes(), type=Card)
    return cards


def not_running(data_dir: str | Path) -> StreamsceneError:
    return StreamsceneError(f"no `listen` of yours is running with {data_dir}; give its --data-dir or --config")


def is_answering(card: Card) -> bool:
    try:
        Client(card.address).close()
    except ConnectionRefusedError, FileNotFoundError:
        return False
    return True


class Door:
    """One `listen`'s listener and card. Raises OSError."""

    def __init__(self, data_dir: str, streams: list[str]) -> None:
        folder = Path(data_dir, _FOLDER).absolute()
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        _clear_away_the_dead(data_dir)
        self._path = folder / f"{os.urandom(4).hex()}.json"
        socket_path = str(self._path.with_suffix(""))
        fits = sys.platform != "win32" and len(os.fsencode(socket_path)) <= _MAX_SOCKET_PATH_BYTES
        self.listener = Listener(socket_path if fits else None)  # else a pipe, or in a private temporary folder
        self.card = Card(str(self.listener.address), os.urandom(_KEY_BYTES), streams)
        try:
            self._path.touch(0o600, exist_ok=False)
            self._path.write_bytes(msgspec.json.encode(self.card))
        except OSError:
            self.close()
            raise

    def close(self) -> None:
        with suppress(OSError):
            self._path.unlink(missing_ok=True)
        with suppress(OSError):
            self.listener.close()


def _clear_away_the_dead(data_dir: str) -> None:
    for path, card in cards_in(data_dir).items():
        if not is_answering(card):
            path.unlink(missing_ok=True)
            path.with_suffix("").unlink(missing_ok=True)
