"""Each row's nearest centre under L-infinity, by way of the columns in which the row peaks.

The gap in any one column is a lower bound. Means are tamer than rows, so the few columns in which
a row lies farthest from the origin rule out nearly every centre.
"""

import math
from typing import NamedTuple

import numpy as np

from covey.kernels.distance.packing import stage
from covey.kernels.distance.screen import Screen, cutoff
from covey.kernels.jit import Array, inline, kernel, widen
from covey.kernels.kmeans.settling import UNDECIDED, challenge
from covey.kernels.simd.access import aligned, at, fetch_row, load, load_some, put, store
from covey.kernels.simd.vector import (
    LANES,
    absolute,
    larger_size,
    least,
    lowest_bit,
    splat,
)

_PEAK = 2 / 3  # of a row's largest value
_SETTLING = 4  # what a column costs in float64, in columns of the tile


class Workspace(NamedTuple):
    staged: Array  # (1, d + 1)
    peaks: Array  # (d,) columns
    bounds: Array  # (panels * LANES,)


def workspace(k: int, width: int) -> Workspace:
    bounds = aligned((-(-k // LANES) * LANES,), np.float32)
    return Workspace(aligned((1, width + 1), np.float32), np.empty(width, np.int64), bounds)


@kernel
def assign(
    screen: Screen,
    rows: Array,
    start: int,
    stop: int,
    centers: Array,
    panels: Array,
    labels: Array,
    space: Workspace,
) -> tuple[int, int]:
    """Label rows start .. stop. Returns the ties, and the work in columns of the tile."""
    k, width = centers.shape
    ties = work = 0
    for row in range(start, stop):
        stage(screen, rows, row, space.staged, 0)
        fetch_row(rows, row + 1)
        size = at(space.staged, width)
        count = _find_peaks(size * _PEAK, space)
        likeliest = _bound(panels, count, space)
        verdict = challenge(screen, rows, row, centers, likeliest, UNDECIDED)
        for first in range(0, k, LANES):
            lanes = load(space.bounds, first) <= cutoff(screen, verdict[2], size)
            while lanes:
                center = first + widen(lowest_bit(lanes))
                lanes &= lanes - 1
                if center < k and center != likeliest:
                    verdict = challenge(screen, rows, row, centers, center, verdict)
                    work += _SETTLING * width
        put(labels, row, verdict[0])
        ties, work = ties + verdict[1], work + count * k
    return ties, work


@inline
def _find_peaks(height: float, space: Workspace) -> int:
    width, count = len(space.peaks), 0
    for first in range(0, width, LANES):
        lanes = absolute(load_some(space.staged, first, width - first)) > height
        while lanes:
            put(space.peaks, count, first + lowest_bit(lanes))
            lanes &= lanes - 1
            count += 1
    return count


@inline
def _bound(panels: Array, count: int, space: Workspace) -> int:
    """Screen every centre in the first `count` peaks. Returns the one with the lowest bound."""
    best, lowest = 0, math.inf
    for panel in range(len(panels)):
        bounds = splat(panels, 0.0)
        for peak in range(count):
            column = at(space.peaks, peak)
            values = load(panels, (panel * panels.shape[1] + column) * LANES)
            bounds = larger_size(bounds, values - at(space.staged, column))
        store(space.bounds, panel * LANES, bounds)
        if bounds < lowest:
            lowest = least(bounds)
            best = panel * LANES + widen(lowest_bit(bounds == lowest))
    return best
