"""The distance tile, and the two layouts that it reads.

A *panel*, (d + 1, lanes), holds one row in each lane. *Staged* rows, (m, d + 1), are stored one
after another. Both are in a screen's frame, and end with the row's *size*: its reduced distance
from the frame's origin.
"""

from typing import Any

from numba.core import types

from covey.kernels.jit import Array, Number, by_type, helper, inline, intrinsic, kernel
from covey.kernels.metric import (
    Chebyshev,
    Dot,
    Euclidean,
    Fractional,
    Manhattan,
    Metric,
    Steep,
    Whole,
    fold,
    reduced_between,
)
from covey.kernels.screen import Screen
from covey.kernels.vector import (
    Vector,
    VectorType,
    address,
    at,
    convert,
    fma,
    load,
    minimum,
    put,
    shuffle,
    splat,
    spread,
    store,
)

_DIRECT = (Euclidean, Manhattan, Chebyshev, Whole, Fractional, Steep)
_step = by_type(
    dict.fromkeys(_DIRECT, lambda metric, so_far, x, y: fold(metric, so_far, x - y))
    | {Dot: lambda metric, so_far, x, y: fma(x, y, so_far)}
)
_finish = by_type(
    dict.fromkeys(_DIRECT, lambda metric, so_far, x_size, y_size: so_far)
    | {Dot: lambda metric, so_far, x_size, y_size: fma(so_far, -2.0, x_size + y_size)}
)


@inline
def tile(
    metric: Metric, panels: Array, panel: int, staged: Array, a: int, b: int, c: int, d: int
) -> tuple[Vector, Vector, Vector, Vector]:
    """Reduced distances from each lane of panels[panel] to four staged rows.

    The four running sums fill eight registers, which is enough to hide the latency of each.
    """
    stride, lanes = staged.shape[1], panels.shape[2]
    place = panel * stride * lanes
    a, b, c, d = a * stride, b * stride, c * stride, d * stride
    to_a = to_b = to_c = to_d = splat(panels, 0.0)
    width = stride - 1
    for column in range(width):
        values = load(panels, place + column * lanes)
        to_a = _step(metric, to_a, values, at(staged, a + column))
        to_b = _step(metric, to_b, values, at(staged, b + column))
        to_c = _step(metric, to_c, values, at(staged, c + column))
        to_d = _step(metric, to_d, values, at(staged, d + column))
    sizes = load(panels, place + width * lanes)
    return (
        _finish(metric, to_a, sizes, at(staged, a + width)),
        _finish(metric, to_b, sizes, at(staged, b + width)),
        _finish(metric, to_c, sizes, at(staged, c + width)),
        _finish(metric, to_d, sizes, at(staged, d + width)),
    )


@inline
def tile_from(
    metric: Metric, panels: Array, panel: int, staged: Array, first: int, stop: int
) -> tuple[Vector, Vector, Vector, Vector]:
    """The tile on staged rows first .. first + 3; those from `stop` on repeat the one before it."""
    last = stop - 1
    second, third, fourth = (
        minimum(first + 1, last),
        minimum(first + 2, last),
        minimum(first + 3, last),
    )
    return tile(metric, panels, panel, staged, first, second, third, fourth)


@inline
def sizes_of(panels: Array, panel: int) -> Vector:
    return load(panels, ((panel + 1) * panels.shape[1] - 1) * panels.shape[2])


@intrinsic
def _transpose(
    typing: Any, rows: Any, picks: Any, first: Any, last: Any, column: Any, screen: Any,
    panels: Any, place: Any,
) -> Any:  # fmt: skip
    """Frame 8 columns of rows[picks[min(first + 0..7, last)]] and put them, turned, at `place`."""

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        source, chosen, start, end, offset, frame, target, spot = operands
        index = spot.type
        origin, scale = builder.extract_value(frame, 1), builder.extract_value(frame, 2)
        width = builder.extract_value(context.make_array(rows)(context, builder, source).shape, 1)
        shift = builder.load(address(context, builder, screen[1], origin, offset, 8), align=1)
        strips = []
        for lane in range(8):
            slot = builder.add(start, index(lane))
            slot = builder.select(builder.icmp_signed("<", slot, end), slot, end)
            row = builder.sext(builder.load(address(context, builder, picks, chosen, slot)), index)
            flat = builder.add(builder.mul(row, width), offset)
            strip = builder.load(address(context, builder, rows, source, flat, 8), align=1)
            strip = builder.fmul(builder.fsub(strip, shift), spread(builder, scale, 8))
            strips.append(convert(builder, strip, context.get_value_type(panels.dtype)))
        # Three perfect shuffles transpose an 8 x 8 block.
        halves = ([0, 8, 1, 9, 2, 10, 3, 11], [4, 12, 5, 13, 6, 14, 7, 15])
        for _ in range(3):
            pairs = zip(strips[:4], strips[4:], strict=True)
            strips = [shuffle(builder, a, b, half) for a, b in pairs for half in halves]
        for step, strip in enumerate(strips):
            flat = builder.add(spot, index(step * VectorType(panels.dtype).lanes))
            builder.store(strip, address(context, builder, panels, target, flat, 8), align=1)

    whole = types.int64
    return types.void(rows, picks, whole, whole, whole, screen, panels, whole), lower


@helper
def pack(
    screen: Screen, rows: Array, picks: Array, first: int, stop: int, panels: Array, panel: int
) -> None:
    """Fill panels[panel] with rows[picks[first:stop]]. Spare lanes repeat the last of them."""
    width, lanes = rows.shape[1], panels.shape[2]
    place = panel * (width + 1) * lanes
    if width >= 8 and lanes >= 8:
        for lane in range(0, lanes, 8):
            for strip in range(0, width, 8):
                column = minimum(strip, width - 8)
                spot = place + column * lanes + lane
                _transpose(rows, picks, first + lane, stop - 1, column, screen, panels, spot)
    else:
        for column in range(width):
            origin = at(screen.origin, column)
            for lane in range(lanes):
                value = at(rows, at(picks, minimum(first + lane, stop - 1)) * width + column)
                put(panels, place + column * lanes + lane, (value - origin) * screen.scale)
    sizes = splat(panels, 0.0)
    for column in range(width):
        sizes = fold(screen.metric, sizes, load(panels, place + column * lanes))
    store(panels, place + width * lanes, sizes)


@inline
def stage(screen: Screen, rows: Array, row: int, staged: Array, slot: int) -> None:
    """Copy rows[row] into staged[slot]."""
    width = rows.shape[1]
    place = slot * (width + 1)
    for column in range(width):
        value = at(rows, row * width + column) - at(screen.origin, column)
        put(staged, place + column, value * screen.scale)
    size: Number = reduced_between(screen.metric, rows, row, screen.origin, 0, screen.scale)
    put(staged, place + width, size)


@kernel
def stage_rows(screen: Screen, rows: Array, start: int, stop: int, staged: Array) -> None:
    for row in range(start, stop):
        stage(screen, rows, row, staged, row)


@kernel
def pack_rows(screen: Screen, rows: Array, picks: Array, panels: Array) -> None:
    """Fill `panels` with rows[picks], in order."""
    lanes = panels.shape[2]
    for panel in range(len(panels)):
        pack(screen, rows, picks, panel * lanes, len(picks), panels, panel)
