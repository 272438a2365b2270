"""How many clusters are in Iris and Balance? Every answer is computed from the runs.

    python examples/iris_and_balance.py [FOLDER] [-o out/iris_and_balance.html|.pdf|.docx]

FOLDER holds Iris.csv and Balance.arff; by default it is examples/data.
"""

import argparse
import math
import sys
import textwrap
from pathlib import Path

import numpy as np

import covey
from covey.report import Document, Heading, Paragraph, Picture, Tabular
from covey.report.plots import plot_clusters, plot_dendrogram, plot_errors, plot_merge_errors
from covey.selection import adjusted_rand, compare_norms, transfer_threshold
from covey.tables import read_table

KS = range(2, 8)
PS = (2, 0.5, 1, 3, 10, math.inf)
SAMPLE_SHARE = 0.1


def answer(text):
    return Paragraph(text, "finding")


def best_numbers(iris, by_k, by_level):
    """Compare the best numbers of clusters with each other, and with the classes."""
    picks = {
        "k-means, lowest error": by_k.lowest_error,
        "HAC, lowest error": by_level.lowest_error,
        "k-means, recommended": by_k.recommended,
        "HAC, recommended": by_level.recommended,
    }
    fits = {name: adjusted_rand(each.labels, iris.label.codes) for name, each in picks.items()}
    closest = max(fits, key=fits.get)
    low_k, low_level, classes = by_k.lowest_error, by_level.lowest_error, iris.label.classes
    yield Heading("How do the best numbers of clusters compare, and with the classes?", 2)
    yield answer(
        f"By lowest squared error, k-means returns k = {low_k.k} (error {low_k.squared_error:.4f}) "
        f"and HAC returns t = {low_level.threshold:g} with {low_level.k} clusters (error "
        f"{low_level.squared_error:g}), against {len(classes)} classes. Dividing a cluster lowers "
        f"the error, so this rule takes the most clusters on offer: the range ends at {KS[-1]}, "
        f"and Iris has {len(np.unique(iris.values, axis=0))} distinct rows. A rule that looks for "
        f"gaps between clusters gives {by_k.recommended.k} for k-means and "
        f"{by_level.recommended.k} for HAC. Closest to the classes is “{closest}”, with an "
        f"adjusted Rand index of {fits[closest]:.2f}, where 1 is a perfect match and 0 is chance."
    )
    yield Tabular.of(
        "The best clustering under each rule.",
        ["Rule", "Clusters", "Squared error", "Adjusted Rand with the classes"],
        ([name, each.k, each.squared_error, f"{fits[name]:.3f}"] for name, each in picks.items()),
    )
    yield Tabular.of(
        "The squared error of k-means for each k.",
        ["k", "Squared error"],
        ([row.k, f"{row.squared_error:.4f}"] for row in by_k.table),
    )
    yield Picture.of("The error falls with every cluster added.", plot_errors(by_k))
    yield Picture.of("The recommended k-means clusters.", plot_clusters(iris, by_k.recommended))
    yield Tabular.of(
        "The classes in each recommended cluster.",
        ["Cluster", *classes],
        (
            [
                f"{method} {at + 1}",
                *np.bincount(iris.label.codes[found.labels == at], minlength=len(classes)),
            ]
            for method, found in (("k-means", by_k.recommended), ("HAC", by_level.recommended))
            for at in range(found.k)
        ),
    )


def other_norms(iris):
    """Look for a norm that changes the number of clusters."""
    by_k, by_level = compare_norms(iris, PS, ks=KS), compare_norms(iris, PS, "hac")
    counts = {
        "k-means, lowest error": by_k.lowest_error_ks,
        "HAC, lowest error": by_level.lowest_error_ks,
        "k-means, recommended": by_k.recommended_ks,
        "HAC, recommended": by_level.recommended_ks,
    }
    sentences = []
    for rule, (usual, *others) in counts.items():
        changes = [f"{k} at n = {p:g}" for p, k in zip(PS[1:], others, strict=True) if k != usual]
        result = f"goes from {usual} to {', '.join(changes)}" if changes else f"stays at {usual}"
        sentences.append(f"For “{rule}” the number {result}.")
    changed = any(len(set(ks)) > 1 for ks in counts.values())
    yield Heading("Does some L_n norm change the number of clusters?", 2)
    yield answer(
        f"{'Yes' if changed else 'No'}, among n = {', '.join(f'{p:g}' for p in sorted(PS))}. "
        f"{' '.join(sentences)} The least agreement between two norms' recommended clusters is "
        f"{by_k.agreement.min():.2f} for k-means and {by_level.agreement.min():.2f} for HAC."
    )
    yield Tabular.of(
        "The number of clusters under each norm.",
        ["n", *counts],
        ([f"{p:g}", *ks] for p, *ks in sorted(zip(PS, *counts.values(), strict=True))),
    )


def error_as_it_merges(tree, cut):
    """Graph the squared error as HAC runs, and say what it shows."""
    errors, rises = tree.squared_errors, np.diff(tree.squared_errors)
    first, second = np.argsort(-rises)[:2]
    falls = int((rises < -1e-9 * errors[-1]).sum())
    yield Heading("What does the squared error do as HAC runs? Is that surprising?", 2)
    yield answer(
        f"It goes from {errors[0]:g} to {errors[-1]:.4f}, and falls at {falls or 'none'} of the "
        f"{len(rises)} merges. Halfway through it is still {errors[len(rises) // 2]:.2f}. The "
        f"largest jump, {rises[first]:.1f} or {rises[first] / errors[-1]:.0%} of the total, is "
        f"merge {first + 1}, which leaves {tree.n - first - 1} cluster(s); the next, "
        f"{rises[second]:.1f}, is merge {second + 1}. That is no surprise: a merge adds the "
        "squared distance between two centroids, weighted by the sizes, which is never negative. "
        "So the lowest error is always at the start, and it is the jumps, where two large groups "
        "join, that show the structure."
    )
    yield Picture.of("The squared error after each merge.", plot_merge_errors(tree, cut))
    yield Picture.of("The tree, with the recommended cut.", plot_dendrogram(tree, cut))


def sample_threshold(balance):
    """Carry a sample's best threshold over to the full data."""
    size = round(SAMPLE_SHARE * len(balance))
    drawn = np.random.default_rng(0).choice(len(balance), size, replace=False)
    tree, sample = covey.hac(balance.values), covey.hac(balance.values[np.sort(drawn)])
    transfers = transfer_threshold(tree, sample)
    rules = {"lowest error": transfers.lowest_error, "recommended": transfers.recommended}
    results = " ".join(
        f"By the {rule} rule, t_f = {each.t_f:g}, k_f = {each.k_f} and e_f = {each.e_f:g}, while "
        f"t_s = {each.t_s:g} gives k_s = {each.k_s} and e_s = {each.e_s:g}: "
        f"{'the same clustering' if each.k_f == each.k_s else 'another clustering'}."
        for rule, each in rules.items()
    )
    yield Heading("How do t_f, k_f and e_f compare with t_s, k_s and e_s?", 2)
    yield answer(f"The sample is {size} of the {tree.n} rows, drawn with seed 0. {results}")
    yield Tabular.of(
        "The full data at its own threshold (f) and at the sample's (s).",
        ["Rule", "t_f", "k_f", "e_f", "t_s", "k_s", "e_s"],
        ([rule, t.t_f, t.k_f, t.e_f, t.t_s, t.k_s, t.e_s] for rule, t in rules.items()),
    )
    levels = " or ".join(map(str, tree.levels.ks))
    yield answer(
        f"The full data merges at distances from {tree.heights.min():g} to {tree.heights.max():g}, "
        f"so any threshold gives {levels} clusters. The sample is sparser, and merges at "
        f"{sample.heights.min():g} to {sample.heights.max():.3g}. The lowest error is always "
        "reached before any distinct rows merge, so that rule's thresholds agree on any data and "
        "say nothing about the sample. A threshold from further up the sample's tree is too wide: "
        f"its median merge distance, {np.median(sample.heights):.3g}, leaves the full data with "
        f"k = {tree.cut(threshold=np.median(sample.heights)).k}."
    )
    yield Paragraph(covey.choose_level(tree).reason)
    yield Picture.of("The sample's tree.", plot_dendrogram(sample))


def study(folder):
    iris, balance = read_table(folder / "Iris.csv"), read_table(folder / "Balance.arff")
    if iris.label is None:
        raise covey.CoveyError(f"{iris.name} needs the class in its last column")
    tree = covey.hac(iris)
    by_k, by_level = covey.choose_k(iris, KS), covey.choose_level(tree)
    blocks = [
        Paragraph(
            "k-means and single-linkage hierarchical clustering (HAC) were run without the class "
            "column or normalisation, and with the Euclidean distance (n = 2) unless stated."
        ),
        Heading("Iris"),
        *best_numbers(iris, by_k, by_level),
        *other_norms(iris),
        *error_as_it_merges(tree, by_level.shown),
        Heading("Balance"),
        *sample_threshold(balance),
    ]
    return Document("Clustering Iris and Balance", blocks, f"covey {covey.__version__}")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parent / "data")
    parser.add_argument("-o", dest="output", default="out/iris_and_balance.html")
    given = parser.parse_args(arguments)
    document = study(given.folder)
    document.save(given.output)
    for block in document.blocks:
        if isinstance(block, Heading | Paragraph):
            print(textwrap.fill(block.text, 96), end="\n\n")
    print(f"Wrote {given.output}")


if __name__ == "__main__":
    try:
        main()
    except covey.CoveyError as error:
        sys.exit(str(error))
