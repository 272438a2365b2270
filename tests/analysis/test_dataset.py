import tracemalloc

import numpy as np
import pytest

import covey
from covey.analysis import Agreement, Dataset, Options, analyse_kmeans
from covey.tables import Label


def test_a_memory_map_is_fitted_without_a_copy(tmp_path):
    rows = np.random.default_rng(0).normal(size=(200_000, 50))
    rows[:50_000] += 5
    np.save(tmp_path / "rows.npy", rows)
    covey.kmeans(rows, 2)  # compiling is not what is measured
    tracemalloc.start()
    try:
        data = Dataset.of(covey.read_table(tmp_path / "rows.npy"), Options(k=2))
        sizes = analyse_kmeans(data).placement.sizes
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sizes.tolist() == [150_000, 50_000]
    assert peak < rows.nbytes / 2


@pytest.mark.parametrize(("k", "width"), [(1, 1), (4, 3), (2000, 600)])
def test_agreement_is_over_the_rows_with_a_cluster_and_a_class(k, width):
    random = np.random.default_rng(k)
    labels = random.integers(-1, k, 200_000)
    codes = np.where(random.random(len(labels)) < 0.5, labels % width, -1)
    found = Agreement.of(Label("kind", tuple(map(str, range(width))), codes), labels, k)
    both = (labels >= 0) & (codes >= 0)
    assert found.adjusted_rand == covey.adjusted_rand(labels[both], codes[both])
