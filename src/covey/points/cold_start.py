"""NumPy for a process's first few rows, so that one which only predicts compiles nothing."""

from typing import Any

import numpy as np

from covey.kernels.distance.extent import extent
from covey.kernels.kmeans import hamerly
from covey.kernels.simd.vector import lanes_of
from covey.points.arrays import Floats, Labels, frozen
from covey.textbook import distance_matrix

_LARGEST_STEP = 2**22  # values: the textbook holds a few arrays of this size
_SAFE = 1e140  # lengths from its inverse up to it have squares well within float64

# Values that NumPy may still handle. They take it about as long as loading a compiled kernel does.
_allowance = 2**24


def are_few(rows: Floats, centers: Floats) -> bool:
    """Whether `nearest_of_few` would try them."""
    return _may_spare(hamerly.assign, rows.size * len(centers))


def _may_spare(kernel: Any, values: int) -> bool:
    return not kernel.overloads and values <= min(_allowance, _LARGEST_STEP)


def _spares(kernel: Any, values: int) -> bool:
    global _allowance
    if not _may_spare(kernel, values):
        return False
    _allowance -= values
    return True


def end() -> None:
    """Leave all further rows to the kernels."""
    global _allowance
    _allowance = 0


def extent_of(rows: Floats) -> tuple[float, float]:
    """The least and the greatest value. If any is NaN or infinite, so is one of those."""
    if rows.size and _spares(extent, rows.size):
        return float(rows.min()), float(rows.max())
    return extent(frozen(rows), lanes_of(rows.dtype))


def nearest_of_few(p: float, rows: Floats, centers: Floats) -> tuple[Labels, Floats] | None:
    """Each row's nearest centre and its length, to the kernels' bit; or None, to use them."""
    if p != 2 or not _spares(hamerly.assign, rows.size * len(centers)):
        return None
    with np.errstate(over="ignore", under="ignore"):
        every = distance_matrix(rows, centers)
    labels, lengths = every.argmin(axis=1).astype(np.int32), every.min(axis=1)
    tiny = lengths < 1 / _SAFE
    exact = lengths.max() < _SAFE and (rows[tiny] == centers[labels[tiny]]).all()
    return (labels, lengths) if exact else None
