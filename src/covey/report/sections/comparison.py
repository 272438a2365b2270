"""The methods against each other, against the known classes, and under other norms."""

from collections.abc import Iterator, Sequence

import numpy as np

from covey.points.arrays import Integers
from covey.report.document import Block, Heading, Paragraph, Tabular
from covey.report.plots.style import color
from covey.report.profile import make_up
from covey.report.sections.clusters import listed_clusters
from covey.report.sections.finding import against_labels, between_methods, index_text, likeness
from covey.report.study import Outcome, Study
from covey.report.wording import joined, percent, shortened
from covey.selection import NormComparison

_MOST_ACROSS = 12


def comparison_section(study: Study) -> Iterator[Block]:
    both, labelled = len(study.outcomes) > 1, against_labels(study)
    if not (both or labelled):
        return
    yield Heading("The methods compared" if both else "The clusters against the classes")
    if both:
        yield Paragraph(between_methods(study))
        yield _side_by_side(study)
        first, second = study.outcomes
        numbers = [str(at + 1) for at in range(len(second.sizes))]
        yield _crossed(first.name, f"{second.name} cluster", *study.shared_labels, numbers)
    if labelled and (label := study.data.table.label):
        yield Paragraph(" ".join([labelled, *filter(None, map(_purity, study.outcomes))]))
        for outcome in study.outcomes:
            known = (outcome.labels >= 0) & (label.codes >= 0)
            what = f"“{shortened(label.name, 40)}”"
            codes = outcome.labels[known], label.codes[known]
            yield _crossed(outcome.name, what, *codes, label.classes)


def _purity(outcome: Outcome) -> str:
    if not outcome.agreement or (counts := outcome.agreement.counts) is None:
        return ""
    right, every = int(counts.max(axis=1).sum()), int(counts.sum())
    return (
        f"Under {outcome.name}, {right:,} of {every:,} rows ({percent(right / every)}) are of "
        "their cluster's commonest class."
    )


def _side_by_side(study: Study) -> Tabular:
    header = ["Method", "Rows", "Clusters", "Squared error", "Silhouette"]
    return Tabular.of(
        "The two results side by side.",
        header,
        (
            [
                *(each.name, each.sizes.sum(), len(each.sizes)),
                each.analysis.clustering.squared_error,
                None if each.silhouette is None else f"{each.silhouette:.3f}",
            ]
            for each in study.outcomes
        ),
    )


def _crossed(
    method: str, what: str, clusters: Integers, classes: Integers, names: Sequence[str]
) -> Tabular:
    """Counts by cluster and class; or, of too many classes for that, each cluster's commonest."""
    sizes = np.bincount(clusters)
    listed = [at for at in listed_clusters(sizes) if sizes[at]]
    members = [classes[clusters == at] for at in listed]
    if len(names) <= _MOST_ACROSS:
        caption = f"Rows by {method} cluster (down) and {what} (across)"
        header = [shortened(name, 30) for name in names]
        lines: list[list[object]] = [
            list(np.bincount(codes, minlength=len(names))) for codes in members
        ]
    else:
        caption = f"The commonest {what} in each {method} cluster"
        header = ["Rows", "Commonest"]
        lines = [[len(codes), make_up(codes, names)] for codes in members]
    if len(listed) < np.count_nonzero(sizes):
        caption += f", for the {len(listed)} largest clusters"
    rows = ([str(at + 1), *line] for at, line in zip(listed, lines, strict=True))
    return Tabular.of(f"{caption}.", ["Cluster", *header], rows, colors=map(color, listed))


def norms_section(study: Study) -> Iterator[Block]:
    if len(study.data.options.norms) > 1:
        yield Heading("Other distances")
    for outcome in study.outcomes:
        if comparison := outcome.analysis.comparison:
            names = [f"p = {norm.p:g}" for norm in comparison.norms]
            yield Paragraph(under_norms(outcome.name, comparison))
            yield Tabular.of(
                f"The number of clusters by {outcome.name} under each rule, and the adjusted Rand "
                "index between the clusterings that each two norms give.",
                ["Norm", "Recommended k", "Lowest-error k", *names],
                zip(
                    names,
                    comparison.recommended_ks,
                    comparison.lowest_error_ks,
                    *(map(index_text, column) for column in comparison.agreement),
                    strict=True,
                ),
            )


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
