"""What every result shares, and the faults that came from not sharing it."""

import copy
import dataclasses
import pickle

import numpy as np
import pytest

import covey
from covey.distances import Cosine
from covey.hierarchy import LINKAGES, TreeMethod
from covey.partition import KMeansMethod, NearestCenter
from covey.sklearn import AgglomerativeClustering, KMeans
from covey.tables import Model

ROWS = np.random.default_rng(0).normal(size=(90, 3)) + np.repeat(10 * np.eye(3), 30, axis=0)
METHODS = [KMeansMethod(), TreeMethod(), TreeMethod(linkage="average", min_size=5)]


def arrays_in(result):
    names = [name for name in dir(result) if not name.startswith("_")]
    values = {name: getattr(result, name) for name in names}
    return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}


@pytest.mark.parametrize("method", METHODS, ids=str)
def test_a_result_carries_its_method(method):
    found = method.fit(ROWS, 3)
    assert isinstance(found, covey.Clustering) and found.method == method
    assert [each.k for each in method.sweep(ROWS, [3, 2, 1000])][:2] == [2, 3]
    np.testing.assert_array_equal(found.predict(ROWS), found.labels)


@pytest.mark.parametrize("method", METHODS, ids=str)
@pytest.mark.parametrize(
    "copied", [lambda x: x, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_no_array_of_a_result_can_be_edited(method, copied):
    found, tree = method.fit(ROWS, 3), covey.hac(ROWS)
    tree.cut(k=2)
    for part in (found, found.rule, tree, tree.levels, tree.nodes, tree.fitted):
        arrays = arrays_in(copied(part))
        assert arrays and [name for name in arrays if arrays[name].flags.writeable] == []


@pytest.mark.parametrize(
    "labels", [np.full(90, -1), np.full(90, 3), np.zeros(90, int), np.arange(3)]
)
def test_replaced_labels_never_reach_a_kernel(labels):
    cut = covey.hac(ROWS, "average").cut(k=3)
    with pytest.raises(covey.CoveyError, match="one of the 3 clusters"):
        dataclasses.replace(cut, labels=labels).predict(ROWS)


def test_a_tree_keeps_its_own_rows():
    rows = ROWS.copy()
    tree = covey.hac(rows, "average")
    rows[:] = np.nan
    assert tree.cut(k=3).squared_error == covey.hac(ROWS, "average").cut(k=3).squared_error


def test_an_estimators_labels_are_the_users_to_edit():
    for estimator in (KMeans(3), AgglomerativeClustering(3, linkage="average")):
        labels = estimator.fit(ROWS).labels_.copy()
        estimator.labels_[:] = -1
        np.testing.assert_array_equal(estimator.predict(ROWS), labels)


def test_edited_centres_are_checked():
    estimator = KMeans(3).fit(ROWS)
    estimator.cluster_centers_[1, 2] = np.nan
    with pytest.raises(covey.CoveyError, match="of the centres is NaN"):
        estimator.predict(ROWS)
    with pytest.raises(covey.CoveyError, match="rows by columns"):
        NearestCenter(np.empty((0, 3)), Cosine())


def test_a_model_is_read_only(tmp_path):
    Model.of(covey.hac(ROWS, "average").cut(k=3), ROWS).save(tmp_path / "model.json")
    model = covey.load_model(tmp_path / "model.json")
    for array in (model.centers, model.sizes, model.low, model.rule.labels, model.rule.rows):
        with pytest.raises(ValueError, match="read-only"):
            array[:] = -1


def test_stability_remembers_the_least_size():
    outliers = np.random.default_rng(1).normal(size=(5, 3)) * 300
    rows = np.vstack([ROWS, outliers])
    cut = covey.hac(rows).cut(k=3, min_size=20)
    assert cut.sizes.min() >= 30
    assert covey.stability(rows, cut).agreement > 0.97


def test_stability_of_groups_that_barely_have_the_least_size():
    cut = covey.hac(ROWS).cut(k=3, min_size=30)
    assert covey.stability(ROWS, cut).agreement == 1


@pytest.mark.parametrize("linkage", [name for name in LINKAGES if not LINKAGES[name].euclidean])
def test_cosine_has_one_squared_error(linkage):
    rows = np.vstack([ROWS, [[-5, -5, -5]]])
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    tree = covey.hac(rows, linkage, metric="cosine")
    for found in (covey.kmeans(rows, 3, metric="cosine"), tree.cut(4), tree.cut(3, min_size=9)):
        sums = np.array([units[found.labels == label].sum(axis=0) for label in range(found.k)])
        centers = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        np.testing.assert_allclose(found.centers, centers)
        assert found.squared_error == pytest.approx(((units - centers[found.labels]) ** 2).sum())
    for k in (1, 4, 80, 91):
        assert tree.squared_errors[91 - k] == pytest.approx(tree.cut(k).squared_error, rel=1e-9)


def test_progress_true_draws_a_line_and_wipes_it(capsys):
    covey.kmeans(ROWS, 3, progress=True)
    printed = capsys.readouterr()
    *drawn, last, _ = printed.err.split("\r")
    assert not printed.out and drawn[0].strip() and not last.strip()
    covey.hac(ROWS, progress=False)
    assert not capsys.readouterr().err
    with pytest.raises(covey.CoveyError, match="progress must be True, or a function"):
        covey.hac(ROWS, progress="yes")
