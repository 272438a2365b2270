"""The chosen columns as one matrix, with what each of its columns means."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.tables.grid import Grid, as_text
from covey.tables.levels import TRUTHS, coded, truths_of
from covey.tables.names import element_names, folded
from covey.tables.reading.columns.choices import Chosen
from covey.tables.reading.columns.converting import Converted
from covey.tables.reading.columns.dates import read_dates
from covey.tables.reading.columns.kinds import holds_codes
from covey.tables.reading.columns.survey import FileColumn
from covey.tables.schema import Kind, Schema
from covey.wording import counted, listed, quoted

_TRUTH = {word: float(truth) for pair in TRUTHS for truth, word in enumerate(pair)}


@dataclass(frozen=True)
class _Feature:
    """One of the file's columns, ready to cluster."""

    column: FileColumn
    kind: Kind = "number"
    values: NDArray[Any] | None = None  # None: among the converted numbers; 2-D: vectors
    levels: tuple[str, ...] = ()
    day_first: bool | None = None

    @property
    def names(self) -> list[str]:
        if self.values is None or self.values.ndim == 1:
            return [self.column.name]
        return element_names(self.column.name, self.values.shape[1])


@dataclass(frozen=True)
class Features:
    grid: Grid
    data: Converted
    chosen: Chosen
    like: Schema | None
    day_first: bool | None

    def assemble(self, columns: Sequence[FileColumn]) -> tuple[NDArray[Any], Schema]:
        features: list[_Feature] = []
        names: list[str] = []
        for column in columns:
            known = self.like.levels[len(names) : len(names) + 1] if self.like else ()
            features.append(self._feature(column, known[0] if known else None))
            names += features[-1].names
        flat = len(names) == len(features)
        schema = Schema(
            columns=tuple(names),
            named=self.grid.named,
            positions=tuple(column.index for column in columns) if flat else (),
            width=len(self.grid.header) if flat else 0,
            kinds=tuple(feature.kind for feature in features for _ in feature.names),
            levels=tuple(feature.levels for feature in features for _ in feature.names),
            day_first=next((f.day_first for f in features if f.day_first is not None), None),
        )
        return self._matrix(features), self._renamed(schema)

    def _matrix(self, features: Sequence[_Feature]) -> NDArray[Any]:
        vectors = [f.values for f in features if f.values is not None and f.values.ndim == 2]
        if len(vectors) == len(features):  # these keep their type, and often their memory
            return vectors[0] if len(vectors) == 1 else np.hstack(vectors)
        pieces: list[int | NDArray[np.float64]] = []
        for feature in features:
            if feature.values is None:
                pieces.append(feature.column.index)
            else:
                pieces += list(feature.values.reshape(self.data.rows, -1).T)
        return self.data.matrix(pieces)

    def _renamed(self, schema: Schema) -> Schema:
        if (like := self.like) is None:
            return schema
        if len(schema.columns) != len(like.columns):
            raise CoveyError(
                f"{self.grid.name} has {counted(len(schema.columns), 'column')} of numbers, where "
                f"{len(like.columns):,} {'is' if len(like.columns) == 1 else 'are'} needed: "
                f"{listed(folded(like.columns))}"
            )
        return replace(schema, columns=like.columns, named=like.named, kinds=like.kinds)

    def _feature(self, column: FileColumn, known: tuple[str, ...] | None) -> _Feature:
        index, data = column.index, self.data
        kind = self.chosen.kinds.get(index)
        if column.content == "other":
            raise CoveyError(
                f"{self.grid.name}, column {quoted(column.name)}: values of this type cannot be "
                "clustered; save them as numbers or text"
            )
        if column.content == "vector":
            vectors = data.vectors(index)
            if vectors.fault or not vectors.length:
                row, fault = vectors.fault or (0, "no numbers")
                self._stop(column, row, f"the list has {fault}")
            return _Feature(column, values=vectors.values)
        if index not in data.cells:
            return _Feature(column, levels=known or ())
        if index in data.order and index not in data.dates and not holds_codes(column, data):
            return _Feature(column)
        if data.cells[index].dtype != pl.Categorical or kind == "date":
            return self._dates(column)
        levels, codes = data.coded(index)
        truths = truths_of(levels)
        if kind in ("boolean", "number") or (kind is None and truths):
            return self._truths(column, truths if known is None else known)
        if known is not None:
            levels, codes = coded(data.cells[index], known, data.literal)
        return _Feature(column, "category", np.where(codes < 0, np.nan, codes), levels)

    def _truths(self, column: FileColumn, spelled: tuple[str, ...] | None) -> _Feature:
        levels, codes = self.data.coded(column.index)
        truths = np.array([*(_TRUTH.get(level.casefold(), -1) for level in levels), np.nan])[codes]
        if (truths < 0).any():
            row = int((truths < 0).argmax())
            self._stop(column, row, f"{quoted(levels[codes[row]])} is neither yes nor no")
        return _Feature(column, "boolean", truths, spelled or ())

    def _dates(self, column: FileColumn) -> _Feature:
        cells = self.data.cells[column.index]
        dates = self.data.dates.get(column.index) or read_dates(cells, self.day_first)
        if dates.fault is not None:
            self._stop(column, dates.fault, f"{quoted(as_text(cells)[dates.fault])} is not a date")
        if dates.doubt is not None:
            raise CoveyError(
                f"{self._place(column, dates.doubt)}: does {quoted(cells[dates.doubt])} begin with "
                "the day, or the month? Use --day-first or --month-first"
            )
        return _Feature(column, "date", dates.days, day_first=dates.day_first)

    def _place(self, column: FileColumn, row: int) -> str:
        line = self.data.lines[row]
        return f"{self.grid.name}, {self.grid.unit} {line}, column {quoted(column.name)}"

    def _stop(self, column: FileColumn, row: int, fault: str) -> NoReturn:
        raise CoveyError(f"{self._place(column, row)}: {fault}. {column.remedy}")
