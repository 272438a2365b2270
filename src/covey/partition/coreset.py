"""A weighted sample that stands in for many rows during the search (Bachem et al. 2017).

Rows are drawn by their distance from some rough centres, and weighted back. The sample's error in
any cost is a small share of the rough centres' cost, so those are refined until that cost is near
the best: a small far cluster then makes up enough of it to be drawn for certain.
"""

import numpy as np

from covey.partition import passes
from covey.partition.passes import Query
from covey.partition.problem import Problem
from covey.partition.seeding import first_centers
from covey.points import HeldPoints, Shard
from covey.points.arrays import Floats

_ROWS = 16384
_ROWS_PER_CLUSTER = 64


def summarize(
    problem: Problem, k: int, effort: int, random: np.random.Generator, rough: Floats | None = None
) -> Problem:
    """A problem with about the same costs for up to k centres, small and in this process."""
    size = max(_ROWS, _ROWS_PER_CLUSTER * k) * max(effort, 1)
    points = problem.points
    if points.count <= 2 * size and isinstance(points, HeldPoints):
        return problem

    entropy = int(random.integers(2**63))
    if rough is None:
        uniform = np.vstack(points.each(_uniform, min(size / 2 / points.count, 1), entropy))
        rough = first_centers(problem.on(uniform, None), k, random)
    while True:
        query = problem.query(rough)._replace(room=0)
        masses, costs = np.sum(points.each(_survey, query, *problem.cost_units), axis=0)
        # Half the draws go by cost, and half evenly to the rough clusters.
        per_cost = size / 2 / costs.sum() if costs.any() else 0.0
        per_mass = size / 2 / np.count_nonzero(masses) / np.where(masses > 0, masses, np.inf)
        plan = (*problem.cost_units, per_cost, per_mass, entropy)
        rows, weights = zip(*points.each(_draw, query, *plan), strict=True)
        summary = problem.on(np.vstack(rows), np.concatenate(weights))
        better = first_centers(summary, k, random)
        if not summary.cost(better) < summary.cost(rough) / 4:
            points.each(passes.forget)
            return summary
        rough = np.vstack([rough, better])


def _uniform(shard: Shard, share: float, entropy: int) -> Floats:
    random = np.random.default_rng([entropy, shard.first])
    count = len(shard.rows)
    return shard.rows.take(np.sort(random.integers(count, size=int(share * count) + 1)), axis=0)


def _survey(shard: Shard, query: Query, scale: float, squared: bool) -> tuple[Floats, Floats]:
    """Each rough cluster's weight and cost."""
    lengths, costs = passes.lengths(shard, query, scale, squared)
    shard.memo["lengths"] = lengths
    weights = shard.weights if len(shard.weights) else None
    return np.bincount(passes.labels(shard, query), weights, len(costs)).astype(float), costs


def _draw(
    shard: Shard,
    query: Query,
    scale: float,
    squared: bool,
    per_cost: float,
    per_mass: Floats,
    entropy: int,
) -> tuple[Floats, Floats]:
    """One draw from each unit of the running sum of the rows' expected draws."""
    labels = passes.labels(shard, query)
    if (expected := shard.memo.pop("lengths", None)) is None:
        expected = passes.lengths(shard, query, scale, squared)[0]
    expected *= per_cost
    expected += per_mass.take(labels)
    running = np.cumsum(expected * shard.weights if len(shard.weights) else expected)
    random = np.random.default_rng([entropy, shard.first, len(per_mass)])
    marks = np.arange(np.ceil(running[-1]))
    marks += random.random(len(marks))
    drawn = np.searchsorted(running, marks[marks < running[-1]], side="right")
    picks, times = np.unique(drawn, return_counts=True)
    # Short weights keep the sums of short numbers, such as pixels, exact and so quick to follow.
    fraction, exponent = np.frexp(times / expected[picks])
    weights = np.ldexp(fraction.astype(np.float16), exponent, dtype=float)
    return shard.rows.take(picks, axis=0), weights
