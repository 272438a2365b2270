"""Where a new row belongs: in the cluster that the linkage would merge it with first."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from covey.errors import CoveyError
from covey.hierarchy.row_index import nearest_rows
from covey.linkages import LINKAGES
from covey.points import Workers
from covey.points.arrays import Floats, Integers, is_sparse
from covey.points.center_rule import Rule, on_sphere
from covey.points.pairs import Fold
from covey.points.sparse import Sparse
from covey.points.workers import split
from covey.rows import Rows, prepared_rows
from covey.rows.base import EVERY

_TREE_ROWS = 1000
_TABLE_VALUES = 2**24


@dataclass(frozen=True, eq=False)
class NearestCluster(Rule):
    """Gives each new row the cluster of the least distance of the kind that `linkage` joins by.

    `rows` are the fitted rows; where the linkage joins by centres, those will do. Rows labelled -1
    are passed over.
    """

    labels: Integers
    sizes: Integers
    linkage: str
    errors: Floats | None = None
    """The clusters' squared errors, which stand in for their centres where `rows` are not those."""
    weights: Floats | None = None
    """Of `rows`. A centre weighs what its cluster does."""

    algorithm = "hac"

    def __post_init__(self) -> None:
        super().__post_init__()
        labels, k = self.labels, len(self.sizes)
        within = labels.shape == self.rows.shape[:1] and ((labels >= -1) & (labels < k)).all()
        if not (within and np.bincount(labels + 1, minlength=k + 1)[1:].all()):
            raise CoveyError(f"the labels must give each fitted row one of the {k:,} clusters")
        if (weights := self.weights) is not None and not (
            weights.shape == labels.shape
            and ((weights > 0) & (weights < np.inf))[labels >= 0].all()
        ):
            raise CoveyError("the weights must give each fitted row a finite number above 0")

    @cached_property
    def _fitted(self) -> Rows:
        return prepared_rows(on_sphere(self.rows, self.distance), self.distance)

    def assign(self, data: Any, threads: int | None = None) -> tuple[Any, Any]:
        """Each new row's cluster, and the height at which it would merge with it."""
        workers = Workers.of(threads)
        if is_sparse(data) and not (is_sparse(self.rows) or self.distance.given):
            rows = Sparse.prepared(self.rows, self.distance, "the fitted rows")
            return replace(self, rows=rows).assign(data, threads)
        both = self._fitted.map_new(self.join, data, workers)
        return both[:, 0].astype(np.int32), both[:, 1]

    def join(self, new: Rows, workers: Workers) -> Floats:
        """The same for prepared rows, as two columns."""
        linkage, fitted = LINKAGES[self.linkage], self._fitted
        labels, weights = self.labels, self.weights
        if labels.min() < 0:
            kept = np.flatnonzero(labels >= 0)
            fitted, labels, new = fitted.take(kept), labels[kept], new.take(EVERY, against=kept)
            weights = None if weights is None else weights[kept]
        if linkage.joins == "nearest":
            nearest, distances = nearest_fitted(new, fitted, workers)
            return np.column_stack([labels[nearest], distances])

        masses = self.sizes if weights is None else np.bincount(labels, weights)
        errors = self.errors if linkage.euclidean else None
        summed = linkage.joins == "mean" or errors is not None
        how = Fold(linkage.joins == "farthest", errors is not None)
        measure = fitted.to_groups(labels, how, weights if summed else None)
        out = np.empty((len(new), 2))
        for start, stop in split(len(new), len(new) * len(masses) // _TABLE_VALUES + 1):
            heights = measure(new.take(slice(start, stop), EVERY), workers)
            if errors is not None:
                heights = np.sqrt(np.maximum(heights - errors, 0) / masses)
            if linkage.joins == "mean":
                heights *= 1 / masses
            elif linkage.joins == "ward":
                heights *= np.sqrt(2 * masses / (masses / _new_weight(masses, self.sizes) + 1))
            out[start:stop, 0], out[start:stop, 1] = heights.argmin(axis=1), heights.min(axis=1)
        return out


def _new_weight(masses: Floats | Integers, sizes: Integers) -> float:
    """A new row counts once. Where weights are small fractions, it counts as an average row."""
    return min(float(masses.sum() / sizes.sum()), 1.0) if (masses % 1).any() else 1.0


def nearest_fitted(new: Rows, fitted: Rows, workers: Workers) -> tuple[Integers, Floats]:
    if fitted.coordinates is None or len(fitted) <= _TREE_ROWS or len(new) <= 64:
        return new.nearest(fitted, workers)
    nearest, lengths = nearest_rows(fitted.values, new.values, fitted.distance.p, workers)
    return nearest, fitted.distance.from_lengths(lengths)
