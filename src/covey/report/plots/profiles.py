"""Each cluster against all the rows, column by column."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from covey.errors import CoveyError, whole_number
from covey.points.arrays import Floats, Integers
from covey.report.palette import tint
from covey.report.plots import style
from covey.report.plots.lettering import lettered
from covey.report.plots.subject import is_answer, labels_of
from covey.wording import percents

if TYPE_CHECKING:
    from covey.profiles import Profiles, Statistic

MOST_CLUSTERS = 12
_MOST_NAMED = 6
_ROW = 0.28  # inches
_FULL_BAR = 1.6  # the contrast that fills half of a cell


def plot_profiles(
    X: Any, clustering: Any = None, ax: Axes | None = None, *, columns: int = 12
) -> Figure:
    """Each cluster's figure in the `columns` that differ most, with a bar from the overall one.

    `X` is the table before any scaling, and `clustering` a result or its labels. `X` may instead
    be what `covey.describe` or `covey.cluster` returned. Of many clusters, the 12 largest show.
    """
    from covey.profiles import Profiles, describe

    if clustering is not None:
        X = describe(X, labels_of(clustering))
    profiles = X.profiles if is_answer(X) else X
    if not isinstance(profiles, Profiles):
        raise CoveyError("plot_profiles needs the clustering of these rows, or their labels")
    statistics = profiles.leading_statistics(whole_number("columns", columns))
    shown = np.sort(np.argsort(-profiles.sizes, kind="stable")[:MOST_CLUSTERS])
    headings, font = _headings(profiles, shown)
    head = 0.1 + 0.135 * max(heading.count("\n") + 1 for heading in headings)
    # On a phone, a column's name takes a line of its own above its figures.
    pitch = 1.6 if style.on_phone() else 1.0
    rows = pitch * np.arange(1, len(statistics) + 1) - 1

    figure, ax = style.canvas(ax, head + 0.1 + _ROW * pitch * max(len(statistics), 2))
    ax.spines[:].set_visible(False)
    ax.set(xlim=(-0.5, len(shown) + 0.35), ylim=(pitch * max(len(statistics), 1) - 0.5, -0.62))
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    size = 7.5 if len(shown) <= _MOST_NAMED else 6.5 if len(shown) <= 9 else 5.5
    places = [*range(len(shown)), len(shown) - 0.08]
    ax.set_xticks(places, headings, fontsize=size, **font)
    names, font = lettered(
        (statistic.label for statistic in statistics), 48 if style.on_phone() else 34
    )
    if style.on_phone():
        ax.set_yticks([])
        for row, name in zip(rows, names, strict=True):
            ax.text(-0.45, row - 0.72, name, size=style.SMALL, va="center", color=style.INK, **font)
    else:
        ax.set_yticks(rows, names, fontsize=7.5, **font)
    for place, cluster in enumerate(shown):
        color = style.color(cluster)
        ax.axvspan(place - 0.47, place + 0.47, color=tint(color, 0.07), linewidth=0)
        ax.plot([place - 0.47, place + 0.47], [-0.6] * 2, color=color, lw=4, solid_capstyle="butt")
        _draw_bars(
            ax, place, rows, [statistic.contrasts[cluster] for statistic in statistics], color
        )
    ax.hlines(rows[:-1] + 0.47, -0.5, len(shown) - 0.5, color="white", linewidth=1.6)
    for row, statistic in zip(rows, statistics, strict=True):
        _write_figures(ax, row, statistic, shown, places, size)
    if not statistics:
        style.say(
            ax,
            "An embedding's coordinates have no profiles"
            if profiles.coordinates
            else "No column varies",
        )
    return figure


def _headings(profiles: Profiles, shown: Integers) -> tuple[list[str], dict[str, Any]]:
    names, font = lettered((profiles.names[cluster] for cluster in shown), 60)
    letters = (56 if style.on_phone() else 72) // (len(shown) + 1) + 1
    headings, shares = [], percents(profiles.sizes.tolist())
    for cluster, name in zip(shown, names, strict=True):
        share = shares[cluster]
        if len(shown) <= (3 if style.on_phone() else _MOST_NAMED):
            lines = textwrap.wrap(f"{cluster + 1}. {name}", letters, max_lines=4, placeholder="…")
            headings.append("\n".join([*lines, f"({share})"]))
        else:
            headings.append(f"{cluster + 1}\n({share})")
    return [*headings, "All\nrows" if style.on_phone() else "All rows"], font


def _draw_bars(ax: Axes, place: int, rows: Floats, contrasts: Sequence[float], color: str) -> None:
    ends = place + 0.45 * np.clip(np.divide(contrasts, _FULL_BAR), -1, 1)
    bars = [
        [(place, row + 0.1), (end, row + 0.1), (end, row + 0.34), (place, row + 0.34)]
        for row, end in zip(rows, ends, strict=True)
    ]
    ax.add_collection(PolyCollection(bars, facecolors=color, linewidths=0), autolim=False)
    ax.vlines([place] * len(rows), rows + 0.04, rows + 0.4, color=style.INK, linewidth=0.6)


def _write_figures(
    ax: Axes,
    row: float,
    statistic: Statistic,
    shown: Integers,
    places: Sequence[float],
    size: float,
) -> None:
    texts = [*(statistic.text(cluster) for cluster in shown), statistic.text()]
    fitted = min(
        size, (380 if style.on_phone() else 520) / ((len(shown) + 1) * max(map(len, texts)))
    )
    stressed = [*(np.abs(statistic.contrasts[shown]) >= 0.5), False]
    for place, text, bold in zip(places, texts, stressed, strict=True):
        look = {"size": fitted, "color": style.INK, "weight": "bold" if bold else "normal"}
        height = row if place == places[-1] else row - 0.19
        ax.text(place, height, text, look, ha="center", va="center", in_layout=False)
