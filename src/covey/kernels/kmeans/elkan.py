"""Each row's nearest centre, pruned by a bound for each panel and centre (after Elkan 2003).

Rows are sorted so that a panel's lie close together, and few centres matter to any of them. A
*margin* is a lower bound, over the panel's rows, on how much farther one centre is than `upper`,
the bound on the gauge to their own. A centre whose margin is used up meets the panel's sketches
first, and its rows only if those leave it open. Where memory is short, panels share margins.
"""

import math

from covey.kernels.distance.packing import keep, pack
from covey.kernels.distance.screen import Screen, at_least, at_most, cutoff
from covey.kernels.distance.tile import fetching_tile, four_of, sizes_of
from covey.kernels.jit import Array, helper, inline, kernel, widen
from covey.kernels.kmeans.hamerly import BEYOND, ROUND_DOWN, ROUND_UP, not_positive
from covey.kernels.kmeans.settling import UNDECIDED, challenge
from covey.kernels.kmeans.sifting import rule_out_afar, sift
from covey.kernels.kmeans.sorted_rows import Centers, PanelBounds, Sorted, Workspace
from covey.kernels.simd.access import at, fetch_row, load, put, store
from covey.kernels.simd.vector import (
    LANES,
    Vector,
    least,
    lowest_bit,
    maximum,
    minimum,
    most,
    splat,
    where,
)

# The lanes of the next panel that each tile fetches: about as fast as memory can give them.
_PACE = LANES // 3


@kernel
def assign(
    screen: Screen,
    rough: Screen,
    rows: Sorted,
    centers: Centers,
    bounds: PanelBounds,
    start: int,
    stop: int,
    labels: Array,
    space: Workspace,
) -> None:
    """Bring labels and bounds up to date in blocks start .. stop. `rough` screens the sketches."""
    cells = len(space.margins)
    for block in range(start, stop):
        for cell in range(0, cells, LANES):
            store(space.lowest, cell, splat(space.lowest, math.inf))
        first = block * bounds.span
        for panel in range(first, minimum(first + bounds.span, len(bounds.ties))):
            own, moved = _own_centers(centers, bounds, panel, space)
            if moved or _age(centers, bounds, block, 0.0, space):
                _assign_panel(screen, rough, rows, centers, bounds, panel, own, labels, space)
            for cell in range(0, cells, LANES):
                lowest = minimum(load(space.lowest, cell), load(space.margins, cell))
                store(space.lowest, cell, lowest)
        for cell in range(0, cells, LANES):
            store(bounds.margins, block * cells + cell, load(space.lowest, cell))


@inline
def _own_centers(
    centers: Centers, bounds: PanelBounds, panel: int, space: Workspace
) -> tuple[int, bool]:
    """List the panel's labels. Returns the list's length, and whether their centres moved."""
    owners, left = load(bounds.owner, panel * LANES), (1 << LANES) - 1
    count, moved = 0, False
    while left:
        center = widen(at(bounds.owner, panel * LANES + lowest_bit(left)))
        left &= ~(owners == center)
        put(space.met, count, center)
        moved |= at(centers.drift, center) > 0
        count += 1
    # The last tile's spare places go to the closest rivals, which would likely need a tile more.
    rivals, ratios = load(bounds.rival, panel * LANES), load(bounds.ratio, panel * LANES)
    for entry in range(count + (-count & 3)):
        if entry == count and least(ratios) < math.inf:
            lane = lowest_bit(ratios == least(ratios))
            put(space.met, count, widen(at(bounds.rival, panel * LANES + lane)))
            count += 1
        ratios = where(rivals == at(space.met, entry), math.inf, ratios)
    return count, moved


@helper
def _age(
    centers: Centers, bounds: PanelBounds, block: int, growth: float, space: Workspace
) -> bool:
    """Take the drift, and the growth of `upper`, off the margins. Is one that moved now open?"""
    cells, opened = len(space.margins), 0
    for cell in range(0, cells, LANES):
        drift = load(centers.drift, cell)
        left = load(bounds.margins, block * cells + cell) - (drift + growth) * ROUND_UP
        store(space.margins, cell, left * ROUND_DOWN)
        opened |= not_positive(left) & (drift > 0.0)
    return opened != 0


@inline
def _assign_panel(
    screen: Screen,
    rough: Screen,
    rows: Sorted,
    centers: Centers,
    bounds: PanelBounds,
    panel: int,
    own: int,
    labels: Array,
    space: Workspace,
) -> None:
    """Meet the panel's `own` centres, and then whichever rivals their distances leave open."""
    first, panels, slot = panel * LANES, rows.panels, panel
    if not (len(panels) and rows.packed[panel]):
        pack(screen, rows.rows, rows.order, first, len(rows.order), space.panels)
        if len(panels):
            keep(space.panels, panels, panel)
            rows.packed[panel] = True
        panels, slot = space.panels, 0
    sizes = sizes_of(panels, slot)
    for result in range(4):
        store(space.results, result * LANES, splat(panels, math.inf if result < 2 else 0.0))

    _meet(screen, panels, slot, centers, 0, own, space)
    upper = at_most(screen, load(space.results, 0), sizes) * bounds.reach
    growth = most(maximum(upper - load(bounds.upper, first), 0.0))
    _age(centers, bounds, panel // bounds.span, minimum(growth, BEYOND), space)
    met, count = own, _list_rivals(own, space)
    if len(rows.sketches):
        if 4 * count > len(centers.rows):
            rule_out_afar(rough, rows.sketches, panel, centers, upper, own, space)
            count = _list_rivals(own, space)
        rivals, count = count, own
        for entry in range(own, rivals, 4):
            count = sift(rough, rows.sketches, panel, centers, upper, entry, rivals, count, space)
            if count >= met + 4:
                _meet(screen, panels, slot, centers, met, met + 4, space)
                upper = at_most(screen, load(space.results, 0), sizes) * bounds.reach
                met += 4
    _meet(screen, panels, slot, centers, met, count, space)
    _conclude(screen, rows, centers, bounds, first, sizes, count, labels, space)


@inline
def _conclude(
    screen: Screen,
    rows: Sorted,
    centers: Centers,
    bounds: PanelBounds,
    first: int,
    sizes: Vector,
    count: int,
    labels: Array,
    space: Workspace,
) -> None:
    """Set the labels and bounds of the panel at place `first`, which has met `count` centres."""
    best, second = load(space.results, 0), load(space.results, LANES)
    nearest = at_most(screen, best, sizes)
    upper = nearest * bounds.reach
    store(bounds.upper, first, upper)
    store(bounds.ratio, first, minimum(second / best, math.inf))
    label = load(space.results, 2 * LANES)
    store(bounds.rival, first, where(second < math.inf, load(space.results, 3 * LANES), label))
    store(bounds.owner, first, label)
    doubtful = left = not_positive(at_least(screen, second, sizes) - nearest)
    while left:
        row = at(rows.order, minimum(first + lowest_bit(left), len(rows.order) - 1))
        fetch_row(rows.rows, row)
        left &= left - 1
    for entry in range(count):
        lower = at_least(screen, load(space.screened, entry * LANES), sizes)
        put(space.margins, at(space.met, entry), least(lower - upper))
    store(space.results, 0, cutoff(screen, nearest, sizes))
    put(bounds.ties, first // LANES, 0)
    for lane in range(minimum(LANES, len(rows.order) - first)):
        if doubtful >> lane & 1:
            _settle(screen, rows, centers, bounds, first + lane, count, space)
        put(labels, at(rows.order, first + lane), widen(at(bounds.owner, first + lane)))


@helper
def _meet(
    screen: Screen,
    panels: Array,
    panel: int,
    centers: Centers,
    start: int,
    stop: int,
    space: Workspace,
) -> None:
    """Screen the centres met[start:stop], and bring the results up to date."""
    results, pace = space.results, _PACE if panel + 1 < len(panels) else 0
    best, second = load(results, 0), load(results, LANES)
    label, rival = load(results, 2 * LANES), load(results, 3 * LANES)
    for first in range(start, stop, 4):
        entry = first
        fetched = minimum((first + 3) >> 2, LANES // _PACE) * pace
        coming = panels, ((panel + 1) * LANES + fetched) * panels.shape[1], pace
        picks = four_of(space.met, first, stop)
        for reduced in fetching_tile(screen.metric, panels, panel, centers.staged, picks, coming):
            if entry < stop:
                store(space.screened, entry * LANES, reduced)
                center, leads = at(space.met, entry), reduced < best
                rival = where(leads, label, where(reduced < second, center, rival))
                label = where(leads, center, label)
                second = minimum(second, maximum(best, reduced))
                best = minimum(best, reduced)
            entry += 1
    store(results, 0, best)
    store(results, LANES, second)
    store(results, 2 * LANES, label)
    store(results, 3 * LANES, rival)


@inline
def _list_rivals(own: int, space: Workspace) -> int:
    """List the other centres that have no margin left. Returns the length of the whole list."""
    for entry in range(own):
        put(space.margins, at(space.met, entry), math.inf)
    count = own
    for cell in range(0, len(space.margins), LANES):
        lanes = not_positive(load(space.margins, cell))
        while lanes:
            put(space.met, count, cell + lowest_bit(lanes))
            lanes &= lanes - 1
            count += 1
    return count


@helper
def _settle(
    screen: Screen,
    rows: Sorted,
    centers: Centers,
    bounds: PanelBounds,
    place: int,
    count: int,
    space: Workspace,
) -> None:
    """Give a place the nearest of the centres that were screened within its cutoff."""
    lane, row, verdict = place % LANES, at(rows.order, place), UNDECIDED
    for entry in range(count):
        if at(space.screened, entry * LANES + lane) <= at(space.results, lane):
            verdict = challenge(screen, rows.rows, row, centers.rows, at(space.met, entry), verdict)
    put(bounds.owner, place, verdict[0])
    put(bounds.ties, place // LANES, at(bounds.ties, place // LANES) + verdict[1])
