"""The rows that a choice rests on: all of them, or a sample that keeps small far clusters."""

import numpy as np
from numpy.typing import ArrayLike

from covey.distances import Distance
from covey.partition import KMeansMethod
from covey.partition.coreset import summarize
from covey.points import Points, Shard, Workers, as_points
from covey.points.arrays import Data, Floats, Integers, as_weights, is_sparse, require_counted
from covey.rows import Rows, load_rows
from covey.scores.sample import Sample, per_cluster, stream

SAMPLED_ABOVE = 20_000
SAMPLE_ROWS = 8_000
_MOST_MEASURED = 1_500  # rows known only by their distances: finding their coordinates is cubic
_STRATA = 60
_LEAST_PER_CLUSTER = 20


def sample_of(
    data: Data,
    distance: Distance,
    weights: ArrayLike | None,
    random: np.random.Generator,
    workers: Workers,
    k: int = 1,
) -> tuple[Sample, int]:
    """Rows that count, enough for `k` clusters; and the number of all the rows."""
    if is_sparse(data) or not distance.has_centers:
        rows = load_rows(data, distance, workers)
        shares = np.ones(len(rows)) if weights is None else as_weights(weights, len(rows))
        require_counted(len(counted := np.flatnonzero(shares)))
        whole = Sample.of(rows.take(counted).values, shares[counted], distance)
        return draw(whole, np.zeros(len(counted), np.intp), random)[1], len(rows)
    points = as_points(data, distance, workers, weights)
    require_counted(points.count_distinct(1))
    size = max(SAMPLE_ROWS, _LEAST_PER_CLUSTER * k)
    if points.count > max(SAMPLED_ABOVE, size):
        return _thinned(points, distance, size, random), points.count
    values, shares = map(np.concatenate, zip(*points.each(_counted), strict=True))
    order = own_order(values)
    return Sample.of(values[order].astype(np.float64), shares[order], distance), points.count


def own_order(rows: Floats) -> Integers:
    """Along a fixed line, so that the order of a file's rows has no say in any draw."""
    return np.argsort(rows @ stream(0).standard_normal(rows.shape[1]), kind="stable")


def draw(whole: Sample, strata: Integers, random: np.random.Generator) -> tuple[Integers, Sample]:
    """Of rows in memory, few enough to judge, with some from each of the `strata`."""
    rows: Rows = whole.held
    above, size = SAMPLED_ABOVE, SAMPLE_ROWS
    if rows.coordinates is None and not whole.distance.has_centers:
        above = size = _MOST_MEASURED
    if len(rows) <= above:
        return np.arange(len(rows)), whole
    picks, stands_for = per_cluster(strata, size, random)
    return picks, whole.subset(picks, stands_for)


def _thinned(points: Points, distance: Distance, size: int, random: np.random.Generator) -> Sample:
    """The test of borders reads density from the sample, so rows are drawn evenly by weight. Only
    a region that would get too few to be noticed gets more than its share."""
    rough = KMeansMethod(distance.norm, iterations=1, effort=0, seed=int(random.integers(2**63)))
    coreset = summarize(rough.problem(points), max(_STRATA, size // 64), 1, random)
    rows, weights = _counted(coreset.shard)
    k = coreset.points.count_distinct(_STRATA)
    strata = rough.fit(rows, k, weights, points.workers.quiet()).labels
    masses = np.bincount(strata, weights)
    rates = np.maximum(size / masses.sum(), _LEAST_PER_CLUSTER / masses[strata])
    chances = np.minimum(rates * weights, 1)
    drawn = random.random(len(rows)) < chances
    stands_for = weights[drawn] / chances[drawn]
    return Sample(rows[drawn].astype(np.float64), stands_for, points.count, distance)


def _counted(shard: Shard) -> tuple[Floats, Floats]:
    if not len(shard.weights):
        return shard.rows, np.ones(len(shard.rows))
    return shard.rows[shard.weights > 0], shard.weights[shard.weights > 0]
