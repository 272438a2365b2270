"""What preparation needs to know of the columns. Those of several files merge into the whole's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.preparation import Preparation
from covey.tables.preparing.blocks import Doubles, Places, spans
from covey.tables.preparing.spread import Spread, extremes
from covey.tables.table import Table
from covey.wording import quoted

# The sample: 20,000 rows put a quartile within about 0.01 deviations; wide tables give fewer.
_MOST_SAMPLED, _FEWEST_SAMPLED, _SAMPLED_CELLS = 20_000, 2_000, 2**20


@dataclass(frozen=True, eq=False)
class Statistics:
    """Of a table, or of a run of its rows. From `low` on, of the rows that are to be fitted."""

    count: int
    gapped: int  # rows that lack something
    blank: int  # rows that lack everything
    first_gap: str  # where it is, as a person would look for it
    gaps: Places  # for each column
    unfitted: Places  # the rows that stay out of the fit, by their places in the whole
    low: Doubles
    high: Doubles
    spread: Spread | None  # only where the preparation needs the exact moments
    mass: float
    levels: dict[int, Doubles]  # for each category column, the mass of each level
    sample: Doubles  # the same rows, however the whole is divided into files
    sample_weights: Doubles | None

    @classmethod
    def of(
        cls,
        table: Table,
        preparation: Preparation,
        first: int = 0,
        total: int | None = None,
        threads: int | None = 1,
    ) -> "Statistics":
        """`table` holds the rows from `first` on, of `total` in all."""
        values, weights, (count, width) = table.values, table.weights, table.values.shape
        drawn = sampled_rows(total or count, width) - first
        drawn = drawn[(drawn >= 0) & (drawn < count)]
        gaps, lacking = _count_gaps(values)
        too_many = {"omit": 1, "estimate": width, "mean": width + 1}[preparation.missing]
        unfitted = np.flatnonzero(lacking >= too_many)
        first_gap = table.where(int((lacking > 0).argmax())) if gaps.any() else ""
        drawn = np.setdiff1d(drawn, unfitted, assume_unique=True) if len(unfitted) else drawn
        sample = np.asarray(values[drawn], np.float64)
        sample_weights = None if weights is None else weights[drawn]
        low, high = extremes(values)
        _check_range(table, low, high)
        if len(unfitted):
            values = np.delete(values, unfitted, axis=0)
            weights = None if weights is None else np.delete(weights, unfitted)
            low, high = extremes(values)
        exact = preparation.scale == "standard" or preparation.missing == "mean"
        return cls(
            count=count,
            gapped=int(np.count_nonzero(lacking)),
            blank=int(np.count_nonzero(lacking == width)),
            first_gap=f"{first_gap} of {table.name}" if first_gap and total else first_gap,
            gaps=gaps,
            unfitted=unfitted + first,
            low=low,
            high=high,
            spread=Spread.of(values, weights, threads) if exact else None,
            mass=len(values) if weights is None else float(weights.sum()),
            levels={
                at: _level_masses(values[:, at], len(table.schema.levels[at]), weights)
                for at, kind in enumerate(table.schema.kinds)
                if kind == "category"
            },
            sample=sample,
            sample_weights=sample_weights,
        )

    @classmethod
    def merged(cls, parts: Sequence["Statistics"]) -> "Statistics":
        """Of the parts' rows together, in order."""
        spreads = [part.spread for part in parts if part.spread]
        weights = [part.sample_weights for part in parts if part.sample_weights is not None]
        return cls(
            count=sum(part.count for part in parts),
            gapped=sum(part.gapped for part in parts),
            blank=sum(part.blank for part in parts),
            first_gap=next((part.first_gap for part in parts if part.first_gap), ""),
            gaps=np.sum([part.gaps for part in parts], axis=0),
            unfitted=np.concatenate([part.unfitted for part in parts]),
            low=np.stack([part.low for part in parts]).min(axis=0),
            high=np.stack([part.high for part in parts]).max(axis=0),
            spread=Spread.merged(spreads) if spreads else None,
            mass=sum(part.mass for part in parts),
            levels={at: np.sum([part.levels[at] for part in parts], 0) for at in parts[0].levels},
            sample=np.concatenate([part.sample for part in parts]),
            sample_weights=np.concatenate(weights) if weights else None,
        )

    def without_sample(self) -> "Statistics":
        return replace(self, sample=self.sample[:0], sample_weights=None)


def _check_range(table: Table, low: Doubles, high: Doubles) -> None:
    from covey.points.arrays import LARGEST_VALUE

    beyond = np.maximum(-low, high) > LARGEST_VALUE
    if not beyond.any():
        return
    column = int(beyond.argmax())
    values = table.values[:, column].astype(np.float64)
    row = int((np.abs(values) > LARGEST_VALUE).argmax())
    fault = f"{values[row]:.3g} is beyond the limit of {LARGEST_VALUE:g}; rescale that column"
    if np.isinf(values[row]):  # a .npy file gets here unchecked
        fault = "a value is infinite"
    name = quoted(table.columns[column])
    raise CoveyError(f"{table.name}, {table.where(row)}, column {name}: {fault}")


def sampled_rows(count: int, width: int) -> Places:
    """Which rows of a table of this shape are in its sample."""
    size = min(_MOST_SAMPLED, max(_FEWEST_SAMPLED, _SAMPLED_CELLS // width))
    if count <= size:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, size, replace=False))


def _count_gaps(values: NDArray[Any]) -> tuple[Places, NDArray[np.int32]]:
    """In each column, and in each row."""
    columns, rows = np.zeros(values.shape[1], np.intp), np.zeros(len(values), np.int32)
    for span in spans(values):
        if np.isnan(values[span].min()):
            gaps = np.isnan(values[span])
            columns += np.einsum("ij->j", gaps, dtype=np.int32)
            rows[span] = np.einsum("ij->i", gaps, dtype=np.int32)
    return columns, rows


def _level_masses(codes: Doubles, count: int, weights: Doubles | None) -> Doubles:
    places = np.fmin(codes, count).astype(np.intp)  # a gap goes past the last level
    return np.bincount(places, weights, count + 1)[:count].astype(np.float64)
