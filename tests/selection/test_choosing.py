"""The recommendation finds the true number of clusters, and none in noise."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import covey
from covey.distances import EUCLIDEAN
from covey.points import Workers
from covey.rows import load_rows
from covey.scores.stability import narrowed

ROUND = {"s1": 15, "s3": 15, "a1": 20, "a3": 50, "unbalance": 8, "r15": 15, "hepta": 7}
NOISE = {
    "uniform": lambda random: random.random((400, 2)),
    "gaussian": lambda random: random.normal(size=(400, 3)),
    "lognormal": lambda random: random.lognormal(size=(400, 2)),
    "five-point answers": lambda random: random.integers(1, 6, (400, 2)),
}


def labelled(shared_data, name):
    return np.loadtxt(shared_data / "labelled" / f"{name}.csv", delimiter=",")


def islands(sizes, seed=0):
    """Unit Gaussians of these sizes, 30 apart on a line."""
    rows = np.random.default_rng(seed).normal(size=(sum(sizes), 2))
    rows[:, 0] += 30 * np.repeat(range(len(sizes)), sizes)
    return rows


@pytest.mark.parametrize(("name", "k"), [*ROUND.items(), ("twodiamonds", 2)])
def test_round_sets(shared_data, name, k):
    assert covey.choose_k(labelled(shared_data, name)).recommended.k == k


@pytest.mark.parametrize(("name", "k"), [("spiral", 3), ("chainlink", 2), ("lsun", 3)])
def test_connected_sets(shared_data, name, k):
    assert covey.choose_level(covey.hac(labelled(shared_data, name))).recommended.k == k


def test_iris_under_both_rules(iris):
    choice = covey.choose_k(iris)
    assert (choice.recommended.k, choice.lowest_error.k) == (3, 7)
    assert choice.recommended.squared_error == pytest.approx(78.94084)


def test_balance_has_no_clusters(balance):
    choice = covey.choose_k(balance)
    assert choice.recommended.k == 1 < choice.shown.k
    assert choice.arbitrary
    level = covey.choose_level(covey.hac(balance))
    assert (level.recommended.k, level.shown.k, level.lowest_error.k) == (1, 1, 625)


@pytest.mark.parametrize("noise", NOISE)
def test_noise_has_no_clusters(noise):
    rows = NOISE[noise](np.random.default_rng(0))
    assert covey.choose_k(rows).recommended.k == 1
    assert covey.choose_level(covey.hac(rows)).recommended.k == 1


def test_a_given_range_is_kept_to():
    choice = covey.choose_k(islands([40] * 9), range(2, 6))
    assert [row.k for row in choice.table] == [2, 3, 4, 5]
    assert choice.recommended.k == 5
    assert "there may be more" in choice.reason


@pytest.mark.parametrize("linkage", ["single", "ward", "complete", "average"])
def test_each_linkage_finds_islands(linkage):
    cut = covey.choose_level(covey.hac(islands([90, 70, 50, 30]), linkage)).recommended
    assert cut.sizes.tolist() == [90, 70, 50, 30]


def test_a_lone_outlier_does_not_decide_the_level():
    tree = covey.hac(np.vstack([islands([80, 60, 40]), [[0, 1000]]]))
    assert covey.choose_level(tree).recommended.sizes.tolist() == [80, 60, 40, 1]


def test_many_strays_join_the_groups_and_are_not_counted_as_clusters():
    strays = np.random.default_rng(1).uniform(-300, 300, (40, 2))
    choice = covey.choose_level(covey.hac(np.vstack([islands([200, 150]), strays])))
    assert choice.recommended.k == 2
    assert covey.adjusted_rand(choice.recommended.labels[:350], np.repeat([0, 1], [200, 150])) == 1


@pytest.mark.parametrize("linkage", ["single", "robust", "average", "centroid"])
def test_a_least_size_holds_under_both_rules(linkage):
    tree = covey.hac(np.vstack([islands([80, 60, 40]), [[0, 1000]]]), linkage)
    choice = covey.choose_level(tree, min_size=10)
    assert choice.recommended.k == 3
    assert choice.lowest_error.sizes.min() >= 10


def test_whole_weights_count_as_repeats_and_rows_of_weight_zero_as_none():
    bridge = np.column_stack([np.linspace(0, 30, 300), np.zeros(300)])
    rows, weights = np.vstack([islands([80, 60]), bridge]), np.repeat([3, 0], [140, 300])
    assert covey.choose_k(rows, weights=weights).recommended.k == 2
    assert covey.choose_level(covey.hac(rows, "ward", weights=weights)).recommended.k == 2


def test_many_rows_are_judged_on_a_sample_and_fitted_whole():
    choice = covey.choose_k(islands([30_000, 15_000, 200]))
    assert choice.recommended.sizes.tolist() == [30_000, 15_000, 200]
    assert "sample" in choice.notices[0]


def test_a_samples_threshold_is_tried_on_the_full_tree():
    rows = islands([100, 80, 60])
    tree, sample = covey.hac(rows), covey.hac(rows[::3])
    moved = covey.transfer_threshold(tree, sample).recommended
    assert moved.t_s == covey.choose_level(sample).recommended.threshold
    cut = tree.cut(threshold=moved.t_s)
    assert (moved.k_f, moved.k_s, moved.e_s) == (3, cut.k, cut.squared_error)
    with pytest.raises(ValueError, match="the same way"):
        covey.transfer_threshold(tree, covey.hac(rows, p=1))


@pytest.mark.parametrize("method", ["kmeans", "hac"])
def test_norms_agree_on_clear_groups(method):
    compared = covey.compare_norms(islands([50, 40, 30]), [1, 2], method)
    assert compared.recommended_ks == (3, 3)
    assert (compared.agreement == 1).all()


def test_real_groups_are_stable_and_arbitrary_ones_are_not():
    rows, noise = islands([100, 80, 60]), np.random.default_rng(0).normal(size=(240, 8))
    assert covey.stability(rows, covey.kmeans(rows, 3)).agreement == 1
    assert covey.stability(noise, covey.kmeans(noise, 3)).agreement < 0.7


@pytest.mark.parametrize("metric", ["lp", "cosine"])
def test_the_table_of_wide_rows_holds_their_exact_silhouette(draw, metric):
    rows = draw("blobs", 90, 130)
    choice = covey.choose_k(rows, [7], metric=metric)
    expected = covey.silhouette(rows, choice.recommended.labels, metric=metric)
    assert choice.table[0].silhouette == pytest.approx(expected, abs=1e-12)


def test_refits_of_very_wide_rows_keep_their_distances_and_their_copies():
    rows = 1e6 + np.random.default_rng(0).normal(size=(20, 500))[[*range(20), 3, 3]]
    turned = narrowed(load_rows(rows, EUCLIDEAN, Workers())).coordinates
    assert turned.shape == (22, 22)
    np.testing.assert_allclose(pdist(turned), pdist(rows), rtol=1e-12)
