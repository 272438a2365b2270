"""k-means from the caller's side: check the request, search, converge, and report."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from covey.clustering import Method, rising
from covey.distances import EUCLIDEAN, Distance
from covey.errors import CoveyError, TooFewRows, one_of, whole_number
from covey.partition.coasting import coast
from covey.partition.lloyd import Run, lloyd
from covey.partition.problem import Problem
from covey.partition.result import Partition
from covey.partition.search import starts_for
from covey.partition.sparse import SparseProblem
from covey.partition.sparse_search import sparse_starts
from covey.points import HeldPoints, Points, Workers, as_points, as_rows
from covey.points.arrays import (
    Data,
    Floats,
    Labels,
    as_numbers,
    is_sparse,
    match_columns,
    require_counted,
)
from covey.points.center_rule import NearestCenter
from covey.points.sparse_points import SparsePoints
from covey.rows import Rows, SparseRows, load_rows

# From this many rows a fit may stop when a round gains under a millionth of the error. Moving the
# centres is about half of a round's gain, and the error is an estimate: hence the smaller share.
_MANY_ROWS = 100_000
_NEGLIGIBLE = 2.5e-7


@dataclass(frozen=True)
class KMeansMethod(Method):
    """k-means with the options of `kmeans`."""

    center: str = "mean"
    iterations: int | None = None
    effort: int = 1
    seed: int = 0
    given_starts: bool = False

    algorithm = "kmeans"

    @property
    def name(self) -> str:
        return "k-medians" if self.center == "median" else "k-means"

    def __post_init__(self) -> None:
        self.distance.require_centers("k-means")
        one_of("center", self.center, ("mean", "median"))
        if self.center == "median" and self.distance.p != 1:
            raise CoveyError("center='median' minimises the L1 distance, so it needs p=1")
        if self.iterations is not None:
            whole_number("iterations", self.iterations)
        whole_number("effort", self.effort, 0)
        whole_number("seed", self.seed, 0)

    @property
    def description(self) -> str:
        limit = ""
        if self.iterations:
            limit = f", for at most {self.iterations:,} round{'s' if self.iterations > 1 else ''}"
        if self.given_starts:
            start = "It started from the given centres, and the clusters keep their order."
        elif self.effort == 0:
            start = "It started from one seeding, without a search."
        else:
            start = "Its starting centres came from a seeding and a search for a lower error."
        return (
            "k-means assigns each row to the nearest centre and moves each centre to the "
            f"{self.center} of its rows, until the labels settle{limit}. {start}"
        )

    def sweep(
        self,
        data: Data | Rows,
        ks: Iterable[int],
        weights: ArrayLike | None = None,
        workers: Workers | None = None,
    ) -> list[Partition]:
        """Each search builds on the last. It stops at the number of distinct rows."""
        points = self._points(data, weights, workers)
        return _searched(points, rising(ks, points.count), self.but(given_starts=False))

    def from_starts(
        self,
        data: Data | Rows,
        init: Data,
        k: int | None = None,
        weights: ArrayLike | None = None,
        workers: Workers | None = None,
        until: Callable[[float], bool] | None = None,
    ) -> Partition:
        """Lloyd's loop and nothing else."""
        points = self._points(data, weights, workers)
        starts = _starts(init, k, points, self.distance)
        _within_reach(points, [len(starts)])
        problem = replace(self.problem(points, starts), textbook=True)
        run = lloyd(problem, starts, self.iterations, until=until)
        return _finished(self.but(given_starts=True), problem, run)

    def refit(
        self, sample: Rows, k: int, *, share: float, weights: Floats, seed: int, workers: Workers
    ) -> Labels:
        return self.but(iterations=None, seed=seed).fit(sample, k, weights, workers).labels

    def _points(self, data: Data | Rows, weights: Any, workers: Workers | None) -> Points:
        workers = workers or Workers.of(None)
        if isinstance(data, Rows) or is_sparse(data):
            return load_rows(data, self.distance, workers).points(weights, workers)
        return as_points(data, self.distance, workers, weights)

    def problem(self, points: Points, starts: Floats | None = None) -> Problem:
        if self.center == "median" and not isinstance(points, HeldPoints):
            raise CoveyError("center='median' needs all the rows in memory, as one array")
        kind = SparseProblem if isinstance(points, SparsePoints) else Problem
        return kind.of(points, self.distance, self.center, starts)


def _starts(init: Any, k: int | None, points: Points, distance: Distance) -> Any:
    what = "the starting centres"
    if isinstance(init, str):
        raise CoveyError(f"init takes {what}, not {init!r}; leave it out to let covey search")
    matched = match_columns(init, points.columns, distance.raw_width(points.width), what)
    starts: Any
    if isinstance(points, SparsePoints):
        starts = SparseRows.load(matched, distance, Workers(), what).values
    else:
        starts = as_rows(as_numbers(matched, what), distance, Workers(), what).shard.rows.copy()
    if k is not None and len(starts) != k:
        raise CoveyError(f"k is {k}, but there are {len(starts)} starting centres")
    return starts


def _within_reach(points: Points, ks: list[int]) -> list[int]:
    require_counted(distinct := points.count_distinct(ks[-1]))
    if distinct < ks[0]:
        raise TooFewRows(ks[0], distinct)
    return [k for k in ks if k <= distinct]


def _searched(points: Points, ks: list[int], options: KMeansMethod) -> list[Partition]:
    ks = _within_reach(points, ks)
    fits: list[Partition] = []
    find: Any = sparse_starts if isinstance(points, SparsePoints) else starts_for
    for start in find(options.problem(points), ks, options.effort, options.seed):
        problem, slow = replace(start.problem, textbook=True), start.cost * _NEGLIGIBLE
        run = _converged(problem, start.centers, slow, options, summarized=start.sampled)
        fits.append(_largest_first(options, problem, run))
    return fits


def _converged(
    problem: Problem, centers: Floats, slow: float, options: KMeansMethod, *, summarized: bool
) -> Run:
    """Lloyd's loop on all the rows. A round that gains less than `slow` may end it."""
    enough = slow if problem.points.count >= _MANY_ROWS else 0
    free = options.effort > 0 and options.iterations is None
    if not (summarized and free and problem.distance == EUCLIDEAN):
        return lloyd(problem, centers, options.iterations, enough)
    first = coast(problem, centers, slow)
    if first.stop == "settled" or (first.stop == "slowed" and enough):
        return first
    last = lloyd(problem, first.centers, None, enough)
    return last._replace(rounds=first.rounds + last.rounds)


def _largest_first(method: KMeansMethod, problem: Problem, run: Run) -> Partition:
    """Renumber the clusters by size. Tied rows follow the numbers, so that may take a few goes."""
    for _ in range(8):
        order = np.argsort(-run.tally.sizes, kind="stable")
        if not run.tally.ties or (order == np.arange(len(order))).all():
            return _finished(method, problem, run, order)
        again = lloyd(problem, run.centers[order], None if run.stop == "settled" else 0)
        run = run._replace(centers=again.centers, tally=again.tally)
    return _finished(method, problem, run)


def _finished(
    method: KMeansMethod, problem: Problem, run: Run, order: Any = slice(None)
) -> Partition:
    centers, sizes = problem.dense(run.centers[order]), run.tally.sizes[order]
    points, rule = problem.points, NearestCenter(centers, problem.distance)
    if problem.distance.summable:
        errors = problem.squared_errors(run.centers)[order]
    else:
        errors = np.sum(points.each(rule.errors), axis=0) * problem.weight_unit
    if points.lazy is not None:
        labels = rule.labels(points.lazy, points.workers.threads)
    else:
        labels = problem.labels(run.centers)
        if not isinstance(order, slice):
            labels = np.argsort(order).astype(np.int32).take(labels)

    notices = []
    if run.stop == "cycled":
        notices.append(
            f"The labels began to cycle after {run.rounds} rounds, so the run stopped there: "
            f"a mean need not be the best centre under the {problem.distance} distance."
        )
    if run.stop == "limit":
        notices.append(f"Labels were still changing after the {run.rounds} rounds allowed.")
    if empty := int((sizes == 0).sum()):
        notices.append(f"The run stopped with no rows in {empty} of the {len(sizes)} clusters.")
    return Partition(
        method=method,
        labels=labels,
        sizes=sizes,
        centers=problem.distance.restore(centers),
        cluster_errors=errors,
        columns=points.columns,
        notices=tuple(notices),
        iterations=run.rounds,
        converged=run.stop in ("settled", "slowed"),
        center=method.center,
        _rule=rule,
    )
