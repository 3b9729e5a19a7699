"""A folder of a user's recordings as examples: a name, and a few seconds of sound."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamscene.audio.folders import walk
from streamscene.audio.read import mono_blocks
from streamscene.effects.model import COUNTER
from streamscene.errors import StreamsceneError
from streamscene.features import HOP_S, SAMPLE_RATE_HZ, Floats, level_db
from streamscene.timeline.sheets import Label, labels_of

Flags = NDArray[np.bool_]
BACKGROUND = "background"  # the name of sound that is none of the effects
MAX_EFFECTS = 50
MAX_EXAMPLES = 2000
MAX_EXAMPLE_S = 30.0  # of a longer one, the loudest stretch is used
_BACKGROUND_S = 10.0
_BACKGROUND_PIECES = 12  # from between the labels of each recording


class Example(NamedTuple):
    name: str
    samples: Floats
    where: str


def effect_name(text: str) -> str:
    """Lower case, with underscores between words: "Not-Dog" and "not dog" are both not_dog."""
    return "_".join(re.findall(r"\w+", unicodedata.normalize("NFKC", text).lower()))[:60]


def _loudest(path: Path) -> Floats:
    """The whole of a short recording; of a long one, its loudest stretch."""
    most, size = int(MAX_EXAMPLE_S * SAMPLE_RATE_HZ), int(HOP_S * SAMPLE_RATE_HZ)
    best = recent = np.empty(0, np.float32)
    for block in mono_blocks(path):
        recent = np.concatenate([recent[-most:], block])
        for start in range(0, max(1, len(recent) - most + 1), 8 * size):
            if (some := recent[start : start + most]) @ some >= best @ best:
                best = some.copy()
    return best


def _between(labels: Sequence[Label]) -> list[Label]:
    """Stretches of a labelled recording in which nothing is labelled, up to a little after the last label."""
    free, at_s = [], 0.0
    for start_s, end_s, *_ in [*labels, Label(max(label.end_s for label in labels) + _BACKGROUND_S, 0, "")]:
        if start_s - at_s >= 4:
            free.append(Label(at_s + 1, min(start_s - 1, at_s + 1 + _BACKGROUND_S), BACKGROUND))
        at_s = max(at_s, end_s)
    return free[:: -(-len(free) // _BACKGROUND_PIECES) or 1]


def _labelled(path: Path, labels: Sequence[Label], folder_name: str) -> Iterator[Example]:
    """A point label stands for the second after it."""
    labels = [label if label.end_s > label.start_s else label._replace(end_s=label.start_s + 1) for label in labels]
    labels = [*labels, *_between(labels)]
    pieces: list[list[Floats]] = [[] for _ in labels]
    edges = [(int(a * SAMPLE_RATE_HZ), int(min(b, a + MAX_EXAMPLE_S) * SAMPLE_RATE_HZ)) for a, b, *_ in labels]
    at = 0
    for block in mono_blocks(path):
        for (start, end), own in zip(edges, pieces, strict=True):
            if start < at + len(block) and end > at:
                own.append(block[max(0, start - at) : end - at].copy())
        at += len(block)
    for label, own in zip(labels, pieces, strict=True):
        where, name = f"{path} at {label.start_s:.1f} s", effect_name(label.text) or folder_name
        if name == BACKGROUND and not own:
            continue
        if not own or not name:
            raise StreamsceneError(f"{where}: the label {'has no text' if own else 'lies past the end'}; correct it")
        yield Example(name, np.concatenate(own), where)


def examples_in(folder: Path) -> list[Example]:
    """Each recording is an example of its subfolder's name, or, if labels lie beside it, holds one for each label."""
    if not folder.is_dir():
        raise StreamsceneError(f"{folder}: not a folder; give one with a subfolder of recordings for each effect")
    found: list[Example] = []
    for path in map(Path, walk(str(folder))):
        parts = path.relative_to(folder).parts
        name = effect_name(parts[0]) if len(parts) > 1 else ""
        if labels := labels_of(path, "effects"):
            _check_count(len(found) + len(labels))
            found += _labelled(path, labels, name)
        elif name:
            _check_count(len(found) + 1)
            found.append(Example(name, _loudest(path), str(path)))
        else:
            raise StreamsceneError(
                f"{path}: put it in a subfolder named for its effect, or its labels in {path.stem}.txt"
            )
    for name, samples, where in found:
        if name != BACKGROUND and not name.startswith(COUNTER) and (not len(samples) or np.ptp(samples) < 1e-5):
            raise StreamsceneError(f"{where}: it is silent; remove it, or record it again")
    names = {example.name for example in found} - {BACKGROUND}
    if not 0 < len(names) <= MAX_EFFECTS:
        raise StreamsceneError(
            f"{folder}: it holds {len(names)} effects; give 1 to {MAX_EFFECTS}, a subfolder for each"
        )
    return found


def _check_count(count: int) -> None:
    if count > MAX_EXAMPLES:
        raise StreamsceneError(f"there are over {MAX_EXAMPLES} examples; a few dozen of each effect are plenty")


def loud_windows(hops: Floats, within_db: float = 12.0) -> Flags:
    """Which windows of an example's hops hold the sound, and not only the pause round it."""
    levels = level_db(hops)
    either = np.maximum(levels[:-1], levels[1:])
    return either >= either.max() - within_db
