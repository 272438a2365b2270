"""A file's numbers, ready to cluster, with what is needed to speak of them in the file's terms."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray

from covey.display import html_table
from covey.tables.grid import Dialect, Grid


@dataclass(frozen=True)
class Schema:
    """Which columns were clustered, so that they can be found in another file."""

    columns: tuple[str, ...]
    named: bool = True  # False: the file had no header, and the names are covey's own
    positions: tuple[int, ...] = ()  # among the file's columns, from 0
    width: int = 0  # how many columns the file had


@dataclass(frozen=True, eq=False)
class Label:
    """The column of known classes."""

    name: str
    classes: tuple[str, ...]  # sorted
    codes: NDArray[np.intp]  # each row's place in `classes`, or -1 for none

    @property
    def values(self) -> NDArray[np.object_]:
        """Each row's class, or "" for none."""
        return np.array([*self.classes, ""], dtype=object)[self.codes]


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """What `read_table` found. It can be passed wherever an array can."""

    values: NDArray[Any]  # (rows, columns), with NaN for a missing value
    schema: Schema
    names: tuple[str, ...]  # of all the file's columns, each one distinct
    carried: Mapping[str, str]  # columns left out, and why: "id", "text", "date", ...
    label: Label | None
    weights: NDArray[np.float64] | None
    weights_column: str | None
    description: str  # one line: what was read, and what was left out
    notices: tuple[str, ...]
    path: Path | None  # None for a pipe
    dialect: Dialect
    grid: Grid = field(repr=False)
    places: NDArray[np.int64] | None = None  # `lines`, where it is not 1, 2, 3, ...

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns of `values`."""
        return self.schema.columns

    @property
    def name(self) -> str:
        return self.grid.name

    @property
    def stem(self) -> str:
        """The start of the names of files made from this one."""
        if self.path is None:
            return "stdin"
        return (Path(self.path.stem) if self.path.suffix.lower() == ".gz" else self.path).stem

    @property
    def clustered_suffix(self) -> str:
        """The extension of what `write_clustered` writes."""
        return ".parquet" if self.grid.format == "parquet" else ".csv"

    @property
    def lines(self) -> NDArray[np.int64]:
        """Each row's line in the file, or row in the sheet, from 1."""
        return np.arange(1, len(self) + 1) if self.places is None else self.places

    @property
    def id_column(self) -> str | None:
        """The column that names the rows, if one does."""
        return next((name for name, why in self.carried.items() if why in ("id", "name")), None)

    def where(self, row: int) -> str:
        """Row `row` (from 0) as a person would look for it: "line 12", or in a sheet "row 12"."""
        return f"{self.grid.unit} {row + 1 if self.places is None else self.places[row]}"

    def texts(self, column: str) -> list[str]:
        """Any column's cells as typed. This reads the file again."""
        key = str(self.names.index(column))
        cells = pl.concat(as_text(block[key]) for block in self.grid.blocks())
        return cells.fill_null("").to_list()

    def __len__(self) -> int:
        return len(self.values)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        return f"Table({self.description})"

    def _repr_html_(self) -> str:
        return html_table(self.description, self.columns, self.values[:5].tolist(), self.notices)


def as_text(cells: pl.Series) -> pl.Series:
    """A column of any Parquet type as text."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration):
        return pl.Series(
            [None if cell is None else str(cell) for cell in cells.to_list()], dtype=str
        )
    return cells.cast(pl.String)
