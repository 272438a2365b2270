"""The distance tile, which measures one layout of rows against another.

A *panel*, (d + 1, lanes), holds one row in each lane. *Staged* rows, (m, d + 1), are stored one
after another. Both are in a screen's frame, and end with the row's *size*: its reduced distance
from the frame's origin. Rows rounded to shorts need fewer cells, and a panel may leave those out.
"""

from typing import Any

from covey.kernels.distance.metric import (
    Chebyshev,
    Dot,
    Euclidean,
    Fractional,
    Manhattan,
    Metric,
    Short,
    Steep,
    Whole,
    fold,
)
from covey.kernels.distance.shorts import add_products, counted
from covey.kernels.jit import Array, by_type, inline
from covey.kernels.simd.access import at, load, prefetch
from covey.kernels.simd.vector import Vector, fma, minimum, splat

_DIRECT = (Euclidean, Manhattan, Chebyshev, Whole, Fractional, Steep)


def _by_form(direct: Any, dot: Any, short: Any) -> Any:
    return by_type(dict.fromkeys(_DIRECT, direct) | {Dot: dot, Short: short})


def unless_short(otherwise: Any, short: Any) -> Any:
    return _by_form(otherwise, otherwise, short)


_cells = unless_short(lambda metric, width: width, lambda metric, width: (width + 1) >> 1)
_step = _by_form(
    lambda metric, so_far, x, y: fold(metric, so_far, x - y),
    lambda metric, so_far, x, y: fma(x, y, so_far),
    lambda metric, so_far, x, y: add_products(so_far, x, y),
)
_finish = _by_form(
    lambda metric, so_far, x_size, x_step, y_size, y_step: so_far,
    lambda metric, so_far, x_size, x_step, y_size, y_step: fma(so_far, -2.0, x_size + y_size),
    lambda metric, so_far, x_size, x_step, y_size, y_step: fma(
        counted(so_far) * y_step, x_step * -2.0, x_size + y_size
    ),
)


Four = tuple[Vector, Vector, Vector, Vector]


@inline
def fetching_tile(
    metric: Metric,
    panels: Array,
    panel: int,
    staged: Array,
    picks: tuple[int, int, int, int],
    coming: tuple[Array, int, int] | None,
) -> Four:
    """Reduced distances from each lane of panels[panel] to four staged rows.

    The four running sums fill eight registers, which is enough to hide the latency of each. Memory
    is idle meanwhile, so `coming` may name an array to fetch, a flat offset, and a step a cell.
    """
    a, b, c, d = picks
    stride, lanes = staged.shape[1], panels.shape[2]
    place = panel * panels.shape[1] * lanes
    a, b, c, d = a * stride, b * stride, c * stride, d * stride
    to_a = to_b = to_c = to_d = splat(panels, 0.0)
    width = stride - 1
    cells = _cells(metric, width)
    for column in range(cells):
        if coming is not None:
            prefetch(coming[0], coming[1] + column * coming[2])
        values = load(panels, place + column * lanes)
        to_a = _step(metric, to_a, values, at(staged, a + column))
        to_b = _step(metric, to_b, values, at(staged, b + column))
        to_c = _step(metric, to_c, values, at(staged, c + column))
        to_d = _step(metric, to_d, values, at(staged, d + column))
    sizes, steps = sizes_of(panels, panel), load(panels, place + cells * lanes)
    return (
        _finish(metric, to_a, sizes, steps, at(staged, a + width), at(staged, a + cells)),
        _finish(metric, to_b, sizes, steps, at(staged, b + width), at(staged, b + cells)),
        _finish(metric, to_c, sizes, steps, at(staged, c + width), at(staged, c + cells)),
        _finish(metric, to_d, sizes, steps, at(staged, d + width), at(staged, d + cells)),
    )


@inline
def tile(
    metric: Metric, panels: Array, panel: int, staged: Array, a: int, b: int, c: int, d: int
) -> Four:
    return fetching_tile(metric, panels, panel, staged, (a, b, c, d), None)


@inline
def tile_from(
    metric: Metric, panels: Array, panel: int, staged: Array, first: int, stop: int
) -> Four:
    """The tile on staged rows first .. first + 3; those from `stop` on repeat the one before it."""
    last = stop - 1
    picks = first, minimum(first + 1, last), minimum(first + 2, last), minimum(first + 3, last)
    return fetching_tile(metric, panels, panel, staged, picks, None)


@inline
def four_of(picks: Array, first: int, stop: int) -> tuple[int, int, int, int]:
    """picks[first : first + 4]; those from `stop` on repeat the one before it."""
    a, b = at(picks, first), at(picks, minimum(first + 1, stop - 1))
    return a, b, at(picks, minimum(first + 2, stop - 1)), at(picks, minimum(first + 3, stop - 1))


@inline
def sizes_of(panels: Array, panel: int) -> Vector:
    return load(panels, ((panel + 1) * panels.shape[1] - 1) * panels.shape[2])
