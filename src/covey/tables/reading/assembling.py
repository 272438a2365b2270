"""From a grid of cells, or an array, to a Table."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.progress import Progress
from covey.tables.grid import Grid
from covey.tables.matching import match_order
from covey.tables.names import tidy_names
from covey.tables.reading.checks import check_numbers
from covey.tables.reading.columns.choices import Chosen
from covey.tables.reading.columns.converting import Converted, convert
from covey.tables.reading.columns.features import Features
from covey.tables.reading.columns.kinds import wanted_of
from covey.tables.reading.columns.labels import choose_label, label_candidates, last_of
from covey.tables.reading.columns.roles import Roles
from covey.tables.reading.columns.survey import FileColumn, survey
from covey.tables.reading.options import ReadOptions
from covey.tables.schema import Schema
from covey.tables.table import Label, Table
from covey.wording import listed


@np.errstate(over="ignore", invalid="ignore")  # values too large to cluster are refused later
def grid_table(
    grid: Grid, options: ReadOptions, like: Schema | None = None, progress: Progress | None = None
) -> Table:
    """Survey the first rows, read the columns that may matter, and then give each its role."""
    names = tidy_names(grid.header)
    chosen = Chosen.of(grid.name, names, options)
    blocks = (block for block in grid.blocks() if block.height)
    first = next(blocks, None)
    if first is None:
        raise CoveyError(f"{grid.name} has no rows of data")
    columns = survey(grid, first, names, options)
    if like:
        chosen, options = chosen.like(like, grid, columns), replace(options, all_columns=False)

    classes = [] if chosen.label is None else [columns[chosen.label]]
    if options.label is None:
        free = [column for column in columns if chosen.is_free(column.index)]
        classes = label_candidates(grid, free, picked=options.columns is not None)
    wanted = wanted_of(columns, chosen, options, classes)
    data = convert(grid, chain([first], blocks), wanted, progress)
    if options.label is None:
        chosen = replace(chosen, label=choose_label(grid, classes, data, last_of(grid, columns)))

    roles = Roles(grid, columns, data, options)
    features = [columns[at] for at in roles.features(chosen, like)]
    used = {*(column.index for column in features), chosen.label, chosen.weights}
    carried = {
        column.name: roles.reasons.get(at, "not chosen")
        for at, column in enumerate(columns)
        if at not in used and (grid.header[at].strip() or roles.reasons.get(at) != "empty")
    }
    if not features:
        raise _nothing_to_cluster(
            grid, carried, None if chosen.label is None else names[chosen.label]
        )
    numbers = [column for column in features if column.index in data.order]
    weighing = [] if chosen.weights is None else [columns[chosen.weights]]
    check_numbers(grid, [*numbers, *weighing], int(data.lines[0]))
    weights = None if chosen.weights is None else data.column(chosen.weights)
    day_first = like.day_first if like and options.day_first is None else options.day_first
    values, schema = Features(grid, data, chosen, like, day_first).assemble(features)
    return Table(
        values=values,
        schema=schema,
        names=names,
        carried=carried,
        label=_label(names, chosen, data),
        weights=weights,
        weights_column=None if chosen.weights is None else names[chosen.weights],
        notices=(*grid.notices, *roles.notices),
        grid=_as_found(grid, numbers),
        places=data.lines,
    )


def array_table(
    grid: Grid, array: NDArray[Any], options: ReadOptions, like: Schema | None = None
) -> Table:
    """An array's columns are all features unless told otherwise: a guess would read the file."""
    names = tidy_names(grid.header)
    chosen = Chosen.of(grid.name, names, options)
    if chosen.kinds or (like and not like.numeric):
        return grid_table(grid, options, like)
    features = chosen.features
    if features is None:
        features = [at for at in range(len(names)) if chosen.is_free(at)]
    if like:
        features = match_order(like, grid.name, len(names), features, features)
    if not features:
        raise CoveyError(f"{grid.name} has no column left to cluster")
    taken = {*features, chosen.label, chosen.weights}
    # A run of neighbouring columns is a view, which stays on disk.
    run = features == list(range(features[0], features[-1] + 1))
    label = None
    if chosen.label is not None:
        cells = pl.Series(np.asarray(array[:, chosen.label], np.float64))
        label = Label.of(names[chosen.label], cells)
    schema = like or Schema(tuple(names[at] for at in features), grid.named)
    return Table(
        values=array[:, features[0] : features[-1] + 1] if run else array[:, features],
        schema=replace(schema, positions=tuple(features), width=len(names)),
        names=names,
        carried={name: "ignored" for at, name in enumerate(names) if at not in taken},
        label=label,
        weights=None if chosen.weights is None else np.array(array[:, chosen.weights], np.float64),
        weights_column=None if chosen.weights is None else names[chosen.weights],
        notices=(),
        grid=grid,
    )


def _label(names: Sequence[str], chosen: Chosen, data: Converted) -> Label | None:
    return None if chosen.label is None else Label(names[chosen.label], *data.coded(chosen.label))


def _as_found(grid: Grid, numbers: Sequence[FileColumn]) -> Grid:
    """The grid with the decimal mark and the units that its features turned out to have."""
    details, dialect = list(grid.details), grid.dialect
    if any(column.form.decimal == "," for column in numbers):
        details.append("decimal commas")
        delimiter = ";" if grid.format == "workbook" else dialect.delimiter
        dialect = replace(dialect, decimal=",", delimiter=delimiter)
    if units := list(dict.fromkeys(column.form.unit for column in numbers if column.form.unit)):
        details.append(f"numbers in {listed(units)}")
    return replace(grid, dialect=dialect, details=tuple(details))


def _nothing_to_cluster(grid: Grid, carried: dict[str, str], label: str | None) -> CoveyError:
    found = [f"{name} ({why})" for name, why in carried.items()]
    found += [] if label is None else [f"{label} (label)"]
    if len(grid.header) == 1 and grid.format == "text":
        advice = "if that is wrong, use --delimiter"
    elif {"text", "date"}.intersection(carried.values()):
        advice = "to cluster categories and dates, use --all-columns, or name them in --columns"
    else:
        advice = "if that is wrong, use --columns"
    only = f", only {listed(found)}" if found else ""
    return CoveyError(f"{grid.name} has no numeric column to cluster{only}; {advice}")
