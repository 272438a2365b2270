"""The methods against each other, against the known classes, and under other norms."""

from collections.abc import Iterator, Sequence

import numpy as np

from covey.analysis import number_text
from covey.points.arrays import Integers
from covey.report.document import Block, Heading, Paragraph, Tabular
from covey.report.plots.style import color
from covey.report.sections.clusters import listed_clusters
from covey.report.sections.finding import against_labels, between_methods, index_text, likeness
from covey.report.study import Outcome, Study
from covey.report.wording import joined, percent, shortened
from covey.selection import NormComparison

_MOST_CLASSES = 10


def comparison_section(study: Study) -> Iterator[Block]:
    both, labelled = len(study.outcomes) > 1, against_labels(study)
    if not (both or labelled):
        return
    yield Heading("The methods compared" if both else "The clusters against the classes")
    if both:
        yield Paragraph(between_methods(study))
        yield _side_by_side(study)
        second = study.outcomes[1]
        yield _cross_table(
            f"Rows by k-means cluster (down) and {second.name} cluster (across).",
            *study.shared_labels,
            [str(at + 1) for at in range(len(second.sizes))],
        )
    if labelled and (label := study.data.table.label):
        yield Paragraph(" ".join([labelled, *filter(None, map(_purity, study.outcomes))]))
        for outcome in study.outcomes:
            known = (outcome.labels >= 0) & (label.codes >= 0)
            yield _cross_table(
                f"Rows by {outcome.name} cluster and {shortened(label.name, 40)}.",
                outcome.labels[known],
                label.codes[known],
                label.classes,
            )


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
                number_text(each.analysis.clustering.squared_error),
                None if each.silhouette is None else f"{each.silhouette:.3f}",
            ]
            for each in study.outcomes
        ),
    )


def _cross_table(caption: str, down: Integers, across: Integers, names: Sequence[str]) -> Tabular:
    """The largest groups each way, with one line or column for all the others."""
    sizes, widths = np.bincount(down), np.bincount(across, minlength=len(names))
    rows = listed_clusters(sizes)
    columns = np.sort(np.argsort(-widths, kind="stable")[:_MOST_CLASSES])

    def places(labels: Integers, listed: Integers, count: int) -> Integers:
        place = np.full(count, len(listed))
        place[listed] = np.arange(len(listed))
        return place[labels]

    header = [shortened(names[at], 30) for at in columns] + ["Others"] * (len(columns) < len(names))
    stubs = [str(at + 1) for at in rows] + ["Others"] * (len(rows) < len(sizes))
    cells = places(down, rows, len(sizes)) * len(header) + places(across, columns, len(names))
    counts = np.bincount(cells, minlength=len(stubs) * len(header)).reshape(len(stubs), -1)
    lines = ([stub, *line] for stub, line in zip(stubs, counts, strict=True))
    return Tabular.of(caption, ["Cluster", *header], lines, colors=map(color, rows))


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
