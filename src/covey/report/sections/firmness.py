"""How far to trust each cluster: its silhouettes, its return in resamples, and known classes."""

from collections.abc import Iterator, Sequence

import numpy as np

from covey.analysis.cluster import Answer
from covey.report.blocks import Block, Heading, Paragraph
from covey.report.plots import plot_silhouettes
from covey.report.study import Outcome
from covey.report.tabulate import by_cluster, cross_table, listed_clusters, purity
from covey.wording import joined, percent, shortened

STABLE, DISSOLVED = 0.75, 0.5  # mean Jaccard overlap under resampling
_ROUND = 0.25  # the mean silhouette under which clusters are not called round


def firmness_section(found: Answer, outcome: Outcome) -> Iterator[Block]:
    tree = outcome.analysis.tree
    yield Heading("How firm the clusters are")
    if tree and found.verdict == "separate" and np.nanmean(found.row_scores.silhouettes) < _ROUND:
        yield Paragraph(
            "These clusters are not round, so scores such as the silhouette say nothing about "
            "them. What keeps them apart is the gaps between them: in the tree, each cluster is "
            "whole before it joins another."
        )
    else:
        yield from _fit(found, outcome)
    if tree:
        yield outcome.picture(
            "dendrogram.png",
            "The tree that the clusters were cut from. Two branches join at the distance at which "
            "they merged, and the numbered bars are the clusters.",
        )
    described = found.profiles.columns if found.profiles else ()
    # Clusters are not meant to match an outcome, and the first page has given its rates.
    is_outcome = any(each.column.is_outcome and each.column.role == "label" for each in described)
    if (known := outcome.agreement) and known.counts is not None and not is_outcome:
        yield Heading("Against the known classes", 2)
        yield Paragraph(f"In all, {purity(known.counts)}.")
        yield from cross_table(known, f"“{shortened(known.column, 40)}”")


def _fit(found: Answer, outcome: Outcome) -> Iterator[Block]:
    scores = found.row_scores
    listed = listed_clusters(outcome.sizes)
    listed = listed[outcome.sizes[listed] > 0]
    members = [np.flatnonzero(scores.labels == label) for label in listed]
    widths = [scores.silhouettes[rows] for rows in members]
    columns: dict[str, Sequence[object]] = {}
    if found.k > 2:
        columns["Nearest"] = [np.bincount(scores.neighbors[rows]).argmax() + 1 for rows in members]
    columns["Silhouette"] = [f"{round(each.mean(), 2) + 0:.2f}" for each in widths]
    columns["Below 0"] = [percent((each < 0).mean()) for each in widths]
    text = [
        "A row's silhouette is near 1 if it lies deep in its cluster, and near 0 if another "
        "cluster is just as close. Below 0, the row is nearer on average to another cluster's rows."
    ]
    if outcome.analysis.tree:
        text.append("These clusters need not be round, and a long or curved one scores low.")
    if found.stability is not None:
        returns = found.stability.clusters[listed]
        columns["Returns"] = list(map(percent, returns))
        text.append("“Returns” is how much of a cluster comes back when the rows are resampled.")
        if weak := [str(label + 1) for label in listed[returns < DISSOLVED]]:
            which = "Cluster {} is" if len(weak) == 1 else "Clusters {} are"
            text.append(f"{which.format(joined(weak))} doubtful, since less than half returns.")
    # What follows the semicolon is advice for a caller in Python.
    text += [f"{notice.partition(';')[0]}." for notice in scores.notices]
    yield Paragraph(" ".join(text))
    yield by_cluster("How well the rows fit their clusters.", listed, found.k, columns)
    caption = "Each row is a line, and a block that reaches far to the right stands well apart."
    yield outcome.picture("silhouettes", caption, lambda: plot_silhouettes(scores))
