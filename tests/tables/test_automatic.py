"""--scale auto: what it leaves alone, what it tames, and how much each column counts."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets

import covey
from covey.preparation import Preparation
from covey.tables.preparing.planning import plan
from covey.tables.preparing.statistics import Statistics


def prepared(data, scale="auto", **options):
    """The preprocessor, the rows that it makes and their outliers."""
    table, asked = covey.read_table(data, all_columns=True), Preparation(scale, **options)
    preprocessor = plan(table.schema, Statistics.of(table, asked), asked)
    return preprocessor, *preprocessor.apply(table.values)


def variances(data, **options):
    """Of each of the table's columns, as it is prepared."""
    preprocessor, rows, _ = prepared(data, **options)
    found = np.bincount(preprocessor.owners, rows.var(axis=0))
    return dict(zip(preprocessor.schema.columns, found, strict=True))


def groups(sizes, width, far, seed=0):
    random = np.random.default_rng(seed)
    return np.vstack(
        [random.normal(size=(size, width)) + far * random.normal(size=width) for size in sizes]
    )


@pytest.fixture
def random():
    return np.random.default_rng(0)


ONE_UNIT = {
    "iris": lambda: datasets.load_iris(as_frame=True).data,
    "iris without names": lambda: datasets.load_iris().data,
    "pixels": lambda: datasets.load_digits().data,
    "embeddings with dead columns": lambda: np.float32(
        groups([300], 60, 0) * np.repeat([1, 1e-9], [57, 3])
    ),
    "a long drawing": lambda: groups([200] * 3, 2, 5) * [30, 1],
    "a track": lambda: pl.DataFrame(groups([200], 2, 0) * [1e-3, 9], ["latitude", "longitude"]),
    "a small far group": lambda: groups([3000, 15], 3, 1000),
    "far groups": lambda: groups([1000, 30, 30], 6, 100),
    "groups far along one column": lambda: (
        groups([900], 2, 0) + np.repeat([[0, 0], [9, 0], [1e6, 0]], 300, 0)
    ),
}


@pytest.mark.parametrize("make", ONE_UNIT.values(), ids=ONE_UNIT)
def test_columns_of_one_unit_are_left_alone(make):
    data = make()
    preprocessor, rows, outliers = prepared(data)
    assert_array_equal(rows, covey.read_table(data).values, strict=True)
    assert not outliers.any()
    assert [each.flag for each in preprocessor.decisions] == ["--scale standard"]


def test_the_labelled_drawings_keep_their_geometry(shared_data):
    drawings = [covey.read_table(path).values for path in (shared_data / "labelled").glob("*.csv")]
    drawings = [values for values in drawings if values.shape[1] <= 3]
    assert len(drawings) > 30
    for values in drawings:
        assert_array_equal(prepared(values)[1], values)


def test_columns_of_different_units_count_alike():
    wine = datasets.load_wine()
    assert covey.adjusted_rand(covey.kmeans(wine.data, 3, scale="auto").labels, wine.target) > 0.85


@pytest.mark.parametrize("sign", [1, -1])
def test_a_long_tail_is_put_on_a_log_scale(random, sign):
    kinds = np.arange(600) % 2
    spent = sign * random.lognormal(3 + 2.5 * kinds, 0.8)
    frame = pl.DataFrame({"spent": spent, "age": random.normal(30 + 20 * kinds, 9)})
    found = covey.kmeans(frame, 2, scale="auto")
    assert covey.adjusted_rand(found.labels, kinds) > 0.75
    assert "--skew keep" in [each.flag for each in found.decisions]
    preprocessor, rows, _ = prepared(frame, outliers="keep")
    assert_allclose(preprocessor.restore(rows), frame.to_numpy(), rtol=1e-9)
    assert prepared(frame, skew="keep")[0].logs is None
    assert prepared(frame, "none", skew="log")[0].logs.columns.tolist() == [0]


def test_far_groups_in_mixed_units_are_neither_skew_nor_outliers(random):
    income = random.normal(np.repeat([3e4, 2e5, 9e5], [900, 70, 30]), 5e3)
    preprocessor, _, outliers = prepared(
        pl.DataFrame({"income": income, "age": random.normal(40, 9, 1000)})
    )
    assert preprocessor.logs is None
    assert not outliers.any()


def test_only_strays_are_outliers(random):
    frame = pl.DataFrame(
        {
            "income": np.append([666_666, -4e5], random.uniform(2e4, 8e4, 998)),
            "children": random.choice(3, 1000, p=[0.58, 0.4, 0.02]),
            "complained": random.choice(2, 1000, p=[0.99, 0.01]),
        }
    )
    _, rows, outliers = prepared(frame)
    assert np.flatnonzero(outliers).tolist() == [0, 1]
    assert rows[:2, 0].tolist() == [rows[2:, 0].max(), rows[2:, 0].min()]
    assert prepared(frame, "standard")[2] is None
    assert_array_equal(prepared(frame, "standard", outliers="cap")[2], outliers)


@pytest.mark.parametrize("levels", [2, 3, 12, 60])
def test_a_category_counts_as_one_scaled_number(random, levels):
    kind = [f"kind {level}" for level in random.integers(levels, size=3000)]
    found = variances(pl.DataFrame({"kind": kind, "size": random.random(3000)}), scale="standard")
    assert found == pytest.approx({"kind": 1, "size": 1})


def test_rare_and_unseen_values_are_as_far_from_each_common_one(random):
    frame = pl.DataFrame(
        {"kind": [*random.choice(list("abc"), 998), "y", "z"], "size": random.random(1000)}
    )
    preprocessor, rows, _ = prepared(frame)
    assert preprocessor.width == 4
    new = pl.DataFrame({"kind": ["a", "b", "c", "z", "new"], "size": [0.5] * 5})
    *common, rare, unseen = preprocessor.apply(
        covey.read_table(new, like=preprocessor.schema).values
    ).rows
    assert_array_equal(rare, unseen)
    assert np.ptp(np.linalg.norm(common - rare, axis=1)) < 1e-12
    shares = preprocessor.shares(rows.mean(axis=0, keepdims=True))["kind"]
    assert shares == pytest.approx({level: (frame["kind"] == level).mean() for level in "abc"})


@pytest.mark.parametrize("flag", [[0, 1], ["man", "woman"], [False, True]])
def test_an_unrelated_yes_or_no_does_not_take_the_split(random, flag):
    kinds = np.arange(900) % 3
    numbers = {"age": random.normal(30 + 12 * kinds, 4), "income": random.normal(3e4 * kinds, 1e4)}
    frame = pl.DataFrame(numbers | {"flag": random.choice(flag, 900)})
    for k in (2, 3, 4):
        labels = covey.kmeans(frame, k, scale="auto").labels
        assert covey.adjusted_rand(labels, frame["flag"].to_numpy()) < 0.01


def test_a_level_that_columns_repeat_counts_once(random):
    offline = np.arange(2000) < 400
    extras = {
        f"extra {at}": np.where(offline, "offline", random.choice(["on", "off"], 2000))
        for at in "abcdef"
    }
    preprocessor, rows, _ = prepared(pl.DataFrame(extras))
    apart = np.sum((rows[offline].mean(axis=0) - rows[~offline].mean(axis=0)) ** 2)
    on, off = preprocessor.codings[0].codes[[0, 2]]
    assert apart == pytest.approx(np.sum((on - off) ** 2), rel=0.05)
    shares = preprocessor.shares(rows.mean(axis=0, keepdims=True))
    assert shares["extra f"]["offline"] == pytest.approx(0.2)


def test_a_number_in_two_units_counts_once(random):
    age, inches, noise = random.normal(size=(3, 1000))
    frame = pl.DataFrame({"age": 40 + 9 * age, "pay": 1e4 * (age + noise), "inches": 67 + inches})
    once, twice = variances(frame), variances(frame.with_columns(cm=pl.col("inches") * 2.54))
    assert twice["inches"] + twice["cm"] == pytest.approx(once["inches"])
    assert twice["age"] == pytest.approx(once["age"])


def test_a_thousand_genes_keep_their_proportions_and_flag_few_rows(random):
    genes = random.standard_t(5, size=(40, 1000)) * random.lognormal(0, 0.7, 1000)
    assert not prepared(genes)[0].rescales
    genes[0] *= 30
    assert np.flatnonzero(prepared(genes, "standard", outliers="cap")[2]).tolist() == [0]


def test_the_order_of_the_columns_changes_nothing():
    frame = pl.read_csv("examples/data/customers.csv").drop("churned")
    assert variances(frame[:, ::-1]) == pytest.approx(variances(frame))


@pytest.mark.parametrize("count", [1, 2, 9, 40])
@pytest.mark.parametrize("scale", ["auto", "robust", "range"])
@pytest.mark.filterwarnings("error")
def test_any_table_gives_finite_rows(random, count, scale):
    values = random.normal(size=(count, 6)) * [1e200, 1e-200, 0, 1, 1, 0] + [0, 0, 1.7e18, 0, 0, 0]
    values[1:, 3], values[1::2, 4], values[-1, 5] = np.nan, np.nan, 1
    assert np.isfinite(prepared(values, scale, skew="log", outliers="cap")[1]).all()


def test_real_classes_are_found(shared_data):
    scores = []
    for path in (shared_data / "classified").glob("*.arff"):
        table = covey.read_table(path, all_columns=True)
        k = len(np.unique(table.label.codes))
        scores.append(
            covey.adjusted_rand(covey.kmeans(table, k, scale="auto").labels, table.label.codes)
        )
    assert len(scores) == 12
    assert np.mean(scores) >= 0.55
