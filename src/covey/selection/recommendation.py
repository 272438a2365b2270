"""From the trials to one clustering, a verdict on it, and the reason."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from covey.selection.segments import Segments
from covey.selection.trials import FEW, Trial, Trials

Verdict: TypeAlias = Literal["separate", "stable", "arbitrary"]

# A chance gap in a tree splits off the edge of the rows, and moves when they are resampled.
_VALLEY_SHARE, _VALLEY_AGREEMENT = 0.1, 0.5
_NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight")


@dataclass(frozen=True)
class Recommendation:
    trial: Trial
    verdict: Verdict
    groups: int
    """How many separate groups the rows show: 1 if there are no gaps."""

    def groups_in(self, trial: Trial) -> int:
        """One trial of many can seem to prove groups by chance, in rows that have none."""
        return trial.groups if self.groups > 1 else 1

    @property
    def reason(self) -> str:
        k, parts = self.trial.k, min(self.groups, self.trial.parts)
        nested = 1 < parts < k
        if k == 1:
            return "There is one group."
        if self.verdict == "separate":
            return f"{k:,} groups. The rows thin out between them."
        gaps = f"They lie in {parts:,} separate groups" if nested else "They touch"
        if self.verdict == "stable":
            same = _NUMBERS[k - 2] if k <= FEW else "ones"
            rest = "and the same segments" if nested else f"but the same {same}"
            return f"{k:,} segments. {gaps}, {rest} return when the rows are resampled."
        return (
            f"{k:,} segments. {gaps}, {'but' if nested else 'and'} their borders move when the "
            "rows are resampled."
        )


def recommend(trials: Trials, ks: Sequence[int] | None = None) -> Recommendation:
    """The groups that the borders show; and otherwise, or within those, a few segments."""
    allowed = [trial for trial in trials.tried if ks is None or trial.k in ks]
    if not (divisions := [trial for trial in allowed if trial.k > 1]):
        return Recommendation(allowed[0], "arbitrary", 1)
    segments = Segments(trials, [trial for trial in divisions if not trial.seeking])
    best = _best_bordered(trials, divisions)
    if best is None:
        return _segmented(trials, segments.best(fewest=1) or divisions[0], 1)
    if best.separate or (best.seeking and best.merit() > 0) or (best.proven and best.k > FEW):
        found = _best_at(best, divisions)
        if finer := segments.beyond(found) if trials.seen else segments.within(found):
            found = finer
        elif best.separate:
            return Recommendation(found, "separate", found.k)
    else:
        found = _best_at(segments.best(fewest=best.groups) or divisions[0], divisions)
        found = _along_valleys(trials, found, divisions) if trials.seen else found
    return _segmented(trials, found, best.groups)


def _best_bordered(trials: Trials, divisions: Sequence[Trial]) -> Trial | None:
    """The trial with the most merit; None if that comes only from the shape of its cells."""
    # In many columns a tree nearly always finds some knots of rows to split off.
    credible = [each for each in divisions if trials.seen or each.separate or not each.seeking]
    best = max(credible, key=Trial.merit, default=divisions[0])
    if best.separate and best.balanced:
        # Where the other gaps are empty, a doubtful one is more likely a thin place in a group.
        strict = max(credible, key=lambda each: each.merit(trials.calibration.doubt))
        best = strict if strict.isolated else best
    if trials.seen or not best.proven or best.k < FEW:
        return best
    if not (best.seeking or best.plain or trials.stable(best)):
        return None
    # Where there are many groups for certain, faint borders are likely to be real too.
    return max(
        (each for each in credible if each.proven),
        default=best,
        key=lambda each: each.lenient_merit,
    )


def _along_valleys(trials: Trials, segments: Trial, divisions: Sequence[Trial]) -> Trial:
    """A tree's cut in place of the segments, if it follows thin places that they cut across."""
    least = max(trials.calibration.valley, segments.lenient_merit)
    cuts = (each for each in divisions if each.seeking and each.merit_at_its_k > least)
    even = (each for each in cuts if each.borders.shares.min() >= _VALLEY_SHARE)
    simplest = sorted(even, key=lambda each: (each.k, -each.merit_at_its_k))
    steady = (each for each in simplest if trials.agreement(each) >= _VALLEY_AGREEMENT)
    return next(steady, segments)


def _segmented(trials: Trials, trial: Trial, groups: int) -> Recommendation:
    return Recommendation(trial, "stable" if trials.stable(trial) else "arbitrary", groups)


def _best_at(trial: Trial, divisions: Sequence[Trial]) -> Trial:
    """Of the trials with its k, the one with the best borders, if those are at least faint.

    A faint border is too little reason to split off a sliver, and no border is reason enough to
    leave most of many clusters' rows in one.
    """
    faint = (each for each in divisions if each.k == trial.k and each.faint)
    most = trial.borders.shares.max() + 0.5
    rivals = (
        each
        for each in faint
        if (each.balanced or each.proven) and each.borders.shares.max() < most
    )
    return max([trial, *rivals], key=lambda each: each.merit_at_its_k)
