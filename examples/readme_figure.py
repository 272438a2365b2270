"""Draw docs/iris.png: two of covey's plots on axes of our own.

python examples/readme_figure.py [FILE]
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

import covey
from covey.report.plots import plot_clusters, plot_dendrogram, save_png
from covey.tables import read_table

EXAMPLES = Path(__file__).parent

rows = read_table(EXAMPLES / "data" / "Iris.csv").values
tree = covey.hac(rows, linkage="ward")

figure = Figure(figsize=(10, 3.6), layout="constrained")
left, right = figure.subplots(1, 2)
plot_clusters(rows, covey.kmeans(rows, 3), left)
plot_dendrogram(tree, tree.cut(k=3), right)
save_png(figure, sys.argv[1] if len(sys.argv) > 1 else EXAMPLES.parent / "docs" / "iris.png", 110)
