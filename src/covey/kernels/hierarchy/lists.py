"""Short sorted lists of the nearest rows or clusters."""

from typing import NamedTuple

import numpy as np

from covey.kernels.distance.metric import gauge_of
from covey.kernels.distance.screen import Screen
from covey.kernels.hierarchy.edges import precedes, reachability
from covey.kernels.jit import Array, helper, inline, kernel
from covey.kernels.simd.access import aligned, at, load, put, store
from covey.kernels.simd.vector import DOUBLES, choose, minimum, where


class Lists(NamedTuple):
    others: Array  # (n, K) by length, and then in the tie order
    lengths: Array  # (n, K)
    floors: Array  # (n,) all that is not listed is at this framed gauge or more
    most: int  # how many entries of each list are used


@inline
def enlist(
    others: Array, distances: Array, count: int, other: int, distance: float, numbers: Array
) -> int:
    """Put a row in its place among the `count` on a list, if it has one. Returns the new count."""
    place = count
    while place and distance <= at(distances, place - 1):
        earlier = at(others, place - 1)
        if precedes(at(distances, place - 1), at(numbers, earlier), distance, at(numbers, other)):
            break
        place -= 1
    count += count < len(others)
    while place < count:
        pushed, pushed_distance = at(others, place), at(distances, place)
        put(others, place, other)
        put(distances, place, distance)
        other, distance, place = pushed, pushed_distance, place + 1
    return count


def sorting_room(most: int) -> Array:
    """For a vector of lists, one in each lane: each entry's length, its key and its row."""
    room = aligned((most, 3, DOUBLES), np.float64)
    room[:] = 0
    return room


@inline
def put_entry(room: Array, entry: int, lane: int, length: float, key: float, row: float) -> None:
    put(room, 3 * entry * DOUBLES + lane, length)
    put(room, (3 * entry + 1) * DOUBLES + lane, key)
    put(room, (3 * entry + 2) * DOUBLES + lane, row)


@inline
def entry_at(room: Array, entry: int, lane: int) -> tuple[float, float, float]:
    cell = 3 * entry * DOUBLES + lane
    return at(room, cell), at(room, cell + DOUBLES), at(room, cell + 2 * DOUBLES)


@helper
def sort_lanes(room: Array) -> None:
    """A stable insertion sort by length, then key. One list at a time, ties would cost branches."""
    step = 3 * DOUBLES
    for newest in range(step, room.size, step):
        for cell in range(newest - step, -1, -step):
            length, later = load(room, cell), load(room, cell + step)
            lower = load(room, cell + step + DOUBLES) < load(room, cell + DOUBLES)
            swapped = (later < length) | ((later == length) & lower)
            if not swapped:
                break
            for part in range(cell, cell + step, DOUBLES):
                first, second = load(room, part), load(room, part + step)
                store(room, part, where(swapped, second, first))
                store(room, part + step, where(swapped, first, second))


@kernel
def order_edges(
    screen: Screen, cores: Array, start: int, stop: int, lists: Lists, room: Array
) -> None:
    """Sort lists by reachability, which needs each to be exact as far as its row's core distance.

    An entry that an unlisted row may come before becomes the row itself, which is no way out.
    """
    others, distances, floors, most = lists
    for leading in range(start, stop, DOUBLES):
        end = minimum(leading + DOUBLES, stop)
        for row in range(leading, end):
            floor, core = at(floors, row), at(cores, row) if len(cores) else 0.0
            for entry in range(most):
                other, distance = at(others, row * most + entry), at(distances, row * most + entry)
                length = reachability(cores, row, other, distance)
                sure = (gauge_of(screen.metric, length * screen.scale) < floor) | (length <= core)
                other = choose(sure, other, np.int32(row))
                if len(cores):
                    put_entry(room, entry, row - leading, length, distance, other)
                else:
                    put(others, row * most + entry, other)
        if len(cores):
            sort_lanes(room)
            for row in range(leading, end):
                for entry in range(most):
                    _, distance, listed = entry_at(room, entry, row - leading)
                    put(distances, row * most + entry, distance)
                    put(others, row * most + entry, listed)
