"""Python's entry points, which take any rows: `kmeans` and `hac`, `choosing` and `scoring`."""

from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import ArrayLike

from covey.distances import Distance, MetricName
from covey.errors import CoveyError, as_seed, whole_number
from covey.fitting.given import Given
from covey.fitting.routing import Route
from covey.linkages import LinkageName
from covey.points import Progress, Workers
from covey.points.arrays import Data
from covey.preparation import Missing, Outliers, Scale, Skew

if TYPE_CHECKING:
    from covey.hierarchy import Hierarchy
    from covey.partition import Partition


def kmeans(
    X: Data,
    k: int | None = None,
    *,
    p: float = 2,
    metric: MetricName = "lp",
    center: Literal["mean", "median"] = "mean",
    init: Data | None = None,
    iterations: int | None = None,
    weights: ArrayLike | None = None,
    effort: int = 1,
    seed: int | None = 0,
    scale: Scale | None = None,
    skew: Skew | None = None,
    outliers: Outliers | None = None,
    missing: Missing | None = None,
    threads: int | None = None,
    progress: Progress | bool | None = None,
) -> "Partition":
    """Divide the rows of `X` into `k` clusters, each around a centre.

    Args:
        X: Rows by columns: an array, a list, a memory map, a table from `read_table`, or a pandas,
            Polars or Dask collection. A frame may have categories, yes/no columns and dates.
            A SciPy sparse matrix stays sparse.
        k: The number of clusters. It may be left out when `init` is given.
        p: Which L_p distance: any number from 0.03, or `inf`.
        metric: "lp", "cosine", "correlation", "haversine" (degrees in, kilometres out), or SciPy's
            name for an L_p norm.
        center: "mean"; or "median", which needs p=1 and gives k-medians.
        init: Starting centres. With them, the fit is Lloyd's loop and nothing else.
        iterations: The most rounds of Lloyd's loop. By default it runs until no label changes.
        weights: How much each row counts. By default, a table's own weights, if it has any.
        effort: How long to search for a low error when there is no `init`. 0 is one seeding.
        seed: The same input and seed give the same bits, on any number of threads.
            None draws a new one, and keeps it as `method.seed`.
        scale: "auto", "standard", "robust", "range" or "none". By default nothing is scaled,
            unless there are categories or dates.
        skew: "log" puts columns with a long tail on a log scale, as "auto" does;
            "keep" leaves them.
        outliers: "cap" caps and flags outlying values, as "auto" does; "keep" leaves them.
        missing: "estimate", "mean" or "omit". A frame's or a table's gaps are estimated by default;
            those of an array are refused unless this or another preparation is asked for.
        threads: By default, one for each core that is allowed.
        progress: True to show it, or a function to call as `progress(stage, done, total)`.
    """
    from covey.partition import KMeansMethod

    method = KMeansMethod(Distance.of(metric, p), center, iterations, effort, as_seed(seed))
    workers = Workers.of(threads, progress)
    if k is not None or init is None:
        k = whole_number("k", k)

    def fit(given: Given) -> "Partition":
        if init is None:
            found = method.sweep(given.rows, [whole_number("k", k)], given.weights, workers)[0]
        else:
            found = method.from_starts(given.rows, given.starts(init), k, given.weights, workers)
        return given.presented(found)

    return Route(method.distance, threads, scale, skew, outliers, missing).run(fit, X, weights)


def hac(
    X: Data,
    linkage: LinkageName = "single",
    *,
    p: float = 2,
    metric: MetricName = "lp",
    neighbors: int | None = None,
    weights: ArrayLike | None = None,
    connectivity: Any = None,
    scale: Scale | None = None,
    skew: Skew | None = None,
    outliers: Outliers | None = None,
    missing: Missing | None = None,
    threads: int | None = None,
    progress: Progress | bool | None = None,
) -> "Hierarchy":
    """Merge the two closest clusters, again and again, from single rows up to one cluster.

    Args:
        X: Rows by columns: an array, a list, a table from `read_table`, or a pandas, Polars or
            Dask collection. A frame may have categories, yes/no columns and dates. With
            metric="precomputed", distances: square, a triangle, or SciPy's condensed form.
        linkage: The distance between clusters: "single", "robust", "complete", "average",
            "weighted", "ward", "centroid" or "median".
        p: Which L_p distance: any number from 0.03, or `inf`. The last three linkages need 2.
        metric: "lp", "cosine", "correlation", "haversine" (degrees in, kilometres out), "hamming",
            "jaccard", "precomputed", or SciPy's name for an L_p norm.
        neighbors: For robust linkage, how many rows, itself included, set the radius within
            which a row cannot merge. The default is 5, and 1 gives single linkage.
        weights: How much each row counts. A whole number equals that many repeats of the row.
            By default, a table's own weights, if it has any.
        connectivity: A square matrix, sparse or dense, whose entries other than 0 say which rows
            are neighbours. Only neighbouring clusters then merge, as in scikit-learn.
        scale: "auto", "standard", "robust", "range" or "none". By default nothing is scaled,
            unless there are categories or dates.
        skew: "log" puts columns with a long tail on a log scale, as "auto" does;
            "keep" leaves them.
        outliers: "cap" caps and flags outlying values, as "auto" does; "keep" leaves them.
        missing: "estimate" or "mean". A frame's or a table's gaps are estimated by default;
            those of an array are refused unless this or another preparation is asked for.
        threads: By default, one for each core that is allowed. The result does not depend on it.
        progress: True to show it, or a function to call as `progress(stage, done, total)`.
    """
    from covey.hierarchy import TreeMethod

    method = TreeMethod(Distance.of(metric, p), linkage, neighbors=neighbors)
    workers = Workers.of(threads, progress)
    if missing == "omit" and not method.distance.given:
        raise CoveyError(
            "a hierarchy has a leaf for every row, so none can be omitted; drop the rows with "
            "gaps first, and place them with the cut's predict"
        )

    def fit(given: Given) -> "Hierarchy":
        return given.tree(lambda rows, weights: method.tree(rows, workers, weights, connectivity))

    return Route(method.distance, threads, scale, skew, outliers, missing).run(fit, X, weights)
