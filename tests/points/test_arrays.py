"""Every way to spell a missing value is treated as NaN is."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

import covey
from covey.sklearn import KMeans

ROWS = np.random.default_rng(0).integers(50, size=(20, 2)).astype(float)
GAP = np.arange(40).reshape(20, 2) == 15
MASKED = np.ma.masked_array(ROWS, GAP)
NULLABLE = pd.DataFrame(ROWS, columns=["a", "b"]).astype("Float64")

GAPPED = {
    "masked": MASKED,
    "masked integers": MASKED.astype(int),
    "list of masked rows": list(MASKED),
    "masked in Dask": da.from_array(MASKED, chunks=(6, 2), asarray=False),
    "Float64": NULLABLE.mask(GAP),
    "Int64": NULLABLE.astype("Int64").mask(GAP),
    "objects": NULLABLE.mask(GAP).astype(object),
    "lists with NA": NULLABLE.mask(GAP).to_numpy(object).tolist(),
    "Float64 in Dask": dd.from_pandas(NULLABLE.mask(GAP), 3),
    "Polars": pl.DataFrame(MASKED.filled(np.nan), ["a", "b"]).fill_nan(None),
}


@pytest.mark.parametrize("kind", GAPPED)
def test_a_gap_is_named_by_row_and_column(kind):
    fit = covey.kmeans(ROWS, init=ROWS[:2])
    calls = [lambda X: np.asarray(fit.predict(X)), lambda X: covey.kmeans(X, 2), covey.hac]
    if isinstance(GAPPED[kind], pd.DataFrame | pl.DataFrame):  # their gaps are estimated
        for call in (calls.pop(), calls.pop()):
            assert "(b: 1; first on row 8)" in call(GAPPED[kind]).notices[0]
    for call in calls:
        with pytest.raises(covey.CoveyError, match=r"row 7 \(from 0\), column (1|'b') .* is NaN"):
            call(GAPPED[kind])


def test_an_estimator_keeps_the_mask():
    with pytest.raises(ValueError, match="NaN"):
        KMeans(2).fit(MASKED)


@pytest.mark.parametrize("rows", [NULLABLE, dd.from_pandas(NULLABLE, 3), np.ma.masked_array(ROWS)])
def test_without_gaps_they_are_plain_rows(rows):
    expected = covey.kmeans(ROWS, init=ROWS[:2])
    np.testing.assert_allclose(covey.kmeans(rows, init=ROWS[:2]).centers, expected.centers)


@pytest.mark.parametrize("score", [covey.silhouette, covey.calinski_harabasz, covey.davies_bouldin])
@pytest.mark.parametrize(
    "labels",
    [
        np.where(GAP[:, 1], np.nan, np.arange(20) % 2),
        [*"ababbab", None, *"ab" * 6],
        pd.Series([*"ababbab", None, *"ab" * 6], dtype="string"),
        pd.Series([*"ababbab", None, *"ab" * 6], dtype="category"),
        pl.Series([*range(7), None, *range(12)]),
        np.ma.masked_array(np.arange(20) % 2, GAP[:, 1]),
        np.where(GAP[:, 1], np.datetime64("NaT", "D"), np.arange(20).astype("M8[D]")),
    ],
)
def test_a_missing_label_is_named_by_row(score, labels):
    with pytest.raises(covey.CoveyError, match=r"label of row 7 \(from 0\) is missing"):
        score(ROWS, labels)
