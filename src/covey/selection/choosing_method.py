"""Choosing the method as well as k: k-means against the cuts of a robust tree."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from covey.distances import Distance
from covey.hierarchy import TreeMethod
from covey.partition import KMeansMethod
from covey.points import Workers
from covey.points.arrays import Data
from covey.rows.base import EVERY
from covey.scores.sample import Sample, stream
from covey.selection.recommendation import Recommendation, recommend
from covey.selection.sampling import sample_of
from covey.selection.segments import Segments
from covey.selection.splits import least_sizes, try_splits
from covey.selection.trials import Trial, Trials

NEIGHBORS = 6
# Beyond a few columns a tree meets every pair of rows, and this much takes some seconds.
_NARROW, _MOST_TREE_WORK = 8, 3e12


class Decided(NamedTuple):
    method: KMeansMethod | TreeMethod
    """For all the rows."""
    recommendation: Recommendation
    judged: int
    """How many rows the choice rests on."""
    finer: int | None
    """A larger k that is stable too, where k was left open."""


def choose_method(
    data: Data,
    ks: Sequence[int] | None,
    distance: Distance,
    weights: ArrayLike | None,
    seed: int,
    workers: Workers,
) -> Decided:
    """The method and the k, among `ks` if they are given, that best show the groups."""
    trials, count = weigh_methods(data, ks, distance, weights, seed, workers)
    found, sample = recommend(trials, ks), trials.sample
    judged = count if _is_whole(sample, count, weights) else len(sample.weights)
    method: KMeansMethod | TreeMethod
    if isinstance(tried := found.trial.method, TreeMethod):
        # A group's share of the sample is a little off, so all the rows get a lower bar.
        scale = 1 if count == judged or tried.min_size == 1 else 0.75 * count / judged
        method = replace(tried, distance=distance, min_size=math.ceil(tried.min_size * scale))
    else:
        method = KMeansMethod(distance, seed=seed)
    finer = None
    if ks is None and found.trial.k <= 3 and found.verdict != "arbitrary" and not trials.seen:
        segments = Segments(trials, [each for each in trials.tried if not each.seeking])
        finer = segments.best(fewest=found.trial.k + 1)
    return Decided(method, found, judged, finer.k if finer and trials.stable(finer) else None)


def weigh_methods(
    data: Data,
    ks: Sequence[int] | None,
    distance: Distance,
    weights: ArrayLike | None,
    seed: int,
    workers: Workers,
) -> tuple[Trials, int]:
    """Both methods' trials on a sample, and the number of all the rows."""
    sample, count = sample_of(data, distance, weights, stream(seed), workers, ks[-1] if ks else 1)
    trials, quiet, width = Trials.of(sample, workers), workers.quiet(), sample.rows.shape[1]
    if distance.has_centers and distance.p == 2:
        # The many fits that are only compared need no more than the leading axes.
        sample = trials.graph.cloud.sharp
        trials = replace(trials, sample=sample)
    shares = None if (sample.shares == 1).all() else sample.shares
    compact = (
        KMeansMethod(sample.distance, seed=seed)
        if distance.has_centers
        else TreeMethod(distance, "average")
    )

    def sweep(some: Sequence[int]) -> list[Trial]:
        fits = compact.sweep(sample.held, some, shares, quiet)
        return [trials.add(compact, fit.k, fit.labels) for fit in fits]

    if ks is None:
        trials.search(sweep)
    else:
        sweep(ks)
    affordable = width <= _NARROW or count**2 * width <= _MOST_TREE_WORK
    # A least size counts weight, and a sample's weights no longer tell the rows' own.
    if affordable and (weights is None or _is_whole(sample, count, weights)):
        robust = TreeMethod(sample.distance, "robust", neighbors=NEIGHBORS)
        tree = robust.tree(sample.held, quiet, None if weights is None else sample.weights)
        only = ks[0] if ks and len(ks) == 1 else None
        try_splits(trials, tree, EVERY, least_sizes(tree.nodes.support[-1], only), ks)
    return trials, count


def _is_whole(sample: Sample, count: int, weights: ArrayLike | None) -> bool:
    """Whether the sample lacks no row but those of weight 0."""
    return len(sample.weights) == (count if weights is None else int(np.count_nonzero(weights)))
