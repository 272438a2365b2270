"""Choosing k for k-means."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from covey.clustering import rising
from covey.partition import KMeansMethod, NearestCenter, Partition
from covey.points import Workers
from covey.points.arrays import Data
from covey.scores.dispersion import Dispersion
from covey.scores.sample import stream
from covey.selection.choice import SPEC_KS, Candidate, Choice
from covey.selection.recommendation import recommend
from covey.selection.sampling import SAMPLED_ABOVE, sample_of
from covey.selection.scoring import Scorer
from covey.selection.trials import Trial, Trials


def choose_partition(
    method: KMeansMethod,
    X: Data,
    ks: Iterable[int] | None,
    weights: ArrayLike | None,
    workers: Workers,
) -> Choice[Partition]:
    """The work of `covey.choose_k`, on rows that are ready."""
    seed, threads = method.seed, workers.threads
    sample, count = sample_of(X, method.distance, weights, stream(seed), workers)
    given = None if ks is None else rising(ks, count)
    sampled = count > SAMPLED_ABOVE
    trials = Trials.of(sample, workers)
    fits: dict[int, Partition] = {}
    latest: dict[int, Trial] = {}

    def sweep(some: Sequence[int], *, whole: bool) -> list[Trial]:
        data, shares = (X, weights) if whole else (sample.held, sample.weights)
        found = method.sweep(data, some, shares, workers)
        for fit in found:
            labels = NearestCenter(fit.rule.rows, method.distance.norm).labels(sample.rows, threads)
            fits[fit.k], latest[fit.k] = fit, trials.add(method, fit.k, labels)
        return [latest[fit.k] for fit in found]

    if given:
        sweep(given, whole=True)
    else:
        trials.search(lambda some: sweep(some, whole=not sampled))
    found = recommend(trials, given)
    compared = [k for k in fits if given or k in SPEC_KS] or [1]
    exact = sorted(fits) if given or not sampled else sorted({1, *compared, found.trial.k})
    if sampled and not given:
        sweep(exact, whole=True)

    scorer = Scorer.of(sample, len(fits), seed, workers)
    table: list[Candidate] = []
    for k in sorted(fits):
        workers.report("Scoring", len(table), len(fits))
        candidate = Candidate(k, fits[k].squared_error, groups=found.groups_in(latest[k]))
        table.append(scorer.scored(candidate, latest[k].labels))
        if sampled and k in exact and weights is None:
            table[-1] = _with_exact_variance_ratio(table[-1], fits[k], count)
    notices = [_sample_notice(len(sample.weights), count, bool(given))] if sampled else []
    if given and (top := max(fits)) < given[-1]:
        notices.append(f"The sweep stops at k={top:,}, because there are no more distinct rows.")
    lowest = min((fits[k] for k in compared), key=_error_then_k)
    clusterings = lowest, fits[found.trial.k], lambda: fits[1]
    return Choice.of(found, given, table, clusterings, [*notices, *scorer.notices])


def _with_exact_variance_ratio(candidate: Candidate, fit: Partition, count: int) -> Candidate:
    """With the Calinski-Harabasz score of all the rows, where the fit holds it."""
    plain = fit.center == "mean" and not fit.distance.spherical and fit.k > 1
    if not (plain and 1e-200 < fit.squared_error < 1e200):
        return candidate
    dispersion = Dispersion(fit.centers, fit.sizes * 1.0, fit.squared_error, count, fit.distance)
    return replace(candidate, calinski_harabasz=dispersion.calinski_harabasz())


def _error_then_k(fit: Partition) -> tuple[float, int]:
    # Errors that overflow or underflow are not equal: with distinct rows to spare, more k is less.
    return fit.squared_error, fit.k if 0 < fit.squared_error < np.inf else -fit.k


def _sample_notice(size: int, count: int, given: bool) -> str:
    exact = "every k was" if given else "k = 2 to 7 and the recommended k were"
    rest = "" if given else "; the other errors are estimates"
    return (
        f"The recommendation and its scores rest on a weighted sample of {size:,} of the "
        f"{count:,} rows, drawn to keep small far clusters. Then {exact} fitted on all rows{rest}."
    )
