"""Placing new rows with the nearest of some fixed ones."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from covey.distances import EUCLIDEAN, Distance
from covey.errors import CoveyError
from covey.immutable import Immutable
from covey.kernels.distance.screen import Screen
from covey.points.arrays import Floats, Integers, check_range, is_ready, is_sparse, match_columns
from covey.points.cold_start import are_few, nearest_of_few
from covey.points.nearest import label_unchecked, screen_of_centers, track
from covey.points.opening import map_rows
from covey.points.pairs import between_groups, grouped, to_partners
from covey.points.shard import Shard
from covey.points.source import screen_for
from covey.points.sparse import Sparse
from covey.points.sparse_centers import nearest, own_squares
from covey.points.workers import Workers


@dataclass(frozen=True, eq=False)
class Rule(Immutable, ABC):
    """What a clustering keeps to place new rows. A user or a file may supply it, so it checks."""

    algorithm: ClassVar[str]
    rows: Any
    """What new rows are measured against, as `distance` prepares them."""
    distance: Distance

    @abstractmethod
    def assign(self, data: Any, threads: int | None = None) -> tuple[Any, Any]:
        """Each new row's cluster, and its distance to that cluster; lazily for Dask."""

    def narrowed(self, columns: NDArray[np.bool_]) -> Self:
        """The rule for rows that have only these columns."""
        return replace(self, rows=self.rows[:, columns])

    def place(self, data: Any, threads: int | None = None) -> Any:
        """The clusters alone."""
        return self.assign(data, threads)[0]


@dataclass(frozen=True, eq=False)
class NearestCenter(Rule):
    """Gives each new row the index of the nearest of `rows`; a tie goes to the lower index."""

    algorithm = "kmeans"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rows.ndim != 2 or not len(self.rows):
            raise CoveyError(f"the centres must be rows by columns, not of shape {self.rows.shape}")
        low, high = float(self.rows.min(initial=0)), float(self.rows.max(initial=0))
        check_range(self.rows, low, high, 0, None, "the centres")

    def labels(self, data: Any, threads: int | None = None) -> Any:
        data, workers = self._matched(data), Workers.of(threads)
        if (labels := self._unchecked_labels(data, workers)) is not None:
            return labels
        return self._map(self._labels, self._sparse_labels, np.empty(0, np.int32), data, workers)

    place = labels

    def distances(self, data: Any, threads: int | None = None) -> Any:
        """From each new row to each of `rows`."""
        data, like = self._matched(data), np.empty((0, len(self.rows)))
        return self._map(self._distances, self._sparse_distances, like, data, Workers.of(threads))

    def assign(self, data: Any, threads: int | None = None) -> tuple[Any, Any]:
        """Each new row's label, and its distance to that centre."""
        data, like = self._matched(data), np.empty((0, 2))
        both = self._map(self._assign, self._sparse_assign, like, data, Workers.of(threads))
        return both[:, 0].astype(np.int32), both[:, 1]

    def __getstate__(self) -> dict[str, Any]:
        """Without what is cached, which suits only this processor."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _matched(self, data: Any) -> Any:
        return match_columns(data, None, self.distance.raw_width(self.rows.shape[1]))

    def _map(self, dense: Any, sparse: Any, like: Any, data: Any, workers: Workers) -> Any:
        if is_sparse(data):
            return sparse(Sparse.of(data, self.distance, workers, "the new rows"), workers)
        return map_rows(dense, like, data, self.distance, workers)

    @cached_property
    def _centers(self) -> Floats:
        return np.asarray(on_sphere(self.rows, self.distance))

    @cached_property
    def _screens(self) -> dict[Any, Screen | None]:
        return {dtype: screen_of_centers(self._centers, dtype) for dtype in map(np.dtype, "fd")}

    def _unchecked_labels(self, data: Any, workers: Workers) -> Integers | None:
        plain = self.distance == EUCLIDEAN and isinstance(data, np.ndarray) and is_ready(data)
        if not (plain and len(data)) or are_few(data, self.rows):
            return None
        screen = self._screens[data.dtype]
        return None if screen is None else label_unchecked(data, screen, self._centers, workers)

    def _tracked(self, shard: Shard) -> Integers:
        screen = screen_for(self.distance.p, [shard.outline()], self._centers)
        return track(shard, screen, self._centers).labels

    def _labels(self, shard: Shard) -> Integers:
        few = nearest_of_few(self.distance.p, shard.rows, self._centers)
        return few[0] if few else self._tracked(shard)

    def _nearest(self, shard: Shard) -> tuple[Integers, Floats]:
        p, centers = self.distance.p, self._centers
        if few := nearest_of_few(p, shard.rows, centers):
            return few
        labels = self._tracked(shard)
        return labels, to_partners(p, shard.rows, centers, labels, shard.workers)

    def _assign(self, shard: Shard) -> Floats:
        labels, lengths = self._nearest(shard)
        return np.column_stack([labels, self.distance.from_lengths(lengths)])

    def errors(self, shard: Shard) -> Floats:
        """Each centre's squared error, over the rows of a shard that are nearest to it."""
        labels, lengths = self._nearest(shard)
        terms = self.distance.error_terms(lengths) * (shard.weights if len(shard.weights) else 1)
        return np.asarray(np.bincount(labels, terms, len(self.rows)), np.float64)

    def _distances(self, shard: Shard) -> Floats:
        pairs = grouped(shard.rows), grouped(self._centers)
        return self.distance.from_lengths(between_groups(self.distance.p, *pairs, shard.workers))

    @cached_property
    def _sparse(self) -> Sparse:
        return Sparse.of(self._centers, EUCLIDEAN, Workers(), "the centres")

    def _sparse_labels(self, rows: Sparse, workers: Workers) -> Integers:
        return nearest(rows, self._sparse, workers)[0]

    def _sparse_assign(self, rows: Sparse, workers: Workers) -> Floats:
        labels = self._sparse_labels(rows, workers)
        lengths = np.sqrt(own_squares(rows, self._sparse, labels, workers))
        return np.column_stack([labels, self.distance.from_lengths(lengths)])

    def _sparse_distances(self, rows: Sparse, workers: Workers) -> Floats:
        return self.distance.from_lengths(rows.lengths_to(self._sparse, workers))


def on_sphere(rows: Any, distance: Distance) -> Any:
    """Fitted rows in float64, to the bit; but prepared again if they have lost columns."""
    if is_sparse(rows):
        return rows
    if distance.matching:
        return distance.prepare(rows)
    rows = np.ascontiguousarray(rows, np.float64)
    if distance.spherical and abs(np.einsum("ij,ij->i", rows, rows) - 1).max() > 1e-12:
        return distance.prepare(distance.restore(rows))
    return rows
