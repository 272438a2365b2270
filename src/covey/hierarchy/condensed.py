"""Every linkage from a triangle of given distances, which is read where it lies."""

import numpy as np

from covey.hierarchy.closest import MergingInOrder, scale_for_squares
from covey.hierarchy.edges import Edges, empty_edges, in_tie_order, joined, pairs_of
from covey.hierarchy.merging import Merging, matrix_of
from covey.hierarchy.spanning import spanning_tree_of_matrix
from covey.kernels.hierarchy.condensed import NONE, Condensed, Triangle, shortest_out
from covey.kernels.hierarchy.merges import join_components
from covey.kernels.hierarchy.square import unfold
from covey.kernels.simd.access import aligned
from covey.kernels.simd.vector import DOUBLES
from covey.linkages import Linkage, Update
from covey.points import Workers
from covey.points.arrays import Floats, Integers, frozen
from covey.points.memory import require_memory, zeros_or_refuse
from covey.points.workers import split
from covey.rows import Rows
from covey.rows.given import largest_of_condensed, rows_in_condensed
from covey.rows.square import new_matrix, symmetrize

_CACHED_PAIRS = 400_000  # whose square matrix stays in the cache for Prim's algorithm


def triangle_of(distances: Floats) -> Triangle:
    """A view of SciPy's condensed form, or of the upper half of a square matrix."""
    if distances.ndim == 2:
        return Triangle(frozen(distances.ravel()), np.arange(len(distances)) * len(distances))
    rows = np.arange(rows_in_condensed(len(distances)))
    return Triangle(frozen(distances), rows * (2 * len(rows) - rows - 3) // 2 - 1)


def measured_triangle(rows: Rows, workers: Workers) -> Triangle:
    """Of the lengths between rows. It is a staircase, of one rectangle for each span of rows."""
    count = len(rows)
    spans = split(count, min(count // 256, 12), DOUBLES)
    cells = sum((stop - start) * (count - start) for start, stop in spans)
    purpose = f"the distances between {count:,} rows"
    values, starts, done = zeros_or_refuse((cells,), purpose, "use a sample"), np.arange(count), 0
    for start, stop in spans:
        width = count - start
        block = values[done : done + (stop - start) * width].reshape(-1, width)
        rows.take(slice(start, stop)).measure(rows.take(slice(start, count)), width, block, workers)
        starts[start:stop] = done - start + np.arange(stop - start) * width
        done += block.size
        workers.report("Distances", done // count, cells // count)
    return Triangle(frozen(values), starts)


def agglomerate_condensed(flat: Floats, linkage: Linkage, workers: Workers) -> Edges:
    """The merges in order, from SciPy's flat list of distances in float64, which this checks."""
    largest = largest_of_condensed(flat, workers)
    if linkage.update is not Update.LEAST:
        return agglomerate_triangle(triangle_of(flat), largest, linkage, workers)
    if len(flat) > _CACHED_PAIRS:
        return _spanning_tree(triangle_of(flat), workers)
    unfold(frozen(flat), matrix := new_matrix(rows_in_condensed(len(flat))))
    symmetrize(matrix, workers)
    return spanning_tree_of_matrix(matrix, workers)


def agglomerate_triangle(
    given: Triangle, largest: float, linkage: Linkage, workers: Workers, sizes: Floats | None = None
) -> Edges:
    """The merges in order. `largest` is the greatest distance; any below 0 count as 0."""
    count = len(given.starts)
    sizes, scale = np.ones(count) if sizes is None else sizes, scale_for_squares(largest)
    if linkage.reducible:
        merging = Merging(int(linkage.update), sizes, np.arange(count), workers)
        merging.follow(_space(given, scale, linkage.euclidean, merging))
    else:
        merging = MergingInOrder(int(linkage.update), sizes, workers)
        merging.merge_until(1, _space(given, scale, linkage.euclidean, merging), 20 * count)
    pairs, values = merging.edges()
    return Edges(pairs, (np.sqrt(values) if linkage.euclidean else values) / scale)


def _padded(values: Floats | Integers, spare: float) -> Floats:
    padded: Floats = aligned((len(values) + DOUBLES,), np.float64)
    padded[: len(values)], padded[len(values) :] = values, spare
    return padded


def _space(given: Triangle, scale: float, squared: bool, merging: Merging) -> Condensed:
    count, stride = merging.total, len(merging.clusters.gone)
    require_memory(4 * count * stride, f"merging {count:,} rows by their distances", "use a sample")
    slots, nobody = np.arange(count, dtype=np.int32), np.full(count, NONE, np.int32)
    return Condensed(
        given=given,
        scale=scale,
        matrix=matrix_of(aligned((count, stride), np.float64), squared, nobody.copy()),
        fresh=slots,
        hidden=_padded(np.zeros(count), np.inf),
        owners=nobody,
        vacant=slots[::-1].copy(),
        counts=np.array([count, 0, count]),
    )


def _spanning_tree(given: Triangle, workers: Workers) -> Edges:
    """Borůvka's rounds: one pass over the triangle finds each component's shortest edge out."""
    count = len(given.starts)
    lowest, tree = np.arange(count, dtype=np.int32), empty_edges(0)
    while len(tree.pairs) < count - 1:
        added = _edges_out(given, lowest, workers)
        join_components(added.pairs, lowest)
        tree = joined([tree, added])
        workers.report("Spanning tree", len(tree.pairs), count - 1)
    return in_tie_order(Edges(tree.pairs, np.maximum(tree.lengths, 0) + 0.0))


def _edges_out(given: Triangle, lowest: Integers, workers: Workers) -> Edges:
    count = len(lowest)
    components = _padded(lowest, 0)

    def search(start: int, stop: int) -> tuple[Floats, Floats]:
        lengths, partners = _padded(np.full(count, np.inf), 0), _padded(np.zeros(count), 0)
        shortest_out(given, start, stop, components, lengths, partners)
        return lengths[:count], partners[:count]

    # Earlier spans have the lower partners, and `argmin` takes the first among equals.
    found, rows = np.array(workers.run(search, workers.spans(count, 2 * count))), np.arange(count)
    lengths, partners = found[found[:, 0].argmin(axis=0), :, rows].T
    partners = partners.astype(np.int64)
    pairs = pairs_of(rows, partners)
    order = np.lexsort((pairs, lengths))
    chosen = order[np.unique(lowest[order], return_index=True)[1]]
    return Edges(pairs, lengths).take(chosen[np.unique(pairs[chosen], return_index=True)[1]])
