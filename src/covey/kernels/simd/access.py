"""Reading and writing numbers and vectors, by flat offsets into contiguous arrays."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types

from covey.kernels import CHECKED
from covey.kernels.jit import Array, inline, intrinsic
from covey.kernels.simd.vector import INT32, INT64, VectorType, convert, spread, vector_of


def aligned(shape: tuple[int, ...], dtype: Any) -> Any:
    """An empty array that starts on a cache line, so that no vector in it straddles two."""
    size = np.dtype(dtype).itemsize
    for extent in shape:
        size *= extent
    raw = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, raw, -raw.__array_interface__["data"][0] % 64)


def address(
    context: Any, builder: Any, kind: Any, array: Any, offset: Any, lanes: int = 0, used: Any = None
) -> Any:
    """A pointer to the element at a flat offset, or to a vector of `lanes` that starts there.

    Of those lanes, only the first `used` may be touched, if that is given.
    """
    parts = context.make_array(kind)(context, builder, array)
    if CHECKED:
        count = INT64(max(lanes, 1))
        if used is not None:
            count = builder.select(builder.icmp_signed("<", used, count), used, count)
        _check(context, builder, kind, builder.sext(offset, INT64), count, parts.nitems)
    pointer = builder.gep(parts.data, [offset])
    element = context.get_value_type(kind.dtype)
    return (
        builder.bitcast(pointer, ir.VectorType(element, lanes).as_pointer()) if lanes else pointer
    )


def _check(context: Any, builder: Any, kind: Any, offset: Any, count: Any, size: Any) -> None:
    if kind.layout != "C":
        raise TypeError(f"a flat offset needs a contiguous array, not {kind}")
    outside = builder.or_(
        builder.icmp_signed("<", offset, INT64(0)),
        builder.icmp_signed(">", offset, builder.sub(size, count)),
    )
    touched = builder.icmp_signed(">", count, INT64(0))
    with builder.if_then(builder.and_(outside, touched), likely=False):
        context.call_conv.return_user_exc(builder, IndexError, (f"outside an {kind}",))


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """The vector at a flat offset into a contiguous array."""
    kind = VectorType(array.dtype)

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        source, place = operands
        return builder.load(address(context, builder, array, source, place, kind.lanes), align=1)

    return kind(array, types.int64), lower


@intrinsic
def load_doubles(typing: Any, array: Any, offset: Any) -> Any:
    """The float64 vector of the numbers at a flat offset, whatever their float type."""
    kind = VectorType(types.float64)

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        source, place = operands
        value = builder.load(address(context, builder, array, source, place, kind.lanes), align=1)
        return convert(builder, value, ir.DoubleType())

    return kind(array, types.int64), lower


@intrinsic
def look_up(typing: Any, table: Any, keys: Any, offset: Any) -> Any:
    """The vector of table[key] for the keys from a flat offset on."""
    kind = VectorType(table.dtype)

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        places = (builder.add(operands[2], INT64(lane)) for lane in range(kind.lanes))
        found = (builder.load(address(context, builder, keys, operands[1], at)) for at in places)
        pointers = (address(context, builder, table, operands[0], key) for key in found)
        return vector_of(builder, [builder.load(pointer) for pointer in pointers])

    return kind(table, keys, types.int64), lower


@intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write a vector at a flat offset into a contiguous array."""

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        pointer = address(context, builder, array, operands[0], operands[1], vector.lanes)
        builder.store(operands[2], pointer, align=1)

    return types.void(array, types.int64, VectorType(array.dtype)), lower


@intrinsic
def store_whole(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    """`store` for a vector of whole numbers, into an array of integers."""

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        pointer = address(context, builder, array, operands[0], operands[1], vector.lanes)
        kind = ir.VectorType(context.get_value_type(array.dtype), vector.lanes)
        builder.store(builder.fptosi(operands[2], kind), pointer, align=1)

    return types.void(array, types.int64, vector), lower


def _masked(builder: Any, name: str, returns: Any, vector: Any, *operands: Any) -> Any:
    signature = ir.FunctionType(returns, [operand.type for operand in operands])
    name = f"llvm.masked.{name}.v{vector.count}{vector.element.intrinsic_name}.p0"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), operands)


def _first_lanes(builder: Any, count: Any, lanes: int) -> Any:
    limit = spread(builder, builder.trunc(count, INT32), lanes)
    return builder.icmp_signed("<", limit.type(list(range(lanes))), limit)


@intrinsic
def load_some(typing: Any, array: Any, offset: Any, count: Any) -> Any:
    """`load` for at most `count` lanes. The others are 0."""
    kind = VectorType(array.dtype)

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        pointer = address(
            context, builder, array, operands[0], operands[1], kind.lanes, operands[2]
        )
        flags, vector = _first_lanes(builder, operands[2], kind.lanes), context.get_value_type(kind)
        return _masked(builder, "load", vector, vector, pointer, INT32(1), flags, vector(None))

    return kind(array, types.int64, types.int64), lower


@intrinsic
def store_some(typing: Any, array: Any, offset: Any, count: Any, vector: Any) -> Any:
    """`store` for at most `count` lanes."""

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        target, place, count, value = operands
        pointer = address(context, builder, array, target, place, vector.lanes, count)
        flags = _first_lanes(builder, count, vector.lanes)
        _masked(builder, "store", ir.VoidType(), value.type, value, pointer, INT32(1), flags)

    return types.void(array, types.int64, types.int64, VectorType(array.dtype)), lower


@intrinsic
def at(typing: Any, array: Any, offset: Any) -> Any:
    """The element at a flat offset, without Numba's test for a negative index."""

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.load(address(context, builder, array, *operands))

    return array.dtype(array, types.int64), lower


@intrinsic
def put(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    """Write the element at a flat offset, without Numba's test for a negative index."""

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        builder.store(operands[2], address(context, builder, array, *operands[:2]))

    return types.void(array, types.int64, array.dtype), lower


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start fetching the cache line at a flat offset. Any offset is safe."""

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        target = address(context, builder, array, operands[0], operands[1], used=INT64(0))
        pointer = builder.bitcast(target, cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, INT32, INT32, INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, INT32(0), INT32(3), INT32(1)])

    return types.void(array, types.int64), lower


@inline
def fetch_row(rows: Array, row: int) -> None:
    width = rows.shape[1]
    for cell in range(row * width, (row + 1) * width, 64 // rows.itemsize):
        prefetch(rows, cell)
