"""A tree laid out in a line, so that any cluster is a range and any cut a few split points."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from covey.points.arrays import Integers

if TYPE_CHECKING:
    from covey.hierarchy import Hierarchy


@dataclass(frozen=True, eq=False)
class Branches:
    """Merge m joins the places starts[m] .. splits[m] to the places splits[m] .. stops[m]."""

    places: Integers
    """Each row's place in the line."""
    starts: Integers
    splits: Integers
    stops: Integers

    @classmethod
    def of(cls, tree: Hierarchy) -> Branches:
        n = tree.n
        left, right = tree.merges[:, 0] - 1, tree.merges[:, 1] - 1
        sizes = np.concatenate([np.ones(n, np.int64), tree.merge_sizes])
        # A node starts after the left siblings of all its ancestors. Doubling the jumps sums those
        # in log(depth) steps, where a walk down a chain of a million merges would take a million.
        starts, above = np.zeros(2 * n - 1, np.int32), np.full(2 * n - 1, 2 * n - 2, np.int32)
        starts[right] = sizes[left]
        above[left] = above[right] = np.arange(n, 2 * n - 1)
        while above.min() < 2 * n - 2:
            starts += starts.take(above)
            above = above.take(above)
        return cls(starts[:n], starts[n:], starts[right], starts[n:] + sizes[n:])

    def labels(self, k: int, rows: Integers | slice = slice(None)) -> Integers:
        """The clusters of some rows, with the last k - 1 merges undone."""
        return self._bounds(k).searchsorted(self.places[rows], side="right")

    def sizes(self, k: int) -> Integers:
        return np.diff(self._bounds(k), prepend=0, append=len(self.places))

    def _bounds(self, k: int) -> Integers:
        return np.sort(self.splits[len(self.places) - k :])
