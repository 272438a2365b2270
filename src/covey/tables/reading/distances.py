"""Given distances: a square, a triangle, one long column, or a list of named pairs."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.tables.grid import Grid, as_text
from covey.tables.levels import in_order, tidied
from covey.tables.names import find_names, tidy_names
from covey.tables.reading.assembling import array_table, grid_table
from covey.tables.reading.options import ReadOptions
from covey.tables.reading.reader import Data, format_of, open_grid, opened
from covey.tables.reading.reshaping import named_rows
from covey.tables.reading.source import Source
from covey.tables.reading.sparse import SparseCells
from covey.tables.schema import Schema
from covey.tables.table import Table
from covey.wording import counted, quoted


def read_distances(data: Data, options: ReadOptions | None = None) -> Table:
    """A table whose values are the whole square matrix, or n(n-1)/2 distances in one column."""
    options = replace(options or ReadOptions(), all_columns=False, transpose=False)
    options = replace(options, footer=options.footer or 0)  # a triangle's last rows are short
    if options.column_names is not None:
        raise CoveyError("distances take their names from their own file; drop --column-names")
    source = opened(data)
    if isinstance(source, Source) and format_of(source) == "text":
        from covey.tables.reading.formats.triangle import read_triangle

        options = replace(options, encoding=options.encoding or source.find_encoding())
        if triangle := read_triangle(source, options):
            grid = Grid(source.name, "text", (), path=source.path)
            return _of_things(grid, *triangle)
    if isinstance(data, Table):
        table, grid = data, data.grid
        if table.sparse:
            raise _sparse(table.name)
    else:
        grid, array = open_grid(source, options)
        if isinstance(array, SparseCells):
            raise _sparse(grid.name)
        if array is not None:
            return _squared(array_table(grid, array, options))
        table = grid_table(grid, options)
    if options.columns is None and _lists_pairs(table):
        return _from_pairs(table, options)
    extra = len(table.names) - len(table)
    if options.columns is None and len(table.columns) != len(table) > 1 and extra in (0, 1):
        # A column of distances may look like ids or classes, and in a triangle is mostly blank.
        last = range(1 + extra, len(table.names) + 1)
        table = grid_table(grid, replace(options, columns=last, label=False))
    return _squared(table)


def _sparse(name: str) -> CoveyError:
    return CoveyError(f"{name} is sparse; --metric precomputed needs every distance")


def check_not_distances(table: Table) -> None:
    """Clustering the rows of a matrix of distances gives a result that looks right and is not."""
    if table.sparse or len(table.columns) < 3 or not table.schema.numeric:
        return
    if _is_square_of_distances(table.values):
        shape = "square and symmetric"
    elif _is_triangle_of_distances(table):
        shape = "a triangle"
    else:
        return
    places = [at + 1 for at in table.schema.positions]
    run = places and places == list(range(places[0], places[-1] + 1))
    columns = (
        f"{places[0]}..{places[-1]}" if run else ",".join(map(str, places)) or "and their names"
    )
    raise CoveyError(
        f"{table.name} is {shape} with a zero diagonal, so it holds distances; use hac with "
        f"--metric precomputed. To cluster its rows as points, use --columns {columns}"
    )


def _is_square_of_distances(values: NDArray[Any]) -> bool:
    if len(values) != values.shape[1] or not values[0].max() > 0:
        return False
    if np.abs(values.diagonal()).max() > 1e-6 * values[0].max():
        return False
    return np.allclose(values[0], values[:, 0], 1e-3) and np.allclose(values, values.T, 1e-3)


def _is_triangle_of_distances(table: Table) -> bool:
    """Its emptier columns are not features, so each is judged by its place in the file."""
    extra = len(table.names) - len(table)
    diagonal = np.array(table.schema.positions) - extra
    if extra not in (0, 1) or not len(diagonal) or diagonal.min() < 0:
        return False
    if table.values[diagonal, np.arange(len(diagonal))].any():
        return False
    rows, blank = np.arange(len(table))[:, None], np.isnan(table.values)
    return np.array_equal(blank, rows < diagonal) or np.array_equal(blank, rows > diagonal)


def things_among(pairs: int) -> int:
    """How many things make this many pairs, rounded down."""
    return (1 + math.isqrt(1 + 8 * pairs)) // 2


def _squared(table: Table) -> Table:
    """A square's blank or zero half is filled from the other, and its columns follow its rows."""
    values = table.values
    count = things_among(values.size)
    if 1 in values.shape and count * (count - 1) == 2 * values.size and not np.isnan(values).any():
        return table
    if values.shape[0] != values.shape[1]:
        raise CoveyError(
            f"{table.name} has {counted(len(table), 'row')} of {len(table.columns):,} numbers; "
            "--metric precomputed needs a square matrix, a triangle, one column of n(n-1)/2 "
            "distances, or a list of two names and their distance"
        )
    if table.schema.named and table.id_column:
        places = find_names(tidy_names(table.texts(table.id_column)), table.columns)
        order = [place for place in places if place is not None]
        if len(order) == len(table) and order != sorted(order):
            values = values[:, order]
    halved = not (values[0, 1:].any() and values[1:, 0].any())
    if halved and not (np.triu(values, 1).any() and np.tril(values, -1).any()):
        values = values + values.T - np.diag(values.diagonal())
    if np.isnan(values).any():
        values = _mirrored(table.name, tidy_names(table.columns), values)
    return replace(table, values=values)


def _mirrored(name: str, things: Sequence[str], values: NDArray[np.float64]) -> NDArray[np.float64]:
    values = np.where(np.isnan(values), values.T, values)
    np.fill_diagonal(values, np.nan_to_num(values.diagonal()))
    if np.isnan(values).any():
        one, other = (quoted(things[at]) for at in np.argwhere(np.isnan(values))[0])
        raise CoveyError(f"{name} lacks the distance between {one} and {other}; give every pair's")
    return values


def _of_things(grid: Grid, things: Sequence[str], values: NDArray[np.float64]) -> Table:
    square = _mirrored(grid.name, things, values)
    return named_rows(grid, things, square, Schema(tidy_names(things)))


def _lists_pairs(table: Table) -> bool:
    """Three columns are two names and a distance, unless they make a square."""
    square = len(table) == len(table.columns) > 1 and np.abs(table.values.diagonal()).max() < 1e-6
    return len(table.names) == 3 and not square


def _from_pairs(table: Table, options: ReadOptions) -> Table:
    grid = table.grid
    lone = len(table.columns) == 1 and table.schema.positions
    column = table.schema.positions[0] if lone else 2
    lengths = grid_table(grid, replace(options, columns=[column + 1], label=False)).values[:, 0]
    ends = [as_text(grid.cells(at)).fill_null("") for at in range(3) if at != column]
    spellings = pl.concat(ends, rechunk=True).unique().to_list()
    things = in_order({tidied(text) for text in spellings})
    if len(things) * (len(things) - 1) > 2 * len(table):
        raise CoveyError(
            f"{table.name} names {len(things):,} things in its pairs, which need "
            f"{len(things) * (len(things) - 1) // 2:,} distances, but it has {len(table):,}"
        )
    places = {thing: place for place, thing in enumerate(things)}
    codes = {text: places[tidied(text)] for text in spellings}
    one, other = (cells.replace_strict(codes).to_numpy() for cells in ends)
    values = np.full((len(things), len(things)), np.nan)
    values[one, other] = lengths
    if (twice := np.flatnonzero(np.abs(values[one, other] - lengths) > 0)).size:
        pair = " and ".join(quoted(things[end[twice[0]]]) for end in (one, other))
        raise CoveyError(f"{table.name}, {table.where(twice[0])}: {pair} have two distances")
    return _of_things(grid, things, values)
