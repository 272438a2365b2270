"""Sparse rows give what the same rows give when they are dense, without ever being so."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage as scipy_linkage
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans

import covey
from covey import textbook
from covey.errors import TooFewRows
from covey.hierarchy import agglomeration, sparse_rounds
from covey.rows import base

METRICS = ["lp", "cosine"]


def scattered(count=300, width=40, seed=0, kind="decimals"):
    """No row is all zeros."""
    random = np.random.default_rng(seed)
    values = {
        "decimals": lambda shape: random.normal(size=shape),
        "counts": lambda shape: random.integers(1, 3, shape).astype(float),
        "heavy tails": lambda shape: (
            random.normal(size=shape) / random.uniform(1e-3, 1, shape) ** 3
        ),
    }[kind]((count, width))
    kept = random.random((count, width)) < 0.1
    kept[np.arange(count), random.integers(width, size=count)] = True
    return values * kept


def topics(count=600, width=3000, k=6):
    random, labels = np.random.default_rng(0), np.arange(count) % k
    own = labels[:, None] * 40 + random.integers(40, size=(count, 8))
    columns = np.hstack([own, random.integers(width, size=(count, 8))]).ravel()
    entries = np.ones(len(columns)), (np.repeat(np.arange(count), 16), columns)
    return sparse.csr_array(entries, (count, width)), labels


@pytest.mark.parametrize("kind", ["decimals", "counts", "heavy tails"])
@pytest.mark.parametrize("k", [1, 5, 17, 70])
def test_lloyds_loop_is_the_textbooks(kind, k):
    rows = scattered(kind=kind)
    for rounds in (1,) if kind == "counts" else (1, 6):  # later ties hang on how a mean rounds
        fit = covey.kmeans(sparse.csr_array(rows), init=rows[:k], iterations=rounds)
        np.testing.assert_allclose(fit.centers, textbook.kmeans(rows, rows[:k], rounds)[0])
        np.testing.assert_array_equal(fit.labels, textbook.assignCluster(rows, k, fit.centers))
        assert fit.squared_error == pytest.approx(((rows - fit.centers[fit.labels]) ** 2).sum())


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("weighted", [False, True])
def test_a_fit_is_that_of_the_dense_rows(metric, weighted):
    rows, new = scattered(), scattered(50, seed=1)
    starts = scattered(6, seed=2) + 0.01 * np.random.default_rng(0).normal(size=(6, 40))
    starts[4] = starts[0]  # so that a cluster starts empty
    options = {"metric": metric, "weights": np.arange(300) % 3 * 1e200 if weighted else None}
    dense = covey.kmeans(rows, init=starts, **options)
    fit = covey.kmeans(sparse.csc_matrix(rows), init=sparse.csr_array(starts), **options)
    np.testing.assert_array_equal(fit.labels, dense.labels)
    np.testing.assert_allclose(fit.centers, dense.centers, atol=1e-14)
    np.testing.assert_allclose(fit.cluster_errors, dense.cluster_errors)
    for given in (new, sparse.coo_array(new)):
        np.testing.assert_array_equal(fit.predict(given), dense.predict(new))
        np.testing.assert_allclose(fit.distances(given), dense.distances(new))
        np.testing.assert_allclose(fit.rule.assign(given), dense.rule.assign(new))
    assert fit.predict(sparse.csr_array((0, 40))).shape == (0,)


@pytest.mark.parametrize("offset", [1.7e9, 1700000000123456789])
def test_a_huge_constant_column_changes_nothing(offset):
    rows = scattered()
    wider = np.column_stack([rows, np.full(300, float(offset))])
    plain, fit = (covey.kmeans(sparse.csr_array(X), init=X[:5]) for X in (rows, wider))
    np.testing.assert_array_equal(fit.labels, plain.labels)
    assert fit.squared_error == pytest.approx(plain.squared_error)
    np.testing.assert_allclose(covey.hac(sparse.csr_array(wider)).heights, covey.hac(rows).heights)
    assert covey.kmeans(sparse.csr_array(wider), 5).squared_error < 1.1 * plain.squared_error


@pytest.mark.parametrize("metric", METRICS)
def test_the_search_finds_the_topics_on_any_threads(metric):
    rows, labels = topics()
    fit, again = (covey.kmeans(rows, 6, metric=metric, threads=threads) for threads in (1, 3))
    assert covey.adjusted_rand(fit.labels, labels) == 1
    np.testing.assert_array_equal(fit.centers, again.centers)
    np.testing.assert_array_equal(fit.predict(rows), fit.labels)
    assert covey.stability(rows, fit, repeats=2).agreement == 1


@pytest.mark.parametrize("scale", [1e-90, 1, 1e90])
def test_the_search_beats_ten_restarts_at_any_scale(scale):
    rows = sparse.csr_matrix(scattered(400, 200))
    restarts = KMeans(12, n_init=10, random_state=0).fit(rows).inertia_
    assert covey.kmeans(rows * scale, 12).squared_error / scale**2 < restarts


def test_few_distinct_rows():
    rows = sparse.csr_array(np.tile(np.eye(4)[:, :3], (5, 1)))
    assert covey.kmeans(rows, 4).squared_error == 0
    with pytest.raises(TooFewRows, match="from 4 distinct"):
        covey.kmeans(rows, 5)
    assert covey.kmeans(sparse.csr_array((5, 3)), 1).sizes.tolist() == [5]


@pytest.mark.parametrize(
    ("metric", "linkage"),
    [
        *[("euclidean", linkage) for linkage in ("single", "complete", "average", "ward")],
        *[("cosine", linkage) for linkage in ("single", "average")],
    ],
)
def test_a_tree_is_scipys(metric, linkage, monkeypatch):
    monkeypatch.setattr(base, "_BLOCK_CELLS", 5000)
    rows, new = scattered(200, 25), scattered(30, 25, seed=1)
    rows[:, 0] = np.random.default_rng(0).normal(size=200)  # so that no distances tie
    rows[7] = rows[3] * (1 + 1e-9) if metric == "euclidean" else rows[3] * 4
    tree, dense = (covey.hac(X, linkage, metric=metric) for X in (sparse.csr_array(rows), rows))
    expected = scipy_linkage(pdist(rows, metric), linkage)
    np.testing.assert_allclose(tree.to_scipy(), expected, rtol=1e-9, atol=1e-15)
    np.testing.assert_allclose(tree.squared_errors, dense.squared_errors, rtol=1e-9)
    for options in ({"k": 4}, {"k": 2, "min_size": 3}):
        cut, theirs = pickle.loads(pickle.dumps(tree.cut(**options))), dense.cut(**options)
        np.testing.assert_allclose(cut.centers, theirs.centers, atol=1e-14)
        np.testing.assert_allclose(cut.cluster_errors, theirs.cluster_errors, atol=1e-14)
        for fitted, given in (
            (cut, new),
            (cut, sparse.csr_array(new)),
            (theirs, sparse.csr_array(new)),
        ):
            np.testing.assert_allclose(fitted.rule.assign(given)[1], theirs.rule.assign(new)[1])


@pytest.mark.parametrize("weighted", [False, True])
def test_cosine_average_merges_in_rounds_before_it_stores_distances(weighted, monkeypatch):
    held, new_matrix = [], agglomeration.new_matrix
    monkeypatch.setattr(agglomeration, "new_matrix", lambda n: held.append(n) or new_matrix(n))
    monkeypatch.setattr(sparse_rounds, "_MOST_STORED", 20)
    rows, random = scattered(), np.random.default_rng(0)
    rows[:, 0] = random.normal(size=300)  # so that no distances tie
    rows[10:70:10], rows[75] = rows[3], rows[3] + 1e-7 * (np.arange(40) == 1)
    options = {"metric": "cosine", "weights": random.uniform(0.1, 9, 300) if weighted else None}
    tree = covey.hac(sparse.csr_array(rows), "average", **options)
    assert max(held) <= 20
    dense = covey.hac(rows, "average", **options)
    np.testing.assert_allclose(tree.to_scipy(), dense.to_scipy(), rtol=1e-7)


def test_rows_that_share_no_column_all_merge_at_1(monkeypatch):
    monkeypatch.setattr(sparse_rounds, "_MOST_STORED", 20)
    tree = covey.hac(sparse.eye(400).tocsr(), "average", metric="cosine")
    np.testing.assert_allclose(tree.heights, np.ones(399))


@pytest.mark.parametrize("linkage", ["single", "robust", "average"])
def test_sparse_sets_have_the_jaccard_tree_of_bits(linkage):
    rows = scattered(kind="counts") * (np.arange(300) > 2)[:, None]
    tree, dense = (covey.hac(X, linkage, metric="jaccard") for X in (sparse.csr_array(rows), rows))
    np.testing.assert_array_equal(tree.to_scipy(), dense.to_scipy())
    np.testing.assert_allclose(tree.cut(k=3).centers, dense.cut(k=3).centers)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("score", [covey.silhouette, covey.calinski_harabasz, covey.davies_bouldin])
def test_the_scores_are_those_of_the_dense_rows(score, metric):
    rows, options = scattered(), {"metric": metric, "weights": np.arange(300) % 4}
    expected = score(rows, np.arange(300) % 5, **options)
    assert score(sparse.csr_array(rows), np.arange(300) % 5, **options) == pytest.approx(expected)


@pytest.mark.parametrize("metric", METRICS)
def test_each_rows_scores_are_those_of_the_dense_row(metric):
    rows = scattered()
    fit = covey.kmeans(sparse.csr_array(rows), 4, metric=metric)
    ours, theirs = (covey.row_scores(X, fit) for X in (sparse.csr_array(rows), rows))
    np.testing.assert_allclose(ours.distances, theirs.distances)
    np.testing.assert_allclose(ours.silhouettes, theirs.silhouettes)


def test_the_rows_are_never_made_dense():
    rows, labels = topics(1000, 100_000)  # 800 MB if dense

    def use():
        fit = covey.kmeans(rows, 6, metric="cosine")
        cut = covey.hac(rows, "average", metric="cosine").cut(k=6)
        assert covey.adjusted_rand(cut.predict(rows), fit.predict(rows)) > 0.9
        covey.hac(rows).cut(k=6, min_size=2)
        covey.silhouette(rows, labels), covey.davies_bouldin(rows, labels)

    use()
    tracemalloc.start()
    use()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 80e6


def test_an_untidy_matrix_is_read_but_not_changed():
    entries = np.array([1, 2, 0, 5, 4]), np.array([2, 2, 1, 1, 0]), np.array([0, 3, 5])
    rows = sparse.csr_array(entries, (2, 3))
    assert covey.kmeans(rows, 2).centers.tolist() in (
        [[0, 0, 3], [4, 5, 0]],
        [[4, 5, 0], [0, 0, 3]],
    )
    assert rows.indices.tolist() == [2, 2, 1, 1, 0]


def test_a_tree_keeps_its_own_rows():
    rows = sparse.csr_array(scattered())
    tree, expected = covey.hac(rows), covey.hac(rows).cut(k=3).squared_error
    rows.indices[:], rows.data[:] = 10**9, np.nan
    assert tree.cut(k=3).squared_error == expected


@pytest.mark.parametrize(
    ("part", "value", "message"),
    [
        ("data", np.nan, r"row 2 \(from 0\), column 2 .* is NaN"),
        ("data", -np.inf, r"row 2 \(from 0\), column 2 .* is -inf"),
        ("data", 1e200, "rescale"),
        ("indices", 9, "damaged"),
        ("indices", -1, "damaged"),
        ("indptr", 9, "damaged"),
    ],
)
def test_bad_entries_are_refused(part, value, message):
    rows = sparse.csr_array(np.eye(4))
    getattr(rows, part)[2] = value
    with pytest.raises(covey.CoveyError, match=message):
        covey.kmeans(rows, 2)


def test_what_sparse_rows_cannot_do_is_refused():
    rows = sparse.csr_array(np.eye(4)[:, :3])
    with pytest.raises(covey.CoveyError, match=r"row 3 .* all zeros"):
        covey.hac(rows, metric="cosine")
    for options in ({"p": 1}, {"metric": "correlation"}):
        with pytest.raises(covey.CoveyError, match="sparse rows take the Euclidean"):
            covey.kmeans(rows, 2, **options)
    with pytest.raises(covey.CoveyError, match="used as they are"):
        covey.kmeans(rows, 2, scale="standard")
    with pytest.raises(covey.CoveyError, match="have 4 columns, but the data has 3"):
        covey.kmeans(rows, 2).predict(sparse.eye_array(4))
