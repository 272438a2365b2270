"""How well some clusters keep each row with its neighbours (Newman 2006)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from covey.hierarchy.neighbors import nearest_neighbors
from covey.points import Workers
from covey.points.arrays import Floats, Integers, frozen
from covey.points.shard import first_equal_rows
from covey.scores.dispersion import totals
from covey.scores.sample import Sample

_NEIGHBORS = 12


@dataclass(frozen=True, eq=False)
class Neighborhoods:
    """Of a sample's distinct rows, as they are: the blur of steps would hide what kinds share."""

    firsts: Integers
    """The first of the sample's rows that equal each."""
    shares: Floats
    lists: Integers

    @classmethod
    def of(cls, sample: Sample, workers: Workers) -> Self:
        firsts, kinds = np.unique(first_equal_rows(sample.rows), return_inverse=True)
        lists = nearest_neighbors(frozen(sample.rows[firsts]), _NEIGHBORS, 2, workers).rows
        return cls(firsts, totals(kinds, sample.shares / sample.shares.sum()), lists)

    def modularity(self, labels: Integers) -> float:
        """The share of the neighbours that are in a row's own cluster, less what chance gives.

        It rises with k until the clusters are too small to hold their own rows' neighbours.
        """
        own = labels[self.firsts]
        inside = self.shares @ (own.take(self.lists) == own[:, None]).mean(axis=1)
        return float(inside - np.square(totals(own, self.shares)).sum())
