"""The best way to cut each cluster in two, by 2-means on the rows' gaps from its mean.

The gaps add up to nothing, so one half's sum tells both means, and what the cut gains.
"""

import math
from typing import NamedTuple

from covey.kernels.jit import Array, Number, helper, inline, kernel
from covey.kernels.kmeans.sums import weight_of
from covey.kernels.simd.access import at, load_some, prefetch, put, store_some
from covey.kernels.simd.vector import VECTOR_BYTES, fma, minimum, splat, total

_SAMPLE = 128  # rows that find the direction of a cut
_ROUNDS = 4


class Halves(NamedTuple):
    """Each cluster's rows are order[start:stop]. Its cut puts those of the far half last."""

    order: Array  # (n,)
    starts: Array  # (k,)
    stops: Array
    means: Array  # (k, d) of the rows' type; this and the rest are found with the cut
    mass: Array
    cuts: Array  # (k,) where the far half starts
    far_mass: Array
    far_sums: Array  # (k, d) the far half's gaps, by weight and times the scale, of the rows' type
    gains: Array  # (k,) times the square of the scale


@kernel
def find_cuts(
    rows: Array, weights: Array, scale: Number, clusters: Halves, picks: Array, normal: Array
) -> None:
    """Find the cuts of the clusters `picks`. `normal` is scratch for one row."""
    width = rows.shape[1]
    for cluster in picks:
        start, stop, own = clusters.starts[cluster], clusters.stops[cluster], cluster * width
        if start == stop:
            continue
        first, step = clusters.order[(start + stop) >> 1], (stop - start) // _SAMPLE + 1
        # The mean, by way of the gaps from any one row, which are 0 in a constant column.
        for column in range(width):
            put(clusters.means, own + column, at(rows, first * width + column))
            put(normal, column, 0.0)
        mass = _sweep(rows, weights, scale, clusters, cluster, 1, normal, -1.0)[1]
        clusters.mass[cluster] = mass
        for column in range(width if mass else 0):
            shift = at(clusters.far_sums, own + column) / (mass * scale)
            put(clusters.means, own + column, at(clusters.means, own + column) + shift)
        for attempt in range(2):
            for column in range(width):
                gap = at(rows, first * width + column) - at(clusters.means, own + column)
                put(normal, column, gap * scale)
            # The second try parts the farthest row from the rest, if that alone gains more.
            edge = 0.5 * _normalize(normal) * attempt
            for done in range(_ROUNDS * (1 - attempt), -1, -1):
                near, far, first, cost = _sweep(
                    rows, weights, scale, clusters, cluster, step if done else 1, normal, edge
                )
                for column in range(width):
                    put(normal, column, at(clusters.far_sums, own + column))
                length = _normalize(normal)
                edge = length * (1 / far - 1 / near) / 2 if near and far else 0.0
            gain = length * length * mass / (near * far) if near and far else 0.0
            clusters.far_mass[cluster], clusters.gains[cluster] = far, gain
            if gain >= cost:
                break


@helper
def _normalize(values: Array) -> float:
    size = splat(values, 0.0)
    lanes = VECTOR_BYTES // values.itemsize
    largest = 1e-30
    for value in values:
        largest = max(largest, abs(value))
    for cell in range(0, len(values), lanes):
        some = load_some(values, cell, len(values) - cell) * (1 / largest)
        size = fma(some, some, size)
    length = math.sqrt(total(size)) * largest
    for cell in range(len(values)):
        put(values, cell, at(values, cell) * (1 / length if length else 0.0))
    return length


@helper
def _sweep(
    rows: Array,
    weights: Array,
    scale: Number,
    clusters: Halves,
    cluster: int,
    step: int,
    normal: Array,
    edge: float,
) -> tuple[float, float, int, float]:
    """Sum the gaps of every step-th row that lies beyond `edge` along `normal`.

    Returns the mass of each half, and the costliest row with its cost.
    """
    width, order, sums = rows.shape[1], clusters.order, clusters.far_sums
    lanes, own = VECTOR_BYTES // rows.itemsize, cluster * width
    start, stop = at(clusters.starts, cluster), at(clusters.stops, cluster)
    for cell in range(own, own + width):
        put(sums, cell, 0.0)
    near = far = highest = 0.0
    cut, costliest = start, at(order, start)
    for place in range(start, stop, step):
        row, coming = at(order, place), at(order, minimum(place + 4 * step, stop - 1))
        along = size = splat(rows, 0.0)
        for column in range(0, width, lanes):
            prefetch(rows, coming * width + column)
            prefetch(rows, coming * width + column + lanes // 2)
            gaps = _gaps(rows, row * width, clusters.means, own, column, scale)
            along = fma(gaps, load_some(normal, column, width - column), along)
            size = fma(gaps, gaps, size)
        beyond, weight = total(along) > edge, weight_of(weights, row)
        share = weight * beyond
        for column in range(0, width, lanes):
            gaps = _gaps(rows, row * width, clusters.means, own, column, scale)
            summed = fma(gaps, share, load_some(sums, own + column, width - column))
            store_some(sums, own + column, width - column, summed)
        near, far = near + (weight - share), far + share
        if weight * total(size) > highest:
            costliest, highest = row, weight * total(size)
        if step == 1:
            put(order, place, at(order, cut))
            put(order, cut, row)
            cut += not beyond
    put(clusters.cuts, cluster, cut)
    return near, far, costliest, highest


@inline
def _gaps(rows: Array, row: int, means: Array, mean: int, column: int, scale: Number) -> Number:
    count = rows.shape[1] - column
    return (load_some(rows, row + column, count) - load_some(means, mean + column, count)) * scale
