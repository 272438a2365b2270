"""Average or complete linkage between all clusters, by one pass over the pairs of rows."""

from itertools import pairwise

import numpy as np

from covey.kernels.distance.packing import pack_rows, panel_depth, stage_rows
from covey.kernels.distance.screen import Screen
from covey.kernels.hierarchy.fill import Blocks, WholeClusters, fill
from covey.kernels.hierarchy.members import Members
from covey.kernels.simd.access import aligned
from covey.kernels.simd.vector import lanes_of
from covey.points import Workers
from covey.points.arrays import Floats, Integers, frozen
from covey.rows.square import symmetrize

_CACHED_BYTES = 2**19  # for a block's panels, and as much for a batch's rows
_LONGEST_PIECE = 32
_BATCH_ROWS = 256


def fill_matrix(
    screen: Screen,
    unit: float,
    members: Members,
    owners: Integers,
    largest: bool,
    values: Floats,
    workers: Workers,
) -> float:
    """Fill zeros with the screen's lengths times `unit`, in their type. Returns the largest size.

    `owners` has each row's cluster, numbered from the one with the most rows down.
    """
    rows, order, dtype = members.rows, np.argsort(owners, kind="stable"), values.dtype
    shares = (members.weights / np.bincount(owners, members.weights)[owners]).astype(dtype)
    counts, width = np.bincount(owners), rows.shape[1]
    blocks = _blocks(screen, rows, order, shares, counts, workers)

    def fill_batch(start: int, stop: int) -> None:
        picks, lanes = order[start:stop], np.empty(lanes_of(dtype), dtype)
        batch = WholeClusters(aligned((len(picks), width + 1), dtype), shares[picks], owners[picks])
        stage_rows(screen, frozen(rows.take(picks, axis=0)), 0, len(picks), batch.staged)
        fill(screen.metric, unit, largest, batch, blocks, lanes, values)

    step = min(max(_CACHED_BYTES // (width * dtype.itemsize), 16), _BATCH_ROWS)
    ends = np.cumsum(counts)  # a batch takes whole clusters
    stops = np.unique(ends[np.searchsorted(ends, [*range(step, len(rows), step), len(rows)])])
    workers.run(fill_batch, list(pairwise([0, *stops])), "Distances")
    symmetrize(values, workers)
    return float(blocks.panels[:, -1].max())


def _blocks(
    screen: Screen,
    rows: Floats,
    order: Integers,
    shares: Floats,
    counts: Integers,
    workers: Workers,
) -> Blocks:
    """`order` lists the rows of one cluster after another, and `counts` says how many each has."""
    width, dtype, lanes = rows.shape[1], shares.dtype, lanes_of(shares.dtype)
    depth = panel_depth(screen.metric, width)
    longest = min(max(_CACHED_BYTES // (lanes * depth * dtype.itemsize), 1), _LONGEST_PIECE)
    pieces = -(-counts // longest)
    owners = np.repeat(np.arange(len(counts)), pieces)
    nth = np.arange(len(owners)) - (np.cumsum(pieces) - pieces)[owners]
    begins = (np.cumsum(counts) - counts)[owners] + nth * counts[owners] // pieces[owners]
    lengths, whole = np.diff(begins, append=len(rows)), pieces[owners] == 1

    def in_blocks(column: Integers, spare: int) -> Integers:
        return np.append(column, np.full(-len(column) % lanes, spare)).reshape(-1, lanes)

    begins, lengths = in_blocks(begins, begins[-1]), in_blocks(lengths, 0)
    starts = np.append(0, np.cumsum(lengths.max(axis=1)))
    block = np.repeat(np.arange(len(lengths)), np.diff(starts))
    step = (np.arange(starts[-1]) - starts[block])[:, None]
    real = step < lengths[block]
    picks = order[begins[block] + step * real]
    panels = aligned((len(picks), depth, lanes), dtype)

    def pack(start: int, stop: int) -> None:
        scratch = aligned((1, width + 1, lanes), dtype)
        pack_rows(screen, rows, picks[start:stop].ravel(), panels[start:stop], scratch)

    workers.run(pack, workers.spans(len(panels), 4 * lanes * width))
    whole = in_blocks(whole, 0).min(axis=1)
    return Blocks(panels, shares[picks] * real, starts, in_blocks(owners, owners[-1]), whole)
