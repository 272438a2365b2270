"""covey.kmeans and covey.hac on frames and tables as they come."""

import pickle
import subprocess
import sys
from datetime import date, timedelta

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import covey
from covey import CoveyError

FITS = {
    "kmeans": lambda rows, **options: covey.kmeans(rows, 3, **options),
    "ward": lambda rows, **options: covey.hac(rows, "ward", **options).cut(3),
    "average": lambda rows, **options: covey.hac(rows, "average", **options).cut(3),
}
GROUPS = np.repeat([0, 1, 2], [120, 100, 80])


@pytest.fixture(scope="module")
def customers():
    random = np.random.default_rng(0)
    income = np.exp(np.array([10, 11, 12])[GROUPS] + random.normal(size=300) / 5)
    income[::25] = np.nan
    days = np.array([0, 700, 1400])[GROUPS] + random.integers(-50, 51, 300)
    return pl.DataFrame(
        {
            "age": np.array([25, 45, 65])[GROUPS] + random.normal(size=300) * 3,
            "income": pl.Series(income, nan_to_null=True),
            "plan": np.array(["basic", "family", "senior"])[GROUPS],
            "joined": [date(2020, 1, 1) + timedelta(int(day)) for day in days],
            "newsletter": random.random(300) < 0.5,
        }
    )


@pytest.mark.parametrize("form", [lambda frame: frame, pl.DataFrame.to_pandas, "table"])
@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_a_mixed_frame_is_clustered_and_told_in_its_own_terms(customers, fit, form, tmp_path):
    rows = covey.read_table(customers, all_columns=True) if form == "table" else form(customers)
    found = fit(rows)
    assert covey.adjusted_rand(found.labels, GROUPS) == 1
    assert found.columns == tuple(customers.columns)
    age, income, plan, joined, newsletter = found.centers[found.labels[-1]]
    assert (round(age), plan, joined[:7]) in {(65, "senior", "2023-10"), (65, "senior", "2023-11")}
    assert income == pytest.approx(np.exp(12), rel=0.1)
    assert newsletter == pytest.approx(customers["newsletter"][220:].mean())
    assert found.shares["plan"]["senior"][found.labels[-1]] == 1

    found.save(tmp_path / "model.json")
    model = covey.load_model(tmp_path / "model.json")
    for predictor in (found, model, pickle.loads(pickle.dumps(found))):
        assert_array_equal(predictor.predict(rows), found.labels)
        assert predictor.predict(customers[::-1, ::-1][:1]).tolist() == [found.labels[-1]]
        new = [64, None, "gold", "2023-10-01", True]
        assert predictor.predict(new).tolist() == [found.labels[-1]]


@pytest.mark.parametrize("options", [{}, {"metric": "cosine"}, {"p": 1, "center": "median"}])
def test_shares_are_those_of_the_rows_under_any_distance(customers, options):
    found = covey.kmeans(customers, 2, **options)
    for level, shares in found.shares["plan"].items():
        has = (customers["plan"] == level).to_numpy()
        assert_allclose(shares, [has[found.labels == at].mean() for at in range(2)], atol=1e-9)


def test_centres_serve_as_starts(customers):
    found = covey.kmeans(customers, 3)
    assert_array_equal(covey.kmeans(customers, init=found.centers).labels, found.labels)
    assert found.distances(customers).argmin(axis=1).tolist() == found.labels.tolist()


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_a_scaled_array_is_the_array_scaled(iris, fit):
    scaled = (iris - iris.mean(axis=0)) / iris.std(axis=0)
    found, plain = fit(iris, scale="standard"), fit(scaled)
    assert_array_equal(found.labels, plain.labels)
    assert_allclose(found.centers, plain.centers * iris.std(axis=0) + iris.mean(axis=0))
    assert found.squared_error == pytest.approx(plain.squared_error)
    assert_array_equal(found.predict(iris), plain.predict(scaled))
    assert_allclose(
        covey.row_scores(iris, found).distances, covey.row_scores(scaled, plain).distances
    )


def test_a_prepared_tree_can_choose_its_level(customers):
    choice = covey.choose_level(covey.hac(customers, "ward"), ks=[2, 3])
    assert covey.adjusted_rand(choice.lowest_error.labels, GROUPS) == 1


@pytest.mark.parametrize("form", [pl.DataFrame.to_pandas, "table"])
def test_choosing_and_scoring_prepare_as_kmeans_does(customers, form):
    blank = pl.concat([customers.clear(1), customers])
    rows = covey.read_table(blank, all_columns=True) if form == "table" else form(blank)
    fit = covey.kmeans(rows, 3)
    choice = covey.choose_k(rows, iter([2, 3]))
    compared = covey.compare_norms(rows, iter([2]), "hac", ks=[3], linkage="ward")
    for found in (choice.shown, compared.choices[0].shown):
        assert found.labels[0] == -1
        assert covey.adjusted_rand(found.labels, fit.labels) == 1
        assert sorted(found.centers[:, 2]) == ["basic", "family", "senior"]
        assert_array_equal(found.predict(rows), found.labels)
    assert choice.recommended is choice.shown
    assert "missing values" in choice.notices[0]

    prepared, labels = fit.matched(rows)[1:], fit.labels[1:]
    for score in (covey.silhouette, covey.calinski_harabasz, covey.davies_bouldin):
        assert score(rows, fit.labels) == score(prepared, labels)
    widths = covey.row_scores(rows, fit.labels).silhouettes
    assert_array_equal(widths, [np.nan, *covey.row_scores(prepared, labels).silhouettes])
    assert_array_equal(covey.row_scores(rows, fit).silhouettes, widths)
    assert covey.stability(rows, fit, repeats=1).agreement == 1
    with pytest.raises(CoveyError, match="301 rows need 301 labels"):
        covey.silhouette(rows, labels)


def test_choosing_and_scoring_can_scale(iris):
    scaled = (iris - iris.mean(axis=0)) / iris.std(axis=0)
    found = covey.choose_k(iris, [3], scale="standard").shown
    assert_array_equal(found.labels, covey.choose_k(scaled, [3]).shown.labels)
    score = covey.silhouette(iris, found.labels, scale="standard")
    assert score == pytest.approx(covey.silhouette(scaled, found.labels))


def test_a_table_brings_its_weights():
    table = covey.read_table(pl.DataFrame({"x": [0.0, 4.0], "w": [3, 1]}), weights="w")
    assert covey.kmeans(table, 1).centers.tolist() == [[1]]
    assert covey.hac(table).cut(1).centers.tolist() == [[1]]
    assert covey.kmeans(table, 1, weights=[1, 1]).centers.tolist() == [[2]]


@pytest.mark.parametrize("column", ["plan", "income"])
def test_a_dask_frame_that_needs_preparing_is_refused_with_the_way_out(customers, column):
    frame = dd.from_pandas(customers.select("age", column).to_pandas(), npartitions=2)
    with pytest.raises(CoveyError, match=rf"'{column}'.*Dask collection: call its compute\(\)"):
        covey.kmeans(frame, 3)
    assert covey.kmeans(frame.compute(), 3).k == 3
    with pytest.raises(CoveyError, match=r"at most 300$"):
        covey.kmeans(frame[["age"]], 301)


def test_every_result_saves(iris, tmp_path):
    frame = pd.DataFrame(iris, columns=list("abcd"))
    for found in (
        covey.kmeans(frame, 3),
        covey.hac(frame).cut(2),
        covey.choose_k(frame).recommended,
    ):
        found.save(tmp_path / "model.json")
        model = covey.load_model(tmp_path / "model.json")
        assert_array_equal(model.predict(frame[list("dcba")]), found.labels)


def test_gaps_are_estimated_in_a_frame_and_on_request_in_an_array(iris):
    gapped = iris.copy()
    gapped[3, 1], gapped[7] = np.nan, np.nan
    with pytest.raises(CoveyError, match="row 3"):
        covey.kmeans(gapped, 3)
    frame = pd.DataFrame(gapped).astype("Float64")
    for found in (covey.kmeans(gapped, 3, missing="estimate"), covey.kmeans(frame, 3)):
        assert (found.labels[3], found.labels[7]) == (found.labels[0], -1)
        assert found.sizes.sum() == 149
        assert "first on row 4" in found.notices[0]
    omitted = covey.kmeans(gapped, 3, missing="omit")
    assert_allclose(omitted.centers, covey.kmeans(np.delete(iris, [3, 7], axis=0), 3).centers)
    assert len(covey.hac(frame).cut(2).labels) == 150


def test_outliers_are_flagged_and_drag_no_centre(iris):
    spoilt = iris.copy()
    spoilt[10, 0] = 5400
    found, clean = covey.kmeans(spoilt, 3, scale="auto"), covey.kmeans(iris, 3)
    assert np.flatnonzero(found.outliers).tolist() == [10]
    assert covey.adjusted_rand(found.labels, clean.labels) == 1
    assert_allclose(np.sort(found.centers, axis=0), np.sort(clean.centers, axis=0), atol=0.06)
    assert covey.kmeans(spoilt, 3, scale="auto", outliers="keep").sizes.min() == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", ["none", "standard", "auto"])
def test_values_near_the_largest_float_are_refused_without_a_warning(tmp_path, scale):
    values = np.random.default_rng(0).uniform(-1, 1, (40, 3)) * 1.7e308
    pl.DataFrame(values, schema=["a", "b", "c"]).write_csv(tmp_path / "huge.csv")
    with pytest.raises(CoveyError, match=r"line 2, column 'a': 4.66e\+307 is beyond the limit"):
        covey.kmeans(covey.read_table(tmp_path / "huge.csv"), 2, scale=scale)


def test_a_plain_array_loads_no_tables():
    script = "import covey, sys; covey.kmeans([[0.], [1.]], 1); sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: covey.kmeans(X, 2, scale="zscore"), "scale must be one of"),
        (lambda X: covey.hac(X, missing="omit"), "a leaf for every row"),
        (lambda X: covey.hac(X[:4], metric="precomputed", scale="range"), "as they are"),
        (lambda X: covey.kmeans(X * [1, np.inf, 1, 1], 2, scale="auto"), "row 1.* is infinite"),
        (lambda X: covey.kmeans(X * [1, np.nan, 1, 1], 2, scale="auto"), "has no values in"),
        (lambda X: covey.kmeans(X[:0], 2, scale="auto"), "rows|empty"),
    ],
)
def test_refusals(iris, call, message):
    with pytest.raises(CoveyError, match=message):
        call(iris)
