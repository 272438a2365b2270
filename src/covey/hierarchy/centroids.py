"""Centroid and median linkage from a k-d tree of centroids, or else from stored distances."""

from contextlib import suppress

import numpy as np

from covey.distances import EUCLIDEAN
from covey.errors import TooLarge
from covey.hierarchy.agglomeration import members_of
from covey.hierarchy.closest import MergingInOrder, scale_for_squares
from covey.hierarchy.condensed import agglomerate_triangle, measured_triangle, triangle_of
from covey.hierarchy.edges import Edges, over_distinct
from covey.hierarchy.kdtree import boxes_of, tree_order
from covey.hierarchy.neighbors import nearest_neighbors
from covey.kernels.hierarchy.centroid_tree import CentroidTree
from covey.kernels.hierarchy.kdtree import STACK
from covey.kernels.hierarchy.members import Members, centroids_of
from covey.kernels.simd.access import aligned
from covey.kernels.simd.vector import DOUBLES
from covey.linkages import Linkage
from covey.points import Workers
from covey.points.arrays import Floats, frozen
from covey.rows import DenseRows, Rows

# With more columns than this, the tree rules out so little that stored distances are quicker.
_TREE_COLUMNS = 64
_LARGEST_MATRIX = 32_000  # 4 GB
_LEAF = 128
_SMALLEST_REBUILT = 256  # a larger tree is planted again once a quarter of it has merged
_SMALLEST_LISTED = 2000  # from here, it pays to find all the rows' nearest at once, on all threads


def agglomerate_centroids(
    rows: Rows, linkage: Linkage, workers: Workers, weights: Floats | None = None
) -> Edges:
    """The merges in the order in which they are made."""

    def solve(rows: Floats, sizes: Floats) -> Edges:
        count, width = rows.shape
        if width > _TREE_COLUMNS and count <= _LARGEST_MATRIX:
            with suppress(TooLarge):
                return _by_matrix(DenseRows(rows, EUCLIDEAN), linkage, workers, sizes)
        return _by_tree(rows, sizes, int(linkage.update), workers)

    if rows.coordinates is None:
        return _by_matrix(rows, linkage, workers, weights)
    return over_distinct(rows.coordinates, solve, weights)


def _by_matrix(rows: Rows, linkage: Linkage, workers: Workers, sizes: Floats | None) -> Edges:
    given = triangle_of(rows.values) if rows.distance.given else measured_triangle(rows, workers)
    return agglomerate_triangle(given, float(given.values.max()), linkage, workers, sizes)


def _by_tree(rows: Floats, sizes: Floats, update: int, workers: Workers) -> Edges:
    # Taking the least value is exact in a column that stays within a factor of two of it.
    low, high = rows.min(axis=0), rows.max(axis=0)
    origin = np.where(high - low <= np.minimum(np.abs(low), np.abs(high)), low, 0)
    scale = scale_for_squares(float(np.abs([low - origin, high - origin]).max()))
    members = members_of(frozen((rows - origin) * scale), sizes, update, EUCLIDEAN)
    merging = MergingInOrder(update, sizes, workers)
    if len(rows) >= _SMALLEST_LISTED:
        nearest, distances = nearest_neighbors(rows, 1, 2.0, workers)
        merging.start_from(nearest[:, 0], (distances[:, 0] * scale) ** 2)
    while (left := merging.left) > 1:
        tree = _planted(merging, members)
        cost = min(left, 100 * 2 ** min(rows.shape[1], 30)) * (rows.shape[1] + 4) + 1e4
        merging.merge_until(3 * left // 4 if left > _SMALLEST_REBUILT else 1, tree, cost)
    pairs, squares = merging.edges()
    return Edges(pairs, np.sqrt(squares) / scale)


def _planted(merging: MergingInOrder, members: Members) -> CentroidTree:
    """A tree of the clusters that are left."""
    slots, width = np.flatnonzero(merging.clusters.gone == 0), members.rows.shape[1]
    slots, centroids = slots.astype(np.int32), np.empty((len(slots), width))
    centroids_of(members, slots, centroids, np.empty(merging.total))
    order, axes = tree_order(centroids, _LEAF, merging.workers)
    slots, places = slots[order], np.empty(merging.total, np.int32)
    places[slots] = np.arange(len(slots))
    table = np.full((-(-len(slots) // _LEAF) * _LEAF, width), np.inf)
    table[: len(slots)] = centroids.take(order, axis=0)
    panels = aligned((len(table) // DOUBLES, width, DOUBLES), np.float64)
    panels[:] = table.reshape(-1, DOUBLES, width).transpose(0, 2, 1)
    return CentroidTree(
        members=members,
        panels=panels,
        leaf=_LEAF // DOUBLES,
        boxes=boxes_of(table[: len(slots)], _LEAF, width),
        axes=axes,
        slots=slots,
        places=places,
        query=np.empty(width),
        stack=np.empty(STACK, np.int64),
    )
