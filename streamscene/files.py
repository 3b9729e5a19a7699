"""Writing files whole, under safe names and within a cap."""

import calendar
import errno
import hashlib
import itertools
import os
import re
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

_MAX_SLUG_CHARACTERS = 60  # even at 4 bytes each, they fit in the 255 that a file's name may have
_UNSAFE_IN_NAME = re.compile(r"[^\w.\- ]|^[. ]|[. ]$")
# Control characters, line and paragraph separators, changes of writing direction, and lone surrogates.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_DEVICE_FOLDER = re.compile(r"/dev|/dev/fd|/proc/.*/fd")  # where /dev/stdout and its like are

_STAMP = "%Y%m%dT%H%M%SZ"
_TIMED_NAME = re.compile(r"(\d{8}T\d{6}Z)(_\d+)?\..+")
_RECEIPTS = ".streamscene"
_BEGUN = "begun"  # what a receipt has in place of a checksum until its file is finished
_HEAD_BYTES = 65_536  # where tags are, which an editor can change without changing the size or the time
_GROWING_S = 60.0  # an unfinished file that changes after a longer rest was changed by someone else
_RENAME_S = 1.0  # between the last write to a file and its taking its name
# By kind, the files that a version without receipts wrote, and how long after the time in its name one was complete.
_EARLIER_NAMES = {"clip": r"[^.]+\.[^.]+\.clip\.flac", "programme": r"[^.]+\.programme\.(mp3|mka)"}
_EARLIER_COMPLETE_S = {"clip": 130, "programme": 3630}


@contextmanager
def replacing(path: Path, *, follow_link: bool = False) -> Iterator[Path]:
    """A path to write to, which becomes `path` only if the block succeeds. An existing file's permissions stay.

    A link at `path` is itself replaced, and what it leads to stays. `follow_link` is for a path that a user typed.
    """
    if path.is_fifo() or path.is_char_device() or _DEVICE_FOLDER.fullmatch(os.path.realpath(path.parent)):
        yield path
        return
    if follow_link:
        path = Path(os.path.realpath(path))
    _check_replaceable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.stat() if path.exists() else None
    part = path.with_name(f".{os.urandom(6).hex()}{path.suffix}")
    try:
        if old:
            part.touch(0o600, exist_ok=False)  # what was private is not to be read meanwhile
        yield part
        if old:
            _copy_permissions(old, part)
        part.replace(path)
    except OSError as error:
        if error.filename == str(part):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            part.unlink()


def _check_replaceable(path: Path) -> None:
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
    if path.exists() and not path.is_symlink() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))


def _copy_permissions(old: os.stat_result, path: Path) -> None:
    """As far as this user and this file system may."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(path, -1, old.st_gid)
            os.chown(path, old.st_uid, -1)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(old.st_mode))


def slug(text: str) -> str:
    """The text as one level of a path or topic. Different texts stay different."""
    safe = _UNSAFE_IN_NAME.sub("_", text)[:_MAX_SLUG_CHARACTERS]
    if safe == text:
        return text
    checksum = zlib.crc32(text.encode(errors="surrogatepass"))
    return f"{safe}-{checksum:08x}"


def numbered(name: str) -> Iterator[str]:
    """NAME, NAME-2, NAME-3 and so on, for whoever looks for one that is free."""
    yield name
    for number in itertools.count(2):
        yield f"{name}-{number}"


def printable(text: str) -> str:
    """The text on one line, with nothing in it that a terminal or a label file would act on."""
    return _UNPRINTABLE.sub(" ", text)


def timed_path(folder: Path, stream: str, unix: float, ending: str) -> Path:
    """Reserve a free path FOLDER/STREAM/20270103T142500Z..., in a folder that exists. `ending` ends in .KIND.SUFFIX.

    The file counts towards the cap of its kind. Call `finish_timed` when it is complete.
    """
    receipts = _Receipts(folder / slug(stream), _kind(ending))
    receipts.prepare()
    stamp = time.strftime(_STAMP, time.gmtime(unix))
    path = receipts.files / f"{stamp}{ending}"
    numbers = itertools.count(1)
    while os.path.lexists(path) or not receipts.begin(path):
        path = receipts.files / f"{stamp}_{next(numbers):03}{ending}"
    return path


def finish_timed(path: Path) -> None:
    """Note that a file from `timed_path` is complete. Any change from now on makes it the user's."""
    _Receipts(path.parent, _kind(path.name)).finish(path)


def enforce_cap(folder: Path, kind: str, max_bytes: float) -> None:
    """Delete the oldest of our own files until the rest fit. The newest stays, and so do those being written.

    A file is ours if `timed_path` named it, and it is still in that place and as we left it.
    """
    growing: list[_OwnFile] = []
    complete: list[_OwnFile] = []
    for of_stream in (folder / _RECEIPTS / kind).glob("*/"):
        files = sorted(_Receipts(folder / of_stream.name, kind).own_files(), key=lambda file: file.changed_unix)
        if files and files[-1].may_be_growing():
            growing.append(files.pop())
        complete += files
    complete.sort(key=lambda file: (file.stamp, file.changed_unix), reverse=True)
    total_bytes = sum(file.size_bytes for file in growing)
    for n, file in enumerate(complete):
        total_bytes += file.size_bytes
        is_newest = n == 0 and not growing
        if total_bytes > max_bytes and not is_newest:
            file.delete()


def _kind(name: str) -> str:
    return name.split(".")[-2]


def _digest(*facts: object) -> str:
    return hashlib.blake2b(ascii(facts).encode(), digest_size=12).hexdigest()


def _head_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return f"{zlib.crc32(file.read(_HEAD_BYTES)):08x}"


class _OwnFile(NamedTuple):
    path: str
    stamp: str
    size_bytes: int
    changed_unix: float
    receipt: str

    @property
    def checksum(self) -> str:
        return self.receipt.rpartition("-")[2]

    def may_be_growing(self) -> bool:
        return self.checksum == _BEGUN and time.time() - self.changed_unix < _GROWING_S

    def delete(self) -> None:
        with suppress(FileNotFoundError):  # another stream's writer was first
            if self.checksum in (_BEGUN, _head_checksum(Path(self.path))):
                Path(self.path).unlink()
            Path(self.receipt).unlink()


class _Receipts:
    """The proof of what we wrote in one stream's folder: empty files in FOLDER/.streamscene/KIND/STREAM.

    A finished file's receipt is named KEY-CHECKSUM, where the key is a digest of its name, size and time. An
    unfinished one's is KEY-begun, with a digest of its name alone, and has the time at which it was last seen to grow.
    Unlike a list, they need no lock between processes and no room on a full disk.
    """

    def __init__(self, files: Path, kind: str) -> None:
        self.files = files
        self._kind = kind
        self._folder = files.parent / _RECEIPTS / kind / files.name

    def prepare(self) -> None:
        self.files.mkdir(parents=True, exist_ok=True)
        if not self._folder.is_dir():
            self._folder.mkdir(parents=True, exist_ok=True)
            self._adopt_earlier_files()

    def begin(self, path: Path) -> bool:
        """False means that another writer has just taken this name."""
        try:
            self._begun(path).touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def finish(self, path: Path) -> None:
        with suppress(FileNotFoundError):  # it was never written, or has been moved away
            key = self._finished_key(path.name, path.lstat())
            (self._folder / f"{key}-{_head_checksum(path)}").touch()
        self._begun(path).unlink(missing_ok=True)

    def own_files(self) -> list[_OwnFile]:
        """Also throws away the receipts of files that have gone or changed."""
        unmatched = {entry.name.partition("-")[0]: entry.path for entry in _entries(self._folder)}
        own = []
        for entry, stamp, status in self._timed_files():
            receipt = unmatched.pop(self._finished_key(entry.name, status), None)
            if receipt is None:
                begun = unmatched.pop(_digest(entry.name), None)
                if begun is None or not self._has_only_grown(Path(begun), status):
                    continue
                receipt = begun
            own.append(_OwnFile(entry.path, stamp, status.st_size, status.st_mtime, receipt))
        for receipt in unmatched.values():
            with suppress(FileNotFoundError):
                if time.time() - Path(receipt).stat().st_mtime > _GROWING_S:  # or its file may be about to appear
                    Path(receipt).unlink()
        return own

    def _begun(self, path: Path) -> Path:
        return self._folder / f"{_digest(path.name)}-{_BEGUN}"

    @staticmethod
    def _finished_key(name: str, status: os.stat_result) -> str:
        return _digest(name, status.st_size, status.st_mtime_ns)

    @staticmethod
    def _has_only_grown(receipt: Path, status: os.stat_result) -> bool:
        """Whether an unfinished file's last change follows on from those that we saw. If so, it is noted as seen."""
        try:
            rest_s = status.st_mtime - receipt.stat().st_mtime
            if abs(rest_s) > _GROWING_S:
                return False
            if rest_s > 0:
                os.utime(receipt, ns=(status.st_mtime_ns, status.st_mtime_ns))
        except FileNotFoundError:
            return False  # it was finished just now
        return True

    def _timed_files(self) -> Iterator[tuple[os.DirEntry[str], str, os.stat_result]]:
        """The plain files whose names begin with a time, each with that time as it is written, and its status."""
        for entry in _entries(self.files):
            timed = _TIMED_NAME.fullmatch(entry.name)
            if timed and entry.is_file(follow_symlinks=False):
                with suppress(FileNotFoundError):
                    yield entry, timed[1], entry.stat(follow_symlinks=False)

    def _adopt_earlier_files(self) -> None:
        """Take over what was written without receipts, if its times show that nobody has touched it since.

        Copying, renaming or linking a file moves its ctime, even where its mtime is kept.
        """
        if self._kind not in _EARLIER_NAMES:
            return
        for entry, stamp, status in self._timed_files():
            if not re.fullmatch(_EARLIER_NAMES[self._kind], entry.name):
                continue
            with suppress(ValueError, PermissionError):  # digits that are no time, or someone else's file
                start_unix = calendar.timegm(time.strptime(stamp, _STAMP))
                complete_unix = start_unix + _EARLIER_COMPLETE_S[self._kind]
                if start_unix <= status.st_mtime <= complete_unix and status.st_ctime - status.st_mtime < _RENAME_S:
                    self.finish(Path(entry.path))


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except FileNotFoundError, NotADirectoryError:
        return []
