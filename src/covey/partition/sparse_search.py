"""Where to start Lloyd's loop on sparse rows: seeds, single-row moves, then moves of clusters."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from covey.kernels.simd.access import aligned
from covey.kernels.sparse.moves import LineSums, move_rows
from covey.partition.breathing import cheapest_pairs
from covey.partition.search import Start
from covey.partition.sparse import SparseProblem
from covey.points.arrays import Floats, Labels, frozen
from covey.points.sparse import Sparse
from covey.points.sparse_centers import Lines, means

# Shares of the cost: a sweep that gains less ends a descent, and a change that gains less failed.
_SLOW_SWEEP = 1e-4
_WORTHWHILE = 1e-4
_MOST_SWEEPS = 50
_REGROUPINGS = 12  # for each unit of effort
_MOST_REGROUPED = 2048  # clusters: every pair of them is priced


class _Clusters(NamedTuple):
    labels: Labels
    means: Sparse
    mass: Floats
    errors: Floats

    @classmethod
    def of(cls, problem: SparseProblem, labels: Labels, k: int) -> "_Clusters":
        found, mass = means(problem.rows, labels, k, problem.weights, problem.points.workers)
        return cls(labels, found, mass, problem.errors_of(labels, problem.projected(found)))

    @property
    def cost(self) -> float:
        return float(self.errors.sum())


def sparse_starts(problem: SparseProblem, ks: list[int], effort: int, seed: int) -> Iterator[Start]:
    """Good centres for each of `ks`. Their cost is given as 0, so that Lloyd's loop settles."""
    random, workers = np.random.default_rng(seed), problem.points.workers
    for done, k in enumerate(ks):
        workers.report("Searching", done, len(ks))
        centers: Any = search(problem, k, effort, random)
        yield Start(problem, centers, 0.0, sampled=False)
    workers.report("Searching", len(ks), len(ks))


def _seeds(problem: SparseProblem, k: int, random: np.random.Generator) -> Sparse:
    """Greedy k-means++: each seed is the best of a few rows drawn by their squared distance."""
    rows, weights, workers = problem.rows, problem.weights, problem.points.workers
    seeds, squares, chances = [], np.full(len(rows), np.inf), weights
    for seed in range(k):
        running = np.cumsum(chances if chances.any() else weights)
        draws = random.random(2 + int(math.log(k)) if seed else 1) * running[-1]
        trials = np.minimum(np.searchsorted(running, draws, side="right"), len(rows) - 1)
        left = rows[trials].lengths_to(rows, workers)
        np.minimum(np.square(left, out=left), squares, out=left)
        best = np.einsum("ij,j->i", left, weights).argmin()
        seeds.append(trials[best])
        squares, chances = left[best], left[best] * weights
        workers.report("Seeding", seed + 1, k)
    return rows[np.array(seeds)]


def search(
    problem: SparseProblem,
    k: int,
    effort: int,
    random: np.random.Generator,
    regroupings: int = _REGROUPINGS,
) -> Sparse:
    """k good centres, if the rows have as many distinct ones."""
    seeds = _seeds(problem, k, random)
    if not effort or k == 1:
        return seeds
    best = _descend(problem, _Clusters.of(problem, problem.labels(seeds), k))
    depth = -(-k // 8) if 2 < k <= _MOST_REGROUPED else 0
    failures = 0
    for _ in range(regroupings * effort):
        if not depth or failures == effort or not best.cost:
            break
        labels = _regrouped(problem, best, depth, random)
        found = _descend(problem, _Clusters.of(problem, labels, k))
        if not found.cost < best.cost * (1 - _WORTHWHILE):
            depth, failures = -(-depth // 2), failures + (depth == 1)
        best = min(best, found, key=lambda clusters: clusters.cost)
    return problem.projected(best.means)


def _descend(problem: SparseProblem, start: _Clusters) -> _Clusters:
    """Move single rows until a sweep over them all gains little."""
    rows, k, workers = problem.rows, len(start.mass), problem.points.workers
    unit = float(problem.weights.mean())
    weights, mass, lines = frozen(problem.weights / unit), start.mass / unit, Lines(rows.width, k)
    lines.write(start.means, mass * rows.scale)
    squares = start.means.csr.squares * (mass * rows.scale) ** 2
    sums = LineSums(
        lines=lines.values,
        squares=squares,
        mass=mass,
        rough_squares=lines.padded(squares, 1),
        rough_mass=lines.padded(mass, 1),
        padding=lines.padded(np.zeros(k), np.inf),
        sizes=np.bincount(start.labels[weights > 0], minlength=k),
        scale=rows.scale,
        spherical=problem.distance.spherical,
    )
    labels, scratch = start.labels.copy(), aligned((2, lines.depth), np.float32)
    slow = _SLOW_SWEEP * start.cost / unit * rows.scale ** (1 if sums.spherical else 2)
    spans = rows.spans(workers, lines.depth)
    for sweep in range(_MOST_SWEEPS):
        workers.report("Moving rows", sweep)
        saved = np.zeros(1)
        for span in spans:
            move_rows(rows.csr, *span, weights, sums, scratch, labels, saved)
        if saved[0] <= slow:
            break
    # The moves were judged in float32, so the verdict is taken again.
    return min(start, _Clusters.of(problem, labels, k), key=lambda clusters: clusters.cost)


def _regrouped(
    problem: SparseProblem, clusters: _Clusters, count: int, random: np.random.Generator
) -> Labels:
    """Merge the pairs of clusters that least mind it, and halve as many costly ones at random.

    Moves then pull two halves apart along whatever most divides their rows.
    """
    k, mass = len(clusters.mass), np.maximum(clusters.mass / clusters.mass.max(), 1e-150)
    first, second = np.triu_indices(k, 1)
    lengths = clusters.means.lengths_to(clusters.means, problem.points.workers)[first, second]
    prices = lengths / np.sqrt(1 / mass[first] + 1 / mass[second])
    pairs, errors = cheapest_pairs(first, second, prices, count), clusters.errors.copy()
    (kept, freed), errors[pairs] = pairs.T, 0
    merged = np.arange(k, dtype=np.int32)
    merged[freed] = kept
    halved = merged.copy()
    halved[np.argsort(-errors, kind="stable")[: len(freed)]] = freed
    labels = clusters.labels
    return np.where(random.random(len(labels)) < 0.5, merged[labels], halved[labels])
