"""Merging in rounds, with no matrix.

A round indexes the clusters' centroids, finds on all threads the nearest few of each cluster that
knows none, and merges every pair of mutual nearest neighbours that those lists can vouch for.
"""

import math

import numpy as np

from covey.hierarchy.cluster_index import Centroids, ClusterIndex
from covey.hierarchy.merging import Merging
from covey.kernels.hierarchy.graph import NeighborGraph
from covey.kernels.hierarchy.members import Members
from covey.points.arrays import Integers
from covey.rows.square import require_matrix

# Costs are in rough nanoseconds, from counts that do not depend on the threads.
_MATRIX_CELL = 3.0
# The matrices that are worth their memory: 0.5 GB where centroids tell all, and else 2 GB. Only
# the second kind may be larger, where rounds would be slower by the factor `_PATIENCE`.
_MATRIX_OF_CENTROIDS, _MATRIX_OF_ROWS, _PATIENCE = 8_000, 16_000, 40
_FEW = 300
_PROBE = 32
# Up to so many columns: the neighbours that a search lists, those that a union may keep, and those
# of the first round where centroids only bound the linkage. Single rows are the cheapest to search.
_LISTS = {4: (4, 6, 12), 16: (6, 8, 12), math.inf: (8, 16, 24)}


class Rounds:
    def __init__(self, merging: Merging, members: Members) -> None:
        self.merging, self.members = merging, members
        count, width = members.rows.shape
        self.most, room, far = next(lists for most, lists in _LISTS.items() if width <= most)
        if width > 16 and count > 2 * _MATRIX_OF_ROWS:  # nothing else keeps the matrix as small
            far *= 4
        self.first_most = self.most if members.by_centroids else far
        room = max(room, self.first_most)
        self.graph = NeighborGraph(
            members=members,
            parents=np.arange(count, dtype=np.int32),
            counts=np.zeros(count, np.int32),
            lists=np.empty((count, room), np.int32),
            lengths=np.empty((count, room)),
            stamps=np.empty((count, room), np.int32),
            versions=np.zeros(count, np.int32),
            floors=np.zeros(count),
            bounds=np.full((count, 2), np.inf),
            gathered=np.empty(2 * room + 1, np.int32),
        )
        self.slots: Integers = np.arange(count, dtype=np.int32)
        self.pair_cost = (4 + width / 5) * (1 if members.metric.p in (1, 2, np.inf) else 8)

    def run(self) -> Integers:
        """Merge until a matrix would be the cheaper way on. Returns each row's slot."""
        merging = self.merging
        centroids = Centroids(self.graph, merging.clusters, merging.workers)
        if once := self.members.metric.p < 1:  # centroids then bound nothing
            require_matrix(merging.total // self.first_most)
        quota, most = merging.total, self.first_most
        while True:
            index = centroids.indexed(merging.clusters, self.slots)
            if (cost := self._search(index, index.waiting(quota), most)) is None:
                break
            merges = self._merge()
            if once or self._matrix_pays(cost / (merges + 1)):
                break
            # Where few merge, most lists would be spent again before they were of use.
            quota, most = max(16 * merges, 256) if merges else 2 * quota, self.most
        owners: Integers = self.graph.parents
        while not np.array_equal(higher := owners[owners], owners):
            owners = higher
        return owners

    def _search(self, clusters: ClusterIndex, places: Integers, most: int) -> float | None:
        """Search from these places and return the cost; or None if a sample shows it too high."""
        pairs, left, index = 0, self.merging.left, clusters.index
        if not self.members.by_centroids and left < self.merging.total and len(places) > 8 * _PROBE:
            sample = np.arange(_PROBE) * (len(places) // _PROBE)
            pairs = clusters.search(places[sample], most)
            if self._matrix_pays(pairs * self.pair_cost / _PROBE):
                return None
            places = np.delete(places, sample)
        pairs += clusters.search(places, most)
        indexing = left * (100 + 5 * int(index.tree.points.shape[1]))
        return float(pairs * self.pair_cost + len(places) * index.search_cost / 20 + indexing)

    def _merge(self) -> int:
        """Merge what the lists allow, in sweeps while those find much. Returns the merges."""
        merging, before = self.merging, self.merging.left
        while True:
            merges = merging.sweep(self.graph, self.slots, np.inf, 100 * self.pair_cost)
            self.slots = self.slots[merging.clusters.gone[self.slots] == 0]
            if 100 * merges <= merging.left:
                return before - merging.left

    def _matrix_pays(self, merge_cost: float) -> bool:
        """Whether a merge in rounds costs more than it saves: one row and column of the matrix."""
        left, by_centroids = self.merging.left, self.members.by_centroids
        saving = left * (2 * _MATRIX_CELL + (self.pair_cost if by_centroids else 0))
        if left > (_MATRIX_OF_CENTROIDS if by_centroids else _MATRIX_OF_ROWS):
            return not by_centroids and merge_cost > _PATIENCE * saving
        return left <= _FEW or merge_cost > saving
