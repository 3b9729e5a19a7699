import itertools

import numpy as np
import pytest

from streamscene import coclustering as cc


def table(sizes, seed=0):
    """Scenes of len(sizes) kinds, each mostly two of 13 effects."""
    rng, kinds = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    return np.array([rng.dirichlet(0.05 + 4 * (np.arange(13) // 2 == kind)) for kind in kinds]), kinds


def same_partition(a, b):
    return len(set(zip(a, b, strict=True))) == len(set(a)) == len(set(b))


FIGURE_1 = np.kron(np.eye(2), [[0.8, 0.2], [0.7, 0.3], [0.2, 0.8], [0.3, 0.7]])  # gunshot, explosion, cheer, laughter


def test_the_papers_figure_1_gives_two_categories_by_equation_11_and_by_default():
    for found in (cc.cocluster_by_bic(FIGURE_1), cc.cocluster_by_distinctness(FIGURE_1, 0.25)):
        assert same_partition(found.categories, [0] * 4 + [1] * 4)
        assert same_partition(found.groups, [0, 0, 1, 1])


@pytest.mark.parametrize("seed", range(4))
def test_a_given_size_reaches_the_best_of_all_co_clusterings(seed):
    p = np.random.default_rng(seed).dirichlet([0.4] * 4, 6)
    best = max(
        cc.mutual_information(np.eye(2)[list(rows)].T @ p @ np.eye(2)[list(columns)])
        for rows in itertools.product((0, 1), repeat=6)
        for columns in itertools.product((0, 1), repeat=4)
    )
    assert cc.cocluster(p, 2, 2, seed, starts=20).information_bits == pytest.approx(best)


def test_the_loss_never_rises():
    p, rng = table([20] * 5)[0], np.random.default_rng(0)
    found, kept = (rng.permutation(100) % 5, rng.permutation(13) % 4), []
    for rounds in (0, 1, 1, 1, 1):
        *found, bits = cc.refine(p, *found, rounds=rounds)
        kept.append(round(bits, 9))
    assert kept == sorted(kept) and kept[0] < kept[-1] < cc.mutual_information(p)


@pytest.mark.parametrize("sizes", [[300], [31, 38, 89, 89, 25], [2300, 2800, 6500, 6500, 1900], [2000, 2000, 8]])
def test_the_default_rule_finds_the_kinds_however_many_scenes_there_are(sizes):
    p, kinds = table(sizes)
    found = cc.cocluster_by_distinctness(p, 0.25).categories
    assert found.max() + 1 == len(sizes)
    assert all(np.bincount(found[kinds == kind]).max() > 0.97 * size for kind, size in enumerate(sizes))


def test_xmeans_finds_round_clusters():
    kinds = np.repeat(range(3), 60)
    assert same_partition(cc.xmeans(20 * np.eye(3)[kinds] + np.random.default_rng(0).normal(size=(180, 3))), kinds)
