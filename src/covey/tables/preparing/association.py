"""What the columns say about each other: which repeat another, and which go with none.

Groups show as columns that vary together. A yes/no column splits any table in two with no error
left, so k-means takes that split first even where it tells nothing of the other columns.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from covey.tables.preparing.blocks import Doubles, Places
from covey.tables.preparing.spread import Spread

_BINS = 5
_SAME_ROWS = 0.98  # the Jaccard index above which two levels are one fact
# The correlation above which two numbers are one. Rounding to 20 steps leaves about this much.
_SAME_NUMBERS = 0.999
_FEWEST_ECHOED = 10  # rows; fewer may coincide by chance
# Pearson's phi squared, summed over the other columns, at which a column counts in full. For two
# normal columns it is about the squared correlation.
_FULL_STRENGTH = 0.4
# Two means explain 64% of a normal column and 75% of a flat one; more takes two groups.
_TWO_GROUPS = 0.8


@dataclass(frozen=True, eq=False)
class Crossing:
    """How many rows have each two levels, over all columns (the Burt table)."""

    counts: Doubles
    starts: Places  # of each column's levels, and last their number

    @classmethod
    def of(cls, columns: Sequence[Places], sizes: Sequence[int]) -> "Crossing":
        """Each column holds levels below its size, and anything else for a gap."""
        starts = np.cumsum([0, *sizes])
        marks = np.zeros((len(columns[0]), starts[-1]), np.float32)  # whose sums are exact
        for levels, start, size in zip(columns, starts, sizes, strict=False):
            rows = np.flatnonzero(levels < size)
            marks[rows, start + levels[rows]] = 1
        return cls((marks.T @ marks).astype(np.float64), starts)

    def echoes(self, discrete: Sequence[bool]) -> list[Places]:
        """For each column's levels, how many discrete columns have a level of just those rows."""
        sizes = np.diag(self.counts)
        either = sizes[:, None] + sizes - self.counts
        same = (self.counts >= _SAME_ROWS * either) & (self.counts >= _FEWEST_ECHOED)
        # Two rare flags agree on nearly all their "no" rows, so the other rows must agree too.
        rest = np.repeat(np.add.reduceat(sizes, self.starts[:-1]), np.diff(self.starts)) - sizes
        same &= either - self.counts <= (1 - _SAME_ROWS) * np.minimum.outer(rest, rest)
        same &= np.repeat(discrete, np.diff(self.starts))
        return np.split(np.maximum(same.sum(axis=1), 1), self.starts[1:-1])

    def strengths(self, copies: NDArray[np.bool_]) -> Doubles:
        """From 0 to 1, how far each column goes with the others, beyond what chance gives.

        `copies` pairs the first columns with those that only repeat them, and so do not count.
        """

        def by_column(table: Doubles, axis: int) -> Doubles:
            return np.add.reduceat(table, self.starts[:-1], axis=axis)

        owner = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        margins = by_column(self.counts, 1)  # each level's rows that have each column
        expected = margins[:, owner] * margins[:, owner].T
        cells = self.counts**2 / np.maximum(expected, 1)
        rows = np.maximum(by_column(margins, 0), 1)
        used = np.maximum(by_column((margins > 0).astype(np.float64), 0) - 1, 0)
        freedom = used * used.T
        # Without any association, rows times phi squared is chi-squared with that freedom.
        chance = (freedom + np.sqrt(2 * freedom)) / rows
        beyond = np.maximum(by_column(by_column(cells, 0), 1) - 1 - chance, 0)
        np.fill_diagonal(beyond, 0)
        beyond[: len(copies), : len(copies)][copies] = 0
        return np.asarray(np.minimum(beyond.sum(axis=1) / _FULL_STRENGTH, 1))


def copies_among(numbers: Doubles) -> NDArray[np.bool_]:
    """Which pairs of columns are one measurement, in two units or rounded twice."""
    spread = Spread.of(numbers)
    units = np.where(spread.deviation > 0, spread.deviation, 1)
    scores = np.nan_to_num((numbers - spread.mean) / units)
    scores /= np.maximum(np.linalg.norm(scores, axis=0), 1e-100)
    return np.asarray(np.abs(scores.T @ scores) >= _SAME_NUMBERS)


def binned(values: Doubles, ordered: Doubles) -> tuple[Places, int]:
    """A column of numbers as levels of about equal size, given its sorted values."""
    edges = np.unique(ordered[np.arange(1, _BINS) * len(ordered) // _BINS])
    edges = edges[edges < ordered[-1]] if edges[0] < ordered[-1] else ordered[:1]
    return np.where(np.isnan(values), _BINS, np.searchsorted(edges, values)), len(edges) + 1


def has_groups(ordered: Doubles) -> bool:
    """Whether a column of numbers falls in groups by itself, and so needs no other to count."""
    if np.count_nonzero(np.diff(ordered)) < _BINS * 2:
        return False
    values = (ordered - ordered[0]) / (ordered[-1] - ordered[0])
    values -= values.mean()
    left = np.arange(1, len(values))
    between = np.cumsum(values)[:-1] ** 2 / (left * left[::-1])
    counts = np.histogram(values, 2 * _BINS)[0]
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    valley = (peaks > 2 * counts) & (peaks - counts > 3 * np.sqrt(peaks + counts))
    return bool(between.max() > _TWO_GROUPS * values.var() or valley.any())
