"""Add some centres where the error is, then remove as many where they are least missed.

After Fritzke's breathing k-means (2020), with the removal done by merging cheap pairs.
"""

import numpy as np

from covey.partition import passes
from covey.partition.lloyd import Run, lloyd
from covey.partition.problem import Problem
from covey.points.arrays import Floats, Integers
from covey.points.nearest import track
from covey.points.pairs import between_groups, grouped, to_partners

# Shares of the cost: a round that gains less ends a descent, and a breath that gains less failed.
_SLOW_ROUND = 5e-5
_WORTHWHILE = 1e-4
_MOST_ROUNDS = 50
_ALL_PAIRS = 256  # centres


def descend(problem: Problem, centers: Floats, cost: float) -> Run:
    """Lloyd's loop, run only as far as is needed to compare one result with another."""
    return lloyd(problem, centers, _MOST_ROUNDS, cost * _SLOW_ROUND)


def breathe(problem: Problem, centers: Floats, depth: int, random: np.random.Generator) -> Floats:
    """Centres at least as good, by breaths of `depth` centres that get shallower as they fail."""
    k = len(centers)
    best, lowest = centers, problem.cost(centers)
    while depth and lowest > 0:
        grown = descend(problem, split_worst(problem, centers, depth, random), lowest)
        centers = descend(problem, merge_closest(problem, grown, k), lowest).centers
        cost = problem.cost(centers)
        if not cost < lowest * (1 - _WORTHWHILE):
            depth = min(depth - 1, depth * 3 // 4)
        if cost < lowest:
            best, lowest = centers, cost
    return best


def split_worst(
    problem: Problem, centers: Floats, count: int, random: np.random.Generator
) -> Floats:
    """Up to `count` more centres: the costliest clusters split, each towards a far row."""
    shard, query = problem.shard, problem.query(centers)
    lengths, costs = passes.lengths(shard, query, *problem.cost_units)
    labels = passes.labels(shard, query)
    worst = np.argsort(-costs, kind="stable")[: min(count, max(np.count_nonzero(costs), 1))]
    if len(shard.weights):
        lengths *= shard.weights
    # The largest cost over an exponential draw picks a row in proportion to its cost.
    lengths /= random.standard_exponential(len(lengths))
    highest, far = np.zeros(len(centers)), np.zeros(len(centers), np.int64)
    np.maximum.at(highest, labels, lengths)
    drawn = np.flatnonzero(lengths == highest[labels])
    far[labels[drawn]] = drawn
    step = (shard.rows[far[worst]] - centers[worst]) / 10
    grown = np.vstack([centers, centers[worst] + step])
    grown[worst] -= step
    return grown


def merge_closest(problem: Problem, run: Run, k: int) -> Floats:
    """k centres, by merging the separate pairs that raise the error least."""
    centers, mass = run.centers.copy(), np.maximum(run.tally.mass / run.tally.mass.max(), 1e-150)
    while (extra := len(centers) - k) > 0:
        first, second, lengths = _near_pairs(problem, centers)
        # The root of the price, where that is a square, keeps its order and cannot overflow.
        pull = 1 / (1 / mass[first] + 1 / mass[second])
        prices = lengths * (np.sqrt(pull) if problem.center == "mean" else pull)
        kept, freed = cheapest_pairs(first, second, prices, extra).T
        mass[kept] += mass[freed]
        centers[kept] += (centers[freed] - centers[kept]) * (mass[freed] / mass[kept])[:, None]
        centers, mass = np.delete(centers, freed, axis=0), np.delete(mass, freed)
    return centers


def cheapest_pairs(first: Integers, second: Integers, prices: Floats, most: int) -> Integers:
    """Up to `most` pairs that share no member, as (pairs, 2), the cheapest first."""
    order, taken = np.argsort(prices, kind="stable"), dict[int, None]()
    for a, b in zip(first[order].data, second[order].data, strict=True):
        if len(taken) == 2 * most:
            break
        if a != b and a not in taken and b not in taken:
            taken[a] = taken[b] = None
    return np.array(list(taken), np.int64).reshape(-1, 2)


def _near_pairs(problem: Problem, centers: Floats) -> tuple[Integers, Integers, Floats]:
    """Pairs of centres and their distances: all of them, or for many centres the near ones."""
    p, workers, count = problem.distance.p, problem.points.workers, len(centers)
    if count <= _ALL_PAIRS:
        each = grouped(centers)
        first, second = np.triu_indices(count, 1)
        return first, second, between_groups(p, each, each, workers)[first, second]
    # Each centre finds its nearest in the other half. Two neighbours are parted by at least one
    # of four halvings 15 times in 16.
    random = np.random.default_rng(count)
    halves = [np.array_split(random.permutation(count), 2) for _ in range(4)]
    found = []
    for some, others in halves + [pair[::-1] for pair in halves]:
        shard = problem.on(centers[some].astype(problem.screen.origin.dtype), None).shard
        nearest = others[track(shard, problem.screen, centers[others]).labels]
        found.append((some, nearest, to_partners(p, shard.rows, centers, nearest, workers)))
    first, second, lengths = map(np.concatenate, zip(*found, strict=True))
    return first, second, lengths
