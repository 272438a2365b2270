"""A sample's columns in order, with the order statistics of all of them at once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from covey.tables.preparing.blocks import Doubles, Places


@dataclass(frozen=True, eq=False)
class Ordered:
    values: Doubles  # (columns, rows), each rising, and then its gaps
    counts: Places  # of values in each column; a column of gaps alone is given one 0
    mirrored: bool = False  # whether each column is read negated, from its other end

    @classmethod
    def of(cls, sample: Doubles) -> "Ordered":
        values = np.sort(sample.T.copy()) if len(sample) else np.zeros((sample.shape[1], 1))
        counts = np.count_nonzero(~np.isnan(values), axis=1)
        values[counts == 0, 0] = 0
        return cls(values, np.maximum(counts, 1))

    def column(self, at: int) -> Doubles:
        values = self.values[at, : self.counts[at]]
        return -values[::-1] if self.mirrored else values

    def columns(self) -> list[Doubles]:
        return [self.column(at) for at in range(len(self.counts))]

    def among(self, chosen: NDArray[np.bool_]) -> "Ordered":
        return replace(self, values=self.values[chosen], counts=self.counts[chosen])

    def mirror(self) -> "Ordered":
        return replace(self, mirrored=not self.mirrored)

    def quantile(self, share: float) -> Doubles:
        """Rounded toward the middle, so that even in a short column it is not the last value."""
        places = (np.floor if share > 0.5 else np.ceil)(share * (self.counts - 1)).astype(np.intp)
        places = self.counts - 1 - places if self.mirrored else places
        found: Doubles = self.values[np.arange(len(places)), places]
        return -found if self.mirrored else found

    @cached_property
    def _rises(self) -> Doubles:
        return np.diff(self.values)

    @property
    def steps(self) -> Places:
        """One fewer than each column's distinct values."""
        return np.asarray(np.count_nonzero(self._rises > 0, axis=1))

    @cached_property
    def least_step(self) -> Doubles:
        rises = np.where(self._rises > 0, self._rises, np.inf)
        return np.asarray(rises.min(axis=1, initial=np.inf))

    def middle_width(self, outside: float = 0.05) -> Doubles:
        """How far each column extends without that share at each end; 0 if too little is left.

        Counts and ratings stand for stretches one step long, so 0 and 1 are 2 wide.
        """
        low, high = self.quantile(outside), self.quantile(1 - outside)
        return np.where((high > low) & (self.counts >= 10), high - low + self.least_step, 0.0)
