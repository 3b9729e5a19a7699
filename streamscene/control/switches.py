"""What commands have set for a stream. It is kept in the data folder, so that it outlasts a restart.

Each stream has a file of its own, and not a row of the history: a pause must be kept while that is locked or damaged.
"""

import logging
import os
from pathlib import Path

import msgspec

from streamscene.config import Threshold
from streamscene.files import replacing, slug

log = logging.getLogger("streamscene")


class Moved(msgspec.Struct, frozen=True):
    """A threshold that a command has set. It lapses when the settings give another than they did then."""

    to: Threshold
    in_settings: float | None


class Switches(msgspec.Struct, frozen=True, omit_defaults=True):
    paused: bool = False
    clips: bool = True
    muted: bool = False
    thresholds: dict[str, Moved] = {}


class SwitchFiles:
    def __init__(self, data_dir: str | None) -> None:
        """Without a folder, nothing is kept."""
        self._folder = Path(data_dir, "controls") if data_dir else None

    def _path(self, stream: str) -> Path | None:
        return self._folder / f"{slug(stream)}.json" if self._folder else None

    def load(self, stream: str) -> Switches:
        path = self._path(stream)
        if path is None or not os.path.lexists(path):
            return Switches()
        try:
            return msgspec.json.decode(path.read_bytes(), type=Switches)
        except (OSError, msgspec.DecodeError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            log.warning("%s: cannot be read (%s), so %s is paused in case it was", path, cause, stream)
            return Switches(paused=True)

    def save(self, stream: str, switches: Switches) -> None:
        """Raises OSError."""
        path = self._path(stream)
        if path is None:
            return
        if switches == Switches():
            path.unlink(missing_ok=True)
            return
        with replacing(path) as part, part.open("wb") as file:
            file.write(msgspec.json.encode(switches))
            file.flush()
            os.fsync(file.fileno())
