"""Rows whose columns are only equal or not, which are compared 64 columns at a time."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from covey.distances import Distance, Jaccard
from covey.errors import CoveyError
from covey.kernels.distance.bits import PANEL, WORDS_AT_ONCE, Packed, Panels, bit_distances
from covey.kernels.simd.access import aligned
from covey.points import Workers
from covey.points.arrays import Floats, Integers, as_table, check_range, column_names
from covey.rows.base import Rows

_YES_OR_NO = np.array([0, 1])


class BitRows(Rows):
    """`values` are booleans where they are all 0 or 1, and otherwise keep their type."""

    @classmethod
    def load(cls, data: Any, distance: Distance, workers: Workers, what: str) -> Self:
        table, columns = as_table(data, what), column_names(data)
        if not table.size:
            raise CoveyError(f"{what} has no {'columns' if len(table) else 'rows'}")
        if table.dtype.kind == "f":
            check_range(table, float(table.min()), float(table.max()), 0, columns, what)
        return cls(distance.prepare(table), distance, columns)

    def measure(self, others: Self, count: int, out: Floats, workers: Workers) -> None:
        ours, theirs = self._packed(others._levels), others._panels
        plain = ours.planes.shape[1] == 1 and not ours.unseen.any()
        columns = 0 if isinstance(self.distance, Jaccard) else self.values.shape[1]

        def measure(start: int, stop: int) -> None:
            counts = aligned((2 * PANEL,), np.int64)
            bit_distances(ours, start, stop, theirs, count, plain, columns, counts, out)

        workers.run(measure, workers.spans(len(self), count * (ours.planes[:1].size + 8)))

    def centers(self, labels: Integers, weights: Floats | None = None) -> Floats:
        """Under Jaccard, the share of the rows that have each column; else its commonest value."""
        rows, order = self.values, np.argsort(labels, kind="stable")
        ends, binary = np.cumsum(np.bincount(labels)), rows.dtype == bool
        weights = np.ones(len(rows)) if weights is None else weights
        centers: Floats = rows[order[ends - 1]].astype(np.float64)
        summarize = _shares if binary else _commonest
        for center, picks in zip(centers, np.split(order, ends[:-1]), strict=True):
            if len(picks) > 1:
                center[:] = summarize(rows[picks], weights[picks])
        return centers.round() if binary and not isinstance(self.distance, Jaccard) else centers

    @cached_property
    def _levels(self) -> NDArray[Any]:
        """The values in the order of their codes."""
        return _YES_OR_NO if self.values.dtype == bool else np.unique(self.values)

    @cached_property
    def _panels(self) -> Panels:
        planes, _, ones = self._packed(self._levels)
        spare = -len(self) % PANEL
        padded = np.pad(planes, ((0, spare), (0, 0), (0, 0))).reshape(-1, PANEL, *planes.shape[1:])
        panels = aligned((len(padded), *planes.shape[1:], PANEL), np.int64)
        panels[:] = padded.transpose(0, 2, 3, 1)
        return Panels(panels, np.pad(ones, (0, spare)))

    def _packed(self, levels: NDArray[Any]) -> Packed:
        values = self.values
        ones = np.count_nonzero(values, axis=1).astype(np.float64)
        if values.dtype == bool and levels is _YES_OR_NO:
            words = _words(values)
            return Packed(words[:, None], np.zeros_like(words), ones)
        codes = np.minimum(np.searchsorted(levels, values), len(levels) - 1)
        planes = [_words(codes >> bit & 1) for bit in range(max(len(levels) - 1, 1).bit_length())]
        return Packed(np.stack(planes, axis=1), _words(levels[codes] != values), ones)


def _shares(rows: NDArray[Any], weights: Floats) -> NDArray[Any]:
    return np.asarray(np.einsum("i,ij->j", weights, rows) / weights.sum())


def _commonest(rows: NDArray[Any], weights: Floats) -> NDArray[Any]:
    """In each column; among equals, the least."""
    columns = (np.unique(column, return_inverse=True) for column in rows.T)
    return np.array([values[np.bincount(codes, weights).argmax()] for values, codes in columns])


def _words(bits: NDArray[Any]) -> Integers:
    packed = np.packbits(bits, axis=1)
    padded = np.pad(packed, ((0, 0), (0, -packed.shape[1] % (8 * WORDS_AT_ONCE))))
    return np.ascontiguousarray(padded).view(np.int64)
