import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import covey
from covey.errors import TooLarge
from covey.scores.agreement import adjusted_rand_of_counts


@pytest.mark.parametrize(("count", "kinds"), [(1, 1), (9, 1), (50, 4), (50, 500), (200_000, 3)])
def test_adjusted_rand_matches_scikit_learn(count, kinds):
    random = np.random.default_rng(count)
    a = random.integers(kinds, size=count)
    b = np.where(random.random(count) < 0.7, a, random.integers(kinds, size=count))
    assert covey.adjusted_rand(a, b) == pytest.approx(adjusted_rand_score(a, b))
    assert adjusted_rand_of_counts(covey.cross_table(a, b).counts) == covey.adjusted_rand(a, b)


def test_cross_table_sorts_labels_of_any_type():
    table = covey.cross_table(["b", "a", None, "b", np.nan], [1, "1", 1, 1, 1])
    assert (table.rows, table.columns) == (("a", "b", None), (1, "1"))
    assert table.counts.tolist() == [[0, 1], [2, 0], [2, 0]]


@pytest.mark.parametrize("dtype", ["string", "category", "object"])
def test_a_frames_missing_labels_are_one_label(dtype):
    labels = pd.Series(["x", None, "y", None], dtype=dtype)
    assert covey.adjusted_rand(labels, [0, 1, 2, 1]) == 1


def test_labels_stay_text_in_a_notebook():
    assert "&lt;b&gt;" in covey.cross_table(["<b>"], [0])._repr_html_()


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [([0, 1], [0], "2 and 1"), ([], [], "no labels"), (np.eye(2), [0, 1], "shape")],
)
def test_bad_labels_are_named(a, b, message):
    with pytest.raises(covey.CoveyError, match=message):
        covey.adjusted_rand(a, b)


def test_a_huge_table_is_refused():
    with pytest.raises(TooLarge, match="10,000 by 10,000"):
        covey.cross_table(np.arange(10_000), np.arange(10_000))
