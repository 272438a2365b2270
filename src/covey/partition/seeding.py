"""The first centres. In greedy k-means++, each is the best of a few rows drawn by their cost."""

import math

import numpy as np

from covey.kernels.distance.packing import stage_rows
from covey.kernels.distance.screen import Screen
from covey.kernels.kmeans import seeding
from covey.kernels.simd.access import aligned
from covey.kernels.simd.vector import LANES
from covey.partition import passes
from covey.partition.bisecting import bisect
from covey.partition.problem import Problem
from covey.points import Shard
from covey.points.arrays import Floats, by_label, frozen
from covey.points.nearest import is_large
from covey.points.pairs import packed
from covey.points.sketch import Sketched, sketches_of

# Sorting the rows by seed costs about as much as this many steps.
_STEPS_A_SORT = 100
_MOST_ANCHORS = 1024  # every candidate is measured against each


def seeding_sketches(problem: Problem, k: int) -> Sketched | None:
    """The sketches to bisect, if there are to be any."""
    large = is_large(problem.points.count, k, problem.points.width)
    return sketches_of(problem.shard, problem.screen, keep=True) if large else None


def first_centers(problem: Problem, k: int, random: np.random.Generator) -> Floats:
    """By bisecting where there are sketches to do that on, and otherwise by k-means++."""
    shard = problem.shard
    if sketched := seeding_sketches(problem, k):
        labels = bisect(sketched.rows, shard.weights, k, random, shard.workers)
        if labels is not None:
            return problem.distance.project(passes.means_of(shard, labels, k))
    return seed_centers(shard, problem.screen, k, random)


def seed_centers(shard: Shard, screen: Screen, k: int, random: np.random.Generator) -> Floats:
    """k of the shard's rows, all different if the screen can tell that many apart."""
    workers, width = shard.workers, shard.rows.shape[1]
    trials = 2 + int(math.log(k))
    cover = _uncovered(shard, screen, trials)
    staged = aligned((trials + 1, width + 1), np.float32)
    step = seeding.Step(np.empty(k, np.int64), np.empty(trials + 1, np.int64), staged, np.zeros(k))
    spans = workers.spans(cover.left.shape[1], seeding.BLOCK * LANES * (width + 4))
    tasks = [(*span, aligned((trials + 1, LANES), np.float32)) for span in spans]

    def score(seed: int) -> None:
        workers.map(lambda task: seeding.score(screen, cover, step, seed, *task), tasks)

    if len(shard.weights):
        shares = shard.weights / shard.weights.max()
        step.chosen[:] = random.choice(len(shares), p=shares / shares.sum())
    else:
        step.chosen[:] = random.integers(len(shard.rows))
    stage_rows(screen, frozen(shard.rows[step.chosen]), 0, trials + 1, staged)
    score(0)

    # An anchor spares only the panels that hold its rows alone.
    anchors, most_anchors = 0, min(_MOST_ANCHORS, len(shard.rows) // (4 * LANES))
    for seed, draws in enumerate(random.random((k, trials))):
        if max(4 * anchors, 64) <= seed <= most_anchors and k - seed >= seed + _STEPS_A_SORT:
            anchors = seed
            _sort_by_seed(cover, shard, screen)
            score(seed - 1)
        seeding.propose(screen, cover, step, seed, anchors, draws, tasks[0][2])
        if seed + 1 < k:
            score(seed)
        workers.report("Seeding", seed + 1, k)
    return shard.rows[step.seeds].astype(np.float64)


def _uncovered(shard: Shard, screen: Screen, trials: int) -> seeding.Coverage:
    count = len(shard.rows)
    panels = -(-count // LANES)
    order = np.arange(panels * LANES)
    order[count:] = count - 1
    weights, owner, squared = aligned((3, len(order)), np.float32)
    weights[:count] = shard.weights / shard.weights.max() if len(shard.weights) else 1
    weights[count:], owner[:], squared[:] = 0, 0, np.inf
    return seeding.Coverage(
        rows=shard.rows,
        order=order,
        panels=packed(screen, shard.rows, order, shard.workers),
        weights=weights,
        owner=owner,
        squared=squared,
        panel_cost=np.empty(panels),
        anchor=np.zeros(panels, np.int64),
        clearance=np.full(panels, np.inf),
        left=np.empty((trials, -(-panels // seeding.BLOCK))),
    )


def _sort_by_seed(cover: seeding.Coverage, shard: Shard, screen: Screen) -> None:
    """Put rows of one seed in the same panels, which the triangle inequality can then rule out."""
    order = by_label(cover.owner, int(cover.owner.max()))
    for values in (cover.order, cover.weights, cover.owner, cover.squared):
        values[:] = values.take(order)
    cover.panels[:] = packed(screen, shard.rows, cover.order, shard.workers)
    weights, owners, squared = (
        values.reshape(-1, LANES) for values in (cover.weights, cover.owner, cover.squared)
    )
    cover.panel_cost[:] = (weights * squared).sum(axis=1)
    cover.anchor[:] = owners[:, 0]
    # Twice the farthest row's gauge, and a little more because that was screened.
    clearance = squared.max(axis=1) * np.float64(2.1) ** (2 / max(min(screen.metric.p, 1), 0.01))
    cover.clearance[:] = np.where(owners[:, 0] == owners[:, -1], clearance, np.inf)
