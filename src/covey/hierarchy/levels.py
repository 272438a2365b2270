"""The cuts that a threshold can give. Heights that differ only by rounding are one level."""

from dataclasses import dataclass

import numpy as np

from covey.distances import Distance
from covey.hierarchy.edges import Edges
from covey.immutable import Immutable
from covey.kernels.hierarchy.levels import edge_rounding, level_starts
from covey.points.arrays import Floats, Integers

_EPSILON = float(np.finfo(np.float64).eps)
# However coarse the coordinates, heights that differ by more than this share are different.
_MOST_SLACK = 1e-6


@dataclass(frozen=True, eq=False)
class Levels(Immutable):
    """From the finest cut to the coarsest. The finest is at threshold 0, where equal rows merge."""

    ks: Integers
    thresholds: Floats
    """The highest merge of each level."""
    entries: Floats
    """The least threshold that reaches each level."""

    def __len__(self) -> int:
        return len(self.ks)

    def k_at(self, threshold: float) -> int:
        return int(self.ks[np.searchsorted(self.entries, threshold, side="right") - 1])


def find_levels(heights: Floats, slack: Floats) -> Levels:
    """`slack` bounds the rounding error of each height."""
    count, slack = len(heights) + 1, np.minimum(slack, heights * (_MOST_SLACK / 2))
    heights, slack = np.append(0.0, heights), np.append(0.0, slack)  # level 0 may have no merge
    starts = np.empty(count, np.int64)
    starts = starts[: level_starts(heights, slack, starts)]
    lasts = np.append(starts[1:], count) - 1
    # A level's own threshold must give that level back, however near the next one begins.
    above_last = np.append(0.0, np.nextafter(heights[lasts[:-1]], np.inf))
    return Levels(count - lasts, heights[lasts], np.maximum((heights - slack)[starts], above_last))


def rounding_of(rows: Floats | None, edges: Edges, distance: Distance) -> Floats:
    """A bound on each height's error, from the coordinates' size and from float64's arithmetic."""
    lengths = edges.lengths
    if rows is None:
        return lengths * 4 * _EPSILON
    arithmetic = (rows.shape[1] + 4) * _EPSILON / 2 / min(distance.p, 1)
    if distance.squared:
        moved = _EPSILON + arithmetic
        return np.asarray((lengths + moved / 2) * moved)
    if distance.spherical:
        return np.full(len(lengths), distance.from_lengths(4 * _EPSILON + arithmetic))
    slack = np.empty(len(lengths))
    edge_rounding(rows, edges.pairs, distance.p, _EPSILON, slack)
    return np.asarray(slack + lengths * arithmetic)
