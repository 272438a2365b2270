import numpy as np
import pytest

import covey
from covey.analysis import threshold_text
from covey.wording import amount, coordinate_texts


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (78.94506582597731, "78.945066"),
        (5000.000000000001, "5000"),
        (0.00123456789, "0.00123457"),
        (123456789012.3, "123456789012"),
        (1e-170, "1e-170"),
        (np.inf, "inf"),
    ],
)
def test_numbers(value, text):
    assert amount(value, mark="") == amount(value).replace(",", "") == text


@pytest.mark.parametrize(
    ("column", "texts"),
    [
        ([5.005999999, 6.853846, -1e-17], ["5.006", "6.8538", "0"]),
        ([1.7e9 + 1, 1.7e9 + 11], ["1700000001", "1700000011"]),
        ([0.0000123, 0.0000456], ["0.0000123", "0.0000456"]),
        ([1234.5678, 98765.4321], ["1234.6", "98765.4"]),
        ([1e160, 2.5e160], ["1e+160", "2.5e+160"]),
    ],
)
def test_centres_can_be_told_apart(column, texts):
    assert coordinate_texts(column) == texts


def test_a_threshold_is_short_where_it_can_be():
    tree = covey.hac([[0.1], [0.4], [5]])
    assert tree.heights[0] > 0.3
    assert threshold_text(tree, tree.heights[0]) == "0.3"


@pytest.mark.parametrize("unit", [1e-170, 1e-3, 1, 1e9, 1e160])
def test_a_printed_threshold_gives_the_same_cut(iris, unit):
    close = np.cumsum(1 + np.random.default_rng(0).random(40) * 1e-9)
    for rows in (iris, close, iris + 1e6):
        tree = covey.hac(rows * unit)
        for k, threshold in zip(tree.levels.ks, tree.levels.thresholds, strict=True):
            assert tree.cut(threshold=float(threshold_text(tree, threshold))).k == k
