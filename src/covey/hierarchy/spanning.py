"""Single and robust linkage: a minimum spanning tree, which is unique under the tie rule.

Robust linkage measures an edge by mutual reachability (Campello, Moulavi and Sander 2013): the
largest of its distance and its two ends' core distances. A row's core distance is the radius that
holds `neighbors` rows, itself included.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from covey.hierarchy.boruvka import boruvka_tree, list_length
from covey.hierarchy.edges import (
    Distinct,
    Edges,
    empty_edges,
    in_tie_order,
    joined,
    linked,
    over_distinct,
)
from covey.hierarchy.neighbors import require_room, scan
from covey.hierarchy.row_index import NO_CORES, RowIndex
from covey.kernels.hierarchy.prim import Frontier, grow
from covey.kernels.hierarchy.slink import Pointers, slink
from covey.points import Shard, Workers
from covey.points.arrays import Floats, Integers, frozen
from covey.points.workers import split
from covey.rows import Rows
from covey.rows.square import is_small, padded, small_matrix


class RobustTree(NamedTuple):
    edges: Edges  # in merge order
    core_distances: Floats


def spanning_tree(rows: Floats, p: float, workers: Workers) -> Edges:
    """The tree's edges in merge order."""

    def solve(distinct: Floats, counts: Floats | None = None) -> Edges:
        if is_small(distinct):
            return spanning_tree_of_matrix(small_matrix(distinct, p), workers)
        index = RowIndex.of(distinct, p, workers)
        lists = index.lists(min(list_length(distinct.shape[1]), len(distinct) - 1))
        return in_tie_order(boruvka_tree(index, lists, NO_CORES)[0])

    return solve(rows) if is_small(rows) else over_distinct(rows, solve)


def spanning_tree_of_matrix(matrix: Floats, workers: Workers) -> Edges:
    return in_tie_order(_prim(matrix, 0.0, workers)[0])


def streamed_spanning_tree(rows: Rows, workers: Workers) -> Edges:
    """In linear memory, for rows that can be measured but have no coordinates."""
    count = len(rows)
    tree = Pointers(np.empty(count, np.int32), np.empty(count), *np.zeros((2, count), np.int64))
    for first, block in rows.lower_triangle(workers, "Spanning tree"):
        slink(block, first, tree)
    return in_tie_order(Edges(tree.pairs[:-1], tree.lengths[:-1]))


def robust_tree(
    rows: Floats, p: float, neighbors: int, workers: Workers, counts: Floats | None = None
) -> RobustTree:
    """Row i stands for counts[i] rows, which is at least 1.

    With fewer rows than `neighbors`, a core distance reaches the farthest row.
    """
    neighbors = min(neighbors, len(rows)) if counts is None else neighbors
    if is_small(rows) or (distinct := Distinct.of(rows)) is None:
        edges, distances, cores = _robust_edges(rows, counts, p, neighbors, workers)
        return RobustTree(in_tie_order(edges, distances), cores)

    edges, distances, found = _robust_edges(
        distinct.rows, distinct.totals(counts), p, neighbors, workers
    )
    cores = np.empty(len(rows))
    cores[distinct.numbers] = found
    cores, repeats = cores[distinct.firsts], distinct.repeats()
    # A copy has no shorter edge than that to its first, so those edges come first among equals.
    between = in_tie_order(edges.renumbered(distinct.numbers), distances)
    edges = joined([Edges(repeats.pairs, cores[repeats.lower]), between])
    return RobustTree(edges.by_length(), cores)


def robust_tree_of_matrix(
    matrix: Floats, neighbors: int, workers: Workers, counts: Floats | None = None
) -> RobustTree:
    neighbors = min(neighbors, len(matrix)) if counts is None else neighbors
    edges, distances, cores = _robust_by_prim(matrix, counts, neighbors, workers)
    return RobustTree(in_tie_order(edges, distances), cores)


def _robust_by_prim(
    matrix: Floats, counts: Floats | None, neighbors: int, workers: Workers
) -> tuple[Edges, Floats, Floats]:
    lists = scan(matrix, min(neighbors, len(matrix)) - 1, workers)
    cores = _core_distances(*lists, counts, neighbors)
    return *_prim(matrix, cores, workers), cores


def _robust_edges(
    rows: Floats, counts: Floats | None, p: float, neighbors: int, workers: Workers
) -> tuple[Edges, Floats, Floats]:
    """The edges in no order, the distances between their ends, and the core distances."""
    if is_small(rows):
        return _robust_by_prim(small_matrix(rows, p), counts, neighbors, workers)
    count, width = rows.shape
    others = min(neighbors, count) - 1
    most = min(list_length(width, others), count - 1)
    require_room(count, most)
    index = RowIndex.of(rows, p, workers)
    numbers, lists = index.numbers, index.lists(most, exact=others)
    counts = None if counts is None else counts[numbers]
    in_tree_order = _core_distances(lists.others, lists.lengths, counts, neighbors)
    cores = np.empty(count)
    cores[numbers] = in_tree_order
    return *boruvka_tree(index, lists, in_tree_order), cores


def _core_distances(
    lists: Integers, distances: Floats, counts: Floats | None, neighbors: int
) -> Floats:
    """From each row's nearest others, where row i stands for counts[i] equal rows."""
    if counts is None:
        return distances[:, neighbors - 2].copy() if neighbors > 1 else np.zeros(len(lists))
    cores, held = np.zeros(len(lists)), counts.copy()
    for place in range(min(neighbors - 1, lists.shape[1])):
        np.copyto(cores, distances[:, place], where=held < neighbors)
        held += counts.take(lists[:, place])
    return cores


def spanning_tree_of_shards(points: Any, p: float) -> Edges:
    """An edge of the whole tree is also in the tree of the two shards that hold its ends."""
    kept = [empty_edges(0)]
    for edges in points.each_pair(partial(_tree_of_pair, p)):
        kept.append(edges)
        if sum(len(part.pairs) for part in kept) > 3 * points.count:
            kept = [linked(in_tie_order(joined(kept)), points.count)[1]]
    return in_tie_order(joined(kept))


def _tree_of_pair(p: float, shards: list[Shard]) -> Edges:
    rows = frozen(np.concatenate([shard.rows for shard in shards], dtype=np.float64))
    numbers = np.concatenate([shard.first + np.arange(len(shard.rows)) for shard in shards])
    return spanning_tree(rows, p, shards[0].workers).renumbered(numbers)


def _prim(matrix: Floats, cores: Floats | float, workers: Workers) -> tuple[Edges, Floats]:
    """The edges in no order, and the distances between their ends."""
    count, matrix, newest = len(matrix), frozen(matrix), 0
    state = np.empty((4, padded(count)))
    state[0, :count], state[1:, :count], state[:, count:] = cores, np.inf, np.nan
    frontier, edges, distances = Frontier(*state), empty_edges(count - 1), np.empty(count - 1)
    for start, stop in split(count - 1, count * count // 10**8):
        newest = grow(matrix, newest, frontier, *edges.part(slice(start, stop)), distances[start:])
        workers.report("Spanning tree", stop, count - 1)
    return edges, distances
