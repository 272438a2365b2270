"""The oracle itself, against published figures and SciPy."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, pdist

from covey import textbook


def test_iris_ends_at_the_published_centroids(iris, examples):
    starts = np.loadtxt(examples / "Iris_Initial_Centroids.csv", delimiter=",")
    centroids, labels = textbook.kmeans(iris, starts, 12)
    assert centroids.round(4).tolist() == [
        [5.006, 3.418, 1.464, 0.244],
        [6.8538, 3.0769, 5.7154, 2.0538],
        [5.8836, 2.741, 4.3885, 1.4344],
    ]
    assert np.bincount(labels).tolist() == [50, 39, 61]


@pytest.mark.parametrize("p", [1, 1.5, 2, 3, np.inf])
def test_distances_and_heights_are_scipys(draw, p):
    rows = draw("blobs", 40, 3)
    np.testing.assert_allclose(
        textbook.distance_matrix(rows, rows, p), cdist(rows, rows, "minkowski", p=p)
    )
    merges, heights = textbook.hac(rows, p)
    expected = linkage(pdist(rows, "minkowski", p=p), "single")
    np.testing.assert_array_equal(merges[:, :2] - 1, expected[:, :2])
    np.testing.assert_allclose(heights, expected[:, 2])


def test_one_merge_step_by_step():
    distances = np.array([[np.inf, 5, 1], [5, np.inf, 3], [1, 3, np.inf]])
    clusters, merged = textbook.merge_cluster(distances, {1: [0], 2: [1], 3: [2]}, 4)
    assert clusters == {2: [1], 4: [0, 2]}
    assert merged == ((1, [0]), (3, [2]))
    assert textbook.update_distance(distances, clusters, merged).min() == 3
    assert distances.min() == 1
