"""pandas and Polars frames, and arrays, that are in memory already."""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np
import polars as pl

from covey.errors import CoveyError
from covey.tables.grid import Declared, Grid
from covey.tables.reading.formats.arrays import Opened, array_grid, sparse_grid
from covey.tables.reading.formats.columnar import frame_grid

_FRAME, _ARRAY = "the frame", "the array"
_WIDE = 1000  # columns


class PandasFrame(Protocol):
    """Enough of a pandas frame to know one by, without importing pandas."""

    @property
    def iloc(self) -> Any: ...


def in_memory(data: Any) -> Opened:
    """The cells; and for plain rows of numbers without names, their matrix as well."""
    if hasattr(data, "dask"):
        raise CoveyError("a Dask collection is not one table in memory; compute it first")
    if hasattr(data, "tocsr"):
        return sparse_grid("the matrix", "frame", data)
    if hasattr(data, "to_frame"):
        data = data.to_frame()
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if hasattr(data, "iloc"):
        return _sparse_pandas_grid(data) or (_pandas_grid(data), None)
    if isinstance(data, pl.DataFrame | dict) or hasattr(data, "__arrow_c_stream__"):
        return _searched(frame_grid(_FRAME, "frame", pl.DataFrame(data, strict=False))), None
    try:
        masked = isinstance(data, np.ma.MaskedArray)
        array = data.astype(np.float64).filled(np.nan) if masked else np.asarray(data)
    except (TypeError, ValueError):
        raise CoveyError("the rows must all have the same number of values") from None
    if array.dtype.kind in "OU" and array.ndim == 2 and array.size:
        columns = [_from_objects(list(cells)).alias(str(at)) for at, cells in enumerate(array.T)]
        grid = frame_grid(_ARRAY, "frame", pl.DataFrame(columns))
        return replace(grid, header=("",) * len(columns), declared=Declared()), None
    return array_grid(_ARRAY, "frame", array)


def _sparse_pandas_grid(frame: Any) -> Opened | None:
    """A wide frame whose columns all leave out their zeros stays sparse, and keeps their names."""
    if frame.shape[1] < _WIDE or any(getattr(each, "fill_value", 1) != 0 for each in frame.dtypes):
        return None
    if frame.empty or np.isnan((matrix := frame.sparse.to_coo()).data).any():
        return None
    grid, cells = sparse_grid(_FRAME, "frame", matrix)
    is_named = list(frame.columns) != list(range(frame.shape[1]))
    return replace(grid, header=tuple(map(str, frame.columns))) if is_named else grid, cells


def _pandas_grid(frame: Any) -> Grid:
    """An index that is more than the rows' numbers comes first, as their ids."""
    index = frame.index
    counts = type(index).__name__ == "RangeIndex" and (index.start, index.step) == (0, 1)
    levels = range(0 if counts and index.name is None else index.nlevels)
    columns = [index.get_level_values(level).to_series() for level in levels]
    header = ["index" if index.names[at] is None else str(index.names[at]) for at in levels]
    unnamed = list(frame.columns) == list(range(frame.shape[1])) and not levels
    for name, cells in frame.items():
        columns.append(cells)
        header.append(" ".join(map(str, name)) if isinstance(name, tuple) else str(name))
    series = [_from_pandas(cells).alias(str(at)) for at, cells in enumerate(columns)]
    grid = _searched(frame_grid(_FRAME, "frame", pl.DataFrame(series)))
    return replace(
        grid,
        header=("",) * len(header) if unnamed else tuple(header),
        declared=replace(grid.declared, left_out=dict.fromkeys(levels, "id")),
    )


def _from_pandas(cells: Any) -> pl.Series:
    dtype = cells.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiubMm":
        return pl.Series(cells.to_numpy(), nan_to_null=dtype.kind == "f")
    if dtype.name == "category":
        levels = pl.Series([str(level) for level in dtype.categories], dtype=pl.String)
        codes = pl.Series(cells.cat.codes.to_numpy()).replace(-1, None)
        return levels.cast(pl.Categorical).gather(codes)
    if dtype.name.startswith("period"):
        return _from_pandas(cells.dt.to_timestamp())
    if getattr(dtype, "tz", None) is not None:
        return _from_pandas(cells.dt.tz_convert(None))
    try:
        return pl.Series(cells, nan_to_null=True)
    except (ImportError, TypeError, ValueError, NotImplementedError, pl.exceptions.PolarsError):
        # The values are of mixed types, or pyarrow is not installed.
        return _from_objects(cells.astype(object).where(cells.notna(), None).tolist())


def _from_objects(cells: list[Any]) -> pl.Series:
    cells = [cell.tolist() if isinstance(cell, np.ndarray | np.generic) else cell for cell in cells]
    if len({type(cell) for cell in cells} - {type(None), int}) <= 1:
        series = pl.Series(cells, strict=False)
        if series.dtype != pl.Object and series.null_count() == cells.count(None):
            return series
    return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)


def _searched(grid: Grid) -> Grid:
    """A frame's text is searched for numbers as its file's would be, such as 12 kg or a blank.

    Text that is nothing but plain numbers was made text on purpose, and stays so.
    """
    first = next(grid.blocks(), None)
    contents = dict(grid.declared.contents)
    for at in [at for at, content in contents.items() if content == "text" and first is not None]:
        cells = grid.cells(at)
        plain = (part.cast(pl.Float64, strict=False) for part in (cells.head(100), cells))
        if any(part.null_count() > cells.head(len(part)).null_count() for part in plain):
            del contents[at]
    return replace(grid, declared=replace(grid.declared, contents=contents))
