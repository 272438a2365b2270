"""A report is made to be passed on, so the columns that its author left out stay out of it."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from covey.analysis import Dataset
from covey.errors import import_extra
from covey.points.arrays import Floats
from covey.profiles.columns import column_values
from covey.tables import ReadOptions, Table, write_csv
from covey.tables.saving.writing import Values

_LEFT_OUT = ("ignored", "not chosen")
_QUOTED_ROW = re.compile(r""" \((['"]).*\1\)""")  # as in "left out line 9 ('Total 12')"


def leaves_columns_out(read: ReadOptions) -> bool:
    return read.columns is not None or bool(read.ignore)


def disclosed(data: Dataset) -> Dataset:
    """The data as a report may show it. Beside listed columns, no other is a name or a class."""
    table, read = data.table, data.table.asked
    if read is None or not leaves_columns_out(read):
        return data
    if read.columns is not None and not read.transpose:
        label = None if read.label is None else table.label
        others = [*table.carried, *([table.label.name] if table.label and not label else [])]
        table = replace(table, label=label, carried=dict.fromkeys(others, "not chosen"))
    notices = tuple(_QUOTED_ROW.sub("", notice) for notice in data.notices)
    return replace(data, table=table, notices=notices)


def write_extract(path: Path, table: Table, *, clustered_only: bool = False) -> list[str]:
    """A CSV file of the columns that `disclosed` data may show. Returns their names."""
    columns: dict[str, Values] = {
        name: _as_typed(column_values(table, at))
        if table.schema.kinds[at] == "number"
        else table.texts(name)
        for at, name in enumerate(table.columns)
    }
    if not clustered_only:
        others = [name for name, why in table.carried.items() if why not in _LEFT_OUT]
        columns |= {name: table.texts(name) for name in others}
        if table.label:
            columns[table.label.name] = table.label.values
        if table.weights_column and table.weights is not None:
            columns[table.weights_column] = table.weights
    places = {name: place for place, name in enumerate(table.names)}
    names = sorted(columns, key=lambda name: places.get(name, 0))
    write_csv(path, {name: columns[name] for name in names})
    return names


def write_sparse_extract(path: Path, table: Table) -> ReadOptions:
    """An .npz file of the clustered columns and any weights, with a file of their names."""
    sparse = import_extra("scipy.sparse", "sparse")
    matrix, names = table.values, list(table.columns)
    if table.weights_column and table.weights is not None:
        matrix = sparse.hstack([matrix, sparse.csr_array(table.weights[:, None])], "csr")
        names.append(table.weights_column)
    sparse.save_npz(path, matrix)
    listed = path.with_name("column_names.txt")
    listed.write_text("".join(f"{name}\n" for name in names), encoding="utf-8")
    return ReadOptions(weights=table.weights_column, column_names=str(listed))


def _as_typed(values: Floats) -> Values:
    """Whole numbers without a decimal point."""
    gaps, known = np.isnan(values), np.nan_to_num(values)
    if (known % 1).any() or np.abs(known).max() >= 2**53:
        return values
    return np.ma.array(known.astype(np.int64), mask=gaps)
