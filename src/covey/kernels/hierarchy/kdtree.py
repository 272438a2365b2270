"""A balanced k-d tree with full leaves, stored without pointers.

A node is a range of leaves, which splits at its middle. Nodes are numbered from left to right:
leaf i is node 2i, and the node that splits just before leaf i is node 2i - 1.
"""

import math

import numpy as np

from covey.kernels.jit import Array, inline, kernel, widen
from covey.kernels.simd.access import at, put
from covey.kernels.simd.vector import maximum, minimum

STACK = 80  # room for the two ends of one range on each level


@inline
def node_of(first: int, stop: int) -> int:
    return 2 * first if stop - first == 1 else 2 * ((first + stop) >> 1) - 1


@inline
def leaves_of(boxes: Array) -> int:
    return (len(boxes) + 1) >> 1


@inline
def push(stack: Array, depth: int, first: int, stop: int) -> int:
    put(stack, depth, first)
    put(stack, depth + 1, stop)
    return depth + 2


@inline
def push_halves(stack: Array, depth: int, first: int, stop: int, left_first: bool) -> int:
    middle = (first + stop) >> 1
    depth = push(stack, depth, middle if left_first else first, stop if left_first else middle)
    return push(stack, depth, first if left_first else middle, middle if left_first else stop)


@inline
def push_around(stack: Array, leaf: int, leaves: int) -> int:
    """Stack a leaf on top of its ancestors' other halves: the whole tree. Returns the depth."""
    depth = push(stack, 0, 0, leaves)
    while True:
        first, stop = at(stack, depth - 2), at(stack, depth - 1)
        if stop - first == 1:
            return depth
        depth = push_halves(stack, depth - 2, first, stop, leaf < (first + stop) >> 1)


@inline
def _widest(rows: Array, order: Array, start: int, stop: int) -> int:
    """The column in which a sample of the rows has the widest range."""
    width, step = rows.shape[1], maximum((stop - start) // 16 - 1, 0) | 1
    best, widest = 0, -1.0
    for column in range(width):
        low, high = math.inf, -math.inf
        for place in range(start, stop, step):
            value = at(rows, at(order, place) * width + column)
            low, high = minimum(low, value), maximum(high, value)
        if high - low > widest:
            best, widest = column, high - low
    return best


@inline
def _partition(keys: Array, order: Array, start: int, stop: int, pivot: float) -> int:
    """Move the keys below `pivot` to the front, without a branch. Returns where they end."""
    end = start
    for place in range(start, stop):
        key, row = at(keys, place), at(order, place)
        put(keys, place, at(keys, end))
        put(order, place, at(order, end))
        put(keys, end, key)
        put(order, end, row)
        end += key < pivot
    return end


@inline
def _select(keys: Array, order: Array, start: int, stop: int, rank: int) -> tuple[int, int]:
    """Quickselect: leave no key before `rank` above one from `rank` on.

    Returns the run of equal keys that `rank` divides, or else a range that it does not divide.
    """
    state = np.uint32(stop)
    while start < rank < stop:
        state = np.uint32(state * 1664525 + 1013904223)
        offset = (widen(state) * ((stop - start) // 3)) >> 32
        a, c = at(keys, start + offset), at(keys, stop - 1 - offset)
        b = at(keys, ((start + stop) >> 1) + (offset >> 1))
        pivot = maximum(minimum(a, b), minimum(maximum(a, b), c))
        end = _partition(keys, order, start, stop, pivot)
        if end == start:  # the pivot is the least key: step over all that equal it
            end = _partition(keys, order, start, stop, np.nextafter(pivot, math.inf))
            if end > rank:
                return start, end
        start, stop = (end, stop) if end <= rank else (start, end)
    return start, stop


@kernel
def split_nodes(
    rows: Array,
    leaf: int,
    first: int,
    stop: int,
    smallest: int,
    order: Array,
    keys: Array,
    axes: Array,
    stack: Array,
) -> None:
    """Sort `order` into the subtree on leaves first .. stop, down to nodes of `smallest` leaves."""
    depth = push(stack, 0, first, stop)
    while depth:
        depth -= 2
        first, stop = at(stack, depth), at(stack, depth + 1)
        if stop - first > smallest:
            start, end = first * leaf, minimum(stop * leaf, len(order))
            rank = ((first + stop) >> 1) * leaf
            # Rows that tie at the split are parted by a second column, so that each half of, say,
            # a line across the first column is in one piece.
            for attempt in range(2):
                if start < rank < end:
                    axis = _widest(rows, order, start, end)
                    if not attempt:
                        put(axes, node_of(first, stop), axis)
                    for place in range(start, end):
                        put(keys, place, at(rows, at(order, place) * rows.shape[1] + axis))
                    start, end = _select(keys, order, start, end, rank)
            depth = push_halves(stack, depth, first, stop, True)


@kernel
def fit_boxes(values: Array, leaf: int, boxes: Array, stack: Array, ranges: Array) -> None:
    """boxes[node] = the least and the greatest of the first boxes.shape[2] columns of its values.

    `ranges`, two numbers a node, receives the nodes in an order with each parent before its parts.
    """
    width, leaves = boxes.shape[2], leaves_of(boxes)
    count, depth = 0, push(stack, 0, 0, leaves)
    while depth:
        depth -= 2
        first, stop = at(stack, depth), at(stack, depth + 1)
        count = push(ranges, count, first, stop)
        if stop - first > 1:
            depth = push_halves(stack, depth, first, stop, True)
    for entry in range(count - 2, -1, -2):
        first, stop = at(ranges, entry), at(ranges, entry + 1)
        if stop - first > 1:
            join_boxes(boxes, first, stop)
            continue
        for column in range(width):
            low = high = values[first * leaf, column]
            for row in range(first * leaf, minimum(stop * leaf, len(values))):
                value = at(values, row * values.shape[1] + column)
                low, high = minimum(low, value), maximum(high, value)
            boxes[2 * first, 0, column], boxes[2 * first, 1, column] = low, high


@inline
def join_boxes(boxes: Array, first: int, stop: int) -> None:
    """Set a node's box to the union of its halves'."""
    width, middle = boxes.shape[2], (first + stop) >> 1
    own = 2 * width * node_of(first, stop)
    left, right = 2 * width * node_of(first, middle), 2 * width * node_of(middle, stop)
    for low in range(width):
        high = width + low
        put(boxes, own + low, minimum(at(boxes, left + low), at(boxes, right + low)))
        put(boxes, own + high, maximum(at(boxes, left + high), at(boxes, right + high)))
