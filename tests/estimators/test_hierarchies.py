from functools import partial

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import cluster as theirs
from sklearn.feature_extraction.image import grid_to_graph
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import kneighbors_graph

import covey
from covey.sklearn import AgglomerativeClustering, FeatureAgglomeration

LINKAGES = ["ward", "complete", "average", "single"]


@pytest.mark.parametrize("linkage", LINKAGES)
def test_hierarchies_match_scikit_learn_and_suit_scipy(blobs, linkage):
    options = {"linkage": linkage, "n_clusters": None, "distance_threshold": 2.5}
    ours = AgglomerativeClustering(**options).fit(blobs)
    peer = theirs.AgglomerativeClustering(**options).fit(blobs)
    assert covey.adjusted_rand(ours.labels_, peer.labels_) == 1
    assert ours.n_clusters_ == peer.n_clusters_
    assert ours.distances_ == pytest.approx(peer.distances_)
    assert ours.children_.tolist() == np.sort(peer.children_).tolist()

    matrix = ours.linkage_matrix_
    assert hierarchy.is_valid_linkage(matrix)
    assert covey.adjusted_rand(hierarchy.fcluster(matrix, 2.5, "distance"), ours.labels_) == 1
    reference = hierarchy.linkage(blobs, linkage)
    assert hierarchy.cophenet(matrix) == pytest.approx(hierarchy.cophenet(reference))
    leaves = hierarchy.dendrogram(matrix, no_plot=True)["leaves"]
    assert leaves == covey.hac(blobs, linkage).leaf_order.tolist()


@pytest.mark.parametrize(
    ("values", "threshold", "k"),
    [
        ([0, 1, 3, 3], 0, 4),
        ([0, 1, 3, 3], 1, 3),
        ([0, 1, 3, 3], 1.000001, 2),
        ([0, 1, 3, 3], np.inf, 1),
        ([0.1, 0.2, 0.3, 0.4], 0.1, 4),
        ([0.2, 0.3], 0.1, 2),
    ],
)
def test_distance_threshold_is_exclusive_whatever_the_rounding(values, threshold, k):
    fit = AgglomerativeClustering(None, linkage="single", distance_threshold=threshold)
    assert fit.fit(np.c_[values]).n_clusters_ == k


def test_precomputed_distances_fit_and_predict(blobs):
    fit = AgglomerativeClustering("auto", metric="precomputed", linkage="average")
    fit.fit(cdist(blobs, blobs))
    assert np.bincount(fit.labels_).tolist() == [50, 40, 30]
    assert fit.predict(cdist([[0, 9, 2], [9, 0, 1]], blobs)).tolist() == [2, 1]


@pytest.mark.parametrize(
    "metric", ["canberra", "sqeuclidean", "seuclidean", "mahalanobis", "correlation", "l1"]
)
def test_any_of_scipys_metrics_fits_and_predicts(blobs, metric):
    options = {"n_clusters": 4, "metric": metric, "linkage": "average", "compute_distances": True}
    ours = AgglomerativeClustering(**options).fit(blobs)
    assert ours.distances_ == pytest.approx(
        theirs.AgglomerativeClustering(**options).fit(blobs).distances_
    )
    to_clusters = pairwise_distances(blobs, metric=metric) @ np.eye(4)[ours.labels_]
    nearest = (to_clusters / np.bincount(ours.labels_)).argmin(axis=1)
    assert ours.predict(blobs[-9:]).tolist() == nearest[-9:].tolist()


@pytest.mark.parametrize(
    "metric", [lambda rows: squareform(pdist(rows, "cityblock")), lambda a, b: abs(a - b).sum()]
)
def test_a_metric_may_be_a_function_of_all_the_rows_or_of_two(blobs, metric):
    ours, named = (
        AgglomerativeClustering(5, metric=each, linkage="complete").fit(blobs)
        for each in (metric, "manhattan")
    )
    assert ours.linkage_matrix_ == pytest.approx(named.linkage_matrix_)
    assert ours.predict(blobs[::9] + 1).tolist() == named.predict(blobs[::9] + 1).tolist()


def test_haversine_is_in_radians_as_in_scikit_learn(blobs):
    options = {"metric": "haversine", "linkage": "single", "compute_distances": True}
    ours, peer = (
        kind(**options).fit(blobs[:, :2] / 10)
        for kind in (AgglomerativeClustering, theirs.AgglomerativeClustering)
    )
    assert ours.distances_ == pytest.approx(peer.distances_)


def test_memory_keeps_one_tree_for_every_cut(blobs, tmp_path):
    for k in (2, 3, 4):
        kept = AgglomerativeClustering(k, memory=str(tmp_path)).fit(blobs)
        assert np.array_equal(kept.labels_, AgglomerativeClustering(k).fit_predict(blobs))
    assert len(list(tmp_path.rglob("output.pkl"))) == 1


@pytest.mark.parametrize("pooling", [np.mean, np.median])
def test_features_are_pooled_as_scikit_learn_pools_them(blobs, pooling):
    ours, peer = (
        kind(3, pooling_func=pooling).fit(blobs.T)
        for kind in (FeatureAgglomeration, theirs.FeatureAgglomeration)
    )
    new = np.random.default_rng(0).normal(size=(5, len(blobs)))
    assert ours.inverse_transform(ours.transform(new)) == pytest.approx(
        peer.inverse_transform(peer.transform(new))
    )
    assert ours.get_feature_names_out().tolist() == peer.get_feature_names_out().tolist()
    assert not hasattr(ours, "fit_predict")


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("cut", [{}, {"n_clusters": None, "distance_threshold": 1.5}])
def test_connectivity_gives_scikit_learns_clusters(linkage, cut):
    rows = np.random.default_rng(0).normal(size=(150, 3))
    graph = partial(kneighbors_graph, n_neighbors=6)
    ours, peer = (
        kind(**{"n_clusters": 6, **cut}, linkage=linkage, connectivity=graph).fit(rows)
        for kind in (AgglomerativeClustering, theirs.AgglomerativeClustering)
    )
    assert covey.adjusted_rand(ours.labels_, peer.labels_) == 1


def test_a_graph_in_pieces_is_completed_with_a_warning(blobs):
    estimator = AgglomerativeClustering(3, connectivity=kneighbors_graph(blobs, 5))
    with pytest.warns(UserWarning, match="connected components .* is 3") as caught:
        estimator.fit(blobs)
    assert (estimator.n_connected_components_, caught[0].filename) == (3, __file__)
    assert np.bincount(estimator.labels_).tolist() == [50, 40, 30]


def test_neighbouring_pixels_are_pooled():
    images, grid = np.random.default_rng(0).normal(size=(20, 64)), grid_to_graph(8, 8)
    ours, peer = (
        kind(9, connectivity=grid).fit(images)
        for kind in (FeatureAgglomeration, theirs.FeatureAgglomeration)
    )
    assert covey.adjusted_rand(ours.labels_, peer.labels_) == 1


def test_sparse_rows_are_taken_under_any_name_of_the_euclidean_distance(iris):
    dense = AgglomerativeClustering(3, linkage="single").fit(iris)
    found = AgglomerativeClustering(3, linkage="single", metric="minkowski").fit(csr_array(iris))
    np.testing.assert_array_equal(found.labels_, dense.labels_)
