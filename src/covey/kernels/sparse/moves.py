"""Hartigan's method on sparse rows: move a row wherever that lowers the error, centres and all.

A sparse row has a few columns almost to itself, so it draws its own centre towards it, and Lloyd's
loop leaves it there. A move counts that pull. With s a cluster's sum and m its mass, the error is
a constant less the sum of the clusters' worths: |s|^2 / m, or 2 |s| for centres of unit length.
"""

import math
from typing import NamedTuple

import numpy as np

from covey.kernels.jit import Array, Number, inline, kernel, widen
from covey.kernels.simd.access import at, load, put, store
from covey.kernels.simd.vector import LANES, least, lowest_bit, maximum, minimum, splat, sqrt
from covey.kernels.sparse.centers import dot_products
from covey.kernels.sparse.rows import Csr

_SURE = 1e-5  # float32's sums drift, so a move must gain this share of what it shifts


class LineSums(NamedTuple):
    """The clusters, in units that suit float32. All but `lines` and `sizes` are (k padded,)."""

    lines: Array  # (d, k padded) their sums, a line for each column
    squares: Array  # float64: |s|^2
    mass: Array  # float64
    rough_squares: Array  # the same in float32
    rough_mass: Array
    padding: Array  # 0, or infinite beyond k
    sizes: Array  # (k,) rows of some weight
    scale: float
    spherical: bool


@inline
def _gain(spherical: bool, square: Number, mass: Number, rise: Number, weight: Number) -> Number:
    """How much a worth grows when |s|^2 does by `rise`, and the mass by `weight`."""
    if spherical:
        return (rise + rise) / (sqrt(maximum(square + rise, 1e-30)) + sqrt(square))
    return (rise - square * weight / maximum(mass, 1e-30)) / (mass + weight)


@inline
def _shift(rows: Csr, row: int, sums: LineSums, cluster: int, weight: float, rise: float) -> None:
    lines = sums.lines
    for entry in range(at(rows.starts, row), at(rows.starts, row + 1)):
        cell = widen(at(rows.columns, entry)) * lines.shape[1] + cluster
        put(lines, cell, at(lines, cell) + at(rows.values, entry) * sums.scale * weight)
    put(sums.squares, cluster, maximum(at(sums.squares, cluster) + rise, 0.0))
    put(sums.mass, cluster, at(sums.mass, cluster) + weight)
    put(sums.rough_squares, cluster, at(sums.squares, cluster))
    put(sums.rough_mass, cluster, at(sums.mass, cluster))
    put(sums.sizes, cluster, at(sums.sizes, cluster) + (1 if weight > 0 else -1))


@kernel
def move_rows(
    rows: Csr,
    start: int,
    stop: int,
    weights: Array,
    sums: LineSums,
    scratch: Array,
    labels: Array,
    saved: Array,
) -> None:
    """Offer each row its best move, and add the gains to saved[0]. scratch is (2, k padded)."""
    dots, costs, depth = scratch[0], scratch[1], scratch.shape[1]
    for row in range(start, stop):
        own, weight = widen(at(labels, row)), at(weights, row)
        if weight == 0 or at(sums.sizes, own) == 1 or at(sums.mass, own) <= weight:
            continue
        dot_products(rows, row, sums.lines, 2 * weight * sums.scale, dots)
        alone = at(rows.squares, row) * (weight * sums.scale) ** 2
        fall = alone - at(dots, own)
        loss = -_gain(sums.spherical, at(sums.squares, own), at(sums.mass, own), fall, -weight)

        put(sums.padding, own, math.inf)
        lowest, weighs = splat(dots, math.inf), splat(dots, weight)
        for first in range(0, depth, LANES):
            square, mass = load(sums.rough_squares, first), load(sums.rough_mass, first)
            gain = _gain(
                sums.spherical, square, mass, load(dots, first) + np.float32(alone), weighs
            )
            store(costs, first, load(sums.padding, first) - gain)
            lowest = minimum(lowest, load(costs, first))
        put(sums.padding, own, 0.0)
        cost = least(lowest)
        if not -cost - loss > _SURE * abs(loss):
            continue
        for first in range(0, depth, LANES):
            found = load(costs, first) == cost
            if found:
                best = first + lowest_bit(found)
                _shift(rows, row, sums, best, weight, alone + at(dots, best))
                _shift(rows, row, sums, own, -weight, fall)
                put(labels, row, best)
                saved[0] += -cost - loss
                break
