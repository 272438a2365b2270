import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import covey
from covey import CoveyError
from covey.tables import Model, Scaling, load_model, read_table

FITS = {
    "kmeans": lambda rows: covey.kmeans(rows, 3),
    "kmeans-inf": lambda rows: covey.kmeans(rows, 3, p=np.inf),
    "kmeans-cosine": lambda rows: covey.kmeans(rows, 3, metric="cosine"),
    "single": lambda rows: covey.hac(rows).cut(k=3),
    "average": lambda rows: covey.hac(rows, "average").cut(k=3),
    "ward": lambda rows: covey.hac(rows, "ward").cut(k=3),
}


@pytest.fixture(scope="module")
def table(examples):
    return read_table(examples / "Iris.csv")


@pytest.fixture(scope="module")
def model(table):
    return Model.of(covey.kmeans(table.values, 3), table)


@pytest.mark.parametrize("fit", FITS.values(), ids=FITS)
def test_a_loaded_model_predicts_as_the_fit_does(table, tmp_path, fit):
    scaling = Scaling.fit(table.values, "standard")
    clustering = fit(scaling.apply(table.values))
    Model.of(clustering, table, scaling=scaling).save(tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    new = table.values + 0.05
    assert_array_equal(model.predict(new), clustering.predict(scaling.apply(new)))
    assert_allclose(scaling.apply(model.centers), clustering.centers, atol=1e-12)
    assert (model.columns, model.distance, model.k) == (table.columns, clustering.distance, 3)
    new[0, 1] = np.nan
    assert model.predict(new[:1]).tolist() == [clustering.labels[0]]


def test_columns_are_matched_by_name(table, model, saved):
    expected = model.predict(table)
    columns = {"note": ["x"] * 150} | dict(
        reversed(list(zip(table.columns, table.values.T, strict=True)))
    )
    path = saved(pd.DataFrame(columns).to_csv(index=False))
    files = (read_table(path), read_table(path, like=model.schema))
    for rows in (pd.DataFrame(columns), pl.DataFrame(columns), pd.DataFrame(table.values), *files):
        assert_array_equal(model.predict(rows), expected)
    assert_array_equal(model.centers_for(files[0]), model.centers[:, ::-1])
    with pytest.raises(CoveyError, match="lacks the column petal_width"):
        model.predict(pl.DataFrame(columns).drop("petal_width"))
    with pytest.raises(CoveyError, match="needs 4 columns"):
        model.predict([[1, 2]])


@pytest.mark.parametrize("factor", [100, 0.01])
def test_rows_in_other_units_are_noticed(table, model, factor):
    assert model.assign(table.values * 1.2).notices == ()
    (notice,) = model.assign(table.values * [factor, 1, 1, 1]).notices
    assert "far outside the model: 'sepal_length'" in notice


def test_a_masked_value_is_a_gap(table, model):
    masked = np.ma.array(table.values[:2] * [1, 1, 1000, 1], mask=[[0, 0, 1, 0]] * 2)
    assert_array_equal(model.predict(masked), model.predict(table.values[:2]))
    assert model.predict(np.ma.masked_all((1, 4))).tolist() == [-1]


def test_a_model_of_numbers_does_not_take_a_tables_codes_for_them():
    frame = pl.DataFrame({"region": [10, 20, 30] * 4, "x": np.arange(12) / 100})
    fit = covey.kmeans(read_table(frame), 3)
    assert_array_equal(fit.predict(read_table(frame, all_columns=True)), fit.labels)
