"""Filling a square matrix of distances. Its rows may be padded."""

from covey.kernels.jit import Array, kernel
from covey.kernels.simd.access import at, load, put, store
from covey.kernels.simd.vector import DOUBLES, absolute, maximum, minimum, splat, sqrt


@kernel
def measure_rows(p: float, rows: Array, columns: Array, rooted: bool, values: Array) -> None:
    """All the distances under p = 1, 2 or inf, by the steps of `canonical` but with no rescaling.

    `columns` is the rows' transpose, padded like `values` to whole vectors.
    """
    width, stride = columns.shape
    for row in range(len(values)):
        for first in range(0, stride, DOUBLES):
            reduced = splat(values, 0.0)
            for column in range(width):
                gaps = load(columns, column * stride + first) - at(rows, row * width + column)
                terms = gaps * gaps if p == 2 else absolute(gaps)
                reduced = maximum(reduced, terms) if p > 2 else reduced + terms
            store(values, row * stride + first, sqrt(reduced) if rooted else reduced)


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
