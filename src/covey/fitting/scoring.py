"""The scores of a labelling, on whatever `covey.kmeans` takes, prepared as it would be."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from covey.clustering import Clustering
from covey.distances import EUCLIDEAN, Distance, MetricName
from covey.errors import CoveyError
from covey.fitting.given import Given
from covey.fitting.routing import Route, weights_of
from covey.points import Progress, Workers
from covey.points.arrays import Data, Integers, as_weights, is_sparse
from covey.points.sparse import Sparse
from covey.preparation import Missing, Outliers, Scale, Skew
from covey.scores.agreement import Labelling, encode
from covey.scores.labelled import Labelled, Score
from covey.scores.row_scores import RowScores, score_rows
from covey.scores.stability import Stability, stability_of


def silhouette(
    X: Data,
    labels: Labelling,
    p: float = 2,
    *,
    metric: MetricName = "lp",
    weights: ArrayLike | None = None,
    exact: bool = False,
    seed: int | None = 0,
    scale: Scale | None = None,
    skew: Skew | None = None,
    outliers: Outliers | None = None,
    missing: Missing | None = None,
    threads: int | None = None,
    progress: Progress | bool | None = None,
) -> Score:
    """The mean silhouette, from -1 to 1: how much nearer rows are to their cluster than the next.

    A row that is alone in its cluster counts as 0. Above 100,000 rows, unless `exact`, it is
    estimated from rows drawn from every cluster, and the result's `notices` say so.
    Like every score, it prepares `X` as `kmeans` does, so give both the same `scale`.
    """
    route = Route(Distance.of(metric, p), threads, scale, skew, outliers, missing)
    return _labelled(X, labels, weights, route, progress).silhouette(seed, exact=exact)


def calinski_harabasz(
    X: Data,
    labels: Labelling,
    p: float = 2,
    *,
    metric: MetricName = "lp",
    weights: ArrayLike | None = None,
    scale: Scale | None = None,
    skew: Skew | None = None,
    outliers: Outliers | None = None,
    missing: Missing | None = None,
) -> float:
    """The variance between clusters over that within them. Higher is better; it can be infinite."""
    route = Route(Distance.of(metric, p), None, scale, skew, outliers, missing)
    return _labelled(X, labels, weights, route).calinski_harabasz()


def davies_bouldin(
    X: Data,
    labels: Labelling,
    p: float = 2,
    *,
    metric: MetricName = "lp",
    weights: ArrayLike | None = None,
    scale: Scale | None = None,
    skew: Skew | None = None,
    outliers: Outliers | None = None,
    missing: Missing | None = None,
) -> float:
    """How much each cluster overlaps its worst neighbour, on average. Lower is better."""
    route = Route(Distance.of(metric, p), None, scale, skew, outliers, missing)
    return _labelled(X, labels, weights, route).davies_bouldin()


def row_scores(
    X: Data,
    clustering: Clustering | ArrayLike,
    p: float = 2,
    *,
    metric: MetricName = "lp",
    exact: bool = False,
    seed: int | None = 0,
    threads: int | None = None,
    progress: Progress | bool | None = None,
) -> RowScores:
    """Each row's distance and silhouette, in memory that does not grow with k.

    `clustering` is a result, which brings its own preparation, distance and centres; or labels
    from 0, with -1 for a row in no cluster. Above 30,000 rows, unless `exact`, each row's
    silhouette is measured against rows drawn from every cluster, and the result's `notices` say so.
    """
    workers = Workers.of(threads, progress)

    def score(given: Given, judged: Any, distance: Distance) -> RowScores:
        found = score_rows(given.rows, judged, distance, seed, workers, exact=exact)
        found = replace(found, notices=(*given.notices, *found.notices))
        return found if given.kept is None else found.among(given.kept, given.count)

    if isinstance(clustering, Clustering):
        given, fitted = as_fitted(X, clustering, None)
        return score(given, fitted, fitted.distance)
    route = Route(Distance.of(metric, p), threads)
    return route.run(
        lambda given: score(given, _of_kept(clustering, given), route.distance), X, None
    )


def _labelled(
    X: Data,
    labels: Labelling,
    weights: ArrayLike | None,
    route: Route,
    progress: Progress | bool | None = None,
) -> Labelled:
    workers = Workers.of(route.threads, progress)

    def load(given: Given) -> Labelled:
        own = _of_kept(labels, given)
        return Labelled.of(given.rows, own, route.distance, given.weights, workers)

    return route.run(load, X, weights)


def stability(
    X: Data,
    clustering: Clustering,
    *,
    repeats: int = 10,
    weights: ArrayLike | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | bool | None = None,
) -> Stability:
    """Cluster 80% of the rows of `X` afresh, `repeats` times, and compare with `clustering`.

    A refit takes at most about 3,000 rows, drawn from every cluster.
    """
    given, clustering = as_fitted(X, clustering, weights_of(X, weights))
    workers = Workers.of(threads, progress)
    return stability_of(given.rows, clustering, given.weights, seed, workers, repeats)


def as_fitted(
    data: Any, clustering: Clustering, weights: ArrayLike | None
) -> tuple[Given, Clustering]:
    """The rows as the clustering prepared them, and its part for those that could be fitted."""
    if clustering.origin is None:
        return Given(data, weights), clustering
    rows: Any = clustering.matched(data, "the rows")
    count, measured = len(clustering.labels), replace(clustering.measured, labels=clustering.labels)
    kept: Integers | None = None
    if is_sparse(rows) and clustering.distance.spherical:
        rows = Sparse.of(rows, EUCLIDEAN, Workers(), "the rows")
        kept = rows.with_direction
    elif isinstance(rows, np.ndarray) and np.isnan(rows.min(initial=0)):
        kept = np.flatnonzero(~np.isnan(rows).any(axis=1))
    if kept is None or len(rows) != count:
        return Given(rows, weights), measured
    weights = None if weights is None else as_weights(weights, count)[kept]
    return Given(rows[kept], weights, kept, count), replace(measured, labels=measured.labels[kept])


def _of_kept(labels: Any, given: Given) -> Any:
    """The labels of the rows that would take part in a fit."""
    if given.kept is None:
        return labels
    names, codes = encode(labels)
    if len(codes) != given.count:
        raise CoveyError(f"{given.count:,} rows need {given.count:,} labels, not {len(codes):,}")
    return [names[code] for code in codes[given.kept]]
