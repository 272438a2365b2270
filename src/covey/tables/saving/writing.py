"""The clustered file, and plain tables of results. Write to a path from `Outputs.stage`."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.tables.grid import Dialect, as_text
from covey.tables.names import distinct, vector_of
from covey.tables.table import Table

# An array (masked or NaN where there is no value), or any sequence (None for no value).
Values = NDArray[Any] | Sequence[Any]

_WIDE = 100  # features
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_POINTED = r"^(-?\d+)\.([\de+-]+)$"
_HARMLESS = r"^ *(?:[-+][$€£]?[\d.,][\d.,' ]*(?:[eE][-+]?\d+)? ?[%€]?|-+|\+) *$"


def write_clustered(
    path: str | os.PathLike[str],
    table: Table,
    added: Mapping[str, Values],
    progress: Callable[[str, int, int], None] | None = None,
) -> tuple[str, ...]:
    """Write every row and column of the table's file, as typed, followed by the `added` columns.

    Vectors, and the features of a wide table, are not copied; its rows are then known by their
    ids, or else by a new column `row`. Returns the names of the added columns: where the file has
    a `cluster` already, the new one is `cluster_2`.
    """
    grid, taken = table.grid, [*table.names, *(name.lower() for name in table.names)]
    names = distinct(added, taken)
    bulk = _bulk(table)
    copied = [at for at in range(len(table.names)) if at not in bulk and at not in grid.unwritten]
    header = [(table.names if bulk and not grid.named else grid.header)[at] for at in copied]
    columns = list(added.values())
    if bulk and table.id_column is None:
        header += distinct(["row"], [*taken, *names])
        columns.insert(0, np.arange(1, len(table) + 1))
    header += names
    for values in added.values():
        if len(values) != len(table):
            raise CoveyError(f"{len(values):,} values cannot be added to {len(table):,} rows")
    extra = _frame(columns, first=len(table.names))

    def frames() -> Iterator[pl.DataFrame]:
        done = 0
        for block in grid.blocks() if copied else [extra]:
            kept = [block[str(at)] for at in copied]
            yield pl.DataFrame([*kept, *extra.slice(done, block.height)])
            done += block.height
            if progress:
                progress("writing", done, len(table))

    if table.clustered_suffix == ".parquet":
        _write_parquet(path, header, frames(), grid.metadata)
    else:
        _write(
            path, header if grid.named or bulk else None, _spelled(table, frames()), table.dialect
        )
    return names


def _bulk(table: Table) -> set[int]:
    """The file's columns that nobody would want a second copy of."""
    if table.schema.width:
        return set(table.schema.positions) if table.sparse or len(table.columns) > _WIDE else set()
    vectors = {vector_of(name) for name in table.columns}
    return {at for at, name in enumerate(table.names) if name in vectors}


def _spelled(table: Table, frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The frames as a text file can hold them, and a spreadsheet can safely open them."""
    schema, marks = table.schema, table.grid.declared.decimals
    kinds = zip(schema.positions, schema.kinds, strict=False)
    numbers = {str(at) for at, kind in kinds if kind == "number"}  # these need no escaping
    # A sheet's own numbers were spelled with points, and must match those typed with commas.
    pointed = [str(at) for at in marks if marks[at] == "." != table.dialect.decimal]
    for frame in frames:
        worded = [key for key in frame.columns if key not in numbers and _is_worded(frame[key])]
        frame = frame.with_columns(_escaped(as_text(frame[key])) for key in worded)
        respelled = (frame[key] for key in pointed if key in frame.columns)
        yield frame.with_columns(cells.str.replace(_POINTED, "$1,$2") for cells in respelled)


def _is_worded(cells: pl.Series) -> bool:
    return not (cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Date, pl.Datetime))


def _write_parquet(
    path: str | os.PathLike[str],
    header: Sequence[str],
    frames: Iterable[pl.DataFrame],
    metadata: Mapping[str, str],
) -> None:
    whole = pl.concat(frames, rechunk=False)
    whole.columns = list(header)
    with Path(path).open("wb") as file:
        if metadata and find_spec("pyarrow"):  # pandas looks for its index in pyarrow's own schema
            from pyarrow import parquet

            parquet.write_table(whole.to_arrow().replace_schema_metadata(metadata), file)
            return
        try:
            whole.write_parquet(file, metadata=dict(metadata))
        except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
            raise OSError(str(error).rpartition(": ")[2]) from error


def write_csv(
    path: str | os.PathLike[str],
    columns: Mapping[str, Values] | Iterable[tuple[str, Values]],
    dialect: Dialect | None = None,
) -> None:
    """Write named columns of results. A table's `dialect` makes them open as its file does."""
    pairs = list(columns.items() if isinstance(columns, Mapping) else columns)
    frame = _frame(values for _, values in pairs)
    frame = frame.with_columns(_escaped(cells) for cells in frame if cells.dtype == pl.String)
    _write(path, distinct(name for name, _ in pairs), [frame], dialect or Dialect())


def _frame(columns: Iterable[Values], first: int = 0) -> pl.DataFrame:
    def series(values: Values) -> pl.Series:
        if isinstance(values, np.ma.MaskedArray):
            return pl.Series(values.data).set(pl.Series(np.ma.getmaskarray(values)), None)
        if isinstance(values, np.ndarray) and values.dtype != object:
            return pl.Series(values, nan_to_null=True)
        real = float | np.floating
        cells = [None if isinstance(cell, real) and math.isnan(cell) else cell for cell in values]
        return pl.Series(cells, strict=False)

    return pl.DataFrame({str(at): series(values) for at, values in enumerate(columns, first)})


def _write(
    path: str | os.PathLike[str],
    header: Sequence[str] | None,
    frames: Iterable[pl.DataFrame],
    dialect: Dialect,
) -> None:
    # Spaces cannot show an empty cell, and few programs take §, so those come back as a true CSV.
    delimiter = dialect.delimiter
    if delimiter == " " or not delimiter.isascii():
        delimiter = ";" if dialect.decimal == "," else ","

    def lines(frame: pl.DataFrame) -> str:
        return frame.write_csv(
            include_header=False,
            separator=delimiter,
            line_terminator=dialect.newline,
            decimal_comma=dialect.decimal == ",",
        )

    with Path(path).open("w", encoding=dialect.encoding, errors="replace", newline="") as file:
        if header is not None:
            names = _escaped(pl.Series([name or None for name in header], dtype=pl.String))
            file.write(lines(names.to_frame().transpose()))
        for frame in frames:
            file.write(lines(frame))


def _escaped(cells: pl.Series) -> pl.Series:
    """With an apostrophe before whatever a spreadsheet would run as a formula."""
    risky = cells.str.contains(_FORMULA)
    if not risky.any():
        return cells
    risky &= ~cells.str.contains(_HARMLESS)
    return ("'" + cells).zip_with(risky.fill_null(False), cells).alias(cells.name)
