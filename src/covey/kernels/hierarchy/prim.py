"""Plain passes over a square matrix, for few rows or for given distances.

Its rows may be padded, so `len(values)` counts them and `values.shape[1]` is their stride.
"""

import math
from typing import NamedTuple

from covey.kernels.hierarchy.edges import pair_of, precedes
from covey.kernels.hierarchy.lists import enlist
from covey.kernels.jit import Array, kernel, widen
from covey.kernels.simd.access import at, load, load_some, put, store
from covey.kernels.simd.vector import DOUBLES, least, lowest_bit, maximum, minimum, splat, where


class Frontier(NamedTuple):
    """Each row's best edge to the tree so far. The arrays are float64, padded to whole vectors.

    NaN, which loses every comparison, marks the padding and the rows that are in the tree.
    """

    cores: Array  # core distances, or 0
    lengths: Array
    distances: Array  # between its ends
    partners: Array  # its end in the tree


@kernel
def scan_neighbors(
    values: Array, start: int, stop: int, numbers: Array, lists: Array, distances: Array
) -> None:
    """Fill lists[row] with the nearest other rows, in the tie order of `numbers`."""
    for row in range(start, stop):
        others, lengths, count = lists[row], distances[row], 0
        for other in range(len(values)):
            distance = at(values, row * values.shape[1] + other)
            if (count < len(others) or distance < at(lengths, count - 1)) and other != row:
                count = enlist(others, lengths, count, other, distance, numbers)


@kernel
def grow(
    values: Array, newest: int, frontier: Frontier, pairs: Array, lengths: Array, distances: Array
) -> int:
    """Steps of Prim's algorithm, until `pairs` is full. The first takes the row `newest` in.

    Returns the row that the last edge reached.
    """
    cores, held_lengths, held_distances, partners = frontier
    count = len(values)
    for step in range(len(pairs)):
        core, lanes = at(cores, newest), splat(cores, math.inf)
        put(cores, newest, math.nan)
        put(held_lengths, newest, math.nan)
        for first in range(0, count, DOUBLES):
            distance = load_some(values, newest * values.shape[1] + first, count - first)
            length = maximum(maximum(distance, core), load(cores, first))
            held, held_distance = load(held_lengths, first), load(held_distances, first)
            # Of two edges to one row, that from the lower partner is the lower pair.
            partner = load(partners, first)
            nearer = (distance < held_distance) | ((distance == held_distance) & (partner > newest))
            better = (length < held) | ((length == held) & nearer)
            held = where(better, length, held)
            store(held_lengths, first, held)
            store(held_distances, first, where(better, distance, held_distance))
            store(partners, first, where(better, newest, partner))
            lanes = minimum(held, lanes)

        shortest, best_distance, best_pair = least(lanes), math.inf, pair_of(count, count)
        for first in range(0, count, DOUBLES):
            equal = load(held_lengths, first) == shortest
            while equal:
                row = first + lowest_bit(equal)
                equal &= equal - 1
                pair = pair_of(row, widen(at(partners, row)))
                if precedes(at(held_distances, row), pair, best_distance, best_pair):
                    newest, best_distance, best_pair = row, at(held_distances, row), pair
        put(pairs, step, best_pair)
        put(lengths, step, shortest)
        put(distances, step, best_distance)
    return newest
