"""The search for many Euclidean centres, whose every step is one cheap pass.

Rows move singly (Hartigan 1975). Between those descents, close pairs of clusters merge, and as many
others are cut in two, so that k stays the same and the tracker keeps its bounds.
"""

from typing import NamedTuple

import numpy as np

from covey.kernels.kmeans import hartigan
from covey.kernels.kmeans.halves import Halves
from covey.partition import passes
from covey.partition.bisecting import clusters_of, cut
from covey.partition.breathing import cheapest_pairs
from covey.partition.problem import Problem
from covey.points.arrays import Floats, Integers, by_label
from covey.points.nearest import Elkan
from covey.points.pairs import to_partners

# A round that gains less than this share of the cost ends a descent.
_SLOW_ROUND = 1e-4
_MOST_ROUNDS = 100


class _Descent(NamedTuple):
    centers: Floats
    cost: float


class _Trades(NamedTuple):
    """Merges from the cheapest on, and each cluster's best cut."""

    start: _Descent
    pairs: Integers  # (merges, 2)
    prices: Floats
    clusters: Halves
    scale: float

    @property
    def sure(self) -> int:
        """How many gain even before any row moves."""
        return int((np.sort(self.clusters.gains)[::-1][: len(self.prices)] > self.prices).sum())

    def made(self, count: int) -> _Descent:
        """The centres after up to `count` merges, and as many cuts of other clusters."""
        centers, gains = self.start.centers.copy(), self.clusters.gains.copy()
        gains[self.pairs[:count]] = 0
        count = min(count, len(self.pairs), int(np.count_nonzero(gains)))
        (kept, freed), parted = self.pairs[:count].T, np.argsort(-gains, kind="stable")[:count]
        mass, far = self.clusters.mass, self.clusters.far_mass[parted]
        share = mass[freed] / (mass[kept] + mass[freed])
        centers[kept] += (centers[freed] - centers[kept]) * share[:, None]
        sums = self.clusters.far_sums[parted] / np.float64(self.scale)
        centers[freed] = centers[parted] + sums / far[:, None]
        centers[parted] -= sums / np.maximum(mass[parted] - far, 1e-6 * far)[:, None]
        return self.start._replace(centers=centers)


def polish(problem: Problem, centers: Floats, effort: int) -> Floats:
    """Centres at least as good. `effort` sets how many trades are tried that may not gain."""
    best = _descend(problem, _Descent(centers, problem.cost(centers)))
    # Tries cost less in few columns, and gain more: there they do the work of breathing.
    tries = max(4 * effort - 3, 0) * min(max(512 // problem.points.width, 1), 16)
    trades, bold = _trades(problem, best), max(len(centers) // 8, 1)
    sure = trades.sure
    while (sure or tries) and best.cost > 0:
        tries -= not sure
        found = _descend(problem, trades.made(sure or bold))
        worthwhile = found.cost < best.cost * (1 - _SLOW_ROUND)
        if found.cost < best.cost:
            best = found
            if sure or tries:
                trades = _trades(problem, best)
        elif not sure:
            bold = max(bold // 2, 1)
        sure = trades.sure if sure and worthwhile else 0
    return best.centers


def _tracker(problem: Problem, centers: Floats) -> Elkan:
    tracker = passes.tracker_of(problem.shard, problem.query(centers))
    assert isinstance(tracker, Elkan)
    return tracker


def _descend(problem: Problem, start: _Descent) -> _Descent:
    """Move rows until that gains little. The start's cost only sets the scale of little."""
    shard, tracker = problem.shard, _tracker(problem, start.centers)
    # A move can gain up to a ratio of (m + 1) / (m - 1) between squared distances, for m rows.
    tracker.reach = 1 + min(len(start.centers) / len(shard.rows), 0.05)
    tally = problem.tally(start.centers)
    means = np.where(tally.mass[:, None] > 0, tally.means, start.centers)
    labels, mass = tracker.labels.copy(), tally.mass.copy()
    moves = np.empty((len(labels), 2), np.int64)
    for done in range(_MOST_ROUNDS):
        tracker.follow(shard, means)
        order, bounds = tracker.sorted.order, tracker.bounds
        count = hartigan.propose(order, shard.weights, bounds, labels, mass, moves)
        means = means.copy()
        gain = hartigan.confirm(
            problem.screen, shard.rows, shard.weights, moves[:count], labels, means, mass
        )
        problem.points.workers.report("Moving rows", done + 1)
        if not gain > start.cost * _SLOW_ROUND:
            break
    tracker.reach = 1
    return _Descent(means, problem.cost(means))


def _trades(problem: Problem, start: _Descent) -> _Trades:
    shard, tracker, k = problem.shard, _tracker(problem, start.centers), len(start.centers)
    scale = float(problem.screen.scale)
    order = by_label(tracker.labels, k)
    clusters = clusters_of(shard.rows, order, np.bincount(tracker.labels, minlength=k))
    cut(shard.rows, shard.weights, scale, clusters, np.arange(k), shard.workers)
    np.nan_to_num(clusters.gains, copy=False, posinf=0)

    neighbors, mass = tracker.neighbors(), np.maximum(clusters.mass, 1e-150, out=clusters.mass)
    lengths = to_partners(2.0, tracker.centers, tracker.centers, neighbors, shard.workers)
    with np.errstate(over="ignore"):
        prices = (lengths * scale) ** 2 / (1 / mass + 1 / mass[neighbors])
    pairs = cheapest_pairs(np.arange(k), neighbors, prices, k // 4)
    return _Trades(start, pairs, prices[pairs[:, 0]], clusters, scale)
