import itertools

import numpy as np
import pytest

from streamscene.lda import fit_lda
from streamscene.novelty import mahalanobis, novelty, peaks
from streamscene.segmentation import (
    DISCOUNT_LAG,
    MeanSearch,
    MoveCosts,
    Segmenter,
    StateSearch,
    exact_path,
    segment,
    typical_member,
)

SEARCHES = {"means": lambda: MeanSearch(20, 2, 12), "states": lambda: StateSearch(20, 5, 6)}


def vectors(letters, noise=0.2):
    return 3 * np.eye(4)[["abcd".index(c) for c in letters]] + np.random.default_rng(0).normal(
        0, noise, (len(letters), 4)
    )


def scenes(letters, search):
    cuts = [0, *segment(vectors(letters), Segmenter(SEARCHES[search](), 2, 12, 2)), len(letters)]
    return [letters[a:b] for a, b in itertools.pairwise(cuts)]


@pytest.mark.parametrize("search", SEARCHES)
def test_plateaus_are_scenes_and_blips_are_not(search):
    assert scenes("aaaaabbbbb", search) == ["aaaaa", "bbbbb"]
    assert scenes("aaaabaaaa", search) == ["aaaabaaaa"]
    assert scenes("a" * 40 + "b" * 31 + "a" * 25, search) == ["a" * 40, "b" * 31, "a" * 25]


@pytest.mark.parametrize("search", SEARCHES)
def test_a_steady_hour_is_one_scene(search):
    assert len(scenes("a" * 7200, search)) == 1


@pytest.mark.parametrize("seed", range(8))
def test_the_published_program_finds_the_cheapest_of_all_paths(seed):
    a = np.random.default_rng(seed).normal(size=(7, 2))

    def cost(states):
        moves = [0.5 + 0.3 / np.linalg.norm(a[i] - a[j]) for i, j in itertools.pairwise(states) if i != j]
        return np.square(a[list(states)] - a).sum() + sum(moves)

    best = min(map(cost, itertools.combinations_with_replacement(range(7), 7)))
    states, exact = exact_path(a, 0.5, 0.3)
    online = StateSearch(0.5, 0.3, look_back=7)
    online.extend(a)
    online.path(final=True)
    assert (exact, cost(states), online.cost) == pytest.approx((best, best, best))


@pytest.mark.parametrize("seed", range(8))
def test_the_search_over_means_finds_the_cheapest_of_all_512_cuts(seed):
    a = np.random.default_rng(seed).normal(size=(10, 2))

    def cost(cuts):
        return sum(np.square(part - part.mean(0)).sum() for part in np.split(a, cuts)) + 1.5 * len(cuts)

    best = min(cost(list(cuts)) for n in range(10) for cuts in itertools.combinations(range(1, 10), n))
    assert cost(segment(a, Segmenter(MeanSearch(1.5, 1, 10), 1, 20))) == pytest.approx(best)


def test_a_discount_lowers_the_cost_of_the_move_that_it_lags_behind():
    costs = MoveCosts(10)
    costs.discount(20 + DISCOUNT_LAG, np.array([0.5, 0.25]))
    assert costs.at(np.arange(19, 23)).tolist() == [10, 5, 7.5, 10]
    costs.keep_only(np.array([21]))
    assert costs.at(np.arange(19, 23)).tolist() == [10, 10, 7.5, 10]


def test_a_discount_decides_a_change_that_is_too_slight_by_itself():
    def path(discounts):
        search = MeanSearch(100, 2, 40)  # a cut between these two plateaus saves 90
        search.extend(vectors("a" * 10 + "b" * 10, noise=0), discounts)
        return search.path(final=True)

    discounts = np.zeros(20)
    discounts[10 + DISCOUNT_LAG] = 0.2
    assert path(None) == ()
    assert path(discounts) == (10,)


def test_each_boundary_is_announced_once_and_within_the_delay():
    a = vectors("".join(c * 17 for c in "abcadbcab"), noise=1.0)
    segmenter = Segmenter(MeanSearch(15, 4, 12), block=3, delay=12, shortest=4)
    found = []
    for at in range(0, len(a), 3):
        new = segmenter.push(a[at : at + 3])
        assert all(at + 3 - boundary <= 12 for boundary in new)
        found += new
    assert found == pytest.approx(range(17, 153, 17), abs=2)


def test_a_ten_second_cross_fade_is_one_boundary():
    share = np.clip((np.arange(300) - 140) / 20, 0, 1)[:, None]
    a = 40 * share * [1, 0] + np.random.default_rng(0).normal(size=(300, 2))
    assert len(segment(a, Segmenter(MeanSearch(300, 10, 57), 6, 57, 10))) > 1
    assert segment(a, Segmenter(MeanSearch(300, 10, 57), 6, 57, 10, fade=20)) == pytest.approx([150], abs=6)


def test_the_typical_member_is_nearest_the_mean():
    assert typical_member(np.array([[0.0], [10], [4], [1]])) == 2


def test_lda_shows_a_change_that_plain_distance_misses():
    rng = np.random.default_rng(0)
    classes = [rng.normal([0, offset], [10, 0.1], (100, 2)) for offset in (0, 2)]
    stream, projection = np.concatenate(classes), fit_lda(classes, 1)
    assert novelty(stream).argmax() != 100
    assert novelty(stream, mahalanobis(stream))[100] > 1.5
    assert peaks(novelty(stream, projection), 10, 5) == [100]
