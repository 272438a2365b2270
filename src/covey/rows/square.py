"""Square matrices of distances, with each row padded to whole vectors."""

import numpy as np

from covey.kernels.distance.pairs import Fold, fold_canonically
from covey.kernels.hierarchy.square import measure_rows, mirror
from covey.points import Workers
from covey.points.arrays import Floats, frozen
from covey.points.memory import require_memory
from covey.points.pairs import grouped
from covey.points.workers import split

_PADDING = 16  # a whole number of vectors on any machine
# Up to this much work, measuring all pairs beats building a tree, and compiles sooner.
_PLAIN_WORK = 1.2e7


def padded(count: int) -> int:
    return -(-count // _PADDING) * _PADDING


def is_small(rows: Floats) -> bool:
    return len(rows) <= 64 or len(rows) ** 2 * (rows.shape[1] + 8) <= _PLAIN_WORK


def require_matrix(count: int) -> None:
    purpose = f"a matrix of the distances between {count:,} clusters"
    require_memory(8 * count * count, purpose, "use Ward or single linkage, or a sample")


def new_matrix(count: int) -> Floats:
    """Of zeros."""
    require_matrix(count)
    return np.zeros((count, padded(count)))


def is_plain(rows: Floats, p: float) -> bool:
    """Whether the canonical distances between these rows need no powers and no rescaling."""
    return can_square(rows) if p == 2 else p in (1, np.inf)


def plain_matrix(rows: Floats, p: float, squared: bool = False) -> Floats:
    """The canonical distances between a few plain rows; or at p = 2, if asked, their squares."""
    count, width = rows.shape
    columns, values = np.zeros((width, padded(count))), np.empty((count, padded(count)))
    columns[:, :count] = rows.T
    measure_rows(float(p), frozen(rows), columns, p == 2 and not squared, values)
    return values


def small_matrix(rows: Floats, p: float) -> Floats:
    """The canonical distances between any few rows."""
    if is_plain(rows, p):
        return plain_matrix(rows, p)
    values, each = new_matrix(len(rows)), grouped(rows)
    fold_canonically(float(p), each, each.groups, each, Fold(upper=True), values)
    symmetrize(values, Workers())
    return values


def symmetrize(values: Floats, workers: Workers) -> None:
    """Copy the upper triangle to the lower."""
    spans = workers.spans(len(values), 10 * len(values))
    workers.run(lambda start, stop: mirror(values, start, stop), spans)


def can_square(values: Floats) -> bool:
    """Whether the squares of these values, and of the gaps between them, stay in range."""
    for start, stop in split(len(values), values.size // 2**16):
        sizes = np.abs(values[start:stop])
        if sizes.max() > 1e130 or ((sizes < 1e-120) & (sizes > 0)).any():
            return False
    return True
