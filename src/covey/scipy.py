"""`scipy.cluster.hierarchy.linkage`, with the same arguments and the same matrix."""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from covey.distances import Distance, Given
from covey.errors import CoveyError, one_of
from covey.hierarchy import TreeMethod
from covey.hierarchy.condensed import agglomerate_condensed
from covey.hierarchy.edges import linked, scipy_matrix
from covey.hierarchy.leaf_order import optimal_flips
from covey.linkages import LINKAGES, Linkage
from covey.points import Workers
from covey.points.arrays import Floats, as_numbers
from covey.rows import load_rows

__all__ = ["linkage"]

_METHODS = tuple(name for name, kind in LINKAGES.items() if not kind.has_cores)
_OWN_METRICS = (
    "euclidean",
    "cityblock",
    "chebyshev",
    "minkowski",
    "cosine",
    "correlation",
    "hamming",
    "jaccard",
)
_WORTH_THREADS = 2**21  # with less work, even counting the cores would show in the time


def linkage(
    y: ArrayLike,
    method: str = "single",
    metric: str | Callable[[Any, Any], float] = "euclidean",
    optimal_ordering: bool = False,
) -> Floats:
    """Merge the two closest clusters, again and again, and return SciPy's linkage matrix.

    Args:
        y: Rows by columns, or the flat list of distances that `scipy.spatial.distance.pdist` gives.
        method: "single", "complete", "average", "weighted", "centroid", "median" or "ward".
        metric: For rows, any name or function that `pdist` takes. The last three methods need
            "euclidean".
        optimal_ordering: Whether to swap branches so that neighbouring leaves are as near as they
            can be.

    Returns:
        One row for each merge: its two clusters, its height, and how many rows it holds. Rows are
        clusters 0 .. n - 1, and merge i makes cluster n + i.
    """
    one_of("method", method, _METHODS)
    data = as_numbers(y, "y")
    if data.ndim not in (1, 2):
        raise CoveyError(
            f"y must be rows by columns, or a flat list of distances; not {data.shape}"
        )
    if len(data) < data.ndim:
        raise CoveyError("y must hold at least two rows, or the distance between two")
    if data.ndim == 2:
        if LINKAGES[method].euclidean and metric != "euclidean":
            raise CoveyError(f"method={method!r} needs metric='euclidean', not {metric!r}")
        _warn_of_square(data)
        if metric not in _OWN_METRICS:
            data = _by_scipy(data, metric)

    work = data.size * (len(data) if data.ndim == 2 else 8)
    workers = Workers.of(None) if work > _WORTH_THREADS else Workers()
    if data.ndim == 1:
        distance: Distance = Given()
        merges = _of_condensed(data, LINKAGES[method], workers)
    else:
        distance = Distance.of(str(metric))
        merges = TreeMethod(distance, method).tree(data, workers).to_scipy()
    if optimal_ordering:
        square = load_rows(data, distance, workers).pairwise(workers)
        merges[:, :2] = optimal_flips(merges[:, :2].astype(np.int64), square, workers)
    return merges


def _of_condensed(distances: Floats, method: Linkage, workers: Workers) -> Floats:
    edges = agglomerate_condensed(np.ascontiguousarray(distances, np.float64), method, workers)
    return scipy_matrix(linked(edges, len(edges.pairs) + 1)[0], edges.lengths)


def _by_scipy(rows: Floats, metric: Any) -> Floats:
    try:
        from scipy.spatial.distance import pdist
    except ImportError:
        raise CoveyError(
            f"metric={metric!r} needs SciPy: pip install scipy. Without it, there are "
            + ", ".join(_OWN_METRICS)
        ) from None
    return np.asarray(pdist(rows.astype(np.float64, copy=False), metric))


def _warn_of_square(rows: Floats) -> None:
    if rows.shape[0] != rows.shape[1] or not np.allclose(rows.diagonal(), 0):
        return
    if rows.min() >= 0 and np.allclose(rows, rows.T):
        # A program that filters SciPy's own class of warning has imported it.
        category = getattr(
            sys.modules.get("scipy.cluster.hierarchy"), "ClusterWarning", UserWarning
        )
        warnings.warn(
            "y looks like an uncondensed distance matrix, but each of its rows is clustered as a "
            "point; to cluster by these distances, pass squareform(y)",
            category,
            stacklevel=3,
        )
