"""The rows in two dimensions, coloured by cluster."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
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
from covey.report.plots.lettering import legend_texts, lettered
from covey.report.plots.projection import principal_components
from covey.report.plots.subject import (
    MOST_NAMED_POINTS,
    Subject,
    as_clustered,
    check_lengths,
    row_names,
    rows_to_draw,
)
from covey.wording import counted, shortened

if TYPE_CHECKING:
    from covey.analysis.cluster import Answer

_MOST_IN_LEGEND = 20
_MOST_TITLED = 10
_FEWEST_IN_A_SHAPE = 50  # fewer rows can leave the middle of a round cluster empty
_KEY_LINE = 0.19  # inches


@dataclass(frozen=True, eq=False)
class _View:
    """The rows that are drawn and the centres, in the plane."""

    points: Floats
    labels: Integers
    centers: Floats
    axis_titles: tuple[str, str]
    font: dict[str, Any]
    columns: Sequence[str]
    names: Sequence[str] | None
    loadings: Floats | None = None  # (2, columns), if the rows were projected

    @classmethod
    def of(cls, subject: Subject) -> _View:
        rows, own_columns = _checked_rows(subject)
        origin, clustering = subject.clustering.origin, subject.clustering.measured
        distance, width, names = clustering.distance, rows.shape[1], subject.names
        if names is None and len(rows) <= MOST_NAMED_POINTS:
            names = row_names(subject.rows)
        check_lengths(len(rows), names=names)
        drawn = rows_to_draw(np.asarray(clustering.labels))
        points, labels = rows[drawn], np.asarray(clustering.labels)[drawn]
        centers = np.asarray(clustering.centers)
        columns = subject.columns or own_columns or [f"column {at + 1}" for at in range(width)]
        titles, font = lettered(columns[:2], 36)
        scaled = subject.scaled or bool(origin and origin.model.preprocessor.rescales)
        unit = ", rows at unit length" if distance.squared else ", scaled" if scaled else ""
        if width == 1:
            jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(points))
            points = np.column_stack([points, labels + 1 + jitter])
            centers = np.column_stack([centers, np.arange(len(centers)) + 1])
            return cls(points, labels, centers, (titles[0] + unit, "Cluster"), font, columns, names)

        projection = principal_components(rows)
        shares, loadings = projection.shares, None
        if width == 2:
            shares = shares @ projection.axes**2
            if isinstance(distance, Haversine):  # a map has the latitude upright
                points, centers = points[:, ::-1], centers[:, ::-1]
                titles, shares = titles[::-1], shares[::-1]
        else:
            points, centers = projection.apply(points), projection.apply(centers)
            titles = ["Principal component 1", "Principal component 2"]
            loadings = projection.axes if shares.any() else None
        if clustering.threshold is not None:
            centers = _among_rows(centers, points, labels)
        x, y = (f"{titles[at]}{unit} ({shares[at]:.1%} of variance)" for at in (0, 1))
        axis_titles = _broken(x, 44 if style.on_phone() else 80), _broken(y, 44)
        return cls(points, labels, centers, axis_titles, font, columns, names, loadings)


def _checked_rows(subject: Subject) -> tuple[Any, Sequence[str] | None]:
    """The rows as the distance sees them, and their own names for their columns."""
    clustering, distance = subject.clustering, subject.clustering.distance
    if clustering.centers is None:
        raise CoveyError("this clustering has no coordinates to plot; use plot_dendrogram")
    rows, columns = as_clustered(subject.rows, clustering, wide=True)
    if len(rows) != (count := len(clustering.measured.labels)):
        raise CoveyError(f"{count:,} rows were clustered, but there are {len(rows):,} to plot")
    if is_sparse(rows):
        return rows, columns
    distance.check(rows, what="the rows to plot")
    return distance.restore(distance.prepare(rows)), columns


def _among_rows(centers: Floats, points: Floats, labels: Integers) -> Floats:
    """A ring's or an arc's centre lies outside it, so its nearest row takes the number."""
    places = centers.copy()
    for label in np.flatnonzero(np.bincount(labels + 1)[1:] >= _FEWEST_IN_A_SHAPE):
        own = points[labels == label]
        gaps = np.hypot(*(own - centers[label]).T)
        if gaps.min() > gaps.mean() / 4:
            places[label] = own[gaps.argmin()]
    return places


def _broken(title: str, most: int) -> str:
    return "\n(".join(title.rsplit(" (", 1)) if len(title) > most else title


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
    if isinstance(clustering, Clustering):
        return draw_scatter(
            Subject(X, clustering, columns, names, scaled=scaled, loadings=loadings), ax
        )
    own, profiles = Subject.of(clustering.analysis), clustering.profiles
    subject = replace(
        own,
        columns=columns or own.columns,
        names=own.names if names is None else names,
        loadings=loadings and own.loadings,
    )
    return draw_scatter(subject, ax, profiles.names if profiles else ())


def draw_scatter(subject: Subject, ax: Axes | None = None, titles: Sequence[str] = ()) -> Figure:
    """`plot_clusters`. The legend gives the clusters' `titles`, if they have any and are few."""
    subject = subject.of_fitted_rows()
    view, clustering = _View.of(subject), subject.clustering.measured
    points, labels = view.points, view.labels
    noise = int(np.count_nonzero(np.asarray(clustering.labels) < 0))
    titles = titles if ax is None and 1 < len(titles) <= _MOST_TITLED else ()
    keys = _keys(clustering.sizes, noise, titles)
    # How many keys stand in a line below the plot; with 0, they stand beside it.
    across = (1 if titles else 3) if style.on_phone() else (2 if titles else 0)
    key_lines = -(-len(keys) // across) if across else 0
    height = (3.4 if style.on_phone() else 3.9 if key_lines else 4.2) + _KEY_LINE * key_lines
    figure, axes = style.canvas(ax, height)

    style.set_labels(axes, *view.axis_titles, **view.font)
    _draw_rows(axes, points, labels)
    for axis in (axes.xaxis, axes.yaxis):
        if 1e6 <= np.abs(axis.get_view_interval()).max() < 1e9:  # in place of "1e6" in a corner
            style.count_ticks(axis, 4 if style.on_phone() else 6)
    if len(view.columns) == 1:
        style.count_ticks(axes.yaxis)
    if ax is None:  # about where the layout will put it, so that texts can be fitted to it
        below = 0.45 + _KEY_LINE * key_lines
        width = 0.88 - 0.3 / figure.get_figwidth() if across else 0.74
        axes.set_position((0.1, below / height, width, 1 - (below + 0.4) / height))
        axes.set_in_layout(True)
    callouts = Callouts(axes, points, draw_badges(axes, view.centers, points, labels))
    if subject.loadings and view.loadings is not None:
        callouts.draw_loadings(view.loadings, view.columns)
    most_named = MOST_NAMED_POINTS // (3 if style.on_phone() else 1)
    if view.names is not None and len(view.names) <= most_named:
        callouts.name_rows(points, view.names)
    if keys:
        _draw_legend(axes, keys, across, own_figure=ax is None)
    total = int(np.sum(clustering.sizes)) + noise  # the rows may be a sample already
    part = f" ({len(points):,} drawn)" if len(points) < total else ""
    style.set_title(axes, f"{counted(total, 'row')}{part} in {counted(clustering.k, 'cluster')}")
    return figure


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


def _keys(sizes: Integers, noise: int, titles: Sequence[str]) -> dict[int, str]:
    """The legend's entries by label."""
    if len(sizes) > _MOST_IN_LEGEND:
        return {}
    keys = {
        label: f"{label + 1}. {shortened(titles[label], 40)} ({size:,})"
        if titles
        else f"{label + 1} ({size:,})"
        for label, size in enumerate(sizes)
    }
    return keys | {-1: f"none ({noise:,})"} if noise else keys


def _draw_legend(ax: Axes, keys: dict[int, str], across: int, own_figure: bool) -> None:
    marks = [Line2D([], [], ls="", marker=style.shape(at), color=style.color(at)) for at in keys]
    texts, font = legend_texts(keys.values(), 60)
    if across:
        look = style.legend_look(across) | {"prop": font, "handletextpad": 0.3}
        ax.figure.legend(marks, texts, loc="outside lower center", **look)
        return
    ax.legend(
        marks,
        texts,
        title="Cluster (rows)",
        loc="upper left" if own_figure else "best",
        bbox_to_anchor=(1, 1) if own_figure else None,
        frameon=not own_figure,
        edgecolor=style.FAINT,
        prop=font,
        title_fontsize=style.SMALL,
        handletextpad=0.2,
        alignment="left",
    )
