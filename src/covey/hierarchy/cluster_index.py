"""The clusters that are left, in an index of their centroids."""

from dataclasses import dataclass

import numpy as np

from covey.hierarchy.index import Index
from covey.hierarchy.sketches import Sketches
from covey.kernels.hierarchy.clusters import WARD, Clusters
from covey.kernels.hierarchy.graph import NeighborGraph, adopt_lists
from covey.kernels.hierarchy.judges import ClusterJudge
from covey.kernels.hierarchy.lists import Lists
from covey.kernels.hierarchy.members import centroids_of
from covey.points import Workers
from covey.points.arrays import Integers, frozen
from covey.points.workers import split

_EPSILON = float(np.finfo(np.float64).eps)
# With two sure neighbours, a cluster whose nearest merges away can often go on without a search.
_SURE = 2
# Ward's marks fit a float32 screen for sizes within this factor of 1. A larger cluster can pass for
# a smaller one, which only loosens its bounds; a lighter one needs float64.
_SIZE_RANGE = 2.0**32


@dataclass(frozen=True)
class ClusterIndex:
    """It knows clusters by their places in its tree."""

    index: Index
    judge: ClusterJudge
    graph: NeighborGraph

    def waiting(self, most: int) -> Integers:
        """The places of up to `most` clusters with empty lists: those that may merge lowest."""
        slots = self.judge.slots
        places = np.flatnonzero(self.graph.counts[slots] == 0)
        if len(places) > most:
            lowest = np.argsort(self.graph.floors[slots[places]], kind="stable")[:most]
            places = places[np.sort(lowest)]
        return places

    def search(self, places: Integers, most: int) -> int:
        """Give each a list of up to `most` of its nearest. Returns the pairs of rows measured."""
        index, graph, slots = self.index, self.graph, self.judge.slots[places]
        most = min(most, len(self.judge.slots) - 1)
        lists, sure = Lists(graph.lists, graph.lengths, graph.floors, most), min(_SURE, most)
        work = index.screen_lists(self.judge, places, lists)
        floors = index.lengths(lists.floors[slots])
        unsure = np.flatnonzero(lists.lengths[slots, sure - 1] > floors)
        work += index.settle_lists(self.judge, places[unsure], lists._replace(most=sure))
        floors[unsure] = lists.lengths[slots[unsure], sure - 1]
        lists.lengths[slots[unsure], sure:] = np.inf
        adopt_lists(graph, slots, floors, most)
        return work


class Centroids:
    """Indexes the centroids afresh for each round. A sketch is kept until its cluster grows."""

    def __init__(self, graph: NeighborGraph, clusters: Clusters, workers: Workers) -> None:
        self.graph, self.members, self.workers = graph, graph.members, workers
        count, self.width = self.members.rows.shape
        self._precise = clusters.update == WARD and clusters.sizes.min() < 1 / _SIZE_RANGE
        rows, p = self.members.rows, self.members.metric.p
        self._sketches = None if self._precise else Sketches.room_for(rows, p)
        self._drawn = np.full(count, -1, np.int32)  # each slot's version when it was sketched
        self._largest, self._rounded = np.empty(count), 0.0

    def indexed(self, clusters: Clusters, slots: Integers) -> ClusterIndex:
        if self._sketches is None:
            index = self._index_of_centroids(slots)
        else:
            index = self._index_of_sketches(self._sketches, slots)
        slots = slots[index.tree.numbers]
        # Rounding moves two near centroids by no more than this, in all their columns together.
        slack = 2 * self.width * np.minimum(self._largest[slots] * _EPSILON, self._rounded)
        if clusters.update == WARD:
            marks = 1 / clusters.sizes[slots].clip(1e-300, _SIZE_RANGE)
        elif len(self.members.radii):
            framed = np.minimum(self.members.radii[slots], index.lengths(np.array(2.0**60)))
            marks = -np.square(framed * index.screen.scale)
        else:
            marks = np.empty(0)
        marks = marks.astype(index.tree.staged.dtype)
        judge = ClusterJudge(
            self.members, clusters, slots, slack, clusters.firsts, marks, index.ranges_of(marks)
        )
        return ClusterIndex(index, judge, self.graph)

    def _index_of_sketches(self, sketches: Sketches, slots: Integers) -> Index:
        changed = slots[self._drawn[slots] != self.graph.versions[slots]]
        self._drawn[changed] = self.graph.versions[changed]

        def draw(start: int, stop: int) -> float:
            some, centroids = changed[start:stop], np.empty((stop - start, self.width))
            rounded = centroids_of(self.members, some, centroids, self._largest)
            sketches.draw(centroids, some)
            return rounded

        spans = split(len(changed), len(changed) * self.width // 2**16)
        self._rounded = max([self._rounded, *self.workers.run(draw, spans)])
        return Index.of_sketches(sketches, slots, self.workers)

    def _index_of_centroids(self, slots: Integers) -> Index:
        centroids = np.empty((len(slots), self.width))

        def locate(start: int, stop: int) -> float:
            some = slice(start, stop)
            return centroids_of(self.members, slots[some], centroids[some], self._largest)

        self._rounded = max(
            self.workers.run(locate, self.workers.spans(len(slots), 10 * self.width))
        )
        return Index.of(
            frozen(centroids), self.members.metric.p, self.workers, precise=self._precise
        )
