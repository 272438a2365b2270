"""A few dense columns that keep the distances between some rows, however those are held."""

from typing import Any

import numpy as np

from covey.points import Workers
from covey.points.arrays import Floats
from covey.points.shard import middle_of
from covey.rows import Rows
from covey.scores.sample import stream, unit_of

MOST_AXES = 48
_FEW_AXES = 16  # if no more than these rise above the noise, the others are dropped
_FEWEST_AXES = 8
_STEPS = 4
_MARGIN = 1.05  # in a finite table, the widest axis of noise passes the limit a little
# Further out than this many times the usual distance, a row is simply far, and squares are safe.
_FARTHEST = 1e60


def embedded(rows: Rows, workers: Workers) -> tuple[Floats, Floats]:
    """The rows in all the columns that they can be given, and on at most `MOST_AXES` axes."""
    if rows.coordinates is not None:
        values, wide = rows.coordinates, _near_one(rows.coordinates)
        narrow = leading_axes(wide)
    elif rows.distance.has_centers:
        values = rows.values.to_scipy()
        values = values / unit_of(np.append(values.data, 0))
        wide = narrow = _near_one(_projected(values))
    else:
        wide = _near_one(_by_classical_scaling(rows.pairwise(workers)))
        return wide, wide
    if values.shape[1] <= MOST_AXES or not _have_one_length(values):
        return wide, narrow
    # Such rows are directions, as embeddings are, and projecting them must not shorten some.
    narrow = narrow - narrow.mean(axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->i", narrow, narrow))[:, None]
    return wide, narrow / np.where(lengths > 0, lengths, 1)


def leading_axes(points: Floats) -> Floats:
    return points if points.shape[1] <= MOST_AXES else _projected(points)


def _projected(points: Any) -> Floats:
    """The rows on their leading principal axes, found by subspace iteration.

    They may be sparse, so their mean is taken out of each product and not out of them.
    """
    count, width = points.shape
    mean = np.asarray(points.mean(axis=0)).ravel()
    axes = stream(0).standard_normal((width, min(MOST_AXES, width)))
    for _ in range(_STEPS):
        axes = np.linalg.qr(points.T @ (points @ axes - mean @ axes))[0]
    places = np.asarray(points @ axes - mean @ axes)
    variances, turns = np.linalg.eigh(places.T @ places / count)
    total = (points * points).sum() / count - mean @ mean
    kept = _above_noise(variances, total, count, width)
    return places @ turns[:, -max(kept, _FEWEST_AXES) :] if 0 < kept <= _FEW_AXES else places


def _above_noise(variances: Floats, total: float, count: int, width: int) -> int:
    """How many axes have more variance than any would if the columns were independent noise.

    That limit is Marchenko and Pastur's (1967). A few such axes among thousands of columns, as of
    genes, can hold clear groups, which the other axes would drown.
    """
    edge = _MARGIN * (1 + np.sqrt(width / count)) ** 2 / width
    above = variances > edge * total
    return int(np.count_nonzero(variances > edge * (total - variances[above].sum())))


def _have_one_length(values: Any) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        squares = (values * values).sum(axis=1)
        return bool(squares.std() < 0.02 * squares.mean())


def _near_one(rows: Floats) -> Floats:
    """The rows about their middle, in a unit near a usual row's distance from there."""
    rows = rows - middle_of(rows)
    sizes = np.abs(rows).max(axis=1)
    if not sizes.any():
        return rows
    unit = unit_of(np.quantile(sizes[sizes > 0], [0.5], method="lower"))
    return np.asarray(np.clip(rows, -_FARTHEST * unit, _FARTHEST * unit) / unit)


def _by_classical_scaling(distances: Floats) -> Floats:
    products = (distances / unit_of(distances)) ** 2 / -2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(products)
    kept = np.flatnonzero(values >= values[-1] * 1e-10)[-MOST_AXES:]
    points = vectors[:, kept] * np.sqrt(values[kept])
    # Rows at distance 0 must stay equal, which rounding would undo.
    return np.asarray(points[(distances == 0).argmax(axis=1)])
