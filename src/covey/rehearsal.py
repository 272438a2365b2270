"""Compiling ahead: a rehearsal of every kind of work, on made-up rows.

A kernel is compiled for each norm, type of value and layout that it meets, and the size and shape
of the rows pick the kernel. So the way to compile them all is to do the work.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import product
from typing import Any, cast

import numpy as np

import covey
from covey.distances import Distance, Lp
from covey.errors import import_extra
from covey.linkages import LINKAGES, LinkageName
from covey.partition.streaming import Stream
from covey.points import Workers, cold_start
from covey.points.arrays import LARGEST_VALUE, Floats
from covey.progress import Progress
from covey.scipy import linkage as scipy_linkage

Job = tuple[str, Callable[[], object]]

# Rows, columns and clusters, on each side of the sizes at which other algorithms take over.
_KMEANS_SHAPES = ((200, 3, 4), (2500, 3, 8), (40_000, 4, 5), (600, 20, 6), (2500, 100, 60))
_MANY_WIDE_CLUSTERS = (2500, 300, 250)
_TREE_SHAPES = ((60, 3), (3000, 3), (2200, 20), (2200, 100))


def rehearse(norms: Sequence[float], progress: Progress | None = None) -> None:
    """Compile whatever these values of p need, and with p=2 the other distances too."""
    cold_start.end()
    jobs = [job for p in norms for job in _jobs(Lp(p))]
    for done, (name, job) in enumerate(jobs):
        if progress:
            progress(name, done, len(jobs))
        job()


def _jobs(norm: Lp) -> Iterator[Job]:
    wide = (_MANY_WIDE_CLUSTERS,) if norm.p == 2 else ()
    for (count, width, k), dtype in product(_KMEANS_SHAPES + wide, (np.float64, np.float32)):
        yield f"k-means, {norm}", partial(_kmeans, count, width, k, dtype, norm)
    for count, width in _TREE_SHAPES:
        yield f"Hierarchies, {norm}", partial(_trees, count, width, norm.keywords)
        yield f"Hierarchies, {norm}", partial(_tied_trees, count, width, norm.p)
    yield f"Choosing, {norm}", partial(_choices, norm.p)
    if norm.p == 2:
        yield "Other distances", _other_distances
        yield "Given distances", _given_distances
        if find_spec("scipy"):
            yield "Sparse rows", _sparse_rows


def _rows(count: int, width: int, dtype: Any = np.float64) -> Floats:
    """Groups that lie mostly along a few axes, as real rows do."""
    random, axes = np.random.default_rng(0), min(width, 8)
    groups = 4 * random.normal(size=(12, axes))[random.integers(12, size=count)]
    rows = (groups + random.normal(size=groups.shape)) @ random.normal(size=(axes, width))
    return np.asarray(rows + random.normal(size=rows.shape) / 10, dtype)


def _kmeans(count: int, width: int, k: int, dtype: Any, norm: Lp) -> None:
    rows = _rows(count, width, dtype)
    fit = covey.kmeans(rows, k, p=norm.p)
    covey.kmeans(rows, init=rows[:k], iterations=3, p=norm.p, weights=np.arange(count))
    if norm.p == 1:
        covey.kmeans(rows, init=rows[:k], iterations=3, p=1, center="median")
    for some in (rows[:5], rows):
        fit.rule.assign(some)
        fit.distances(some)
    stream, workers = Stream(k, norm, seed=0), Workers()
    stream.add(stream.checked(rows, None, workers), workers)
    stream.start(workers)
    far = rows[:200].copy()
    far[0] = min(float(np.finfo(dtype).max), LARGEST_VALUE)
    covey.kmeans(far, 3, p=norm.p).distances(far)


def _trees(count: int, width: int, distance: dict[str, Any], rows: Any = None) -> None:
    rows = _rows(count, width) if rows is None else rows
    measure = Distance.of(**distance)
    for name, linkage in LINKAGES.items():
        if linkage.euclidean and measure != Lp() and not measure.given:
            continue
        named = cast(LinkageName, name)
        tree = covey.hac(rows, named, **distance)
        tree.cut(3, min_size=3).predict(rows[:100])
        tree.cut(threshold=float(tree.heights[-3]))
        tree.error_curve()
        tree.leaf_order.max()
        if count < 100:
            covey.hac(rows, named, **distance, weights=np.arange(count))
            if linkage.connects and not (linkage.euclidean and measure.given):
                covey.hac(rows, named, **distance, connectivity=np.eye(count, k=1))


def _tied_trees(count: int, width: int, p: float) -> None:
    """Rows on a grid have more equally near neighbours than their lists hold."""
    grid = np.random.default_rng(0).integers(2 if width > 3 else 16, size=(count, min(width, 12)))
    for linkage in ("single", "robust"):
        covey.hac(np.tile(grid, width // grid.shape[1] + (width > 12)), linkage, p=p)


def _choices(p: float) -> None:
    rows = _rows(400, 3)
    fit = covey.choose_k(rows, p=p).recommended
    covey.choose_level(covey.hac(rows, "robust", p=p))
    covey.stability(rows, fit)
    covey.row_scores(rows, fit)
    for score in (covey.silhouette, covey.calinski_harabasz, covey.davies_bouldin):
        score(rows, fit.labels, p=p)
    if p == 2:
        covey.cluster(rows)
        covey.cluster(_rows(3000, 20))


def _other_distances() -> None:
    for count, width in _TREE_SHAPES:
        _trees(count, width, {"metric": "cosine"})
    for metric in ("hamming", "jaccard"):
        _trees(60, 30, {"metric": metric}, _rows(60, 30) > 0)
    _trees(60, 2, {"metric": "haversine"}, _rows(60, 2))


def _given_distances() -> None:
    square = covey.textbook.distance_matrix(rows := _rows(60, 3), rows)
    _trees(60, 60, {"metric": "precomputed"}, square)
    for name in ("single", "average", "centroid"):
        scipy_linkage(square[np.triu_indices(60, 1)], name, optimal_ordering=True)
    scipy_linkage(np.arange(1000 * 999 / 2))


def _sparse_rows() -> None:
    rows = import_extra("scipy.sparse", "sparse").csr_array(np.maximum(_rows(60, 30), 0))
    for metric in ("lp", "cosine"):
        covey.kmeans(rows, 4, metric=metric).distances(rows)
        covey.hac(rows, "average", metric=metric).cut(3).predict(rows)
