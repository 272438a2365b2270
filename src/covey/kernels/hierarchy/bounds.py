"""The edge that each query of a search has to beat, and the exact tests against it.

An edge is one integer, so threads can share each component's best so far without a lock: whichever
write survives is a real edge, and so a valid bound.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from covey.kernels.distance.metric import canonical, fold, gauge_of, ungauge
from covey.kernels.distance.screen import Screen
from covey.kernels.hierarchy.edges import (
    END_BITS,
    NO_EDGE,
    edge_from,
    ends_of,
    pair_of,
    precedes,
    reachability,
)
from covey.kernels.jit import Array, helper, inline, widen
from covey.kernels.simd.access import at, load, put
from covey.kernels.simd.vector import (
    DOUBLES,
    Vector,
    fma,
    lowest_bit,
    maximum,
    minimum,
    splat,
)

# Rows of a workspace's table: each query's component and number, and its edge to beat.
COMPONENTS, NUMBERS, GAUGES, PAIRS = range(4)
TABLE_ROWS = 4


class Queries(NamedTuple):
    rows: Array  # (m, d) float64
    points: Array  # the same as the tree holds them
    detail: Any
    numbers: Array  # (m,) what each is called in the tie rule
    components: Array  # (m,)
    floors: Array  # (m,) lower bounds on the gauge to any outside row, which the search raises
    partners: Array  # (m,) set where a search improved on its component's edge, else -1


class Targets(NamedTuple):
    """The tree's rows, in its order. Ranges, (nodes, 2, 1), hold each node's least and greatest."""

    rows: Array  # (n, d) float64
    numbers: Array
    number_ranges: Array  # empty unless the screen is exact
    components: Array
    component_ranges: Array
    cores: Array  # core distances, where the queries are these same rows; else empty
    reduced_cores: Array  # as the screen would measure them
    core_ranges: Array  # of those


class Bounds(NamedTuple):
    """Each lane's query, and its edge to beat."""

    members: Array
    lengths: Array
    distances: Array  # between its ends
    pairs: Array  # of their numbers
    limits: Array  # the lengths, reduced in the screen's frame, in float64
    columns: Array  # (d, lanes) the queries in float64, if they are narrow; else empty


def new_bounds(lanes: int, width: int) -> Bounds:
    lengths, distances, limits = np.empty((3, lanes))
    columns = np.empty((width if width <= 16 else 0, lanes))
    return Bounds(
        np.empty(lanes, np.int32), lengths, distances, np.empty(lanes, np.int64), limits, columns
    )


@inline
def sift(screen: Screen, rows: Array, other: int, bounds: Bounds) -> int:
    """The lanes that float64 cannot rule out. Between parallel lines, float32 leaves dozens."""
    width, lanes = bounds.columns.shape
    left = 0
    for first in range(0, lanes, DOUBLES):
        reduced = splat(bounds.limits, 0.0)
        for column in range(width):
            gaps = load(bounds.columns, column * lanes + first) - at(rows, other * width + column)
            reduced = fold(screen.metric, reduced, gaps * screen.scale)
        left |= (reduced <= load(bounds.limits, first)) << first
    return left


@inline
def lose_tie(lengths: Vector, number: int, table: Array) -> int:
    """The lanes whose edge no row from `number` up can beat, if it is `lengths` away or more.

    Whole slabs of rows tie under the maximum norm, and whole groups do when they are so far apart
    that their widths round away. An exact screen can dismiss such ties by their numbers alone.
    """
    lanes = table.shape[1]
    numbers = load(table, NUMBERS * lanes)
    pair = fma(minimum(numbers, number), 2.0**END_BITS, maximum(numbers, number))
    beaten = load(table, GAUGES * lanes) <= lengths
    return beaten & (load(table, PAIRS * lanes) < pair)  # type: ignore[no-any-return]


@inline
def _set_bound(
    screen: Screen,
    bounds: Bounds,
    table: Array,
    lane: int,
    length: float,
    distance: float,
    pair: int,
) -> None:
    lanes = table.shape[1]
    put(bounds.lengths, lane, length)
    put(bounds.distances, lane, distance)
    put(bounds.pairs, lane, pair)
    gauge = gauge_of(screen.metric, length * screen.scale)
    put(bounds.limits, lane, ungauge(screen.metric, gauge) * (1 + 1e-11) + 1e-290)
    put(table, GAUGES * lanes + lane, gauge)
    put(table, PAIRS * lanes + lane, pair)


@inline
def gather(
    screen: Screen,
    targets: Targets,
    queries: Queries,
    picks: Array,
    taken: int,
    edges: Array,
    bounds: Bounds,
    table: Array,
) -> tuple[int, int]:
    """Fill the lanes with the next queries whose floors leave room to beat their edges.

    Returns how many picks are taken now, and how many lanes are filled.
    """
    lanes, lane = table.shape[1], 0
    known, length, distance, pair, gauge = NO_EDGE, math.inf, math.inf, 0, math.inf
    while lane < lanes and taken < len(picks):
        query = at(picks, taken)
        taken += 1
        put(queries.partners, query, -1)
        component = at(queries.components, query)
        edge = at(edges, component)
        if edge != known:
            known, length, gauge = edge, math.inf, math.inf
            if edge != NO_EDGE:
                start, end = ends_of(edge)
                distance = canonical(screen.metric.p, queries.rows, start, targets.rows, end)
                length = reachability(targets.cores, start, end, distance)
                pair = pair_of(at(queries.numbers, start), at(targets.numbers, end))
                gauge = gauge_of(screen.metric, length * screen.scale)
        if at(queries.floors, query) > gauge:
            continue
        put(bounds.members, lane, query)
        put(table, COMPONENTS * lanes + lane, component)
        put(table, NUMBERS * lanes + lane, at(queries.numbers, query))
        for column in range(len(bounds.columns)):
            value = at(queries.rows, query * len(bounds.columns) + column)
            put(bounds.columns, column * lanes + lane, value)
        _set_bound(screen, bounds, table, lane, length, distance, pair)
        lane += 1
    for spare in range(lane, lanes):
        put(table, COMPONENTS * lanes + spare, math.nan)
    return taken, lane


@helper
def try_edges(
    screen: Screen,
    targets: Targets,
    queries: Queries,
    members: Array,
    hits: int,
    other: int,
    edges: Array,
    bounds: Bounds,
    table: Array,
) -> None:
    while hits:
        lane = lowest_bit(hits)
        hits &= hits - 1
        query = widen(at(members, lane))
        distance = canonical(screen.metric.p, queries.rows, query, targets.rows, other)
        length = reachability(targets.cores, query, other, distance)
        to_beat = at(bounds.lengths, lane)
        pair = pair_of(at(queries.numbers, query), at(targets.numbers, other))
        loses_tie = precedes(at(bounds.distances, lane), at(bounds.pairs, lane), distance, pair)
        if length < to_beat or (length == to_beat and not loses_tie):
            component = at(queries.components, query)
            put(queries.partners, query, other)
            put(edges, component, edge_from(query, other))
            siblings = load(table, COMPONENTS * table.shape[1]) == component
            while siblings:
                _set_bound(screen, bounds, table, lowest_bit(siblings), length, distance, pair)
                siblings &= siblings - 1
