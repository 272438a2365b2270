"""Where to start Lloyd's loop so that it ends low: the plan that spends `effort`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from covey.partition.breathing import breathe, descend, split_worst
from covey.partition.coreset import summarize
from covey.partition.polishing import polish
from covey.partition.problem import Problem
from covey.partition.seeding import first_centers, seeding_sketches
from covey.partition.swapping import swap, trial_work
from covey.points import HeldPoints
from covey.points.arrays import Floats
from covey.points.nearest import is_large
from covey.points.sketch import LEAST_COLUMNS

# Up to this many rows swaps are so cheap that they need no help, and less has to be compiled.
_SWAPS_ALONE = 256
# Nor do they with so few centres, and so many rows times centres: they try nearly every trade.
_FEW, _FEW_WORK = 8, 24_000
_MANY = 200  # centres, from which polishing ends as low as breathing, in a fifth of the time
_SWAP_WORK = 3e8
_RESTART_WORK = 1e5
_MOST_SEEDED = 2**27  # values: seeding keeps a copy, and these may be mapped from a larger file


class Start(NamedTuple):
    problem: Problem  # on all the rows, in a frame that suits these centres
    centers: Floats
    cost: float
    sampled: bool  # whether the search, and so the cost, is of a sample


def starts_for(problem: Problem, ks: list[int], effort: int, seed: int) -> Iterator[Start]:
    """Good centres for each of the rising `ks`, each search building on the last."""
    points, random = problem.points, np.random.default_rng(seed)
    whole = isinstance(points, HeldPoints) and points.count * points.width <= _MOST_SEEDED

    def sample_of(problem: Problem, rough: Floats | None = None) -> Problem:
        if whole and (not effort or seeding_sketches(problem, ks[0])):
            return problem
        return summarize(problem, ks[-1], effort, random, rough)

    sample, centers = sample_of(problem), None
    for done, k in enumerate(ks):
        points.workers.report("Searching", done, len(ks))
        centers = search(sample, k, effort, random, centers)
        while not sample.sees(cost := sample.cost(centers)) and (finer := problem.focused(centers)):
            problem, sample = finer, sample_of(finer, centers)
            centers = search(sample, k, effort, random)
        # In many columns a sample misjudges small clusters, so all the rows get a say in trades.
        redo = whole and sample is not problem and points.width >= LEAST_COLUMNS
        final = polish(problem, centers, 0) if redo and _suits_polishing(problem, k) else centers
        yield Start(problem, final, cost, sampled=sample is not problem)
    points.workers.report("Searching", len(ks), len(ks))


def _suits_polishing(problem: Problem, k: int) -> bool:
    count, width = problem.points.count, problem.points.width
    many = width >= LEAST_COLUMNS or k >= _MANY
    return problem.distance.p == 2 and many and is_large(count, k, width)


def search(
    problem: Problem,
    k: int,
    effort: int,
    random: np.random.Generator,
    fewer: Floats | None = None,
) -> Floats:
    """Good centres for rows in this process, building on the good centres `fewer` if given."""
    count, width = problem.points.count, problem.points.width
    euclidean = problem.distance.p == 2
    large = _suits_polishing(problem, k)

    def improve(centers: Floats) -> Floats:
        cost = problem.cost(centers)
        if not problem.sees(cost) and problem.focused(centers):
            return centers
        if large:
            return polish(problem, centers, effort)
        centers = descend(problem, centers, cost).centers
        if not (euclidean and (count <= _SWAPS_ALONE or (k <= _FEW and count * k <= _FEW_WORK))):
            centers = breathe(problem, centers, min(max(5, k // 8), k), random)
        if euclidean:
            patience = min(30 + 15 * k, _SWAP_WORK / trial_work(problem, k))
            centers = swap(problem, centers, int(patience * effort), random)
        return centers

    if fewer is None or effort == 0 or k > 2 * len(fewer):
        centers = first_centers(problem, k, random)
    else:
        centers = fewer
        while len(centers) < k:
            centers = split_worst(problem, centers, k - len(centers), random)
    if effort == 0 or k == 1:
        return centers

    found = [improve(centers)]
    cheap = not euclidean and count * width * k < _RESTART_WORK
    restarts = 1 if large else effort * (3 if cheap else 1)
    while len(found) < restarts:
        found.append(improve(first_centers(problem, k, random)))
    return found[0] if restarts == 1 else min(found, key=problem.cost)
