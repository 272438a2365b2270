"""From a file to a Table."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.tables.arff import is_arff, read_arff
from covey.tables.binary import read_npy, read_parquet
from covey.tables.delimited import read_delimited
from covey.tables.grid import Grid, counted, listed, quoted
from covey.tables.matching import match_names, match_order
from covey.tables.names import column_names
from covey.tables.options import ReadOptions
from covey.tables.roles import Chosen, guess_label, set_aside, why_not_numbers
from covey.tables.source import Source
from covey.tables.survey import Column, Converted, convert, survey
from covey.tables.table import Label, Schema, Table

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    path: str | os.PathLike[str],
    options: ReadOptions | None = None,
    *,
    like: Schema | None = None,
    progress: Callable[[str, int, int], None] | None = None,
    **overrides: Any,
) -> Table:
    """Read CSV, TSV, space-aligned text, ARFF, Excel, ODS, Parquet or .npy; "-" is stdin.

    `overrides` are the fields of ReadOptions, such as label="species" or skip=2. With `like`
    (a table's or a model's `schema`) the result has exactly those columns, in that order.
    """
    options = replace(options or ReadOptions(), **overrides)
    source = Source.at(path)
    with source.open() as stream:
        start = stream.read(6)
    if not start:
        raise CoveyError(f"{source.name} is empty")
    if start.startswith(_WORKBOOK_STARTS):
        from covey.tables.workbook import read_workbook

        grid = read_workbook(source, options)
    elif options.sheet is not None:
        raise CoveyError(f"{source.name} is not a workbook, so it has no sheets; drop --sheet")
    elif start == b"\x93NUMPY":
        return _array_table(source, *read_npy(source), options, like)
    elif start.startswith(b"PAR1") and not start[4:].decode("latin-1").isprintable():
        grid = read_parquet(source)
    else:
        encoding = options.encoding or source.find_encoding()
        arff = is_arff(source, encoding)
        grid = read_arff(source, encoding) if arff else read_delimited(source, encoding, options)
    return _grid_table(source, grid, options, like, progress)


def _grid_table(
    source: Source,
    grid: Grid,
    options: ReadOptions,
    like: Schema | None,
    progress: Callable[[str, int, int], None] | None,
) -> Table:
    names = column_names(grid.header)
    chosen = Chosen.of(grid.name, names, options)
    if like and grid.named and chosen.features is None:
        chosen = replace(chosen, features=match_names(like, grid.name, names))
    blocks = (block for block in grid.blocks() if block.height)
    first = next(blocks, None)
    if first is None:
        raise CoveyError(f"{grid.name} has no rows of data")
    columns = survey(grid, first, names, options.decimal)
    free = [column for column in columns if chosen.is_free(column.index)]
    if options.label is None and (guess := guess_label(grid, free)):
        chosen = replace(chosen, label=guess.index)
        free.remove(guess)

    given = [*(chosen.features or []), *[at for at in [chosen.weights] if at is not None]]
    open_choice = chosen.features is None
    wanted = [columns[at] for at in given] + [c for c in free if open_choice and c.kind == "number"]
    labels = [] if chosen.label is None else [chosen.label]
    blocks = chain([first], blocks)  # type: ignore[assignment]
    del first
    data = convert(grid, blocks, wanted, labels, progress)

    notices: list[str] = []
    reasons = dict.fromkeys(chosen.ignored, "ignored")
    reasons |= {c.index: why for c in free if (why := why_not_numbers(c))}
    features = chosen.features
    if features is None:
        numeric = [column for column in free if column.index not in reasons]
        aside = set_aside(grid, numeric, data, [] if like else notices)
        if options.label is False:
            aside = {at: why for at, why in aside.items() if why != "named as a label"}
        features = [column.index for column in numeric if column.index not in aside]
        if like:
            places = [c.index for c in numeric if c.numbers or len(numeric) <= len(like.columns)]
            features = match_order(like, grid.name, len(names), places, features)
        reasons |= aside
    if like and len(features) != len(like.columns):
        match_order(like, grid.name, 0, features, features)
    carried = {
        name: reasons.get(at, "not chosen")
        for at, name in enumerate(names)
        if at not in (chosen.label, chosen.weights)
        and (grid.header[at].strip() or reasons.get(at) != "empty")
    }
    for at in features:
        carried.pop(names[at], None)
    if not features:
        raise CoveyError(_no_features(grid, carried, chosen, names))
    _check_numbers(grid, [columns[at] for at in dict.fromkeys(features + given)], data)

    weights = None if chosen.weights is None else data.column(chosen.weights)
    label = None if chosen.label is None else _label(names[chosen.label], data.texts[chosen.label])
    forms = [columns[at].form for at in features]
    decimal = "," if any(form.decimal == "," for form in forms) else "."
    units = list(dict.fromkeys(form.unit for form in forms if form.unit))
    details = (
        *grid.details,
        *["decimal commas"] * (decimal == ","),
        *[f"numbers in {listed(units)}"] * bool(units),
    )
    table = Table(
        values=data.take(features),
        schema=_schema(grid, names, features, like),
        names=names,
        carried=carried,
        label=label,
        weights=weights,
        weights_column=None if chosen.weights is None else names[chosen.weights],
        description="",
        notices=(*grid.notices, *notices),
        path=source.path,
        dialect=replace(grid.dialect, decimal=decimal),
        grid=grid,
        places=data.lines,
    )
    return _finished(table, details)


def _array_table(
    source: Source, grid: Grid, array: NDArray[Any], options: ReadOptions, like: Schema | None
) -> Table:
    """An array's columns are all features unless told otherwise: a guess would read the file."""
    names = column_names(grid.header)
    chosen = Chosen.of(grid.name, names, options)
    features = chosen.features
    if features is None:
        features = [at for at in range(len(names)) if chosen.is_free(at)]
    if like:
        features = match_order(like, grid.name, len(names), features, features)
    taken = {*features, chosen.label, chosen.weights}
    carried = {name: "ignored" for at, name in enumerate(names) if at not in taken}
    if not features:
        raise CoveyError(_no_features(grid, carried, chosen, names))
    # A run of neighbouring columns is a view, which stays on disk.
    run = features == list(range(features[0], features[-1] + 1))
    label = None
    if chosen.label is not None:
        cells = pl.Series(np.asarray(array[:, chosen.label], np.float64)).cast(pl.String)
        label = _label(names[chosen.label], cells)
    table = Table(
        values=array[:, features[0] : features[-1] + 1] if run else array[:, features],
        schema=_schema(grid, names, features, like),
        names=names,
        carried=carried,
        label=label,
        weights=None if chosen.weights is None else np.array(array[:, chosen.weights], np.float64),
        weights_column=None if chosen.weights is None else names[chosen.weights],
        description="",
        notices=(),
        path=source.path,
        dialect=grid.dialect,
        grid=grid,
    )
    return _finished(table, ())


def _schema(grid: Grid, names: Sequence[str], features: list[int], like: Schema | None) -> Schema:
    own = Schema(tuple(names[at] for at in features), grid.named, tuple(features), len(names))
    return replace(own, columns=like.columns, named=like.named) if like else own


def _check_numbers(grid: Grid, columns: Sequence[Column], data: Converted) -> None:
    faulty = [(column.fault, column) for column in columns if column.fault]
    if faulty:
        (line, cell), column = min(faulty, key=lambda pair: pair[0])
        more = f" (nor are {column.faults - 1:,} more)" * (column.faults > 1)
        infinite = cell.lstrip("+-").lower().startswith("inf")
        header = "; if this row names the columns, use --header"
        raise CoveyError(
            f"{grid.name}, {grid.unit} {line}, column {quoted(column.name)}: {quoted(cell)} is not "
            f"a {'finite ' * infinite}number{more}. Correct it, blank it, or leave the column out "
            f"with --ignore {column.index + 1}{header * (not grid.named and line == data.lines[0])}"
        )
    doubtful = [(column.doubt, column) for column in columns if column.doubt]
    if doubtful:
        (line, cell), column = doubtful[0]
        # Outside Europe's semicolon files, three decimals throughout is just a number format.
        throughout = len(doubtful) == len(columns) and all("." in d[1] for d, _ in doubtful)
        if grid.dialect.delimiter == ";" or not throughout:
            raise CoveyError(
                f"{grid.name}, {grid.unit} {line}, column {quoted(column.name)}: is "
                f"{quoted(cell)} a number with decimals, or with thousands? The file's other "
                "numbers do not settle it; use --decimal point or --decimal comma"
            )


def _no_features(
    grid: Grid, carried: Mapping[str, str], chosen: Chosen, names: Sequence[str]
) -> str:
    found = [f"{name} ({why})" for name, why in carried.items()]
    found += [f"{names[at]} (label)" for at in [chosen.label] if at is not None]
    advice = "--delimiter if its columns ran together" if len(names) == 1 else "--columns"
    return (
        f"{grid.name} has no numeric column to cluster"
        + f", only {listed(found)}" * bool(found)
        + f"; if that is wrong, use {advice}"
    )


def _label(name: str, cells: pl.Series) -> Label:
    def order(text: str) -> tuple[bool, int, str]:
        return (False, len(text), text) if text.isdecimal() else (True, 0, text)

    cells = cells.cast(pl.String).str.replace(r"^(-?\d+)\.0+$", "${1}")
    found = set(cells.drop_nulls().unique()) - {"", "?", "NA", "NaN", "#N/A"}
    classes = tuple(sorted(found, key=order))
    codes = cells.cast(pl.Enum(classes), strict=False).to_physical().cast(pl.Int64).fill_null(-1)
    return Label(name, classes, codes.to_numpy())


def _finished(table: Table, details: Sequence[str]) -> Table:
    """The table with its description, once its weights are found sound."""
    if table.weights is not None:
        unsound = np.flatnonzero(~(np.isfinite(table.weights) & (table.weights >= 0)))
        if len(unsound):
            weight = table.weights[unsound[0]]
            raise CoveyError(
                f"{table.name}, {table.where(unsound[0])}, column "
                f"{quoted(table.weights_column or '')}: a weight must be 0 or more, and this one "
                f"is {'missing' if np.isnan(weight) else f'{weight:g}'}"
            )
    how = f" ({', '.join(details)})" * bool(details)
    parts = [
        f"{listed([table.name])}{how}: "
        f"{counted(len(table), 'row')}, {counted(len(table.columns), 'column')}"
        + f" ({listed(table.columns)})"
        * table.schema.named
    ]
    if table.label:
        parts.append(f"label {listed([table.label.name])}")
    if table.weights_column:
        parts.append(f"weights {listed([table.weights_column])}")
    if table.carried:
        left_out = [f"{listed([name])} ({why})" for name, why in table.carried.items()]
        more = f" and {len(left_out) - 8:,} more" * (len(left_out) > 8)
        parts.append(f"left out {', '.join(left_out[:8])}{more}")
    return replace(table, description="; ".join(parts))
