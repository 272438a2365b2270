"""A few balanced, repeatable segments, for rows whose gaps do not settle the matter."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covey.scores.agreement import cross_table
from covey.selection.trials import FEW, LEAST_SHARE, Trial, Trials

_LEAST_ROWS = 12  # in a segment, on average: smaller ones often return by chance
_MOST_SHARE = 0.9  # one segment with more than that leaves the rows all but undivided
_MOST_TESTED = 2  # of those with many clusters, whose refits cost most
_DAMPING = 0.03  # gains below this share of the error are mostly chance, and so are their ratios


@dataclass(frozen=True, eq=False)
class Segments:
    trials: Trials
    options: Sequence[Trial]
    """Of a method that minimises an error."""

    def best(self, fewest: int) -> Trial | None:
        """The one that does best on its modularity, its borders and its stability together."""
        few = [trial for trial in self._few if trial.k >= fewest]
        most = max(self.trials.sample.count / _LEAST_ROWS, 3)
        few = [trial for trial in few if trial.k <= most] or few[:1]
        divided = [each for each in few if each.borders.shares.max() <= _MOST_SHARE] or few
        pool = [trial for trial in divided if trial.balanced] or divided
        firmness, best, highest = self.trials.calibration.firmness, None, -math.inf
        faint = [each for each in self.options if each.k > self._most and each.faint]
        promises = {trial: self._promise(trial) for trial in (*pool, *faint)}
        many = sorted(faint, key=promises.__getitem__)[-_MOST_TESTED:]
        for trial in sorted([*pool, *many], key=promises.__getitem__, reverse=True):
            if promises[trial] + firmness <= highest:
                break  # resampling is the costly part, and can no longer change the choice
            score = promises[trial] + firmness * self.trials.agreement(trial)
            if score > highest and (trial in pool or self.trials.stable(trial)):
                best, highest = trial, score
        return best

    def within(self, groups: Trial) -> Trial | None:
        """Stable segments inside the groups, if they make a sharper elbow than the groups do."""
        finer = (trial for trial in self._few if trial.k > groups.k)
        for trial in sorted(finer, key=self._elbow, reverse=True):
            if self._elbow(trial) <= self._elbow(groups):
                break
            counts = cross_table(trial.labels, groups.labels).counts
            nested = counts.max(axis=1).sum() >= (1 - 2 * LEAST_SHARE) * counts.sum()
            if nested and trial.balanced and self.trials.stable(trial):
                return trial
        return None

    def beyond(self, groups: Trial) -> Trial | None:
        """Many stable segments, if their faint borders tell more than the groups' clear ones.

        Among many groups that overlap, the only gap to pass the test may be one wide neck.
        """
        finer = (trial for trial in self.options if trial.k > max(groups.k, FEW))
        best = max(finer, key=lambda trial: trial.lenient_merit, default=None)
        least = self.trials.calibration.outweighing * groups.lenient_merit
        if best is None or groups.isolated or best.lenient_merit <= least:
            return None
        return best if self.trials.stable(best) else None

    @cached_property
    def _most(self) -> int:
        """A range that starts high has its few at the start."""
        return max(min((trial.k for trial in self.options), default=2), 2) + FEW - 2

    @cached_property
    def _few(self) -> list[Trial]:
        return [trial for trial in self.options if trial.k <= self._most]

    @cached_property
    def _errors(self) -> dict[int, float]:
        tried, whole = self.trials.tried, np.zeros(len(self.trials.sample.weights), np.intp)
        known = (each for each in tried if not each.seeking and 1 < each.k <= self._most + 2)
        labels = {1: whole} | {trial.k: trial.labels for trial in known}
        return {k: self.trials.graph.cloud.error(each) for k, each in labels.items()}

    def _elbow(self, trial: Trial) -> float:
        """The share of the error that its last cluster removes, over the larger of the next two
        clusters' shares (after Krzanowski and Lai 1988)."""
        errors, k = self._errors, trial.k
        if trial.seeking:
            errors = errors | {k: self.trials.graph.cloud.error(trial.labels)}
        gain, *later = (
            1 - errors[at] / errors[at - 1] if errors.get(at - 1) and at in errors else None
            for at in (k, k + 1, k + 2)
        )
        if gain is None or (gain < 1 and later[0] is None):
            return 1.0
        return max(gain, _DAMPING / 10) / (max([0, *filter(None, later)]) + _DAMPING)

    def _promise(self, trial: Trial) -> float:
        """Its score, but for its stability."""
        rule, many = self.trials.calibration, trial.k > self._most
        borders = rule.gaps * max(trial.lenient_merit if many else trial.merit(), 0)
        cost = rule.segment_cost * trial.k / self.trials.sample.count
        return self.trials.neighborhoods.modularity(trial.labels) + borders - cost
