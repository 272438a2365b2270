import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist
from sklearn import cluster as theirs
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import covey
from covey.sklearn import AgglomerativeClustering, KMeans

LINKAGES = ["ward", "complete", "average", "single"]


@pytest.fixture(scope="module")
def blobs():
    centers = np.repeat([[0, 0, 0], [9, 0, 1], [0, 9, 2]], [50, 40, 30], axis=0)
    return centers + np.random.default_rng(1).normal(size=centers.shape)


def expected_failures(estimator):
    if not isinstance(estimator, KMeans):
        return {}
    return {
        "check_sample_weight_equivalence_on_dense_data": "the check shuffles the rows, which "
        "changes the random starts and the numbering; scikit-learn's KMeans fails it too"
    }


@parametrize_with_checks(
    [KMeans(2), AgglomerativeClustering()], expected_failed_checks=expected_failures
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", ["KMeans", "AgglomerativeClustering"])
def test_parameters_and_defaults_are_scikit_learns_plus_p(name):
    assert getattr(covey.sklearn, name)().get_params() == {
        **getattr(theirs, name)().get_params(),
        "p": 2,
    }


def test_kmeans_from_the_same_starts_gives_the_same_fit(blobs):
    weights, options = np.arange(len(blobs)) % 3 + 0.5, {"init": blobs[:4], "tol": 0, "n_init": 1}
    ours = KMeans(4, **options).fit(blobs, sample_weight=weights)
    peer = theirs.KMeans(4, **options).fit(blobs, sample_weight=weights)
    assert ours.labels_.tolist() == peer.labels_.tolist()
    assert ours.cluster_centers_ == pytest.approx(peer.cluster_centers_)
    assert ours.inertia_ == pytest.approx(peer.inertia_)
    assert ours.transform(blobs + 1) == pytest.approx(peer.transform(blobs + 1))
    assert ours.score(blobs + 1, None, weights) == pytest.approx(
        peer.score(blobs + 1, None, weights)
    )


@pytest.mark.parametrize(
    "init", ["k-means++", "random", lambda X, k, random_state: random_state.permutation(X)[:k]]
)
def test_each_kind_of_start_reaches_the_iris_optimum(iris, init):
    assert KMeans(3, init=init, random_state=0).fit(iris).inertia_ == pytest.approx(78.940841)


def test_p_sets_the_distance(blobs):
    fit = KMeans(3, p=1, random_state=0).fit(blobs)
    assert fit.transform(blobs) == pytest.approx(cdist(blobs, fit.cluster_centers_, "cityblock"))
    for options in ({"p": 1}, {"metric": "manhattan"}, {"metric": "minkowski", "p": 1}):
        tree = AgglomerativeClustering(linkage="single", **options).fit(blobs)
        assert tree.distances_ == pytest.approx(hierarchy.single(pdist(blobs, "cityblock"))[:, 2])


def test_predict_follows_centres_that_the_user_reorders(blobs):
    fit = KMeans(3, random_state=0).fit(blobs)
    fit.cluster_centers_ = fit.cluster_centers_[::-1]
    assert fit.predict(blobs).tolist() == (2 - fit.labels_).tolist()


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
    "estimator", [KMeans("auto", random_state=0), AgglomerativeClustering("auto")]
)
def test_auto_in_a_pipeline_that_is_cloned_and_pickled(blobs, estimator):
    pipeline = clone(make_pipeline(StandardScaler(with_std=False), estimator)).fit(blobs)
    restored = pickle.loads(pickle.dumps(pipeline))
    assert restored[-1].n_clusters_ == restored[-1].choice_.recommended.k == 3
    assert restored.predict(blobs).tolist() == [0] * 50 + [1] * 40 + [2] * 30


def test_set_output_names_the_distances(blobs):
    frame = pd.DataFrame(blobs, columns=list("abc"), index=range(7, 7 + len(blobs)))
    out = KMeans(2, random_state=0).set_output(transform="pandas").fit_transform(frame)
    assert list(out.columns) == ["kmeans0", "kmeans1"]
    assert out.index.equals(frame.index)


def test_grid_search_in_two_processes(blobs):
    search = GridSearchCV(
        AgglomerativeClustering(),
        {"n_clusters": [2, 3, 5]},
        scoring="adjusted_rand_score",
        cv=KFold(2, shuffle=True, random_state=0),
        n_jobs=2,
    )
    search.fit(blobs, np.repeat([0, 1, 2], [50, 40, 30]))
    assert (search.best_params_, search.best_score_) == ({"n_clusters": 3}, 1)


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (AgglomerativeClustering(connectivity=np.eye(120)), "connectivity"),
        (AgglomerativeClustering(memory="cache"), "memory"),
        (AgglomerativeClustering(metric="hamming"), "hamming"),
        (AgglomerativeClustering(metric="manhattan", p=3), "p=3"),
        (AgglomerativeClustering(distance_threshold=1), "exactly one"),
        (AgglomerativeClustering(None, distance_threshold=-1), "distance_threshold"),
        (AgglomerativeClustering(p=1), "Ward"),
        (KMeans("many"), "n_clusters"),
        (KMeans("auto", init="random"), "init"),
        (KMeans(init="forgy"), "forgy"),
        (KMeans(algorithm="full"), "algorithm"),
        (KMeans(max_iter=0), "max_iter"),
        (KMeans(121), "n_samples=120"),
    ],
)
def test_what_is_unsupported_is_refused_by_name(blobs, estimator, named):
    with pytest.raises(covey.CoveyError, match=named):
        estimator.fit(blobs)


@pytest.mark.parametrize("estimator", [KMeans(2), AgglomerativeClustering()])
def test_sparse_input_is_refused_by_name(blobs, estimator):
    with pytest.raises(covey.CoveyError, match="sparse"):
        estimator.fit(sparse.csr_array(blobs))
