"""Ward, complete and the average linkages: in rounds while that is cheaper, then from a matrix."""

import numpy as np

from covey.distances import Distance
from covey.hierarchy.edges import Edges, over_distinct
from covey.hierarchy.kdtree import reordered, tree_order
from covey.hierarchy.matrices import finish_by_matrix
from covey.hierarchy.merging import Merging
from covey.hierarchy.rounds import Rounds
from covey.kernels.distance.metric import metric_for
from covey.kernels.hierarchy.clusters import COMPLETE, WARD, WEIGHTED
from covey.kernels.hierarchy.members import Members
from covey.kernels.simd.vector import LANES
from covey.linkages import Linkage
from covey.points import Workers
from covey.points.arrays import Floats
from covey.points.workers import split
from covey.rows import Rows
from covey.rows.square import can_square, is_plain, is_small, new_matrix, plain_matrix

_ALWAYS_MATRIX = 1000
_NARROW = 32  # near rows of so few columns gain from lying together in memory


def agglomerate(
    rows: Floats,
    linkage: Linkage,
    distance: Distance,
    workers: Workers,
    weights: Floats | None = None,
) -> Edges:
    """The merges in order, each as an edge between its two clusters' lowest rows.

    A row with a weight counts as that many equal rows.
    """
    update = int(linkage.update)

    def solve(rows: Floats, sizes: Floats) -> Edges:
        count, width = rows.shape
        if is_small(rows) and is_plain(rows, distance.p):
            squared = _by_centroids(update, distance)
            values = plain_matrix(rows, distance.p, squared)
            return _from_matrix(values, squared, update, sizes, workers)
        firsts = owners = np.arange(count)
        if count > _ALWAYS_MATRIX and width <= _NARROW:
            firsts = tree_order(rows, LANES, workers)[0]
            rows, sizes = reordered(rows, firsts, workers), sizes[firsts]
        merging = Merging(update, sizes, firsts, workers)
        members = members_of(rows, sizes, update, distance)
        if count > _ALWAYS_MATRIX:
            owners = Rounds(merging, members).run()
        if merging.left > 1:
            finish_by_matrix(merging, members, owners)
        return merging.edges()

    return over_distinct(rows, solve, weights)


def agglomerate_matrix(
    rows: Rows, linkage: Linkage, workers: Workers, weights: Floats | None = None
) -> Edges:
    """The same for rows that have distances but no coordinates."""
    update, values = int(linkage.update), new_matrix(len(rows))
    rows.pairwise(workers, out=values)
    if squared := update == WARD and can_square(values):
        values *= values
    sizes = np.ones(len(rows)) if weights is None else weights
    pairs, heights = _from_matrix(values, squared, update, sizes, workers)
    return Edges(pairs, rows.distance.to_lengths(heights))


def _from_matrix(
    values: Floats, squared: bool, update: int, sizes: Floats, workers: Workers
) -> Edges:
    """`values`, which this uses up, are the distances between the rows, or their squares."""
    count = len(sizes)
    if update == WARD and (sizes != 1).any():
        for start, stop in split(count, values.size // 2**16):
            factors = 2 * sizes[start:stop, None] * sizes / (sizes[start:stop, None] + sizes)
            values[start:stop, :count] *= factors if squared else np.sqrt(factors)
    merging = Merging(update, sizes, np.arange(count), workers)
    merging.finish(values, squared)
    return merging.edges()


def _by_centroids(update: int, distance: Distance) -> bool:
    """Whether the squares of the linkage's lengths follow from squared Euclidean distances."""
    return update == WARD or (distance.squared and update != COMPLETE)


def members_of(rows: Floats, sizes: Floats, update: int, distance: Distance) -> Members:
    count, width = rows.shape
    with_radii = distance.p == 2 and (distance.squared or update == COMPLETE)
    return Members(
        metric=metric_for(distance.p),
        by_centroids=_by_centroids(update, distance),
        rows=rows,
        weights=np.ones(count) if update == WEIGHTED else sizes,
        following=np.arange(count, dtype=np.int32),
        homes=np.zeros(count, np.int32),
        offsets=np.zeros((count // 2 + 1, width)),
        radii=np.zeros(count if with_radii else 0),
        used=np.zeros(1, np.int64),
    )
