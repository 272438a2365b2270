"""Hierarchical clustering as a scikit-learn estimator."""

import warnings
from typing import Any, Self, get_args

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from sklearn import base
from sklearn.utils.validation import check_is_fitted, check_memory

import covey
from covey.distances import Distance, Given, MetricName
from covey.errors import CoveyError
from covey.hierarchy import Cut, Hierarchy, TreeMethod
from covey.linkages import LINKAGES
from covey.points import Workers
from covey.points.arrays import Data, Floats, Integers
from covey.points.sparse import SPARSE_DISTANCES
from covey.sklearn.checks import (
    at_least_zero,
    checked_rows,
    count_or_auto,
    named_distance,
    require_enough,
)
from covey.sklearn.metrics import SKLEARNS_OWN, ForeignMetric, Metric


class TreeEstimator(base.BaseEstimator):  # type: ignore[misc]
    """A hierarchy and one cut of it, whether of rows or of columns."""

    def __init__(
        self,
        n_clusters: int | str | None = 2,
        *,
        metric: Metric = "euclidean",
        memory: Any = None,
        connectivity: Any = None,
        compute_full_tree: bool | str = "auto",
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
        p: float = 2,
        threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances
        self.p = p
        self.threads = threads

    def _cluster(self, rows: Any) -> Cut:
        """Set the attributes that describe the tree and its cut."""
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise CoveyError("Exactly one of n_clusters and distance_threshold must be None")
        if self.n_clusters is None:
            k, below = None, at_least_zero("distance_threshold", self.distance_threshold)
        else:
            k, below = count_or_auto("n_clusters", self.n_clusters), None
        require_enough(rows.shape[0], k)
        method = TreeMethod(self._distance(), self.linkage)
        foreign = None if self._native else self.metric
        grow = check_memory(self.memory).cache(_grow, ignore=["threads"])
        graph = self.connectivity(rows) if callable(self.connectivity) else self.connectivity
        tree = grow(rows, method, foreign, graph, self.threads)

        self.choice_ = None
        if below is not None:
            cut = _cut_below(tree, below)
        elif k is not None:
            cut = tree.cut(k=k)
        else:
            self.choice_ = covey.choose_level(tree, threads=self.threads)
            cut = self.choice_.recommended
        self.labels_, self.n_clusters_ = cut.labels.astype(np.intp), cut.k
        self.linkage_matrix_ = tree.to_scipy()
        self.children_ = self.linkage_matrix_[:, :2].astype(np.intp)
        self.distances_ = self.linkage_matrix_[:, 2].copy()
        self.n_leaves_, self.n_connected_components_ = tree.n, _components(graph)
        return cut

    @property
    def _native(self) -> bool:
        """Whether covey has this metric, with scikit-learn's meaning."""
        return self.metric in get_args(MetricName) and self.metric not in SKLEARNS_OWN

    def _distance(self) -> Distance:
        if self._native:
            return named_distance(str(self.metric), self.p)
        if self.p != 2:
            raise CoveyError(f"p={self.p!r} has no meaning with metric={self.metric!r}; drop one")
        if self.linkage in LINKAGES and LINKAGES[self.linkage].euclidean:
            raise CoveyError(
                f"{self.linkage.capitalize()} linkage is defined for the Euclidean distance only, "
                f"not metric={self.metric!r}; average or complete linkage takes any distance"
            )
        return Given()


class AgglomerativeClustering(base.ClusterMixin, TreeEstimator):  # type: ignore[misc]
    """A hierarchy and one cut of it, in place of `sklearn.cluster.AgglomerativeClustering`.

    Args:
        n_clusters: A number; "auto" for the level that `covey.choose_level` recommends; or None,
            with `distance_threshold`.
        metric: "euclidean" or "minkowski", which both follow `p`; "precomputed"; any other name
            that SciPy or scikit-learn knows; or a function of all the rows, or of two.
        memory: A folder or a `joblib.Memory` that keeps the tree, for other cuts of it.
        connectivity: Which rows are neighbours, as a square matrix or a function of the rows that
            gives one. Only clusters that hold neighbours merge.
        compute_full_tree, compute_distances: Any value is met: the whole tree is always kept.
        linkage: "ward", "complete", "average", "single", or another that `covey.hac` takes.
        distance_threshold: Clusters at this distance or more are not merged.
        p: Which L_p distance: any number from 0.03, or `inf`.
        threads: By default, as many as are allowed.

    Attributes:
        labels_, n_clusters_, n_leaves_, n_connected_components_, children_, distances_: As in
            scikit-learn.
        linkage_matrix_: The tree for `scipy.cluster.hierarchy`.
        choice_: With "auto", the `covey.Choice` with its table and reason; otherwise None.
    """

    def fit(self, X: Data, y: object = None) -> Self:
        rows = self._rows(X, reset=True)
        self._rule = self._cluster(rows).rule
        self._foreign = None if self._native else ForeignMetric(self.metric, rows.copy())
        return self

    def predict(self, X: Data) -> Integers:
        """The cluster that the linkage would merge each new row with first."""
        check_is_fitted(self)
        rows = self._rows(X)
        if self._foreign is not None:
            rows = self._foreign.to_fitted(rows)
        return np.asarray(self._rule.place(rows, self.threads), np.intp)

    def _rows(self, X: Data, *, reset: bool = False) -> Any:
        finite = "allow-nan" if self.metric == "nan_euclidean" else not self._native
        return checked_rows(
            self, X, reset=reset, sparse=self._takes_sparse, ensure_all_finite=finite
        )

    @property
    def _takes_sparse(self) -> bool:
        try:
            return self._distance() in SPARSE_DISTANCES
        except CoveyError:  # `fit` reports it
            return False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._takes_sparse
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags


def _grow(
    rows: Floats, method: TreeMethod, foreign: Metric | None, graph: Any, threads: int | None
) -> Hierarchy:
    data = rows if foreign is None else ForeignMetric(foreign, rows).pairwise()
    return method.tree(data, Workers.of(threads), connectivity=graph)


def _components(graph: Any) -> int:
    if graph is None:
        return 1
    count: int = connected_components(csr_array(graph) != 0, directed=False)[0]
    if count > 1:
        warnings.warn(
            f"the number of connected components of the connectivity matrix is {count} > 1, so "
            "they were joined at their closest rows",
            stacklevel=4,
        )
    return count


def _cut_below(tree: Hierarchy, threshold: float) -> Cut:
    """Without the merges at the threshold, which covey's own cuts include."""
    if (tree.heights < tree.ceilings * (1 - 1e-9)).any():  # they fall, so scikit-learn counts them
        return tree.cut(k=int(np.count_nonzero(tree.heights >= threshold)) + 1)
    levels = tree.levels
    level = int(np.searchsorted(levels.entries, threshold, side="right")) - 1
    # A level spans the heights that rounding cannot tell from its own, on both sides.
    if threshold > 2 * levels.thresholds[level] - levels.entries[level]:
        return tree.cut(k=int(levels.ks[level]))
    return tree.cut(k=int(levels.ks[level - 1]) if level else tree.n)
