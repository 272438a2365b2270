"""The matrix of lengths between the clusters that are left."""

import numpy as np

from covey.hierarchy.filling import fill_matrix
from covey.hierarchy.merging import Merging, matrix_of
from covey.hierarchy.sketches import screen_of
from covey.kernels.hierarchy.clusters import COMPLETE, WARD
from covey.kernels.hierarchy.members import Members, measure_all
from covey.kernels.hierarchy.rough import Rough
from covey.points.arrays import Integers
from covey.points.pairs import exact_screen, underflows
from covey.rows.square import can_square, is_small, new_matrix, symmetrize

_WIDE = 96  # from these many columns, a screen saves more than a second matrix costs
_MOST_ROUGH = 16_000  # clusters, whose two matrices take 3 GB


def finish_by_matrix(merging: Merging, members: Members, owners: Integers) -> None:
    """Merge all that is left. `owners` has each row's slot."""
    rows, update, p = members.rows, merging.clusters.update, members.metric.p
    screen = None if members.by_centroids or is_small(rows) else exact_screen(p, rows)
    if screen is None or underflows(screen, rows):
        _finish_pair_by_pair(merging, members)
        return
    if update == COMPLETE and p == 2 and rows.shape[1] >= _WIDE and merging.left <= _MOST_ROUGH:
        owners = _merge_roughly(merging, members, owners)
    if merging.left > 1:
        values, owners = new_matrix(merging.left), _largest_first(merging, owners)[1]
        unit, largest = 1 / float(screen.scale), update == COMPLETE
        fill_matrix(screen, unit, members, owners, largest, values, merging.workers)
        merging.finish(values, squared=False)


def _largest_first(merging: Merging, owners: Integers) -> tuple[Integers, Integers]:
    """Reslot the clusters by falling numbers of rows. Returns the old slots, and the new owners."""
    counts = np.bincount(owners)
    slots = np.argsort(-counts, kind="stable")[: merging.left]
    places = np.empty(len(counts), np.int64)
    places[slots] = np.arange(len(slots))
    merging.reslot(slots)
    return slots, places[owners]


def _finish_pair_by_pair(merging: Merging, members: Members) -> None:
    clusters, workers, (count, width) = merging.clusters, merging.workers, members.rows.shape
    slots, values = np.flatnonzero(clusters.gone == 0), new_matrix(merging.left)
    squared = members.by_centroids and (clusters.update != WARD or can_square(members.rows))
    pairs = len(slots) if members.by_centroids else count**2 / len(slots)
    workers.run(
        lambda start, stop: measure_all(members, clusters, slots, squared, start, stop, values),
        workers.spans(len(slots), pairs * (width + 20)),
        "Distances",
    )
    symmetrize(values, workers)
    merging.reslot(slots)
    merging.finish(values, squared)


def _merge_roughly(merging: Merging, members: Members, owners: Integers) -> Integers:
    """Merge by screened distances while that pays. Returns each row's slot afterwards."""
    rows, count, values = members.rows, merging.left, new_matrix(merging.left)
    screen = screen_of(rows, 2.0)
    cells, (rings, owners) = np.zeros(values.shape, np.float32), _largest_first(merging, owners)
    size = fill_matrix(screen, 1.0, members, owners, True, cells, merging.workers)
    merging.workers.run(
        lambda start, stop: np.copyto(values[start:stop], cells[start:stop]),
        merging.workers.spans(count, 4 * count),
    )
    space = Rough(
        screened=matrix_of(values, False, np.arange(count, dtype=np.int32)),
        screen=screen,
        size=1.01 * size,  # of rows that were rounded
        cells=cells,
        members=members,
        rings=rings,
        following=np.arange(count, dtype=np.int32),
        counts=np.ones(count, np.int64),
        partners=np.zeros((count, 2), np.int64),
        lengths=np.empty(count),
        budget=np.array([len(rows) * rows.size / 150]),  # half of what the exact pass would take
    )
    while merging.left > 1 and space.budget[0] >= 0:
        merging.sweep(space, np.arange(count), np.inf, 20 * count)
    slots = np.arange(count)
    for grown, gone in space.screened.parts[: count - merging.left][::-1].tolist():
        slots[gone] = slots[grown]
    return slots[owners]
