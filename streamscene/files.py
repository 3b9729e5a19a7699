"""Writing files whole, under safe names and within a cap."""

import os
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_MAX_SLUG_CHARACTERS = 60  # even at 4 bytes each, they fit in the 255 that a file's name may have
_UNSAFE_IN_NAME = re.compile(r"[^\w.\- ]|^[. ]|[. ]$")
# Control characters, line and paragraph separators, changes of writing direction, and lone surrogates.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` only if the block succeeds."""
    if path.exists() and not (path.is_file() or path.is_dir()):  # a pipe, or /dev/null
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield part
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


def slug(text: str) -> str:
    """The text as one level of a path or topic. Different texts stay different."""
    safe = _UNSAFE_IN_NAME.sub("_", text)[:_MAX_SLUG_CHARACTERS]
    if safe == text:
        return text
    checksum = zlib.crc32(text.encode(errors="replace"))
    return f"{safe}-{checksum:08x}"


def printable(text: str) -> str:
    """The text on one line, with nothing in it that a terminal or a label file would act on."""
    return _UNPRINTABLE.sub(" ", text)


def timed_path(folder: Path, stream: str, unix: float, ending: str) -> Path:
    """A free path FOLDER/STREAM/20270103T142500Z..., in a folder that exists."""
    folder = folder / slug(stream)
    folder.mkdir(parents=True, exist_ok=True)
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(unix))
    path = folder / f"{stamp}{ending}"
    taken = 0
    while path.exists():
        taken += 1
        path = folder / f"{stamp}_{taken:03}{ending}"
    return path


def enforce_cap(folder: Path, kind: str, max_bytes: float) -> None:
    """Delete the oldest of our own files, STREAM/TIME.KIND.*, until the rest fit. The newest, and others, stay."""
    newest_first = sorted(folder.glob(f"*/????????T??????Z*.{kind}.*"), key=lambda path: path.name, reverse=True)
    total_bytes = 0
    for n, path in enumerate(newest_first):
        try:
            total_bytes += path.stat().st_size
            if total_bytes > max_bytes and n > 0:
                path.unlink()
        except FileNotFoundError:
            continue  # another stream's writer was first
