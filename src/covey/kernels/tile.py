"""The distance tile, and the two layouts that it reads.

A *panel*, (d + 1, lanes), holds one row in each lane. *Staged* rows, (m, d + 1), are stored one
after another. Both are in a screen's frame, and end with the row's *size*: its reduced distance
from the frame's origin.
"""

from typing import Any

from numba.core import cgutils, types

from covey.kernels.jit import Array, by_type, helper, inline, intrinsic, kernel
from covey.kernels.metric import (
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
    reduced_between,
)
from covey.kernels.screen import Screen
from covey.kernels.shorts import add_products, counted, shorten_panel, shorten_row
from covey.kernels.vector import (
    INT64,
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
    vector_of,
)

_DIRECT = (Euclidean, Manhattan, Chebyshev, Whole, Fractional, Steep)


def _by_form(direct: Any, dot: Any, short: Any) -> Any:
    return by_type(dict.fromkeys(_DIRECT, direct) | {Dot: dot, Short: short})


def _unless_short(otherwise: Any, short: Any) -> Any:
    return _by_form(otherwise, otherwise, short)


_cells = _unless_short(lambda metric, width: width, lambda metric, width: (width + 1) >> 1)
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
_round_panel = _unless_short(
    lambda metric, panels, place, width, guard: None,
    lambda metric, panels, place, width, guard: shorten_panel(panels, place, width, guard),
)


def _add_size(
    metric: Metric, screen: Screen, rows: Array, row: int, staged: Array, place: int
) -> None:
    size = reduced_between(metric, rows, row, screen.origin, 0, screen.scale)
    put(staged, place + rows.shape[1], size)


def _shorten(
    metric: Metric, screen: Screen, rows: Array, row: int, staged: Array, place: int
) -> None:
    shorten_row(staged, place, rows.shape[1], screen.floor / 4)


_close_row = _unless_short(_add_size, _shorten)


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
    cells = _cells(metric, width)
    for column in range(cells):
        values = load(panels, place + column * lanes)
        to_a = _step(metric, to_a, values, at(staged, a + column))
        to_b = _step(metric, to_b, values, at(staged, b + column))
        to_c = _step(metric, to_c, values, at(staged, c + column))
        to_d = _step(metric, to_d, values, at(staged, d + column))
    sizes, steps = load(panels, place + width * lanes), load(panels, place + cells * lanes)
    return (
        _finish(metric, to_a, sizes, steps, at(staged, a + width), at(staged, a + cells)),
        _finish(metric, to_b, sizes, steps, at(staged, b + width), at(staged, b + cells)),
        _finish(metric, to_c, sizes, steps, at(staged, c + width), at(staged, c + cells)),
        _finish(metric, to_d, sizes, steps, at(staged, d + width), at(staged, d + cells)),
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
def _pack_some(
    typing: Any, rows: Any, picks: Any, first: Any, last: Any, screen: Any, panels: Any, place: Any
) -> Any:
    """Frame rows[picks[min(first + 0..7, last)]], and put them in 8 lanes from `place` on.

    Where a vector has fewer lanes, it takes as many rows.
    """
    lanes = VectorType(panels.dtype).lanes
    side = min(lanes, 8)

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        source, chosen, start, end, frame, target, spot = operands
        origin, scale = builder.extract_value(frame, 1), builder.extract_value(frame, 2)
        width = builder.extract_value(context.make_array(rows)(context, builder, source).shape, 1)
        starts = []
        for lane in range(side):
            slot = builder.add(start, INT64(lane))
            slot = builder.select(builder.icmp_signed("<", slot, end), slot, end)
            row = builder.sext(builder.load(address(context, builder, picks, chosen, slot)), INT64)
            starts.append(builder.mul(row, width))

        def read(column: Any, count: int) -> list[Any]:
            places = (builder.add(each, column) for each in starts)
            pointers = (address(context, builder, rows, source, each, count) for each in places)
            return [builder.load(pointer, align=1) for pointer in pointers]

        def framed(values: Any, shift: Any) -> Any:
            scaled = builder.fmul(builder.fsub(values, shift), spread(builder, scale, side))
            return convert(builder, scaled, context.get_value_type(panels.dtype))

        def write(column: Any, strip: Any) -> None:
            flat = builder.add(spot, builder.mul(column, INT64(lanes)))
            builder.store(strip, address(context, builder, panels, target, flat, side), align=1)

        squares = builder.sdiv(width, INT64(side))
        with cgutils.for_range(builder, squares) as loop:
            column = builder.mul(loop.index, INT64(side))
            shift = builder.load(
                address(context, builder, screen[1], origin, column, side), align=1
            )
            strips = _transposed(builder, [framed(strip, shift) for strip in read(column, side)])
            for step, strip in enumerate(strips):
                write(builder.add(column, INT64(step)), strip)
        with cgutils.for_range(builder, width, builder.mul(squares, INT64(side))) as loop:
            shift = builder.load(address(context, builder, screen[1], origin, loop.index))
            strip = vector_of(builder, read(loop.index, 0))
            write(loop.index, framed(strip, spread(builder, shift, side)))

    whole = types.int64
    return types.void(rows, picks, whole, whole, screen, panels, whole), lower


def _transposed(builder: Any, strips: list[Any]) -> list[Any]:
    """A square of side 2^m, turned by m perfect shuffles."""
    side = len(strips)
    woven = [lane + shift for lane in range(side) for shift in (0, side)]
    for _ in range(side.bit_length() - 1):
        pairs = zip(strips[: side // 2], strips[side // 2 :], strict=True)
        strips = [
            shuffle(builder, *two, half) for two in pairs for half in (woven[:side], woven[side:])
        ]
    return strips


@helper
def pack(
    screen: Screen, rows: Array, picks: Array, first: int, stop: int, panels: Array, panel: int
) -> None:
    """Fill panels[panel] with rows[picks[first:stop]]. Spare lanes repeat the last of them."""
    width, lanes = rows.shape[1], panels.shape[2]
    place = panel * (width + 1) * lanes
    for lane in range(0, lanes, 8):
        _pack_some(rows, picks, first + lane, stop - 1, screen, panels, place + lane)
    sizes = splat(panels, 0.0)
    for column in range(width):
        sizes = fold(screen.metric, sizes, load(panels, place + column * lanes))
    store(panels, place + width * lanes, sizes)
    _round_panel(screen.metric, panels, place, width, screen.floor / 4)


@inline
def stage(screen: Screen, rows: Array, row: int, staged: Array, slot: int) -> None:
    """Copy rows[row] into staged[slot]."""
    width = rows.shape[1]
    place = slot * (width + 1)
    for column in range(width):
        value = at(rows, row * width + column) - at(screen.origin, column)
        put(staged, place + column, value * screen.scale)
    _close_row(screen.metric, screen, rows, row, staged, place)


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
