"""The write-up of `cluster`'s answer: what the clusters are, who is in them, and how firm."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from covey.analysis.cluster import Answer
from covey.fitting import hac
from covey.report import brief
from covey.report.blocks import Block, Code, Heading, Paragraph, Tabular
from covey.report.plots import plot_heatmap, plot_profiles, plot_silhouettes
from covey.report.sections.clusters import scatter
from covey.report.sections.data import data_section, notes
from covey.report.sections.members import members_section, typical_names
from covey.report.sections.profiles import profile_tables, rules_section
from covey.report.study import Outcome
from covey.report.tabulate import by_cluster, cross_table, listed_clusters
from covey.scores.sample import per_cluster, stream
from covey.wording import percent, shortened

_FLAT = 0.05
_MOST_PROFILED = 12
_FEW_ROWS, _MANY_COLUMNS = 70, 12  # either makes a heat map worth its page
_MOST_MAPPED_ROWS, _MOST_MAPPED_COLUMNS = 5000, 200
_MARKER_COLUMNS = 48  # as many as can be named along a page


def answer_blocks(found: Answer, outcome: Outcome) -> Iterator[Block]:
    profiles, k = outcome.profiles, len(outcome.sizes)
    yield from brief.opening(found, typical_names(outcome))
    if profiles and k > 1:
        # Where the profiles are flat, or are of many points in a plane, the scatter tells more.
        is_flat = max((each.strength for each in profiles.columns), default=0) < _FLAT
        is_map = k > _MOST_PROFILED and outcome.analysis.data.preprocessor.width == 2
        is_map = is_map or profiles.coordinates > 0
        yield from scatter(outcome) if is_flat or is_map else _first_picture(outcome)
        yield Heading("How the clusters differ", new_page=True)
        if outcome.analysis.data.table.sparse:
            yield Paragraph(
                "The rows are sparse, so only each cluster's leading columns are shown."
            )
        yield from profile_tables(profiles)
        yield from () if is_flat or is_map else scatter(outcome)
        yield from _heat_map(outcome)
    yield from members_section(outcome)
    if profiles:
        yield from rules_section(profiles)
    if k > 1:
        yield from _firmness(found, outcome)
    yield from data_section(outcome.analysis.data)
    yield from notes(tuple(each for each in found.notices if each not in found.warnings))
    yield from _decisions(found, outcome)


def _first_picture(outcome: Outcome) -> Iterator[Block]:
    """With as many columns as leave room for the cards on the first page."""
    profiles = outcome.profiles
    assert profiles is not None
    room = 12 if profiles.k <= 2 else 10 if profiles.k <= 4 else 8 if profiles.k <= 6 else 7
    which = "The columns that differ most" if len(profiles.columns) > room else "Every column"
    if profiles.k > _MOST_PROFILED:
        which += f", for the {_MOST_PROFILED} largest clusters"
    if profiles.columns:
        yield outcome.drawn(
            "profiles",
            lambda: plot_profiles(profiles, columns=room),
            f"{which}. A bar to the right is above the figure for all the rows, and one to the "
            "left is below it.",
        )


def _heat_map(outcome: Outcome) -> Iterator[Block]:
    data, clustering = outcome.analysis.data, outcome.analysis.clustering
    table, prepared = data.table, data.preprocessor
    named = data.row_names is not None and data.count <= _FEW_ROWS
    is_telling = (named and prepared.width > 2) or prepared.width >= _MANY_COLUMNS
    if not (profiles := outcome.profiles) or profiles.topics or not is_telling:
        return
    if any(each.column.clustered and each.column.is_share for each in profiles.columns):
        return
    shown, part = list(range(prepared.width)), ""
    if prepared.width > _MOST_MAPPED_COLUMNS:
        leading = {each.column.name for each in profiles.leading_statistics(_MARKER_COLUMNS)}
        shown = [at for at, name in enumerate(prepared.names) if name in leading]
        part = f" in the {len(shown)} of {prepared.width:,} columns that differ most"
    picks = per_cluster(clustering.labels, _MOST_MAPPED_ROWS, stream(data.options.seed))[0]
    places = picks if data.kept is None else data.kept[picks]
    which = f"a sample of {len(picks):,} rows" if len(picks) < len(data.rows) else "every row"
    yield outcome.drawn(
        "heatmap",
        lambda: plot_heatmap(
            data.rows[picks][:, shown],
            clustering.labels[picks],
            tree=hac(data.rows[picks], "ward", threads=data.options.threads),
            classes=table.label.values[places] if table.label else None,
            names=data.leaf_names() if named else None,
            columns=[prepared.names[at] for at in shown],
            scale=prepared.rescales,
        ),
        f"The values of {which}{part}, with like rows and like columns side by side. The tree "
        "on the left only orders the rows; the strip beside it shows their clusters.",
    )


def _firmness(found: Answer, outcome: Outcome) -> Iterator[Block]:
    scores, k = outcome.analysis.row_scores, len(outcome.sizes)
    listed, members = listed_clusters(outcome.sizes), scores.exemplars(len(scores.labels))
    listed = listed[outcome.sizes[listed] > 0]
    widths = [scores.silhouettes[members[label]] for label in listed]
    columns: dict[str, Sequence[object]] = {
        "Nearest cluster": [
            np.bincount(scores.neighbors[members[at]]).argmax() + 1 for at in listed
        ],
        "Silhouette": [f"{round(each.mean(), 2) + 0:.2f}" for each in widths],
        "Nearer another": [percent((each < 0).mean()) for each in widths],
    }
    text = (
        "A row's silhouette is near 1 if it lies deep in its cluster, and near 0 if another "
        "cluster is just as close. Below 0, the row is nearer on average to another cluster's rows."
    )
    if outcome.analysis.tree:
        text += " These clusters need not be round, and a long or curved one scores low."
    if found.stability is not None:
        columns["Returns"] = [percent(found.stability.clusters[label]) for label in listed]
        text += " “Returns” is how much of a cluster comes back when the rows are resampled."
    yield Heading("How firm the clusters are")
    yield Paragraph(" ".join([text, *scores.notices]).replace("; exact=True uses them all", ""))
    yield by_cluster("How well the rows fit their clusters.", listed, k, columns)
    caption = "Each row is a line, and a wide block is a cluster that stands apart."
    yield outcome.drawn("silhouettes", lambda: plot_silhouettes(scores), caption)
    if outcome.analysis.tree:
        yield outcome.picture(
            "dendrogram.png",
            "The tree that the clusters were cut from. Two branches join at the distance at which "
            "they merged, and the numbered bars are the clusters.",
        )
    described = outcome.profiles.columns if outcome.profiles else ()
    # Clusters are not meant to match an outcome, and the first page has given its rates.
    is_outcome = any(each.column.is_outcome and each.column.role == "label" for each in described)
    if (known := outcome.agreement) and not is_outcome:
        yield Heading("Against the known classes", 2)
        yield Paragraph(brief.against_classes([("the clusters agree", known)]))
        yield from cross_table(known, f"“{shortened(known.column, 40)}”")


def _decisions(found: Answer, outcome: Outcome) -> Iterator[Block]:
    method = outcome.analysis.clustering.method
    yield Heading("Method")
    if found.decisions:
        rows = ([decision.what, decision.flag] for decision in found.decisions)
        yield Tabular.of("What covey decided.", ["Decision", "To decide otherwise"], rows)
    yield Paragraph(f"{method.distance.description} {method.description}")
    if found.files:
        yield Paragraph("This command gives the same clusters, with every decision spelled out.")
        yield Code(found.command_with(lambda file: Path(file).name), "console")
