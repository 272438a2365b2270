"""Long tails and stray values, which would otherwise take the clusters for themselves.

A tail thins out steadily. Where the rows pile up again they are a group, and are left alone.
Each function looks at the upper end of one column's sorted values; the lower end is its mirror.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from covey.tables.preparing.blocks import Doubles, Places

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
    def of(cls, columns: Sequence[Doubles], among: Places) -> "Logs | None":
        """For those `among` the sorted columns that have a long tail at either end."""
        found = []
        for at in among.tolist():
            for sign, ordered in ((1, columns[at]), (-1, -columns[at][::-1])):
                if _has_long_tail(ordered):
                    origin = _quantile(ordered, 0.02)
                    # The curve bends well below the typical value, as log(x + median / 3) does.
                    knee = (_quantile(ordered[ordered > origin], 0.5) - origin) / 3
                    found.append((at, sign * origin, knee))
        return cls(*map(np.array, zip(*found, strict=True))) if found else None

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
    def of(cls, columns: Sequence[Doubles], widths: Doubles, reach: float) -> "Fences":
        """`reach` times its width outside each sorted column's middle; none for a width of 0."""
        pairs = list(zip(columns, widths, strict=True))
        above, greatest = np.transpose([_fence(values, width, reach) for values, width in pairs])
        lower = [_fence(-values[::-1], width, reach) for values, width in pairs]
        below, least = -np.transpose(lower)
        return cls(below, above, least, greatest)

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


def middle_width(values: Doubles, outside: float = 0.05) -> float:
    """How far a sorted column extends without that share at each end; 0 if too little is left.

    Counts and ratings stand for stretches one step long, so 0 and 1 are 2 wide.
    """
    if len(values) < 10:
        return 0.0
    low, high = _quantile(values, outside), _quantile(values, 1 - outside)
    return high - low + _step(values) if high > low else 0.0


def _step(values: Doubles) -> float:
    steps = np.diff(values)
    return float(steps.min(where=steps > 0, initial=np.inf))


def _quantile(values: Doubles, share: float) -> float:
    """Rounded toward the middle, so that even in a short column it is not the last value."""
    place = share * (len(values) - 1)
    return float(values[int(np.floor(place) if share > 0.5 else np.ceil(place))])


def _has_long_tail(values: Doubles) -> bool:
    if len(values) < _FEWEST_ROWS:
        return False
    low, median, high = (_quantile(values, share) for share in (0.02, 0.5, 0.98))
    if high - median <= _LOPSIDED * (median - low):
        return False
    if np.count_nonzero(np.diff(values[values <= high])) < _FEWEST_VALUES:
        return False
    # A few strays far above a symmetric bulk are outliers, and no tail.
    if _quantile(values, 0.9) - median < 1.5 * (median - _quantile(values, 0.1)):
        return False
    return not len(_groups(values, median, (high - median) / 6))


def _fence(values: Doubles, width: float, reach: float) -> tuple[float, float]:
    """The upper fence, and the greatest value within it."""
    if not width or not len(values):
        return np.inf, np.inf
    with np.errstate(over="ignore"):  # a fence past the largest float is no fence
        fence = _quantile(values, 0.95) + reach * width
    if values[-1] <= fence:
        return fence, values[-1]
    # Where the middle itself spans several groups, the others are far narrower than it is.
    for stretch in (width, max(width / 8, 1.5 * _step(values))):
        if len(starts := _groups(values, fence - width, stretch)):
            fence = max(fence, starts[-1] + (1 + reach) * width)
    return fence, values[np.searchsorted(values, fence, side="right") - 1]


def _groups(values: Doubles, start: float, width: float) -> Doubles:
    """The values above `start` from which the next `width` is far more crowded than the last."""
    first = np.searchsorted(values, start, side="right")
    tail = values[first:]
    here = np.searchsorted(values, tail)
    ahead = np.searchsorted(values, tail + width, side="right") - here
    behind = here - np.searchsorted(values, tail - width)
    # Half a percent of the rows, but from 6 to 12; and more than counting noise explains.
    enough = ahead >= np.clip(len(values) / 200, 6, 12)
    crowded = (ahead > 2 * behind) & (ahead - behind > 2.4 * np.sqrt(ahead + behind))
    return np.asarray(tail[enough & crowded])
