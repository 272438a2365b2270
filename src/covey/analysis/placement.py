"""Where a file's rows went, and how that agrees with their known classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey.tables import Label

_MOST_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Agreement:
    """The clusters against the label column, over the rows that have both."""

    column: str
    classes: tuple[str, ...]
    counts: NDArray[np.int64] | None  # (k, classes); None where it would be too large to read
    adjusted_rand: float

    @classmethod
    def of(cls, label: Label | None, labels: NDArray[Any], k: int) -> "Agreement | None":
        if label is None or not (both := (labels >= 0) & (label.codes >= 0)).any():
            return None
        from covey.selection import adjusted_rand

        labels, codes, width = labels[both].astype(np.int64), label.codes[both], len(label.classes)
        counts = None
        if k * width <= _MOST_CELLS:
            counts = np.bincount(labels * width + codes, minlength=k * width).reshape(k, width)
        return cls(label.name, label.classes, counts, adjusted_rand(labels, codes))


@dataclass(frozen=True, eq=False)
class Placement:
    """Every row read, those with missing values too."""

    labels: NDArray[Any] | None  # from 0, and -1 for no cluster; None if the rows are on workers
    sizes: NDArray[np.intp]
    agreement: Agreement | None

    @classmethod
    def of(cls, labels: NDArray[Any], k: int, label: Label | None) -> "Placement":
        sizes = np.bincount(labels + 1, minlength=k + 1)[1:]
        return cls(labels, sizes, Agreement.of(label, labels, k))


def from_one(labels: NDArray[Any]) -> NDArray[Any]:
    """Labels as files show them: from 1, and blank for no cluster."""
    return np.ma.masked_equal(labels + 1, 0, copy=False)
