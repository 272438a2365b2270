"""One step of greedy k-means++, as one pass over rows that are packed once.

The pass both adopts the last step's winner and scores this step's candidates. It skips a panel
whose rows are all much nearer to one seed than those are (Raff 2021).
"""

import math
from typing import NamedTuple

from covey.kernels.distance.metric import reduced_between, square, ungauge
from covey.kernels.distance.packing import stage
from covey.kernels.distance.screen import Screen
from covey.kernels.distance.tile import sizes_of, tile_from
from covey.kernels.jit import Array, helper, inline, kernel
from covey.kernels.simd.access import at, load, put, store
from covey.kernels.simd.vector import LANES, Vector, fma, lowest_bit, minimum, splat, total, where

BLOCK = 32  # panels
_CEILING = 1e30  # on a squared distance, which below p = 1 could overflow float32
_TRUSTED = 64  # a screened gauge stands if it is this many times its error bound


class Coverage(NamedTuple):
    """How near the seeds are to each row, in the screen's units. Rows go by their place."""

    rows: Array  # (n, d)
    order: Array  # (panels * LANES,) the row in each place
    panels: Array
    weights: Array  # (panels * LANES,) in float32, and 0 in spare lanes
    owner: Array  # (panels * LANES,) the nearest seed, in float32
    squared: Array  # (panels * LANES,) the squared distance to it, in float32
    panel_cost: Array  # (panels,) weights times squared distances
    anchor: Array  # (panels,) a seed
    clearance: Array  # (panels,) no point whose squared distance from it is more can win a lane
    left: Array  # (trials, blocks) the cost that each candidate would leave


class Step(NamedTuple):
    seeds: Array  # (k,) rows
    chosen: Array  # (trials + 1,) the candidate rows, then the last seed
    staged: Array  # (trials + 1, d + 1)
    apart: Array  # (k,) from each anchor to the nearest of them, squared


@kernel
def propose(
    screen: Screen, cover: Coverage, step: Step, seed: int, anchors: int, draws: Array, lanes: Array
) -> None:
    """Make the best candidate seed number `seed`, and draw the next in proportion to their cost."""
    trials, blocks = cover.left.shape
    best, lowest = 0, math.inf
    for trial in range(trials):
        cost = 0.0
        for block in range(blocks):
            cost += at(cover.left, trial * blocks + block)
        if cost < lowest:
            best, lowest = trial, cost
    step.seeds[seed] = step.chosen[best]
    for anchor in range(anchors):
        step.apart[anchor] = math.inf
    for slot in range(trials, -1, -1):
        row = step.seeds[seed]
        if slot < trials:
            block, rest = draw(cover.left, best * blocks, blocks, draws[slot] * lowest)
            first = block * BLOCK
            count = minimum(BLOCK, len(cover.panels) - first)
            for panel in range(first, first + count):
                _adopt(screen, cover, step, seed, panel, lanes)
            panel, rest = draw(cover.panel_cost, first, count, rest)
            place = (first + panel) * LANES
            store(lanes, 0, load(cover.squared, place) * load(cover.weights, place))
            row = cover.order[place + draw(lanes, 0, LANES, rest)[0]]
        step.chosen[slot] = row
        stage(screen, cover.rows, row, step.staged, slot)
        for anchor in range(anchors):
            squared = _exact(screen, cover.rows, row, step.seeds[anchor])
            step.apart[anchor] = minimum(step.apart[anchor], squared)


@inline
def draw(shares: Array, start: int, count: int, target: float) -> tuple[int, float]:
    """The positive share, from `start`, in which a running sum passes `target`; and how far in."""
    last = 0
    for index in range(count):
        share = at(shares, start + index)
        if share > 0:
            last = index
            if target < share:
                break
            target -= share
    return last, target


@kernel
def score(
    screen: Screen, cover: Coverage, step: Step, seed: int, start: int, stop: int, lanes: Array
) -> None:
    """Adopt seed number `seed` in blocks start .. stop, and score the candidates there.

    `lanes` is (trials + 1, LANES) of scratch.
    """
    trials = len(cover.left)
    for block in range(start, stop):
        skipped = 0.0
        for trial in range(1, trials + 1):
            store(lanes, trial * LANES, splat(lanes, 0.0))
        for panel in range(block * BLOCK, minimum((block + 1) * BLOCK, len(cover.panels))):
            if at(step.apart, at(cover.anchor, panel)) > at(cover.clearance, panel):
                skipped += at(cover.panel_cost, panel)
                continue
            _adopt(screen, cover, step, seed, panel, lanes)
            known, weights = load(cover.squared, panel * LANES), load(cover.weights, panel * LANES)
            for first in range(0, trials, 4):
                trial = first
                for reduced in tile_from(
                    screen.metric, cover.panels, panel, step.staged, first, trials
                ):
                    if trial < trials:
                        left = _nearer(screen, cover, step, trial, panel, reduced, known, lanes)
                        cell = (trial + 1) * LANES
                        store(lanes, cell, fma(left, weights, load(lanes, cell)))
                    trial += 1
        for trial in range(trials):
            cover.left[trial, block] = skipped + total(load(lanes, (trial + 1) * LANES))


@inline
def _adopt(
    screen: Screen, cover: Coverage, step: Step, seed: int, panel: int, lanes: Array
) -> None:
    place, slot = panel * LANES, len(cover.left)
    reduced = tile_from(screen.metric, cover.panels, panel, step.staged, slot, slot + 1)[0]
    known = load(cover.squared, place)
    squared = _nearer(screen, cover, step, slot, panel, reduced, known, lanes)
    won = squared < known
    if won:
        store(cover.squared, place, squared)
        store(cover.owner, place, where(won, seed, load(cover.owner, place)))
        put(cover.panel_cost, panel, total(squared * load(cover.weights, place)))


@inline
def _nearer(
    screen: Screen,
    cover: Coverage,
    step: Step,
    slot: int,
    panel: int,
    reduced: Vector,
    known: Vector,
    lanes: Array,
) -> Vector:
    """The lesser of `known` and the squared distances to a chosen row, which `reduced` screens."""
    share = ungauge(screen.metric, _TRUSTED * screen.blur) + _TRUSTED * screen.cancellation
    doubtful = reduced < fma(sizes_of(cover.panels, panel), share, _TRUSTED * screen.floor)
    squared = minimum(square(screen.metric, reduced), _CEILING)
    if doubtful:
        store(lanes, 0, where(doubtful, 0.0, squared))
        _recheck(screen, cover, at(step.chosen, slot), panel, doubtful & (known > 0.0), lanes)
        squared = load(lanes, 0)
    return minimum(squared, known)


@helper
def _recheck(
    screen: Screen, cover: Coverage, row: int, panel: int, doubtful: int, lanes: Array
) -> None:
    while doubtful:
        lane = lowest_bit(doubtful)
        doubtful &= doubtful - 1
        put(lanes, lane, _exact(screen, cover.rows, at(cover.order, panel * LANES + lane), row))


@inline
def _exact(screen: Screen, rows: Array, a: int, b: int) -> float:
    reduced = reduced_between(screen.metric, rows, a, rows, b, screen.scale)
    squared: float = minimum(square(screen.metric, reduced), _CEILING)
    return squared
