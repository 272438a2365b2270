"""Filling a square matrix of distances. Its rows may be padded."""

import math

from covey.kernels.distance.metric import HIGHEST_REDUCED, LOWEST_REDUCED, canonical
from covey.kernels.jit import Array, kernel
from covey.kernels.simd.access import at, load, put, store
from covey.kernels.simd.vector import DOUBLES, absolute, lowest_bit, maximum, minimum, splat, sqrt


@kernel
def measure_rows(p: float, rows: Array, columns: Array, squared: bool, values: Array) -> None:
    """Every canonical distance between `rows`; or at p = 2, if asked, the sums of squares.

    `columns` is the rows' transpose, padded like `values` to whole vectors.
    """
    (count, width), stride = rows.shape, values.shape[1]
    for row in range(count):
        for first in range(0, stride, DOUBLES):
            reduced = splat(values, 0.0)
            for column in range(width if p in (1.0, 2.0, math.inf) else 0):
                gaps = load(columns, column * stride + first) - at(rows, row * width + column)
                if p == 2:
                    reduced = reduced + gaps * gaps
                else:
                    gaps = absolute(gaps)
                    reduced = reduced + gaps if p == 1 else maximum(reduced, gaps)
            store(values, row * stride + first, reduced if squared or p != 2 else sqrt(reduced))

            sound = (reduced > LOWEST_REDUCED) & (reduced < HIGHEST_REDUCED)
            left = 0 if squared else ~sound & (1 << minimum(maximum(count - first, 0), DOUBLES)) - 1
            while left:
                other = first + lowest_bit(left)
                left &= left - 1
                known = at(values, other * stride + row)
                length = known if other < row else canonical(p, rows, row, rows, other)
                put(values, row * stride + other, length)


@kernel
def unfold(flat: Array, values: Array) -> None:
    """Copy SciPy's condensed form to the upper triangle."""
    count, cell = len(values), 0
    for row in range(count):
        for other in range(row + 1, count):
            put(values, row * values.shape[1] + other, at(flat, cell))
            cell += 1


@kernel
def mirror(values: Array, start: int, stop: int) -> None:
    """Copy the upper triangle into rows start .. stop of the lower, a cached block at a time."""
    stride = values.shape[1]
    for top in range(start, stop, 32):
        for left in range(0, minimum(top + 32, stop), 32):
            for row in range(top, minimum(top + 32, stop)):
                for column in range(left, minimum(left + 32, row)):
                    put(values, row * stride + column, at(values, column * stride + row))
