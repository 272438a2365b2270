"""Principal components: the flat view that keeps the most variance."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from covey.points.arrays import Floats, as_table, check_range
from covey.points.sparse import Sparse

_BLOCK_CELLS = 1 << 17  # a block and its copy stay in cache
_WIDE = 1000  # above this, a columns x columns matrix costs more than a search for its top axes
_KRYLOV_WIDTH, _KRYLOV_STEPS = 12, 10


@dataclass(frozen=True, eq=False)
class Projection:
    """The first two principal axes of some rows; one, if they have one column."""

    mean: Floats
    axes: Floats
    """(2, columns), of unit length. Each one's largest entry is positive."""
    shares: Floats
    """The share of the rows' variance that lies along each axis."""

    def apply(self, rows: Any) -> Floats:
        """Each row's place along the axes."""
        if isinstance(rows, Sparse):
            return np.asarray(rows.to_scipy() @ self.axes.T - self.mean @ self.axes.T)
        return np.asarray((as_table(rows) - self.mean) @ self.axes.T)


def principal_components(X: Any) -> Projection:
    """The projection of all the rows of `X`, in float64 and a block at a time."""
    if isinstance(X, Sparse):
        return _of_sparse(X)
    rows = as_table(X)
    check_range(rows, float(rows.min()), float(rows.max()), 0, None, "the data")
    mean, reach = _center(rows)
    width = rows.shape[1]
    if reach == 0:
        return Projection(mean, np.eye(min(2, width), width), np.zeros(min(2, width)))

    def times_scatter(axes: Floats) -> Any:
        return sum(block.T @ (block @ axes) for block in _deviations(rows, mean, reach))

    basis = _krylov(width, times_scatter) if width > _WIDE else None
    scatter, total = np.zeros((width if basis is None else basis.shape[1],) * 2), 0.0
    for block in _deviations(rows, mean, reach):
        total += np.vdot(block, block)
        seen = block if basis is None else block @ basis
        scatter += seen.T @ seen
    return _projection(mean, basis, scatter, total)


def _of_sparse(rows: Sparse) -> Projection:
    """The mean comes off the products, since taking it from the rows would fill them."""
    matrix = rows.to_scipy()
    mean = matrix.mean(axis=0)
    basis = _krylov(rows.width, lambda axes: matrix.T @ (matrix @ axes - mean @ axes))
    seen = matrix @ basis - mean @ basis
    total = rows.csr.squares.sum() - len(rows) * (mean @ mean)
    return _projection(mean, basis, seen.T @ seen, total if total > 0 else np.inf)


def _projection(mean: Floats, basis: Floats | None, scatter: Floats, total: float) -> Projection:
    variances, vectors = np.linalg.eigh(scatter)
    top = vectors[:, ::-1][:, :2]
    axes = (top if basis is None else basis @ top).T
    axes = axes * np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
    return Projection(mean, axes, np.clip(variances[::-1][:2] / total, 0, 1))


def _deviations(rows: Floats, origin: Floats, unit: float = 1.0) -> Iterator[Floats]:
    """Differences come before any product, in a unit that keeps their squares in range."""
    step = max(256, _BLOCK_CELLS // rows.shape[1])
    for start in range(0, len(rows), step):
        block = rows[start : start + step] - origin
        if unit != 1:
            block /= unit
        yield block


def _center(rows: Floats) -> tuple[Floats, float]:
    """The mean, and the size of the deviations. Sums start at a row, so an offset costs nothing."""
    origin = rows[0].astype(np.float64)
    sums, reach = np.zeros(len(origin)), 0.0
    for block in _deviations(rows, origin):
        sums += np.ones(len(block)) @ block
        reach = max(reach, float(block.max()), -float(block.min()))
    return origin + sums / len(rows), reach


def _krylov(width: int, times_scatter: Callable[[Floats], Floats]) -> Floats:
    """An orthonormal basis that holds the top axes: a block Krylov space of the covariance."""
    latest: Floats = np.random.default_rng(0).standard_normal((width, _KRYLOV_WIDTH))
    basis: Floats = np.empty((width, 0))
    for _ in range(_KRYLOV_STEPS):
        basis = np.linalg.qr(np.hstack([basis, times_scatter(latest)])).Q
        latest = basis[:, -_KRYLOV_WIDTH:]
    return basis
