"""Greedy k-means++: each seed is the best of a few rows drawn by their squared distance."""

import math

import numpy as np

from covey.kernels import seeding
from covey.kernels.screen import Screen
from covey.points import Shard
from covey.points.arrays import Floats, frozen


def seed_centers(shard: Shard, screen: Screen, k: int, random: np.random.Generator) -> Floats:
    """k of the shard's rows, all different if there are that many."""
    rows, workers = shard.rows, shard.workers
    count, width = rows.shape
    trials = min(2 + int(math.log(k)), seeding.MOST_CANDIDATES)
    seeds = np.empty(k, np.int64)
    if len(weights := shard.weights):
        weights = frozen(weights / weights.max())
        seeds[0] = random.choice(count, p=weights / weights.sum())
    else:
        seeds[0] = random.integers(count)

    cover = seeding.coverage(count)
    candidates = np.empty(trials, np.int64)
    staged, safe = np.empty((trials, width + 1), np.float32), np.empty(k, np.float32)
    spans = workers.spans(len(cover.counts), seeding.BLOCK * (4 * width + 30))
    spaces = [(*span, *seeding.workspace(width)) for span in spans]

    def score(space: tuple[int, int, Floats, Floats]) -> None:
        seeding.score(screen, rows, weights, *space[:2], cover, staged, safe, *space[2:])

    def adopt(seed: int, trial: int) -> None:
        choice = (cover, trial, int(seeds[seed]), seed)
        workers.run(lambda a, b: seeding.adopt(screen, rows, weights, a, b, *choice), spans)

    best = 0
    for seed, draws in enumerate(random.random((k - 1, trials)), 1):
        adopt(seed - 1, best)
        seeding.propose(screen, rows, cover, draws, seeds[:seed], candidates, staged, safe)
        workers.map(score, spaces)
        best = int(cover.gains.sum(axis=0).argmax())
        seeds[seed] = candidates[best]
        workers.report("Seeding", seed + 1, k)
    return rows[seeds].astype(np.float64)
