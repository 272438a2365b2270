"""Every row's silhouette, cluster by cluster."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import StepPatch

from covey.errors import CoveyError
from covey.fitting.scoring import row_scores
from covey.report.plots import style
from covey.report.plots.subject import is_answer
from covey.scores.row_scores import RowScores

_MOST_STEPS = 400  # in one cluster's outline
_MOST_NUMBERED = 30


def plot_silhouettes(X: Any, clustering: Any = None, ax: Axes | None = None) -> Figure:
    """A bar for each row, from the best fit in its cluster down, and a line at the mean.

    `X` is the rows as they were clustered, and `clustering` a result or its labels. `X` may
    instead be what `covey.row_scores` or `covey.cluster` returned.
    """
    if is_answer(found := X if clustering is None else clustering):
        scores = found.row_scores
    else:
        scores = X if clustering is None else row_scores(X, clustering)
    if not isinstance(scores, RowScores):
        raise CoveyError("plot_silhouettes needs the clustering of these rows, or their labels")
    members = scores.borderline(len(scores.labels))
    figure, ax = style.canvas(ax, float(np.clip(1.5 + 0.18 * len(members), 2.3, 4.4)))
    gap, top, middles = 0.12 * len(scores.labels) / len(members), 0.0, []
    for cluster, rows in enumerate(members):
        edges = np.linspace(0, len(rows), min(len(rows), _MOST_STEPS) + 1).round().astype(int)
        widths = scores.silhouettes[rows[::-1]][(edges[:-1] + edges[1:]) // 2]
        if len(rows):
            block = StepPatch(widths, top + edges, orientation="horizontal", linewidth=0)
            block.set_color(style.color(cluster))
            ax.add_artist(block)  # `stairs` would spend longer on the limits than on the drawing
        middles.append(top + len(rows) / 2)
        top += len(rows) + gap
    mean = float(np.nanmean(scores.silhouettes))
    ax.axvline(0, color=style.MUTED, linewidth=0.8)
    ax.axvline(mean, color=style.INK, linestyle=(0, (4, 3)), linewidth=0.9)
    ax.set(xlim=(min(float(np.nanmin(scores.silhouettes)), 0) - 0.05, 1), ylim=(top, -gap))
    numbered = range(0, len(members), -(-len(members) // _MOST_NUMBERED))
    ax.set_yticks([middles[at] for at in numbered], [str(at + 1) for at in numbered])
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    style.set_labels(ax, "Silhouette: 0 is on the border with another cluster", "Cluster")
    style.set_title(ax, f"How well each row fits its cluster (mean {mean:.2f}, dashed)")
    return figure
