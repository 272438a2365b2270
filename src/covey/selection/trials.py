"""The candidate clusterings of one sample, each with what its borders are worth."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from covey.clustering import Method
from covey.points import Workers
from covey.points.arrays import Integers
from covey.rows import Rows
from covey.scores.sample import Sample
from covey.scores.stability import narrowed, on_halves
from covey.selection.borders import Borders, Graph, Join, Texture
from covey.selection.calibration import CALIBRATED, Calibration
from covey.selection.cloud import Cloud
from covey.selection.modularity import Neighborhoods

FEW = 8
"""The most segments that are offered where the rows do not ask for more."""
LEAST_SHARE = 0.02
"""No smaller segment is worth acting on, unless a gap sets it apart."""
FURTHEST = 240
_RUNGS = (14, 20, 28, 40, 56, 80, 112, 160, FURTHEST)
_ALWAYS_UP_TO, _USUALLY_UP_TO = 14, 56
_ROWS_PER_CLUSTER = 5
_MOSTLY = 0.9
_EMPTY = 3  # a margin at which a border cuts a twentieth of the ties that the bar allows


@dataclass(frozen=True, eq=False)
class Trial:
    method: Method
    k: int
    labels: Integers
    """Of the sample's rows."""
    seeking: bool
    """Whether its method seeks out gaps, as a spanning tree does."""
    borders: Borders
    texture: Texture
    calibration: Calibration

    @cached_property
    def joins(self) -> list[Join]:
        return self.borders.joins(self.calibration.bar(self.texture, self.seeking))

    def merit(self, raised: float = 0) -> float:
        """The information in the cuts that pass the bar, less a multiple of that in the others."""
        return self._credit(self.joins, raised, self.calibration.caution)

    @cached_property
    def merit_at_its_k(self) -> float:
        """The same under one bar for every method, which is fair once k is settled."""
        return self._credit(self.borders.joins(self.calibration.bar(self.texture, False)), 0, 1)

    @cached_property
    def lenient_merit(self) -> float:
        """The merit, with the benefit of the doubt."""
        return self.merit(-self.calibration.doubt)

    @property
    def faint(self) -> bool:
        return self.lenient_merit > 0

    @property
    def proven(self) -> bool:
        """Whether its borders pass the bar on the whole, beyond doubt."""
        return self.merit() > 0 and self._credit(self.joins, self.calibration.doubt, 1) > 0

    @cached_property
    def separate(self) -> bool:
        """Whether the rows do thin out at nearly every border. In many dimensions the bar asks for
        less than that, so here it is set as for a plane."""
        joins = self._joins_in_plane
        apart = sum(join.information for join in joins if join.margin > 0)
        mostly = apart >= _MOSTLY * sum(join.information for join in joins)
        return mostly and self._credit(joins, self.calibration.doubt, 1) > 0

    @property
    def plain(self) -> bool:
        """Whether its borders pass that bar by more than cells of evenly spread rows can. Such a
        cell has many faces, each narrower than its middle."""
        return self._credit(self._joins_in_plane, self.calibration.faceted, 1) > 0

    @property
    def isolated(self) -> bool:
        """Whether there is next to nothing at every border."""
        return self.separate and all(join.margin > _EMPTY for join in self.joins)

    @property
    def parts(self) -> int:
        """How many parts remain when clusters with no clear gap between them are joined."""
        return 1 + sum(join.margin > self.calibration.doubt for join in self.joins)

    @property
    def groups(self) -> int:
        """How many separate groups it proves."""
        return self.k if self.separate else self.parts if self.proven else 1

    @property
    def balanced(self) -> bool:
        return bool(self.borders.shares.min() >= LEAST_SHARE)

    @cached_property
    def _joins_in_plane(self) -> list[Join]:
        plane = self.texture._replace(dimension=min(self.texture.dimension, 2))
        return self.borders.joins(self.calibration.bar(plane, self.seeking))

    def _credit(self, joins: Sequence[Join], raised: float, caution: float) -> float:
        rule = self.calibration
        total = -rule.tree_cost if self.seeking else 0.0
        least = rule.cut_cost * sum(join.information for join in joins) / max(len(joins), 1)
        for margin, information in joins:
            credit = math.tanh((margin - raised) / rule.softness)
            total += credit * (information if credit > 0 else caution * max(information, least))
        return total


@dataclass(frozen=True, eq=False)
class Trials:
    sample: Sample
    graph: Graph
    workers: Workers
    calibration: Calibration = CALIBRATED
    tried: list[Trial] = field(default_factory=list)
    _agreements: dict[Borders, float] = field(default_factory=dict)

    @classmethod
    def of(cls, sample: Sample, workers: Workers) -> "Trials":
        quiet = workers.quiet()
        return cls(sample, Graph.of(Cloud.of(sample, quiet), quiet), workers)

    def under(self, calibration: Calibration) -> "Trials":
        """The same trials, judged by other constants."""
        tried = [replace(trial, calibration=calibration) for trial in self.tried]
        return replace(self, calibration=calibration, tried=tried)

    @property
    def seen(self) -> bool:
        """In up to three columns, the groups that anyone would see are those that the test finds.
        In more it has less power: groups hold kinds that overlap, and faint gaps mean little."""
        return bool(self.graph.cloud.points.shape[1] <= 3)

    def agreement(self, trial: Trial) -> float:
        """The mean adjusted Rand index with refits on half the rows; 0 where they would agree
        whatever the rows were, as when clusters are single rows or one holds nearly all."""
        most = min(self.sample.count / _ROWS_PER_CLUSTER, self.graph.cloud.distinct)
        if trial.k > most or trial.borders.shares.max() > 1 - LEAST_SHARE:
            return 0.0
        if trial.borders not in self._agreements:
            rows, shares = self._refitted, self.sample.shares
            halves = on_halves(rows, trial.labels, trial.method, shares, self.workers)
            self._agreements[trial.borders] = halves.agreement
        return self._agreements[trial.borders]

    @cached_property
    def neighborhoods(self) -> Neighborhoods:
        return Neighborhoods.of(self.graph.cloud.sharp, self.workers.quiet())

    @cached_property
    def _refitted(self) -> Rows:
        return narrowed(self.sample.held)

    def stable(self, trial: Trial) -> bool:
        return self.agreement(trial) >= self.calibration.stable

    def add(self, method: Method, k: int, labels: Integers, *, seeking: bool = False) -> Trial:
        borders = self.graph.borders(labels)
        texture = self.graph.texture
        self.tried.append(Trial(method, k, labels, seeking, borders, texture, self.calibration))
        self.workers.report("Weighing candidates", len(self.tried))
        return self.tried[-1]

    def search(self, sweep: Callable[[Sequence[int]], Iterable[Trial]]) -> None:
        """Try every small k and a ladder of larger ones, then close in on the best.

        `sweep` adds and returns the trials of those values of k that the rows allow.
        """
        most = max(int(self.sample.count) // _ROWS_PER_CLUSTER, FEW + 1)
        most = min(most, self.graph.cloud.distinct)
        rungs = sorted({min(k, most) for k in (*range(1, FEW + 3), *_RUNGS)})
        merits: dict[int, float] = {}

        def attempt(ks: Sequence[int]) -> None:
            merits.update(
                dict.fromkeys(ks, -math.inf) | {one.k: one.lenient_merit for one in sweep(ks)}
            )

        attempt([k for k in rungs if k <= _ALWAYS_UP_TO])
        # In many columns, even a coarse clustering of dozens of groups cuts between them.
        hopeful = self.seen or any(merit > 0 for k, merit in merits.items() if k >= FEW + 2)
        if hopeful and (usual := [k for k in rungs if _ALWAYS_UP_TO < k <= _USUALLY_UP_TO]):
            attempt(usual)
            for at in range(len(merits), len(rungs)):
                if merits[rungs[at - 1]] < merits[rungs[at - 2]]:
                    break
                attempt([rungs[at]])
        while True:
            ks = sorted(merits)
            at = int(np.argmax([merits[k] for k in ks]))
            if not (self.seen or any(each.k == ks[at] and each.proven for each in self.tried)):
                return  # among faint borders in many columns, a k nearby would serve no better
            beside = ks[max(at - 1, 0) : at + 2]
            halfway = {(ks[at] + k) // 2 for k in beside} - set(ks)
            # One needless cut can happen to score below two, so look past the next k down.
            if not (untried := halfway or {max(ks[at] - 2, 1)} - set(ks)):
                return
            attempt(sorted(untried))
