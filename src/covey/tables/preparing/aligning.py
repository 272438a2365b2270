"""New rows, from a table, a frame or an array, in the columns and codes of the fitted ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.tables.matching import match_names
from covey.tables.names import tidy_names
from covey.tables.reading.reader import read_table
from covey.tables.schema import Schema
from covey.tables.table import Table
from covey.wording import counted, listed


def matched_rows(schema: Schema, rows: Any, what: str = "the new rows") -> NDArray[Any]:
    """Tables and frames are matched by column name, and arrays by order."""
    recoded = isinstance(rows, Table) and not rows.schema.numeric  # region 3 may be the code 0
    if recoded or any(kind != "number" for kind in schema.kinds):
        listed_row = isinstance(rows, list | tuple) and not np.ndim(rows[:1] and rows[0])
        if listed_row and rows:
            rows = [rows] if len(schema.columns) > 1 else [[value] for value in rows]
        cells = np.array(rows, object) if isinstance(rows, list | tuple) else rows
        return read_table(cells, like=schema).values
    if isinstance(rows, Table):
        values = rows.values
        if rows.schema.named and rows.columns != schema.columns:
            places = match_names(schema, rows.name, rows.columns)
            values = values if places is None else values[:, places]
    else:
        names = frame_names(rows)
        if (places := match_names(schema, "the frame", names) if names else None) is not None:
            rows = rows[[list(rows.columns)[place] for place in places]]
        values = as_matrix(rows, what, len(schema.columns))
    if values.shape[1] != len(schema.columns):
        raise CoveyError(
            f"the model needs {counted(len(schema.columns), 'column')} "
            f"({listed(schema.columns)}), and {what} have {values.shape[1]:,}"
        )
    return values


def frame_names(rows: Any) -> tuple[str, ...] | None:
    """A frame's column names; pandas' default 0, 1, 2 are none."""
    names = list(getattr(rows, "columns", ()))
    if names == list(range(len(names))):
        return None
    return tidy_names([str(name) for name in names])


def as_matrix(rows: Any, what: str, width: int = 1) -> NDArray[Any]:
    """With NaN for a masked value. A flat list is one row, unless rows are one column wide."""
    from covey.points.arrays import as_numbers, is_sparse

    if is_sparse(rows):
        return rows if len(rows.shape) == 2 else rows.reshape(1, -1)  # type: ignore[no-any-return]
    values = as_numbers(rows, what)
    values = values.astype(np.float64) if values.dtype.kind == "b" else values
    if values.ndim == 1:
        values = values[:, None] if width == 1 else values[None, :]
    if values.ndim != 2:
        raise CoveyError(f"{what} must be rows and columns, not an array of shape {values.shape}")
    return values
