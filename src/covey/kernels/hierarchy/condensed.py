"""Clusters whose rows' distances are given as a triangle, which is read where it lies.

A single row is *fresh* until it is about to merge. Only then is it given a row of the matrix, and a
merge hands one back. So at most about half of the matrix's rows are ever touched, and often few.
"""

import math
from typing import NamedTuple

from covey.kernels.hierarchy import matrix
from covey.kernels.hierarchy.clusters import NONE_NEARER, Clusters
from covey.kernels.hierarchy.matrix import Matrix
from covey.kernels.jit import Array, Number, helper, inline, kernel, widen
from covey.kernels.simd.access import at, load, load_some, prefetch, put, store, store_some
from covey.kernels.simd.vector import (
    DOUBLES,
    Vector,
    least,
    lowest_bit,
    maximum,
    minimum,
    splat,
    where,
)

NONE = -1
_AHEAD = 32  # a column of the triangle misses the cache in every row, so it is asked for early


class Triangle(NamedTuple):
    """The distance from row i to a later row j is values[starts[i] + j]."""

    values: Array  # flat
    starts: Array  # (n,)


class Condensed(NamedTuple):
    given: Triangle
    scale: float  # a power of two that keeps squares in range
    matrix: Matrix  # a fresh slot's home is NONE
    fresh: Array  # (n,) those slots, ascending
    hidden: Array  # (n + lanes,) 0 for a fresh slot, else infinite
    owners: Array  # (n,) the slot whose home each row of the matrix is, or NONE
    vacant: Array  # (n,) a stack of the rows that have no owner
    counts: Array  # (3,) how many slots are fresh, how many rows were ever used, and are vacant


@inline
def _stretch(given: Triangle, row: int, first: int) -> tuple[Vector, int]:
    """The distances from a row to rows `first` .. stop, and that stop. Spare lanes are infinite.

    Stops are multiples of the lanes, so that the vectors which go with these are aligned.
    """
    cell = at(given.starts, row) + first
    stop = minimum((first | DOUBLES - 1) + 1, len(given.starts))
    for line in range(0, DOUBLES, 8):
        prefetch(given.values, cell + 16 * _AHEAD + line)
    if stop - first == DOUBLES:
        return load(given.values, cell), stop
    return where(-1 << stop - first, math.inf, load_some(given.values, cell, stop - first)), stop


@inline
def _first_least(lanes: Vector, firsts: Vector) -> tuple[int, float]:
    """The lowest row at the least length, where lane i holds that of row firsts[i] + i."""
    length = least(lanes)
    firsts = where(~(lanes == length), math.inf, firsts)
    first = least(firsts)
    return widen(first) + lowest_bit(firsts == first), length


@inline
def _value(space: Condensed, distance: Number) -> Number:
    scaled = maximum(distance, 0.0) * space.scale
    return scaled * scaled if space.matrix.squared else scaled


@helper
def _take_in(space: Condensed, slot: int) -> None:
    """Give a fresh slot its row. Those that have rows already know how far it is."""
    (given, starts), values, fresh = space.given, space.matrix.values, space.fresh
    count, used, vacant = at(space.counts, 0), at(space.counts, 1), at(space.counts, 2)
    home, stride = widen(at(space.vacant, vacant - 1)), values.shape[1]
    row, place = home * stride, 0
    while at(fresh, place) < slot:
        prefetch(given, at(starts, at(fresh, minimum(place + 2 * _AHEAD, count - 1))) + slot)
        other = at(fresh, place)
        put(values, row + other, _value(space, at(given, at(starts, other) + slot)))
        place += 1
    for later in range(place, count - 1):
        put(fresh, later, at(fresh, later + 1))
    following = slot + 1
    while following < len(fresh):
        first = following
        distances, following = _stretch(space.given, slot, first)
        store_some(values, row + first, following - first, _value(space, distances))
    for theirs in range(used):
        prefetch(values, (theirs + _AHEAD) * stride + slot)
        if at(space.owners, theirs) != NONE:
            put(values, row + at(space.owners, theirs), at(values, theirs * stride + slot))
    put(space.counts, 0, count - 1)
    put(space.counts, 1, maximum(used, home + 1))
    put(space.counts, 2, vacant - 1)
    put(space.owners, home, slot)
    put(space.hidden, slot, math.inf)
    put(space.matrix.homes, slot, home)
    put(space.matrix.seen, slot, at(space.matrix.seen, len(values)))


_nearest_in_matrix, _merge_in_matrix = inline(matrix.nearest), inline(matrix.merge)


def nearest(space: Condensed, clusters: Clusters, slot: int, limit: float) -> tuple[int, float]:
    if not at(space.hidden, slot):
        _take_in(space, slot)
    return _nearest_in_matrix(space.matrix, clusters, slot, limit)


def nearest_later(space: Condensed, clusters: Clusters, slot: int) -> tuple[int, float]:
    """A fresh slot looks only among the later fresh ones, whose distances lie side by side."""
    if at(space.hidden, slot):
        return _nearest_in_matrix(space.matrix, clusters, slot, math.inf)
    following, lanes, firsts = slot + 1, splat(space.hidden, math.inf), splat(space.hidden, 0.0)
    while following < len(space.fresh):
        first = following
        distances, following = _stretch(space.given, slot, first)
        distances = distances + load(space.hidden, first)
        lanes, firsts = minimum(distances, lanes), where(distances < lanes, first, firsts)
    best, shortest = _first_least(lanes, firsts)
    return best if shortest < math.inf else NONE_NEARER, _value(space, shortest)


def merge(space: Condensed, clusters: Clusters, a: int, b: int) -> None:
    for slot in (a, b):
        if not at(space.hidden, slot):
            _take_in(space, slot)
    _merge_in_matrix(space.matrix, clusters, a, b)
    home, vacant = at(space.matrix.homes, b), at(space.counts, 2)
    put(space.owners, home, NONE)
    put(space.vacant, vacant, home)
    put(space.counts, 2, vacant + 1)


@kernel
def shortest_out(
    given: Triangle, start: int, stop: int, components: Array, lengths: Array, partners: Array
) -> None:
    """Shorten each row's edge to another component, by the triangle's rows start .. stop.

    The three arrays are float64, (n + lanes,). Pairs come in the tie order, so the first among
    equals stays.
    """
    for row in range(start, stop):
        own, following = at(components, row), row + 1
        lanes, firsts = splat(lengths, math.inf), splat(lengths, 0.0)
        while following < len(given.starts):
            first = following
            distances, following = _stretch(given, row, first)
            distances = where(load(components, first) == own, math.inf, distances)
            held = load(lengths, first)
            store(lengths, first, minimum(distances, held))
            store(partners, first, where(distances < held, row, load(partners, first)))
            lanes, firsts = minimum(distances, lanes), where(distances < lanes, first, firsts)
        best, shortest = _first_least(lanes, firsts)
        if shortest < at(lengths, row):
            put(partners, row, best)
            put(lengths, row, shortest)
