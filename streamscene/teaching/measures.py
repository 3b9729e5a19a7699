"""Scoring events against labels. docs/effects.md defines each figure."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from streamscene.effects.habits import PAUSE_S
from streamscene.events import Scene
from streamscene.timeline.sheets import Label

Stretch = tuple[float, float]  # start_s, end_s
Pairing = tuple[str, int | None]  # a label's text, a category's id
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
        if result:
            last_start_s, last_end_s = result[-1]
            if start_s - last_end_s < pause_s:
                result[-1] = (last_start_s, max(last_end_s, end_s))
                continue
        result.append((start_s, end_s))
    return result


def matched(moments: Sequence[float], allowed: Sequence[Stretch]) -> int:
    """How many of the ordered stretches can each be given a moment of its own."""
    hits = 0
    unused = deque(sorted(moments))
    for start_s, end_s in allowed:
        while unused and unused[0] < start_s:
            unused.popleft()
        if unused and unused[0] <= end_s:
            unused.popleft()
            hits += 1
    return hits


def _covered_s(stretches: Iterable[Stretch]) -> float:
    return sum(end_s - start_s for start_s, end_s in joined(stretches, 0))


def effect_counts(said: Sequence[Stretch], labels: Sequence[Stretch]) -> Counter[str]:
    """One effect in one recording: events that are right, said and true, and the same in seconds."""
    true = joined(labels, PAUSE_S)
    allowed = [(start_s - EARLY_S, end_s + LATE_S) for start_s, end_s in true]
    hits = matched([start_s for start_s, _ in said], allowed)
    said_s = _covered_s(said)
    true_s = _covered_s(labels)
    hit_s = said_s + true_s - _covered_s([*said, *labels])
    return Counter(
        {"hits": hits, "said": len(said), "true": len(true), "hit_s": hit_s, "said_s": said_s, "true_s": true_s}
    )


def boundary_counts(scenes: Sequence[Scene], labels: Sequence[Label], slack_s: float) -> Counter[str]:
    """One recording's boundaries that are right, said and true. Its start is not one."""
    said = [scene.start_s for scene in scenes[1:]]
    true = [label.start_s for label in labels if label.start_s > slack_s]
    hits = matched(said, [(at_s - slack_s, at_s + slack_s) for at_s in true])
    return Counter(hits=hits, said=len(said), true=len(true))


def shared_seconds(scenes: Sequence[Scene], labels: Sequence[Label]) -> Counter[Pairing]:
    """For each label and category, the whole seconds that they have in common."""
    starts_s = [scene.start_s for scene in scenes]
    shared = Counter[Pairing]()
    for label in labels:
        middles_s = np.arange(label.start_s + 0.5, min(label.end_s, scenes[-1].end_s))  # of each second
        running = np.searchsorted(starts_s, middles_s, side="right") - 1
        shared.update((label.text, scenes[n].category) for n in running)
    return shared


def _pairs_within(sizes: ArrayLike) -> float:
    """How many ordered pairs of seconds lie inside sets of these sizes."""
    sizes = np.asarray(sizes)
    return float((sizes * (sizes - 1)).sum())


def agreement(shared: Counter[Pairing]) -> dict[str, float]:
    """Purity and the adjusted Rand index of categories against labels."""
    labels = {label for label, _ in shared}
    categories = {category for _, category in shared}
    table = np.array([[shared[label, category] for category in categories] for label in labels], float)
    in_both = _pairs_within(table)
    in_labels = _pairs_within(table.sum(axis=1))
    in_categories = _pairs_within(table.sum(axis=0))
    by_chance = in_labels * in_categories / max(_pairs_within(table.sum()), 1)
    at_most = (in_labels + in_categories) / 2
    ari = (in_both - by_chance) / (at_most - by_chance) if at_most > by_chance else 1.0
    purity = float(table.max(axis=0).sum() / table.sum())
    return {"purity": purity, "ari": ari, "categories": len(categories)}
