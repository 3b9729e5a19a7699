"""From the files and folders that a user names to a listener for those clips."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from streamscene.airings.clips import Clip, clip_of
from streamscene.airings.index import Index
from streamscene.airings.matcher import Matcher
from streamscene.audio.folders import recordings
from streamscene.audio.read import mono_blocks
from streamscene.errors import InputError
from streamscene.features import SAMPLE_RATE_HZ, Floats

LONGEST_S = 1200


class Watched:
    """Clips under their index. It is a `Listener`, which any number of streams can share."""

    def __init__(self, given: Sequence[str], complain: Callable[[str], None] | None = None) -> None:
        """A clip that cannot be used raises InputError, unless there is `complain` to be told, and another clip."""
        self.paths, self.problems = recordings(given)
        clips = list(self._usable(_names(self.paths, given)))
        if self.problems and not (complain and clips):
            raise InputError(self.problems[0])
        if not clips:
            raise InputError("no clips to look for; give a file or a folder")
        if complain:
            for problem in self.problems:
                complain(problem)
        self.index = Index(clips)

    def __call__(self, stream: str, start_s: float) -> Matcher:
        return Matcher(self.index, stream, start_s)

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.index.entries]

    def _usable(self, names: Sequence[str]) -> Iterator[Clip]:
        for path, name in zip(self.paths, names, strict=True):
            try:
                yield _clip(path, name)
            except InputError as error:
                self.problems.append(str(error))


def _clip(path: str, name: str) -> Clip:
    samples = _samples(path)
    try:
        return clip_of(name, samples)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _samples(path: str) -> Floats:
    blocks = [np.zeros(0, np.float32)]
    count = 0
    for block in mono_blocks(Path(path)):
        blocks.append(block.ravel())
        count += block.size
        if count > LONGEST_S * SAMPLE_RATE_HZ:
            raise InputError(f"{path}: longer than the {LONGEST_S // 60} minutes that a clip may be; cut it shorter")
    return np.concatenate(blocks)


def _names(paths: Sequence[str], given: Sequence[str]) -> list[str]:
    """Each file's name without its suffix, after its subfolder if it has one. Where names clash, the paths."""
    folders = [folder for folder in given if os.path.isdir(folder)]

    def short_name(path: Path) -> str:
        below = next((path.relative_to(folder) for folder in folders if path.is_relative_to(folder)), Path(path.name))
        return (below.parent / below.stem).as_posix()

    short = [short_name(Path(path)) for path in paths]
    uses = Counter(short)
    names = [name if uses[name] == 1 else path for name, path in zip(short, paths, strict=True)]
    return [name.encode(errors="backslashreplace").decode() for name in names]  # JSON cannot hold every file's name
