"""With starts given, every fast path must be the textbook's loop."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import covey
from covey import textbook
from covey.distances import EUCLIDEAN
from covey.partition import NearestCenter

NORMS = [0.5, 1, 1.5, 2, 3, 12, np.inf]


def assert_is_the_textbook(rows, k, p, rounds=5, **options):
    distinct = np.unique(rows, axis=0)
    starts = np.random.default_rng(1).permutation(distinct)[:k]
    fit = covey.kmeans(rows, init=starts, p=p, iterations=rounds, **options)
    centers, _ = textbook.kmeans(rows, starts, fit.iterations, p)
    np.testing.assert_allclose(fit.centers, centers, rtol=1e-12, atol=1e-13)
    distances = textbook.distance_matrix(rows, fit.centers, p)
    np.testing.assert_array_equal(fit.labels, distances.argmin(axis=1))
    np.testing.assert_array_equal(fit.predict(rows), fit.labels)
    np.testing.assert_array_equal(fit.sizes, np.bincount(fit.labels, minlength=fit.k))
    assert fit.squared_error == pytest.approx((distances.min(axis=1) ** 2).sum(), rel=1e-10)


@pytest.mark.parametrize("p", NORMS)
def test_small_data(draw, kind, p):
    for seed, (count, width, k) in enumerate([(5, 1, 2), (33, 2, 5), (200, 9, 13), (90, 21, 7)]):
        assert_is_the_textbook(draw(kind, count, width, seed), k, p)


@pytest.mark.parametrize("p", [1, 2])
def test_float32(draw, kind, p):
    for width in (3, 19):
        assert_is_the_textbook(draw(kind, 300, width).astype(np.float32), 6, p)


@pytest.mark.parametrize("kind", ["blobs", "integers", "timestamps", "heavy tails"])
@pytest.mark.parametrize(
    ("count", "width", "k", "p"),
    [(30_000, 2, 40, 2), (12_000, 8, 9, 2), (2100, 36, 130, 2), (2100, 36, 130, 1)],
)
def test_pruned_paths_on_threads(draw, kind, count, width, k, p):
    assert_is_the_textbook(draw(kind, count, width), k, p, rounds=4, threads=2)


@pytest.mark.parametrize("room", [1, 100])
def test_panels_that_share_margins_and_are_not_kept(draw, monkeypatch, room):
    monkeypatch.setattr("covey.partition.problem.BOUNDS_BYTES", 6100 * room)
    monkeypatch.setattr("covey.partition.problem._MOST_COPIED", 0)
    assert_is_the_textbook(draw("decimals", 6100, 17), 200, 2, rounds=3)


def assert_each_round_is_the_textbooks(rows, starts, rounds):
    """For rows too many for the oracle's matrix, which then sees only each row's near centres."""
    fit = covey.kmeans(rows, init=starts, iterations=rounds, threads=2)
    np.testing.assert_array_equal(fit.predict(rows), fit.labels)
    for row, label, near in zip(rows, fit.labels, cdist(rows, fit.centers), strict=True):
        close = np.flatnonzero(near <= near.min() * (1 + 1e-9))
        if close.tolist() != [label]:
            assert close[textbook.distance_matrix([row], fit.centers[close]).argmin()] == label
    before = covey.kmeans(rows, init=starts, iterations=fit.iterations - 1).labels
    for cluster in np.unique(before):
        members = rows[before == cluster].astype(float)
        np.testing.assert_allclose(fit.centers[cluster], members.mean(axis=0), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("far", [0, 1e20])
def test_wide_rows_with_a_few_strong_axes(draw, kind, far, monkeypatch):
    monkeypatch.setattr("covey.points.nearest.elkan._WORTH_SKETCHES", 0)
    for module in ("elkan", "choice"):
        monkeypatch.setattr(f"covey.points.nearest.{module}.WORTH_SKETCHES_AT_ONCE", 0)
    narrow = draw(kind, 2100, 20)
    rows = np.hstack([narrow, narrow, -narrow, narrow[:, ::-1], draw("decimals", 2100, 19)])
    rows[5::20] += far
    starts = np.random.default_rng(0).permutation(np.unique(rows, axis=0))[:130]
    for rounds in (2, 12):
        assert_each_round_is_the_textbooks(rows, starts, rounds)


@pytest.mark.parametrize("far", [0, 1e20])
def test_a_first_pass_in_8_bits(draw, kind, far, monkeypatch):
    """Where the processor has no such products, this is one more test of shorts."""
    monkeypatch.setattr("covey.points.nearest.at_once._SETTLED_SHARE", 1)
    rows = draw(kind, 2100, 101)
    rows[5::20] += far
    rows[1::3, 7:] = rows[0, 7:]
    starts = np.random.default_rng(0).permutation(np.unique(rows, axis=0))[:50]
    assert_each_round_is_the_textbooks(rows, starts, 2)


@pytest.mark.parametrize(("width", "k"), [(3, 1), (3, 5), (19, 5), (101, 50)])
def test_new_rows_far_outside_the_centres_are_placed_or_named(draw, width, k, monkeypatch):
    """`predict` first tries a frame made for the centres, on rows that it has not checked."""
    monkeypatch.setattr("covey.points.nearest.at_once._SETTLED_SHARE", 1)
    rows = draw("blobs", 2100, width)
    fit = covey.kmeans(rows, init=rows[:k], iterations=2)
    for far in (10, 1e4, *np.geomspace(1e6, 1e9, 12), 1e40, 1e280):
        new = rows.copy()
        new[-40:] *= far
        np.testing.assert_array_equal(fit.predict(new)[-50:], fit.rule.assign(new[-50:])[0])
    for bad in (np.nan, np.inf, -np.inf, 1e300):
        rows[2099, 1] = bad
        with pytest.raises(covey.CoveyError, match=r"row 2099 \(from 0\), column 1 of the new"):
            fit.predict(rows)


def test_8_bits_tell_apart_centres_that_are_close_beside_the_rows(draw, kind, monkeypatch):
    monkeypatch.setattr("covey.points.nearest.at_once._SETTLED_SHARE", 1)
    rows = draw(kind, 2100, 101)
    for share in (0.1, 0.001):
        centers = rows[-1] + (rows[:50] - rows[-1]) * share
        expected = textbook.distance_matrix(rows[:500], centers).argmin(axis=1)
        np.testing.assert_array_equal(
            NearestCenter(centers, EUCLIDEAN).labels(rows)[:500], expected
        )


@pytest.mark.parametrize("far", [0, 1e200])
def test_wide_rows_under_l_infinity_by_their_peaks(draw, kind, far, monkeypatch):
    monkeypatch.setattr("covey.points.nearest.at_once._PEAKS_SHARE", 9)
    rows = draw(kind, 2100, 101)
    rows[5::20] += far
    fit = covey.kmeans(rows, init=rows[:50], iterations=2, p=np.inf, threads=2)
    expected = cdist(rows, fit.centers, "chebyshev").argmin(axis=1)
    np.testing.assert_array_equal(fit.labels, expected)
    np.testing.assert_array_equal(fit.predict(rows), expected)


@pytest.mark.parametrize("unit", [1e160, 1e-170])
def test_wide_rows_in_extreme_units(draw, kind, unit):
    rows = draw(kind, 300, 19)
    unit = 2.0 ** np.round(np.log2(unit))
    plain, scaled = (covey.kmeans(rows * by, init=rows[:9] * by) for by in (1, unit))
    np.testing.assert_array_equal(scaled.labels, plain.labels)


def test_iris_has_the_textbooks_bits(iris):
    for seed in range(20):
        starts = np.random.default_rng(seed).permutation(np.unique(iris, axis=0))[: 2 + seed % 6]
        fit = covey.kmeans(iris, init=starts, iterations=12)
        np.testing.assert_array_equal(fit.centers, textbook.kmeans(iris, starts, 12)[0])


@pytest.mark.parametrize(
    ("name", "rounds", "sizes", "error"),
    [
        ("Iris", 12, [50, 39, 61], 78.945066),
        ("YeastGene", 7, [140, 51, 164, 21, 162, 76], 853.722554),
    ],
)
def test_course_runs(shared_data, name, rounds, sizes, error):
    rows, starts = (
        np.loadtxt(shared_data / "course" / f"{name}{suffix}.csv", delimiter=",")
        for suffix in ("", "_Initial_Centroids")
    )
    fit = covey.kmeans(rows, init=starts, iterations=rounds)
    assert fit.sizes.tolist() == sizes
    assert fit.squared_error == pytest.approx(error, abs=1e-6)


def test_agrees_with_scikit_learn(draw):
    rows = draw("blobs", 20_000, 5)
    peer = KMeans(12, init=rows[:12], n_init=1, tol=0).fit(rows)
    fit = covey.kmeans(rows, init=rows[:12])
    assert fit.converged
    np.testing.assert_array_equal(fit.labels, peer.labels_)
    np.testing.assert_allclose(fit.distances(rows), peer.transform(rows), atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"p": 1, "center": "median"}, {"metric": "cosine"}])
def test_weights_are_repeats(draw, options):
    rows = draw("blobs", 120, 3)
    weights = np.random.default_rng(0).integers(4, size=120)
    weighted = covey.kmeans(rows, init=rows[:4], weights=weights, **options)
    repeated = covey.kmeans(np.repeat(rows, weights, axis=0), init=rows[:4], **options)
    np.testing.assert_allclose(weighted.centers, repeated.centers)
    assert weighted.squared_error == pytest.approx(repeated.squared_error)


def test_medians_never_raise_the_cost(draw, kind):
    rows = draw(kind, 400, 3)
    starts = np.unique(rows, axis=0)[:5]
    fits = [
        covey.kmeans(rows, init=starts, p=1, center="median", iterations=rounds)
        for rounds in (1, 2, 3, 4, 5, None)
    ]
    costs = np.array([fit.distances(rows).min(axis=1).sum() for fit in fits])
    assert (np.diff(costs) <= costs[1:] * 1e-12).all()
    medians = [np.median(rows[fits[-1].labels == label], axis=0) for label in range(5)]
    np.testing.assert_array_equal(fits[-1].centers, medians)


def test_cosine_ignores_length(draw):
    rows = draw("blobs", 200, 6)
    fit = covey.kmeans(rows * np.geomspace(1e-100, 1e100, 200)[:, None], 4, metric="cosine")
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    np.testing.assert_allclose(np.linalg.norm(fit.centers, axis=1), 1)
    np.testing.assert_allclose(fit.distances(rows), 1 - units @ fit.centers.T, atol=1e-12)
    np.testing.assert_array_equal(fit.labels, (units @ fit.centers.T).argmax(axis=1))


def test_a_cycle_is_stopped_and_reported():
    rows = [[5, 9, 1], [2, 0, 4], [2, 8, 8], [5, 8, 6], [7, 0, 2], [7, 6, 0], [8, 8, 2], [5, 5, 1]]
    rows = np.array(rows, float)
    even, odd, later = (textbook.kmeans(rows, rows[:2], rounds, 0.5)[1] for rounds in (9, 10, 11))
    assert even.tolist() == later.tolist() != odd.tolist()
    fit = covey.kmeans(rows, init=rows[:2], p=0.5)
    assert not fit.converged
    assert "cycle" in fit.notices[0]
