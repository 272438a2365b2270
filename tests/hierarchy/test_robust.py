"""Robust linkage and the lists of neighbours, against their definitions on a full matrix."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from sklearn.cluster import HDBSCAN

import covey
from covey import textbook
from covey.hierarchy import neighbors, spanning
from covey.points import Workers
from covey.points.arrays import frozen

WORKERS = Workers(2)


def kruskal(distances, count):
    """The edges (lower row, higher row, length) and the core distances, by the definition."""
    cores = np.sort(distances, axis=1)[:, min(count, len(distances)) - 1]
    lower, higher = np.triu_indices(len(distances), 1)
    lengths = np.maximum(distances, np.maximum.outer(cores, cores))[lower, higher]
    parts, edges = list(range(len(distances))), []
    for edge in np.lexsort((distances[lower, higher], lengths)).tolist():
        a, b = parts[lower[edge]], parts[higher[edge]]
        if a != b:
            parts = [a if part == b else part for part in parts]
            edges.append((lower[edge], higher[edge], lengths[edge]))
    return np.reshape(edges, (-1, 3)), cores


def assert_tree_is(tree, expected):
    edges = tree.edges
    np.testing.assert_array_equal(tree.core_distances, expected[1])
    np.testing.assert_array_equal(np.c_[edges.lower, edges.higher, edges.lengths], expected[0])


@pytest.mark.parametrize("p", [0.5, 2, np.inf])
def test_the_tree_is_kruskals_on_mutual_reachability(draw, kind, p, path):
    for count, width, near in [(1, 2, 5), (3, 1, 5), (90, 1, 20), (150, 3, 5), (80, 20, 2)]:
        rows = frozen(draw(kind, count, width, seed=count))
        expected = kruskal(textbook.distance_matrix(rows, rows, p), near)
        assert_tree_is(spanning.robust_tree(rows, float(p), near, WORKERS), expected)


def test_given_distances(draw, kind):
    rows = draw(kind, 70, 2)
    distances = frozen(textbook.distance_matrix(rows, rows))
    assert_tree_is(spanning.robust_tree_of_matrix(distances, 6, WORKERS), kruskal(distances, 6))
    found = neighbors.scan(distances, 4, WORKERS)
    np.testing.assert_array_equal(found, neighbors.nearest_neighbors(rows, 4, 2, WORKERS))


@pytest.mark.parametrize(("width", "p"), [(2, 2.0), (4, np.inf), (6, 2.0), (24, 2.0)])
def test_many_rows_on_threads_match_prim(draw, kind, width, p, monkeypatch):
    rows = frozen(draw(kind, 2000, width))
    fast = spanning.robust_tree(rows, p, 8, Workers(3))
    monkeypatch.setattr(spanning, "is_small", lambda rows: True)
    plain = spanning.robust_tree(rows, p, 8, WORKERS)
    np.testing.assert_array_equal(fast.edges.pairs, plain.edges.pairs)
    np.testing.assert_array_equal(fast.edges.lengths, plain.edges.lengths)


@pytest.mark.parametrize("near", [2, 5, 11])
def test_a_grid_with_holes_matches_prim(near, monkeypatch):
    random = np.random.default_rng(near)
    rows = frozen(random.permutation(np.argwhere(random.random((45, 45)) < 0.93)) * 1.0)
    fast = spanning.robust_tree(rows, 2.0, near, WORKERS)
    monkeypatch.setattr(spanning, "is_small", lambda rows: True)
    np.testing.assert_array_equal(fast.edges, spanning.robust_tree(rows, 2.0, near, WORKERS).edges)


@pytest.mark.parametrize("p", [2, np.inf])
def test_neighbors_are_the_nearest_and_then_the_lowest(draw, kind, p, path):
    for count, width, most in [(1, 1, 3), (5, 2, 9), (300, 1, 7), (300, 3, 64), (200, 20, 1)]:
        rows = draw(kind, count, width)
        distances = textbook.distance_matrix(rows, rows, p) + np.diag([np.inf] * count)
        expected = np.argsort(distances, axis=1, kind="stable")[:, : min(most, count - 1)]
        found = neighbors.nearest_neighbors(rows, most, p, WORKERS)
        np.testing.assert_array_equal(found.rows, expected)
        np.testing.assert_array_equal(found.distances, np.take_along_axis(distances, expected, 1))


@pytest.mark.parametrize("count", [100, 2000])
@pytest.mark.parametrize("metric", ["lp", "cosine"])
def test_one_neighbor_is_single_linkage(draw, kind, count, metric):
    rows = draw(kind, count, 3) + 0.25
    robust = covey.hac(rows, "robust", neighbors=1, metric=metric)
    np.testing.assert_array_equal(robust.to_scipy(), covey.hac(rows, metric=metric).to_scipy())


def test_heights_are_hdbscans(draw):
    rows = draw("blobs", 1500, 4)
    tree, theirs = covey.hac(rows, "robust"), HDBSCAN(min_samples=5, copy=True).fit(rows)
    np.testing.assert_allclose(tree.heights, theirs._single_linkage_tree_["value"])
    np.testing.assert_allclose(tree.core_distances, KDTree(rows).query(rows, 5)[0][:, -1])
    cut = tree.cut(k=3, min_size=20)
    np.testing.assert_array_equal(cut.predict(rows), cut.labels)


def test_a_bridge_of_rows_does_not_join_two_groups():
    grid = np.indices((6, 6)).reshape(2, -1).T * 1.0
    rows = np.vstack([grid, grid + np.array([12, 0]), np.c_[np.arange(5.9, 12, 0.9), [2.0] * 7]])
    assert covey.hac(rows).cut(threshold=1).k == 1
    assert covey.hac(rows, "robust").cut(threshold=1.5, min_size=10).k == 2


@pytest.mark.parametrize(
    ("linkage", "near"), [("robust", 0), ("robust", 2.5), ("robust", 10**6), ("ward", 5)]
)
def test_bad_neighbors_are_refused(linkage, near):
    with pytest.raises(covey.CoveyError, match="neighbors"):
        covey.hac([[0], [1]], linkage, neighbors=near)
