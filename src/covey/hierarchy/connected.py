"""Hierarchies in which two clusters merge only if a given graph joins them."""

from typing import Any

import numpy as np

from covey.errors import CoveyError
from covey.hierarchy.closest import MergingInOrder, scale_for_squares
from covey.hierarchy.edges import Edges, in_tie_order, pairs_of
from covey.hierarchy.rules import nearest_fitted
from covey.kernels.hierarchy.adjacency import NONE, Adjacency, connect
from covey.kernels.hierarchy.merges import join_components
from covey.linkages import LINKAGES, Linkage, Update
from covey.points import Workers
from covey.points.arrays import Floats, Integers, as_numbers, frozen
from covey.points.memory import require_memory
from covey.points.pairs import to_partners
from covey.points.workers import split
from covey.rows import Rows

_WHAT = "connectivity"
_EDGE_BYTES = 100
# Plain sums of rows lose as many bits as the values are larger than the gaps between neighbours.
# Past this many, each cluster's sum is taken from a row of its own.
_MOST_BITS_LOST = 20


def graph_of(
    connectivity: Any, rows: Rows, linkage: Linkage, weights: Floats | None, workers: Workers
) -> tuple[Integers, tuple[str, ...]]:
    """The pairs of rows of a connected graph, and a notice if some had to be added."""
    if not linkage.connects:
        *others, last = (name for name, kind in LINKAGES.items() if kind.connects)
        raise CoveyError(f"{_WHAT} needs {', '.join(others)} or {last} linkage, not {linkage.name}")
    if linkage.euclidean and rows.coordinates is None:
        raise CoveyError(f"{linkage.name} linkage with {_WHAT} needs the rows, as a dense array")
    if weights is not None and not weights.all():
        raise CoveyError(
            f"row {weights.argmin()} (from 0) has weight 0, but would still join its neighbours; "
            f"drop it from the rows and from {_WHAT}, or give it a small weight"
        )
    return _completed(rows, _pairs_in(connectivity, len(rows)), workers)


def _pairs_in(connectivity: Any, count: int) -> Integers:
    """The pairs of different rows with an entry other than 0 in either direction, ascending."""
    sparse = hasattr(connectivity, "tocoo")
    matrix: Any = connectivity if sparse else as_numbers(connectivity, _WHAT)
    if matrix.shape != (count, count):
        raise CoveyError(
            f"{_WHAT} must be a {count:,} by {count:,} matrix, with a row and a column for each "
            f"row of the data; not of shape {matrix.shape}"
        )
    if sparse:
        matrix = matrix.tocoo()
        starts, ends, entries = matrix.row, matrix.col, matrix.data
    else:
        starts, ends = np.nonzero(matrix)
        entries = matrix[starts, ends]
    if (blank := np.isnan(entries)).any():
        place = int(starts[blank.argmax()]), int(ends[blank.argmax()])
        raise CoveyError(f"entry {place} of {_WHAT} is NaN; use 0 for rows that are not joined")
    _require_room(len(entries) // 2)
    pairs = pairs_of(starts, ends)
    pairs = np.sort(pairs[(entries != 0) & (starts != ends)])
    return np.asarray(pairs[np.diff(pairs, prepend=-1) > 0])


def _completed(rows: Rows, pairs: Integers, workers: Workers) -> tuple[Integers, tuple[str, ...]]:
    """The graph with an edge between the closest rows of every two components, and a notice."""
    lowest = np.arange(len(rows), dtype=np.int32)
    join_components(pairs, lowest)
    sizes = np.bincount(lowest)
    if (count := int(np.count_nonzero(sizes))) == 1:
        return pairs, ()
    _require_room(len(pairs) + count * (count - 1) // 2)
    # Each component is searched from the smaller ones.
    order = np.lexsort((lowest, -sizes[lowest]))
    starts = np.flatnonzero(np.diff(lowest[order], prepend=-1))
    added = [pairs]
    for done in range(1, count):
        ours, theirs = order[starts[done - 1] : starts[done]], order[starts[done] :]
        nearest, distances = nearest_fitted(rows.take(theirs, ours), rows.take(ours), workers)
        borders = starts[done:] - starts[done]
        least = np.minimum.reduceat(distances, borders)
        closest = np.flatnonzero(distances == least.repeat(np.diff(borders, append=len(theirs))))
        closest = closest[closest.searchsorted(borders)]
        added.append(pairs_of(theirs[closest], ours[nearest[closest]]))
        workers.report("Joining components", done, count - 1)
    notice = (
        f"The connectivity has {count:,} separate components, so every two of them were joined at "
        "their closest rows."
    )
    return np.concatenate(added), (notice,)


def agglomerate_along(
    rows: Rows, pairs: Integers, linkage: Linkage, workers: Workers, weights: Floats | None
) -> Edges:
    """The merges in order, given a connected graph. Single linkage's still have spare edges."""
    update, count = linkage.update, len(rows)
    graph = Edges(pairs, np.empty(len(pairs)))
    _measure(rows, graph, workers)
    if update is Update.LEAST:
        return in_tie_order(graph)
    sizes = np.ones(count) if weights is None else weights
    merging = MergingInOrder(int(update), sizes, workers)
    sums = anchors = np.empty((0, 0))
    if update is Update.WARD:
        largest, steps = float(np.abs(rows.values).max()), graph.lengths[graph.lengths > 0]
        scale = scale_for_squares(largest)
        sums = rows.values * scale
        if len(steps) and largest > np.quantile(steps, 0.01) * 2**_MOST_BITS_LOST:
            sums, anchors = np.zeros_like(sums), sums
        sums *= sizes[:, None]
    space = Adjacency(
        numbers=merging.queue.numbers,
        heads=np.full(count, NONE, np.int32),
        halves=np.empty((2 * len(pairs), 2), np.int32),
        lengths=rows.distance.from_lengths(graph.lengths),
        marks=np.full(count, NONE, np.int32),
        sums=sums,
        anchors=anchors,
    )
    connect(space, merging.clusters, pairs)
    merging.merge_until(1, space, (1000 + 40 * sums.shape[1]) * (1 + len(pairs) / count))
    merges, values = merging.edges()
    if update is Update.WARD:
        return Edges(merges, np.sqrt(2 * values) / scale)
    return Edges(merges, rows.distance.to_lengths(values))


def _measure(rows: Rows, graph: Edges, workers: Workers) -> None:
    """Fill in the graph's lengths."""
    lower, higher, points = graph.lower, graph.higher, rows.coordinates
    at_once = 128 if points is None else 2**20 // points.shape[1] + 1
    for span in split(len(lower), -(-len(lower) // at_once)):
        ours, theirs = lower[slice(*span)], higher[slice(*span)]
        if points is None:
            block: Floats = np.empty((len(ours), len(ours)))
            rows.take(ours, theirs).measure(rows.take(theirs), len(ours), block, workers)
            lengths = block.diagonal()
        else:
            starts = frozen(points.take(ours, axis=0))
            lengths = to_partners(rows.distance.p, starts, points, theirs, workers)
        graph.lengths[slice(*span)] = lengths


def _require_room(edges: int) -> None:
    alternative = "join each row to a few others, so that there are few components"
    require_memory(edges * _EDGE_BYTES, f"a graph of {edges:,} edges", alternative)
