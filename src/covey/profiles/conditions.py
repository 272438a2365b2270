"""Plain conditions on one column each, and how many rows meet each of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from covey.points.arrays import Floats, Integers
from covey.profiles.columns import Column

_THRESHOLDS = 64  # quantiles of a column
_MOST_CATEGORIES = 30
_PRICE_OF_A_DIGIT = 0.002  # what a rule must gain in F1 to be worth a less round threshold

Test = Literal["is", "is not", "at least", "under"]


@dataclass(frozen=True)
class Condition:
    """A row with a gap in the column never meets it."""

    column: Column
    test: Test
    value: float

    def holds(self, rows: Integers | slice = slice(None)) -> NDArray[np.bool_]:
        values = self.column.values[rows]
        value = values.dtype.type(self.value)
        if self.test == "is not":
            return np.asarray((values != value) & ~np.isnan(values))
        compare = {"is": np.equal, "at least": np.greater_equal, "under": np.less}[self.test]
        return np.asarray(compare(values, value))

    @property
    def predicate(self) -> str:
        value = self.column.spelled(self.value, exact=True)
        if self.test in ("is", "is not"):
            return value if self.test == "is" else f"not {value}"
        if self.column.kind == "number":
            return f"{self.test} {value}"
        return f"before {value}" if self.test == "under" else f"{value} or later"


class Histogram:
    """Some rows in bins, such that those that meet any one condition lie in neighbouring bins.

    Weighing the rows that meet every condition then takes one pass over the columns.
    """

    def __init__(self, conditions: Sequence[Condition], rows: Integers) -> None:
        """The conditions on one column must come together."""
        bins, spans, first = [], [], 0
        for column, group in groupby(conditions, lambda condition: condition.column):
            own, cells = list(group), column.values[rows]
            values = np.array([condition.value for condition in own], cells.dtype)
            edges = np.union1d(values, np.nextafter(values, np.inf))  # a value has its own bin
            gap = first + len(edges) + 1
            bins.append(
                np.where(np.isnan(cells), gap, first + np.searchsorted(edges, cells, "right"))
            )
            for condition, at in zip(own, first + 1 + np.searchsorted(edges, values), strict=True):
                spans.append(_spans(condition.test, first, at, gap))
            first = gap + 1
        self._bins, self._size, self._ends = np.column_stack(bins), first, np.array(spans).T

    def masses(self, picked: NDArray[np.bool_], weights: Floats) -> Floats:
        """For each condition, the weight of the `picked` rows that meet it."""
        bins = self._bins[picked]
        in_bins = np.bincount(bins.ravel(), weights[picked].repeat(bins.shape[1]), self._size)
        start, stop, restart, end = np.append(0, in_bins.cumsum())[self._ends]
        return np.asarray(stop - start + end - restart)


def _spans(test: Test, first: int, own: int, gap: int) -> tuple[int, int, int, int]:
    """Where two runs of bins start and stop, given a column's first, the value's and the gaps'."""
    return {
        "is": (own, own + 1, 0, 0),
        "is not": (first, own, own + 1, gap),
        "at least": (own, gap, 0, 0),
        "under": (first, own, 0, 0),
    }[test]


def priced_conditions(column: Column, sample: Integers) -> Iterator[tuple[Condition, float]]:
    """Each with its price, which settles near ties for the plainer one."""
    values = column.values[sample]
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < 2:
        return
    if column.is_share:
        for code in distinct[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]].tolist():
            yield Condition(column, "is", code), 0.0
            if len(distinct) > 2:
                yield Condition(column, "is not", code), _PRICE_OF_A_DIGIT
        return
    if distinct[0] == 0:
        yield Condition(column, "is", 0.0), 0.0
    for threshold, digits in _thresholds(column, distinct).items():
        yield Condition(column, "at least", threshold), digits * _PRICE_OF_A_DIGIT
        yield Condition(column, "under", threshold), (digits + 0.1) * _PRICE_OF_A_DIGIT


def _thresholds(column: Column, distinct: Floats) -> dict[float, int]:
    """Round numbers among the values and in the gaps between them, each with how unround it is."""
    distinct = distinct.astype(np.float64)
    widest = np.argsort(-np.diff(distinct), kind="stable")[: _THRESHOLDS // 4]
    gaps = (distinct[widest] + distinct[widest + 1]) / 2
    places = np.append(gaps, np.quantile(column.glance, np.linspace(0, 1, _THRESHOLDS)))
    coarsest = -math.floor(math.log10(column.spread))
    are_whole = column.kind != "number" or not (distinct % 1).any()
    found: dict[float, int] = {}
    for digits, (decimals, halves) in enumerate([(0, 1), (0, 2), (1, 1), (1, 2), (2, 1)]):
        if are_whole and (coarsest + decimals, halves) > (0, 1) and found:
            break
        for place in places.tolist():
            threshold = round(place * halves, coarsest + decimals) / halves
            if distinct[0] < threshold <= distinct[-1]:
                found.setdefault(threshold, digits)
    return found
