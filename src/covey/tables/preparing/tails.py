"""Long tails and stray values, which would otherwise take the clusters for themselves.

A tail thins out steadily. Where the rows pile up again they are a group, and are left alone.
Each function looks at the columns' upper ends; the lower ends are those of their mirror.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from covey.tables.preparing.blocks import Doubles, Places
from covey.tables.preparing.ordered import Ordered

# From the median, a long tail reaches this many times as far as the other side does, at the 2%
# quantiles. That is 1 for a normal column, 2.8 for a log-normal one of sigma 0.5, and 4.8 for an
# exponential one.
_LOPSIDED = 3.0
_FEWEST_ROWS, _FEWEST_VALUES = 30, 12  # less is too little to tell, or a rating
# Fences stand this many widths outside the middle 90%: in a normal column at 4.1 deviations,
# which one value in 25,000 passes.
NEAR_REACH = 0.75
# Among columns of one unit, only a value that is plainly out of the picture is an outlier.
FAR_REACH = 4.0
# Among thousands of real columns every row has a few outliers, so one in this many flags no row.
_COLUMNS_A_STRAY = 100


@dataclass(frozen=True, eq=False)
class Logs:
    """asinh((value - origin) / knee): a logarithm far from the origin, and straight near it."""

    columns: Places
    origin: Doubles
    knee: Doubles

    @classmethod
    def of(cls, ordered: Ordered, among: NDArray[np.bool_]) -> "Logs | None":
        """For those `among` the columns that have a long tail at either end."""
        found = []
        for sign, side in ((1, ordered), (-1, ordered.mirror())):
            origins = side.quantile(0.02)
            for at in _long_tails(side, among):
                values = side.column(at)
                above = values[values > origins[at]]
                # The curve bends well below the typical value, as log(x + median / 3) does.
                found.append((at, sign * origins[at], (above[len(above) // 2] - origins[at]) / 3))
        return cls(*map(np.array, zip(*sorted(found), strict=True))) if found else None

    def apply(self, numbers: Doubles) -> None:
        """In place."""
        numbers[:, self.columns] = np.arcsinh((numbers[:, self.columns] - self.origin) / self.knee)

    def invert(self, numbers: Doubles) -> None:
        numbers[:, self.columns] = np.sinh(numbers[:, self.columns]) * self.knee + self.origin


@dataclass(frozen=True, eq=False)
class Fences:
    """A value beyond a fence is an outlier, and counts as the last ordinary value on its side."""

    below: Doubles
    above: Doubles
    least: Doubles
    greatest: Doubles

    @classmethod
    def of(cls, ordered: Ordered, widths: Doubles, reach: float) -> "Fences":
        """`reach` times its width outside each column's middle; none for a width of 0."""
        above, greatest = _upper_fences(ordered, widths, reach, ordered.least_step)
        below, least = _upper_fences(ordered.mirror(), widths, reach, ordered.least_step)
        return cls(-below, above, -least, greatest)

    def crossed(self, low: Doubles, high: Doubles) -> NDArray[np.bool_]:
        """Which columns of these extents hold an outlier."""
        return (low < self.below) | (high > self.above)

    def apply(self, numbers: Doubles) -> NDArray[np.bool_]:
        """Cap in place, and say which rows held more outliers than their width explains."""
        beyond = numbers < self.below
        beyond |= numbers > self.above
        rows, columns = np.divmod(np.flatnonzero(beyond), numbers.shape[1])
        strays = numbers[rows, columns]
        numbers[rows, columns] = np.clip(strays, self.least[columns], self.greatest[columns])
        counts = np.bincount(rows, minlength=len(numbers))
        return np.asarray(counts > numbers.shape[1] // _COLUMNS_A_STRAY)


def _long_tails(ordered: Ordered, among: NDArray[np.bool_]) -> list[int]:
    low, lower, median, upper, high = map(ordered.quantile, (0.02, 0.1, 0.5, 0.9, 0.98))
    lopsided = among & (ordered.counts >= _FEWEST_ROWS)
    lopsided &= high - median > _LOPSIDED * (median - low)
    # A few strays far above a symmetric bulk are outliers, and no tail.
    lopsided &= upper - median >= 1.5 * (median - lower)

    def thins_out(at: int) -> bool:
        values = ordered.column(at)
        varied = np.count_nonzero(np.diff(values[values <= high[at]])) >= _FEWEST_VALUES
        return bool(varied and not len(_groups(values, median[at], (high[at] - median[at]) / 6)))

    return list(filter(thins_out, np.flatnonzero(lopsided).tolist()))


def _upper_fences(
    ordered: Ordered, widths: Doubles, reach: float, steps: Doubles
) -> tuple[Doubles, Doubles]:
    """Each column's fence, and the greatest value within it."""
    fences = np.where(widths > 0, ordered.quantile(0.95) + reach * widths, np.inf)
    greatest = np.where(widths > 0, ordered.quantile(1), np.inf)
    for at in np.flatnonzero(greatest > fences).tolist():
        values, width = ordered.column(at), widths[at]
        # Where the middle itself spans several groups, the others are far narrower than it is.
        for stretch in (width, max(width / 8, 1.5 * steps[at])):
            if len(starts := _groups(values, fences[at] - width, stretch)):
                fences[at] = max(fences[at], starts[-1] + (1 + reach) * width)
        greatest[at] = values[values.searchsorted(fences[at], side="right") - 1]
    return fences, greatest


def _groups(values: Doubles, start: float, width: float) -> Doubles:
    """The values above `start` from which the next `width` is far more crowded than the last."""
    tail = values[values.searchsorted(start, side="right") :]
    fewest = min(max(len(values) / 200, 6), 12)  # half a percent of the rows, within bounds
    if len(tail) < fewest:
        return tail[:0]
    here = values.searchsorted(tail)
    ahead = values.searchsorted(tail + width, side="right") - here
    behind = here - values.searchsorted(tail - width)
    # The last term asks for more than counting noise explains.
    crowded = (ahead > 2 * behind) & (ahead - behind > 2.4 * np.sqrt(ahead + behind))
    return np.asarray(tail[crowded & (ahead >= fewest)])
