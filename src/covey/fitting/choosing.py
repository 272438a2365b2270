"""`covey.choose_k` and `covey.compare_norms`, on whatever `covey.kmeans` takes."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from numpy.typing import ArrayLike

from covey import selection
from covey.clustering import Clustering
from covey.distances import EUCLIDEAN, Distance, MetricName
from covey.errors import as_seed
from covey.fitting.given import Given, Result
from covey.fitting.routing import Route
from covey.partition import KMeansMethod, Partition
from covey.points import Progress, Workers
from covey.points.arrays import Data
from covey.preparation import Missing, Outliers, Scale, Skew
from covey.selection import Choice, NormComparison
from covey.selection.choosing_k import choose_partition
from covey.selection.comparison import repeatable


def choose_k(
    X: Data,
    ks: Iterable[int] | None = None,
    p: float = 2,
    seed: int | None = 0,
    *,
    metric: MetricName = "lp",
    center: str = "mean",
    iterations: int | None = None,
    weights: ArrayLike | None = None,
    effort: int = 1,
    scale: Scale | None = None,
    skew: Skew | None = None,
    outliers: Outliers | None = None,
    missing: Missing | None = None,
    threads: int | None = None,
    progress: Progress | bool | None = None,
) -> Choice[Partition]:
    """Run k-means for many k, and give both the lowest error and a recommendation.

    Without `ks`, the lowest error is over k = 2..7, while the recommendation looks from k=1 (no
    clusters) to 14, and on to 240 while more clusters may help. With `ks`, both stay within them.
    Above 20,000 rows the recommendation rests on a sample, and the clusterings are fitted on all
    the rows. The other arguments are those of `kmeans`.
    """
    method = KMeansMethod(Distance.of(metric, p), center, iterations, effort, as_seed(seed))
    ks, workers = repeatable(ks), Workers.of(threads, progress)

    def choose(given: Given) -> Choice[Partition]:
        return _presented(choose_partition(method, given.rows, ks, given.weights, workers), given)

    return Route(method.distance, threads, scale, skew, outliers, missing).run(choose, X, weights)


def compare_norms(
    X: Data,
    ps: Iterable[float],
    method: str = "kmeans",
    *,
    ks: Iterable[int] | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | bool | None = None,
    **options: Any,
) -> NormComparison:
    """Choose the clusters under each L_p norm, and measure how far the results agree.

    `options` go to `choose_k` for the method "kmeans", and to `hac` for "hac".
    """
    ps, ks = repeatable(ps), repeatable(ks)  # a frame may be tried twice
    asked = {name: options.pop(name, None) for name in ("scale", "skew", "outliers", "missing")}
    weights = options.pop("weights", None)
    options |= {"ks": ks, "seed": seed, "threads": threads, "progress": progress}

    def compare(given: Given) -> NormComparison:
        found = selection.compare_norms(given.rows, ps, method, weights=given.weights, **options)
        return replace(found, choices=tuple(_presented(each, given) for each in found.choices))

    return Route(EUCLIDEAN, threads, **asked).run(compare, X, weights)


def _presented(choice: Choice[Result], given: Given) -> Choice[Result]:
    once = cache(given.presented)  # `shown` is often `recommended` itself
    found: dict[str, Any] = {
        name: once(value) for name, value in vars(choice).items() if isinstance(value, Clustering)
    }
    return replace(choice, **found, notices=(*given.notices, *choice.notices))
