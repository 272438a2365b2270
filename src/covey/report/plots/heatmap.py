"""Every value as a colour, with like rows and like columns side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from covey.fitting import hac
from covey.hierarchy import Hierarchy
from covey.hierarchy.leaf_order import leaves_in_order, optimal_flips
from covey.linkages import LinkageName
from covey.points import Workers
from covey.points.arrays import Floats, Integers, is_table
from covey.points.pairs import between_groups, grouped
from covey.report.plots import style
from covey.report.plots.classes import Classes
from covey.report.plots.lettering import lettered
from covey.report.plots.subject import (
    as_clustered,
    check_lengths,
    labels_of,
    row_names,
    rows_to_draw,
)
from covey.wording import counted

_MOST_BRANCHES = 1000  # about one for each line of pixels
_MOST_LINES = 2000
_MOST_NAMED = 70
_MOST_IN_LEGEND = 12


@dataclass(frozen=True, eq=False)
class _Arrangement:
    order: Integers
    links: Floats  # (merges, 4, 2): each one's corners, as place and height


def plot_heatmap(
    X: Any,
    clustering: Any = None,
    *,
    tree: Hierarchy | None = None,
    linkage: LinkageName = "ward",
    classes: Any = None,
    names: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    scale: bool = True,
) -> Figure:
    """The values of `X`, with a dendrogram on each side in its optimal leaf order.

    Args:
        clustering: A result or its labels, for a strip of the clusters.
        tree: The rows' hierarchy. By default, `linkage` builds one on the values that are shown,
            which above 20,000 rows are a sample.
        classes: Each row's known class, for a second strip. A Table brings its own.
        names: The rows' names, and `columns` the columns'. Up to 70 are shown.
        scale: Whether each column is first brought to mean 0 and standard deviation 1.
    """
    values, own_columns = as_clustered(X, clustering)
    labels = None if clustering is None else labels_of(clustering)
    classes = X.label if classes is None and is_table(X) else classes
    known = None if classes is None else Classes.of(classes)
    count, width = values.shape
    names = row_names(X) if names is None and count <= _MOST_NAMED else names
    check_lengths(count, labels=labels, names=names, classes=known and known.codes)
    check_lengths(count, leaves=tree and tree.leaf_order)
    # A tree of all of many rows would take long, and change little in the picture.
    drawn = (
        np.arange(count)
        if tree
        else rows_to_draw(np.zeros(count, int) if labels is None else labels)
    )
    shown, filled = _shown(values[drawn].astype(np.float64), scale)
    down = _arrange(filled, tree or hac(filled, linkage))
    across = _arrange(filled.T, hac(filled.T, linkage))

    strips = {}
    if labels is not None:
        palette = [*map(style.color, range(len(style.COLORS))), style.color(-1)]
        codes = np.where(labels < 0, -1, labels % len(style.COLORS))
        strips["Cluster"] = np.array([*map(to_rgb, palette)])[codes[drawn]]
    if known:
        strips["Class"] = np.array([*map(to_rgb, known.colors)])[known.codes[drawn]]
    named = names is not None and count <= _MOST_NAMED
    figure = style.new_figure(float(np.clip(2.6 + 0.1 * count, 4, 8)) if named else 5.6)
    strip_width = 2 if style.on_phone() else 1
    grid = figure.add_gridspec(
        2, 2 + len(strips), width_ratios=[6, *[strip_width] * len(strips), 32], height_ratios=[1, 9]
    )
    figure.get_layout_engine().set(w_pad=0.01, h_pad=0.02, wspace=0, hspace=0)  # type: ignore[union-attr, call-arg]
    _draw_tree(figure.add_subplot(grid[0, -1]), across, upright=True)
    _draw_tree(figure.add_subplot(grid[1, 0]), down, upright=False)
    for at, (name, colors) in enumerate(strips.items(), 1):
        strip = figure.add_subplot(grid[1, at])
        _draw_image(strip, colors[down.order][:, None])
        strip.set_xticks([0], [name], rotation=90, fontsize=style.SMALL)

    ax = figure.add_subplot(grid[1, -1])
    image = _draw_image(ax, shown[np.ix_(down.order, across.order)], **_colors(shown, scale))
    if style.on_phone():
        bar = figure.colorbar(image, ax=ax, location="bottom", aspect=25, pad=0.02)
    else:
        bar = figure.colorbar(image, ax=ax, shrink=0.35, aspect=14, pad=0.02, anchor=(0, 1))
    bar.ax.tick_params(labelsize=7, length=2)
    bar.set_label("Standard deviations from the mean" if scale else "Value", fontsize=7)
    bar.outline.set_visible(False)
    columns = columns or own_columns or [str(at + 1) for at in range(width)]
    _name(ax.xaxis, columns, across.order, "column", rotation=90)
    ax.yaxis.tick_right()
    ax.yaxis.set_label_position("right")
    _name(ax.yaxis, names, down.order, "row")
    if len(drawn) < count:
        ax.yaxis.label.set_text(f"{counted(count, 'row')} ({len(drawn):,} drawn)")
    _add_legends(figure, labels, known)
    return figure


def _shown(values: Floats, scale: bool) -> tuple[Floats, Floats]:
    """The values to colour, and the same with each gap at its column's mean."""
    known = np.ma.masked_invalid(values)
    offsets = known - known.min(axis=0)
    unit = offsets.max(axis=0).filled(0)
    offsets /= np.where(unit > 0, unit, 1)  # so that no magnitude overflows a square
    if scale:
        deviations = offsets.std(axis=0).filled(0)
        known = (offsets - offsets.mean(axis=0)) / np.where(deviations > 0, deviations, 1)
    shown = known.filled(np.nan)
    return shown, np.where(np.isnan(shown), known.mean(axis=0).filled(0), shown)


def _colors(shown: Floats, scale: bool) -> dict[str, Any]:
    """A few extreme values do not use up the scale."""
    some = shown[:: -(-len(shown) // _MOST_LINES)]
    low, high = np.nanquantile(some, [0.005, 0.995]) if np.isfinite(some).any() else (0, 1)
    if scale or low < 0 < high:
        reach = max(-low, high) or 1
        return {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach}
    return {"cmap": "viridis", "vmin": low, "vmax": high}


def _arrange(rows: Floats, tree: Hierarchy) -> _Arrangement:
    """The optimal order of the top branches, each of which stands at the mean of its rows."""
    nodes, count = tree.nodes, tree.n
    hidden = max(count - _MOST_BRANCHES, 0)
    tips = nodes.roots(hidden)
    starts, sizes = nodes.starts[tips], nodes.sizes[tips]
    means = grouped(np.add.reduceat(rows[nodes.order], starts) / sizes[:, None])
    numbers = np.arange(2 * count - 1) - count - hidden + len(tips)
    numbers[tips] = np.arange(len(tips))
    workers = Workers.of(None)
    distances = between_groups(2.0, means, means, workers)
    children = optimal_flips(numbers[nodes.children[hidden:, :2]], distances, workers)

    ranked = leaves_in_order(children)
    order = np.concatenate([nodes.order[starts[tip] :][: sizes[tip]] for tip in ranked])
    places = np.zeros(2 * len(tips) - 1)
    heights = np.append(np.zeros(len(tips)), tree.heights[hidden:])
    places[ranked] = np.cumsum(sizes[ranked]) - sizes[ranked] / 2
    for node, pair in enumerate(children, len(tips)):
        places[node] = places[pair].mean()
    first, second, merged = *children.T, np.arange(len(tips), len(places))
    corners = [places[[first, first, second, second]], heights[[first, merged, merged, second]]]
    return _Arrangement(order, np.transpose(corners))


def _draw_tree(ax: Axes, arranged: _Arrangement, upright: bool) -> None:
    links, count = arranged.links, len(arranged.order)
    top = 1.02 * (float(links[..., 1].max(initial=0)) or 1.0)
    width = 0.8 if count <= _MOST_NAMED else 0.4
    segments = list(links if upright else links[..., ::-1])
    ax.add_collection(LineCollection(segments, colors=style.INK, linewidths=width), autolim=False)
    if upright:
        ax.set(xlim=(0, count), ylim=(0, top))
    else:
        ax.set(xlim=(top, 0), ylim=(count, 0))
    ax.set_axis_off()


def _draw_image(ax: Axes, cells: Floats, **colors: Any) -> Any:
    """Of more rows than an image has lines, each line is the mean of a few."""
    count, width = cells.shape[:2]
    if count > _MOST_LINES:
        starts = np.arange(_MOST_LINES) * count // _MOST_LINES
        known = np.add.reduceat(~np.isnan(cells), starts, dtype=np.int64)
        sums = np.add.reduceat(np.nan_to_num(cells), starts)
        cells = np.divide(sums, known, out=np.full_like(sums, np.nan), where=known > 0)
    extent = (-0.5, width - 0.5, count - 0.5, -0.5)
    ax.spines[:].set_visible(False)
    ax.set(xticks=[], yticks=[])
    ax.tick_params(length=0, labelcolor=style.INK)
    return ax.imshow(cells, aspect="auto", interpolation="nearest", extent=extent, **colors)


def _name(axis: Any, names: Sequence[str] | None, order: Integers, noun: str, **look: Any) -> None:
    across = len(order) * (2 if style.on_phone() and noun == "column" else 1)
    if names is None or across > _MOST_NAMED:
        axis.set_label_text(counted(len(order), noun), fontsize=style.SMALL, color=style.INK)
        return
    texts, font = lettered((names[at] for at in order), 22)
    size = style.SMALL if across <= 24 else 6.5 if across <= 50 else 4.5
    axis.set_ticks(range(len(order)), texts, fontsize=size, **font, **look)


def _add_legends(figure: Figure, labels: Integers | None, known: Classes | None) -> None:
    if labels is not None and 0 < (k := int(labels.max()) + 1) <= _MOST_IN_LEGEND:
        spelled = k <= (3 if style.on_phone() else 6)
        figure.legend(
            [Patch(color=style.color(label)) for label in range(k)],
            [f"Cluster {label + 1}" if spelled else str(label + 1) for label in range(k)],
            loc="outside upper center",
            fontsize=style.SMALL,
            **style.legend_look(min(k, 6) if style.on_phone() else k),
        )
    if known:
        figure.legend(loc="outside lower center", **known.legend)
