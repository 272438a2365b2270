"""Sparse rows against k centres, which are sparse too: together they have no more entries."""

import math
from typing import NamedTuple

import numpy as np

from covey.kernels.jit import Array, inline, kernel, widen
from covey.kernels.kmeans.sums import added
from covey.kernels.simd.access import at, load, prefetch, put, store
from covey.kernels.simd.vector import LANES, exact_fma, fma, least, lowest_bit, minimum, splat
from covey.kernels.sparse.rows import CANCELLED, Csr, exact_square

_ROUNDING = 2.0**-24
_UNDERFLOW = 1e-36
_AHEAD = 16  # entries


class DenseCenters(NamedTuple):
    """The centres in float32, a line for each column, so that one entry meets all k at once."""

    lines: Array  # (d, k padded to whole vectors)
    squares: Array  # (k padded,) infinite in the padding
    scale: float  # of both, so that neither leaves the range of float32


class ByCluster(NamedTuple):
    starts: Array  # (k + 1,) where each cluster's begin
    rows: Array  # (n,) rising within a cluster
    weights: Array  # (n,) by row


@kernel
def write_lines(centers: Csr, start: int, stop: int, factors: Array, lines: Array) -> None:
    """Put centres start .. stop in the table, each times its factor. A factor of 0 erases one."""
    for center in range(start, stop):
        for entry in range(at(centers.starts, center), at(centers.starts, center + 1)):
            cell = widen(at(centers.columns, entry)) * lines.shape[1] + center
            put(lines, cell, at(centers.values, entry) * at(factors, center))


@inline
def dot_products(rows: Csr, row: int, lines: Array, scale: float, dots: Array) -> None:
    """Of one row, times `scale`, with every centre."""
    depth, last = lines.shape[1], len(rows.values) - 1
    # Four vectors at a time stay in registers. Those past the end repeat the last one.
    for a in range(0, depth, 4 * LANES):
        b, c = minimum(a + LANES, depth - LANES), minimum(a + 2 * LANES, depth - LANES)
        d = minimum(a + 3 * LANES, depth - LANES)
        to_a = to_b = to_c = to_d = splat(lines, 0.0)
        for entry in range(at(rows.starts, row), at(rows.starts, row + 1)):
            line = widen(at(rows.columns, entry)) * depth
            coming = widen(at(rows.columns, minimum(entry + _AHEAD, last))) * depth
            prefetch(lines, coming + a)
            prefetch(lines, coming + b)
            prefetch(lines, coming + c)
            prefetch(lines, coming + d)
            value = splat(lines, at(rows.values, entry) * scale)
            to_a = fma(load(lines, line + a), value, to_a)
            to_b = fma(load(lines, line + b), value, to_b)
            to_c = fma(load(lines, line + c), value, to_c)
            to_d = fma(load(lines, line + d), value, to_d)
        store(dots, a, to_a)
        store(dots, b, to_b)
        store(dots, c, to_c)
        store(dots, d, to_d)


@kernel
def assign(
    rows: Csr, start: int, stop: int, centers: Csr, table: DenseCenters, dots: Array, labels: Array
) -> int:
    """Label each row with its nearest centre, the lowest among equals. Returns how many tied.

    |c|^2 - 2 x.c is off by at most `slack` (|x|^2 + 2 |c|^2) in float32. Centres that this cannot
    rule out are measured exactly.
    """
    ties, depth = 0, len(dots)
    for row in range(start, stop):
        dot_products(rows, row, table.lines, -2 * table.scale, dots)
        slack = minimum((at(rows.starts, row + 1) - at(rows.starts, row) + 6) * _ROUNDING, 0.25)
        more, less = np.float32(1 + 2 * slack), np.float32(1 - 2 * slack)
        upper = splat(dots, math.inf)
        for first in range(0, depth, LANES):
            upper = minimum(upper, fma(load(table.squares, first), more, load(dots, first)))
        own = at(rows.squares, row) * table.scale * table.scale
        limit = np.float32(least(upper) + 2 * slack * own + _UNDERFLOW)

        best, shortest, tied = -1, -1.0, False
        for first in range(0, depth, LANES):
            near = fma(load(table.squares, first), less, load(dots, first)) <= limit
            while near:
                center = first + lowest_bit(near)
                near &= near - 1
                if best < 0:
                    best = center
                    continue
                if shortest < 0:
                    shortest = math.sqrt(exact_square(rows, row, centers, best))
                length = math.sqrt(exact_square(rows, row, centers, center))
                if length <= shortest:
                    tied = length == shortest
                    best, shortest = best if tied else center, length
        put(labels, row, best)
        ties += tied
    return ties


@kernel
def take_means(
    rows: Csr,
    members: ByCluster,
    start: int,
    stop: int,
    mass: Array,
    sums: Array,
    used: Array,
    means: Csr,
    ends: Array,
) -> None:
    """Write the means of clusters start .. stop from means.starts on, and where each ends.

    sums (d, 2) holds a sum and its rounding errors, so that the mean of equal values is that value;
    `used` has a bit for each column. Both are zeros before and after.
    """
    for cluster in range(start, stop):
        total = error = 0.0
        for member in range(at(members.starts, cluster), at(members.starts, cluster + 1)):
            row = at(members.rows, member)
            weight = at(members.weights, row)
            total, error, _ = added(total, error, weight, 1.0)
            for entry in range(at(rows.starts, row), at(rows.starts, row + 1) * (weight > 0)):
                column = widen(at(rows.columns, entry))
                high, low = at(sums, 2 * column), at(sums, 2 * column + 1)
                high, low, _ = added(high, low, weight, at(rows.values, entry))
                put(sums, 2 * column, high)
                put(sums, 2 * column + 1, low)
                put(used, column >> 6, at(used, column >> 6) | 1 << (column & 63))
        place, square, share = at(means.starts, cluster), 0.0, 1 / total
        for word in range(len(used)):
            bits = at(used, word)
            put(used, word, 0)
            while bits:
                column = 64 * word + lowest_bit(bits)
                bits &= bits - 1
                high, low = at(sums, 2 * column), at(sums, 2 * column + 1)
                rough = high * share
                mean = rough + (exact_fma(rough, -total, high) + (low - rough * error)) * share
                put(means.columns, place, column)
                put(means.values, place, mean)
                put(sums, 2 * column, 0.0)
                put(sums, 2 * column + 1, 0.0)
                place, square = place + 1, square + mean * mean
        put(ends, cluster, place)
        put(means.squares, cluster, square)
        put(mass, cluster, total + error)


@kernel
def own_squares(
    rows: Csr, members: ByCluster, start: int, stop: int, centers: Csr, spread: Array, out: Array
) -> None:
    """out[row] = its squared length to its centre. spread (d,) is zeros before and after."""
    for cluster in range(start, stop):
        first, end = at(centers.starts, cluster), at(centers.starts, cluster + 1)
        for entry in range(first, end):
            put(spread, at(centers.columns, entry), at(centers.values, entry))
        for member in range(at(members.starts, cluster), at(members.starts, cluster + 1)):
            row, dot = at(members.rows, member), 0.0
            for entry in range(at(rows.starts, row), at(rows.starts, row + 1)):
                dot += at(rows.values, entry) * at(spread, at(rows.columns, entry))
            both = at(rows.squares, row) + at(centers.squares, cluster)
            square = both - 2 * dot
            if square <= CANCELLED * both:
                square = exact_square(rows, row, centers, cluster)
            put(out, row, square)
        for entry in range(first, end):
            put(spread, at(centers.columns, entry), 0.0)
