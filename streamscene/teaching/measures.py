"""Scoring events against labels. docs/effects.md defines each figure."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from streamscene.effects.tracker import PAUSE_S
from streamscene.events import Scene
from streamscene.timeline.sheets import Label

Stretch = tuple[float, float]
EARLY_S = 1.5  # an event may start this long before its label
LATE_S = 0.5  # or this long after the label's end


def rates(hits: float, said: float, true: float) -> dict[str, float | None]:
    return {
        "precision": hits / said if said else None,
        "recall": hits / true if true else None,
        "f1": 2 * hits / (said + true) if said + true else None,
    }


def joined(stretches: Iterable[Stretch], pause_s: float) -> list[Stretch]:
    """The stretches in order, with those that overlap or are closer than `pause_s` made one."""
    result: list[Stretch] = []
    for start_s, end_s in sorted(stretches):
        if result and start_s - result[-1][1] < pause_s:
            start_s, end_s = result[-1][0], max(result.pop()[1], end_s)
        result.append((start_s, end_s))
    return result


def matched(moments: Sequence[float], allowed: Sequence[Stretch]) -> int:
    """How many of the ordered stretches can each be given a moment of its own."""
    hits, rest = 0, sorted(moments, reverse=True)
    for start_s, end_s in allowed:
        while rest and rest[-1] < start_s:
            rest.pop()
        if rest and rest[-1] <= end_s:
            hits += bool([rest.pop()])
    return hits


def effect_counts(said: Sequence[Stretch], labels: Sequence[Stretch]) -> Counter[str]:
    """One effect in one recording: events that are right, said and true, and the same in seconds."""
    true = joined(labels, PAUSE_S)
    hits = matched([start_s for start_s, _ in said], [(a - EARLY_S, b + LATE_S) for a, b in true])
    ours_s, true_s, either_s = (sum(b - a for a, b in joined(each, 0)) for each in (said, labels, [*said, *labels]))
    seconds = {"hit_s": ours_s + true_s - either_s, "said_s": ours_s, "true_s": true_s}
    return Counter({"hits": hits, "said": len(said), "true": len(true), **seconds})


def boundary_counts(scenes: Sequence[Scene], labels: Sequence[Label], slack_s: float) -> Counter[str]:
    said, true = [scene.start_s for scene in scenes[1:]], [label.start_s for label in labels if label.start_s > slack_s]
    return Counter(hits=matched(said, [(at - slack_s, at + slack_s) for at in true]), said=len(said), true=len(true))


def shared_seconds(scenes: Sequence[Scene], labels: Sequence[Label]) -> Counter[tuple[str, int | None]]:
    """For each label and category, the whole seconds that they have in common."""
    starts, shared = [scene.start_s for scene in scenes], Counter[tuple[str, int | None]]()
    for label in labels:
        seconds = np.arange(label.start_s + 0.5, min(label.end_s, scenes[-1].end_s))
        shared.update((label.text, scenes[n - 1].category) for n in np.searchsorted(starts, seconds, "right"))
    return shared


def agreement(shared: Counter[tuple[str, int | None]]) -> dict[str, float]:
    """Purity and the adjusted Rand index of categories against labels."""
    rows, columns = ({name: n for n, name in enumerate({pair[side] for pair in shared})} for side in (0, 1))
    table = np.zeros((len(rows), len(columns)))
    for (label, category), seconds in shared.items():
        table[rows[label], columns[category]] = seconds
    both, true, ours, every = ((x * (x - 1)).sum() for x in (table, table.sum(1), table.sum(0), table.sum()))
    chance, most = true * ours / max(every, 1), (true + ours) / 2
    ari = float((both - chance) / (most - chance)) if most > chance else 1.0
    return {"purity": float(table.max(axis=0).sum() / table.sum()), "ari": ari, "categories": len(columns)}
