"""For each cluster, a few plain conditions that pick out its rows.

A beam search joins up to three conditions, and scores a rule by F1: the harmonic mean of how many
of the rows that it picks are in the cluster, and how many of the cluster's rows it picks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from covey.points.arrays import Floats, Integers
from covey.profiles.columns import Column
from covey.profiles.conditions import Condition, Histogram, priced_conditions
from covey.scores.sample import per_cluster, stream
from covey.wording import shortened

_SEARCHED_ROWS = 4096
_SEARCHED_COLUMNS = 32
_MOST_CONDITIONS = 3
_BEAM = 6
_PRICE_OF_A_CONDITION = 0.02  # what a rule must gain in F1 to be worth one more


@dataclass(frozen=True)
class PlainRule:
    cluster: int
    conditions: tuple[Condition, ...]
    precision: float
    """How often it is right: the share of the rows that it picks that are in the cluster."""
    recall: float
    """The share of the cluster's rows that it picks."""

    def __str__(self) -> str:
        """Such as "income is at least 60,000 and age is at least 30 but under 45"."""
        clauses: dict[Column, str] = {}
        for condition in sorted(self.conditions, key=lambda each: each.test == "under"):
            column, predicate = condition.column, condition.predicate
            if column not in clauses:
                clauses[column] = f"{shortened(column.name, 48)} is {predicate}"
            elif condition.test == "is not":
                clauses[column] += f" or {predicate.removeprefix('not ')}"
            else:
                clauses[column] += f" but {predicate}"
        return " and ".join(clauses.values())


def find_rules(
    columns: Sequence[Column], labels: Integers, clusters: Sequence[int]
) -> Iterator[PlainRule]:
    """From the first of `columns`. The search is on a sample; the figures are of all rows."""
    present = np.unique(labels, return_inverse=True)[1]
    sample, stands_for = per_cluster(present, _SEARCHED_ROWS, stream(0))
    priced = [
        each for column in columns[:_SEARCHED_COLUMNS] for each in priced_conditions(column, sample)
    ]
    if not priced:
        return
    conditions, prices = zip(*priced, strict=True)
    search = _Search(
        conditions, np.array(prices), Histogram(conditions, sample), sample, stands_for
    )
    owns = {cluster: labels[sample] == cluster for cluster in clusters}
    found = {cluster: search.best(own) for cluster, own in owns.items() if own.any()}
    if [len(each) for each in found.values()] == [1, 1]:
        # Two clusters on one column share one threshold, or their rules would overlap.
        ((first,), (second,)), other = found.values(), list(found)[1]
        if first.column is second.column and {first.test, second.test} == {"at least", "under"}:
            found[other] = (replace(second, value=first.value),)
    for cluster, chosen in found.items():
        own = labels == cluster
        picked = np.logical_and.reduce([condition.holds() for condition in chosen])
        if right := np.count_nonzero(picked & own):
            precision, recall = (right / np.count_nonzero(rows) for rows in (picked, own))
            yield PlainRule(int(cluster), chosen, float(precision), float(recall))


@dataclass(frozen=True, eq=False)
class _Search:
    conditions: tuple[Condition, ...]
    prices: Floats
    histogram: Histogram
    rows: Integers
    weights: Floats

    def best(self, own: NDArray[np.bool_]) -> tuple[Condition, ...]:
        """The conditions that, joined by "and", best pick the `own` among the rows."""
        beam: list[tuple[int, ...]] = [()]
        best, best_score, size = beam[0], -np.inf, self.weights[own].sum()
        for length in range(_MOST_CONDITIONS):
            picks = [self._picked(rule) for rule in beam]
            every = np.array([self.histogram.masses(picked, self.weights) for picked in picks])
            right = np.array(
                [self.histogram.masses(picked & own, self.weights) for picked in picks]
            )
            paid = np.array([self.prices[list(rule)].sum() for rule in beam])[:, None] + self.prices
            scores = (2 * right / (every + size) - paid - _PRICE_OF_A_CONDITION * length).round(9)
            # Later conditions only take rows away, so a rule to build on must keep the own ones.
            promise = (5 * right / (every + 4 * size) - paid).round(9)
            hopeful = np.append(scores.argmax(), _highest(promise.ravel(), _BEAM))
            steps = zip(*np.unravel_index(hopeful, scores.shape), strict=True)
            beam = [(*beam[rule], int(added)) for rule, added in steps]
            if scores.max() > best_score:
                best, best_score = beam[0], scores.max()
        return tuple(self.conditions[at] for at in best)

    def _picked(self, rule: tuple[int, ...]) -> NDArray[np.bool_]:
        picked = np.ones(len(self.rows), bool)
        for at in rule:
            picked &= self.conditions[at].holds(self.rows)
        return picked


def _highest(values: Floats, most: int) -> Integers:
    """Their places, without sorting all the values. Of equal ones, the first come first."""
    most = min(most, len(values))
    places = np.flatnonzero(values >= np.partition(values, -most)[-most])
    return places[np.argsort(-values[places], kind="stable")[:most]]
