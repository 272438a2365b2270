"""Every row's nearest other rows, exactly."""

from typing import NamedTuple

import numpy as np

from covey.hierarchy.row_index import RowIndex
from covey.kernels.hierarchy.prim import scan_neighbors
from covey.points import Workers
from covey.points.arrays import Floats, Integers, frozen
from covey.points.memory import require_memory
from covey.points.shard import first_equal_rows
from covey.rows.square import is_small, small_matrix

# Listing more rows than are wanted shows where the wanted ones end, unless they tie.
_SPARE = 1


class Neighbors(NamedTuple):
    """For each row, the nearest first, and the lower row among equals. None lists itself."""

    rows: Integers  # (n, m)
    distances: Floats  # (n, m)


def require_room(count: int, most: int) -> None:
    require_memory(
        24 * count * most, f"a list of {most:,} neighbours for each row", "ask for fewer"
    )


def nearest_neighbors(rows: Floats, most: int, p: float, workers: Workers) -> Neighbors:
    """The `most` nearest other rows under L_p, or all the others if there are fewer."""
    rows, most = frozen(np.ascontiguousarray(rows, np.float64)), min(most, len(rows) - 1)
    if not most:
        return _empty(len(rows), 0)
    if is_small(rows):
        return scan(small_matrix(rows, p), most, workers)
    firsts = first_equal_rows(rows)
    if np.bincount(firsts).max() <= most + 1:
        return _search(rows, most, p, workers)

    # Only the first most + 1 copies of a row can be on a list; later ones share the last one's.
    order = np.argsort(firsts, kind="stable")
    starts = np.searchsorted(firsts[order], firsts[order])
    stand_ins = np.empty_like(order)
    stand_ins[order] = order[np.minimum(np.arange(len(order)), starts + most)]
    kept, places = np.unique(stand_ins, return_inverse=True)
    found = nearest_neighbors(rows[kept], most, p, workers)
    return Neighbors(kept.astype(np.int32)[found.rows][places], found.distances[places])


def _empty(count: int, most: int) -> Neighbors:
    require_room(count, most)
    return Neighbors(np.empty((count, most), np.int32), np.empty((count, most)))


def scan(matrix: Floats, most: int, workers: Workers) -> Neighbors:
    """The same from a square matrix of distances."""
    count, matrix = len(matrix), frozen(matrix)
    found, numbers = _empty(count, most), np.arange(count, dtype=np.int32)
    if most:
        workers.run(
            lambda start, stop: scan_neighbors(matrix, start, stop, numbers, *found),
            workers.spans(count, 20 * count),
        )
    return found


def _search(rows: Floats, most: int, p: float, workers: Workers) -> Neighbors:
    found = _empty(len(rows), most)
    index = RowIndex.of(rows, float(p), workers)
    lists = index.lists(min(most + _SPARE, len(rows) - 1), exact=most)
    numbers = index.numbers

    def restore_order(start: int, stop: int) -> None:
        found.rows[numbers[start:stop]] = numbers.take(lists.others[start:stop, :most])
        found.distances[numbers[start:stop]] = lists.lengths[start:stop, :most]

    workers.run(restore_order, workers.spans(len(rows), 50 * most))
    return found
