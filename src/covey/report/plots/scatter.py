"""The rows in two dimensions, coloured by cluster."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from covey.clustering import Clustering
from covey.distances import Haversine
from covey.errors import CoveyError
from covey.points.arrays import Floats, Integers, is_sparse
from covey.report.plots import style
from covey.report.plots.badges import draw_badges
from covey.report.plots.callouts import Callouts
from covey.report.plots.lettering import lettered
from covey.report.plots.subject import as_clustered, check_lengths, row_names
from covey.report.projection import principal_components
from covey.wording import counted

if TYPE_CHECKING:
    from covey.analysis.cluster import Answer

_MOST_DRAWN = 20_000
_LEAST_A_CLUSTER = 100
_MOST_IN_LEGEND = 20
_MOST_NAMED = 60


def plot_clusters(
    X: Any,
    clustering: Clustering | Answer,
    ax: Axes | None = None,
    *,
    columns: Sequence[str] | None = None,
    names: Sequence[str] | None = None,
    scaled: bool = False,
    loadings: bool = True,
) -> Figure:
    """The rows of `X` on their first two principal components, with each cluster's centre.

    Two columns are drawn as they are, and one as a strip for each cluster. Of many rows a sample
    is drawn, which keeps small clusters whole. `scaled` says on the axes that `X` was scaled.
    Arrows show the `loadings` of the chief columns, and up to 60 rows show their `names`.
    """
    if not isinstance(clustering, Clustering):  # the answer of `cluster`
        data = clustering.analysis.data
        is_named = data.count <= _MOST_NAMED and data.row_names
        return plot_clusters(
            data.rows,
            clustering.analysis.clustering,
            ax,
            columns=columns or data.preprocessor.names,
            names=data.leaf_names() if names is None and is_named else names,
            scaled=data.preprocessor.rescales,
            loadings=loadings,
        )
    if clustering.centers is None:
        raise CoveyError("this clustering has no coordinates to plot; use plot_dendrogram")
    rows, own_columns = as_clustered(X, clustering, wide=True)
    scaled = scaled or bool(clustering.origin and clustering.origin.model.preprocessor.rescales)
    clustering = clustering.measured
    centers, labels = np.asarray(clustering.centers), np.asarray(clustering.labels)
    if len(rows) != len(labels):
        raise CoveyError(
            f"{len(labels):,} rows were clustered, but there are {len(rows):,} to plot"
        )
    names = row_names(X) if names is None and len(rows) <= _MOST_NAMED else names
    check_lengths(len(rows), names=names)
    distance = clustering.distance
    if not is_sparse(rows):
        distance.check(rows, what="the rows to plot")
        rows = distance.restore(distance.prepare(rows))
    width = rows.shape[1]
    projection = principal_components(rows)
    drawn, noise = rows_to_draw(labels), int(np.count_nonzero(labels < 0))
    points, labels = rows[drawn], labels[drawn]

    figure, axes = style.canvas(ax, 4.2)
    named = columns or own_columns or [f"column {at + 1}" for at in range(width)]
    titles, font = lettered(named[:2], 36)
    unit = ", rows at unit length" if distance.squared else ", scaled" if scaled else ""
    if width == 1:
        jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(points))
        points = np.column_stack([points, labels + 1 + jitter])
        centers = np.column_stack([centers, np.arange(len(centers)) + 1])
        style.set_labels(axes, titles[0] + unit, "Cluster", **font)
        style.count_ticks(axes.yaxis)
    else:
        shares = projection.shares
        if width == 2:
            shares = shares @ projection.axes**2
            if isinstance(distance, Haversine):  # a map has the latitude upright
                points, centers = points[:, ::-1], centers[:, ::-1]
                titles, shares = titles[::-1], shares[::-1]
        else:
            points, centers = projection.apply(points), projection.apply(centers)
            titles = ["Principal component 1", "Principal component 2"]
        x, y = (f"{titles[at]}{unit} ({shares[at]:.1%} of variance)" for at in (0, 1))
        style.set_labels(axes, x, y.replace(" (", "\n(") if len(y) > 44 else y, **font)

    _draw_rows(axes, points, labels)
    if ax is None:  # about where the layout will put it, so that texts can be fitted to it
        axes.set_position((0.1, 0.11, 0.74, 0.8))
        axes.set_in_layout(True)
    callouts = Callouts(axes, points, draw_badges(axes, centers, points, labels))
    if loadings and width > 2 and projection.shares.any():
        callouts.draw_loadings(projection.axes, named)
    if names is not None and len(names) <= _MOST_NAMED:
        callouts.name_rows(points, names)
    if clustering.k <= _MOST_IN_LEGEND:
        _draw_legend(axes, clustering.sizes, noise, outside=ax is None)
    total = (
        int(np.sum(clustering.sizes)) + noise
    )  # more than `rows` where those are a sample already
    part = f" ({len(points):,} drawn)" if len(points) < total else ""
    style.set_title(axes, f"{counted(total, 'row')}{part} in {counted(clustering.k, 'cluster')}")
    return figure


def rows_to_draw(labels: Integers) -> Integers:
    """A seeded sample in proportion to the clusters' sizes, in which no cluster is lost."""
    if len(labels) <= _MOST_DRAWN:
        return np.arange(len(labels))
    labels = labels + 1  # noise is sampled as one more cluster
    sizes = np.bincount(labels)
    least = min(_MOST_DRAWN // len(sizes), _LEAST_A_CLUSTER)
    rates = np.maximum(_MOST_DRAWN / len(labels), least / np.maximum(sizes, 1))
    chosen = np.random.default_rng(0).random(len(labels)) < rates[labels]
    member = np.empty(len(sizes), np.intp)
    member[labels] = np.arange(len(labels))
    chosen[member[sizes > 0]] = True
    return np.flatnonzero(chosen)


def _draw_rows(ax: Axes, points: Floats, labels: Integers) -> None:
    """One line of markers for each look, which Agg stamps far faster than a scatter."""
    looks = np.where(labels < 0, -1, labels % style.LOOKS)
    kinds, counts = np.unique(looks, return_counts=True)
    size = float(np.interp(np.log10(len(points)), [1.5, 3, 4.3], [6, 4, 2]))
    for at in np.argsort(-counts, kind="stable"):  # small clusters end up on top
        look = int(kinds[at])
        ax.plot(
            *points[looks == look].T,
            linestyle="",
            marker=style.shape(look),
            markersize=max(size, 5) if counts[at] <= 10 and len(kinds) < 30 else size,
            markeredgewidth=0,
            color=style.color(look),
            alpha=0.8,
            rasterized=len(points) > 5000,
        )


def _draw_legend(ax: Axes, sizes: Integers, noise: int, outside: bool) -> None:
    entries = {label: f"{label + 1} ({size:,})" for label, size in enumerate(sizes)}
    if noise:
        entries[-1] = f"none ({noise:,})"
    ax.legend(
        [Line2D([], [], ls="", marker=style.shape(at), color=style.color(at)) for at in entries],
        entries.values(),
        title="Cluster (rows)",
        loc="upper left" if outside else "best",
        bbox_to_anchor=(1, 1) if outside else None,
        frameon=not outside,
        edgecolor=style.FAINT,
        fontsize=style.SMALL,
        title_fontsize=style.SMALL,
        handletextpad=0.2,
        alignment="left",
    )
