"""The distance tile, through sums over pairs."""

import numpy as np
import pytest

from covey import textbook
from covey.points import Workers
from covey.points.pairs import Fold, between_groups, grouped


@pytest.mark.parametrize("p", [0.5, 1, 1.5, 2, 3, 12, np.inf])
def test_every_norm_gives_the_textbooks_distances(draw, kind, p):
    for count, width in [(1, 1), (17, 3), (70, 8), (35, 29)]:
        rows, others = draw(kind, count, width), draw(kind, 23, width, seed=1)
        found = between_groups(float(p), grouped(rows), grouped(others), Workers())
        np.testing.assert_allclose(found, textbook.distance_matrix(rows, others, p), rtol=1e-12)


@pytest.mark.parametrize(("how", "fold"), [(Fold(), np.sum), (Fold(largest=True), np.max)])
def test_groups_are_folded_alike_on_any_threads(draw, how, fold):
    rows, labels = draw("blobs", 900, 4), np.random.default_rng(0).integers(5, size=900)
    distances, both = textbook.distance_matrix(rows, rows), grouped(rows, labels)
    expected = [[fold(distances[labels == a][:, labels == b]) for b in range(5)] for a in range(5)]
    one, three = (between_groups(2.0, both, both, Workers(threads), how) for threads in (1, 3))
    np.testing.assert_allclose(one, expected)
    np.testing.assert_array_equal(one, three)
