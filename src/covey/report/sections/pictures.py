"""The pictures of the clusters, with their captions."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from matplotlib.figure import Figure

from covey.fitting import hac
from covey.profiles import Profiles
from covey.profiles.topics import coordinates
from covey.report.blocks import Picture
from covey.report.plots import plot_heatmap, plot_profiles
from covey.report.plots.profiles import MOST_CLUSTERS
from covey.report.plots.scatter import draw_scatter
from covey.report.plots.subject import Subject
from covey.report.study import Outcome
from covey.scores.sample import per_cluster, stream

_FEW_ROWS, _MANY_COLUMNS = 70, 12  # either makes a heat map worth its page
_MOST_MAPPED_ROWS, _MOST_MAPPED_COLUMNS = 5000, 200
_MARKER_COLUMNS = 48  # as many as can be named along a page
_VIEWS = {
    1: "The rows along their one column, spread a little up and down so that they can be seen.",
    2: "The rows by their two columns.",
}
_PROJECTED = (
    "The rows in the flat view that keeps the most variation (their first two principal "
    "components)."
)


def scatter(outcome: Outcome, titles: Sequence[str] = ()) -> Iterator[Picture]:
    """With the clusters' `titles` in its legend, if they are given."""
    analysis = outcome.analysis
    if "clusters.png" not in outcome.plots:
        return
    marked = "clusters" if analysis.tree else "clusters' centres"
    view = _VIEWS.get(analysis.data.preprocessor.width, _PROJECTED)
    if view is _PROJECTED and not coordinates(analysis.data.table):
        view += " Arrows show which way the chief columns grow."
    caption = f"{view} Numbers mark the {marked}."
    if titles:
        subject = Subject.of(analysis, outcome.sizes)
        yield outcome.picture("titled", caption, lambda: draw_scatter(subject, titles=titles))
    else:
        yield outcome.picture("clusters.png", caption)


def profile_picture(outcome: Outcome, profiles: Profiles) -> Picture:
    """With as many columns as leave room for the cards on the first page."""
    room = 12 if profiles.k <= 2 else 10 if profiles.k <= 4 else 8 if profiles.k <= 6 else 7
    which = "The columns that differ most" if len(profiles.columns) > room else "Every column"
    if profiles.k > MOST_CLUSTERS:
        which += f", for the {MOST_CLUSTERS} largest clusters"
    caption = (
        f"{which}. A bar to the right is above the figure for all the rows, and one to the left "
        "is below it."
    )
    return outcome.picture("profiles", caption, lambda: plot_profiles(profiles, columns=room))


def heat_map(outcome: Outcome) -> Iterator[Picture]:
    data, clustering = outcome.analysis.data, outcome.analysis.clustering
    table, prepared = data.table, data.preprocessor
    named = data.row_names is not None and data.count <= _FEW_ROWS
    is_telling = (named and prepared.width > 2) or prepared.width >= _MANY_COLUMNS
    if not (profiles := outcome.profiles) or profiles.topics or not is_telling:
        return
    varied = [each.column for each in profiles.columns if each.column.clustered]
    if not varied or any(column.is_share for column in varied):
        return
    shown, part = list(range(prepared.width)), ""
    if prepared.width > _MOST_MAPPED_COLUMNS:
        leading = {each.column.name for each in profiles.leading_statistics(_MARKER_COLUMNS)}
        shown = [at for at, name in enumerate(prepared.names) if name in leading]
        part = f" in the {len(shown)} of {prepared.width:,} columns that differ most"
    # Noise, whose label is -1, is sampled as one more cluster.
    groups = np.unique(clustering.labels, return_inverse=True)[1]
    picks = np.sort(per_cluster(groups, _MOST_MAPPED_ROWS, stream(data.options.seed))[0])
    places = picks if data.kept is None else data.kept[picks]
    which = f"a sample of {len(picks):,} rows" if len(picks) < len(data.rows) else "every row"
    own_tree = outcome.analysis.tree if len(picks) == len(data.rows) and not outcome.found else None
    tree = cache(lambda: own_tree or hac(data.rows[picks], "ward", threads=data.options.threads))

    def plot() -> Figure:
        return plot_heatmap(
            data.rows[picks[:, None], shown],
            clustering.labels[picks],
            tree=tree(),
            classes=table.label.values[places] if table.label else None,
            names=data.leaf_names() if named else None,
            columns=[prepared.names[at] for at in shown],
            # Else the columns' own levels, as of genes, would use up the colours.
            scale=prepared.rescales or profiles.levels is None,
        )

    role = "is the hierarchy" if own_tree else "only orders the rows"
    caption = (
        f"The values of {which}{part}, with like rows and like columns side by side. The tree "
        f"on the left {role}, and the strip beside it shows the clusters."
    )
    yield outcome.picture("heatmap", caption, plot)
