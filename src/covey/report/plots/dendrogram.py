"""The tree of merges, coloured as a cut divides it."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from covey.errors import CoveyError, whole_number
from covey.points.arrays import Integers
from covey.report.plots import style
from covey.report.plots.classes import Classes
from covey.report.plots.lettering import lettered
from covey.wording import counted

if TYPE_CHECKING:
    from covey.hierarchy import Cut, Hierarchy, TreeMethod

_MOST_WHOLE = 160
_CONDENSED = 40
_MOST_NAMED = 64
_MIXED = -1  # of several clusters: drawn in grey


@dataclass(frozen=True, eq=False)
class _Branch:
    """A subtree as drawn."""

    x: float
    height: float
    label: int
    rows: Integers  # of a tip


def plot_dendrogram(
    tree: Hierarchy,
    cut: Cut | None = None,
    ax: Axes | None = None,
    *,
    names: Sequence[str] | None = None,
    leaves: int | None = None,
    classes: Any = None,
) -> Figure:
    """The tree, with each cluster of `cut` in its colour and the cut as a dashed line.

    A large tree is condensed to its top merges, with at most `leaves` branches, each marked with
    its number of rows; for a cut with a `min_size`, to the merges of its largest branches.
    A single row is marked with its entry in `names`, or its number from 1. With `classes`, each
    row's known class, a strip shows those of each branch.
    """
    labels = None if cut is None else cut.labels
    known = None if classes is None else Classes.of(classes)
    lists = {"the cut has": labels, "names are given for": names}
    for what, given in {**lists, "classes are given for": known.codes if known else None}.items():
        if given is not None and len(given) != tree.n:
            raise CoveyError(f"the tree has {tree.n:,} rows, but {what} {len(given):,}")
    crowding = 2 if style.on_phone() else 1
    if leaves is None:
        wanted = max(_CONDENSED // crowding, min(cut.k if cut else 0, _MOST_WHOLE))
        leaves = tree.n if tree.n <= _MOST_WHOLE else wanted
    leaves = min(whole_number("leaves", leaves), tree.n)
    least = 1 if cut is None else cast("TreeMethod", cut.method).min_size
    main = _main_merges(tree, leaves, least) if least > 1 and leaves < tree.n else np.arange(0)
    merges = main if len(main) else np.arange(tree.n - leaves, tree.n - 1)
    tips, links = _lay_out(tree, cut, merges)

    own_figure = ax is None
    figure, ax = style.canvas(ax, 4.0 if names is None or len(tips) > _MOST_NAMED else 4.8)
    ax.add_collection(
        LineCollection(
            [[(low.x, low.height), (low.x, top.height), (top.x, top.height)] for low, top in links],
            colors=[style.color(low.label) for low, _ in links],
            linewidths=1.3 if len(tips) <= _MOST_NAMED else 0.8,
        )
    )
    top = float(np.max(tree.heights[merges], initial=0)) or 1.0
    bottom = -0.085 * top if cut else 0
    if known:
        _draw_classes(ax, known, tips, bottom, 0.05 * top)
        bottom -= 0.07 * top
        if own_figure:
            figure.legend(loc="outside lower center", **known.legend)
        else:  # beside the legend of the cut, which is the one that axes have room for
            narrow: dict[str, Any] = known.legend | {"ncols": 1}
            ax.add_artist(Legend(ax, loc="upper right", **narrow))
    ax.set(xlim=(-1, len(tips)), ylim=(bottom, 1.04 * top))
    ax.set_yticks([tick for tick in ax.get_yticks() if 0 <= tick <= 1.04 * top])
    if cut is not None:
        if not len(main):  # else the clusters may stand at different heights
            _draw_cut(ax, tree, cut)
        _number_clusters(ax, tips, top, crowding)
    legend = _name_tips(ax, tips, names, crowding * len(tips))
    if between := tree.n - sum(len(tip.rows) for tip in tips):
        legend += f"\n{counted(between, 'more row joins', 'more rows join')} between these merges"
    style.set_labels(ax, legend, f"Merge distance ({tree.distance})")
    which = "main" if len(main) else "last"
    part = f": the {which} {len(merges):,} of {tree.n - 1:,} merges" if leaves < tree.n else ""
    style.set_title(ax, f"{tree.linkage.capitalize()} linkage{part}")
    return figure


def _main_merges(tree: Hierarchy, leaves: int, min_size: int) -> Integers:
    """Those whose smaller part is largest. The last merges of such a tree only add stray rows."""
    smaller = tree.nodes.sizes[tree.nodes.children[:, :2]].min(axis=1)
    is_branch = smaller >= min(min_size, tree.n // leaves)
    return np.flatnonzero(is_branch & (smaller > np.partition(smaller, -leaves)[-leaves]))


def _lay_out(
    tree: Hierarchy, cut: Cut | None, merges: Integers
) -> tuple[list[_Branch], list[tuple[_Branch, _Branch]]]:
    """The tips from left to right, and each branch with its parent, where `merges` are drawn."""
    nodes, n = tree.nodes, tree.n
    # A node's rows are a range of the leaf order, so a start in that range is of a node under it.
    tops: list[tuple[int, int]] = []  # the start and the node of each tree drawn so far, in order
    pairs, ends = [], []
    for merge in merges.tolist():
        pair = []
        for child in nodes.children[merge, :2].tolist():
            at = bisect_left(tops, (nodes.starts[child], 0))
            if at < len(tops) and tops[at][0] < nodes.starts[child] + nodes.sizes[child]:
                pair.append(tops.pop(at)[1])
            else:
                pair.append(child)
                ends.append(child)
        pairs.append(pair)
        insort(tops, (int(nodes.starts[n + merge]), n + merge))

    branches: dict[int, _Branch] = {}
    for place, node in enumerate(sorted(ends or [2 * n - 2], key=lambda end: nodes.starts[end])):
        rows = nodes.order[nodes.starts[node] :][: nodes.sizes[node]]
        branches[node] = _Branch(place, 0.0, _label(cut, rows), rows)
    tips, links = list(branches.values()), []
    for merge, (a, b) in zip(merges.tolist(), pairs, strict=True):
        left, right = branches[a], branches[b]
        label = left.label if left.label == right.label else _MIXED
        top = _Branch((left.x + right.x) / 2, float(tree.heights[merge]), label, left.rows[:0])
        branches[n + merge] = top
        links += [(left, top), (right, top)]
    return tips, links


def _label(cut: Cut | None, rows: Integers) -> int:
    labels = cut.labels[rows] if cut else np.zeros(1, int)
    return int(labels[0]) if labels.min() == labels.max() else _MIXED


def _draw_cut(ax: Axes, tree: Hierarchy, cut: Cut) -> None:
    """A line in the gap above the highest merge made."""
    heights = np.asarray(tree.ceilings)
    above = heights[heights > cut.threshold]
    level = (cut.threshold + float(above.min())) / 2 if len(above) else cut.threshold
    name = f"Cut: {counted(cut.k, 'cluster')}"
    ax.axhline(level, color=style.INK, linestyle=(0, (4, 3)), linewidth=0.9, label=name)
    corner = (1, 0.97) if style.on_phone() else (1, 1)  # clear of a title that fills its line
    ax.legend(
        loc="lower right", bbox_to_anchor=corner, frameon=False, fontsize=style.SMALL, borderpad=0
    )


def _number_clusters(ax: Axes, tips: list[_Branch], top: float, crowding: int) -> None:
    """A bar under each cluster, with its number where there is room."""
    runs = [(label, list(run)) for label, run in groupby(tips, lambda tip: tip.label)]
    ax.add_collection(
        LineCollection(
            [[(run[0].x - 0.45, -0.01 * top), (run[-1].x + 0.45, -0.01 * top)] for _, run in runs],
            colors=[style.color(label) for label, _ in runs],
            linewidths=3,
        ),
        autolim=False,
    )
    crowded = crowding * len(runs) > 30
    free = -np.inf  # where the last number ends, in tips
    for label, run in runs:
        x, text = (run[0].x + run[-1].x) / 2, str(label + 1)
        half = crowding * len(tips) * (0.0075 if crowded else 0.008 * len(text))
        if label != _MIXED and x - half >= free:
            look = {"size": 5.5, "rotation": 90} if crowded else {"size": 7}
            ax.text(x, -0.052 * top, text, look, weight="bold", ha="center", va="center")
            free = x + half


def _draw_classes(ax: Axes, known: Classes, tips: list[_Branch], top: float, height: float) -> None:
    """Under each tip, a bar that is divided among its rows' classes."""
    sizes, width = [len(tip.rows) for tip in tips], len(known.names)
    codes = known.codes[np.concatenate([tip.rows for tip in tips])]
    places = np.repeat(np.arange(len(tips)), sizes) * width + codes
    shares = np.bincount(places, minlength=len(tips) * width).reshape(-1, width).T / sizes
    floors = top - height * (0.2 + shares.cumsum(axis=0))
    for color, floor, share in zip(known.colors, floors, shares, strict=True):
        edges = np.arange(len(tips) + 1) - 0.5
        ax.stairs(floor + height * share, edges, baseline=floor, fill=True, color=color, lw=0)


def _name_tips(ax: Axes, tips: list[_Branch], names: Sequence[str] | None, across: int) -> str:
    """Mark the tips where there is room, and return what the marks mean.

    At their spacing, `across` tips would fill a page's width.
    """
    condensed = any(len(tip.rows) > 1 for tip in tips)
    ax.tick_params(axis="x", length=0)
    if across > _MOST_NAMED:
        ax.set_xticks([])
        return "Branches" if condensed else "Rows"

    def mark(rows: Integers) -> object:
        if len(rows) > 1:
            return f"({len(rows):,})"
        return rows[0] + 1 if names is None else names[rows[0]]

    texts, font = lettered((mark(tip.rows) for tip in tips), 22)
    upright = across * (1 + max(map(len, texts))) > 75
    size = style.SMALL if across <= 30 else 7 if across <= _CONDENSED else 5.5
    ax.set_xticks(range(len(tips)), texts, rotation=90 if upright else 0, fontsize=size, **font)
    return "Row, or (rows in the branch)" if condensed else "Row"
