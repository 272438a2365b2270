"""Average or complete linkage between all clusters, by one pass of the tile over their rows.

Clusters are cut into *pieces* of a few rows, and a *block* of pieces fills one vector: its panel j
holds row j of each. Sums over a piece then stay in their lanes.
"""

from typing import NamedTuple

from covey.kernels.distance.metric import Metric, root
from covey.kernels.distance.tile import tile_from
from covey.kernels.hierarchy.clusters import LONGEST
from covey.kernels.jit import Array, inline, kernel
from covey.kernels.simd.access import at, load, put, store
from covey.kernels.simd.vector import Vector, fma, maximum, minimum, splat


class Blocks(NamedTuple):
    panels: Array  # (panels, d + 1, lanes); a piece that is short repeats a row
    weights: Array  # (panels, lanes) each row's share in its cluster, and 0 for such a repeat
    starts: Array  # (blocks + 1,) each block's first panel
    owners: Array  # (blocks, lanes) each piece's cluster, ascending
    whole: Array  # (blocks,) whether each piece is all of its cluster


class WholeClusters(NamedTuple):
    """The rows of some whole clusters."""

    staged: Array  # (m, d + 1)
    weights: Array  # (m,) each row's share in its cluster
    owners: Array  # (m,) ascending


@inline
def _add(largest: bool, so_far: Vector, lengths: Vector, weights: Vector) -> Vector:
    return maximum(so_far, lengths) if largest else fma(lengths, weights, so_far)


@kernel
def fill(
    metric: Metric,
    unit: float,
    largest: bool,
    batch: WholeClusters,
    blocks: Blocks,
    lanes: Array,
    values: Array,
) -> None:
    """Fold the batch's linkages into `values`, which start at 0, above the diagonal."""
    staged, stop, count = batch.staged, 0, len(lanes)
    for block in range(len(blocks.owners)):
        low, high = at(blocks.owners, block * count), at(blocks.owners, (block + 1) * count - 1)
        while stop < len(staged) and at(batch.owners, stop) < high:
            stop += 1
        running = splat(values, 0.0)
        for leading in range(0, stop, 4):
            to_a = to_b = to_c = to_d = splat(values, 0.0)
            for panel in range(at(blocks.starts, block), at(blocks.starts, block + 1)):
                a, b, c, d = tile_from(metric, blocks.panels, panel, staged, leading, stop)
                if not largest:
                    a, b, c, d = root(metric, a), root(metric, b), root(metric, c), root(metric, d)
                weights = load(blocks.weights, panel * count)
                to_a, to_b = _add(largest, to_a, a, weights), _add(largest, to_b, b, weights)
                to_c, to_d = _add(largest, to_c, c, weights), _add(largest, to_d, d, weights)
            row = leading
            for lengths in (to_a, to_b, to_c, to_d):
                if row < stop:
                    running = _add(largest, running, lengths, splat(values, at(batch.weights, row)))
                    owner = at(batch.owners, row)
                    if row + 1 == stop or at(batch.owners, row + 1) != owner:
                        running = (root(metric, running) if largest else running) * unit
                        running = minimum(running, LONGEST / 4)
                        place = owner * values.shape[1]
                        if at(blocks.whole, block):
                            store(values, place + low, running)
                        else:
                            store(lanes, 0, running)
                            _deposit(largest, lanes, blocks.owners[block], values, place)
                        running = splat(values, 0.0)
                row += 1


@inline
def _deposit(largest: bool, lanes: Array, owners: Array, values: Array, place: int) -> None:
    for lane in range(len(lanes)):
        cell, length = place + at(owners, lane), at(lanes, lane)
        held = at(values, cell)
        put(values, cell, maximum(held, length) if largest else held + length)
