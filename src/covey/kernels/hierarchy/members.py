"""The linkage between two clusters, measured from their rows with no distance stored.

Ward's length, and the mean of the squared Euclidean distances, follow from centroids alone. A
centroid is kept as an offset from one of the cluster's own rows, so that its accuracy depends on
the cluster's width and not on how far from the origin, or from other clusters, it lies.
"""

import math
from typing import NamedTuple

from covey.kernels.distance.metric import Metric, canonical, in_range, reduced_between, root
from covey.kernels.hierarchy.clusters import (
    COMPLETE,
    LONGEST,
    WARD,
    WEIGHTED,
    Clusters,
    mass_of,
    share_of,
)
from covey.kernels.jit import Array, Number, helper, inline, kernel, widen
from covey.kernels.simd.access import at, load, put
from covey.kernels.simd.vector import DOUBLES, absolute, fma, maximum, minimum, splat, sqrt, total

_ROUNDING = 1 + 1e-9


class Members(NamedTuple):
    """Slot s holds row s, and a ring of other rows."""

    metric: Metric
    by_centroids: bool  # Ward, or the root of the mean squared distance
    rows: Array  # (n, d)
    weights: Array  # (n,) how much each row counts in a mean
    following: Array  # (n,) the next row on its ring
    homes: Array  # (n,) each slot's row of `offsets`; row 0 stays zero, for single rows
    offsets: Array  # (n / 2 + 1, d) from a slot's own row to its centroid
    radii: Array  # (n,) the root mean squared distance to the centroid; empty if not needed
    used: Array  # (1,) the last row of `offsets` in use


@inline
def _gap(members: Members, a: int, b: int, column: int) -> Number:
    rows, offsets, width = members.rows, members.offsets, members.rows.shape[1]
    ours, theirs = at(members.homes, a) * width + column, at(members.homes, b) * width + column
    between_rows = at(rows, b * width + column) - at(rows, a * width + column)
    return between_rows + (at(offsets, theirs) - at(offsets, ours))


@inline
def squared_gap(members: Members, a: int, b: int, scale: float) -> float:
    """Between two slots' centroids."""
    rows, offsets, width = members.rows, members.offsets, members.rows.shape[1]
    squared, done = 0.0, width - width % DOUBLES
    if done:
        ours, theirs = at(members.homes, a) * width, at(members.homes, b) * width
        lanes = splat(offsets, 0.0)
        for column in range(0, done, DOUBLES):
            between_rows = load(rows, b * width + column) - load(rows, a * width + column)
            gaps = between_rows + (load(offsets, theirs + column) - load(offsets, ours + column))
            lanes = fma(gaps * scale, gaps * scale, lanes)
        squared = total(lanes)
    for column in range(done, width):
        gap = _gap(members, a, b, column) * scale
        squared = fma(gap, gap, squared)
    return squared


@inline
def _from_centroids(members: Members, clusters: Clusters, a: int, b: int, squared: bool) -> float:
    a_size, b_size = at(clusters.sizes, a), at(clusters.sizes, b)
    factor, spread, scale = 2 * a_size * b_size / (a_size + b_size), 0.0, 1.0
    if clusters.update != WARD:
        factor, spread = 1.0, at(members.radii, a) ** 2 + at(members.radii, b) ** 2
    while True:
        square = squared_gap(members, a, b, scale) * factor + spread
        if squared or in_range(square) or scale != 1:
            return square if squared else sqrt(square) / scale  # type: ignore[no-any-return]
        scale = 2.0**600 if square < 1 else 2.0**-600


@helper
def from_rows(
    members: Members, clusters: Clusters, a: int, b: int, limit: float
) -> tuple[float, int]:
    metric, rows, following = members.metric, members.rows, members.following
    complete = clusters.update == COMPLETE
    product = 1.0 if complete else mass_of(clusters, a) * mass_of(clusters, b)
    length, pairs, ours = 0.0, 0, a
    while True:
        theirs, partial = b, 0.0
        while True:
            reduced = reduced_between(metric, rows, ours, rows, theirs, 1.0)
            distance = root(metric, reduced)
            if not in_range(reduced):
                distance = canonical(metric.p, rows, ours, rows, theirs)
            pairs += 1
            if not complete:
                partial += distance * at(members.weights, theirs)
            elif distance > limit:
                return minimum(distance, LONGEST), pairs
            else:
                length = maximum(length, distance)
            theirs = widen(at(following, theirs))
            if theirs == b:
                break
        length += partial * at(members.weights, ours)
        ours = widen(at(following, ours))
        if ours == a or length > limit * product * _ROUNDING:
            return minimum(length / product, LONGEST), pairs


@inline
def measure(
    members: Members, clusters: Clusters, a: int, b: int, limit: float
) -> tuple[float, int]:
    """The linkage between two slots, or some length over `limit`; and the pairs measured."""
    if members.by_centroids:
        return _from_centroids(members, clusters, a, b, False), 1
    return from_rows(members, clusters, a, b, limit)


@inline
def unite(members: Members, clusters: Clusters, a: int, b: int) -> None:
    """Move slot b's rows to slot a, which is at least as large, before their sizes are added."""
    offsets, homes, width = members.offsets, members.homes, members.rows.shape[1]
    share = share_of(clusters.update, at(clusters.sizes, a), at(clusters.sizes, b))
    if len(members.radii):
        ours, theirs = at(members.radii, a), at(members.radii, b)
        spread = (1 - share) * (ours * ours + share * squared_gap(members, a, b, 1.0))
        spread += share * theirs * theirs
        put(members.radii, a, sqrt(spread) if spread < math.inf else 0.0)
    home = widen(maximum(at(homes, a), at(homes, b)))
    if not home:
        home = members.used[0] = members.used[0] + 1
    ours = at(homes, a) * width
    for column in range(width):
        moved = at(offsets, ours + column) + share * _gap(members, a, b, column)
        put(offsets, home * width + column, moved)
    put(homes, a, home)

    following = members.following
    after_a, after_b = at(following, a), at(following, b)
    put(following, a, after_b)
    put(following, b, after_a)
    if clusters.update == WEIGHTED:
        row = a
        while True:
            put(members.weights, row, at(members.weights, row) / 2)
            row = widen(at(following, row))
            if row == a:
                break


@kernel
def centroids_of(members: Members, slots: Array, centroids: Array, largest: Array) -> float:
    """Fill in the centroids, and each slot's largest value. Returns the worst rounding."""
    width, rounded = members.rows.shape[1], 0.0
    for entry in range(len(slots)):
        slot = at(slots, entry)
        own, home, size = slot * width, at(members.homes, slot) * width, 0.0
        for column in range(width):
            anchor, offset = at(members.rows, own + column), at(members.offsets, home + column)
            value = anchor + offset
            put(centroids, entry * width + column, value)
            rounded = maximum(rounded, absolute(value - anchor - offset))
            size = maximum(size, absolute(value))
        put(largest, slot, size)
    return rounded


@kernel
def measure_all(
    members: Members,
    clusters: Clusters,
    slots: Array,
    squared: bool,
    start: int,
    stop: int,
    values: Array,
) -> None:
    """Fill rows start .. stop of a matrix between `slots`, above its diagonal."""
    for row in range(start, stop):
        for column in range(row + 1, len(slots)):
            a, b = widen(at(slots, row)), widen(at(slots, column))
            if members.by_centroids:
                length = _from_centroids(members, clusters, a, b, squared)
            else:
                length = from_rows(members, clusters, a, b, math.inf)[0]
            put(values, row * values.shape[1] + column, length)
