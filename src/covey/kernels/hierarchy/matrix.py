"""Clusters with every length between them stored, and updated as Lance and Williams showed.

A merge rewrites its own row, but not its column: that would miss the cache once in every row. It
goes in a log instead, and each row catches up with the log when it is next read.
"""

import math
from typing import NamedTuple

from covey.kernels.hierarchy.clusters import (
    CENTROID,
    COMPLETE,
    MEDIAN,
    NONE_NEARER,
    WARD,
    Clusters,
    share_of,
)
from covey.kernels.jit import Array, Number, helper, inline
from covey.kernels.simd.access import at, load, prefetch, put, store
from covey.kernels.simd.vector import DOUBLES, least, lowest_bit, maximum, minimum, splat, sqrt


class Matrix(NamedTuple):
    values: Array  # (m, m padded to whole vectors)
    squared: bool  # whether the values are the squares of lengths
    homes: Array  # (m,) each slot's row of the values
    parts: Array  # (m, 2) for each merge, the slot that grew and the slot that went
    notes: Array  # (m, 4) their sizes, the value between them, and the second one's share
    seen: Array  # (m + 1,) how many merges each row has caught up with; last, how many there are


@inline
def _updated(
    space: Matrix, update: int, merge: int, to_a: Number, to_b: Number, size: Number
) -> Number:
    """The value from a merge's union to a cluster of `size`, given those from its two parts."""
    if update == COMPLETE:
        return maximum(to_a, to_b)
    between, share = at(space.notes, 4 * merge + 2), at(space.notes, 4 * merge + 3)
    if update != WARD:
        mean = to_a + (to_b - to_a) * share  # keeps ties exact
        return mean - between * (share * (1 - share)) if update in (CENTROID, MEDIAN) else mean
    a_size, b_size = at(space.notes, 4 * merge), at(space.notes, 4 * merge + 1)
    if space.squared:
        weighted = to_a * (size + a_size) + to_b * (size + b_size) - size * between
        return weighted / (size + (a_size + b_size))
    unit = maximum(maximum(to_a, to_b), 5e-324)  # in which no square can overflow
    to_a, to_b, apart = to_a / unit, to_b / unit, between / unit
    weighted = to_a * to_a * (size + a_size) + to_b * to_b * (size + b_size) - size * apart * apart
    return sqrt(weighted / (size + (a_size + b_size))) * unit


@helper
def _catch_up(space: Matrix, clusters: Clusters, slot: int) -> None:
    values, row = space.values, at(space.homes, slot) * space.values.shape[1]
    seen, merges = at(space.seen, slot), at(space.seen, len(values))
    if 32 * (merges - seen) > values.shape[1]:  # a row comes sooner in order than at random
        for place in range(row, row + values.shape[1], 8):
            prefetch(values, place)
    size = at(clusters.sizes, slot)
    for merge in range(seen, merges):
        a, b = row + at(space.parts, 2 * merge), row + at(space.parts, 2 * merge + 1)
        put(values, a, _updated(space, clusters.update, merge, at(values, a), at(values, b), size))
    put(space.seen, slot, merges)


def nearest(space: Matrix, clusters: Clusters, slot: int, limit: float) -> tuple[int, float]:
    """Among equals, the cluster with the lowest row."""
    values, stride = space.values, space.values.shape[1]
    _catch_up(space, clusters, slot)
    put(clusters.gone, slot, math.inf)
    lanes, row = splat(values, math.inf), at(space.homes, slot) * stride
    for first in range(0, stride, DOUBLES):
        lanes = minimum(load(values, row + first) + load(clusters.gone, first), lanes)
    best, length = NONE_NEARER, least(lanes)
    if length < limit:
        for first in range(0, stride, DOUBLES):
            equal = load(values, row + first) + load(clusters.gone, first) == length
            while equal:
                other = first + lowest_bit(equal)
                equal &= equal - 1
                if best < 0 or at(clusters.firsts, other) < at(clusters.firsts, best):
                    best = other
    put(clusters.gone, slot, 0.0)
    return best, length


def merge(space: Matrix, clusters: Clusters, a: int, b: int) -> None:
    """Make slot a's row that of its union with slot b."""
    values, stride = space.values, space.values.shape[1]
    _catch_up(space, clusters, a)
    _catch_up(space, clusters, b)
    a_row, b_row = at(space.homes, a) * stride, at(space.homes, b) * stride
    a_size, b_size = at(clusters.sizes, a), at(clusters.sizes, b)
    merge = at(space.seen, len(values))
    put(space.parts, 2 * merge, a)
    put(space.parts, 2 * merge + 1, b)
    put(space.notes, 4 * merge, a_size)
    put(space.notes, 4 * merge + 1, b_size)
    put(space.notes, 4 * merge + 2, at(values, a_row + b))
    put(space.notes, 4 * merge + 3, share_of(clusters.update, a_size, b_size))
    for first in range(0, stride, DOUBLES):
        to_a, to_b = load(values, a_row + first), load(values, b_row + first)
        merged = _updated(space, clusters.update, merge, to_a, to_b, load(clusters.sizes, first))
        store(values, a_row + first, merged)
    put(space.seen, a, merge + 1)
    put(space.seen, len(values), merge + 1)
