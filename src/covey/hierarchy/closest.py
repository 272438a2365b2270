"""An agglomeration whose heights can fall, so that its merges must be made in order."""

import math

import numpy as np

from covey.hierarchy.edges import Edges
from covey.hierarchy.merging import Merging
from covey.kernels.hierarchy.adjacency import Adjacency
from covey.kernels.hierarchy.centroid_tree import CentroidTree
from covey.kernels.hierarchy.closest import MERGED, Queue, merge_closest
from covey.kernels.hierarchy.condensed import Condensed
from covey.points import Workers
from covey.points.arrays import Floats, Integers

_BATCH_WORK = 1e9


class MergingInOrder(Merging):
    def __init__(self, update: int, sizes: Floats, workers: Workers) -> None:
        count = len(sizes)
        super().__init__(update, sizes, np.arange(count), workers)
        numbers, nobody = np.arange(count, dtype=np.int32), 2 * count - 1
        self.queue = Queue(
            nodes=np.arange(count | 1, dtype=np.int32),
            lengths=np.full(count | 1, -1.0),  # so that each searches first
            slots=np.arange(2 * count, dtype=np.int32),
            numbers=numbers,
            partners=np.full(count, nobody, np.int32),
        )
        self.queue.nodes[count:], self.queue.lengths[count:] = nobody, np.inf
        self.queue.slots[count:] = MERGED

    def start_from(self, nearest: Integers, lengths: Floats) -> None:
        """Spare the rows their first searches."""
        order = np.argsort(lengths, kind="stable")
        self.queue.partners[:] = nearest
        self.queue.nodes[: self.total], self.queue.lengths[: self.total] = order, lengths[order]

    def merge_until(
        self, left: int, space: Adjacency | CentroidTree | Condensed, cost: float
    ) -> None:
        """Merge until so many clusters are left. One search costs about `cost`."""
        out = self._edges.part(slice(self.total - left))
        searches = int(_BATCH_WORK / cost) + 1
        while self.left > left:
            done = self.total - self.left
            done = merge_closest(space, self.clusters, self.queue, searches, done, *out)
            self.left = self.total - done
            self.workers.report("Merging", done, self.total - 1)

    def edges(self) -> Edges:
        return self._edges


def scale_for_squares(largest: float) -> float:
    """The power of two that takes the largest value to 2^470.

    Sums of squares then cannot overflow, and a gap of 1 beside a value of 1e290 cannot underflow.
    """
    return math.ldexp(1.0, min(470 - math.frexp(largest)[1], 1000))
