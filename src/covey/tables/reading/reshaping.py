"""Tables made from tables: turned on their side, or matched to another's columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.tables.grid import Declared, Grid, numbered
from covey.tables.levels import coded
from covey.tables.matching import match_names, match_order
from covey.tables.names import find_names, tidy_names
from covey.tables.reading.assembling import grid_table
from covey.tables.reading.options import ReadOptions
from covey.tables.schema import Schema
from covey.tables.table import Table
from covey.wording import listed


def transposed(table: Table) -> Table:
    """One row for each of the table's features, and one feature for each of its rows."""
    if not table.schema.numeric:
        raise CoveyError(f"{table.name}: only columns of numbers can be transposed")
    ids = table.texts(table.id_column) if table.id_column else [""] * len(table)
    columns = tidy_names([name.strip() or f"row{at}" for at, name in enumerate(ids, 1)])
    schema = Schema(columns, named=table.id_column is not None)
    values: Any = table.values.T
    values = values.tocsr() if table.sparse else np.ascontiguousarray(values)
    turned = named_rows(table.grid, table.columns, values, schema)
    notices = list(table.notices)
    if others := [name for name in table.carried if name != table.id_column]:
        notices.append(f"only the columns of numbers became rows, and not {listed(others)}")
    grid = replace(turned.grid, details=(*table.grid.details, "transposed"))
    return replace(turned, grid=grid, notices=tuple(notices))


def named_rows(source: Grid, names: Sequence[str], values: NDArray[Any], schema: Schema) -> Table:
    """A table whose rows are not the file's. Its clustered file holds just their names."""
    block = numbered(pl.DataFrame({"name": names}, schema={"name": pl.String}), 0)
    grid = Grid(
        name=source.name,
        format="frame",
        header=("name",),
        blocks=lambda: iter([block]),
        path=source.path,
        dialect=source.dialect,
        declared=Declared({0: "text"}),
    )
    return Table(
        values=values,
        schema=schema,
        names=grid.header,
        carried={"name": "name"},
        label=None,
        weights=None,
        weights_column=None,
        notices=(),
        grid=grid,
    )


def matched(table: Table, like: Schema) -> Table:
    """The table with the schema's columns and codes. Any that it left out are read now."""
    own = table.schema
    places = find_names(like.columns, own.columns) if own.named and like.named else None
    if places is None:
        everything = range(len(own.columns))
        places = list(match_order(like, table.name, 0, everything, everything))
    found = [place for place in places if place is not None]
    if len(found) < len(places) or not _same_kinds([own.kinds[at] for at in found], like.kinds):
        if table.sparse or (not own.width and table.names == ("name",)):  # nothing else to read
            match_names(like, table.name, own.columns)
        return grid_table(table.grid, ReadOptions(), like)
    values = table.values if found == list(range(len(own.columns))) else table.values[:, found]
    levels = list(like.levels)
    for at, place in enumerate(found):
        if like.kinds[at] == "category" and own.levels[place] != like.levels[at]:
            spelled = pl.Series(own.levels[place], dtype=pl.String)
            levels[at], codes = coded(spelled, like.levels[at], literal=True)
            values = values.copy() if values is table.values else values
            gaps = np.nan_to_num(values[:, at], nan=-1).astype(np.intp)
            values[:, at] = np.append(codes, np.nan)[gaps]
    positions = tuple(own.positions[at] for at in found) if own.width else ()
    schema = replace(like, positions=positions, width=own.width, levels=tuple(levels))
    return replace(table, values=values, schema=schema)


def _same_kinds(kinds: Sequence[str], others: Sequence[str]) -> bool:
    return all(
        a == b or {a, b} == {"number", "boolean"} for a, b in zip(kinds, others, strict=True)
    )
