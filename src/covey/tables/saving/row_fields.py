"""The part of model.json that new rows are measured against: a matrix, dense or sparse."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey.distances import Distance
from covey.errors import import_extra
from covey.tables.saving.fields import Fields, matrix, unpacked

_SPARSE_KEYS = ("row_lengths", "row_columns", "row_values")


def rows_arrays(rows: Any) -> dict[str, NDArray[Any]]:
    """The arrays to pack, by key."""
    if isinstance(rows, np.ndarray):
        return {"rows": rows}
    starts, columns, values, _ = rows.csr
    return dict(zip(_SPARSE_KEYS, (np.diff(starts).astype(np.int32), columns, values), strict=True))


def rows_of(fields: Fields, distance: Distance, width: int) -> Any:
    if fields["algorithm"] != "hac" or "row_lengths" not in fields:
        rows = matrix(fields, "rows", distance.prepared_width(width))
        if rows.dtype == bool and not distance.matching:
            raise ValueError(f"rows holds bits, which the {distance} distance does not measure")
        return rows
    from covey.points.sparse import Sparse

    lengths, columns, values = (unpacked(fields, key) for key in _SPARSE_KEYS)
    if (lengths.dtype.kind, columns.dtype.kind, values.dtype.kind) != ("i", "i", "f"):
        raise ValueError("row_lengths and row_columns are not integers, or row_values not floats")
    entries = values, columns, np.append(0, np.cumsum(lengths, dtype=np.int64))
    sparse = import_extra("scipy.sparse", "sparse").csr_array(entries, (len(lengths), width))
    return Sparse.prepared(sparse, distance, "the fitted rows")
