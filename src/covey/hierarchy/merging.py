"""An agglomeration under way: the clusters that are left, and the merges so far."""

import numpy as np

from covey.hierarchy.edges import Edges, empty_edges
from covey.kernels.hierarchy.chain import FREE, Chain, follow_chains
from covey.kernels.hierarchy.clusters import Clusters
from covey.kernels.hierarchy.condensed import Condensed
from covey.kernels.hierarchy.graph import NeighborGraph
from covey.kernels.hierarchy.matrix import Matrix
from covey.kernels.hierarchy.rough import Rough
from covey.points import Workers
from covey.points.arrays import Floats, Integers
from covey.points.workers import split
from covey.rows.square import padded


def matrix_of(values: Floats, squared: bool, homes: Integers) -> Matrix:
    """With an empty log."""
    count = len(values)
    log = np.empty((count, 2), np.int32), np.empty((count, 4)), np.zeros(count + 1, np.int64)
    return Matrix(values, squared, homes, *log)


class Merging:
    def __init__(self, update: int, sizes: Floats, firsts: Integers, workers: Workers) -> None:
        self.workers = workers
        self.total = self.left = len(sizes)
        self._edges = empty_edges(self.total - 1)
        self._lay_out(update, sizes, firsts, 0.0)

    def reslot(self, slots: Integers) -> None:
        """Keep these slots alone, in this order. None may be gone."""
        update, sizes, firsts, heights, _ = self.clusters
        self._lay_out(update, sizes[slots], firsts[slots], heights[slots])

    def _lay_out(
        self, update: int, sizes: Floats, firsts: Integers, heights: Floats | float
    ) -> None:
        count, room = len(sizes), padded(len(sizes))
        new = Clusters(
            update, np.empty(room), np.zeros(room, np.int64), np.zeros(room), np.zeros(room)
        )
        new.sizes[:count], new.firsts[:count], new.heights[:count] = sizes, firsts, heights
        new.sizes[count:], new.gone[count:] = 1, np.inf
        self.clusters = new
        self._chain = Chain(np.empty(room, np.int64), np.empty(room), np.zeros(room, np.int8))

    def sweep(
        self,
        space: Matrix | NeighborGraph | Rough | Condensed,
        starts: Integers,
        largest: float,
        cost: float,
    ) -> int:
        """Follow chains from `starts` of up to `largest` rows, each costing about `cost`.

        Returns the merges made.
        """
        before = self.left
        self._chain.states[starts] = FREE
        for start, stop in split(len(starts), int(len(starts) * cost / 1e8)):
            room, some = self._edges.part(slice(self.total - self.left, None)), starts[start:stop]
            self.left -= follow_chains(space, self.clusters, self._chain, some, largest, *room)
            self.workers.report("Merging", self.total - self.left, self.total - 1)
        return before - self.left

    def finish(self, values: Floats, squared: bool) -> None:
        """Merge all that is left, given a symmetric matrix of the lengths between the slots."""
        done = self.total - self.left
        self.clusters.heights[:] **= 2 if squared else 1
        self.follow(matrix_of(values, squared, np.arange(self.left, dtype=np.int32)))
        if squared:
            np.sqrt(self._edges.lengths[done:], out=self._edges.lengths[done:])

    def follow(self, space: Matrix | Condensed) -> None:
        """Follow chains until one cluster is left.

        Sweep s starts only from clusters of up to 2^s rows, so that where lengths tie, clusters
        still grow evenly.
        """
        slots, largest = np.arange(self.left), 1.0
        while self.left > 1:
            self.sweep(space, slots, largest, 10 * len(slots))
            largest *= 2

    def edges(self) -> Edges:
        """The merges in order, each as an edge between its two clusters' lowest rows."""
        return self._edges.by_length()
