"""One method's clusters: their sizes, errors, centres and profiles, and their scatter."""

from collections.abc import Iterator
from dataclasses import replace

from covey.points.arrays import Integers
from covey.profiles.columns import clustered_columns
from covey.report.blocks import Block, Paragraph, Tabular
from covey.report.palette import color
from covey.report.sections.data import notes
from covey.report.sections.firmness import DISSOLVED, STABLE
from covey.report.sections.pictures import scatter
from covey.report.sections.profiles import profile_tables
from covey.report.study import Outcome, Study
from covey.report.tabulate import (
    by_cluster,
    center_texts,
    division,
    errors_column,
    listed_clusters,
    size_columns,
)
from covey.wording import amount, counted, padded, shortened

_MOST_CENTER_COLUMNS = 40
_MOST_ACROSS = 7


def clusters_section(study: Study, outcome: Outcome) -> Iterator[Block]:
    analysis = outcome.analysis
    listed = listed_clusters(outcome.sizes)
    yield Paragraph(_introduction(outcome))
    elsewhere = {*study.data.notices, *(analysis.choice.notices if analysis.choice else ())}
    if analysis.transfers:
        elsewhere.update(analysis.transfers.notices)
    yield from notes(tuple(notice for notice in analysis.notices if notice not in elsewhere))
    yield _overview(outcome, listed)
    if outcome.profiles is None:
        return
    # The centre of logs, capped values or codes is no figure to read; the profiles say it better.
    table, prepared = study.data.table, study.data.preprocessor
    as_read = table.schema.numeric and not (prepared.logs or prepared.fences)
    if as_read and len(table.columns) <= _MOST_CENTER_COLUMNS and analysis.centers is not None:
        yield _centers(outcome, listed)
    yield from profile_tables(outcome.profiles, outcome.name)
    yield from scatter(outcome)


def _introduction(outcome: Outcome) -> str:
    analysis, clustering = outcome.analysis, outcome.analysis.clustering
    text = (
        f"The result is {counted(clustering.k, 'cluster')} with a squared error of "
        f"{amount(clustering.squared_error)}"
    )
    text += f"{analysis.ending}." if analysis.from_given_starts else "."
    if analysis.arbitrary and clustering.k > 1:
        text += f" No gaps were found, so this is {division(analysis)} of the rows."
    if (score := outcome.silhouette) is not None:
        estimated = ", estimated from a sample of every cluster" if score.notices else ""
        text += f" The silhouette is {score:.2f}{estimated}, where 1 means tight, round clusters "
        text += "that lie far apart, and 0 that most rows are as near to another as to their own."
    return text


def _overview(outcome: Outcome, listed: Integers) -> Tabular:
    sizes, errors = outcome.sizes, outcome.analysis.clustering.cluster_errors
    columns = size_columns(sizes, listed) | {"Squared error": errors_column(errors[listed])}
    explained = []
    if outcome.stability is not None:
        columns["Stability"] = [f"{outcome.stability.clusters[at]:.2f}" for at in listed]
        explained.append(
            "Stability is how much of a cluster comes back when most of the rows are clustered "
            f"afresh: from {STABLE} it is dependable, and under {DISSOLVED} it dissolves."
        )
        explained += outcome.stability.notices
    if outcome.profiles and len(sizes) > 1:
        columns["What sets it apart"] = [
            "; ".join(outcome.profiles.key_figures(label, 2)) for label in listed
        ]
    table = by_cluster(f"The clusters by {outcome.name}.", listed, len(sizes), columns)
    return replace(table, note=" ".join([table.note, *explained]).strip())


def _centers(outcome: Outcome, listed: Integers) -> Tabular:
    """With the digits that the terminal prints; from given starts, with a textbook's four."""
    analysis = outcome.analysis
    names = [shortened(name, 40) for name in analysis.data.table.columns]
    if analysis.from_given_starts:
        texts = [padded(each) for each in center_texts(analysis, listed, len(names), least=4)]
    else:
        texts = center_texts(analysis, listed, len(names))
        assert analysis.centers is not None
        for at, column in enumerate(clustered_columns(analysis.data.table)):
            if column.kind == "year" or column.spread >= 1000:
                texts[at] = [column.spelled(value) for value in analysis.centers[listed, at]]
    kind = "Medians" if analysis.particulars.get("center") == "median" else "Centroids"
    caption, numbers = f"{kind} in the original units.", [str(label + 1) for label in listed]
    if analysis.clustering.distance.squared:
        caption = f"{kind} as directions, at unit length."
    if len(names) > max(_MOST_ACROSS, len(listed)):
        rows = ([name, *row] for name, row in zip(names, texts, strict=True))
        return Tabular.of(caption, ["Column", *numbers], rows)
    lines = zip(numbers, *texts, strict=True)
    return Tabular.of(caption, ["Cluster", *names], lines, colors=map(color, listed))
