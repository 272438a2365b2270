"""The opening: what was found, in sentences computed from the results."""

import re
from collections.abc import Iterator

import numpy as np

from covey.analysis import threshold_text
from covey.points.arrays import Integers
from covey.report.brief import against_classes, likeness
from covey.report.sections.firmness import STABLE
from covey.report.study import Outcome, Study
from covey.report.tabulate import division, listed_clusters, lowest_error_range
from covey.wording import amount, counted, index_text, joined, sentence

_MOST_DESCRIBED = 9


def finding(study: Study) -> Iterator[str]:
    first, *others = study.outcomes
    yield _paragraph(_result(first), _reason(first), _error(first), _steadiness(first))
    if traits := _traits(first):
        yield traits
    for other in others:
        yield _paragraph(_result(other, again=True), _error(other), between_methods(study))
    if against := against_labels(study):
        yield against
    if lowest := _lowest_error(study):
        yield lowest


def between_methods(study: Study) -> str:
    index = study.adjusted_rand
    return f"The two methods agree {likeness(index)} (adjusted Rand index {index_text(index)})."


def against_labels(study: Study) -> str:
    found = [(f"{each.name} agrees", each.agreement) for each in study.outcomes if each.agreement]
    return against_classes(found)


def _paragraph(*sentences: str) -> str:
    return " ".join(sentence(text) for text in sentences if text)


def _result(outcome: Outcome, again: bool = False) -> str:
    analysis, k = outcome.analysis, outcome.analysis.clustering.k
    data = analysis.data
    rows = "the same rows" if again else f"the {counted(data.count, 'row')} of {data.table.name}"
    if outcome.sampled:
        rows = f"a random sample of {len(data.rows):,} of the {data.count:,} rows"
    sizes = _sizes(outcome.sizes)
    if analysis.arbitrary:
        shown = f"; the {k:,} clusters shown, {sizes}, are {division(analysis)}" if k > 1 else ""
        return f"{outcome.name} finds no gaps in {rows}{shown}"

    clusters = "a single cluster" if k == 1 else f"{k:,} clusters, {sizes}"
    if analysis.choice is not None and data.options.select == "recommended":
        return f"in {rows}, {outcome.name} finds {clusters}"
    how = "as asked" if analysis.choice is None else "by the rule of lowest error"
    if analysis.from_given_starts:
        how = "from the given starting centres"
    return f"{how}, {outcome.name} puts {rows} into {clusters}"


def _error(outcome: Outcome) -> str:
    analysis = outcome.analysis
    if analysis.arbitrary:
        return ""
    text = f"the squared error is {amount(analysis.clustering.squared_error)}"
    if analysis.tree and (threshold := analysis.clustering.threshold) is not None:
        text += f" and the threshold {threshold_text(analysis.tree, threshold)}"
    return f"{text}, in scaled units" if analysis.data.preprocessor.rescales else text


def _sizes(sizes: Integers) -> str:
    if sizes.min() == sizes.max():
        return f"of {counted(int(sizes[0]), 'row')} each"
    if len(sizes) > 8:
        return f"of {sizes.min():,} to {sizes.max():,} rows"
    return f"of {joined(f'{size:,}' for size in sizes)} rows"


def _reason(outcome: Outcome) -> str:
    choice, rule = outcome.analysis.choice, outcome.analysis.data.options.select
    if choice is None or outcome.analysis.arbitrary:
        return ""
    if rule == "recommended":
        return re.sub(r"^[\d,]+ \w+\. ", "", choice.reason)  # the number has just been given
    return f"the recommendation is {counted(choice.recommended.k, 'cluster')}"


def _steadiness(outcome: Outcome) -> str:
    if outcome.stability is None or outcome.analysis.arbitrary:
        return ""
    if (choice := outcome.analysis.choice) and choice.verdict != "separate":
        return ""  # the reason says how the clusters fare
    shaky = np.flatnonzero(outcome.stability.clusters < STABLE) + 1
    if not len(shaky):
        return "every cluster comes back when the rows are resampled"
    if len(shaky) == len(outcome.sizes):
        return "no cluster comes back reliably when the rows are resampled"
    which = "cluster {} does" if len(shaky) == 1 else "clusters {} do"
    return f"{which.format(joined(map(str, shaky)))} not come back reliably under resampling"


def _traits(outcome: Outcome) -> str:
    profiles, k = outcome.profiles, len(outcome.sizes)
    if profiles is None or k == 1:
        return ""
    described = [
        f"cluster {label + 1} is marked by {', and by '.join(figures)}"
        for label in listed_clusters(outcome.sizes, _MOST_DESCRIBED)
        if (figures := profiles.key_figures(label, 2))
    ]
    lead = ["These figures set the largest apart"] if k > _MOST_DESCRIBED and described else []
    return _paragraph(*lead, *described)


def lowest_error_pick(outcome: Outcome) -> str:
    """Such as "7 clusters among k = 2 to 7"."""
    analysis, choice = outcome.analysis, outcome.analysis.choice
    assert choice is not None
    return f"{counted(choice.lowest_error.k, 'cluster')} among {lowest_error_range(analysis)}"


def _lowest_error(study: Study) -> str:
    picks = [
        f"{outcome.name} {lowest_error_pick(outcome)} "
        f"(error {amount(choice.lowest_error.squared_error)})"
        for outcome in study.outcomes
        if (choice := outcome.analysis.choice)
    ]
    if not picks:
        return ""
    return (
        f"The rule of lowest squared error gives {', and '.join(picks)}. That rule always favours "
        "the most clusters on offer, since dividing a cluster lowers the error."
    )
