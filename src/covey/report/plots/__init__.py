"""Plots of results. Each returns a Matplotlib figure, or draws on a given `ax`.

None touches pyplot or Matplotlib's settings. Clusters are numbered from 1, as in covey's files.
"""

from covey.report.plots.curves import plot_errors, plot_merge_errors, plot_scores
from covey.report.plots.dendrogram import plot_dendrogram
from covey.report.plots.gallery import all_plots
from covey.report.plots.heatmap import plot_heatmap
from covey.report.plots.profiles import plot_profiles
from covey.report.plots.scatter import plot_clusters
from covey.report.plots.silhouettes import plot_silhouettes
from covey.report.plots.style import save_png

__all__ = [
    "all_plots",
    "plot_clusters",
    "plot_dendrogram",
    "plot_errors",
    "plot_heatmap",
    "plot_merge_errors",
    "plot_profiles",
    "plot_scores",
    "plot_silhouettes",
    "save_png",
]
