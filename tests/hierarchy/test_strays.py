"""Cuts with a least size."""

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, pdist

import covey
from covey.linkages import LINKAGES

LINE = np.array([-50, 0, 1, 2, 3, 10, 11, 12, 40.0])[:, None]


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("how", [{"k": 2}, {"threshold": 4}])
@pytest.mark.parametrize("given", [False, True])
def test_strays_join_or_are_noise(linkage, how, given):
    options = {"neighbors": 2} if linkage == "robust" else {}
    options["metric"] = "precomputed" if given else "lp"
    tree = covey.hac(pdist(LINE) if given else LINE, linkage, **options)
    joined, noisy = (tree.cut(**how, min_size=3, noise=noise) for noise in (False, True))
    assert joined.labels.tolist() == [0, 0, 0, 0, 0, 1, 1, 1, 1]
    assert noisy.labels.tolist() == [-1, 0, 0, 0, 0, 1, 1, 1, -1]
    assert (noisy.sizes.tolist(), noisy.squared_error) == ([4, 3], pytest.approx(7))
    assert "2 stray rows" in noisy.notices[-1]
    new = np.array([[-49.0], [39]])
    assert noisy.predict(cdist(new, LINE) if given else new).tolist() == [0, 1]


def test_a_stray_follows_its_trail_past_a_nearer_group():
    trail = np.arange(2.0, 10)
    rows = np.r_[0, 0.1, 0.2, 0.3, 0.4, np.cumsum(np.linspace(1, 1.3, len(trail))), 11, 11.1, 11.2]
    rows = np.r_[rows, 11.3, 11.4][:, None]
    tree = covey.hac(rows)
    assert tree.cut(threshold=0.2, min_size=5).sizes.tolist() == [13, 5]


@pytest.mark.parametrize("linkage", ["single", "robust"])
def test_a_cut_removes_only_the_edges_that_part_large_groups(draw, kind, linkage):
    tree = covey.hac(draw(kind, 200, 2), linkage)
    edges, parts = tree._edges, tree.nodes.sizes[tree.nodes.children[:, :2]]
    splits = np.flatnonzero(parts.min(axis=1) >= 6)
    assert tree.most_groups(6) == len(splits) + 1
    for k in range(1, len(splits) + 2):
        kept = edges.take(np.setdiff1d(np.arange(199), splits[len(splits) + 1 - k :]))
        graph = coo_array((np.ones(200 - k), (kept.lower, kept.higher)), shape=(200, 200))
        cut, noisy = tree.cut(k, min_size=6), tree.cut(k, min_size=6, noise=True)
        assert len({*zip(cut.labels, connected_components(graph)[1], strict=True)}) == cut.k == k
        cores = noisy.labels >= 0
        assert len({*zip(cut.labels[cores], noisy.labels[cores], strict=True)}) == k
        assert noisy.sizes.min() >= 6


def test_a_tie_between_splits_is_noted():
    tree = covey.hac(np.array([0, 1, 5, 6, 10, 11, 30, 31])[:, None])
    assert [bool(tree.cut(k, min_size=2).notices) for k in (2, 3, 4)] == [False, True, False]


def test_a_threshold_that_leaves_no_group_is_refused():
    with pytest.raises(covey.CoveyError, match="largest group has 4 of the 5 rows"):
        covey.hac(LINE).cut(threshold=1, min_size=5)
