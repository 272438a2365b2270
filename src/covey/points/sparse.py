"""Sparse rows: checking what a caller passed, and measuring them without making them dense.

SciPy is imported only once there is a sparse matrix, and so only where it is installed.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from covey.distances import EUCLIDEAN, Cosine, Distance, Jaccard
from covey.errors import CoveyError, import_extra
from covey.kernels.sparse import rows as kernels
from covey.kernels.sparse.rows import Csr
from covey.points.arrays import (
    LARGEST_VALUE,
    Floats,
    Integers,
    as_table,
    check_range,
    frozen,
    is_sparse,
)
from covey.points.workers import Workers

SPARSE_DISTANCES = (EUCLIDEAN, Cosine(), Jaccard())

# Their squares are summed as they are, so they must stay well within float64.
_LARGEST, _SMALLEST = 1e100, 1e-100


@dataclass(frozen=True, eq=False)
class Sparse:
    """Checked rows as the kernels read them."""

    csr: Csr
    width: int

    @classmethod
    def of(cls, data: Any, distance: Distance, workers: Workers, what: str) -> "Sparse":
        """From any SciPy format, or an array. It may share the caller's values."""
        _check_distance(distance)
        rows, largest = _checked(data, workers, what)
        if distance == EUCLIDEAN:
            if (size := largest.max(initial=0)) > _LARGEST or 0 < size < _SMALLEST:
                raise CoveyError(
                    f"the largest value of {what} is {size:g}, and in sparse rows it must be from "
                    f"{_SMALLEST:g} to {_LARGEST:g}; rescale them"
                )
            return rows
        csr, values = rows.csr, np.ones(rows.entries)
        if distance.matching:
            return rows._with(values, np.diff(csr.starts).astype(np.float64))
        if not largest.all():
            raise CoveyError(f"row {largest.argmin()} (from 0) of {what} {distance.fault}; drop it")
        workers.run(
            lambda start, stop: kernels.to_unit_length(csr, start, stop, largest, values),
            rows.spans(workers, 20),
        )
        return rows._with(values, np.ones(len(rows)))

    @classmethod
    def prepared(cls, data: Any, distance: Distance, what: str) -> "Sparse":
        """Rows that were prepared for `distance` before, to the bit."""
        if not distance.spherical:
            return cls.of(data, distance, Workers(), what)
        _check_distance(distance)
        rows = cls.of(data, EUCLIDEAN, Workers(), what)
        return rows._with(rows.csr.values, np.sign(rows.csr.squares))

    @classmethod
    def from_entries(
        cls, starts: Integers, columns: Integers, values: Floats, squares: Floats, width: int
    ) -> "Sparse":
        kinds = zip((starts, columns, values), (np.int64, np.int32, np.float64), strict=True)
        starts, columns, values = (frozen(np.ascontiguousarray(*each)) for each in kinds)
        return cls(Csr(starts, columns, values, squares), width)

    def _with(self, values: Floats, squares: Floats) -> "Sparse":
        return Sparse(self.csr._replace(values=frozen(values), squares=squares), self.width)

    def __reduce__(self) -> tuple[Any, ...]:
        return Sparse.from_entries, (*self.csr, self.width)

    def __len__(self) -> int:
        return len(self.csr.squares)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    @property
    def entries(self) -> int:
        return len(self.csr.values)

    def __getitem__(self, picks: Integers | slice) -> "Sparse":
        starts, columns, values, squares = self.csr
        firsts, counts = starts[:-1][picks], starts[1:][picks] - starts[:-1][picks]
        taken = np.append(0, np.cumsum(counts))
        entries = np.arange(taken[-1]) + np.repeat(firsts - taken[:-1], counts)
        kept = np.array(squares[picks])
        return Sparse.from_entries(taken, columns[entries], values[entries], kept, self.width)

    def copy(self) -> "Sparse":
        return self[:]

    def stacked(self, *others: "Sparse") -> "Sparse":
        each_starts, *entries = zip(*(part.csr for part in (self, *others)), strict=True)
        starts = np.cumsum(np.concatenate([[0], *map(np.diff, each_starts)]))
        columns, values, squares = map(np.concatenate, entries)
        return Sparse.from_entries(starts, columns, values, squares, self.width)

    @property
    def with_direction(self) -> Integers | None:
        """The places of the rows that are not empty, as a text of stop words is; None for all."""
        counts = np.diff(self.csr.starts)
        return None if counts.all() else np.flatnonzero(counts)

    @property
    def has_one_length(self) -> bool:
        """Whether the rows that are not empty were scaled to one length, as TF-IDF's are."""
        squares = self.csr.squares[self.csr.squares > 0]
        return bool(len(squares)) and bool(np.ptp(squares) < 0.01 * squares.max())

    def at_unit_length(self) -> "Sparse":
        """A row of zeros stays as it is."""
        squares = self.csr.squares
        lengths = np.repeat(np.sqrt(np.where(squares > 0, squares, 1)), np.diff(self.csr.starts))
        return self._with(self.csr.values / lengths, np.sign(squares))

    def to_scipy(self) -> Any:
        starts, columns, values, _ = self.csr
        narrow = starts.astype(np.int32) if len(values) < 2**31 else starts  # or all are widened
        return _scipy().csr_array((values, columns, narrow), self.shape)

    def toarray(self) -> Floats:
        """For a few rows, such as centres."""
        dense, (starts, columns, values, _) = np.zeros(self.shape), self.csr
        dense[np.repeat(np.arange(len(self)), np.diff(starts)), columns] = values
        return dense

    @cached_property
    def scale(self) -> float:
        """A power of two that brings the longest row near 1."""
        return math.ldexp(1.0, -math.frexp(math.sqrt(self.csr.squares.max(initial=0)))[1])

    @cached_property
    def _index(self) -> Csr:
        by_column = self.to_scipy().tocsc()
        entries = by_column.indptr, by_column.indices, by_column.data
        return Sparse.from_entries(*entries, np.empty(0), len(self)).csr

    def spans(self, workers: Workers, cost: float) -> list[tuple[int, int]]:
        """For work of this cost on each entry."""
        return workers.spans(len(self), cost * (self.entries / max(len(self), 1) + 4))

    def measure(
        self, others: "Sparse", count: int, out: Floats, workers: Workers, sets: bool = False
    ) -> None:
        """Fill out[:, :count] with the lengths to the first `count` others."""
        against = others.csr, others._index, count, sets, out
        workers.run(
            lambda start, stop: kernels.sparse_lengths(self.csr, start, stop, *against),
            workers.spans(len(self), 50 * count),
        )

    def lengths_to(self, others: "Sparse", workers: Workers) -> Floats:
        self.measure(others, len(others), out := np.empty((len(self), len(others))), workers)
        return out


def _check_distance(distance: Distance) -> None:
    if distance not in SPARSE_DISTANCES:
        raise CoveyError(
            f"sparse rows take the Euclidean, cosine or Jaccard distance, not {distance}; "
            "for that, make them dense (in Python, with .toarray())"
        )


def _scipy() -> Any:
    return import_extra("scipy.sparse", "sparse")


def _checked(data: Any, workers: Workers, what: str) -> tuple[Sparse, Floats]:
    """The rows, and each one's largest magnitude. SciPy's flags can be stale, so none is used."""
    if isinstance(data, Sparse):
        data = data.to_scipy()
    if not is_sparse(data):
        table = as_table(data, what)
        (count, width), places = table.shape, np.flatnonzero(table != 0)
        starts = np.searchsorted(places, np.arange(count + 1) * width)
        columns, values = places % max(width, 1), table.take(places)
    else:
        if data.dtype.kind not in "biuf":
            raise CoveyError(f"{what} must be real numbers, not {data.dtype}")
        matrix = (data if data.ndim == 2 else data.reshape(1, -1)).tocsr()
        (count, width), starts = matrix.shape, matrix.indptr
        columns, values = matrix.indices[: starts[-1]], matrix.data[: starts[-1]]
        whole = len(starts) == count + 1 and len(columns) == len(values) == starts[-1]
        if not (whole and starts[0] == 0 and (np.diff(starts) >= 0).all()):
            raise CoveyError(f"{what} is a damaged sparse matrix: its rows do not follow in order")
    if width >= 2**31:
        raise CoveyError(f"sparse rows can have at most {2**31 - 1:,} columns, not {width:,}")

    rows = Sparse.from_entries(starts, columns, values, np.empty(count), width)
    largest = np.empty(count)
    tidy = workers.run(
        lambda start, stop: kernels.inspect_rows(rows.csr, start, stop, width, largest),
        rows.spans(workers, 10),
    )
    if not all(tidy):
        if not 0 <= columns.min() <= columns.max() < width:
            raise CoveyError(f"{what} is a damaged sparse matrix: an entry lies outside it")
        matrix = rows.to_scipy().copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return _checked(matrix, workers, what)
    if not (usable := largest <= LARGEST_VALUE).all():
        row = int(usable.argmin())
        check_range(rows[row : row + 1].toarray(), 0, largest[row], row, None, what)
    return rows, largest
