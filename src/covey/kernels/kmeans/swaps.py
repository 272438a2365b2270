"""A search for lower Euclidean error: move one centre, settle by single-row moves, keep if better.

A row moves when that lowers the error after both means have followed it (Hartigan 1975), which
escapes many of Lloyd's fixed points. The tile proposes moves and float64 confirms them. Rows come
sorted by cluster, so most panels hold no cluster that changed, and need only meet those that did.
"""

import math
from typing import NamedTuple

import numpy as np

from covey.kernels.distance.metric import reduced_between
from covey.kernels.distance.packing import stage
from covey.kernels.distance.screen import Screen
from covey.kernels.distance.tile import fetching_tile, four_of
from covey.kernels.jit import Array, helper, inline, kernel
from covey.kernels.kmeans.seeding import draw
from covey.kernels.simd.access import at, load, put, store
from covey.kernels.simd.vector import LANES, lowest_bit, minimum, splat, total, where

_MOST_SWEEPS = 100


class Layout(NamedTuple):
    """One clustering, as views of a single buffer, so that one copy saves or restores it."""

    buffer: Array
    centers: Array  # (k, d)
    mass: Array  # (k,) the sum of the weights
    panel_error: Array  # (panels,)
    staged: Array  # (k, d + 1)
    labels: Array  # (panels * LANES,) in float32, for the lanes
    cost: Array  # (panels * LANES,) weight times squared distance
    stay: Array  # (panels * LANES,) what leaving its cluster would save, per unit of weight


def layout(k: int, width: int, panels: int) -> Layout:
    doubles = [(k, width), (k,), (panels,)]
    singles = [(k, width + 1), *[(panels * LANES,)] * 3]
    buffer = np.zeros(sum(map(math.prod, doubles)) + sum(map(math.prod, singles)) // 2 + 1)
    views, offset = [], 0
    for shapes, dtype in ((doubles, np.float64), (singles, np.float32)):
        for shape in shapes:
            views.append(np.ndarray(shape, dtype, buffer, offset))
            offset += views[-1].nbytes
    return Layout(buffer, *views)


class Search(NamedTuple):
    rows: Array  # (n, d)
    panels: Array  # the same rows, packed
    weights: Array  # (panels * LANES,) in float32, with a mean of 1, and 0 in spare lanes
    saved: Array  # the best layout's buffer
    changed: Array  # (k,) the last sweep in which each cluster changed
    live: Array  # (k,) the clusters that changed in the last sweep
    everyone: Array  # (k,) 0 .. k - 1
    targets: Array  # (LANES,)


@kernel
def try_swaps(screen: Screen, search: Search, now: Layout, draws: Array, settle: bool) -> int:
    """Try one swap for each row of uniform `draws`, after settling `now` if asked.

    Returns how many were kept.
    """
    k = len(now.mass)
    best = _error(now)
    kept = 0
    for trial in range(-1 if settle else 0, len(draws)):
        for cluster in range(k):
            search.changed[cluster] = 0 if trial < 0 else -1
        if trial >= 0:
            panel, rest = draw(now.panel_error, 0, len(now.panel_error), draws[trial, 0] * best)
            row = panel * LANES + draw(now.cost, panel * LANES, LANES, rest)[0]
            if not _relocate(screen, search, now, int(draws[trial, 1] * k), row):
                continue
        error = _descend(screen, search, now, math.inf if trial < 0 else best)
        if trial < 0 or error < best * (1 - 1e-6):
            best, source, target = error, now.buffer, search.saved
            kept += trial >= 0
        else:
            source, target = search.saved, now.buffer
        for cell in range(len(source)):
            put(target, cell, at(source, cell))
    return kept


@inline
def _error(now: Layout) -> float:
    error = 0.0
    for panel in range(len(now.panel_error)):
        error += at(now.panel_error, panel)
    return error


@helper
def _move(search: Search, now: Layout, row: int, target: int, sweep: int) -> None:
    source, weight, width = int(now.labels[row]), search.weights[row], search.rows.shape[1]
    now.labels[row] = target
    for cluster, change in ((source, -weight), (target, weight)):
        search.changed[cluster] = sweep
        now.mass[cluster] += change
        step = change / now.mass[cluster] if now.mass[cluster] > 1e-9 else 0.0
        for column in range(width):
            center = at(now.centers, cluster * width + column)
            gap = at(search.rows, row * width + column) - center
            put(now.centers, cluster * width + column, center + step * gap)


@helper
def _squared(screen: Screen, search: Search, now: Layout, row: int, cluster: int) -> float:
    return reduced_between(screen.metric, search.rows, row, now.centers, cluster, screen.scale)


@inline
def _relocate(screen: Screen, search: Search, now: Layout, cluster: int, seed: int) -> bool:
    """Give a cluster's rows to their next nearest, and start it again from one row."""
    home = int(now.labels[seed])
    if home != cluster and now.mass[home] < search.weights[seed] * 1.000001:
        return False
    for row in range(len(search.rows)):
        if at(now.labels, row) == cluster:
            best, target = math.inf, cluster
            for other in range(len(now.mass)):
                squared = _squared(screen, search, now, row, other)
                if squared < best and other != cluster:
                    best, target = squared, other
            _move(search, now, row, target, 0)
    now.mass[cluster] = 0.0
    _move(search, now, seed, cluster, 0)
    return True


@inline
def _descend(screen: Screen, search: Search, now: Layout, to_beat: float) -> float:
    """Move rows until none gains, or until the pace shows that `to_beat` is out of reach."""
    error = math.inf
    for sweep in range(1, _MOST_SWEEPS):
        count = 0
        for cluster in range(len(now.mass)):
            if search.changed[cluster] == sweep - 1:
                stage(screen, now.centers, cluster, now.staged, cluster)
                search.live[count] = cluster
                count += 1
        if count == 0:
            break
        for panel in range(len(search.panels)):
            _sweep_panel(screen, search, now, panel, count, sweep)
        earlier, error = error, _error(now)
        if error - to_beat > 8 * (earlier - error):
            break
    return error


@inline
def _sweep_panel(
    screen: Screen, search: Search, now: Layout, panel: int, count: int, sweep: int
) -> None:
    first = panel * LANES
    labels, weights = load(now.labels, first), load(search.weights, first)
    touched = 0
    for entry in range(count):
        touched |= labels == at(search.live, entry)
    rivals, count = (search.everyone, len(now.mass)) if touched else (search.live, count)

    own = target = splat(now.labels, 0.0)
    own_mass, cheapest = splat(now.labels, 2.0), splat(now.labels, math.inf)
    for entry in range(0, count, 4):
        current, picks = entry, four_of(rivals, entry, count)
        for squared in fetching_tile(screen.metric, search.panels, panel, now.staged, picks, None):
            cluster = at(rivals, minimum(current, count - 1))
            current += 1
            mass, members = at(now.mass, cluster), labels == cluster
            own, own_mass = where(members, squared, own), where(members, mass, own_mass)
            joining = where(members, math.inf, squared * (mass / (mass + 1)))
            target = where(joining < cheapest, cluster, target)
            cheapest = minimum(cheapest, joining)
    if touched:
        store(now.cost, first, own * weights)
        store(now.stay, first, own * own_mass / (own_mass - weights))
        now.panel_error[panel] = total(own * weights)

    lanes = (cheapest < load(now.stay, first)) & (weights > 0.0)
    store(search.targets, 0, target)
    while lanes:
        row = first + lowest_bit(lanes)
        lanes &= lanes - 1
        source, goal = int(at(now.labels, row)), int(at(search.targets, row - first))
        weight, here, there = at(search.weights, row), at(now.mass, source), at(now.mass, goal)
        saving = _squared(screen, search, now, row, source) * here / (here - weight)
        price = _squared(screen, search, now, row, goal) * there / (there + weight)
        if here > weight * 1.000001 and price < saving * (1 - 1e-12):
            _move(search, now, row, goal, sweep)
