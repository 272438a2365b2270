"""Rows in an index, and the searches that spanning trees and new rows need."""

from dataclasses import dataclass

import numpy as np

from covey.hierarchy.index import Index
from covey.hierarchy.kdtree import reordered, tree_order
from covey.hierarchy.sketches import Sketches
from covey.kernels.distance.metric import STEEP
from covey.kernels.hierarchy.bounds import TABLE_ROWS, Queries, Targets, new_bounds
from covey.kernels.hierarchy.edges import NO_EDGE
from covey.kernels.hierarchy.judges import RowJudge
from covey.kernels.hierarchy.lists import Lists
from covey.kernels.hierarchy.outside import search_outside
from covey.kernels.hierarchy.walk import FLOAT32_ROWS, NoDetail, workspace
from covey.points import Workers
from covey.points.arrays import Floats, Integers, frozen
from covey.points.pairs import to_partners
from covey.points.shard import first_equal_rows

NO_CORES = np.empty(0)


@dataclass(frozen=True)
class RowIndex:
    """It knows rows by their places in its tree."""

    index: Index
    rows: Floats  # float64, in that order
    sketches: Sketches | None = None

    @classmethod
    def of(cls, rows: Floats, p: float, workers: Workers, also: Floats | None = None) -> "RowIndex":
        """`also` holds any other rows that will be searched from."""
        if room := Sketches.room_for(rows, p, also):
            sketches = room.of(rows, workers)
            index = Index.of_sketches(sketches, np.arange(len(rows), dtype=np.int32), workers)
            return cls(index, reordered(rows, index.tree.numbers, workers), sketches)
        index = Index.of(rows, p, workers, also)
        return cls(index, index.tree.points)

    @property
    def numbers(self) -> Integers:
        """The row at each place."""
        return np.asarray(self.index.tree.numbers)

    def lists(self, most: int, exact: int = 0) -> Lists:
        """`most` near rows for each row, of which the first `exact` are sure to be the nearest."""
        index, count = self.index, len(self.rows)
        lists = Lists(
            np.empty((count, most), np.int32), np.empty((count, most)), np.empty(count), most
        )
        marks, p = np.empty(0, index.tree.staged.dtype), index.screen.metric.p
        judge = RowJudge(p, self.rows, self.numbers, marks, index.ranges_of(marks))
        index.screen_lists(judge, np.arange(count, dtype=np.int32), lists, "Nearest neighbours")
        if exact:
            unsure = index.gauges(lists.lengths[:, exact - 1]) >= lists.floors
            index.settle_lists(judge, np.flatnonzero(unsure), lists)
        return lists

    def targets(self, components: Integers, cores: Floats) -> Targets:
        """`cores` has the core distances, or is empty."""
        index, p = self.index, self.index.screen.metric.p
        clipped = index.lengths(np.array(index.screen.limit ** min(p, 1)))
        framed = np.minimum(cores, clipped) * index.screen.scale
        reduced = (framed ** (p if p <= STEEP else 1)).astype(index.tree.staged.dtype)
        exact = not index.screen.blur and p in (1, 2, np.inf)
        return Targets(
            rows=self.rows,
            numbers=self.numbers,
            number_ranges=index.ranges_of(self.numbers if exact else self.numbers[:0]),
            components=components,
            component_ranges=None,
            cores=cores,
            reduced_cores=reduced,
            core_ranges=index.ranges_of(reduced),
        )

    def search(self, targets: Targets, queries: Queries, picks: Integers, edges: Integers) -> None:
        """Look from queries[picks] for edges, to rows of other components, that beat `edges`."""
        index = self.index
        targets = targets._replace(component_ranges=index.ranges_of(targets.components))

        def search(start: int, stop: int) -> None:
            bounds = new_bounds(index.leaf, self.rows.shape[1])
            space, some = workspace(index.tree, TABLE_ROWS), picks[start:stop]
            search_outside(index.screen, index.tree, targets, queries, some, edges, bounds, space)

        index.workers.run(search, index.spans(len(picks)), "Joining groups")

    def nearest(self, new: Floats) -> Integers:
        """For each new row, the lowest of the nearest rows."""
        count, workers = len(new), self.index.workers
        # Each new row is a component of its own, and the tree's rows belong to none of them.
        own, partners = np.arange(count, dtype=np.int32), np.empty(count, np.int32)
        drawn = self.sketches and self.sketches.of(new, workers)
        points, detail = (frozen(drawn.points), drawn.detail(own)) if drawn else (new, NoDetail())
        queries = Queries(new, points, detail, np.zeros_like(own), own, np.zeros(count), partners)
        targets = self.targets(np.full(len(self.rows), -1, np.int32), NO_CORES)
        picks = tree_order(points, self.index.leaf, workers)[0]
        self.search(targets, queries, picks, np.full(count, NO_EDGE))
        return self.numbers[partners]


def nearest_rows(rows: Floats, new: Floats, p: float, workers: Workers) -> tuple[Integers, Floats]:
    """For each new row, the lowest of the nearest `rows`, and the distance to it."""
    distinct = np.flatnonzero(first_equal_rows(rows) == np.arange(len(rows)))
    index = RowIndex.of(frozen(rows.take(distinct, axis=0)), p, workers, new)
    nearest = np.empty(len(new), np.int32)
    for start in range(0, len(new), FLOAT32_ROWS):
        batch = slice(start, start + FLOAT32_ROWS)
        nearest[batch] = distinct[index.nearest(frozen(new[batch]))]
    return nearest, to_partners(p, frozen(new), rows, nearest, workers)
