"""Writing files whole, under safe names and within a cap."""

import itertools
import os
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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
    safe = re.sub(r"[^\w.\- ]|^[. ]|[. ]$", "_", text)[:60]
    return safe if safe == text else f"{safe}-{zlib.crc32(text.encode(errors='replace')):08x}"


def printable(text: str) -> str:
    """The text on one line, with nothing in it that a terminal or a label file would act on."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]", " ", text)


def timed_path(folder: Path, stream: str, unix: float, ending: str) -> Path:
    """A free path FOLDER/STREAM/20270103T142500Z..., in a folder that exists."""
    folder, stamp = folder / slug(stream), time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(unix))
    folder.mkdir(parents=True, exist_ok=True)
    paths = (folder / f"{stamp}{f'_{n:03}' if n else ''}{ending}" for n in itertools.count())
    return next(path for path in paths if not path.exists())


def enforce_cap(folder: Path, kind: str, max_bytes: float) -> None:
    """Delete the oldest of our own files, STREAM/TIME.KIND.*, until the rest fit. Others are left alone."""
    ours = sorted(folder.glob(f"*/????????T??????Z*.{kind}.*"), key=lambda path: path.name, reverse=True)
    total = 0
    for n, path in enumerate(ours):
        try:
            total += path.stat().st_size
            if total > max_bytes and n > 0:
                path.unlink()
        except FileNotFoundError:
            continue  # another stream's writer was first
