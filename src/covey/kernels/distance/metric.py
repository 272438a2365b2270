"""The arithmetic of each L_p norm, and the distance between two rows.

A distance is built by folding columns into a *reduced* distance, such as a sum of squares, whose
`root` is taken last. A norm is a namedtuple, and its class picks the code when a kernel compiles.
"""

import math
from typing import Any, NamedTuple, TypeAlias

from covey.kernels.jit import Array, Number, by_type, helper, inline
from covey.kernels.simd.access import at, load_doubles, load_some
from covey.kernels.simd.power import power
from covey.kernels.simd.vector import (
    DOUBLES,
    VECTOR_BYTES,
    absolute,
    fma,
    larger_size,
    maximum,
    minimum,
    most,
    splat,
    sqrt,
    total,
)

Metric: TypeAlias = Any

# Above this p, powers of ordinary differences leave the range of float32.
STEEP = 8


class Euclidean(NamedTuple):
    p: float


class Dot(NamedTuple):
    """Euclidean, with the tile using |x|^2 + |y|^2 - 2 x.y: half the work, and less accurate."""

    p: float


class Short(NamedTuple):
    """`Dot` on rows rounded to 16 bits: half the work again. Only the tile can read such rows."""

    p: float


class Manhattan(NamedTuple):
    p: float


class Chebyshev(NamedTuple):
    p: float


class Whole(NamedTuple):
    """A small whole p. The tuple's length, p - 2, is a constant to the compiler."""

    p: float
    steps: tuple[int, ...]


class Fractional(NamedTuple):
    p: float


class Steep(NamedTuple):
    """A large p. The reduced distance is the distance itself, so it cannot overflow."""

    p: float


def metric_for(p: float) -> Metric:
    """The cheapest arithmetic for L_p."""
    if named := {1.0: Manhattan, 2.0: Euclidean, math.inf: Chebyshev}.get(p):
        return named(p)
    if p > STEEP:
        return Steep(p)
    return Whole(p, (0,) * (int(p) - 2)) if p.is_integer() else Fractional(p)


def _fold_square(metric: Metric, reduced: Number, gap: Number) -> Number:
    return fma(gap, gap, reduced)


def _fold_whole(metric: Metric, reduced: Number, gap: Number) -> Number:
    size = product = absolute(gap)
    for _ in range(len(metric.steps)):
        product = product * size
    return fma(product, size, reduced)


def _fold_steep(metric: Metric, reduced: Number, gap: Number) -> Number:
    larger, smaller = maximum(reduced, absolute(gap)), minimum(reduced, absolute(gap))
    ratio = maximum(smaller / larger, 0.0)  # 0 / 0 gives 0
    return larger * power(power(ratio, metric.p) + 1.0, 1.0 / metric.p)


# Add one column's gap to a reduced distance.
fold = by_type(
    {
        Euclidean: _fold_square,
        Dot: _fold_square,
        Short: _fold_square,
        # Times p, which is 1: that moves the sum off the adders, which the gaps keep busy.
        Manhattan: lambda metric, reduced, gap: fma(absolute(gap), metric.p, reduced),
        Chebyshev: lambda metric, reduced, gap: larger_size(reduced, gap),
        Whole: _fold_whole,
        Fractional: lambda metric, reduced, gap: reduced + power(absolute(gap), metric.p),
        Steep: _fold_steep,
    }
)


def _by_family(squares: Any, powers: Any, plain: Any) -> Any:
    return by_type(
        dict.fromkeys((Euclidean, Dot, Short), squares)
        | dict.fromkeys((Whole, Fractional), powers)
        | dict.fromkeys((Manhattan, Chebyshev, Steep), plain)
    )


# From a reduced distance to the distance, and to the squared distance.
root = _by_family(
    lambda metric, reduced: sqrt(reduced),
    lambda metric, reduced: power(reduced, 1.0 / metric.p),
    lambda metric, reduced: reduced,
)
square = _by_family(
    lambda metric, reduced: reduced,
    lambda metric, reduced: power(reduced, 2.0 / metric.p),
    lambda metric, reduced: reduced * reduced,
)

# Bounds need the triangle inequality. Below p = 1 the distance breaks it but the reduced distance
# keeps it. The *gauge* is whichever of the two does: these go from reduced to gauge, and back.
gauge = _by_family(
    lambda metric, reduced: sqrt(reduced),
    lambda metric, reduced: power(reduced, 1.0 / metric.p) if metric.p > 1 else reduced,
    lambda metric, reduced: reduced,
)
ungauge = _by_family(
    lambda metric, length: length * length,
    lambda metric, length: power(length, metric.p) if metric.p > 1 else length,
    lambda metric, length: length,
)


# The gauge of a distance. It goes by type, because LLVM would take the power before any test of p.
gauge_of = by_type(
    dict.fromkeys(
        (Euclidean, Dot, Short, Manhattan, Chebyshev, Whole, Steep), lambda metric, length: length
    )
    | {Fractional: lambda metric, length: length if metric.p >= 1 else math.pow(length, metric.p)}
)


def _join_steep(metric: Metric, lanes: Number) -> Number:
    largest = most(lanes)
    return largest * power(total(power(maximum(lanes / largest, 0.0), metric.p)), 1.0 / metric.p)


# One reduced distance from a vector whose lanes each folded some of the columns.
_join = by_type(
    dict.fromkeys(
        (Euclidean, Dot, Short, Manhattan, Whole, Fractional), lambda metric, lanes: total(lanes)
    )
    | {Chebyshev: lambda metric, lanes: most(lanes), Steep: _join_steep}
)


@inline
def reduced_between(metric: Metric, a: Array, i: int, b: Array, j: int, scale: float) -> float:
    """The reduced distance from a[i] * scale to b[j] * scale in float64, in any column order."""
    width = a.shape[1]
    left, right = i * width, j * width
    reduced: float = 0.0
    done = 0
    if width >= DOUBLES:
        lanes = absolute(load_doubles(a, left)) * 0.0
        while done + DOUBLES <= width:
            gaps = load_doubles(a, left + done) - load_doubles(b, right + done)
            lanes = fold(metric, lanes, gaps * scale)
            done += DOUBLES
        reduced = _join(metric, lanes)
    while done < width:
        reduced = fold(metric, reduced, (at(a, left + done) * 1.0 - at(b, right + done)) * scale)
        done += 1
    return reduced


@inline
def size_at(metric: Metric, values: Array, place: int, width: int) -> Number:
    """The reduced distance from 0 of `width` values at a flat offset, in their own type."""
    if width < 8:  # a vector cannot be read back quickly from a few fresh stores
        size: float = 0.0
        for cell in range(place, place + width):
            size = fold(metric, size, at(values, cell) * 1.0)
        return size
    lanes = splat(values, 0.0)
    step = VECTOR_BYTES // values.itemsize
    for cell in range(place, place + width, step):
        lanes = fold(metric, lanes, load_some(values, cell, place + width - cell))
    return _join(metric, lanes)


@inline
def in_range(reduced: float) -> bool:
    """Whether a reduced distance is sure to have lost nothing to underflow or overflow."""
    return 1e-280 < reduced < 1e280


@inline
def canonical(p: float, a: Array, i: int, b: Array, j: int) -> float:
    """The distance that settles ties: float64, in column order, unfused, with the root taken."""
    width = a.shape[1]
    if p != 2:
        return _canonical_any(p, a, i * width, b, j * width, width)
    scale = 1.0
    while True:
        reduced = 0.0
        for column in range(width):
            gap = (at(a, i * width + column) * 1.0 - at(b, j * width + column)) * scale
            reduced += gap * gap
        if in_range(reduced) or scale != 1:
            return math.sqrt(reduced) / scale
        scale = 2.0**600 if reduced < 1 else 2.0**-600  # a power of two keeps ties exact


@helper
def _canonical_any(p: float, a: Array, left: int, b: Array, right: int, width: int) -> float:
    largest = summed = 0.0
    for column in range(width):
        gap = abs(at(a, left + column) * 1.0 - at(b, right + column))
        largest = maximum(largest, gap)
        summed += gap
    if p == 1:
        return summed
    if p == math.inf or summed == 0:
        return largest
    # A second try, in units of the largest gap, is for powers that leave the range of float64.
    unit = 1.0
    while True:
        reduced = 0.0
        for column in range(width):
            reduced += math.pow(abs(at(a, left + column) * 1.0 - at(b, right + column)) / unit, p)
        if in_range(reduced) or unit == largest:
            return unit * math.pow(reduced, 1 / p)
        unit = largest
