"""Each row's nearest centre in one pass that keeps no bounds: every pair meets, in 8 bits.

The centres sit in the lanes, so rows are rounded as they lie. The screen is that of dot products,
and holds for the rounded rows; their slips make up the difference.
"""

import math
from typing import NamedTuple

import numpy as np

from covey.kernels.distance.octets import SIZE, SLIP, STEP, SUM, products, round_row
from covey.kernels.distance.screen import Screen, at_most, cutoff
from covey.kernels.distance.shorts import counted
from covey.kernels.jit import Array, inline, kernel, widen
from covey.kernels.kmeans.settling import UNDECIDED, challenge
from covey.kernels.simd.access import aligned, at, load, prefetch, put, store
from covey.kernels.simd.vector import LANES, bit_count, fma, least, lowest_bit, minimum, splat

_CHUNK = 16  # rows


class RoundedCenters(NamedTuple):
    rows: Array  # (k, d)
    panels: Array  # (panels, words, LANES)
    facts: Array  # (4, panels * LANES), with infinite sizes in the spare lanes
    lengths: Array  # (panels * LANES,) no less than their distances from the origin


class Workspace(NamedTuple):
    framed: Array  # (d,) rounded up to whole vectors
    codes: Array  # (chunk, that many) int8
    words: Array  # the same bytes, as float32
    facts: Array  # (4, chunk)
    screened: Array  # (chunk, panels * LANES)
    open: Array  # (panels,) the lanes that one row leaves open


def workspace(k: int, width: int) -> Workspace:
    length, panels = -(-width // LANES) * LANES, -(-k // LANES)
    framed, codes = aligned((length,), np.float32), aligned((_CHUNK, length), np.int8)
    framed[:] = 0
    return Workspace(
        framed=framed,
        codes=codes,
        words=codes.view(np.float32),
        facts=np.empty((4, _CHUNK), np.float32),
        screened=aligned((_CHUNK, panels * LANES), np.float32),
        open=np.empty(panels, np.int64),
    )


@kernel
def assign(
    screen: Screen,
    rows: Array,
    start: int,
    stop: int,
    centers: RoundedCenters,
    labels: Array,
    space: Workspace,
) -> tuple[int, int]:
    """Label rows start .. stop. Returns how many were tied, and how many pairs took float64."""
    width, panels = rows.shape[1], len(centers.panels)
    line = 64 // rows.itemsize
    pace = 4 * width // panels + line  # the next chunk is fetched a little with each tile
    ties = settled = 0
    for chunk in range(start, stop, _CHUNK):
        count, coming = minimum(_CHUNK, stop - chunk), (chunk + _CHUNK) * width
        for slot in range(_CHUNK):
            row = chunk + minimum(slot, count - 1)
            round_row(screen, rows, row, space.framed, space.codes, space.facts, slot)
        for panel in range(panels):
            for first in range(0, _CHUNK, 4):
                for cell in range(coming, coming + pace, line):
                    prefetch(rows, cell)
                coming += pace
                _screen(centers, panel, first, space)
        for slot in range(count):
            label, rivals = _leave_open(screen, centers, slot, space)
            if rivals > 1:
                verdict = UNDECIDED
                for panel in range(panels):
                    lanes = at(space.open, panel)
                    while lanes:
                        center = panel * LANES + widen(lowest_bit(lanes))
                        lanes &= lanes - 1
                        if center < len(centers.rows):
                            verdict = challenge(
                                screen, rows, chunk + slot, centers.rows, center, verdict
                            )
                label, ties, settled = verdict[0], ties + verdict[1], settled + rivals
            put(labels, chunk + slot, label)
    return ties, settled


@inline
def _screen(centers: RoundedCenters, panel: int, first: int, space: Workspace) -> None:
    cells, lane = centers.facts.shape[1], panel * LANES
    steps = load(centers.facts, STEP * cells + lane) * -2.0
    sizes = load(centers.facts, SIZE * cells + lane)
    slot = first
    for sums in products(centers.panels, panel, space.words, first):
        dots = fma(at(space.facts, SUM * _CHUNK + slot), -128.0, counted(sums))
        both = sizes + at(space.facts, SIZE * _CHUNK + slot)
        reduced = fma(dots * at(space.facts, STEP * _CHUNK + slot), steps, both)
        store(space.screened, slot * cells + lane, reduced)
        slot += 1


@inline
def _leave_open(
    screen: Screen, centers: RoundedCenters, slot: int, space: Workspace
) -> tuple[int, int]:
    """Mark the centres that may be a row's nearest. Returns the likeliest, and their number.

    A row that the frame cannot hold gets -1.
    """
    cells = centers.facts.shape[1]
    first, lowest = slot * cells, splat(space.screened, math.inf)
    for lane in range(0, cells, LANES):
        lowest = minimum(lowest, load(space.screened, first + lane))
    best, label = least(lowest), 0
    for lane in range(0, cells, LANES):
        found = load(space.screened, first + lane) == best
        label = lane + widen(lowest_bit(found)) if found else label
    size, slip = at(space.facts, SIZE * _CHUNK + slot), at(space.facts, SLIP * _CHUNK + slot)
    if not size < math.inf:
        return -1, 0
    nearest = at_most(screen, best, size) + at(centers.facts, SLIP * cells + label)
    sizes, rivals = splat(space.screened, size), 0
    for lane in range(0, cells, LANES):
        # The row's slip changes a difference of squares by at most twice itself times the gap
        # between the two centres, which is short where they are nearer the origin than the row.
        apart = load(centers.lengths, lane) + at(centers.lengths, label)
        slack = minimum(apart * (slip / nearest), 2 * slip)
        limit = cutoff(screen, load(centers.facts, SLIP * cells + lane) + slack + nearest, sizes)
        lanes = load(space.screened, first + lane) <= limit
        put(space.open, lane // LANES, lanes)
        rivals += widen(bit_count(lanes))
    return label, rivals
