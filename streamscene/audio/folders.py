"""From the files and folders that a user names to a list of recordings."""

import os
from collections.abc import Iterator, Sequence

from streamscene.errors import StreamsceneError

SUFFIXES = tuple(
    f".{suffix}"
    for suffix in [
        "3g2",
        "3gp",
        "aac",
        "ac3",
        "aif",
        "aifc",
        "aiff",
        "alac",
        "amr",
        "ape",
        "asf",
        "au",
        "avi",
        "bwf",
        "caf",
        "dts",
        "eac3",
        "f4v",
        "flac",
        "flv",
        "gsm",
        "m2ts",
        "m4a",
        "m4b",
        "m4v",
        "mka",
        "mkv",
        "mov",
        "mp1",
        "mp2",
        "mp3",
        "mp4",
        "mpc",
        "mpeg",
        "mpg",
        "mts",
        "mxf",
        "oga",
        "ogg",
        "ogv",
        "opus",
        "ra",
        "rf64",
        "rm",
        "snd",
        "sph",
        "spx",
        "ts",
        "tta",
        "voc",
        "vob",
        "w64",
        "wav",
        "wave",
        "weba",
        "webm",
        "wma",
        "wmv",
        "wv",
    ]
)


def walk(folder: str) -> Iterator[str]:
    """The audio and video files below a folder, in order. Hidden ones are passed over."""

    def refuse(error: OSError) -> None:
        raise StreamsceneError(f"{error.filename}: cannot read the folder: {error.strerror}")

    seen = set()
    for root, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        seen.add(os.path.realpath(root))
        below = (name for name in sorted(folders) if not name.startswith("."))
        folders[:] = [name for name in below if os.path.realpath(os.path.join(root, name)) not in seen]
        wanted = (name for name in sorted(files) if name.lower().endswith(SUFFIXES) and not name.startswith("."))
        yield from (os.path.join(root, name) for name in wanted)


def recordings(inputs: Sequence[str]) -> tuple[list[str], list[str]]:
    """Each recording once, and what is wrong with the folders that hold none."""
    paths: dict[str, str] = {}
    problems = []
    for given in inputs:
        found = list(walk(given)) if os.path.isdir(given) else [given]
        problems += [f"{given}: no audio or video files in this folder; check the path"] * (not found)
        for path in found:
            paths.setdefault(os.path.abspath(path), path)
    return list(paths.values()), problems
