"""What preparation needs to know of the columns. Those of several files merge into the whole's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.preparation import Preparation
from covey.tables.table import Table
from covey.wording import quoted

Doubles: TypeAlias = NDArray[np.float64]
Places: TypeAlias = NDArray[np.intp]

_BLOCK_CELLS = 2**17
_FOLDED_CELLS = 1024
# The sample: 20,000 rows put a quartile within about 0.01 deviations; wide tables give fewer.
_MOST_SAMPLED, _FEWEST_SAMPLED, _SAMPLED_CELLS = 20_000, 2_000, 2**20


def spans(values: NDArray[Any]) -> Iterator[slice]:
    """Runs of rows that fit in the cache, so that a memory-mapped array is never copied whole."""
    step = max(1, _BLOCK_CELLS // max(1, values.shape[1]))
    return (slice(start, start + step) for start in range(0, len(values), step))


def row_blocks(values: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (values[span] for span in spans(values))


def has_gaps(values: NDArray[Any]) -> bool:
    return any(np.isnan(block.min()) for block in row_blocks(values))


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
        low = np.min([part.low for part in parts], axis=0)
        high = np.max([part.high for part in parts], axis=0)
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
        return Spread(*(each[columns] for each in vars(self).values()))


def _frame(low: Doubles, high: Doubles) -> tuple[Doubles, Doubles]:
    """An origin and a unit for each column, even one that is constant or empty."""
    return np.where(low <= high, low, 0.0), np.where(low < high, high - low, 1.0)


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
            low=np.min([part.low for part in parts], axis=0),
            high=np.max([part.high for part in parts], axis=0),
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

    for column in np.flatnonzero(np.maximum(-low, high) > LARGEST_VALUE)[:1]:
        values = table.values[:, column].astype(np.float64)
        row = int((np.abs(values) > LARGEST_VALUE).argmax())
        fault = (
            "a value is infinite"  # a .npy file gets here unchecked
            if np.isinf(values[row])
            else f"{values[row]:.3g} is beyond the limit of {LARGEST_VALUE:g}; rescale that column"
        )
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


def sorted_columns(sample: Doubles) -> list[Doubles]:
    """Each column's values in order, without its gaps. A column of gaps alone gives one 0."""
    columns = np.sort(sample.T.copy())
    counts = np.count_nonzero(~np.isnan(columns), axis=1)
    return [
        each[:count] if count else np.zeros(1) for each, count in zip(columns, counts, strict=True)
    ]
