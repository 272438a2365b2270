"""The methods against each other, against the known classes, and under other norms."""

from collections.abc import Iterator

from covey.analysis import Agreement
from covey.report.blocks import Block, Heading, Paragraph, Tabular
from covey.report.brief import likeness
from covey.report.sections.study.finding import against_labels, between_methods
from covey.report.study import Outcome, Study
from covey.report.tabulate import cross_table, norms_table, purity
from covey.selection import NormComparison
from covey.tables import Label
from covey.wording import index_text, joined, shortened


def comparison_section(study: Study) -> Iterator[Block]:
    both, labelled = len(study.outcomes) > 1, against_labels(study)
    if not (both or labelled):
        return
    yield Heading("The methods compared" if both else "The clusters against the classes")
    if both:
        yield Paragraph(between_methods(study))
        yield _side_by_side(study)
        first, second = study.outcomes
        numbers = Label("", tuple(str(at + 1) for at in range(len(second.sizes))), second.labels)
        if crossed := Agreement.of(numbers, first.labels, len(first.sizes)):
            yield from cross_table(crossed, f"{second.name} cluster", first.name)
    if labelled:
        yield Paragraph(" ".join([labelled, *filter(None, map(_purity, study.outcomes))]))
        for outcome in study.outcomes:
            if known := outcome.agreement:
                yield from cross_table(known, f"“{shortened(known.column, 40)}”", outcome.name)


def _purity(outcome: Outcome) -> str:
    if not outcome.agreement or (counts := outcome.agreement.counts) is None:
        return ""
    return f"Under {outcome.name}, {purity(counts)}."


def _side_by_side(study: Study) -> Tabular:
    header = ["Method", "Rows", "Clusters", "Squared error", "Silhouette"]
    return Tabular.of(
        "The two results side by side.",
        header,
        (
            [
                each.name,
                each.sizes.sum(),
                len(each.sizes),
                each.analysis.clustering.squared_error,
                None if each.silhouette is None else f"{each.silhouette:.3f}",
            ]
            for each in study.outcomes
        ),
    )


def norms_section(study: Study) -> Iterator[Block]:
    if len(study.data.options.norms) > 1:
        yield Heading("Other distances")
    for outcome in study.outcomes:
        if comparison := outcome.analysis.comparison:
            yield Paragraph(under_norms(outcome.name, comparison))
            yield norms_table(outcome.analysis, outcome.name)


def under_norms(method: str, comparison: NormComparison) -> str:
    """Whether the norm changes the number of clusters, and how far it moves the rows."""

    def outcome(ks: tuple[int, ...]) -> str:
        if len(set(ks)) == 1:
            return f"is {ks[0]:,} under every norm"
        pairs = list(zip(ks, comparison.norms, strict=True))
        return "changes with the norm: it is " + "; ".join(
            f"{k:,} for p = {joined(f'{norm.p:g}' for found, norm in pairs if found == k)}"
            for k in dict.fromkeys(ks)
        )

    least = float(comparison.agreement.min())
    alike = (
        "Every norm gives the very same clusters."
        if least == 1
        else f"The two least alike clusterings agree {likeness(least)} ({index_text(least)})."
    )
    return (
        f"For {method}, the recommended number of clusters {outcome(comparison.recommended_ks)}. "
        f"The number with the lowest error {outcome(comparison.lowest_error_ks)}. {alike}"
    )
