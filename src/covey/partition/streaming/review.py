"""Short searches for better centres, on the few rows that a stream holds."""

from typing import Any

import numpy as np

from covey.distances import EUCLIDEAN, Distance
from covey.partition import sparse_search
from covey.partition.breathing import merge_closest, split_worst
from covey.partition.lloyd import lloyd
from covey.partition.problem import Problem
from covey.partition.seeding import seed_centers
from covey.partition.sparse import SparseProblem
from covey.partition.streaming.batch import Batch
from covey.points import HeldPoints, Workers
from covey.points.arrays import Floats, is_sparse
from covey.points.center_rule import NearestCenter
from covey.points.shard import Recipe, distinct_rows
from covey.points.sparse_points import SparsePoints

_MANY_COLUMNS = 64
_REGROUPINGS = 4  # of sparse rows. More only fit these first few rows better, and not the rest.

# Shares of the cost. A breath that gains this much is worth another; and one after random seeds,
# which any breath improves, shows that they missed whole groups.
_WORTHWHILE, _TELLING = 0.1, 0.3


def first_centers(
    held: Batch, k: int, distance: Distance, tries: int, seed: int, workers: Workers
) -> Floats:
    """k centres, some of them repeated if the rows are too few.

    Seeding misses some groups and serves others twice, so draw spare seeds and merge the closest.
    """
    random = np.random.default_rng(seed)
    if is_sparse(held.rows):
        return _searched(held, k, distance, tries, random, workers)
    problem = _problem(held, distance, workers)
    distinct = distinct_rows(problem.shard, k + _spare(k))
    if len(distinct) <= k:
        return distinct[np.arange(k) % len(distinct)].astype(np.float64)
    found = [_from_seeds(problem, len(distinct), k, random) for _ in range(tries)]
    return found[0] if tries == 1 else min(found, key=problem.cost)


def _from_seeds(problem: Problem, count: int, k: int, random: np.random.Generator) -> Floats:
    """In many columns k-means++ is slow and favours stray rows. Breaths find what chance misses."""
    shard = problem.shard
    if shard.rows.shape[1] < _MANY_COLUMNS:
        return _merged(problem, seed_centers(shard, problem.screen, count, random), k)
    keys = random.standard_exponential(len(shard.rows))
    drawn = np.argsort(keys / shard.weights if len(shard.weights) else keys)[:count]
    centers = _merged(problem, shard.rows[drawn].astype(np.float64), k)
    cost = problem.cost(centers)
    tried = _merged(problem, split_worst(problem, centers, _spare(k), random), k)
    if (found := problem.cost(tried)) < cost * (1 - _TELLING):
        return _breathed(problem, tried, random)
    return tried if found < cost else centers


def better_centers(
    held: Batch, centers: Floats, distance: Distance, seed: int, workers: Workers
) -> Floats:
    return _breathed(_problem(held, distance, workers), centers, np.random.default_rng(seed))


def _breathed(problem: Problem, centers: Floats, random: np.random.Generator) -> Floats:
    """Deep breaths from these centres, and then single ones, for as long as they gain much."""
    k, cost = len(centers), problem.cost(centers)
    depth = _spare(k)
    while cost > 0 and depth:
        tried = _merged(problem, split_worst(problem, centers, depth, random), k, rounds=2)
        found = problem.cost(tried)
        if not found < cost * (1 - _WORTHWHILE):
            depth = int(depth > 1)
        if found < cost:
            centers, cost = tried, found
    return centers


def in_order_of(old: Floats, new: Floats) -> Floats:
    """The new centres, each under the number of the old one that it is nearest to, if it can be."""
    wanted, distances = NearestCenter(old, EUCLIDEAN).assign(new, 1)
    closest_first = np.argsort(distances, kind="stable")
    numbers, firsts = np.unique(wanted[closest_first], return_index=True)
    order = np.full(len(new), -1)
    order[numbers] = closest_first[firsts]
    order[order < 0] = np.delete(closest_first, firsts)
    return new.take(order, axis=0)


def _problem(held: Batch, distance: Distance, workers: Workers) -> Problem:
    points = HeldPoints(held.rows, held.each_weight, Recipe(), workers.quiet())
    return Problem.of(points, distance, "mean")


def _spare(k: int) -> int:
    return 1 + k // 3


def _merged(problem: Problem, centers: Floats, k: int, rounds: int = 1) -> Floats:
    return problem.distance.project(merge_closest(problem, lloyd(problem, centers, rounds), k))


def _searched(
    held: Batch,
    k: int,
    distance: Distance,
    tries: int,
    random: np.random.Generator,
    workers: Workers,
) -> Floats:
    """Sparse rows are all but equally far apart, so seeds alone are of no use."""
    points = SparsePoints(held.rows, held.each_weight, workers.quiet())
    problem = SparseProblem.of(points, distance, "mean")
    found: Any = sparse_search.search(
        problem, points.count_distinct(k), tries, random, _REGROUPINGS
    )
    found = problem.recenter(found, problem.tally(found))  # which restarts any that is empty
    by_column: Floats = found[np.arange(k) % len(found)].to_scipy().toarray(order="F")
    return by_column
