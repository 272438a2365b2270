"""Lower a Euclidean error by single-row moves, and by moving single centres at random."""

import math

import numpy as np

from covey.kernels.distance.metric import Euclidean
from covey.kernels.distance.screen import Screen
from covey.kernels.kmeans import swaps
from covey.kernels.simd.vector import LANES
from covey.partition import passes
from covey.partition.problem import Problem
from covey.points.arrays import Floats, by_label, frozen
from covey.points.pairs import packed

_BATCH_WORK = 1e9  # about a tenth of a second, so that Ctrl-C is heard


def trial_work(problem: Problem, k: int) -> float:
    """Roughly what one swap costs. It disturbs a neighbourhood, not all k clusters."""
    return 20.0 * problem.points.count * (problem.points.width + 8) * min(k, 3 * k**0.5)


def swap(problem: Problem, centers: Floats, patience: int, random: np.random.Generator) -> Floats:
    """Centres at least as good. Gives up after `patience` swaps in a row that gain nothing."""
    shard, k = problem.shard, len(centers)
    tally = problem.tally(centers)
    mass = tally.mass
    if not mass.all():
        return centers
    cost = problem.cost(centers)
    screen = _sharp_screen(problem, centers, cost / float(mass.sum()))
    labels = passes.labels(shard, problem.query(centers))
    order = by_label(labels, k)
    rows = frozen(shard.rows.take(order, axis=0))
    count, width = rows.shape
    panels = packed(screen, rows, np.arange(count), shard.workers)
    weights = np.zeros(len(panels) * LANES, np.float32)
    weights[:count] = shard.weights[order] * (count / mass.sum()) if len(shard.weights) else 1

    now = swaps.layout(k, width, len(panels))
    now.centers[:] = tally.means
    now.mass[:] = np.bincount(labels[order], weights[:count], k)
    now.labels[:] = np.pad(labels[order], (0, len(weights) - count), constant_values=-1)
    changed, live, everyone = np.tile(np.arange(k), (3, 1))
    targets = np.empty(LANES, np.float32)
    saved = now.buffer.copy()
    search = swaps.Search(rows, panels, weights, saved, changed, live, everyone, targets)

    batch = int(max(min(_BATCH_WORK / trial_work(problem, k), patience / 2), 1))
    swaps.try_swaps(screen, search, now, np.empty((0, 2)), True)
    failures = trials = 0
    while failures < patience and trials < 5 * patience:
        kept = swaps.try_swaps(screen, search, now, random.random((batch, 2)), False)
        failures, trials = 0 if kept else failures + batch, trials + batch

    # The swaps compared errors in float32, so the verdict is taken again.
    found = now.centers.copy()
    return found if problem.cost(found) < cost else centers


def _sharp_screen(problem: Problem, centers: Floats, cost_per_row: float) -> Screen:
    """Swaps take the tile's word, so they go without dot products where far centres blur those."""
    screen = problem.screen
    reach = float(np.abs(centers - screen.origin).max()) * float(screen.scale)
    blurred = reach * math.sqrt(screen.cancellation) > math.sqrt(cost_per_row) / 10
    return screen._replace(metric=Euclidean(2.0)) if blurred else screen
