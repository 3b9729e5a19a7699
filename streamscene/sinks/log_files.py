"""Writing a log file without replacing anything but an earlier state of itself.

The history holds a digest of each file that was written from it. Any other file is a user's, or
holds entries that this history lacks, so the log goes on beside it.
"""

from hashlib import file_digest, sha256
from itertools import count
from pathlib import Path

from streamscene.files import replacing, slug
from streamscene.history.database import History
from streamscene.timeline.periods import Period

_LOCK_WAIT_S = 0.5  # the last writing must not hold up the exit


def _digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, sha256).hexdigest()


def write_log(history: History, folder: Path, stream: str, period: Period, suffix: str, content: bytes) -> None:
    """Write FOLDER/STREAM/PERIOD.SUFFIX, or else PERIOD_2.SUFFIX and so on."""
    stem = period.name.replace(":", "")  # Windows allows no colon in a name
    digest = sha256(content).hexdigest()
    for number in count(1):
        name = stem + suffix if number == 1 else f"{stem}_{number}{suffix}"
        path = folder / slug(stream) / name
        digests = {digest}
        if path.exists():
            present = _digest_of(path)
            if present not in history.log_digests(stream, name):
                continue
            if present == digest:
                return
            digests.add(present)
        # Noted first, and with the old digest, so that the file is known for ours wherever the process is killed.
        with history.transaction(_LOCK_WAIT_S):
            history.upgrade()
            history.save_log_digests(stream, name, digests, period.end)
        with replacing(path) as part:
            part.write_bytes(content)
        return
