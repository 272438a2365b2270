"""Metrics that covey has no kernel for: measured here, and clustered as given distances."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import distance as scipy_distance
from sklearn.metrics import pairwise_distances

from covey.errors import CoveyError
from covey.points.arrays import Floats
from covey.points.memory import require_memory
from covey.points.workers import split

Metric = str | Callable[..., Any]

SKLEARNS_OWN = ("haversine", "nan_euclidean")
_BLOCK_ROWS = 512


@dataclass(frozen=True, eq=False)
class ForeignMetric:
    """One of SciPy's or scikit-learn's by name, a function of two rows, or a function from all the
    rows to their square matrix; and the fitted rows, to measure new ones against."""

    metric: Metric
    rows: Floats

    def pairwise(self) -> Floats:
        count = len(self.rows)
        purpose = f"a matrix of the distances between {count:,} rows"
        require_memory(20 * count**2, purpose, "use one of covey's own metrics, or a sample")
        if self._takes_all_rows:
            return self._square(self.rows)
        try:
            condensed = scipy_distance.pdist(self.rows, self.metric, **self._spread)
        except ValueError as error:
            raise CoveyError(f"metric={self.metric!r} cannot be used: {error}") from error
        return np.asarray(scipy_distance.squareform(condensed))

    def to_fitted(self, new: Floats) -> Floats:
        """From each new row to each fitted row."""
        if not self._takes_all_rows:
            return np.asarray(scipy_distance.cdist(new, self.rows, self.metric, **self._spread))
        count = len(self.rows)
        spans = split(len(new), len(new) // max(count, _BLOCK_ROWS) + 1)
        joined = (np.vstack([self.rows, new[start:stop]]) for start, stop in spans)
        return np.vstack([self._square(rows)[count:, :count].copy() for rows in joined])

    def _square(self, rows: Floats) -> Floats:
        if callable(self.metric):
            return np.asarray(self.metric(rows))
        return np.asarray(pairwise_distances(rows, metric=self.metric))

    @property
    def _takes_all_rows(self) -> bool:
        if not callable(self.metric):
            return self.metric in SKLEARNS_OWN
        try:
            inspect.signature(self.metric).bind(self.rows)
        except TypeError:
            return False
        return True

    @property
    def _spread(self) -> dict[str, Floats]:
        """SciPy would take it from the new rows too, and so measure them in other units."""
        if self.metric == "seuclidean":
            return {"V": self.rows.var(axis=0, ddof=1, dtype=np.float64)}
        if self.metric == "mahalanobis":
            return {"VI": np.linalg.inv(np.atleast_2d(np.cov(self.rows.T)))}
        return {}
