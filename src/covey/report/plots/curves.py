"""Errors and scores against the number of clusters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from covey.errors import one_of
from covey.report.plots import style
from covey.wording import counted, number

if TYPE_CHECKING:
    from covey.hierarchy import Cut, Hierarchy
    from covey.selection import Choice

_SCORES = {
    "silhouette": ("Silhouette", "higher is better"),
    "calinski_harabasz": ("Calinski-Harabasz", "higher is better"),
    "davies_bouldin": ("Davies-Bouldin", "lower is better"),
}
_LINE, _PICK, _OTHER = style.COLORS[0], style.COLORS[5], style.INK
_MOST_DOTS = 70
_MOST_ON_A_LINEAR_AXIS = 200  # merges


def plot_errors(choice: Choice[Any], ax: Axes | None = None) -> Figure:
    """The squared error of each k that was tried, with both rules' picks marked."""
    figure, ax = style.canvas(ax)
    errors = {candidate.k: candidate.squared_error for candidate in choice.table}
    shown, lowest = choice.shown, choice.lowest_error
    if _draw_curve(ax, errors, shown.k, "The errors are too large for a float"):
        reach = f" up to k = {lowest.k:,}" if lowest.k < max(errors) else f": k = {lowest.k:,}"
        _mark(ax, shown.k, errors.get(shown.k), _name_of_pick(choice), "o", _PICK)
        _mark(ax, lowest.k, errors.get(lowest.k), f"Lowest error{reach}", "s", _OTHER)
        least, most = min(errors.values()), max(errors.values())
        if least > 0 and 30 * shown.squared_error < most < np.inf:  # the bend would lie on the axis
            ax.set_yscale("log")
            style.logarithmic_ticks(ax.yaxis, most / least)
        else:
            _from_zero(ax)
        _finish_errors(ax, "upper right")
    style.set_labels(ax, "Number of clusters, k", "Squared error")
    style.set_title(ax, "Squared error against k")
    return figure


def plot_scores(choice: Choice[Any], ax: Axes | None = None, *, score: str | None = None) -> Figure:
    """Three scores of each k, side by side; or one `score`, by default the silhouette, on `ax`."""
    if ax is None and score is None:
        height, grid = (5.4, (len(_SCORES), 1)) if style.on_phone() else (2.5, (1, len(_SCORES)))
        figure = style.new_figure(height)
        for panel, name in zip(figure.subplots(*grid), _SCORES, strict=True):
            _draw_score(style.canvas(panel)[1], choice, name, ticks=5)
        return figure
    figure, ax = style.canvas(ax)
    _draw_score(ax, choice, one_of("score", score or "silhouette", tuple(_SCORES)), ticks=10)
    return figure


def plot_merge_errors(tree: Hierarchy, cut: Cut | None = None, ax: Axes | None = None) -> Figure:
    """The squared error as merging goes from single rows, on the left, to one cluster."""
    figure, ax = style.canvas(ax)
    ks, errors = map(np.asarray, tree.error_curve())
    if np.isfinite(errors).all():
        order = np.argsort(-ks)
        dots = "o" if len(ks) <= _MOST_DOTS else ""
        # Between two merges the error stands still, unless some were passed over.
        steps = "steps-post" if len(ks) == tree.n else "default"
        ax.plot(ks[order], errors[order], color=_LINE, drawstyle=steps, marker=dots, markersize=3)
        if cut is not None:
            name = f"Cut: {counted(cut.k, 'cluster')}, error {number(cut.squared_error)}"
            _mark(ax, cut.k, cut.squared_error, name, "o", _PICK)
        _from_zero(ax)
        early_rise = errors[order][-max(1, round(len(ks) ** 0.6))] > 0.8 * errors.max()
        _finish_errors(ax, "lower right" if early_rise else "upper left")
    else:
        style.say(ax, "The errors are too large for a float")
    _count_axis(ax, tree.n, logarithmic=tree.n > _MOST_ON_A_LINEAR_AXIS)
    ax.xaxis.set_inverted(True)
    style.set_labels(ax, "Clusters left, as merging goes on", "Squared error")
    style.set_title(ax, f"{tree.linkage.capitalize()} linkage: squared error at each merge")
    return figure


def _name_of_pick(choice: Choice[Any]) -> str:
    pick = f"{choice.verdict.capitalize()} division" if choice.arbitrary else "Recommended"
    return f"{pick}: k = {choice.shown.k:,}"


def _draw_score(ax: Axes, choice: Choice[Any], name: str, ticks: int) -> None:
    scores = {candidate.k: getattr(candidate, name) for candidate in choice.table}
    scored = {k: score for k, score in scores.items() if score is not None}
    if _draw_curve(ax, scored, choice.shown.k, "No finite score", ticks):
        _mark(ax, choice.shown.k, scored.get(choice.shown.k), _name_of_pick(choice), "o", _PICK)
        ax.grid(axis="y", color=style.FAINT)
        if ax.get_ylim()[1] >= 1000:
            style.plain_ticks(ax.yaxis)
    for k in (k for k, score in scored.items() if score == np.inf):
        mark = ax.text(k, 1, "∞", ha="center", va="top", transform=ax.get_xaxis_transform())
        mark.set(color=_PICK, in_layout=False)
        ax.update_datalim([(k, 0)], updatey=False)
        ax.autoscale_view()
    style.set_labels(ax, "k", "")
    title, hint = _SCORES[name]
    style.set_title(ax, title + (" " if style.on_phone() else "\n") + f"({hint})", style.NORMAL)


def _draw_curve(
    ax: Axes, values: dict[int, Any], focus: int, otherwise: str, ticks: int = 10
) -> bool:
    """The finite values by k, with room around k = `focus`. If there are none, say `otherwise`."""
    ks = sorted(k for k, value in values.items() if np.isfinite(value))
    if not ks:
        style.say(ax, otherwise)
        ax.set_xticks([])
        return False
    dots = "o" if len(ks) <= _MOST_DOTS * ticks // 10 else ""
    ax.plot(ks, [values[k] for k in ks], color=_LINE, marker=dots, markersize=3, linewidth=1.4)
    span = ks[-1] / ks[0]
    _count_axis(ax, span, ticks, logarithmic=span > 10 and ks[-1] > 4 * focus)
    return True


def _count_axis(ax: Axes, span: float, ticks: int = 10, *, logarithmic: bool) -> None:
    ticks = min(ticks, 5) if style.on_phone() else ticks
    if logarithmic:
        ax.set_xscale("log")
        style.logarithmic_ticks(ax.xaxis, span if ticks >= 10 else span * 10)
    else:
        style.count_ticks(ax.xaxis, ticks)


def _mark(ax: Axes, k: int, value: float | None, name: str, shape: str, color: str) -> None:
    if value is not None and np.isfinite(value):
        size = 10 if shape == "o" else 7
        (ring,) = ax.plot(k, value, shape, ms=size, mfc="none", mec=color, mew=1.6, label=name)
        ring.set(clip_on=False, in_layout=False)


def _from_zero(ax: Axes) -> None:
    top = ax.get_ylim()[1]
    ax.set_ylim(-0.03 * top, top)
    style.plain_ticks(ax.yaxis)


def _finish_errors(ax: Axes, corner: Any) -> None:
    ax.grid(axis="y", color=style.FAINT)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc=corner, fontsize=style.SMALL, edgecolor=style.FAINT, labelspacing=0.8)
