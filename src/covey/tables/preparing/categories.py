"""Categories as numbers that the kernels can measure, and back to shares."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from covey.tables.preparing.blocks import Doubles, Places

_MOST_LEVELS = 100
_RARE_SHARE = 0.002


@dataclass(frozen=True, eq=False)
class Coding:
    """One category column: each common level is a corner of a simplex, and the rest its origin.

    A rare or unseen value is then equally far from every common one.
    """

    column: int
    common: Places  # among the column's levels
    codes: Doubles  # a row for each common level, and a last one for all other values

    @classmethod
    def of(cls, column: int, masses: Doubles) -> "Coding":
        """With any two common levels 1 apart. `masses` says how often each level occurs."""
        order = np.argsort(-masses, kind="stable")[:_MOST_LEVELS]
        common = np.sort(order[masses[order] > _RARE_SHARE * masses.sum()])
        if len(common) == np.count_nonzero(masses) == 2:
            return cls(column, common, np.array([[0.0], [1.0], [0.5]]))
        return cls(column, common, np.eye(len(common) + 1, max(1, len(common))) * np.sqrt(0.5))

    @property
    def width(self) -> int:
        return int(self.codes.shape[1])

    def times(self, factor: float) -> "Coding":
        return replace(self, codes=self.codes * factor)

    @cached_property
    def _lookup(self) -> Places:
        """The row of each level up to the last common one, of any later one, and of a gap."""
        other = len(self.common)
        lookup = np.full(int(self.common.max(initial=-1)) + 3, other)
        lookup[self.common], lookup[-1] = np.arange(other), other + 1
        return lookup

    @cached_property
    def _codes_and_gap(self) -> Doubles:
        return np.vstack([self.codes, np.full(self.width, np.nan)])

    def rows_of(self, values: Doubles) -> Places:
        """Each value's row in `codes`; for a gap, one past the last."""
        past = len(self._lookup) - 2
        return self._lookup[np.fmin(np.minimum(values, past), past + 1).astype(np.intp)]

    def apply(self, values: Doubles) -> Doubles:
        """A gap gives a row of NaN."""
        return self._codes_and_gap.take(self.rows_of(values), 0)

    def mean(self, masses: Doubles) -> Doubles:
        common = masses[self.common]
        return np.append(common, masses.sum() - common.sum()) @ self.codes / (masses.sum() or 1)

    def shares(self, means: NDArray[np.float64]) -> Doubles:
        """For means of codes, the share of each common level, and last that of the others."""
        if self.width < len(self.common):  # two levels on a line
            second = means[:, 0] / self.codes[1, 0]
            shares = np.column_stack([1 - second, second])
        else:
            shares = means @ np.linalg.pinv(self.codes[:-1])
        shares = np.column_stack([shares, 1 - shares.sum(axis=1)]).clip(0, 1).round(12)
        return np.asarray(shares / np.maximum(shares.sum(axis=1, keepdims=True), 1))

    def with_echoes(self, echoes: Places, masses: Doubles) -> "Coding":
        """Level i marks the same rows as `echoes[i]` levels in all, so it counts that much less.

        Such a level means "does not apply": among the other levels it stands at their mean.
        """
        if self.width < len(self.common):
            return self.times(1 / np.sqrt(echoes.max()))
        codes, own = self.codes.copy(), echoes == 1
        codes[:-1] /= np.sqrt(echoes)[:, None]
        if np.count_nonzero(own) >= 2:
            shares = masses[self.common] * own
            # All its copies together then stand as far from that mean as two levels stand apart.
            codes[:-1][~own] *= np.sqrt(2)
            codes[:-1][~own] += shares / shares.sum() @ self.codes[:-1]
        return replace(self, codes=codes)


def impurity(masses: Doubles) -> float:
    """The chance that two rows differ. Levels that are 1 apart have half of it as variance."""
    return float(1 - np.sum((masses / (masses.sum() or 1)) ** 2))
