"""The shortest edge from each component to a row outside it, by a walk of the k-d tree."""

import math

from covey.kernels.distance.screen import Screen, at_least, cutoff
from covey.kernels.distance.tile import sizes_of
from covey.kernels.hierarchy.bounds import (
    COMPONENTS,
    GAUGES,
    Bounds,
    Queries,
    Targets,
    gather,
    lose_tie,
    sift,
    try_edges,
)
from covey.kernels.hierarchy.kdtree import leaves_of, node_of, push
from covey.kernels.hierarchy.walk import (
    Reach,
    Tree,
    Workspace,
    descend,
    first_four,
    gate,
    take_queries,
    to_box,
)
from covey.kernels.jit import Array, inline, kernel
from covey.kernels.simd.access import at, load, put, store
from covey.kernels.simd.vector import Vector, lowest_bit, maximum, minimum, splat, sqrt, where


@kernel
def search_outside(
    screen: Screen,
    tree: Tree,
    targets: Targets,
    queries: Queries,
    picks: Array,
    edges: Array,
    bounds: Bounds,
    space: Workspace,
) -> None:
    """Search from queries[picks] for edges that beat edges[component], which may be NO_EDGE."""
    metric, panels, table, stack = screen.metric, space.panels, space.table, space.stack
    lanes, cores = panels.shape[2], targets.reduced_cores
    taken = 0
    while taken < len(picks):
        taken, count = gather(screen, targets, queries, picks, taken, edges, bounds, table)
        if not count:
            break
        members = bounds.members[:count]
        take_queries(screen, queries.points, queries.detail, members, space)
        components, sizes = load(table, COMPONENTS * lanes), sizes_of(panels, 0)
        present = (1 << len(members)) - 1
        limit = cutoff(screen, load(table, GAUGES * lanes), sizes)
        nearest = splat(panels, math.inf)

        depth = push(stack, 0, 0, leaves_of(tree.boxes))
        while depth:
            depth -= 2
            first, stop = at(stack, depth), at(stack, depth + 1)
            node = node_of(first, stop)
            owner = at(targets.component_ranges, 2 * node)
            uniform = owner == at(targets.component_ranges, 2 * node + 1)
            inside = components == owner if uniform else 0
            wanting = present & ~inside
            if not wanting:
                continue
            reduced = where(inside, math.inf, to_box(metric, panels, tree.boxes, node))
            if len(targets.number_ranges):
                lengths = _canonical_to_box(panels, tree.boxes, node) if metric.p == 2 else reduced
                wanting &= ~lose_tie(lengths, at(targets.number_ranges, 2 * node), table)
            if len(cores):
                reduced = maximum(reduced, at(targets.core_ranges, 2 * node))
            wanting &= reduced <= limit
            if not wanting:
                nearest = minimum(nearest, reduced)
                continue
            if stop - first > 1:
                depth = descend(tree, space, wanting, depth, first, stop)
                continue
            reach = Reach(limit, limit, cores[:0], components, targets.components)
            passed, gated = gate(metric, tree, first, reach, space)
            nearest = minimum(nearest, gated)
            while passed:
                for screened in first_four(tree, first * lanes, passed, space):
                    if passed:
                        other = first * lanes + lowest_bit(passed)
                        passed &= passed - 1
                        inside = components == at(targets.components, other)
                        if len(cores):
                            screened = maximum(screened, at(cores, other))
                        nearest = minimum(nearest, where(inside, math.inf, screened))
                        hits = (screened <= limit) & present & ~inside
                        if hits & (hits - 1) and len(bounds.columns):
                            hits &= sift(screen, targets.rows, other, bounds)
                        if hits:
                            try_edges(
                                screen, targets, queries, members, hits, other, edges, bounds, table
                            )
                            limit = cutoff(screen, load(table, GAUGES * lanes), sizes)

        store(table, 0, at_least(screen, nearest, sizes))
        for lane in range(len(members)):
            query = at(members, lane)
            put(queries.floors, query, maximum(at(queries.floors, query), at(table, lane)))


@inline
def _canonical_to_box(panels: Array, boxes: Array, node: int) -> Vector:
    """The Euclidean distance by the steps of `canonical`: no row in the box rounds lower."""
    width, lanes = boxes.shape[2], panels.shape[2]
    reduced, low = splat(panels, 0.0), 2 * width * node
    for column in range(width):
        values = load(panels, column * lanes)
        inside = minimum(maximum(values, at(boxes, low + column)), at(boxes, low + width + column))
        gaps = values - inside
        reduced = reduced + gaps * gaps
    return sqrt(reduced)
