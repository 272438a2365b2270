"""Clusters that are as far apart as their centroids, found through a k-d tree of those.

A union keeps the place of its larger part, and the boxes around it grow to hold its new centroid.
"""

import math
from typing import NamedTuple

from covey.kernels.hierarchy.clusters import NONE_NEARER, Clusters
from covey.kernels.hierarchy.edges import precedes
from covey.kernels.hierarchy.kdtree import leaves_of, node_of, push, push_halves
from covey.kernels.hierarchy.members import Members, squared_gap, unite
from covey.kernels.jit import Array, inline, widen
from covey.kernels.simd.access import at, load, put
from covey.kernels.simd.vector import (
    DOUBLES,
    fma,
    least,
    lowest_bit,
    maximum,
    minimum,
    splat,
    where,
)

# The tree holds each centroid rounded once, which moves it by under this share of its length.
_ROUNDING = 2.0**-51


class CentroidTree(NamedTuple):
    members: Members
    panels: Array  # (m / lanes, d, lanes) a centroid in each lane; infinite where there is none
    leaf: int  # the panels in a leaf
    boxes: Array  # (nodes, 2, d)
    axes: Array  # (nodes,)
    slots: Array  # (m,) the slot at each place in the tree
    places: Array  # (n,) and each slot's place
    query: Array  # (d,)
    stack: Array


@inline
def _first_cell(tree: CentroidTree, slot: int) -> int:
    place = widen(at(tree.places, slot))
    return (place & -DOUBLES) * len(tree.query) + (place & (DOUBLES - 1))


@inline
def _to_box(tree: CentroidTree, node: int) -> float:
    width = len(tree.query)
    squared, low = 0.0, 2 * width * node
    for column in range(width):
        value = at(tree.query, column)
        inside = maximum(value, at(tree.boxes, low + column))
        gap = value - minimum(inside, at(tree.boxes, low + width + column))
        squared = fma(gap, gap, squared)
    return squared


def nearest(tree: CentroidTree, clusters: Clusters, slot: int) -> tuple[int, float]:
    """The nearest cluster, with the lowest row among equals, and the square of its length."""
    panels, query, stack, width = tree.panels, tree.query, tree.stack, len(tree.query)
    own, size = _first_cell(tree, slot), 0.0
    for column in range(width):
        put(query, column, at(panels, own + column * DOUBLES))
        size += abs(at(query, column))
    put(panels, own, math.inf)
    best, best_first, shortest, reach = NONE_NEARER, 0, math.inf, 1e308

    depth = push(stack, 0, 0, leaves_of(tree.boxes))
    while depth:
        depth -= 2
        first, stop = at(stack, depth), at(stack, depth + 1)
        node = node_of(first, stop)
        if _to_box(tree, node) > reach:
            continue
        if stop - first > 1:
            axis = at(tree.axes, node)
            border = at(tree.boxes, 2 * width * node_of((first + stop) >> 1, stop) + axis)
            depth = push_halves(stack, depth, first, stop, at(query, axis) < border)
            continue
        for panel in range(first * tree.leaf, stop * tree.leaf):
            squares = splat(panels, 0.0)
            for column in range(width):
                gaps = load(panels, (panel * width + column) * DOUBLES) - at(query, column)
                squares = fma(gaps, gaps, squares)
            while squares <= reach:
                lane = lowest_bit(squares == least(squares))
                squares = where(1 << lane, math.inf, squares)
                other = widen(at(tree.slots, panel * DOUBLES + lane))
                squared = squared_gap(tree.members, slot, other, 1.0)
                if precedes(squared, at(clusters.firsts, other), shortest, best_first):
                    best, best_first, shortest = other, at(clusters.firsts, other), squared
                    reach = (math.sqrt(squared) * (1 + 1e-9) + size * _ROUNDING) ** 2
    put(panels, own, at(query, 0))
    return best, shortest


def merge(tree: CentroidTree, clusters: Clusters, a: int, b: int) -> None:
    members, boxes, width = tree.members, tree.boxes, len(tree.query)
    unite(members, clusters, a, b)
    put(tree.panels, _first_cell(tree, b), math.inf)
    own, home = _first_cell(tree, a), at(members.homes, a) * width
    for column in range(width):
        value = at(members.rows, a * width + column) + at(members.offsets, home + column)
        put(tree.panels, own + column * DOUBLES, value)

    leaf, first, stop = at(tree.places, a) // (tree.leaf * DOUBLES), 0, leaves_of(boxes)
    while True:
        low = 2 * width * node_of(first, stop)
        for column in range(width):
            value = at(tree.panels, own + column * DOUBLES)
            put(boxes, low + column, minimum(at(boxes, low + column), value))
            put(boxes, low + width + column, maximum(at(boxes, low + width + column), value))
        if stop - first == 1:
            return
        middle = (first + stop) >> 1
        first, stop = (first, middle) if leaf < middle else (middle, stop)
