"""Which algorithm builds the tree, for each linkage and each kind of rows."""

from dataclasses import replace

from covey.hierarchy import spanning
from covey.hierarchy.agglomeration import agglomerate, agglomerate_matrix
from covey.hierarchy.centroids import agglomerate_centroids
from covey.hierarchy.edges import Edges
from covey.hierarchy.sparse_rounds import agglomerate_sparse
from covey.linkages import Linkage, Update
from covey.points import Workers
from covey.points.arrays import Floats
from covey.rows import Rows, SparseRows


def merges_of(rows: Rows, linkage: Linkage, workers: Workers, weights: Floats | None) -> Edges:
    """The edges in merge order. No weight may be 0."""
    distance, points = rows.distance, rows.coordinates
    if linkage.update is Update.LEAST:
        if points is not None:
            return spanning.spanning_tree(points, distance.p, workers)
        if distance.given:
            return spanning.spanning_tree_of_matrix(rows.values, workers)
        return spanning.streamed_spanning_tree(rows, workers)
    if not linkage.reducible:
        return agglomerate_centroids(rows, linkage, workers, weights)
    if points is not None and (distance.summable or linkage.update is Update.LARGEST):
        return agglomerate(points, linkage, distance, workers, weights)
    if isinstance(rows, SparseRows) and distance.squared and linkage.update is Update.MEAN:
        return agglomerate_sparse(rows, linkage, workers, weights)
    return agglomerate_matrix(rows, linkage, workers, weights)


def robust_merges_of(
    rows: Rows, neighbors: int, workers: Workers, counts: Floats | None
) -> spanning.RobustTree:
    distance = rows.distance
    if rows.coordinates is not None:
        return spanning.robust_tree(rows.coordinates, distance.p, neighbors, workers, counts)
    lengths = replace(rows, distance=distance.norm) if distance.spherical else rows
    return spanning.robust_tree_of_matrix(lengths.pairwise(workers), neighbors, workers, counts)
