"""From what users pass to the one layout that kernels read, with a clear word on what is wrong."""

import sys
from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from covey.distances import Floats as Floats
from covey.errors import CoveyError
from covey.immutable import frozen as frozen

Integers: TypeAlias = NDArray[np.signedinteger[Any]]
Labels: TypeAlias = NDArray[np.int32]
Names: TypeAlias = tuple[str, ...] | None


class Shaped(Protocol):
    """A frame, a sparse matrix or a Dask collection."""

    @property
    def shape(self) -> Any: ...


Data: TypeAlias = ArrayLike | Shaped

# Leaves room for differences, and for sums over rows and columns.
LARGEST_VALUE = 1e290


def column_names(data: Any) -> Names:
    """A frame's column names, unless they are only positions."""
    columns = getattr(data, "columns", None)
    if columns is None:
        return None
    return tuple(map(str, columns)) if any(isinstance(name, str) for name in columns) else None


def as_numbers(data: Any, what: str) -> NDArray[Any]:
    """`data` as an array of real numbers of any shape, without a copy where it is one already.

    A masked value, None and pandas' NA all become NaN.
    """
    if is_sparse(data):
        raise CoveyError(f"{what} cannot be sparse here; pass .toarray()")
    if is_dask(data):
        data = data.compute()
    if hasattr(data, "columns") and hasattr(data, "dtypes"):
        for name, dtype in zip(data.columns, data.dtypes, strict=True):
            if str(dtype).lower().startswith(("date", "time", "duration", "str", "cat", "enum")):
                raise CoveyError(f"column {name!r} of {what} holds {dtype}, not numbers; drop it")
    try:
        array = _with_nan(data)
    except (TypeError, ValueError, OverflowError) as error:
        raise CoveyError(f"{what} must be numbers, in rows of one length: {error}") from error
    if array.dtype.kind not in "biuf":
        raise CoveyError(f"{what} must be real numbers, not {array.dtype}")
    return array


def _with_nan(data: Any) -> NDArray[Any]:
    pandas, masked = sys.modules.get("pandas"), sys.modules.get("numpy.ma")
    if pandas and isinstance(data, pandas.DataFrame | pandas.Series):
        kinds = [data.dtype] if data.ndim == 1 else data.dtypes
        if any(not isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in kinds):
            data = data.astype(np.float64)
    if masked and isinstance(data, list | tuple) and masked.MaskedArray in set(map(type, data)):
        data = masked.stack(data)
    array = np.asarray(data)
    if (
        masked
        and isinstance(data, masked.MaskedArray)
        and data.mask.any()
        and array.dtype.kind in "biufO"
    ):
        array = np.where(data.mask, np.nan, array)
    if array.dtype.kind == "O":
        array = np.where(pandas.isna(array), np.nan, array) if pandas else array
        return array.astype(np.float64)
    return array


def as_table(data: Any, what: str = "the data") -> NDArray[Any]:
    """`data` as rows by columns. A flat list is one column."""
    array = as_numbers(data, what)
    if array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2:
        raise CoveyError(f"{what} must be rows by columns, not of shape {array.shape}")
    return array


def match_columns(data: Any, names: Names, width: int, what: str = "the new rows") -> Any:
    """`data` with the fitted columns: by name where both sides have names, else by position."""
    theirs = column_names(data)
    if names and theirs and names != theirs:
        if absent := [name for name in names if name not in theirs]:
            raise CoveyError(f"{what} lack the fitted columns {', '.join(map(repr, absent))}")
        data = data[[data.columns[theirs.index(name)] for name in names]]
    if is_sparse(data):
        data = data if len(data.shape) == 2 else data.reshape(1, -1)
    elif not is_dask(data):
        array = as_numbers(data, what)
        data = array[None] if array.shape == (width,) else as_table(array, what)
    if (found := data.shape[1] if len(data.shape) > 1 else 1) != width:
        raise CoveyError(f"{what} have {found} columns, but the data has {width}")
    return data


def is_dask(data: Any) -> bool:
    return hasattr(data, "__dask_graph__")


def is_sparse(data: Any) -> bool:
    return hasattr(data, "toarray")


def is_table(data: Any) -> bool:
    """Whether it is a `Table`. Importing that class would load the file readers."""
    return hasattr(data, "carried")


def float_type(dtype: Any) -> Any:
    """float32 stays as it is; everything else is worked in float64."""
    return np.float32 if np.dtype(dtype).newbyteorder("=") == np.float32 else np.float64


def is_ready(rows: NDArray[Any], dtype: Any = None) -> bool:
    """Whether kernels can read these rows where they lie, as `dtype` if that is given."""
    typed = rows.dtype == (dtype or float_type(rows.dtype))
    return bool(typed and rows.flags.c_contiguous and rows.flags.aligned)


def check_range(rows: Floats, low: float, high: float, first: int, names: Names, what: str) -> None:
    """Name the first unusable value, if `low` and `high` show one. Rows count from `first`."""
    if low >= -LARGEST_VALUE and high <= LARGEST_VALUE:
        return
    row, column = np.argwhere(~(np.abs(rows) <= np.float64(LARGEST_VALUE)))[0]
    value = rows[row, column]
    remedy = "rescale that column" if np.isfinite(value) else "drop or fill that row"
    raise CoveyError(
        f"row {first + row} (from 0), column {repr(names[column]) if names else column} of "
        f"{what} is {'NaN' if np.isnan(value) else value}; {remedy}"
    )


def require_counted(count: int) -> None:
    """`count` rows have a weight above 0."""
    if not count:
        raise CoveyError("all the weights are zero; at least one row must count")


def as_labels(labels: Any, count: int, most: int) -> Integers:
    """A whole number from -1, and below `most`, for each of `count` rows."""
    codes = np.asarray(labels)
    if codes.shape != (count,) or codes.dtype.kind not in "iu":
        raise CoveyError(f"{count:,} rows need {count:,} labels, each a whole number")
    if codes.min() < -1 or codes.max() >= most:
        raise CoveyError("labels count the clusters from 0, with -1 for a row in none")
    return codes


def by_label(labels: Integers, k: int) -> Integers:
    """The rows in order of their labels, which are below k. NumPy sorts short integers by radix."""
    return np.argsort(labels.astype(np.min_scalar_type(k)), kind="stable")


def as_weights(weights: Sequence[float] | Any, count: int, first: int = 0) -> Floats:
    """One finite weight of at least 0 for each row; empty, which kernels read as ones, for None."""
    if weights is None:
        return frozen(np.empty(0))
    array = np.ascontiguousarray(as_numbers(weights, "the weights"), np.float64)
    if array.shape != (count,):
        raise CoveyError(f"{count:,} rows need {count:,} weights, not an array of {array.shape}")
    if len(bad := np.flatnonzero(~((array >= 0) & (array < np.inf)))):
        raise CoveyError(
            f"the weight of row {first + bad[0]} (from 0) is {array[bad[0]]}; "
            "weights must be finite and at least 0"
        )
    return frozen(array)
