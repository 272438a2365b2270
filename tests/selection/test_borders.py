"""The test of borders: its sums against plain NumPy, and what it must not take for a gap."""

import numpy as np
import pytest

from covey.distances import EUCLIDEAN
from covey.points import Workers
from covey.scores.sample import Sample
from covey.selection.borders import Bar
from covey.selection.modularity import Neighborhoods
from covey.selection.trials import Trials


def graph_of(rows):
    return Trials.of(Sample.of(np.asarray(rows, float), None, EUCLIDEAN), Workers()).graph


def weakest(rows, labels):
    return graph_of(rows).borders(np.asarray(labels, int)).joins(Bar(0, 0))[0].margin


def test_the_contrast_is_that_of_inner_cuts_to_the_border():
    rows = np.random.default_rng(0).normal(size=(600, 3)) * [2, 1, 1]
    labels = (rows[:, 0] > 0.3).astype(int)
    graph = graph_of(rows)
    points, most = graph.cloud.points, graph.lists.shape[1]

    squares = ((points[:, None] - points) ** 2).sum(axis=2)
    order = squares.argsort(axis=1)
    cores = np.take_along_axis(squares, order[:, 10:11], axis=1)
    strengths = 1 / np.maximum(squares, np.maximum(cores, cores.T))
    ties = strengths * (order.argsort(axis=1) <= most)
    crossing = labels[:, None] != labels
    bridges = tuple(graph.bridges)
    across = ties[crossing].sum() + (strengths * crossing)[bridges].sum()
    line = points[labels == 0].mean(axis=0) - points[labels == 1].mean(axis=0)
    expected = []
    for own in (labels == 0, labels == 1):
        places = points[own] @ line
        cuts = places.mean() + places.std() * np.linspace(-0.85, 0.85, 400)
        met = [ties[np.ix_(own, own)][(places[:, None] < at) != (places < at)].sum() for at in cuts]
        expected.append(np.log(np.mean(met) / across))
    assert graph.borders(labels).contrasts.ravel() == pytest.approx(expected, abs=0.01)


def test_modularity_counts_neighbours_beyond_chance_and_copies_as_weight():
    rows = np.random.default_rng(0).normal(size=(200, 3))
    labels, times = np.digitize(rows[:, 0], [-1, 0.2]), np.arange(200) % 3 + 1
    nearest = ((rows[:, None] - rows) ** 2).sum(axis=2).argsort(axis=1)[:, 1:13]
    inside = np.average((labels[nearest] == labels[:, None]).mean(axis=1), weights=times)
    expected = inside - ((np.bincount(labels, times) / times.sum()) ** 2).sum()
    for picks, weights in ((np.arange(200), times * 1.0), (np.arange(200).repeat(times), None)):
        near = Neighborhoods.of(Sample.of(rows[picks], weights, EUCLIDEAN), Workers())
        assert near.modularity(labels[picks]) == pytest.approx(expected)


def test_the_joins_share_out_the_entropy_of_the_labels():
    random = np.random.default_rng(0)
    labels = random.integers(7, size=500)
    joins = (
        graph_of(random.normal(size=(500, 2)) + 40 * labels[:, None])
        .borders(labels)
        .joins(Bar(0, 0))
    )
    shares = np.bincount(labels) / 500
    assert len(joins) == 6
    assert sum(join.information for join in joins) == pytest.approx(-shares @ np.log(shares))


def test_one_answer_makes_no_gap_but_several_that_agree_do():
    random = np.random.default_rng(0)
    answers, measured = random.integers(2, size=(600, 1)), random.normal(size=(600, 1)) / 2
    assert weakest(np.hstack([answers, measured]), answers[:, 0]) < 0.5
    assert weakest(np.hstack([*[answers] * 8, measured]), answers[:, 0]) > 2


def test_copies_of_rows_change_nothing():
    rows = np.random.default_rng(0).normal(size=(200, 2))
    labels = rows[:, 0] > 0
    assert weakest(np.tile(rows, (15, 1)), np.tile(labels, 15)) == pytest.approx(
        weakest(rows, labels)
    )


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_changes_nothing(unit):
    rows = np.random.default_rng(0).normal(size=(200, 2))
    labels = rows[:, 0] > 0
    assert weakest(rows * unit, labels) == pytest.approx(weakest(rows, labels))


def test_a_stray_row_between_two_groups_does_not_bridge_them():
    rows = np.random.default_rng(0).normal(size=(201, 2))
    rows[100:200, 0] += 30
    rows[200] = 15, 0
    joins = graph_of(rows).borders(np.repeat([0, 1, 2], [100, 100, 1])).joins(Bar(0, 0))
    assert max(joins, key=lambda join: join.information).margin > 3


def test_a_gap_inside_a_cluster_does_not_hide_its_border():
    places = np.repeat([0, 30, 90, 120], 60)
    rows = np.random.default_rng(0).normal(size=(240, 2)) + np.outer(places, [1, 0])
    assert weakest(rows, places > 60) > 3


def test_the_texture_tells_curves_from_planes_and_lattices_from_chance():
    random = np.random.default_rng(0)
    even, uneven = (
        graph_of(np.column_stack([np.cos(angles), np.sin(angles)])).texture
        for angles in (np.linspace(0, 5, 500), random.uniform(0, 5, 500))
    )
    assert even.roughness < 0.1 < 0.9 < uneven.roughness
    assert uneven.dimension == pytest.approx(1, abs=0.1)
    assert graph_of(random.random((2000, 2))).texture.dimension == pytest.approx(2, abs=0.15)
