"""Where a file's rows went, and how that agrees with their known classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey.tables import Label
from covey.wording import natural_order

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
        from covey.scores.agreement import adjusted_rand, adjusted_rand_of_counts

        if label is None or not (both := (labels >= 0) & (label.codes >= 0)).any():
            return None
        labels, codes, width = labels[both].astype(np.int64), label.codes[both], len(label.classes)
        if k * width > _MOST_CELLS:
            return cls(label.name, label.classes, None, adjusted_rand(labels, codes))
        counts = np.bincount(labels * width + codes, minlength=k * width).reshape(k, width)
        return cls(label.name, label.classes, counts, adjusted_rand_of_counts(counts))

    @classmethod
    def joined(cls, parts: Sequence["Agreement"]) -> "Agreement | None":
        """Of several files together, each of which may lack some classes."""
        from covey.scores.agreement import adjusted_rand_of_counts

        tables = [part.counts for part in parts if part.counts is not None]
        if not parts or len(tables) < len(parts):
            return None
        classes = sorted({name for part in parts for name in part.classes}, key=natural_order)
        places = {name: at for at, name in enumerate(classes)}
        counts = np.zeros((len(tables[0]), len(classes)), np.int64)
        for part, table in zip(parts, tables, strict=True):
            counts[:, [places[name] for name in part.classes]] += table
        return cls(parts[0].column, tuple(classes), counts, adjusted_rand_of_counts(counts))


@dataclass(frozen=True, eq=False)
class Placement:
    """Every row read, those with missing values too."""

    labels: NDArray[Any] | None  # from 0, and -1 for no cluster; None if the rows are on workers
    sizes: NDArray[np.intp]
    agreement: Agreement | None
    count: int
    outlier_rows: NDArray[np.intp]  # the places of the flagged rows

    @property
    def outliers(self) -> int:
        return len(self.outlier_rows)

    @classmethod
    def of(
        cls, labels: NDArray[Any], k: int, label: Label | None, outliers: NDArray[Any] | None = None
    ) -> "Placement":
        sizes = np.bincount(labels + 1, minlength=k + 1)[1:]
        flagged = np.flatnonzero([] if outliers is None else outliers)
        return cls(labels, sizes, Agreement.of(label, labels, k), len(labels), flagged)

    @classmethod
    def joined(cls, parts: Sequence["Placement"]) -> "Placement":
        labels = [part.labels for part in parts if part.labels is not None]
        *firsts, count = accumulate((part.count for part in parts), initial=0)
        return cls(
            np.concatenate(labels) if labels else None,
            np.sum([part.sizes for part in parts], axis=0),
            Agreement.joined([part.agreement for part in parts if part.agreement]),
            count,
            np.concatenate(
                [part.outlier_rows + at for part, at in zip(parts, firsts, strict=True)]
            ),
        )


def from_one(labels: NDArray[Any]) -> NDArray[Any]:
    """Labels as files show them: from 1, blank for no cluster, and of one type in every file."""
    return np.ma.masked_equal(np.add(labels, 1, dtype=np.int32), 0, copy=False)


def added_columns(
    labels: NDArray[Any], outliers: NDArray[np.bool_] | None, distances: NDArray[Any] | None = None
) -> dict[str, NDArray[Any]]:
    """What the clustered file gains."""
    every = {"cluster": from_one(labels), "distance": distances, "outlier": outliers}
    return {name: values for name, values in every.items() if values is not None}
