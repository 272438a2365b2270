"""The running sums of wide rows, updated a cluster at a time while its sums are in the cache."""

from typing import NamedTuple

import numpy as np

from covey.kernels.jit import Array, helper, kernel, widen
from covey.kernels.kmeans.sums import (
    DWARFED,
    Sums,
    add_value,
    added,
    clear,
    row_hash,
    take_mean,
    weight_of,
)
from covey.kernels.simd.access import at, load, load_doubles, prefetch, put, store
from covey.kernels.simd.vector import DOUBLES, absolute, maximum, minimum


class Moves(NamedTuple):
    """The rows that joined or left each cluster."""

    starts: Array  # (k + 2,) where each cluster's begin
    rows: Array  # a row that left is given as ~row


@kernel
def list_moves(moved: Array, offset: int, labels: Array, sums: Sums, moves: Moves) -> None:
    """Sort the `moved` rows by cluster, and count them under their new labels, in the one part."""
    starts = moves.starts
    for cluster in range(len(starts)):
        starts[cluster] = 0
    for row in moved:
        old, new = sums.labels[row], labels[row]
        starts[new + 2] += 1
        starts[old + 2] += old >= 0
    for cluster in range(2, len(starts)):
        starts[cluster] += starts[cluster - 1]
    for row in moved:
        old, new = widen(sums.labels[row]), widen(labels[row])
        sums.labels[row] = new
        sums.fingerprints[0] += row_hash(offset + row) * np.uint64(new - old)
        for cluster, entry, change in ((new, row, 1), (old, ~row, -1)):
            if cluster >= 0:
                moves.rows[starts[cluster + 1]] = entry
                starts[cluster + 1] += 1
                sums.sizes[0, cluster] += change


@kernel
def update_clusters(
    rows: Array,
    weights: Array,
    sums: Sums,
    moves: Moves,
    start: int,
    stop: int,
    earlier: Array,
    means: Array,
    mass: Array,
) -> None:
    """Make the moves of clusters start .. stop, and take their means, or keep the `earlier`."""
    width, last = rows.shape[1], at(moves.starts, stop) - 1
    for cluster in range(start, stop):
        first, end = at(moves.starts, cluster), at(moves.starts, cluster + 1)
        doubtful = False
        for move in range(first, end):
            entry, coming = at(moves.rows, move), at(moves.rows, minimum(move + 2, last))
            row, coming = maximum(entry, ~entry), maximum(coming, ~coming)
            weight = weight_of(weights, row) * (1 if entry >= 0 else -1)
            doubtful |= _add_wide_row(sums, cluster, rows, row, weight, coming) & (entry < 0)
        if doubtful:
            clear(sums, cluster, cluster + 1)
            for row in range(len(rows)):
                if at(sums.labels, row) == cluster:
                    _add_wide_row(sums, cluster, rows, row, weight_of(weights, row), row)
        if end > first:
            take_mean(sums, cluster, means, mass)
        else:
            for cell in range(cluster * width, (cluster + 1) * width):
                put(means, cell, at(earlier, cell))


@helper
def _add_wide_row(
    sums: Sums, cluster: int, rows: Array, row: int, weight: float, coming: int
) -> bool:
    """Add a row while the row `coming` is fetched. Returns whether the sums are now doubtful."""
    width = rows.shape[1]
    first, whole = cluster * (width + 1), width - width % DOUBLES
    dwarfed = rounded = 0
    for column in range(0, whole, DOUBLES):
        prefetch(rows, coming * width + column)
        cell, values = first + column, load_doubles(rows, row * width + column)
        high, low, part = added(load(sums.high, cell), load(sums.low, cell), weight, values)
        store(sums.high, cell, high)
        store(sums.low, cell, low)
        dwarfed |= absolute(high) < absolute(part) * DWARFED
        rounded |= absolute(low) > 0.0
    for column in range(whole, width + 1):
        value = at(rows, row * width + column) * 1.0 if column < width else 1.0
        flags = add_value(sums, first + column, weight, value)
        dwarfed, rounded = dwarfed | flags[0], rounded | flags[1]
    sums.rounded[cluster] |= rounded != 0
    return dwarfed != 0 and sums.rounded[cluster]
