"""A clip's link. It holds the clip's path, sealed: it opens that file, and no other link can be made from it."""

import base64
import os
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from streamscene.errors import StreamsceneError
from streamscene.files import replacing

KEY_FILE = "links.key"
_KEY_BYTES = 32


class Links:
    def __init__(self, data_dir: str) -> None:
        """The key is kept in the data folder, so that links outlast a restart."""
        path = Path(data_dir, KEY_FILE)
        try:
            if not path.exists():
                _write_key(path)
            key = path.read_bytes()
        except OSError as error:
            raise StreamsceneError(f"{path}: {error.strerror}; give another --data-dir") from None
        if len(key) != _KEY_BYTES:
            raise StreamsceneError(f"{path}: not a key; delete it, which also ends all links to clips")
        self._cipher = AESSIV(key)

    def token(self, path: str) -> str:
        return base64.urlsafe_b64encode(self._cipher.encrypt(os.fsencode(path), None)).decode().rstrip("=")

    def path(self, token: str) -> Path | None:
        """None unless the token is ours, and its file is still there."""
        try:
            path = Path(os.fsdecode(self._cipher.decrypt(base64.urlsafe_b64decode(token + "=="), None)))
        except InvalidTag, ValueError:
            return None
        return path if is_playable(path) else None


def is_playable(path: str | Path) -> bool:
    """The cap deletes old clips, and a link in the place of one could lead to any file."""
    return os.path.isfile(path) and not os.path.islink(path)


def _write_key(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path) as part:
        part.touch(0o600)
        with part.open("wb") as file:
            file.write(os.urandom(_KEY_BYTES))
            file.flush()
            os.fsync(file.fileno())
