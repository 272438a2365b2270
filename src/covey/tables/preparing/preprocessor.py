"""The one way from a table's values to the rows that are clustered, and back."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from covey.preparation import Decision, Preparation
from covey.tables.preparing.blocks import Doubles, Places, has_gaps, spans
from covey.tables.preparing.categories import Coding
from covey.tables.preparing.donors import Donors
from covey.tables.preparing.scaling import Scaling
from covey.tables.preparing.statistics import Statistics
from covey.tables.preparing.tails import Fences, Logs
from covey.tables.schema import Schema

Shares: TypeAlias = dict[str, dict[str, Doubles]]  # by column and level, one for each cluster


class Prepared(NamedTuple):
    rows: NDArray[Any]  # with NaN only in a row that has no values, or under "omit"
    outliers: NDArray[np.bool_] | None  # for each row; None if they are not looked for


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Numbers, dates and yes/no columns come first, each through `logs`, `fences` and `scaling`.

    A block of columns for each category follows. Last, the gaps are filled.
    """

    schema: Schema
    preparation: Preparation
    logs: Logs | None = None
    fences: Fences | None = None
    scaling: Scaling | None = None
    codings: tuple[Coding, ...] = ()
    means: Doubles | None = None  # prepared; they fill the gaps under "mean"
    donors: Donors | None = None  # they do under "estimate"
    decisions: tuple[Decision, ...] = ()
    keeps_codes: bool = False  # whether the distance compares categories as they are

    @cached_property
    def numbers(self) -> Places:
        """The places of the columns that are not coded as categories."""
        return np.flatnonzero(
            [self.keeps_codes or kind != "category" for kind in self.schema.kinds]
        )

    @cached_property
    def owners(self) -> Places:
        """For each prepared column, the table's column that it comes from."""
        blocks = (np.full(coding.width, coding.column) for coding in self.codings)
        return np.concatenate([self.numbers, *blocks])

    @property
    def width(self) -> int:
        return len(self.owners)

    @property
    def names(self) -> tuple[str, ...]:
        """Of the prepared columns, for the axes of a plot."""
        names = [self.schema.columns[at] for at in self.numbers]
        for coding in self.codings:
            name, levels = self.schema.columns[coding.column], self.schema.levels[coding.column]
            names += [f"{name}: {levels[at]}" for at in coding.common[-coding.width :]] or [name]
        return tuple(names)

    @property
    def rescales(self) -> bool:
        """Whether distances between prepared rows are in other units than the table's."""
        return bool(self.logs or self.scaling or self.codings)

    @property
    def plain(self) -> bool:
        """Whether it leaves a complete row as it is."""
        return not (self.rescales or self.fences)

    @property
    def scale(self) -> str | None:
        """The --scale that was applied, if any."""
        return None if self.preparation.scale == "none" else self.preparation.scale

    def leaves(self, statistics: Statistics) -> bool:
        """Whether it changes no value of the rows that these statistics are of."""
        if self.rescales or statistics.gapped:
            return False
        return not (self.fences and self.fences.crossed(statistics.low, statistics.high).any())

    def apply(self, values: NDArray[Any], threads: int | None = 1) -> Prepared:
        """`values` is coded as `schema` says. It comes back itself where nothing changes."""
        from covey.points import Workers

        fills = self.means is not None or self.donors is not None
        if self.plain and not (fills and has_gaps(values)):
            return Prepared(values, None)
        narrow = not self.rescales and self.means is None and values.dtype == np.float32
        rows = np.empty((len(values), self.width), np.float32 if narrow else np.float64)
        outliers = np.zeros(len(values), bool)

        def prepare(span: slice) -> None:
            outliers[span] = self._code(values[span], rows[span])
            if fills and np.isnan(rows[span].min()):
                self._fill(rows[span])

        Workers.of(threads).map(prepare, list(spans(rows)))
        return Prepared(rows, outliers if self.fences else None)

    def coded(self, values: NDArray[Any]) -> Doubles:
        """Prepared, with the gaps left open."""
        unfilled = replace(self, means=None, donors=None)
        return np.asarray(unfilled.apply(values).rows, np.float64)

    def placed(self, centers: NDArray[Any], shares: Shares | None = None) -> Doubles:
        """The reverse of `restore` and `shares`, for starting centres."""
        placed = replace(self, fences=None).coded(centers)
        for coding in self.codings:
            if (known := (shares or {}).get(self.schema.columns[coding.column])) is not None:
                levels, none = self.schema.levels[coding.column], np.zeros(len(centers))
                mix = np.array([*(known.get(levels[at], none) for at in coding.common), none])
                mix[-1] = 1 - mix.sum(axis=0)
                placed[:, self.owners == coding.column] = mix.T @ coding.codes
        return placed

    def _code(self, values: NDArray[Any], out: NDArray[Any]) -> NDArray[np.bool_] | bool:
        count = start = len(self.numbers)
        in_place = not self.codings and out.dtype == np.float64
        numbers = out if in_place else np.empty((len(out), count))
        numbers[:] = values.take(self.numbers, axis=1) if self.codings else values
        if self.logs:
            self.logs.apply(numbers)
        outliers = self.fences.apply(numbers) if self.fences else False
        if self.scaling:
            self.scaling.apply(numbers, out=numbers)
        if not in_place:
            out[:, :count] = numbers
        for coding in self.codings:
            out[:, start : (start := start + coding.width)] = coding.apply(values[:, coding.column])
        return outliers

    def _fill(self, rows: NDArray[Any]) -> None:
        gaps = np.isnan(rows)
        if self.donors:
            lacking = np.einsum("ij->i", gaps, dtype=np.int32)
            gapped = np.flatnonzero((lacking > 0) & (lacking < self.width))
            self.donors.fill(filled := rows[gapped].astype(np.float64, copy=False))
            rows[gapped] = filled
        else:
            np.copyto(rows, np.asarray(self.means), where=gaps)

    def restore(self, centers: NDArray[Any]) -> Doubles:
        """Prepared centres in the table's columns and units; of a category, the commonest level."""
        numbers = np.array(centers[:, : len(self.numbers)], np.float64)
        numbers = self.scaling.invert(numbers) if self.scaling else numbers
        if self.logs:
            self.logs.invert(numbers)
        restored = np.full((len(centers), len(self.schema.columns)), np.nan)
        restored[:, self.numbers] = numbers
        for coding, shares in zip(self.codings, self._shares(centers), strict=True):
            if len(coding.common):
                restored[:, coding.column] = coding.common[shares[:, :-1].argmax(axis=1)]
        return restored

    def shares(self, centers: NDArray[Any]) -> Shares:
        """For each category column, each common level's share in each cluster."""
        found = {}
        for coding, shares in zip(self.codings, self._shares(centers), strict=True):
            levels = [self.schema.levels[coding.column][level] for level in coding.common]
            found[self.schema.columns[coding.column]] = dict(zip(levels, shares.T, strict=False))
        return found

    def _shares(self, centers: NDArray[Any]) -> list[Doubles]:
        return [coding.shares(centers[:, self.owners == coding.column]) for coding in self.codings]
