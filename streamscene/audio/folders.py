"""From the files and folders that a user names to a list of recordings."""

import os
from collections.abc import Iterator, Sequence

from streamscene.errors import StreamsceneError

_SUFFIX_LIST = """
    .3g2 .3gp .aac .ac3 .aif .aifc .aiff .alac .amr .ape .asf .au .avi .bwf .caf .dts .eac3 .f4v .flac .flv .gsm
    .m2ts .m4a .m4b .m4v .mka .mkv .mov .mp1 .mp2 .mp3 .mp4 .mpc .mpeg .mpg .mts .mxf .oga .ogg .ogv .opus .ra .rf64
    .rm .snd .sph .spx .ts .tta .voc .vob .w64 .wav .wave .weba .webm .wma .wmv .wv
"""
SUFFIXES = tuple(_SUFFIX_LIST.split())


def _is_hidden(name: str) -> bool:
    return name.startswith(".")


def _refuse(error: OSError) -> None:
    raise StreamsceneError(f"{error.filename}: cannot read the folder: {error.strerror}")


def walk(folder: str) -> Iterator[str]:
    """The audio and video files below a folder, in order. Hidden ones are passed over."""
    visited = set()  # links are followed, and may lead in a circle
    for root, folders, files in os.walk(folder, onerror=_refuse, followlinks=True):
        visited.add(os.path.realpath(root))
        folders[:] = [  # os.walk enters those that are left in its list
            name
            for name in sorted(folders)
            if not _is_hidden(name) and os.path.realpath(os.path.join(root, name)) not in visited
        ]
        for name in sorted(files):
            if name.lower().endswith(SUFFIXES) and not _is_hidden(name):
                yield os.path.join(root, name)


def recordings(inputs: Sequence[str]) -> tuple[list[str], list[str]]:
    """Each recording once, and what is wrong with the folders that hold none."""
    by_absolute_path: dict[str, str] = {}
    problems = []
    for given in inputs:
        found = list(walk(given)) if os.path.isdir(given) else [given]
        if not found:
            problems.append(f"{given}: no audio or video files in this folder; check the path")
        for path in found:
            by_absolute_path.setdefault(os.path.abspath(path), path)
    return list(by_absolute_path.values()), problems
