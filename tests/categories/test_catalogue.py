"""Ids and names through a new clustering."""

import numpy as np
import pytest

from streamscene.categories.catalogue import Catalogue, KnownCategory
from streamscene.categories.table import cluster
from streamscene.config import load_profile
from streamscene.makeup import by_effects
from tests.categories.mixes import PAIRS, mix, textured
from tests.sounds import of

HOME = load_profile("home")


def changes(events):
    return {(event.change, event.category, event.other) for event in of(events, "category")}


def described(sort, rng):
    return by_effects(mix(sort, rng))


def catalogue_of(sorts, rng):
    catalogue = Catalogue("home", HOME)
    for sort in sorts:
        catalogue.place(described(sort, rng))
    return catalogue


def recluster(catalogue, makeups, before, spare=()):
    return catalogue.adopt(makeups, before, cluster(makeups, catalogue.profile), spare)


def test_splits_and_merges_are_announced_and_a_pinned_name_stays():
    rng = np.random.default_rng(0)
    makeups = [described(0, rng) for _ in range(30)] + [described(1, rng) for _ in range(10)]
    catalogue = catalogue_of([0, 2, 3], rng)
    one, twin, rare = catalogue.visible()
    catalogue.rename(rare, "night")
    ids, events = recluster(catalogue, makeups, [twin.id] * 3 + [one.id] * 37)
    assert ids == [one.id] * 30 + [4] * 10
    assert changes(events) == {("merged", twin.id, one.id), ("split", 4, one.id)}
    assert catalogue.known[rare.id].name == "night"
    assert {frozenset(group) for group in catalogue.groups} >= set(map(frozenset, PAIRS[:2]))


def test_a_name_covers_several_kinds_whose_scenes_stay_named_and_attract_others():
    rng = np.random.default_rng(0)
    catalogue = Catalogue("home", HOME)
    programme = [textured(kind, rng) for kind in (0, 1) for _ in range(4)]
    others = [textured(kind, rng) for kind in (2, 3) for _ in range(30)]
    named = catalogue.pin("TV", programme).ids
    ids, _ = recluster(catalogue, programme + others, named + [None] * len(others))
    assert ids[: len(named)] == named
    placed = [catalogue.place(textured(kind, rng))[0] for kind in range(4)]
    assert [catalogue.public(category.id).name == "TV" for category in placed] == [True, True, False, False]
    assert len(catalogue.visible()) == 3


def test_a_category_named_without_textures_attracts_its_scenes_for_good():
    rng = np.random.default_rng(0)
    old = KnownCategory(1, "radio", by_effects({"music": 0.9}), scenes=5, pinned=True)
    catalogue = Catalogue("home", HOME, [old], next_id=2)
    makeups, before = [old.makeup] * 5, [1] * 5
    for kind in (0, 0, 1, 2):
        makeups.append(textured(kind, rng, {"music": 0.8}))
        category, _ = catalogue.place(makeups[-1])
        catalogue.count(category, makeups[-1])
        before, _ = recluster(catalogue, makeups, [*before, category.id])
    assert before == [1] * 9
    assert catalogue.place(textured(3, rng, {"birds": 0.8}))[0].name == "birds"


def test_scenes_heard_by_an_earlier_encoder_keep_their_categories():
    rng = np.random.default_rng(0)
    catalogue = Catalogue("home", HOME)
    earlier = [textured(kind, rng, encoder="earlier") for kind in (0, 1, 0, 1)]
    before, _ = recluster(catalogue, earlier, [None] * 4)
    ids, _ = recluster(catalogue, [*earlier, textured(0, rng)], [*before, None])
    assert ids == [1, 2, 1, 2, 3]


@pytest.mark.parametrize("sizes", [[60], [12] * 5, [8] * 20, [1500, 1500, 2]])
def test_textures_tell_places_apart_that_have_the_same_effects(sizes):
    rng = np.random.default_rng(0)
    kinds = np.repeat(range(len(sizes)), sizes).tolist()
    labels = cluster([textured(kind, rng) for kind in kinds], HOME).labels.tolist()
    assert len(set(zip(kinds, labels, strict=True))) == len(set(labels)) == len(sizes)


def test_a_category_without_scenes_dissolves_unless_it_is_spared():
    rng = np.random.default_rng(0)
    catalogue = catalogue_of([0, 1, 2], rng)
    _, events = recluster(catalogue, [described(0, rng) for _ in range(10)], [1] * 10, spare={3})
    assert changes(events) == {("dissolved", 2, None)}
    assert list(catalogue.known) == [1, 3]


def test_a_name_that_no_longer_fits_is_changed():
    catalogue = catalogue_of([0], np.random.default_rng(0))
    _, events = recluster(catalogue, [by_effects({"birds": 0.9})] * 10, [1] * 10)
    assert changes(events) == {("renamed", 1, None)}
    assert catalogue.known[1].name == "birds"
