"""Which kind of points suits the data that a user passed."""

from collections.abc import Callable
from typing import Any

import numpy as np

from covey.distances import Distance
from covey.errors import import_extra
from covey.points.arrays import Names, as_table, as_weights, column_names, is_dask, is_ready
from covey.points.shard import Recipe, Shard
from covey.points.source import HeldPoints, Points, StreamedPoints
from covey.points.workers import Workers, split

_STREAMED_VALUES = 2**24


def as_points(
    data: Any,
    distance: Distance,
    workers: Workers,
    weights: Any = None,
    what: str = "the data",
    dtype: Any = None,
) -> Points:
    """An array, frame, memory map or Dask collection, ready for passes under `distance`."""
    recipe = Recipe(what, column_names(data), distance, dtype)
    if is_dask(data):
        return _dask().dask_points(data, weights, recipe, workers)  # type: ignore[no-any-return]
    table = as_table(data, what)
    usable = is_ready(table, dtype) and not distance.spherical
    if isinstance(data, np.memmap) and not usable and table.size > _STREAMED_VALUES:
        checked = as_weights(weights, len(table))
        return StreamedPoints(
            lambda start, stop: (table[start:stop], checked[start:stop] if len(checked) else None),
            split(len(table), -(-table.size // _STREAMED_VALUES)),
            table.shape[1],
            recipe,
            workers,
        )
    return HeldPoints(table, weights, recipe, workers)


def as_rows(
    data: Any, distance: Distance, workers: Workers, what: str = "the data", columns: Names = None
) -> HeldPoints:
    """The same, in memory and in float64, for work that needs all the rows at once."""
    recipe = Recipe(what, columns or column_names(data), distance, np.float64)
    return HeldPoints(as_table(data, what), None, recipe, workers)


def map_rows(
    function: Callable[[Shard], Any],
    like: Any,
    data: Any,
    distance: Distance,
    workers: Workers,
    dtype: Any = None,
) -> Any:
    """`function` of each shard of new rows, joined up; lazily for a Dask collection.

    `like` is what it would give for no rows.
    """
    what = "the new rows"
    if is_dask(data):
        return _dask().map_shards(function, like, data, Recipe(what, None, distance, dtype))
    if not len(data):
        return like
    parts = as_points(data, distance, workers, what=what, dtype=dtype).each(function)
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _dask() -> Any:
    import_extra("distributed", "dask")
    from covey.points import on_dask

    return on_dask
