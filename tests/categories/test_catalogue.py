"""Ids and names through a new clustering."""

import numpy as np

from streamscene.categories.catalogue import Catalogue
from streamscene.categories.table import cluster
from streamscene.config import load_profile
from tests.categories.mixes import PAIRS, mix
from tests.sounds import of


def changes(events):
    return {(event.change, event.category, event.other) for event in of(events, "category")}


def catalogue_of(sorts, rng):
    catalogue = Catalogue("home", load_profile("home"))
    for sort in sorts:
        catalogue.place(mix(sort, rng))
    return catalogue


def test_splits_and_merges_are_announced_and_a_pinned_name_stays():
    rng = np.random.default_rng(0)
    mixes = [mix(0, rng) for _ in range(30)] + [mix(1, rng) for _ in range(10)]
    catalogue = catalogue_of([0, 2, 3], rng)
    one, twin, rare = catalogue.visible()
    catalogue.rename(one, "TV")
    catalogue.rename(rare, "night")
    ids, events = catalogue.adopt(mixes, [twin.id] * 3 + [one.id] * 37, cluster(mixes, catalogue.profile))
    assert ids == [one.id] * 30 + [4] * 10
    assert changes(events) == {("merged", twin.id, one.id), ("split", 4, one.id)}
    assert [category.name for category in catalogue.visible()][:2] == ["TV", "night"]
    assert {frozenset(group) for group in catalogue.groups} >= set(map(frozenset, PAIRS[:2]))


def test_a_category_without_scenes_dissolves_unless_it_is_spared():
    rng = np.random.default_rng(0)
    catalogue = catalogue_of([0, 1, 2], rng)
    mixes = [mix(0, rng) for _ in range(10)]
    _, events = catalogue.adopt(mixes, [1] * 10, cluster(mixes, catalogue.profile), spare={3})
    assert changes(events) == {("dissolved", 2, None)}
    assert list(catalogue.known) == [1, 3]


def test_a_name_that_no_longer_fits_is_changed():
    rng = np.random.default_rng(0)
    catalogue = catalogue_of([0], rng)
    mixes = [{"birds": 0.9}] * 10
    _, events = catalogue.adopt(mixes, [1] * 10, cluster(mixes, catalogue.profile))
    assert changes(events) == {("renamed", 1, None)}
    assert catalogue.known[1].name == "birds"
