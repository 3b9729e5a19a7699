"""What `-o` may not be: a file that the run reads, a recording, a history, or a place that cannot be written."""

import os
from collections.abc import Iterable
from pathlib import Path

from streamscene.audio.folders import SUFFIXES as RECORDINGS
from streamscene.errors import StreamsceneError

_DATABASE_HEAD = b"SQLite format 3\0"
_DATABASE_COMPANIONS = ("-wal", "-shm", "-journal")  # after its name; they hold its latest rows


def refuse_overwriting(targets: Iterable[Path], inputs: Iterable[str | Path | None]) -> None:
    protected = {_identity(Path(path)) for path in inputs if path}
    for target in targets:
        if _identity(target) in protected or target.name.lower().endswith(RECORDINGS):
            raise StreamsceneError(f"{target}: that is an input or a recording's name; give -o another")
        if _is_part_of_database(target):
            raise StreamsceneError(f"{target}: that is part of a history or another database; give -o another name")


def refuse_unwritable(path: Path) -> None:
    if path.exists():
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        real = path.resolve()  # a link to a file that is yet to be made must stay
        real.touch()
        real.unlink()
    except OSError as error:
        raise StreamsceneError(f"{path}: cannot write there: {error.strerror}; give -o another") from None


def _identity(path: Path) -> tuple[int, int] | str:
    """What is the same for all the names and links of one file, even if the run has yet to make it."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _is_part_of_database(path: Path) -> bool:
    name = os.path.realpath(path)
    for companion in _DATABASE_COMPANIONS:
        name = name.removesuffix(companion)
    if not os.path.isfile(name) or not os.access(name, os.R_OK):
        return False
    with open(name, "rb") as file:
        return file.read(len(_DATABASE_HEAD)) == _DATABASE_HEAD
