"""The few nearest of each row or cluster, found by a walk of the k-d tree.

`screen_lists` picks them by the screen alone, and says how near the others may be. Where that
leaves doubt, `settle_lists` measures all that the screen cannot rule out.
"""

import math
from typing import Any

from covey.kernels.distance.metric import Metric, gauge_of
from covey.kernels.distance.screen import Screen
from covey.kernels.distance.tile import sizes_of
from covey.kernels.hierarchy.judges import (
    floor_of,
    length_between,
    line_of,
    name_of,
    reach_of,
    score_of,
)
from covey.kernels.hierarchy.kdtree import leaves_of, node_of, push, push_around
from covey.kernels.hierarchy.lists import Lists, enlist, entry_at, put_entry, sort_lanes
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
from covey.kernels.jit import Array, helper, inline, kernel, widen
from covey.kernels.simd.access import at, load, put, store
from covey.kernels.simd.vector import (
    DOUBLES,
    Vector,
    fma,
    lowest_bit,
    maximum,
    minimum,
    splat,
    where,
)

# Rows of a workspace's table: the queries' sizes, then two that differ by kernel. In `screen_lists`
# there follow, by turns, a row of scores in rising order and a row of their places.
_SIZES, _SCORES = 0, 3
_PLACES, _MARKS = _BASES, _SLOPES = 1, 2


def table_rows(most: int) -> int:
    return _SCORES + 2 * most + 1


@inline
def _limit(marks: Array, place: int, base: Vector, slope: Vector) -> Vector:
    return fma(slope, at(marks, place), base) if len(marks) else base


@kernel
def screen_lists(
    judge: Any, screen: Screen, tree: Tree, picks: Array, lists: Lists, space: Workspace
) -> int:
    """Fill the lists of these places in the tree. Returns the pairs of rows measured."""
    metric, table, stack = screen.metric, space.table, space.stack
    lanes, work = table.shape[1], 0
    last = (_SCORES + 2 * lists.most) * lanes
    for leading in range(0, len(picks), lanes):
        queries = picks[leading : leading + lanes]
        take_queries(screen, tree.points, tree.detail, queries, space)
        for lane in range(lanes):
            place = at(queries, minimum(lane, len(queries) - 1))
            put(table, _PLACES * lanes + lane, place)
            put(table, _MARKS * lanes + lane, at(judge.marks, place) if len(judge.marks) else 0)
        for cell in range(_SCORES * lanes, last + 1, 2 * lanes):
            store(table, cell, splat(table, math.inf))

        depth = push_around(stack, at(queries, len(queries) >> 1) // lanes, leaves_of(tree.boxes))
        while depth:
            depth -= 2
            first, stop = at(stack, depth), at(stack, depth + 1)
            node = node_of(first, stop)
            base, slope = line_of(judge, load(table, last), load(table, _MARKS * lanes))
            reduced = to_box(metric, space.panels, tree.boxes, node)
            wanting = reduced < _limit(judge.ranges, 2 * node + 1, base, slope)
            if wanting and stop - first > 1:
                depth = descend(tree, space, wanting, depth, first, stop)
            elif wanting:
                _screen_leaf(judge, metric, tree, first, last, space)

        store(table, _SIZES * lanes, sizes_of(space.panels, 0))
        for lane in range(0, len(queries), DOUBLES):
            work += _list_found(judge, screen, queries[lane : lane + DOUBLES], lane, lists, space)
    return work


@inline
def _list_found(
    judge: Any, screen: Screen, queries: Array, first: int, lists: Lists, space: Workspace
) -> int:
    """Measure, sort and list what the screen found for some queries, from lane `first` on."""
    table, room, lanes, work = space.table, space.room, space.table.shape[1], 0
    for lane in range(len(queries)):
        place, scores = widen(at(queries, lane)), _SCORES * lanes + first + lane
        own, size = name_of(judge, place), at(table, _SIZES * lanes + first + lane) * 1.0
        beyond = at(table, scores + 2 * lists.most * lanes) * 1.0
        put(lists.floors, own, floor_of(judge, screen, place, beyond, size))
        for entry in range(lists.most):
            other = name_of(judge, widen(at(table, scores + (2 * entry + 1) * lanes)))
            length, pairs = length_between(judge, own, other, math.inf)
            put_entry(room, entry, lane, length, at(judge.keys, other), other)
            work += pairs
    sort_lanes(room)
    for lane in range(len(queries)):
        cell = name_of(judge, widen(at(queries, lane))) * lists.others.shape[1]
        for entry in range(lists.most):
            length, _, listed = entry_at(room, entry, lane)
            put(lists.lengths, cell + entry, length)
            put(lists.others, cell + entry, listed)
    return work


@inline
def _screen_leaf(
    judge: Any, metric: Metric, tree: Tree, leaf: int, last: int, space: Workspace
) -> None:
    table, lanes = space.table, space.table.shape[1]
    own, start = load(table, _MARKS * lanes), leaf * lanes
    base, slope = line_of(judge, load(table, last), own)
    reach = Reach(base, slope, judge.marks, base, judge.marks[:0])
    passed = gate(metric, tree, leaf, reach, space)[0]
    while passed:
        for reduced in first_four(tree, start, passed, space):
            place = start + lowest_bit(passed)
            if passed and reduced < _limit(judge.marks, place, base, slope):
                itself = load(table, _PLACES * lanes) == place
                score = where(itself, math.inf, score_of(judge, reduced, own, place))
                finder = splat(table, place)
                for cell in range(_SCORES * lanes, last, 2 * lanes):
                    held, holder = load(table, cell), load(table, cell + lanes)
                    nearer = score < held
                    store(table, cell, minimum(score, held))
                    store(table, cell + lanes, where(nearer, finder, holder))
                    score, finder = maximum(score, held), where(nearer, holder, finder)
                score = minimum(score, load(table, last))
                store(table, last, score)
                base, slope = line_of(judge, score, own)
            passed &= passed - 1


@kernel
def settle_lists(
    judge: Any, screen: Screen, tree: Tree, picks: Array, lists: Lists, space: Workspace
) -> int:
    """Make the full lists of these places exact. Returns the pairs of rows measured."""
    metric, table, stack = screen.metric, space.table, space.stack
    lanes, work = table.shape[1], 0
    for leading in range(0, len(picks), lanes):
        queries = picks[leading : leading + lanes]
        take_queries(screen, tree.points, tree.detail, queries, space)
        store(table, _SIZES * lanes, sizes_of(space.panels, 0))
        store(table, _BASES * lanes, splat(table, math.nan))  # so that spare lanes want nothing
        _offer(judge, screen, queries, (1 << len(queries)) - 1, -1, lists, table)
        base, slope = load(table, _BASES * lanes), load(table, _SLOPES * lanes)

        depth = push(stack, 0, 0, leaves_of(tree.boxes))
        while depth:
            depth -= 2
            first, stop = at(stack, depth), at(stack, depth + 1)
            node = node_of(first, stop)
            reduced = to_box(metric, space.panels, tree.boxes, node)
            wanting = reduced <= _limit(judge.ranges, 2 * node + 1, base, slope)
            if wanting and stop - first > 1:
                depth = descend(tree, space, wanting, depth, first, stop)
            elif wanting:
                reach = Reach(base, slope, judge.marks, base, judge.marks[:0])
                passed = gate(metric, tree, first, reach, space)[0]
                while passed:
                    for screened in first_four(tree, first * lanes, passed, space):
                        place = first * lanes + lowest_bit(passed)
                        hits = screened <= _limit(judge.marks, place, base, slope) if passed else 0
                        if hits:
                            work += _offer(judge, screen, queries, hits, place, lists, table)
                            base, slope = load(table, _BASES * lanes), load(table, _SLOPES * lanes)
                        passed &= passed - 1
    return work


@helper
def _offer(
    judge: Any, screen: Screen, queries: Array, hits: int, place: int, lists: Lists, table: Array
) -> int:
    """Offer one place, or none for -1, to the lanes in `hits`, and bring their reach up to date."""
    lanes, most, work = table.shape[1], lists.most, 0
    while hits:
        lane = lowest_bit(hits)
        hits &= hits - 1
        query = widen(at(queries, lane))
        own = name_of(judge, query)
        others, lengths = lists.others[own][:most], lists.lengths[own]
        if place >= 0:
            other = name_of(judge, place)
            known = other == own
            for entry in range(most):
                known |= at(others, entry) == other
            if known:
                continue
            length, pairs = length_between(judge, own, other, at(lengths, most - 1))
            work += pairs
            if length > at(lengths, most - 1):
                continue
            enlist(others, lengths, most, other, length, judge.keys)
        limit = at(lengths, most - 1) * screen.scale
        base, slope = reach_of(judge, screen, query, limit, at(table, _SIZES * lanes + lane) * 1.0)
        put(table, _BASES * lanes + lane, base)
        put(table, _SLOPES * lanes + lane, slope)
        put(lists.floors, own, gauge_of(screen.metric, limit))
    return work
