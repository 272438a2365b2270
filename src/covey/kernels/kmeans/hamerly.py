"""Each row's nearest centre, pruned by one bound a row (Hamerly 2010).

A row's *margin* is a lower bound on how much farther its second centre is than its first. While
the centres' drift has not used it up, the row is skipped. The others go to the tile, a panel at a
time, and the few that the tile cannot call go to the canonical distance.
"""

import math
from typing import NamedTuple

import numpy as np

from covey.kernels.distance.metric import gauge, reduced_between
from covey.kernels.distance.packing import pack, stage
from covey.kernels.distance.screen import Screen, at_least, at_most, cutoff
from covey.kernels.distance.tile import sizes_of, tile_from
from covey.kernels.jit import Array, helper, inline, kernel, widen
from covey.kernels.kmeans.settling import UNDECIDED, Verdict, challenge
from covey.kernels.simd.access import aligned, at, load, look_up, prefetch, put, store, store_whole
from covey.kernels.simd.vector import (
    LANES,
    Vector,
    bit_count,
    lowest_bit,
    maximum,
    minimum,
    splat,
    where,
)

# Factors that make a float32 bound safe against its own rounding.
ROUND_DOWN = np.float32(1 - 2**-22)
ROUND_UP = np.float32(1 + 2**-22)

_CHUNK = 4096
BEYOND = 2.0**124  # more than any screened gauge, but finite, so that it can be taken from inf


class Workspace(NamedTuple):
    picks: Array  # (chunk,) the rows to screen
    loss: Array  # (k,)
    panels: Array  # (1, d + 1, LANES)
    screened: Array  # (k + 3, LANES) reduced distances of the panel's rows
    results: Array  # (3, LANES) label, margin, cutoff


def workspace(k: int, width: int) -> Workspace:
    floats = aligned((width + k + 7, LANES), np.float32)
    return Workspace(
        picks=np.empty(_CHUNK + 8, np.int64),
        loss=np.empty(k, np.float32),
        panels=floats[None, : width + 1],
        screened=floats[width + 1 : -3],
        results=floats[-3:],
    )


@inline
def _gauge_above(screen: Screen, a: Array, i: int, b: Array, j: int) -> float:
    """An upper bound, all but exact, on the gauge from a[i] to b[j]."""
    reduced = reduced_between(screen.metric, a, i, b, j, screen.scale)
    bound: float = gauge(screen.metric, reduced + screen.floor) * ROUND_UP
    return bound if reduced < BEYOND else BEYOND


@kernel
def move_centers(
    screen: Screen, old: Array, new: Array, start: int, stop: int, staged: Array, drift: Array
) -> None:
    """Stage centres start .. stop, and bound how far each went: by 0 only if it stayed.

    Without `old` centres, all have come from afar.
    """
    width = new.shape[1]
    for center in range(start, stop):
        cell, end = center * width, (center + 1) * width
        while len(old) and cell < end and at(old, cell) == at(new, cell):
            cell += 1
        went = 0.0
        if cell < end:
            stage(screen, new, center, staged, center)
            went = _gauge_above(screen, old, center, new, center) if len(old) else BEYOND
        put(drift, center, went)


@inline
def _find_losses(drift: Array, loss: Array) -> None:
    """Bound how much margin the rows of each centre can have lost."""
    largest = second = 0.0
    for center in range(len(loss)):
        second = maximum(second, minimum(largest, at(drift, center)))
        largest = maximum(largest, at(drift, center))
    for center in range(len(loss)):
        own = at(drift, center)
        put(loss, center, (own + (second if own == largest else largest)) * ROUND_UP)


@kernel
def assign(
    screen: Screen,
    rows: Array,
    start: int,
    stop: int,
    centers: Array,
    staged: Array,
    drift: Array,
    labels: Array,
    margins: Array,
    space: Workspace,
) -> int:
    """Bring labels and margins up to date in rows start .. stop. Returns how many were tied."""
    picks, results, width = space.picks, space.results, rows.shape[1]
    _find_losses(drift, space.loss)
    ties = 0
    for chunk in range(start, stop, _CHUNK):
        count = _age(space.loss, labels, margins, chunk, minimum(chunk + _CHUNK, stop), picks)
        for first in range(0, count, LANES):
            pack(screen, rows, picks, first, count, space.panels)
            if width >= 8:
                for slot in range(first + LANES, minimum(first + 2 * LANES, count)):
                    prefetch(rows, at(picks, slot) * width)
                    prefetch(rows, at(picks, slot) * width + minimum(width - 1, 16))
            doubtful = _screen_panel(screen, staged, space)
            lanes = minimum(LANES, count - first)
            _deliver(results, picks, first, lanes, labels, margins)
            doubtful &= (1 << lanes) - 1
            while doubtful:
                lane = lowest_bit(doubtful)
                doubtful &= doubtful - 1
                row = at(picks, first + lane)
                label, tied, _ = _settle(screen, rows, row, centers, space, lane)
                put(labels, row, label)
                ties += tied
    return ties


@inline
def not_positive(margins: Vector) -> int:
    positive: int = margins > 0.0
    return ~positive & ((1 << LANES) - 1)


@inline
def _age(loss: Array, labels: Array, margins: Array, start: int, stop: int, picks: Array) -> int:
    """Take the losses off the margins, and pick the rows with none left. Returns how many."""
    count = 0
    while start + LANES <= stop:
        left = load(margins, start)
        if left > 0.0:
            left = (left - look_up(loss, labels, start)) * ROUND_DOWN
            store(margins, start, left)
        count = _pick(not_positive(left), start, picks, count)
        start += LANES
    for row in range(start, stop):
        put(picks, count, row)
        count += 1
    return count


@inline
def _pick(lanes: int, start: int, picks: Array, count: int) -> int:
    """Append start + lane for each of `lanes`, and return the new count."""
    place = count
    count += widen(bit_count(lanes))
    if count - place == LANES:
        for lane in range(LANES):
            put(picks, place + lane, start + lane)
        return count
    # Eight at a time, wanted or not, spares most of the mispredicted branches.
    while True:
        for extra in range(8):
            put(picks, place + extra, start + lowest_bit(lanes | 1 << LANES))
            lanes &= lanes - 1
        place += 8
        if not lanes:
            return count


@inline
def _screen_panel(screen: Screen, staged: Array, space: Workspace) -> int:
    """Fill in the results for the packed rows. Returns the lanes that it cannot call."""
    k, panels = len(staged), space.panels
    best = second = splat(panels, math.inf)
    label = splat(panels, 0.0)
    for first in range(0, k, 4):
        center = first
        for reduced in tile_from(screen.metric, panels, 0, staged, first, k):
            if center < k:
                store(space.screened, center * LANES, reduced)
                label = where(reduced < best, center, label)
                second = minimum(second, maximum(best, reduced))
                best = minimum(best, reduced)
            center += 1
    sizes = sizes_of(panels, 0)
    nearest = at_most(screen, best, sizes)
    margin = at_least(screen, second, sizes) - nearest
    store(space.results, 0, label)
    store(space.results, LANES, margin)
    doubtful = not_positive(margin)
    if doubtful:
        store(space.results, 2 * LANES, cutoff(screen, nearest, sizes))
    return doubtful


@inline
def _deliver(
    results: Array, picks: Array, first: int, lanes: int, labels: Array, margins: Array
) -> None:
    """Copy a panel's results to its rows: in whole vectors, if those are consecutive."""
    row = at(picks, first)
    if lanes == LANES and at(picks, first + LANES - 1) == row + LANES - 1:
        store(margins, row, load(results, LANES))
        store_whole(labels, row, load(results, 0))
        return
    for lane in range(lanes):
        row = at(picks, first + lane)
        put(labels, row, widen(at(results, lane)))
        put(margins, row, at(results, LANES + lane))


@helper
def _settle(
    screen: Screen, rows: Array, row: int, centers: Array, space: Workspace, lane: int
) -> Verdict:
    """The nearest of the centres that the screen left open; -1 if the frame cannot hold the row."""
    verdict = UNDECIDED
    if not at(space.panels, rows.shape[1] * LANES + lane) < math.inf:
        return verdict
    for center in range(len(centers)):
        if at(space.screened, center * LANES + lane) <= at(space.results, 2 * LANES + lane):
            verdict = challenge(screen, rows, row, centers, center, verdict)
    return verdict
