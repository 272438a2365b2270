"""Each column's extent and moments, which merge across blocks and files."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey.tables.preparing.blocks import Doubles, Places, row_blocks, spans

_FOLDED_CELLS = 1024


def extremes(values: NDArray[Any]) -> tuple[Doubles, Doubles]:
    """Each column's least and greatest value, passing over NaN."""
    width = values.shape[1]
    low, high = np.full(width, np.inf), np.full(width, -np.inf)
    for block in row_blocks(values):
        # NumPy reduces long rows far faster, so several rows are laid side by side.
        fold = _FOLDED_CELLS // max(1, width) if block.flags.c_contiguous else 1
        whole = len(block) - len(block) % fold if fold else 0
        for part in (block[:whole].reshape(-1, max(1, fold * width)), block[whole:]):
            if part.size:
                low = np.fmin(low, np.fmin.reduce(np.fmin.reduce(part).reshape(-1, width)))
                high = np.fmax(high, np.fmax.reduce(np.fmax.reduce(part).reshape(-1, width)))
    return low, high


@dataclass(frozen=True, eq=False)
class Spread:
    """Each column's extent and moments, over the values that it has."""

    low: Doubles
    high: Doubles
    mean: Doubles
    deviation: Doubles  # over n, as in scikit-learn's StandardScaler
    mass: Doubles  # the number of values, or their weight

    @classmethod
    def of(
        cls, values: NDArray[Any], weights: Doubles | None = None, threads: int | None = 1
    ) -> "Spread":
        from covey.points import Workers

        def of_block(span: slice) -> Spread:
            return cls._of_block(values[span], None if weights is None else weights[span])

        return cls.merged(Workers.of(threads).map(of_block, list(spans(values)) or [slice(0)]))

    @classmethod
    def _of_block(cls, values: NDArray[Any], weights: Doubles | None) -> "Spread":
        low, high = extremes(values)
        # Moments of the values moved into [0, 1] neither overflow nor cancel, whatever the unit.
        origin, span = _frame(low, high)
        terms = values - origin
        terms /= span
        counts = np.ones(len(terms)) if weights is None else weights
        mass, gaps = np.full(len(low), counts.sum()), None
        if np.isnan(terms.min(initial=0)):
            gaps = np.isnan(terms)
            mass = np.einsum("i,ij->j", counts, ~gaps)

        def average() -> Doubles:
            if gaps is not None:
                terms[gaps] = 0
            return np.asarray(np.einsum("i,ij->j", counts, terms) / np.where(mass > 0, mass, 1))

        mean = average()
        terms -= mean
        terms *= terms
        return cls(low, high, origin + span * mean, span * np.sqrt(average()), mass)

    @classmethod
    def merged(cls, parts: Sequence["Spread"]) -> "Spread":
        if len(parts) == 1:
            return parts[0]
        low = np.stack([part.low for part in parts]).min(axis=0)
        high = np.stack([part.high for part in parts]).max(axis=0)
        origin, span = _frame(low, high)
        masses = np.array([part.mass for part in parts])
        mass = masses.sum(axis=0)
        shares = masses / np.where(mass > 0, mass, 1)
        means = np.where(masses > 0, [part.mean - origin for part in parts], 0) / span
        within = (np.array([part.deviation for part in parts]) / span) ** 2
        mean = (shares * means).sum(axis=0)
        variance = (shares * (within + (means - mean) ** 2)).sum(axis=0)
        return cls(low, high, origin + span * mean, span * np.sqrt(variance), mass)

    def __getitem__(self, columns: Places) -> "Spread":
        return Spread(**{name: each[columns] for name, each in vars(self).items()})


def _frame(low: Doubles, high: Doubles) -> tuple[Doubles, Doubles]:
    """An origin and a unit for each column, even one that is constant or empty."""
    return np.where(low <= high, low, 0.0), np.where(low < high, high - low, 1.0)
