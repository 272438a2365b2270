"""Estimates for gaps, from the rows that are most alike in the other columns (a hot deck).

A column's mean would put the rows with gaps between the groups, as a group of their own. Going
by the other columns alone would let them join a cluster that only the missing column sets apart.
The median of a few like rows does neither: it is a value that such rows mostly have.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from covey.tables.preparing.blocks import Doubles, Places
from covey.tables.preparing.spread import Spread

_MOST_DONORS, _FEWEST_DONORS, _DONOR_CELLS = 256, 32, 2**15
_POOL = 2048  # rows
_BLOCK = 512  # rows
# Likeness is measured on a grid of this many steps a deviation, out to this many deviations.
# Every sum is then exact, so that a row's estimate does not depend on the rows beside it.
_STEPS, _REACH = 256, 8


@dataclass(frozen=True, eq=False)
class Donors:
    """Typical prepared rows. Each is the mean of a few neighbours, so none is anyone's record."""

    rows: Doubles
    center: Doubles
    unit: Doubles  # of each column, for likeness
    voters: int  # odd

    @classmethod
    def of(cls, sample: Doubles, owners: Places) -> "Donors":
        """`sample` is prepared but for its gaps. `owners` gives each column's source column."""
        # Sorted along a fixed line, so that no estimate depends on the order of rows or columns.
        line = np.random.default_rng(0).standard_normal(sample.shape[1])
        sample = sample[np.argsort(np.sort(np.nan_to_num(sample)) @ line, kind="stable")]
        spread = Spread.of(sample[:: -(-len(sample) // _POOL)])
        largest = spread.deviation.max() or 1.0
        unit = largest * np.sqrt(np.bincount(owners, (spread.deviation / largest) ** 2))[owners]
        unit = np.where(unit > 0, unit, largest)

        lacking = np.isnan(sample).sum(axis=1)
        shuffled = np.random.default_rng(0).permutation(len(sample))
        fullest = shuffled[np.argsort(lacking[shuffled], kind="stable")][:_POOL]
        count = min(max(_DONOR_CELLS // sample.shape[1], _FEWEST_DONORS), _MOST_DONORS)
        count = min(count, max(int(np.count_nonzero(lacking == 0)), len(sample) // 2, 1))
        pool = sample[fullest]
        grid, present = _on_grid(pool, spread.mean, unit)
        # A neighbour's gap is as far off as a value drawn at random would be.
        squares = grid**2 + (1 - present) * np.round(_STEPS * (spread.deviation / unit)) ** 2
        unlikeness = present[:count] @ squares.T - 2 * grid[:count] @ grid.T
        few = 5 if len(pool) >= 40 else 3 if len(pool) >= 12 else min(2, len(pool))
        members = _least(unlikeness, few)
        seen = present[members].sum(axis=1)
        sums = np.nansum(pool[members] - spread.mean, axis=1)
        voters = min(few, count)
        return cls(spread.mean + sums / np.maximum(seen, 1), spread.mean, unit, (voters - 1) | 1)

    def fill(self, rows: Doubles) -> None:
        """In place. Every row has a gap, and a value."""
        donors, _ = _on_grid(self.rows, self.center, self.unit)
        terms = np.hstack([donors**2, -2 * donors]).T
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK]
            grid, present = _on_grid(block, self.center, self.unit)
            nearest = _least(np.hstack([present, grid]) @ terms, self.voters)
            row, column = np.nonzero(present == 0)
            votes = np.sort(self.rows[nearest[row], column[:, None]], axis=1)
            block[row, column] = votes[:, self.voters // 2]


def _on_grid(rows: Doubles, center: Doubles, unit: Doubles) -> tuple[Doubles, Doubles]:
    """Whole numbers, with 0 for a gap; and 1 where there is a value."""
    present = ~np.isnan(rows)
    with np.errstate(over="ignore"):
        steps = np.rint(np.clip((rows - center) / unit, -_REACH, _REACH) * _STEPS)
    return np.where(present, steps, 0.0), present.astype(np.float64)


def _least(table: Doubles, count: int) -> NDArray[np.intp]:
    """The places of each row's `count` least entries, the first among equals. Spoils `table`."""
    found, rows = np.empty((len(table), count), np.intp), np.arange(len(table))
    for place in found.T:
        place[:] = table.argmin(axis=1)
        table[rows, place] = np.inf
    return found
