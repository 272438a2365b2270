"""Hierarchical clustering from the caller's side: the checked request, and its tree."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from covey.clustering import Method, rising
from covey.distances import EUCLIDEAN
from covey.errors import CoveyError, TooLarge, one_of, whole_number
from covey.hierarchy.algorithms import merges_of, robust_merges_of
from covey.hierarchy.condensed import agglomerate_condensed
from covey.hierarchy.connected import agglomerate_along, graph_of
from covey.hierarchy.cut import Cut
from covey.hierarchy.dendrogram import Dendrogram, repeats_of
from covey.hierarchy.edges import Edges, linked
from covey.hierarchy.spanning import spanning_tree_of_shards
from covey.hierarchy.tree import Hierarchy
from covey.hierarchy.weighting import over_counted, own_weights, with_ordinary_weights
from covey.linkages import LINKAGES, Update
from covey.points import Workers, as_points
from covey.points.arrays import (
    Data,
    Floats,
    Labels,
    Names,
    as_numbers,
    column_names,
    is_dask,
    is_sparse,
)
from covey.points.memory import require_memory
from covey.rows import Rows, load_rows
from covey.rows.given import rows_in_condensed

MOST_ROWS = 500_000_000  # nodes are numbered in 32 bits
NEIGHBORS = 5
MOST_NEIGHBORS = 1000


@dataclass(frozen=True)
class TreeMethod(Method):
    """A hierarchy, and the way to cut it."""

    linkage: str = "single"
    min_size: int = 1
    noise: bool = False
    neighbors: int | None = None

    algorithm = "hac"

    def __post_init__(self) -> None:
        linkage = LINKAGES[one_of("linkage", self.linkage, tuple(LINKAGES))]
        whole_number("min_size", self.min_size)
        if not isinstance(self.noise, bool | np.bool_):
            raise CoveyError(f"noise must be True or False, not {self.noise!r}")
        if linkage.has_cores:
            neighbors = NEIGHBORS if self.neighbors is None else self.neighbors
            if whole_number("neighbors", neighbors) > MOST_NEIGHBORS:
                raise CoveyError(f"neighbors can be at most {MOST_NEIGHBORS:,}, not {neighbors:,}")
            object.__setattr__(self, "neighbors", int(neighbors))
        elif self.neighbors is not None:
            raise CoveyError(f"neighbors belongs to robust linkage, not to {self.name}")
        if linkage.euclidean and self.distance != EUCLIDEAN and not self.distance.given:
            raise CoveyError(
                f"{self.name.capitalize()} is defined for the Euclidean distance (p=2) only, not "
                f"{self.distance}; average or complete linkage takes any distance"
            )

    @property
    def name(self) -> str:
        return f"{self.linkage} linkage"

    @property
    def description(self) -> str:
        text = (
            "The hierarchy starts with each row alone and keeps merging the two clusters "
            f"{LINKAGES[self.linkage].description}. A cut makes every merge up to and at its "
            "threshold."
        )
        if self.neighbors:
            text += f" That radius holds {self.neighbors:,} rows, counting the row itself."
        if self.min_size > 1:
            fate = "were left out as noise" if self.noise else "then joined the nearest cluster"
            text += f" Rows in groups of under {self.min_size:,} {fate}."
        return text

    def tree(
        self,
        data: Data | Rows,
        workers: Workers | None = None,
        weights: ArrayLike | None = None,
        connectivity: Any = None,
    ) -> Hierarchy:
        workers, columns = workers or Workers.of(None), column_names(data)
        linkage = LINKAGES[self.linkage]
        plain = weights is None and connectivity is None and not self.neighbors
        if is_dask(data) and self.distance.has_centers:
            points: Any = as_points(data, self.distance, workers, dtype=np.float64)
            if linkage.update is Update.LEAST and plain and hasattr(points, "each_pair"):
                _require_room(points.count, 0)
                edges = spanning_tree_of_shards(points, self.distance.p)
                return self._unread(edges, points.count, points.lazy, columns, workers)
            _require_room(points.count, points.width)
            rows = replace(load_rows(points.lazy, self.distance, workers), columns=columns)
        elif self.distance.given and plain and isinstance(data, np.ndarray) and data.ndim == 1:
            require_memory(8 * len(data), f"a copy of {len(data):,} distances", "use a sample")
            flat = as_numbers(data, "the distances").astype(np.float64)
            edges = agglomerate_condensed(flat, linkage, workers)
            return self._unread(edges, len(edges.pairs) + 1, flat, None, workers)
        else:
            rows = self._own_rows(data, workers)

        weights, cores, notices = own_weights(weights, len(rows)), None, tuple[str, ...]()
        if connectivity is None:
            edges, cores = over_counted(rows, weights, workers, partial(self._solve, workers))
        else:
            pairs, notices = graph_of(connectivity, rows, linkage, weights, workers)
            along = partial(agglomerate_along, rows, pairs, linkage, workers)
            edges = with_ordinary_weights(along, weights, linkage)
        children, edges = linked(edges, len(rows))
        nodes = Dendrogram(children, weights)
        return Hierarchy(
            self, self.linkage, rows.columns, nodes, edges, rows, workers.quiet(), cores, notices
        )

    def _own_rows(self, data: Data | Rows, workers: Workers) -> Rows:
        """The tree reads its rows later, so they must not be the caller's to change."""
        if isinstance(data, Rows) or self.distance.given:
            return load_rows(data, self.distance, workers)
        if is_sparse(data):
            rows = load_rows(data, self.distance, workers)
            return replace(rows, values=rows.values.copy())
        table, columns = as_numbers(data, "the data"), column_names(data)
        if table.ndim == 1 and not getattr(data, "name", None):
            _refuse_condensed(table)
        width = math.prod(table.shape[1:])
        _require_room(len(np.atleast_1d(table)), width // 8 if self.distance.matching else width)
        rows = load_rows(data if columns else table, self.distance, workers)
        shared = np.may_share_memory(rows.values, table)
        return replace(rows, values=rows.values.copy()) if shared else rows

    def _solve(
        self, workers: Workers, rows: Rows, weights: Floats | None
    ) -> tuple[Edges, Floats | None]:
        """The edges in merge order, and any core distances."""
        if self.neighbors:
            counts = None if weights is None else repeats_of(weights)
            return robust_merges_of(rows, self.neighbors, workers, counts)
        linkage = LINKAGES[self.linkage]
        solve = partial(merges_of, rows, linkage, workers)
        return with_ordinary_weights(solve, weights, linkage), None

    def _unread(
        self, edges: Edges, count: int, data: Any, columns: Names, workers: Workers
    ) -> Hierarchy:
        """A tree whose `data` is made into rows only if a cut needs them."""
        children, edges = linked(edges, count)
        nodes = Dendrogram(children)
        return Hierarchy(self, self.linkage, columns, nodes, edges, data, workers.quiet())

    def sweep(
        self,
        data: Data | Rows,
        ks: Iterable[int],
        weights: ArrayLike | None = None,
        workers: Workers | None = None,
    ) -> list[Cut]:
        tree = self.tree(data, workers, weights)
        least, *others = rising(ks, tree.n)
        most = tree.most_groups(self.min_size)
        return [
            tree.cut(k, min_size=self.min_size, noise=self.noise)
            for k in (least, *others)
            if k <= max(most, least)
        ]

    def refit(
        self, sample: Rows, k: int, *, share: float, weights: Floats, seed: int, workers: Workers
    ) -> Labels:
        # A group keeps that share of its rows, to within three binomial deviations.
        kept = self.min_size * share
        min_size = max(int(kept - 3 * math.sqrt(kept * (1 - share))), min(self.min_size, 2))
        tree = self.tree(sample, workers, weights / weights.max())  # so that min_size counts rows
        if not (groups := tree.most_groups(min_size)):
            return np.zeros(tree.n, np.int32)
        return tree.cut(min(k, groups), min_size=min_size).labels


def _refuse_condensed(flat: Floats) -> None:
    """SciPy reads a flat vector as distances, and k-means reads it as one column."""
    count = rows_in_condensed(len(flat))
    if len(flat) and count * (count - 1) == 2 * len(flat) and not flat.min() < -1e-6 * flat.max():
        raise CoveyError(
            f"a flat list of {len(flat):,} numbers could be one column, or the distances between "
            f'{count:,} rows; pass X[:, None] for a column, or metric="precomputed" for distances'
        )


def _require_room(count: int, width: int) -> None:
    alternative = "cluster a sample and use cut.predict for the rest, or use k-means"
    if count > MOST_ROWS:
        raise TooLarge(
            f"a hierarchy takes at most {MOST_ROWS:,} rows, not {count:,}; {alternative}"
        )
    require_memory(count * (24 * width + 130), f"a hierarchy of {count:,} rows", alternative)
