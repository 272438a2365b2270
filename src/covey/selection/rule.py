"""The recommendation: from each candidate's scores and evidence to one k, and why."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from covey.selection.choice import Candidate
from covey.selection.valleys import Evidence

SPEC_KS = range(2, 8)

# Groups at the edge of significance come and go between neighbouring values of k.
_ENOUGH_GROUPS = 0.7
_MANY_TRIED = 15


class Verdict(NamedTuple):
    recommended: int
    shown: int
    arbitrary: bool
    reason: str


def recommend(table: Sequence[Candidate], evidence: Mapping[int, Evidence], given: bool) -> Verdict:
    """Of the candidates that find about the most separate groups, the best with the fewest flaws.

    `given` says that the caller chose the range.
    """
    tried = [candidate for candidate in table if candidate.k in evidence]
    most = max((found.groups for found in evidence.values()), default=1)
    if most == 1 or _is_a_fluke(evidence):
        return no_clusters(table, tried, given, "the rows do not thin out significantly between")
    certain = max(map(min, pairwise(evidence[each.k].firm for each in tried)), default=1)
    enough = min(max(int(_ENOUGH_GROUPS * most) + 1, certain), most)
    finalists = [each for each in tried if evidence[each.k].groups >= enough]
    fewest = min(evidence[each.k].flaws for each in finalists)
    finalists = [each for each in finalists if evidence[each.k].flaws == fewest]
    best = max(finalists, key=_score)
    # The score favours few clusters when there are many columns, so proven groups overrule it.
    if proven := [each for each in finalists if evidence[each.k].groups == each.k > best.k]:
        best = proven[-1]
    reason = explain(best.k, evidence[best.k], f"any k {_span(tried)}" if given else "")
    if best is max(tried, key=_score) and len(tried) > 1:
        reason += f"; it also has the highest Calinski-Harabasz score for k {_span(tried)}"
    if best is tried[-1] and len(tried) > 1:
        reason += "; it is the most that was tried, so there may be more"
    return Verdict(best.k, best.k, False, reason + ".")


def _is_a_fluke(evidence: Mapping[int, Evidence]) -> bool:
    """Among many values of k, noise will show faint groups at one, and not as its clusters."""
    (k, found), *others = ((k, found) for k, found in evidence.items() if found.groups > 1)
    return len(evidence) >= _MANY_TRIED and not others and found.firm == 1 and found.groups < k


def explain(k: int, found: Evidence, among: str = "") -> str:
    if found.groups == k:
        whom = "them" if k == 2 else "every two of them"
        return f"{k} clusters are recommended because the rows thin out clearly between {whom}"
    reason = f"{k} clusters are recommended because "
    if not found.flaws:
        return (
            f"{reason}the rows thin out between every two of them, "
            f"clearly enough to prove {found.groups} separate groups"
        )
    extras = []
    if found.strays:
        extras.append(f"{found.strays} of them {_hold(found.strays)} only a few outlying rows")
    if found.flaws > found.strays:
        extras.append("some group is cut in pieces, as a wide or long one often is")
    return (
        f"{reason}that best shows the {found.groups} separate groups in the rows, "
        f"although {' and '.join(extras)}"
    )


def no_clusters(
    table: Sequence[Candidate], tried: Sequence[Candidate], given: bool, finding: str
) -> Verdict:
    """The verdict where no candidate has two groups; `finding` says what was looked for."""
    divisions = [candidate for candidate in table if candidate.k > 1]
    if not divisions:
        why = "no other k was asked for" if given else "all the rows are the same"
        return Verdict(1, 1, True, f"There is one cluster, because {why}.")
    few = [each for each in divisions if given or each.k in SPEC_KS] or divisions[:1]
    shown = max(few, key=lambda each: each.silhouette or 0).k
    span = f" for k {_span(tried)}" if tried else ""
    reason = f"No clusters were found, because {finding} the parts of any division{span}"
    if table[0].k == 1:
        return Verdict(1, shown, True, f"{reason}; the division into {shown:,} is arbitrary.")
    ending = f"k={shown} has the best silhouette in that range, but is an arbitrary division"
    return Verdict(shown, shown, True, f"{reason}; {ending}.")


def _score(candidate: Candidate) -> float:
    return candidate.calinski_harabasz or 0


def _span(tried: Sequence[Candidate]) -> str:
    return f"from {tried[0].k} to {tried[-1].k}" if len(tried) > 1 else f"= {tried[0].k}"


def _hold(count: int) -> str:
    return "holds" if count == 1 else "hold"
