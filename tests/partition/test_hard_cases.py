"""Small inputs on which other tools go silently wrong, and bad input."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import covey
from covey.distances import EUCLIDEAN
from covey.partition import NearestCenter

A = np.array([0, 1, 2, 10, 11, 12])[:, None]


@pytest.mark.parametrize("rows", [A + 1.7e9, (A + 1e5).astype(np.float32)])
def test_a_large_offset(rows):
    fit = covey.kmeans(rows, 2)
    assert fit.sizes.tolist() == [3, 3]
    assert fit.squared_error == 4
    np.testing.assert_array_equal(fit.predict(rows), fit.labels)


@pytest.mark.parametrize("unit", [1e-170, 1e160, 1e280])
@pytest.mark.parametrize("p", [1, 2, 200])
def test_extreme_units(unit, p):
    fit = covey.kmeans(A * unit, 2, p=p)
    assert np.sort(fit.centers.ravel()) / unit == pytest.approx([1, 11])
    assert np.sort(fit.distances(A[:1] * unit)[0]) / unit == pytest.approx([1, 11])


def test_a_sentinel_value():
    assert covey.kmeans([0, 1, 10, 11, 999999999999], 3).squared_error == 1


def test_an_outlier_does_not_end_the_run_early():
    fit = covey.kmeans([*range(20), 10000], init=[0, 1, 10000])
    assert fit.sizes.tolist() == [10, 10, 1]
    assert fit.squared_error == 165


@pytest.mark.parametrize("outlier", [1e12, 1e40, 1e200])
def test_an_outlier_leaves_no_trace_in_a_mean(outlier):
    bulk = np.random.default_rng(0).uniform(size=40_000)
    fit = covey.kmeans(np.append(bulk, [outlier, 1.5 * outlier]), init=[0, 2.5 * outlier])
    assert fit.sizes.tolist() == [40_000, 2]
    assert fit.centers[0, 0] == pytest.approx(bulk.mean(), rel=1e-14)


def test_an_empty_cluster_restarts():
    fit = covey.kmeans([0, 20, 40, 60], init=[70, 30, 0, 100])
    assert fit.sizes.tolist() == [1, 1, 1, 1]
    assert fit.squared_error == 0


def test_a_tie_goes_to_the_lower_centre():
    fit = covey.kmeans([-1, 1], init=[1, -1])
    assert fit.predict([[0]]).tolist() == [0]


def test_new_rows_far_from_the_centres():
    fit = covey.kmeans(A, init=[1, 11])
    assert fit.predict([-1e15, 5.9, 6.1, 1e15]).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([4, 4, 4, 9, 9], {"k": 3}, "3 clusters from 2 distinct rows"),
        ([0.0, -0.0], {"k": 2}, "1 distinct row"),
        (A, {"k": 10**12}, "6 distinct rows"),
        (A, {"k": 0}, "not 0"),
        (A, {"k": 2.5}, "not 2.5"),
        (A, {"k": 2, "p": 0}, "above 0"),
        (A, {"k": 2, "p": np.nan}, "above 0"),
        (A, {"k": 2, "center": "median"}, "needs p=1"),
        (A, {"k": 2, "metric": "precomputed"}, "lp, cosine"),
        (A, {"k": 2, "metric": "cosine"}, "row 0 .* all zeros"),
        (A, {"k": 2, "weights": [1, 1, -2, 1, 1, 1]}, "row 2 .* -2"),
        (A, {"k": 2, "weights": [1, 1]}, "6 weights"),
        (A, {"k": 2, "weights": [0] * 6}, "all the weights are zero"),
        (A, {"k": 2, "init": [1, 2, 3]}, "3 starting centres"),
        (A, {"init": [[1, 2], [3, 4]]}, "2 columns, but the data has 1"),
        ([[1, 2], [3, np.nan]], {"k": 1}, "row 1 .* column 1 .* NaN"),
        ([[1, 2], [np.inf, 3]], {"k": 1}, "row 1 .* column 0 .* inf"),
        ([[1, 2], [3]], {"k": 1}, "rows of one length"),
        ([["a"], ["b"]], {"k": 1}, "real numbers"),
        ([[1j]], {"k": 1}, "real numbers"),
        (np.empty((0, 3)), {"k": 1}, "no rows"),
        (np.ma.masked_equal(A, 10), {"k": 2}, "row 3 .* NaN"),
        (scipy.sparse.eye(3), {"k": 1, "p": 1}, "sparse"),
    ],
)
def test_bad_input_is_named(rows, options, message):
    with pytest.raises(covey.CoveyError, match=message):
        covey.kmeans(rows, **options)


def test_one_row():
    fit = covey.kmeans([[3, 4]], 1)
    assert (fit.centers.tolist(), fit.squared_error) == ([[3, 4]], 0)


@pytest.mark.parametrize(
    "layout",
    [
        np.asfortranarray,
        lambda rows: rows.astype(np.int8),
        lambda rows: rows.astype(">f8"),
        lambda rows: np.repeat(rows, 2, axis=1)[:, ::2],
        lambda rows: np.broadcast_to(rows, rows.shape),
    ],
)
def test_any_layout_works_and_is_left_alone(draw, layout):
    rows = draw("integers", 80, 3)
    given = layout(rows.copy())
    writeable = given.flags.writeable
    np.testing.assert_array_equal(covey.kmeans(given, 4).centers, covey.kmeans(rows, 4).centers)
    np.testing.assert_array_equal(covey.hac(given).merges, covey.hac(rows).merges)
    np.testing.assert_array_equal(given, rows)
    assert given.flags.writeable == writeable


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_their_names(frame):
    fit = covey.kmeans(frame({"<b>": [0, 0, 9], "y": [1.0, 2.0, 50.0]}), 2)
    assert fit.columns == ("<b>", "y")
    assert fit.predict(frame({"y": [48, 0], "note": ["a", "b"], "<b>": [0, 48]})).tolist() == [1, 0]
    assert "&lt;b&gt;" in fit._repr_html_()


def _fit_on_threads(rows):
    return covey.kmeans(rows, 5, threads=2).squared_error


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fit_fork_fit(draw):
    rows = draw("blobs", 100_000, 4)
    expected, context = _fit_on_threads(rows), multiprocessing.get_context("fork")
    replies = context.Queue()
    child = context.Process(target=lambda: replies.put(_fit_on_threads(rows)), daemon=True)
    child.start()
    assert replies.get(timeout=60) == expected


def test_fits_from_several_threads(draw):
    rows = draw("blobs", 100_000, 4)
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(_fit_on_threads, [rows] * 6)) == {_fit_on_threads(rows)}


@pytest.mark.filterwarnings("error")
def test_centres_in_float32_place_rows_without_a_warning():
    rule = NearestCenter(np.array([[0], [1]], np.float32), EUCLIDEAN)
    assert rule.labels([[0.9], [0.1]]).tolist() == [1, 0]
