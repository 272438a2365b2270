"""Rows that are known only by the distances that the user computed."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any, Self

import numpy as np

from covey.distances import Distance
from covey.errors import CoveyError
from covey.kernels.distance.extent import extent
from covey.kernels.hierarchy.square import unfold
from covey.kernels.simd.vector import DOUBLES
from covey.points import Workers
from covey.points.arrays import LARGEST_VALUE, Floats, Integers, as_numbers, frozen
from covey.points.memory import zeros_or_refuse
from covey.points.workers import split
from covey.rows.base import Picks, Rows
from covey.rows.square import symmetrize

_WHAT = "the distances"

# A distance found from dot products, such as 1 - cos, is off by some float32 roundings of 1 or of
# the largest distance, whatever type it is held in by now. An error of a hundredth of the largest
# distance is not rounding on any scale.
_ROUNDING = 32 * float(np.finfo(np.float32).eps)
_NO_ROUNDING = 0.01


class GivenRows(Rows):
    """`values[i, j]` is the distance from row i to row j of those that it is measured against."""

    @classmethod
    def load(cls, data: Any, distance: Distance, workers: Workers, what: str) -> Self:
        given = as_numbers(_filled_out(data), _WHAT)
        return cls(_square(given, workers), distance)

    def map_new(
        self, function: Callable[[Self, Workers], Floats], data: Any, workers: Workers
    ) -> Any:
        distances = np.atleast_2d(as_numbers(data, _WHAT)).astype(np.float64)
        if distances.shape[1:] != (len(self),):
            raise CoveyError(
                f"each new row needs its {len(self):,} distances to the fitted rows; "
                f"these have shape {distances.shape}"
            )
        if distances.size:
            _check_range(distances)
        return function(replace(self, values=np.maximum(distances, 0)), workers)

    def take(self, picks: Picks, against: Picks | None = None) -> Self:
        against = picks if against is None else against
        if isinstance(picks, slice) or isinstance(against, slice):
            return replace(self, values=self.values[picks, against])
        return replace(self, values=self.values[np.ix_(picks, against)])

    def measure(self, others: Self, count: int, out: Floats, workers: Workers) -> None:
        out[:, :count] = self.values[:, :count]

    def distances_to(self, others: Self, workers: Workers) -> Floats:
        return np.asarray(self.values)

    def pairwise(self, workers: Workers, out: Floats | None = None) -> Floats:
        return np.asarray(self.values) if out is None else super().pairwise(workers, out)

    def lower_triangle(
        self, workers: Workers, stage: str, order: Integers | None = None
    ) -> Iterator[tuple[int, Floats]]:
        """Without a second copy of the whole matrix."""
        order = np.arange(len(self)) if order is None else order
        for start, stop in split(len(self), self.values.size // 2**18):
            yield start, self.values[order[start:stop]].take(order[:stop], axis=1)

    def centers(self, labels: Integers, weights: Floats | None = None) -> None:
        return None


def _is_list(row: Any) -> bool:
    return isinstance(row, list | tuple) or getattr(row, "ndim", 0) == 1


def _filled_out(data: Any) -> Any:
    """The lists of a triangle's rows, with or without its diagonal, as half of a square."""
    if not isinstance(data, list | tuple) or not all(map(_is_list, data)):
        return data
    lengths = np.array([len(row) for row in data])
    if len(data) < 2 or set(np.diff(lengths)) not in ({1}, {-1}) or lengths.min() > 1:
        return data
    lower = lengths[0] < lengths[-1]
    rows = [as_numbers(row, _WHAT) for row in data if len(row)]
    if any(row.ndim != 1 for row in rows):
        return data
    diagonal = lengths.min() == 1 and not any(row[-1 if lower else 0] for row in rows)
    count = len(rows) + (not diagonal)
    square = np.zeros((count, count))
    for at, row in enumerate(rows):
        if lower:
            square[at + count - len(rows), : len(row)] = row
        else:
            square[at, -len(row) :] = row
    return square


def rows_in_condensed(pairs: int) -> int:
    """The most rows that have no more than so many pairs."""
    return (1 + math.isqrt(1 + 8 * pairs)) // 2


def _count_of(given: Floats) -> int:
    """How many rows the distances are between."""
    flat = given.ndim == 1
    count = rows_in_condensed(len(given)) if flat else max(given.shape, default=0)
    if not count or given.shape not in ((count, count), (count * (count - 1) // 2,)):
        raise CoveyError(
            "precomputed distances must be a square matrix, a triangle, or SciPy's flat list "
            f"of n(n-1)/2 numbers; these have shape {given.shape}"
        )
    return count


def largest_of_condensed(flat: Floats, workers: Workers) -> float:
    """Check SciPy's condensed form, in float64, without a copy."""
    count, cells = _count_of(flat), frozen(flat)[:, None]
    ranges = workers.run(
        lambda start, stop: extent(cells[start:stop], DOUBLES), workers.spans(len(flat), 4)
    )

    def rows_of(cell: int) -> tuple[int, int]:
        stops = np.cumsum(np.arange(count - 1, 0, -1))
        row = int(stops.searchsorted(cell, side="right"))
        return row, count - int(stops[row]) + cell

    ends = np.array([(0.0, 0.0), *ranges])
    largest = float(ends.max())
    _check_extent(flat, float(ends.min()), largest, rows_of)
    return largest


def _square(given: Floats, workers: Workers) -> Floats:
    """A checked float64 copy in full: of a square matrix, half of one, or the condensed form."""
    flat, count = given.ndim == 1, _count_of(given)
    matrix = zeros_or_refuse((count, count), f"a copy of {count:,} rows' distances", "use a sample")
    whole = False
    if flat:
        unfold(frozen(np.ascontiguousarray(given, np.float64)), matrix)
    elif (half := _upper_triangle(given)) is not None:
        for row in range(count):
            matrix[row, row:] = half[row, row:]
        np.fill_diagonal(matrix, np.nan_to_num(matrix.diagonal()))
    else:
        matrix[:], whole = given, True
    tolerance = _check_range(matrix)
    symmetrize(matrix, workers)
    if (wrong := matrix.diagonal() > tolerance).any():
        _refuse_entry(matrix, row := int(wrong.argmax()), row, 0)
    np.fill_diagonal(matrix, 0)
    for start, stop in split(count, matrix.size // 2**17):
        block = matrix[start:stop]
        if whole and (wrong := np.abs(given[start:stop] - block) > 2 * tolerance).any():
            row, column = np.argwhere(wrong)[0] + (start, 0)
            _refuse_entry(given, row, column, matrix[row, column])
        block[block <= 0] = 0  # -0 too, which would sort last
    return matrix


def _upper_triangle(square: Floats) -> Floats | None:
    """The matrix or its transpose, if all of it below the diagonal is NaN, or else 0."""
    for blank, half in product((np.isnan, np.logical_not), (square, square.T)):
        if all(blank(half[row, :row]).all() for row in range(len(half))):
            return half
    return None


def _check_range(matrix: Floats) -> float:
    """Refuse what is no distance. Returns how far rounding may have moved one."""
    width = matrix.shape[1]
    low, high = float(matrix.min()), float(matrix.max())
    return _check_extent(matrix, low, high, lambda cell: divmod(cell, width))


def _check_extent(
    values: Floats, least: float, largest: float, rows_of: Callable[[int], tuple[int, int]]
) -> float:
    tolerance = float(min(_ROUNDING * max(largest, 1), _NO_ROUNDING * largest))
    if not (least >= -tolerance and largest <= LARGEST_VALUE):
        sound = (values >= -(tolerance if tolerance > 0 else _ROUNDING)) & (values <= LARGEST_VALUE)
        row, column = rows_of(cell := int((sound if not sound.all() else values).argmin()))
        raise CoveyError(
            f"the distance between rows {row} and {column} (from 0) is {values.flat[cell]}; "
            "distances must be finite and at least 0"
        )
    return tolerance


def _refuse_entry(matrix: Floats, row: int, column: int, expected: float) -> None:
    raise CoveyError(
        f"entry ({row}, {column}) of the distances is {matrix[row, column]}, not {expected}; "
        "the matrix must be symmetric, with zeros on its diagonal"
    )
