"""A folder of outputs, in which only files that we wrote, and that nobody has changed since, are replaced."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from streamscene.cli import complain
from streamscene.files import numbered, replacing, slug
from streamscene.timeline.sheets import LABEL_SUFFIXES

LEDGER_NAME = ".streamscene.written"  # a line for each file that we wrote: a digest of its name and content
_MARK = ".streamscene"  # also keeps our labels beside a recording from being read as the user's own


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._ledger = path / LEDGER_NAME
        self._written = set(self._ledger.read_bytes().split()) if self._ledger.is_file() else set()

    def files_for_recordings(self, recordings: Sequence[str], suffix: str) -> dict[str, Path]:
        """A file for each, in the recordings' own tree. Names keep their suffix where they would otherwise clash."""
        if not recordings:
            return {}
        inputs = [Path(os.path.abspath(recording)) for recording in recordings]
        root = os.path.commonpath([path.parent for path in inputs])
        names = [path.relative_to(root) for path in inputs]
        stems = [name.with_suffix("") for name in names]
        if len({str(stem).casefold() for stem in stems}) == len(stems):
            names = stems
        files = {}
        for recording, path, name in zip(recordings, inputs, names, strict=True):
            beside_input = (self._path / name).parent.resolve() == path.parent.resolve()
            mark = _MARK if beside_input and suffix in LABEL_SUFFIXES else ""
            files[recording] = self._path / f"{name}{mark}{suffix}"
        return files

    def files_for_streams(self, streams: Sequence[str], suffix: str) -> dict[str, Path]:
        return {stream: self._path / f"{slug(stream)}{suffix}" for stream in streams}

    @contextmanager
    def replacing(self, wanted: Path, reserved: Collection[Path]) -> Iterator[Path]:
        """A path to write to, which becomes `wanted` or, if that is someone else's, the next name that is free."""
        target = wanted
        others = (path for path in _other_names(wanted) if path not in reserved)
        while not self._may_replace(target):
            target = next(others)
        if target != wanted:
            complain(f"{wanted} is not as streamscene wrote it, so it stays; writing {target.name}")
        with replacing(target) as part:
            yield part
            self._enter(self._digest(target, part))  # first, so that no crash leaves a file of ours unentered

    def _may_replace(self, path: Path) -> bool:
        if not os.path.lexists(path):
            return True
        return path.is_file() and os.access(path, os.R_OK) and self._digest(path, path) in self._written

    def _digest(self, name: Path, content: Path) -> bytes:
        import hashlib  # it loads OpenSSL, which most runs do not need

        with content.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(os.fsencode(name.relative_to(self._path).as_posix()))
        return digest.hexdigest().encode()

    def _enter(self, digest: bytes) -> None:
        if digest not in self._written:
            self._written.add(digest)
            with self._ledger.open("ab") as ledger:
                ledger.write(digest + b"\n")


def _other_names(path: Path) -> Iterator[Path]:
    """NAME.streamscene.vtt, NAME.streamscene-2.vtt and so on."""
    marked = path.stem.removesuffix(_MARK) + _MARK
    return map(path.with_stem, numbered(marked))
