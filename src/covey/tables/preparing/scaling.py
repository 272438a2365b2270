"""Putting columns on one scale, and noticing when they are not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from covey.errors import one_of
from covey.tables.preparing.blocks import Doubles
from covey.tables.preparing.spread import Spread
from covey.wording import listed

SCALINGS = ("standard", "range", "robust")
_DOMINANT_SHARE = 0.95


@dataclass(frozen=True, eq=False)
class Scaling:
    """Puts columns on one scale, as (value - offset) / divisor. A constant column becomes 0."""

    method: str
    offset: Doubles
    divisor: Doubles

    @classmethod
    def fit(cls, values: ArrayLike, method: str, weights: Doubles | None = None) -> "Scaling":
        """The scaling that gives each column mean 0 and deviation 1 ("standard"), a range of 0 to 1
        ("range"), or median 0 and interquartile range 1 ("robust"). Gaps are passed over."""
        rows = np.asarray(values)
        return cls.of(one_of("scale", method, SCALINGS), Spread.of(rows, weights), rows, weights)

    @classmethod
    def of(
        cls, method: str, spread: Spread, sample: NDArray[Any], weights: Doubles | None
    ) -> "Scaling":
        """From the columns' spread, and rows to find their quartiles in."""
        offset, divisor = spread.mean, spread.deviation
        if method == "range":
            offset, divisor = spread.low, spread.high - spread.low
        elif method == "robust":
            quartiles = [_quartiles(column, weights) for column in sample.T]
            lower, offset, upper = np.reshape(quartiles, (-1, 3)).T
            divisor = np.where(upper > lower, upper - lower, divisor)
        return cls(method, offset, np.where(divisor > 0, divisor, 1.0))

    def apply(self, values: ArrayLike, out: Doubles | None = None) -> Doubles:
        """The values on the common scale."""
        scaled: Doubles = np.subtract(np.asarray(values), self.offset, out=out)
        scaled /= self.divisor
        return scaled

    def invert(self, scaled: ArrayLike) -> Doubles:
        """Scaled values, such as centres, in the original units again."""
        return np.asarray(np.asarray(scaled) * self.divisor + self.offset)


def _quartiles(column: NDArray[Any], weights: Doubles | None) -> Doubles:
    present, shares = ~np.isnan(column), (0.25, 0.5, 0.75)
    values = column[present].astype(np.float64)
    if not len(values):
        return np.zeros(3)
    if weights is None or np.ptp(weights[present]) == 0:
        return np.quantile(values, shares)
    return np.quantile(values, shares, weights=weights[present], method="inverted_cdf")


def dominance_notices(values: NDArray[Any], columns: Sequence[str]) -> tuple[str, ...]:
    """A notice if a few columns carry nearly all the variance, and so decide the clusters.

    Columns of one unit differ too, so several columns count as dominant only where the
    deviation then drops to a fifth, or where two or three leave the rest half a percent.
    """
    deviation = Spread.of(values).deviation
    order = np.argsort(-deviation, kind="stable")[: np.count_nonzero(deviation)]
    if len(order) < 2:
        return ()
    variance = (deviation[order] / deviation.max()) ** 2
    shares = np.cumsum(variance)[:-1] / variance.sum()
    drops = variance[1:] <= variance[:-1] / 25
    drops[0] = True
    drops[:3] |= shares[:3] >= 0.995
    # A few dead columns among many, as in embeddings, are no matter of units.
    drops[int(0.8 * len(order)) :] = False
    if not (dominant := drops & (shares >= _DOMINANT_SHARE)).any():
        return ()
    last = int(dominant.argmax())
    names = listed([columns[at] for at in order[: last + 1]])
    return (
        f"{names} {'carry' if last else 'carries'} {min(shares[last], 0.999):.1%} of the variance, "
        "so the other columns hardly count; if their units differ, use --scale standard or auto",
    )
