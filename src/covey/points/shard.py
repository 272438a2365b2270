"""A run of validated rows in one process's memory."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from covey.distances import EUCLIDEAN, Distance
from covey.kernels.distance.distinct import find_firsts
from covey.points.arrays import (
    Floats,
    Integers,
    Names,
    as_numbers,
    as_weights,
    check_range,
    float_type,
    frozen,
    is_ready,
)
from covey.points.cold_start import extent_of
from covey.points.workers import Workers, split

_CACHED_VALUES = 2**17  # few enough for a second look at them to come from cache


class Recipe(NamedTuple):
    """How raw rows become a shard's."""

    what: str = "the data"
    columns: Names = None
    distance: Distance = EUCLIDEAN
    dtype: Any = None


@dataclass(frozen=True, eq=False)
class Shard:
    rows: Floats  # C order, read-only
    weights: Floats  # empty if there are none
    first: int  # the number of its first row in the whole data
    low: float
    high: float
    workers: Workers
    memo: dict[str, Any] = field(default_factory=dict)
    """What algorithms keep between passes. It only ever saves work, so it may be lost."""

    @classmethod
    def of(cls, raw: Any, weights: Any, first: int, recipe: Recipe, workers: Workers) -> "Shard":
        """Validate rows, and copy them only if their layout or type is not the kernels'."""
        raw = as_numbers(raw, recipe.what)
        dtype, distance = recipe.dtype or float_type(raw.dtype), recipe.distance
        held = dtype if distance.keeps_float32 else np.float64
        shape = len(raw), distance.prepared_width(raw.shape[1])
        rows = raw if is_ready(raw, dtype) and not distance.spherical else np.empty(shape, held)

        def convert(start: int, stop: int) -> tuple[float, float]:
            if distance.spherical:
                block = np.require(raw[start:stop], dtype, ["C", "A"])
            elif rows is raw:
                block = rows[start:stop]
            else:
                block = rows[start:stop]
                block[:] = raw[start:stop]
            low, high = extent_of(block)
            check_range(block, low, high, first + start, recipe.columns, recipe.what)
            if not distance.spherical:
                return low, high
            distance.check(block, first + start, recipe.what)
            rows[start:stop] = distance.prepare(block)
            return -1.0, 1.0

        at_once = _CACHED_VALUES * (8 if rows is raw else 1)
        extents = workers.run(convert, split(len(raw), raw.size // at_once))
        low = min((low for low, _ in extents), default=0.0)
        high = max((high for _, high in extents), default=0.0)
        return cls(frozen(rows), as_weights(weights, len(raw), first), first, low, high, workers)

    def outline(self) -> tuple[Floats, float, float]:
        return middle_of(self.rows), self.low, self.high

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker may spill a shard while a pass is changing its memo, so that stays behind.
        parts = (self.rows, self.weights, self.first, self.low, self.high, self.workers.quiet())
        return _restore, parts


def _restore(rows: Floats, weights: Floats, *rest: Any) -> Shard:
    return Shard(frozen(np.require(rows, requirements=["C", "A"])), frozen(weights), *rest)


def middle_of(rows: Floats) -> Floats:
    """A point among the bulk of the rows, which no outlier can drag away."""
    sample = np.sort(rows[:: max(len(rows) // 63, 1)], axis=0)
    return np.array(sample[len(sample) // 2])


def first_equal_rows(rows: Floats) -> Integers:
    """For each row, the lowest row that is equal to it."""
    table = np.zeros(1 << (3 * len(rows)).bit_length(), np.int32)
    firsts = np.empty(len(rows), np.int32)
    for start, stop in split(len(rows), rows.size // 2**22):
        find_firsts(frozen(rows), start, stop, table, firsts)
    return firsts


def distinct_rows(shard: Shard, enough: int) -> Floats:
    """The distinct rows of positive weight, or the first `enough` of them."""
    found = shard.rows[:0]
    start, step = 0, enough + enough // 8 + 8
    while len(found) < enough and start < len(shard.rows):
        more = shard.rows[start : start + step]
        if len(shard.weights):
            more = more[shard.weights[start : start + step] > 0]
        found = only_distinct(np.concatenate([found, more]))[:enough]
        start, step = start + step, min(4 * step, max(2**18, step))
    return found


def only_distinct(rows: Floats) -> Floats:
    distinct: Floats = rows[first_equal_rows(rows) == np.arange(len(rows))]
    return distinct
