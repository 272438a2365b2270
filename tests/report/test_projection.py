import numpy as np
import pytest

from covey.errors import CoveyError
from covey.report.plots.projection import principal_components


def by_svd(rows):
    _, lengths, axes = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return axes[:2], (lengths**2 / (lengths**2).sum())[:2]


def test_an_offset_does_not_turn_the_axes():
    rows = np.arange(10)[:, None] * [0.3, 0.4] + 1.7e9
    assert principal_components(rows).axes[0] == pytest.approx([0.6, 0.8], abs=1e-6)


@pytest.mark.parametrize("unit", [1, 1e160, 1e-170, 1e280])
def test_any_unit_gives_the_same_view(iris, unit):
    axes, shares = by_svd(iris)
    found = principal_components(iris * unit)
    assert np.abs(found.axes) == pytest.approx(np.abs(axes))
    assert found.shares == pytest.approx(shares)
    assert found.apply(iris * unit) / unit == pytest.approx((iris - iris.mean(0)) @ found.axes.T)


def test_a_huge_constant_column_changes_nothing(iris):
    found = principal_components(np.column_stack([iris, np.full(len(iris), 1e200)]))
    assert found.shares == pytest.approx(by_svd(iris)[1])


@pytest.mark.parametrize("shape", [(40_000, 5), (3, 50), (5, 3000), (300, 1200)])
def test_long_and_wide_data_match_the_svd(shape):
    random = np.random.default_rng(0)
    rows = random.normal(size=shape)
    rows += random.normal(size=(shape[0], 2)) * [0.5, 0.3] @ random.normal(size=(2, shape[1]))
    axes, shares = by_svd(rows)
    found = principal_components(rows)
    assert np.abs(found.axes @ axes.T) == pytest.approx(np.eye(2), abs=1e-6)
    assert found.shares == pytest.approx(shares)


def test_float32_is_summed_in_float64():
    rows = (np.arange(50)[:, None] * [3, 4] + 1e6).astype(np.float32)
    assert principal_components(rows).axes[0] == pytest.approx([0.6, 0.8], abs=1e-12)


def test_one_column_and_equal_rows():
    assert principal_components([1, 2, 6]).apply([1, 2, 6]).ravel().tolist() == [-2, -1, 3]
    assert principal_components(np.ones((4, 3))).shares.tolist() == [0, 0]


def test_nan_is_refused_by_row():
    with pytest.raises(CoveyError, match="row 1"):
        principal_components([[1, 2], [np.nan, 3]])
