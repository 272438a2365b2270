"""The two passes of one greedy k-means++ step, pruned by the triangle inequality (Raff 2021).

A row cannot be nearer to a candidate that is at least twice as far from the row's own seed.
"""

import math
from typing import NamedTuple

import numpy as np

from covey.kernels.jit import Array, inline, kernel
from covey.kernels.metric import gauge, reduced_between, square, ungauge
from covey.kernels.nearest import ROUND_UP
from covey.kernels.screen import Screen, cutoff
from covey.kernels.sums import weight_of
from covey.kernels.tile import pack, sizes_of, stage, tile_from
from covey.kernels.vector import (
    DOUBLES,
    LANES,
    aligned,
    at,
    load,
    lowest_bit,
    maximum,
    minimum,
    put,
    splat,
    store,
    total,
)

MOST_CANDIDATES = 12
BLOCK = 2048


class Coverage(NamedTuple):
    """How near the seeds so far are to each row, in the screen's units."""

    owner: Array  # (n,) the nearest seed
    reach: Array  # (n,) the gauge to it, in float32
    cost: Array  # (n,) the row's weight times its squared distance
    block_cost: Array  # (blocks,)
    picks: Array  # (blocks, BLOCK) the rows that this step screened, from their block's start
    counts: Array  # (blocks,) how many
    nearer: Array  # (blocks, BLOCK / LANES, MOST_CANDIDATES) lanes that each candidate may win
    gains: Array  # (blocks, MOST_CANDIDATES) the cost that each candidate would save


def coverage(count: int) -> Coverage:
    blocks = -(-count // BLOCK)
    return Coverage(
        np.zeros(count, np.int32),
        np.full(count, np.inf, np.float32),
        np.zeros(count),
        np.zeros(blocks),
        np.empty((blocks, BLOCK), np.int32),
        np.zeros(blocks, np.int64),
        np.empty((blocks, BLOCK // LANES, MOST_CANDIDATES), np.int64),
        np.zeros((blocks, MOST_CANDIDATES)),
    )


def workspace(width: int) -> tuple[Array, Array]:
    return aligned((1, width + 1, LANES), np.float32), aligned((MOST_CANDIDATES + 2, LANES), "f4")


@kernel
def propose(
    screen: Screen,
    rows: Array,
    cover: Coverage,
    draws: Array,
    seeds: Array,
    candidates: Array,
    staged: Array,
    safe: Array,
) -> None:
    """Draw candidate rows in proportion to their cost, and stage them.

    Rows within safe[seed] of their seed are out of every candidate's reach.
    """
    overall = 0.0
    for block in range(len(cover.block_cost)):
        overall += cover.block_cost[block]
    for seed in range(len(seeds)):
        safe[seed] = math.inf
    for slot in range(len(draws)):
        row = draw_by_blocks(cover.block_cost, cover.cost, BLOCK, draws[slot] * overall)
        candidates[slot] = row
        stage(screen, rows, row, staged, slot)
        for seed in range(len(seeds)):
            reduced = reduced_between(screen.metric, rows, row, rows, seeds[seed], screen.scale)
            safe[seed] = minimum(safe[seed], gauge(screen.metric, reduced) * 0.49999)


@inline
def _draw(shares: Array, start: int, stop: int, target: float) -> tuple[int, float]:
    """The positive share in which a running sum passes `target`, and how far in that is."""
    last = start
    for index in range(start, stop):
        if at(shares, index) > 0:
            last = index
            if target < at(shares, index):
                break
            target -= at(shares, index)
    return last, target


@inline
def draw_by_blocks(block_shares: Array, shares: Array, size: int, target: float) -> int:
    block, rest = _draw(block_shares, 0, len(block_shares), target)
    return _draw(shares, block * size, minimum((block + 1) * size, len(shares)), rest)[0]


@kernel
def score(
    screen: Screen,
    rows: Array,
    weights: Array,
    start: int,
    stop: int,
    cover: Coverage,
    staged: Array,
    safe: Array,
    panels: Array,
    lanes: Array,
) -> None:
    """Screen the candidates against blocks start .. stop."""
    metric, trials = screen.metric, len(staged)
    for block in range(start, stop):
        base = block * BLOCK
        members, picks = rows[base : base + BLOCK], cover.picks[block]
        count = 0
        for row in range(len(members)):
            put(picks, count, row)
            count += at(cover.reach, base + row) >= at(safe, at(cover.owner, base + row))
        cover.counts[block] = count
        for cell in range(2 * LANES, (trials + 2) * LANES):
            put(lanes, cell, 0.0)
        for first in range(0, count, LANES):
            pack(screen, members, picks, first, count, panels, 0)
            for lane in range(LANES):
                row = base + at(picks, minimum(first + lane, count - 1))
                put(lanes, lane, at(cover.reach, row))
                put(lanes, LANES + lane, weight_of(weights, row) if first + lane < count else 0.0)
            reach, weight = load(lanes, 0), load(lanes, LANES)
            limit = cutoff(screen, reach, sizes_of(panels, 0))
            cost = square(metric, ungauge(metric, reach))
            for leading in range(0, trials, 4):
                trial = leading
                for reduced in tile_from(metric, panels, 0, staged, leading, trials):
                    if trial < trials:
                        cover.nearer[block, first // LANES, trial] = reduced <= limit
                        saved = maximum(cost - square(metric, reduced), 0.0) * weight
                        store(lanes, (trial + 2) * LANES, load(lanes, (trial + 2) * LANES) + saved)
                    trial += 1
        for trial in range(trials):
            cover.gains[block, trial] = total(load(lanes, (trial + 2) * LANES))


@kernel
def adopt(
    screen: Screen,
    rows: Array,
    weights: Array,
    start: int,
    stop: int,
    cover: Coverage,
    trial: int,
    chosen: int,
    seed: int,
) -> None:
    """Make rows[chosen], which was candidate `trial`, seed number `seed` in blocks start .. stop.

    The first seed, which no pass has screened, takes every row.
    """
    metric = screen.metric
    for block in range(start, stop):
        base = block * BLOCK
        size = minimum(BLOCK, len(rows) - base)
        count = cover.counts[block] if seed else size
        change = 0.0
        for first in range(0, count, LANES):
            lanes = cover.nearer[block, first // LANES, trial] if seed else -1
            lanes &= (1 << minimum(LANES, count - first)) - 1
            while lanes:
                slot = first + lowest_bit(lanes)
                lanes &= lanes - 1
                row = base + (at(cover.picks, base + slot) if seed else slot)
                reduced = reduced_between(metric, rows, row, rows, chosen, screen.scale)
                cost = square(metric, reduced) * weight_of(weights, row)
                if cost < at(cover.cost, row) or seed == 0:
                    change += at(cover.cost, row) - cost
                    put(cover.cost, row, cost)
                    put(cover.reach, row, gauge(metric, reduced) * ROUND_UP)
                    put(cover.owner, row, seed)
        if change:
            # Summed afresh: subtracting would leave an outlier's rounding error behind.
            cover.block_cost[block] = _sum(cover.cost, base, base + size)


@inline
def _sum(values: Array, start: int, stop: int) -> float:
    lanes = splat(values, 0.0)
    while start + DOUBLES <= stop:
        lanes = lanes + load(values, start)
        start += DOUBLES
    summed: float = total(lanes)
    for index in range(start, stop):
        summed += at(values, index)
    return summed
