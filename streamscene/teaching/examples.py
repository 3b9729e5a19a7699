"""A folder of a user's recordings as examples: a name, and a few seconds of sound."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamscene.audio.folders import walk
from streamscene.audio.read import mono_blocks
from streamscene.effects.model import COUNTER
from streamscene.effects.taught import MAX_EFFECTS, effect_name
from streamscene.errors import StreamsceneError
from streamscene.features import SAMPLE_RATE_HZ, Floats
from streamscene.timeline.sheets import Label, labels_of

BACKGROUND = "background"  # the name of sound that is none of the effects
MAX_EXAMPLES = 2000
MAX_EXAMPLE_S = 30.0  # of a longer one, the loudest stretch is used
_SEARCH_STEP_S = 4
_POINT_S = 1.0  # a point label stands for this long after it
_MARGIN_S = 1.0  # background keeps this far from any label
_SHORTEST_BACKGROUND_S = 2.0
_BACKGROUND_S = 10.0
_BACKGROUND_PIECES = 12  # from between the labels of each recording


class Example(NamedTuple):
    name: str
    samples: Floats
    where: str


def _loudest(path: Path) -> Floats:
    """The whole of a short recording; of a long one, its loudest stretch."""
    most = int(MAX_EXAMPLE_S * SAMPLE_RATE_HZ)
    best = recent = np.empty(0, np.float32)
    for block in mono_blocks(path):
        recent = np.concatenate([recent[-most:], block])
        for start in range(0, max(1, len(recent) - most + 1), _SEARCH_STEP_S * SAMPLE_RATE_HZ):
            stretch = recent[start : start + most]
            if stretch @ stretch >= best @ best:
                best = stretch.copy()
    return best


def _between(labels: Sequence[Label]) -> list[Label]:
    """Stretches of a labelled recording in which nothing is labelled, up to a little after the last label."""
    last_s = max(label.end_s for label in labels) + _BACKGROUND_S
    free = []
    covered_s = 0.0
    for label in [*labels, Label(last_s, last_s, "")]:
        start_s, end_s = covered_s + _MARGIN_S, label.start_s - _MARGIN_S
        if end_s - start_s >= _SHORTEST_BACKGROUND_S:
            free.append(Label(start_s, min(end_s, start_s + _BACKGROUND_S), BACKGROUND))
        covered_s = max(covered_s, label.end_s)
    return free[:: max(1, math.ceil(len(free) / _BACKGROUND_PIECES))]


def _with_length(label: Label) -> Label:
    if label.end_s > label.start_s:
        return label._replace(end_s=min(label.end_s, label.start_s + MAX_EXAMPLE_S))
    return label._replace(end_s=label.start_s + _POINT_S)


def _cut_out(path: Path, labels: Sequence[Label]) -> list[list[Floats]]:
    """Each label's samples, in pieces. One that lies past the recording's end gets none."""
    pieces: list[list[Floats]] = [[] for _ in labels]
    at = 0
    for block in mono_blocks(path):
        for label, own in zip(labels, pieces, strict=True):
            start, end = int(label.start_s * SAMPLE_RATE_HZ) - at, int(label.end_s * SAMPLE_RATE_HZ) - at
            if start < len(block) and end > 0:
                own.append(block[max(0, start) : end].copy())
        at += len(block)
    return pieces


def _labelled(path: Path, labels: Sequence[Label], folder_name: str) -> Iterator[Example]:
    """An example for each label, and some of what lies between them."""
    background = _between([label._replace(end_s=max(label.end_s, _with_length(label).end_s)) for label in labels])
    labels = [*map(_with_length, labels), *background]
    for label, pieces in zip(labels, _cut_out(path, labels), strict=True):
        where = f"{path} at {label.start_s:.1f} s"
        name = effect_name(label.text) or folder_name
        if not pieces and name == BACKGROUND:
            continue
        if not pieces:
            raise StreamsceneError(f"{where}: the label lies past the end; correct it")
        if not name:
            raise StreamsceneError(f"{where}: the label has no text; correct it")
        yield Example(name, np.concatenate(pieces), where)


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
