"""How well each row fits its cluster, and which rows best stand for each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from covey.clustering import Clustering
from covey.distances import Distance
from covey.errors import CoveyError, whole_number
from covey.points import Workers
from covey.points.arrays import Data, Floats, Integers, as_labels
from covey.rows import Rows, load_rows
from covey.scores.sample import per_cluster, stream
from covey.scores.widths import silhouette_widths

_EXACT_ROWS = 30_000
_SAMPLED_ROWS = 3_000


@dataclass(frozen=True, eq=False, repr=False)
class RowScores:
    """One entry for each row. A row in no cluster has NaN, and -1 for its neighbour."""

    labels: Integers
    distances: Floats
    """Each row's distance to its centre, or without centres its mean distance to its cluster."""
    silhouettes: Floats
    """From -1 to 1: how much nearer the row is to its own cluster than to its neighbour."""
    neighbors: Integers
    """The other cluster that is nearest on average; of a single cluster, that one."""
    notices: tuple[str, ...] = ()

    def exemplars(self, most: int = 3) -> list[Integers]:
        """For each cluster, its most central rows."""
        return self._lowest(self.distances, most)

    def borderline(self, most: int = 3) -> list[Integers]:
        """For each cluster, the rows that come nearest to belonging to another."""
        return self._lowest(self.silhouettes, most)

    def outlying(self, most: int = 3) -> list[Integers]:
        """For each cluster, its least central rows."""
        return self._lowest(-self.distances, most)

    def among(self, places: Integers, count: int) -> "RowScores":
        """The scores of `count` rows: these at `places`, and the rest in no cluster."""

        def spread_out(values: Any, gap: float) -> Any:
            every = np.full(count, gap, values.dtype)
            every[places] = values
            return every

        return RowScores(
            labels=spread_out(self.labels, -1),
            distances=spread_out(self.distances, np.nan),
            silhouettes=spread_out(self.silhouettes, np.nan),
            neighbors=spread_out(self.neighbors, -1),
            notices=self.notices,
        )

    def _lowest(self, keys: Floats, most: int) -> list[Integers]:
        order = np.lexsort((keys, self.labels))
        ends = np.cumsum(np.bincount(self.labels + 1))
        return [rows[: whole_number("most", most)] for rows in np.split(order, ends)[1:-1]]

    def __repr__(self) -> str:
        mean = np.nanmean(self.silhouettes)
        return f"RowScores(rows={len(self.labels)}, mean silhouette={mean:.4f})"


def score_rows(
    X: Data | Rows,
    clustering: Clustering | ArrayLike,
    distance: Distance,
    seed: int | None,
    workers: Workers,
    *,
    exact: bool = False,
) -> RowScores:
    """The work of `covey.row_scores`, on rows that are ready or that `clustering` can prepare."""
    centers = None
    if isinstance(clustering, Clustering):
        given: Any = X if isinstance(X, Rows) else clustering.matched(X, "the rows")
        rows = load_rows(given, distance, workers)
        labels, centers = np.asarray(clustering.labels), clustering.measured.centers
    else:
        rows, labels = load_rows(X, distance, workers), np.asarray(clustering)
    labels = as_labels(labels, len(rows), len(rows if centers is None else centers))
    if labels.max() < 0:
        raise CoveyError("every label is -1, but labels count the clusters from 0")

    placed = np.flatnonzero(labels >= 0)
    rows = rows if len(placed) == len(rows) else rows.take(placed)
    present, codes = np.unique(labels[placed], return_inverse=True)
    shares, notices = np.ones(len(rows)), []
    if not exact and len(rows) > _EXACT_ROWS:
        picks, stands_for = per_cluster(codes, _SAMPLED_ROWS, stream(seed))
        shares[:], shares[picks] = 0, stands_for
        notices.append(
            f"Each silhouette is measured against {len(picks):,} of the {len(rows):,} rows, "
            "drawn from every cluster; exact=True uses them all."
        )
    widths = silhouette_widths(rows, codes, shares, shares, np.arange(len(rows)), workers)
    distances = widths.inside
    if rows.distance.has_centers:
        middles = rows.centers(codes) if centers is None else centers[present]
        distances = distances if middles is None else rows.to_centers(middles, codes, workers)
    scores = RowScores(
        labels=present[codes].astype(np.intp),
        distances=distances,
        silhouettes=widths.values,
        neighbors=present[widths.neighbors].astype(np.intp),
        notices=tuple(notices),
    )
    return scores.among(placed, len(labels))
