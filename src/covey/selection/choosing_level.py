"""Choosing where to cut a hierarchy."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from covey.clustering import rising
from covey.errors import TooFewRows, as_seed, whole_number
from covey.hierarchy import Cut, Hierarchy
from covey.linkages import LINKAGES, Update
from covey.points import Progress, Workers
from covey.points.arrays import Integers
from covey.scores.dispersion import variance_ratio
from covey.scores.sample import Sample, stream
from covey.selection.choice import Candidate, Choice
from covey.selection.recommendation import recommend
from covey.selection.sampling import draw
from covey.selection.scoring import Scorer
from covey.selection.splits import least_sizes, try_splits
from covey.selection.trials import FEW, Trial, Trials

_STRATA = 60


def choose_level(
    tree: Hierarchy,
    ks: Iterable[int] | None = None,
    min_size: int = 1,
    *,
    seed: int | None = 0,
    threads: int | None = None,
    progress: Progress | bool | None = None,
) -> Choice[Cut]:
    """Give the level with the lowest squared error, and a recommended one.

    Without `ks` the lowest error is over all levels, and the recommendation can be k=1 (no
    clusters). With `ks`, both stay within them. `min_size` is that of `tree.cut`; without it, a
    recommended cut of single or robust linkage takes in the stray rows if they are many.
    """
    seed, workers = as_seed(seed), Workers.of(threads, progress)
    levels = np.asarray(tree.levels.ks)[::-1].tolist()
    most = tree.most_groups(whole_number("min_size", min_size))
    given = None if ks is None else rising(ks, tree.n)
    if given and given[0] > tree.n:
        raise TooFewRows(given[0], levels[-1])
    tree.cut(k=given[0] if given else 1, min_size=min_size)  # refuses a size that nothing has
    given = given and [k for k in given if k <= most]

    picks, sample = _sample(tree, seed)
    trials = Trials.of(sample, workers)
    _try_cuts(trials, tree, picks, given, min_size)
    found = recommend(trials, given)
    shown = _cut_for(tree, found.trial, given, min_size)

    listed = given or sorted({*levels[: FEW + 2], *(each.k for each in trials.tried)} & {*levels})
    cuts = {k: tree.cut(k=k, min_size=min_size) for k in listed if min_size > 1 and k <= most}
    table = [_of_cut(cut) for cut in cuts.values()] or _of_levels(tree, listed)
    lowest = min(table, key=lambda each: (each.squared_error, each.k)).k
    if not given and not cuts and (lowest := levels[-1]) not in listed:
        table += _of_levels(tree, [lowest])
    cuts[shown.k] = shown
    by_k = {each.k: each for each in (*table, _of_cut(shown))}
    table = [by_k[k] for k in sorted(by_k)]

    scorer = Scorer.of(sample, len(table), seed, workers)
    compact = (each for each in trials.tried if not each.seeking)
    groups = {each.k: found.groups_in(each) for each in compact}
    groups[shown.k] = found.groups
    for at, candidate in enumerate(table):
        workers.report("Scoring", at, len(table))
        if (k := candidate.k) in listed or k == shown.k:
            labels = cuts[k].labels[picks] if k in cuts else _labels(tree, k, picks)
            table[at] = scorer.scored(replace(candidate, groups=groups.get(k)), labels)
    if not tree.distance.has_centers:
        total = tree.cut(k=1).squared_error
        table = [_with_variance_ratio(each, total, tree.n) for each in table]

    notices = list(scorer.notices)
    if len(picks) < np.count_nonzero(tree.nodes.support[: tree.n]):
        notices.append(
            f"The recommendation and its scores rest on {len(picks):,} of the {tree.n:,} rows, "
            "drawn from every cluster; the tree and its errors are of all the rows."
        )
    clusterings = tree.cut(k=lowest, min_size=min_size), shown, lambda: tree.cut(k=1)
    return Choice.of(found, given, table, clusterings, notices)


def _sample(tree: Hierarchy, seed: int) -> tuple[Integers, Sample]:
    """Some of the rows that count, drawn from every branch."""
    rows, counted = tree.fitted, np.arange(tree.n)
    if (weights := tree.weights) is not None:
        counted = np.flatnonzero(weights)
        rows, weights = rows.take(counted), weights[counted]
    branches = np.unique(_labels(tree, min(_STRATA, tree.n), counted), return_inverse=True)[1]
    picks, sample = draw(Sample.of(rows.values, weights, tree.distance), branches, stream(seed))
    return counted[picks], sample


def _try_cuts(
    trials: Trials, tree: Hierarchy, picks: Integers, ks: Sequence[int] | None, min_size: int
) -> None:
    """The sample is the tree's rows `picks`."""
    method, levels = tree.method.but(min_size=min_size), np.asarray(tree.levels.ks)[::-1]
    most = tree.most_groups(min_size)

    def sweep(some: Sequence[int], seeking: bool = False) -> list[Trial]:
        if min_size > 1:
            cuts = (tree.cut(k=k, min_size=min_size) for k in some if k <= most)
            return [trials.add(method, cut.k, cut.labels[picks], seeking=seeking) for cut in cuts]
        # Unless it was asked for, a k inside a tie is left to the order of the rows.
        some = some if ks else np.intersect1d(some, levels).tolist()
        return [trials.add(method, k, _labels(tree, k, picks), seeking=seeking) for k in some]

    if spanning := LINKAGES[tree.linkage].update is Update.LEAST:
        sizes = [min_size] if min_size > 1 else least_sizes(tree.nodes.support[-1])
        try_splits(trials, tree, picks, sizes, ks)
    elif ks:
        sweep(ks)
    else:
        trials.search(sweep)
    if all(each.k == 1 for each in trials.tried):
        # A cluster for every row divides nothing, unless there are no more than a few.
        first = [k for k in levels[:2].tolist() if k < tree.n or k <= FEW]
        sweep(ks[:2] if ks else [1, 2] if min_size > 1 else first, spanning)


def _cut_for(tree: Hierarchy, trial: Trial, ks: Sequence[int] | None, min_size: int) -> Cut:
    """A level of the tree can be had by a threshold, so it serves if it sheds only a few rows."""
    least: int = getattr(trial.method, "min_size")  # noqa: B009
    if least > min_size and trial.separate:
        level = tree.n - int(tree.nodes.splits(least)[1 - trial.k])
        if level <= 2 * trial.k and level in (tree.levels.ks if ks is None else ks):
            return tree.cut(k=level)
    return tree.cut(k=trial.k, min_size=least)


def _labels(tree: Hierarchy, k: int, rows: Integers) -> Integers:
    """Of some rows among k clusters: less work than a whole cut."""
    nodes = tree.nodes
    firsts = nodes.starts[nodes.roots(tree.n - k)]
    return np.asarray(firsts.searchsorted(nodes.starts[: tree.n][rows], side="right") - 1)


def _of_cut(cut: Cut) -> Candidate:
    return Candidate(cut.k, cut.squared_error, cut.threshold)


def _of_levels(tree: Hierarchy, ks: Sequence[int]) -> list[Candidate]:
    known, errors = tree.error_curve()
    table = []
    for k in ks:
        found = errors[known == k]
        error = float(found[0]) if len(found) else tree.cut(k=k).squared_error
        table.append(Candidate(k, error, float(tree.ceilings[-k]) if k < tree.n else 0.0))
    return table


def _with_variance_ratio(candidate: Candidate, total: float, count: int) -> Candidate:
    """Without centres, the errors give Calinski-Harabasz all the same."""
    if candidate.silhouette is None:
        return candidate
    within = candidate.squared_error
    score = variance_ratio(total - within, within, candidate.k, count)
    return replace(candidate, calinski_harabasz=score)
