"""The squared errors of a tree's nodes: from coordinates, or from distances alone."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from covey.distances import Distance
from covey.errors import TooLarge
from covey.hierarchy.dendrogram import Dendrogram
from covey.kernels.distance.metric import metric_for
from covey.kernels.hierarchy.merges import subtree_sums
from covey.kernels.hierarchy.node_errors import add_squares, node_means, range_errors
from covey.points import Workers
from covey.points.arrays import Floats, Integers, frozen
from covey.points.pairs import to_partners
from covey.rows import Rows

# Values visited: about a minute's worth, and about a quarter of a second's.
_MOST_WORK = 2e11
QUICK_WORK = 1e9
_ROWS_AT_ONCE = 2**18


def _even_spans(costs: Floats, workers: Workers) -> list[tuple[int, int]]:
    """Spans of items with very different costs."""
    running = np.cumsum(costs)
    total = int(running[-1]) if len(costs) else 0
    cuts = np.searchsorted(running, [start for start, _ in workers.spans(total, 4)[1:]])
    borders = np.unique([0, *cuts, len(costs)]).tolist()
    return list(pairwise(borders))


@dataclass(frozen=True, eq=False)
class RowErrors:
    """The errors of rows about their clusters' means."""

    tree: Dendrogram
    rows: Floats
    p: float
    workers: Workers

    @cached_property
    def _means(self) -> tuple[Integers, Floats, Floats]:
        merges, width = len(self.tree.children), self.rows.shape[1]
        out = np.empty(merges, np.int64), np.empty((merges, width)), np.empty(merges)
        node_means(self.rows, self.tree.children, self.tree.masses, *out)
        return out

    @cached_property
    def _ordered(self) -> Floats:
        return frozen(self.rows.take(self.tree.order, axis=0))

    @cached_property
    def _weights(self) -> Floats:
        return self.tree.masses[self.tree.order]

    def means(self, nodes: Integers) -> Floats:
        anchors, offsets, _ = self._means
        merged = nodes >= self.tree.count
        merges, rows = nodes[merged] - self.tree.count, nodes.copy()
        rows[merged] = anchors[merges]
        means = self.rows.take(rows, axis=0)
        means[merged] += offsets[merges]
        return means

    def centers(self, nodes: Integers) -> Floats:
        return self.means(nodes)

    def errors(self, nodes: Integers) -> Floats:
        starts, sizes = self.tree.starts[nodes], self.tree.sizes[nodes]
        errors, means = np.empty(len(nodes)), frozen(self.means(nodes))
        inputs = metric_for(self.p), self._ordered, self._weights

        def measure(start: int, stop: int) -> None:
            some = slice(start, stop)
            range_errors(*inputs, starts[some], sizes[some], means[some], errors[some])

        self.workers.run(measure, _even_spans(sizes * (self.rows.shape[1] + 8.0), self.workers))
        return errors

    @property
    def work(self) -> float:
        """What `rises` would take. Off p = 2 a merge visits all its rows, and chains are long."""
        visits = 0 if self.p == 2 else int(self.tree.children[:, 2].sum(dtype=np.int64))
        return float(visits * (self.rows.shape[1] + (8 if self.p in (1, np.inf) else 100)))

    def rises(self) -> Floats:
        """How much each merge adds to the error."""
        return self._means[2] if self.p == 2 else self._visited_rises()

    def _visited_rises(self) -> Floats:
        if self.work > _MOST_WORK:
            raise TooLarge(
                f"under this distance the error after each of {len(self.rows) - 1:,} merges "
                "would take minutes to hours; use error_curve(), or the squared_error of a cut"
            )
        count = self.tree.count
        return _rises(self.tree, self.errors(np.arange(count, 2 * count - 1)))


@dataclass(frozen=True, eq=False)
class SphereErrors(RowErrors):
    """The errors of unit rows about centres of unit length, which is how k-means counts them."""

    distance: Distance

    def centers(self, nodes: Integers) -> Floats:
        return self.distance.restore(self.distance.project(self.means(nodes)))

    def errors(self, nodes: Integers) -> Floats:
        return self.distance.errors_about_centers(super().errors(nodes), self.tree.masses[nodes])

    def rises(self) -> Floats:
        about_means, masses = super().rises().copy(), self.tree.masses[self.tree.count :]
        subtree_sums(self.tree.children, about_means)
        return _rises(self.tree, self.distance.errors_about_centers(about_means, masses))


class ArcErrors(SphereErrors):
    """Errors along the sphere's surface, which no sum of rows tells: each row is visited."""

    def errors(self, nodes: Integers) -> Floats:
        starts, sizes = self.tree.starts[nodes], self.tree.sizes[nodes]
        centers, errors = self.distance.project(self.means(nodes)), np.zeros(len(nodes))
        batches = np.flatnonzero(np.diff(np.cumsum(sizes) // _ROWS_AT_ONCE)) + 1
        for some in np.split(np.arange(len(nodes)), batches):
            places, owners = _ranges(starts[some], sizes[some])
            rows = frozen(self._ordered.take(places, axis=0))
            lengths = to_partners(self.p, rows, centers[some], owners, self.workers)
            terms = self.distance.error_terms(lengths) * self._weights[places]
            errors[some] = np.bincount(owners, terms)
        return np.where(super().errors(nodes) > 0, errors, 0)  # equal rows are their own centre

    @property
    def work(self) -> float:
        return 200.0 * int(self.tree.children[:, 2].sum(dtype=np.int64))

    def rises(self) -> Floats:
        return self._visited_rises()


def node_errors_of(tree: Dendrogram, rows: Rows, workers: Workers) -> "RowErrors | PairErrors":
    if rows.coordinates is None:
        return PairErrors(tree, rows, workers)
    if rows.distance.spherical:
        kind = SphereErrors if rows.distance.summable else ArcErrors
        return kind(tree, rows.values, rows.distance.p, workers, rows.distance)
    return RowErrors(tree, rows.values, rows.distance.p, workers)


def _ranges(starts: Integers, sizes: Integers) -> tuple[Integers, Integers]:
    """Every place in some ranges, and which range each is in."""
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return np.arange(len(owners)) + (starts - np.cumsum(sizes) + sizes)[owners], owners


def _rises(tree: Dendrogram, merged: Floats) -> Floats:
    errors = np.concatenate([np.zeros(tree.count), merged])
    with np.errstate(invalid="ignore"):
        rises = merged - errors[tree.children[:, 0]] - errors[tree.children[:, 1]]
    return np.where(np.isinf(merged), np.inf, rises)


@dataclass(frozen=True, eq=False)
class PairErrors:
    """A cluster's error as the sum of its pairs' squared distances over its size.

    For Euclidean distances that equals the error about the mean.
    """

    tree: Dendrogram
    rows: Rows
    workers: Workers
    work = 0

    @cached_property
    def _errors(self) -> Floats:
        tree, rows = self.tree, self.rows
        masses, sums = tree.masses[tree.count :], np.zeros(tree.count)
        unit = tree.masses[: tree.count].max()  # keeps a product of two weights in range
        weights = tree.masses[tree.order] / unit
        borders = np.argsort(tree.starts[tree.children[:, 1]])
        for first, block in rows.lower_triangle(self.workers, "Errors", tree.order):
            add_squares(block, first, weights, borders, sums)
        subtree_sums(tree.children, sums)
        errors = rows.distance.errors_about_centers(sums[:-1] * (unit / masses) * unit, masses)
        return np.append(np.zeros(tree.count), errors)

    def centers(self, nodes: Integers) -> Floats | None:
        if self.rows.distance.given:
            return None
        places, owners = _ranges(self.tree.starts[nodes], self.tree.sizes[nodes])
        picks, weights = self.tree.order[places], self.tree.weights
        return self.rows.take(picks).centers(owners, None if weights is None else weights[picks])

    def errors(self, nodes: Integers) -> Floats:
        return self._errors[nodes]

    def rises(self) -> Floats:
        return _rises(self.tree, self._errors[self.tree.count :])
