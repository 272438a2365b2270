"""Rows that count more, or less, than once in a hierarchy."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from covey.errors import CoveyError
from covey.hierarchy.edges import Edges, joined, pairs_of
from covey.hierarchy.rules import nearest_fitted
from covey.linkages import Linkage, Update
from covey.points import Workers
from covey.points.arrays import LARGEST_VALUE, Floats, as_weights, frozen, require_counted
from covey.rows import Rows

# Weights are used as they are while the largest is within this factor of 1.
_ORDINARY = 2.0**30
_LEAST_SIZE = 1e-120  # so that a product of two cannot underflow


def own_weights(weights: ArrayLike | None, count: int) -> Floats | None:
    """A checked copy; None if every row counts once."""
    if weights is None:
        return None
    checked = as_weights(weights, count)
    require_counted(int(np.count_nonzero(checked)))
    if checked.max() > LARGEST_VALUE:
        raise CoveyError(
            f"a hierarchy takes weights of up to {LARGEST_VALUE:g}; divide them all by one number"
        )
    return None if (checked == 1).all() else frozen(checked.copy())


def with_ordinary_weights(
    solve: Callable[[Floats | None], Edges], weights: Floats | None, linkage: Linkage
) -> Edges:
    """`solve` of weights above 0, in a unit in which their products stay in range."""
    if weights is None:
        return solve(None)
    largest = float(weights.max())
    unit = 1.0 if 1 / _ORDINARY < largest < _ORDINARY else 4.0 ** (math.frexp(largest)[1] // 2)
    pairs, lengths = solve(np.maximum(weights / unit, _LEAST_SIZE))
    return Edges(pairs, lengths * math.sqrt(unit) if linkage.update is Update.WARD else lengths)


def over_counted(
    rows: Rows,
    weights: Floats | None,
    workers: Workers,
    solve: Callable[[Rows, Floats | None], tuple[Edges, Floats | None]],
) -> tuple[Edges, Floats | None]:
    """`solve` gives the edges, and any core distances, of the rows that have some weight.

    Each of the others first joins the nearest of those, at length 0, and so moves nothing.
    """
    if weights is None or weights.all():
        return solve(rows, weights)
    counted, idle = np.flatnonzero(weights), np.flatnonzero(weights == 0)
    edges, cores = solve(rows.take(counted), weights[counted])
    hosts = np.cumsum(weights > 0) - 1
    hosts[idle] = nearest_fitted(rows.take(idle, counted), rows.take(counted), workers)[0]
    first = Edges(pairs_of(idle, counted[hosts[idle]]), np.zeros(len(idle)))
    return joined([first, edges.renumbered(counted)]), None if cores is None else cores[hosts]
