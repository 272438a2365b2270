"""Every plot that a result has."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, cast

from matplotlib.figure import Figure

from covey.report.plots.curves import plot_errors, plot_merge_errors, plot_scores
from covey.report.plots.dendrogram import plot_dendrogram
from covey.report.plots.scatter import draw_scatter
from covey.report.plots.subject import Subject

if TYPE_CHECKING:
    from covey.analysis import Analysis
    from covey.clustering import Clustering
    from covey.hierarchy import Cut, Hierarchy
    from covey.points.arrays import Integers
    from covey.selection import Choice


def all_plots(
    X: Any,
    clustering: Clustering,
    *,
    choice: Choice[Any] | None = None,
    tree: Hierarchy | None = None,
    columns: Sequence[str] | None = None,
    names: Sequence[str] | None = None,
    classes: Any = None,
    scaled: bool = False,
) -> dict[str, Figure]:
    """A result's plots by file name, to be written with `save_png`.

    `X` is the rows as they were clustered, `columns` their columns' names and `names` their own.
    With `tree`, the clustering is a cut of it.
    """
    subject = Subject(X, clustering, columns, names, classes, scaled)
    return {name: plot() for name, plot in _plots(subject, choice, tree).items()}


def plots_of(analysis: Analysis, sizes: Integers | None = None) -> dict[str, Callable[[], Figure]]:
    """What makes each of `all_plots` for the analysis of a file, which states these `sizes`."""
    return _plots(Subject.of(analysis, sizes), analysis.choice, analysis.tree)


def _plots(
    subject: Subject, choice: Choice[Any] | None, tree: Hierarchy | None
) -> dict[str, Callable[[], Figure]]:
    plots: dict[str, Callable[[], Figure]] = {}
    if subject.clustering.centers is not None:
        plots["clusters.png"] = lambda: draw_scatter(subject)
    if choice is not None:
        plots["errors.png"] = lambda: plot_errors(choice)
        plots["scores.png"] = lambda: plot_scores(choice)
    if tree is not None:
        cut = cast("Cut", subject.clustering)
        plots["merge_errors.png"] = lambda: plot_merge_errors(tree, cut)
        plots["dendrogram.png"] = lambda: plot_dendrogram(
            tree, cut, names=subject.names, classes=subject.classes
        )
    return plots
