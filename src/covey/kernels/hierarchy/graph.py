"""Clusters that each know a few of their nearest, and a floor under their length to all others.

A union is never nearer to a third cluster than the nearer of its parts was. So an entry whose
cluster has since merged is still a lower bound, and it is measured again only when it comes first.
A union inherits its parts' entries. A cluster whose list is empty must wait for a new search.
"""

import math
from typing import NamedTuple

from covey.kernels.hierarchy.clusters import COMPLETE, NONE_NEARER, UNKNOWN, Clusters, share_of
from covey.kernels.hierarchy.members import Members, measure, unite
from covey.kernels.hierarchy.merges import find
from covey.kernels.jit import Array, inline, kernel, widen
from covey.kernels.simd.access import at, put
from covey.kernels.simd.vector import maximum, minimum

_BOUND_ONLY = -1  # the stamp of an entry that was never measured


class NeighborGraph(NamedTuple):
    members: Members
    parents: Array  # (n,) the slot that took each slot in, or itself
    counts: Array  # (n,) how long each list is
    lists: Array  # (n, K) slots, by rising length
    lengths: Array  # (n, K)
    stamps: Array  # (n, K) each entry's `versions` when it was measured
    versions: Array  # (n,) how often each slot has grown
    floors: Array  # (n,) no cluster without an entry is nearer than this
    bounds: Array  # (n, 2) scratch for a union, infinite between uses
    gathered: Array  # (2 K + 1,) scratch


@inline
def _insert(graph: NeighborGraph, slot: int, other: int, length: float, stamp: int) -> None:
    """Add an entry in order. One that does not fit lowers the floor instead."""
    most, count = graph.lists.shape[1], widen(at(graph.counts, slot))
    first = slot * most
    if count == most:
        last = at(graph.lengths, first + most - 1)
        put(graph.floors, slot, minimum(at(graph.floors, slot), maximum(last, length)))
        if length >= last:
            return
        count -= 1
    place = first + count
    while place > first and length < at(graph.lengths, place - 1):
        _move(graph, place - 1, place)
        place -= 1
    put(graph.lists, place, other)
    put(graph.lengths, place, length)
    put(graph.stamps, place, stamp)
    put(graph.counts, slot, count + 1)


@inline
def _move(graph: NeighborGraph, source: int, target: int) -> None:
    put(graph.lists, target, at(graph.lists, source))
    put(graph.lengths, target, at(graph.lengths, source))
    put(graph.stamps, target, at(graph.stamps, source))


def nearest(graph: NeighborGraph, clusters: Clusters, slot: int, limit: float) -> tuple[int, float]:
    first, floor = slot * graph.lists.shape[1], at(graph.floors, slot)
    while at(graph.counts, slot):
        listed, length = widen(at(graph.lists, first)), at(graph.lengths, first)
        if length >= limit:
            return NONE_NEARER, length
        other = find(graph.parents, listed)
        if other == listed and at(graph.stamps, first) == at(graph.versions, other):
            return other, length
        end = first
        for entry in range(first + 1, first + at(graph.counts, slot)):
            _move(graph, entry, end)
            end += find(graph.parents, widen(at(graph.lists, entry))) != other
        put(graph.counts, slot, end - first)
        length = measure(graph.members, clusters, slot, other, floor)[0]
        if length <= floor:
            _insert(graph, slot, other, length, at(graph.versions, other))
    return NONE_NEARER if floor >= limit else UNKNOWN, floor


@inline
def _union_bound(update: int, to_a: float, to_b: float, share: float) -> float:
    """A lower bound on a union's length to a cluster, from bounds on its parts'.

    It is exact for average and complete linkage. Ward's lengths are at least the mean too.
    """
    if update == COMPLETE or maximum(to_a, to_b) == math.inf:
        return maximum(to_a, to_b)  # type: ignore[no-any-return]
    return to_a + (to_b - to_a) * share


def merge(graph: NeighborGraph, clusters: Clusters, a: int, b: int) -> None:
    share = share_of(clusters.update, at(clusters.sizes, a), at(clusters.sizes, b))
    unite(graph.members, clusters, a, b)
    put(graph.parents, b, a)
    put(graph.versions, a, at(graph.versions, a) + 1)

    bounds, most, count = graph.bounds, graph.lists.shape[1], 0
    for side in range(2):
        slot = b if side else a
        for entry in range(slot * most, slot * most + at(graph.counts, slot)):
            other = find(graph.parents, widen(at(graph.lists, entry)))
            if other != a:
                put(graph.gathered, count, other)
                count += minimum(at(bounds, 2 * other), at(bounds, 2 * other + 1)) == math.inf
                held = at(bounds, 2 * other + side)
                put(bounds, 2 * other + side, minimum(held, at(graph.lengths, entry)))

    a_floor, b_floor = at(graph.floors, a), at(graph.floors, b)
    put(graph.floors, a, _union_bound(clusters.update, a_floor, b_floor, share))
    put(graph.counts, a, 0)
    for entry in range(count):
        other = widen(at(graph.gathered, entry))
        to_a = minimum(at(bounds, 2 * other), a_floor)
        to_b = minimum(at(bounds, 2 * other + 1), b_floor)
        put(bounds, 2 * other, math.inf)
        put(bounds, 2 * other + 1, math.inf)
        _insert(graph, a, other, _union_bound(clusters.update, to_a, to_b, share), _BOUND_ONLY)


@kernel
def adopt_lists(graph: NeighborGraph, slots: Array, floors: Array, most: int) -> None:
    """Keep, of each slot's first `most` entries, those that are within its floor."""
    for entry in range(len(slots)):
        slot, floor = at(slots, entry), at(floors, entry)
        first = end = slot * graph.lists.shape[1]
        while end < first + most and at(graph.lengths, end) <= floor:
            put(graph.stamps, end, at(graph.versions, at(graph.lists, end)))
            end += 1
        put(graph.counts, slot, end - first)
        put(graph.floors, slot, floor)
