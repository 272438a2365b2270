"""The steps of a walk of the k-d tree, which takes a vector of queries at once, one in each lane.

At a leaf, one pass *gates* its points, and only those that some lane may want are looked at again.
A tree of wide rows gates their sketches, and then screens all their columns: its *detail*.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from covey.kernels.distance.metric import Metric, fold
from covey.kernels.distance.packing import pack
from covey.kernels.distance.screen import Screen
from covey.kernels.distance.tile import tile, tile_from
from covey.kernels.hierarchy.kdtree import STACK, node_of, push_halves
from covey.kernels.hierarchy.lists import sorting_room
from covey.kernels.jit import Array, by_type, inline, widen
from covey.kernels.simd.access import aligned, at, load, put, store
from covey.kernels.simd.vector import (
    Vector,
    fma,
    lanes_of,
    lowest_bit,
    maximum,
    minimum,
    splat,
    where,
)

FLOAT32_ROWS = 2**24  # lanes hold places in the tree as floats

Four: TypeAlias = tuple[Vector, Vector, Vector, Vector]


class NoDetail(NamedTuple):
    width: int = 0


class Detail(NamedTuple):
    width: int
    metric: Metric
    staged: Array  # (n, width + 1) in the same frame as the sketches
    homes: Array  # for each point, its row of `staged`


class Tree(NamedTuple):
    """Points in the order of a k-d tree whose leaves each fill one vector."""

    points: Array  # (n, m) float64: rows, centroids, or the sketches of either
    numbers: Array  # (n,) where each came from
    staged: Array  # (n, m + 1)
    boxes: Array  # (nodes, 2, m) in the screen's frame
    axes: Array  # (nodes,) the column that each node splits
    detail: Any


class Workspace(NamedTuple):
    panels: Array  # (1, m + 1, lanes) the queries
    wide: Array  # (1, width + 1, lanes) and their detail
    gated: Array  # (lanes, lanes) the reduced distances from each point of the last leaf
    table: Array  # (rows, lanes) whatever else the walk keeps for each lane
    stack: Array
    room: Array  # to sort lists in


def workspace(tree: Tree, rows: int, listed: int = 0) -> Workspace:
    dtype, lanes = tree.staged.dtype, lanes_of(tree.staged.dtype)
    return Workspace(
        panels=aligned((1, tree.staged.shape[1], lanes), dtype),
        wide=aligned((1, tree.detail.width + 1, lanes), dtype),
        gated=aligned((lanes, lanes), dtype),
        table=aligned((rows, lanes), dtype),
        stack=np.empty(STACK, np.int64),
        room=sorting_room(listed),
    )


@inline
def to_box(metric: Metric, panels: Array, boxes: Array, node: int) -> Vector:
    """The reduced distance from each lane of panels[0] to a node's box."""
    width, lanes = boxes.shape[2], panels.shape[2]
    reduced, low = splat(panels, 0.0), 2 * width * node
    for column in range(width):
        values = load(panels, column * lanes)
        inside = minimum(maximum(values, at(boxes, low + column)), at(boxes, low + width + column))
        reduced = fold(metric, reduced, values - inside)
    return reduced


@inline
def descend(tree: Tree, space: Workspace, lanes: int, depth: int, first: int, stop: int) -> int:
    """Stack a node's halves, with the one nearer to the first of `lanes` on top."""
    axis, width = at(tree.axes, node_of(first, stop)), tree.boxes.shape[2]
    value = at(space.panels, axis * space.panels.shape[2] + lowest_bit(lanes))
    border = at(tree.boxes, 2 * width * node_of((first + stop) >> 1, stop) + axis)
    return push_halves(space.stack, depth, first, stop, value < border)


def _pack_wide(detail: Detail, picks: Array, wide: Array) -> None:
    cells, lanes = wide.shape[1], wide.shape[2]
    for lane in range(lanes):
        first = at(detail.homes, at(picks, minimum(lane, len(picks) - 1))) * cells
        for cell in range(cells):
            put(wide, cell * lanes + lane, at(detail.staged, first + cell))


_pack_detail = by_type({NoDetail: lambda detail, picks, wide: None, Detail: _pack_wide})


@inline
def take_queries(
    screen: Screen, points: Array, detail: Any, picks: Array, space: Workspace
) -> None:
    """Put points[picks], and their detail, in the lanes."""
    pack(screen, points, picks, 0, len(picks), space.panels)
    _pack_detail(detail, picks, space.wide)


class Reach(NamedTuple):
    """Each lane wants the points within base + slope * their mark, but not of its own component."""

    base: Vector
    slope: Vector
    marks: Array  # for each point; empty for none
    components: Vector
    owners: Array  # each point's component; empty for none


@inline
def gate(
    metric: Metric, tree: Tree, leaf: int, reach: Reach, space: Workspace
) -> tuple[int, Vector]:
    """A bit for each point of a leaf that some lane may want, found with no branch to mispredict.

    Where there are components, also each lane's least reduced distance to the other points outside
    its own.
    """
    lanes = len(space.gated)
    start, stop = leaf * lanes, minimum((leaf + 1) * lanes, len(tree.staged))
    passed, nearest = 0, splat(space.panels, math.inf)
    for leading in range(start, stop, 4):
        place = leading
        for reduced in tile_from(metric, space.panels, 0, tree.staged, leading, stop):
            limit, real = reach.base, minimum(place, stop - 1)
            if len(reach.marks):
                limit = fma(reach.slope, at(reach.marks, real), limit)
            store(space.gated, (real - start) * lanes, reduced)
            wanting = reduced <= limit
            if len(reach.owners):
                inside = reach.components == at(reach.owners, real)
                wanting &= ~inside
                nearest = minimum(nearest, where(-1 if wanting else inside, math.inf, reduced))
            passed |= widen(wanting != 0) << (real - start)
            place += 1
    return passed, nearest


def _in_detail(detail: Detail, start: int, points: tuple[int, ...], space: Workspace) -> Four:
    homes, (a, b, c, d) = detail.homes[start:], points
    a, b, c, d = at(homes, a), at(homes, b), at(homes, c), at(homes, d)
    return tile(detail.metric, space.wide, 0, detail.staged, a, b, c, d)


def _as_gated(detail: NoDetail, start: int, points: tuple[int, ...], space: Workspace) -> Four:
    gated, lanes, (a, b, c, d) = space.gated, len(space.gated), points
    a, b, c, d = a * lanes, b * lanes, c * lanes, d * lanes
    return load(gated, a), load(gated, b), load(gated, c), load(gated, d)


_screened = by_type({NoDetail: _as_gated, Detail: _in_detail})


@inline
def first_four(tree: Tree, start: int, passed: int, space: Workspace) -> Four:
    """The reduced distances to the first four points that passed, of the leaf from `start` on."""
    second = _without_first(passed)
    third = _without_first(second)
    fourth = _without_first(third)
    points = lowest_bit(passed), lowest_bit(second), lowest_bit(third), lowest_bit(fourth)
    return _screened(tree.detail, start, points, space)  # type: ignore[no-any-return]


@inline
def _without_first(bits: int) -> int:
    """Unless it is the only one."""
    rest = bits & (bits - 1)
    return rest if rest else bits
