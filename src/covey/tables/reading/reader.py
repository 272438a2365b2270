"""From a file, a frame or an array to a Table."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import polars as pl
from numpy.typing import ArrayLike

from covey.errors import CoveyError
from covey.progress import Progress, as_progress
from covey.tables.grid import LINE, Format, Grid
from covey.tables.reading.assembling import array_table, grid_table
from covey.tables.reading.checks import (
    check_no_totals,
    check_weights,
    counts_its_rows,
    lines_of_totals,
)
from covey.tables.reading.formats import arrays
from covey.tables.reading.formats.arff import is_arff, read_arff
from covey.tables.reading.formats.columnar import read_arrow, read_json
from covey.tables.reading.formats.delimited import read_delimited
from covey.tables.reading.options import ReadOptions, in_python
from covey.tables.reading.reshaping import matched, transposed
from covey.tables.reading.source import Source
from covey.tables.reading.sparse import SparseCells, sparse_table
from covey.tables.schema import Schema
from covey.tables.table import Table
from covey.wording import counted

if TYPE_CHECKING:
    from covey.tables.reading.formats.frames import PandasFrame

Data: TypeAlias = (
    "str | os.PathLike[str] | Table | pl.DataFrame | pl.LazyFrame | PandasFrame | ArrayLike"
)


def read_table(
    path: Data,
    options: ReadOptions | None = None,
    *,
    like: Schema | None = None,
    progress: Progress | bool | None = None,
    **overrides: Any,
) -> Table:
    """Read a file ("-" is stdin), a pandas or Polars frame, or an array.

    A file may be CSV, TSV, space-aligned text, ARFF, Excel, ODS, Parquet, Arrow, JSON Lines, .npy
    or .npz. `overrides` are the fields of ReadOptions, such as label="species" or all_columns=True.

    With `like` (a table's or a model's `schema`) the result has exactly those columns, in that
    order and with the same codes; a level that `like` lacks is added after its own. A Table keeps
    the roles that it was read with, and is only matched to `like`.
    """
    options = replace(options or ReadOptions(), **overrides)
    if isinstance(path, Table):
        if replace(options, all_columns=False) != ReadOptions():
            raise CoveyError("a Table has been read already; give these options to read_table then")
        return path if like is None else matched(path, like)
    if isinstance(path, str | os.PathLike):
        return replace(_read(path, options, like, progress), asked=options)
    try:
        table = _read(path, options, like, progress)
    except CoveyError as error:
        error.args = (in_python(str(error)),)
        raise
    return replace(table, asked=options, notices=tuple(map(in_python, table.notices)))


def _read(
    path: Data, options: ReadOptions, like: Schema | None, progress: Progress | bool | None
) -> Table:
    if options.transpose:
        upright = replace(options, transpose=False, label=False, all_columns=False)
        table = transposed(read_table(path, upright, progress=progress))
        return table if like is None else matched(table, like)
    grid, array = open_grid(opened(path), options)
    if options.column_names is not None:
        grid = _with_names(grid, options.column_names)
    if isinstance(array, SparseCells):
        return check_weights(sparse_table(grid, array, options, like))
    if array is not None:
        return check_weights(array_table(grid, array, options, like))
    table = grid_table(grid, options, like, as_progress(progress))
    if options.skip is None and options.header is None and counts_its_rows(table):
        line = int(table.lines[0])
        told = f"line {line} counts the rows, and is skipped; if it is a row, use --skip {line - 1}"
        grid = _without([line], grid, told)
        table = grid_table(grid, options, like)
    if options.footer is None and grid.format in ("text", "workbook"):
        if lines := lines_of_totals(table):
            told = f"left out {counted(len(lines), 'row')} of totals, from {grid.unit} {lines[0]}"
            grid = _without(lines, grid, f"{told}; to keep such rows, use --footer 0")
            table = grid_table(grid, options, like)
        check_no_totals(table)
    return check_weights(table)


def _with_names(grid: Grid, names: Sequence[str] | str) -> Grid:
    if grid.named:
        raise CoveyError(f"{grid.name} names its columns itself; drop --column-names")
    if isinstance(names, str):
        source = Source.at(names)
        text = source.content().decode(source.find_encoding(), "replace")
        names = re.split(r"\r\n?|\n", text.rstrip("\r\n"))  # a word may hold any other separator
    if len(names) != len(grid.header):
        raise CoveyError(
            f"{grid.name} has {counted(len(grid.header), 'column')}, but --column-names gives "
            f"{counted(len(names), 'name')}; a file of names has one on each line"
        )
    return replace(grid, header=tuple(names))


def _without(lines: list[int], grid: Grid, notice: str) -> Grid:
    return replace(
        grid,
        blocks=lambda: (block.filter(~pl.col(LINE).is_in(lines)) for block in grid.blocks()),
        typed_blocks=None,
        notices={**grid.notices, notice: None},
    )


def opened(data: Data) -> "Source | Data":
    """A path as a source, which can be read more than once even if it is a pipe."""
    return Source.at(data) if isinstance(data, str | os.PathLike) else data


def open_grid(source: "Source | Data", options: ReadOptions) -> arrays.Opened:
    """The cells; and for a matrix of numbers, which needs no reading, the matrix as well."""
    if not isinstance(source, Source):
        from covey.tables.reading.formats.frames import in_memory

        return in_memory(source)
    format, array = format_of(source), None
    if format == "workbook":
        from covey.tables.reading.formats.workbook import read_workbook

        grid = read_workbook(source, options)
    elif options.sheet is not None:
        raise CoveyError(f"{source.name} is not a workbook, so it has no sheets; drop --sheet")
    elif format in ("npy", "npz"):
        grid, array = arrays.read_npy(source) if format == "npy" else arrays.read_npz(source)
    elif format == "parquet":
        from covey.tables.reading.formats.parquet import ParquetFile

        grid = ParquetFile.at(source).grid()
    elif format == "arrow":
        grid = read_arrow(source)
    elif is_arff(source, encoding := options.encoding or source.find_encoding()):
        from covey.tables.reading.formats.sparse_arff import read_sparse_arff

        sparse = None if options.categories else read_sparse_arff(source, encoding)
        grid, array = sparse or (read_arff(source, encoding), None)
    else:
        grid = read_json(source, encoding) or read_delimited(source, encoding, options)
    return replace(grid, path=source.path), array


def format_of(source: Source) -> Format:
    """What the file's first bytes say that it is. Every format of text is "text" here."""
    with source.open() as stream:
        start = stream.read(6)
    if not start:
        raise CoveyError(f"{source.name} is empty")
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "npz" if arrays.is_npz(source) else "workbook"
    if start == b"\x93NUMPY":
        return "npy"
    if start.startswith(b"PAR1") and not start[4:].decode("latin-1").isprintable():
        return "parquet"
    return "arrow" if start.startswith((b"ARROW1", b"\xff\xff\xff\xff")) else "text"
