"""The nearest-neighbour chain, which merges pairs of clusters that are each other's nearest.

Ward, complete and average linkage never bring a merged cluster nearer to a third than both its
parts were, so such a pair merges in the textbook's order too, sooner or later.
"""

import math
from typing import Any, NamedTuple

from covey.kernels.hierarchy import condensed, graph, matrix, rough
from covey.kernels.hierarchy.clusters import NONE_NEARER, UNKNOWN, Clusters
from covey.kernels.hierarchy.edges import pair_of
from covey.kernels.jit import Array, by_type, kernel, widen
from covey.kernels.simd.access import at, put
from covey.kernels.simd.vector import maximum, minimum

FREE, CHAINED, WAITING = range(3)


class Chain(NamedTuple):
    slots: Array  # (m,) each cluster is the nearest of the one before
    links: Array  # (m,) and this far from it
    states: Array  # (m,) of each slot; one is waiting if its chain ended at an unknown


# The slot nearest to one slot and under a limit, or NONE_NEARER, or UNKNOWN; and how far it is.
_nearest = by_type(
    {
        matrix.Matrix: matrix.nearest,
        graph.NeighborGraph: graph.nearest,
        rough.Rough: rough.nearest,
        condensed.Condensed: condensed.nearest,
    }
)
_merge = by_type(
    {
        matrix.Matrix: matrix.merge,
        graph.NeighborGraph: graph.merge,
        rough.Rough: rough.merge,
        condensed.Condensed: condensed.merge,
    }
)


@kernel
def follow_chains(
    space: Any,
    clusters: Clusters,
    chain: Chain,
    starts: Array,
    largest: float,
    pairs: Array,
    lengths: Array,
) -> int:
    """Follow a chain to its end from each of `starts` that has at most `largest` rows.

    A chain only grows to a strictly nearer cluster. The merges go in `pairs` and `lengths` until
    those are full. Returns how many were made.
    """
    slots, links, states = chain
    merges = 0
    for entry in range(len(starts)):
        start = widen(at(starts, entry))
        if at(clusters.gone, start) or at(states, start) or at(clusters.sizes, start) > largest:
            continue
        size, nearer, length = 0, start, math.inf
        while merges < len(pairs):
            if nearer == UNKNOWN or (nearer >= 0 and at(states, nearer) == WAITING):
                for link in range(size):
                    put(states, at(slots, link), WAITING)
                break
            # Only rounding can lead back into the chain.
            if nearer != NONE_NEARER and at(states, nearer) == FREE:
                put(slots, size, nearer)
                put(links, size, length)
                put(states, nearer, CHAINED)
                size += 1
            else:
                size -= 2
                a, b = at(slots, size + 1), at(slots, size)
                if at(clusters.sizes, a) < at(clusters.sizes, b):
                    a, b = b, a
                # Rounding must not put a merge below one of its parts.
                parts = maximum(at(clusters.heights, a), at(clusters.heights, b))
                height = maximum(at(links, size + 1), parts)
                put(pairs, merges, pair_of(at(clusters.firsts, a), at(clusters.firsts, b)))
                put(lengths, merges, height)
                merges += 1
                put(states, a, FREE)
                put(clusters.gone, b, math.inf)
                _merge(space, clusters, a, b)
                put(clusters.sizes, a, at(clusters.sizes, a) + at(clusters.sizes, b))
                put(clusters.firsts, a, minimum(at(clusters.firsts, a), at(clusters.firsts, b)))
                put(clusters.heights, a, height)
                if not size:
                    break
            nearer, length = _nearest(space, clusters, at(slots, size - 1), at(links, size - 1))
    return merges
