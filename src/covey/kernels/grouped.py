"""Each row's nearest centre, pruned by a bound for each group of centres (Ding et al. 2015).

Here the centres sit in the lanes, `span` panels to a group, so that any four rows that need a
group can share a tile. For a row, `upper` bounds the gauge to its centre from above, and
`lower[group]` bounds from below the gauge to every other centre in the group.
"""

import math
from typing import NamedTuple

import numpy as np

from covey.kernels.jit import Array, helper, inline, kernel, widen
from covey.kernels.metric import canonical
from covey.kernels.nearest import ROUND_DOWN, ROUND_UP, gauge_above
from covey.kernels.screen import Screen, at_least, at_most, cutoff
from covey.kernels.tile import stage, tile
from covey.kernels.vector import (
    LANES,
    Vector,
    aligned,
    at,
    least,
    load,
    lowest_bit,
    minimum,
    put,
    where,
)


class Groups(NamedTuple):
    centers: Array  # (k, d)
    panels: Array  # (panels, d + 1, LANES) the centres in `order`
    padding: Array  # (panels, LANES) infinite in the spare lanes, else 0
    order: Array  # (k,) the centre at each place
    group_of: Array  # (k,)
    span: int
    drift: Array  # (k,)
    group_drift: Array  # (groups,)


class Workspace(NamedTuple):
    """One chunk's unsettled rows, each in a slot."""

    rows: Array  # (chunk,)
    staged: Array  # (chunk, d + 1)
    wanted: Array  # (groups, chunk) the slots that need each group
    counts: Array  # (groups,)
    nearest: Array  # (chunk, groups) the least screened distance in each group, or NaN
    best: Array  # (chunk,) the least of all
    place: Array  # (chunk,) where that centre sits
    runner_up: Array  # (chunk,) the next least in its group


def workspace(groups: int, width: int) -> Workspace:
    chunk = min(max(2**17 // (width + 2 * groups), 32), 1024)  # the chunk stays in L2 cache
    return Workspace(
        np.empty(chunk, np.int64),
        aligned((chunk, width + 1), np.float32),
        np.empty((groups, chunk), np.int32),
        np.empty(groups, np.int64),
        np.empty((chunk, groups), np.float32),
        np.empty(chunk, np.float32),
        np.empty(chunk, np.int64),
        np.empty(chunk, np.float32),
    )


@kernel
def assign(
    screen: Screen,
    rows: Array,
    start: int,
    stop: int,
    groups: Groups,
    labels: Array,
    upper: Array,
    lower: Array,
    space: Workspace,
) -> int:
    """Bring labels and bounds up to date in rows start .. stop. Returns how many were tied."""
    count, chunk = lower.shape[1], len(space.rows)
    ties = 0
    row = start
    while row < stop:
        for group in range(count):
            space.counts[group] = 0
        slots = 0
        while row < stop and slots < chunk:
            slots += _enlist(screen, rows, row, groups, labels[row], upper, lower, space, slots)
            row += 1
        for group in range(count):
            _screen_group(screen, groups, group, space)
        for slot in range(slots):
            ties += _decide(screen, rows, groups, labels, upper, lower, space, slot)
    return ties


@inline
def _enlist(
    screen: Screen,
    rows: Array,
    row: int,
    groups: Groups,
    label: int,
    upper: Array,
    lower: Array,
    space: Workspace,
    slot: int,
) -> bool:
    """Age a row's bounds. If they no longer prove its label, put it in `slot` and return True."""
    count = lower.shape[1]
    bound = (at(upper, row) + at(groups.drift, label)) * ROUND_UP
    open_groups = 0
    for group in range(count):
        aged = (at(lower, row * count + group) - at(groups.group_drift, group)) * ROUND_DOWN
        put(lower, row * count + group, aged)
        open_groups += not aged > bound
    if open_groups:
        bound = gauge_above(screen, rows, row, groups.centers, label)
        open_groups = 0
        for group in range(count):
            open_groups += not at(lower, row * count + group) > bound
    put(upper, row, bound)
    if not open_groups:
        return False
    stage(screen, rows, row, space.staged, slot)
    space.rows[slot], space.best[slot] = row, math.inf
    own = at(groups.group_of, label)
    for group in range(count):
        needed = (group == own) | (not at(lower, row * count + group) > bound)
        put(space.nearest, slot * count + group, math.inf if needed else math.nan)
        put(space.wanted, group * len(space.rows) + at(space.counts, group), slot)
        put(space.counts, group, at(space.counts, group) + needed)
    return True


@inline
def _screen_group(screen: Screen, groups: Groups, group: int, space: Workspace) -> None:
    wanted, first = space.wanted, group * len(space.rows)
    last = first + space.counts[group] - 1
    for panel in range(group * groups.span, minimum((group + 1) * groups.span, len(groups.panels))):
        padding = load(groups.padding, panel * LANES)
        for entry in range(first, last + 1, 4):
            a, b = widen(at(wanted, entry)), widen(at(wanted, minimum(entry + 1, last)))
            c = widen(at(wanted, minimum(entry + 2, last)))
            d = widen(at(wanted, minimum(entry + 3, last)))
            current = entry
            for reduced in tile(screen.metric, groups.panels, panel, space.staged, a, b, c, d):
                if current <= last:
                    _record(reduced + padding, at(wanted, current), group, panel, space)
                current += 1


@inline
def _record(reduced: Vector, slot: int, group: int, panel: int, space: Workspace) -> None:
    cell = slot * space.nearest.shape[1] + group
    smallest, earlier, best = least(reduced), at(space.nearest, cell), at(space.best, slot)
    put(space.nearest, cell, minimum(smallest, earlier))
    if smallest < best:
        lane = lowest_bit(reduced <= smallest)
        put(space.best, slot, smallest)
        put(space.place, slot, panel * LANES + lane)
        put(space.runner_up, slot, minimum(earlier, least(where(1 << lane, math.inf, reduced))))
    elif earlier == best:
        put(space.runner_up, slot, minimum(at(space.runner_up, slot), smallest))


@inline
def _decide(
    screen: Screen,
    rows: Array,
    groups: Groups,
    labels: Array,
    upper: Array,
    lower: Array,
    space: Workspace,
    slot: int,
) -> bool:
    """Set a screened row's label and bounds. Returns whether it is tied between centres."""
    row, count = space.rows[slot], lower.shape[1]
    size = space.staged[slot, rows.shape[1]]
    label = groups.order[space.place[slot]]
    bound = at_most(screen, space.best[slot], size)
    limit = cutoff(screen, bound, size)
    rivals = 0
    for group in range(count):
        reduced = at(space.nearest, slot * count + group)
        if not math.isnan(reduced):
            put(lower, row * count + group, at_least(screen, reduced, size) * ROUND_DOWN)
            rivals += reduced <= limit
    tied = False
    if rivals > 1 or space.runner_up[slot] <= limit:
        label, tied = _settle(screen, rows, groups, space, slot, limit)
    else:
        others = at_least(screen, space.runner_up[slot], size)
        put(lower, row * count + groups.group_of[label], others * ROUND_DOWN)
    labels[row], upper[row] = label, bound * ROUND_UP
    return tied


@helper
def _settle(
    screen: Screen, rows: Array, groups: Groups, space: Workspace, slot: int, limit: float
) -> tuple[int, bool]:
    """The nearest of the centres screened within `limit`, and whether another is as near."""
    best, label, tied = math.inf, 0, False
    for panel in range(len(groups.panels)):
        if space.nearest[slot, panel // groups.span] <= limit:
            reduced = tile(
                screen.metric, groups.panels, panel, space.staged, slot, slot, slot, slot
            )
            lanes = reduced[0] + load(groups.padding, panel * LANES) <= limit
            while lanes:
                center = groups.order[panel * LANES + lowest_bit(lanes)]
                lanes &= lanes - 1
                distance = canonical(
                    screen.metric.p, rows, space.rows[slot], groups.centers, center
                )
                if distance <= best:
                    tied = distance == best
                    best, label = distance, minimum(label, center) if tied else center
    return label, tied
