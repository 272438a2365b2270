"""k-means and single linkage on four course files, with the report and the zip to hand in.

    python examples/assignment3.py FOLDER [--format docx|pdf] [--out DIR]

FOLDER holds Iris.csv, YeastGene.csv, Example.csv, Utilities.csv, Iris_Initial_Centroids.csv and
YeastGene_Initial_Centroids.csv. The zip holds them too, so this script runs again from inside it.
"""

import argparse
import inspect
import sys
import zipfile
from pathlib import Path

import numpy as np

import covey
from covey import textbook
from covey.report import Document, Heading, Paragraph, Picture, Tabular, code_section
from covey.report.plots import plot_clusters, plot_dendrogram, save_png
from covey.tables import read_table

ROUNDS = {"Iris": 12, "YeastGene": 7}
TREES = ("Example", "Utilities")
FILES = [f"{name}.csv" for name in (*ROUNDS, *TREES)]
FILES += [f"{name}_Initial_Centroids.csv" for name in ROUNDS]

# What the assignment says a correct program gives.
IRIS_CENTROIDS = [
    [5.006, 3.418, 1.464, 0.244],
    [6.8538, 3.0769, 5.7154, 2.0538],
    [5.8836, 2.741, 4.3885, 1.4344],
]
EXAMPLE_MERGES = [[1, 2, 7], [3, 7, 8], [4, 5, 9], [6, 9, 10], [8, 10, 11]]


def require(condition, problem):
    if not condition:
        raise covey.CoveyError(problem)


def run_kmeans(folder, name, out):
    """Steps 3 to 5. The report lists the textbook code, so that must give the same centroids."""
    rows = read_table(folder / f"{name}.csv").values
    starts = read_table(folder / f"{name}_Initial_Centroids.csv").values
    fit = covey.kmeans(rows, init=starts, iterations=ROUNDS[name])
    centroids, _ = textbook.kmeans(rows, starts, ROUNDS[name])
    require(np.allclose(centroids, fit.centers), f"the textbook code differs on {name}")
    clustered = np.column_stack([rows, fit.labels + 1])
    np.savetxt(out / f"{name}_kmeans_cluster.csv", clustered, "%.15g", ",")
    figure = plot_clusters(rows, fit)
    save_png(figure, out / f"{name}_kmeans_cluster.png")
    return fit, figure


def run_hac(folder, name, out):
    """Steps 6 and 7."""
    rows = read_table(folder / f"{name}.csv").values
    tree = covey.hac(rows)
    merges, _ = textbook.hac(rows)
    require(np.array_equal(merges, tree.merges), f"the textbook code differs on {name}")
    np.savetxt(out / f"{name}_merge_order.txt", tree.merges, "%d")
    return tree


def centroid_table(name, fit):
    return Tabular.of(
        f"The centroids on {name}, with k = {fit.k} and T = {ROUNDS[name]}.",
        ["Cluster", "Objects", *(f"Attr. {at + 1}" for at in range(fit.centers.shape[1]))],
        (
            [at + 1, size, *(f"{value:.4f}" for value in center)]
            for at, (size, center) in enumerate(zip(fit.sizes, fit.centers, strict=True))
        ),
    )


def merge_table(name, tree):
    return Tabular.of(
        f"The order of merging on {name}. The objects are clusters 1 to {tree.n}.",
        ["Step", "Cluster", "With", "Becomes", "Distance"],
        (
            [step, *merge, f"{height:.4f}"]
            for step, (merge, height) in enumerate(zip(tree.merges, tree.heights, strict=True), 1)
        ),
    )


def write_up(folder, out):
    """The four parts of step 8, then the checks of steps 3, 4 and 6."""
    iris, iris_figure = run_kmeans(folder, "Iris", out)
    right = iris.centers.shape == (3, 4) and np.allclose(iris.centers, IRIS_CENTROIDS, 0, 5e-5)
    require(right, "the Iris centroids are not the assignment's; are these the course's files?")
    yeast, yeast_figure = run_kmeans(folder, "YeastGene", out)
    example = run_hac(folder, "Example", out)
    require(example.merges.tolist() == EXAMPLE_MERGES, "Example.csv merges in another order")
    utilities = run_hac(folder, "Utilities", out)

    state = "had settled" if yeast.converged else "were still changing"
    _, *code = code_section()
    blocks = [
        Heading("1. The centroids on YeastGene"),
        Paragraph(
            f"k-means ran from the given centroids, with the Euclidean distance and no "
            f"normalisation. After {yeast.iterations} iterations the labels {state}, and the "
            f"squared error was {yeast.squared_error:.4f}."
        ),
        centroid_table("YeastGene", yeast),
        Heading("2. The clusters on YeastGene"),
        Picture.of("YeastGene after PCA, by cluster. Numbers mark the centroids.", yeast_figure),
        Heading("3. The order of merging on Utilities"),
        Paragraph("The distance between two clusters is that of their two closest objects (Min)."),
        merge_table("Utilities", utilities),
        Picture.of("The same merges as a dendrogram.", plot_dendrogram(utilities)),
        Heading("4. The code"),
        *code,
        Heading("Checks on Iris and Example"),
        Paragraph("Both tables match the values that the assignment gives."),
        centroid_table("Iris", iris),
        merge_table("Example", example),
        Picture.of("Iris after PCA, by cluster.", iris_figure),
    ]
    return Document("Assignment 3", blocks, "k-means and agglomerative clustering")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="the folder of the six data files")
    parser.add_argument("--format", choices=["docx", "pdf"], default="docx", help="of the report")
    parser.add_argument("--out", type=Path, default=Path("out"), help="default: out")
    given = parser.parse_args(arguments)
    if absent := [name for name in FILES if not (given.folder / name).is_file()]:
        parser.error(f"{given.folder} lacks {', '.join(absent)}")

    given.out.mkdir(parents=True, exist_ok=True)
    report = given.out / f"Assignment3.{given.format}"
    write_up(given.folder, given.out).save(report)
    with zipfile.ZipFile(given.out / "Assignment3.zip", "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.write(report, report.name)
        bundle.writestr("assignment3.py", Path(__file__).read_bytes())
        bundle.writestr("textbook.py", inspect.getsource(textbook))
        for name in FILES:
            bundle.writestr(f"data/{name}", (given.folder / name).read_bytes())
    print(f"Iris and Example match the assignment. Wrote {report} and {bundle.filename}")


if __name__ == "__main__":
    try:
        main()
    except (covey.CoveyError, OSError) as error:
        sys.exit(str(error))
