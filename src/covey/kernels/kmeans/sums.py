"""Each cluster's sum of rows, kept up to date as labels change, and its mean."""

import math
from typing import NamedTuple

import numpy as np

from covey.kernels.jit import Array, Number, inline, kernel, widen
from covey.kernels.simd.access import at, load_some, put, store_some
from covey.kernels.simd.vector import DOUBLES, exact_fma, lowest_bit, maximum, minimum, splat, total

_STRIDE = 64
DWARFED = 2.0**-40  # a sum that is left with this share of a row may be mostly rounding


class Sums(NamedTuple):
    """Running sums for some fixed parts of the rows. Column d holds the sum of the weights.

    `high` is the plain sum and `low` collects its rounding errors (Knuth's two-sum), so the pair
    has twice the precision of float64, and taking a row out undoes putting it in.
    """

    high: Array  # (parts, k, d + 1)
    low: Array  # (parts, k, d + 1)
    rounded: Array  # (parts * k,) whether a cluster's `low` has ever been needed
    sizes: Array  # (parts, k)
    fingerprints: Array  # (parts,) hashes of the labels
    labels: Array  # (n,) where each row is counted, or -1


@inline
def weight_of(weights: Array, row: int) -> float:
    """An empty array of weights stands for all ones."""
    return at(weights, row) if len(weights) else 1.0


@inline
def _two_sum(first: Number, second: Number) -> tuple[Number, Number]:
    """A sum, and what its rounding left out."""
    rounded = first + second
    share = rounded - first
    return rounded, (first - (rounded - share)) + (second - share)


@inline
def added(high: Number, low: Number, weight: float, value: Number) -> tuple[Number, Number, Number]:
    """A pair with weight * value added, and that product."""
    part = value * weight
    high, error = _two_sum(high, part)
    return high, low + (error + exact_fma(value, weight, part * -1.0)), part


@inline
def _add_row(sums: Sums, cluster: int, rows: Array, row: int, weight: float) -> bool:
    """Returns whether what is left in some sum is too small to trust beside the row's part."""
    width = rows.shape[1]
    cell = cluster * (width + 1)
    dwarfed, rounded = add_value(sums, cell + width, weight, 1.0)
    for column in range(width):
        flags = add_value(sums, cell + column, weight, at(rows, row * width + column) * 1.0)
        dwarfed, rounded = dwarfed | flags[0], rounded | flags[1]
    rounded |= sums.rounded[cluster]
    sums.rounded[cluster] = rounded
    return dwarfed and rounded


@inline
def add_value(sums: Sums, cell: int, weight: float, value: float) -> tuple[bool, bool]:
    """Returns whether the addend dwarfs the result, and whether the plain sum is rounded."""
    high, low, part = added(at(sums.high, cell), at(sums.low, cell), weight, value)
    put(sums.high, cell, high)
    put(sums.low, cell, low)
    return abs(high) < abs(part) * DWARFED, low != 0


@inline
def clear(sums: Sums, first: int, stop: int) -> None:
    cells = sums.high.shape[2]
    for cell in range(first * cells, stop * cells):
        put(sums.high, cell, 0.0)
        put(sums.low, cell, 0.0)
    for cluster in range(first, stop):
        sums.rounded[cluster] = False


@inline
def row_hash(row: int) -> np.uint64:
    mixed = np.uint64(row + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return mixed ^ (mixed >> np.uint64(29))


@kernel
def update_part(
    rows: Array,
    weights: Array,
    offset: int,
    labels: Array,
    sums: Sums,
    part: int,
    start: int,
    stop: int,
    afresh: bool,
) -> bool:
    """Make one part's sums, of rows start .. stop, agree with `labels`.

    Returns True if a row that left dwarfed those that stay: then call again with `afresh`.
    """
    k = sums.sizes.shape[1]
    first = part * k
    fingerprint = sums.fingerprints[part]
    if afresh:
        fingerprint = np.uint64(0)
        clear(sums, first, first + k)
        for cluster in range(first, first + k):
            put(sums.sizes, cluster, 0)
        for row in range(start, stop):
            put(sums.labels, row, -1)
    doubtful = False
    for chunk in range(start, stop, _STRIDE):
        moved = 0
        for step in range(minimum(_STRIDE, stop - chunk)):
            moved |= widen(at(labels, chunk + step) != at(sums.labels, chunk + step)) << step
        while moved:
            row = chunk + lowest_bit(moved)
            moved &= moved - 1
            old, new, weight = at(sums.labels, row), at(labels, row), weight_of(weights, row)
            put(sums.labels, row, new)
            fingerprint += row_hash(offset + row) * np.uint64(new - old)
            put(sums.sizes, first + new, at(sums.sizes, first + new) + 1)
            _add_row(sums, first + new, rows, row, weight)
            if old >= 0:
                put(sums.sizes, first + old, at(sums.sizes, first + old) - 1)
                doubtful |= _add_row(sums, first + old, rows, row, -weight)
    sums.fingerprints[part] = fingerprint
    return doubtful


@inline
def _over_parts(sums: Sums, cell: int, count: int) -> tuple[Number, Number]:
    """Up to a vector of cells, added up over the parts, and what their rounding left out."""
    parts, k, cells = sums.high.shape
    high = low = splat(sums.high, 0.0)
    for part in range(parts):
        high, error = _two_sum(high, load_some(sums.high, part * k * cells + cell, count))
        low = low + (error + load_some(sums.low, part * k * cells + cell, count))
    return _two_sum(high, low)


@inline
def take_mean(sums: Sums, cluster: int, means: Array, mass: Array) -> None:
    """Rounded once, so that the mean of equal values is that value. Without mass, zeros."""
    width = means.shape[1]
    first = cluster * (width + 1)
    high, low = _over_parts(sums, first + width, 1)
    weight, rest = total(high), total(low)
    put(mass, cluster, weight)
    share = 1 / weight if weight > 0 else 0.0
    for column in range(0, width, DOUBLES):
        high, low = _over_parts(sums, first + column, width - column)
        rough = high * share
        remainder = exact_fma(rough, -weight, high) + (low - rough * rest)
        store_some(means, cluster * width + column, width - column, rough + remainder * share)


@kernel
def take_means(rows: Array, sums: Sums, means: Array, mass: Array, spread: Array) -> None:
    """With `spread`, (k, d) of zeros, round them as the textbook does; else give an empty one."""
    for cluster in range(len(means)):
        take_mean(sums, cluster, means, mass)
    if len(spread):
        _round_as_textbook(rows, sums, means, spread)


@inline
def _round_as_textbook(rows: Array, sums: Sums, means: Array, spread: Array) -> None:
    """Replace means by the plain quotients of one part's sums, where their rounding is harmless.

    It is harmless in a column that varies, while it is far below the least spread of any cluster
    in any column.
    """
    k, width = means.shape
    for row in range(len(rows)):
        first = at(sums.labels, row) * width
        for column in range(width):
            gap = abs(at(rows, row * width + column) - at(means, first + column))
            put(spread, first + column, maximum(at(spread, first + column), gap))
    finest = math.inf
    for cell in range(k * width):
        finest = minimum(finest, at(spread, cell) if at(spread, cell) else math.inf)
    for column in range(width):
        varies = False
        for cluster in range(k):
            varies |= at(spread, cluster * width + column) > 0
        for cluster in range(k if varies else 0):
            first, cell = cluster * (width + 1), cluster * width + column
            plain = at(sums.high, first + column) / at(sums.high, first + width)
            if abs(plain - at(means, cell)) < finest * 2.0**-30:
                put(means, cell, plain)
