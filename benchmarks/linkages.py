"""SciPy's other linkages against fastcluster, and a connectivity against scikit-learn."""

from itertools import product
from typing import Any

import fastcluster
import numpy as np
from scipy.spatial.distance import pdist
from sklearn.cluster import ward_tree
from sklearn.datasets import load_sample_images
from sklearn.feature_extraction.image import grid_to_graph

import covey
from benchmarks import data
from benchmarks.measure import agree, best, warm
from benchmarks.page import Table, seconds, times

_METHODS = ("single", "complete", "average", "weighted", "centroid", "median", "ward")


def _real_rows(count: int) -> list[tuple[str, Any]]:
    """Two trees can be compared only where no distances tie, so the rows move by a millionth."""
    if not data.SHARED.is_dir():
        return []
    rows = data.public("timing/letter")[:count]
    return [("letter", rows + 1e-6 * data.uniform(*rows.shape))]


def _compare(table: Table, method: str, name: str, given: Any, peer: Any) -> float:
    covey.scipy.linkage(given[:4950], method)  # enough rows, or distances, to compile everything
    ours = best(covey.scipy.linkage, given, method, repeats=2)
    theirs = best(peer, given, method, repeats=2)
    agree("heights", np.sort(ours.result[:, 2]), np.sort(theirs.result[:, 2]), 1e-7)
    ratio = theirs.seconds / ours.seconds
    table.row(
        method.capitalize(), name, seconds(ours.seconds), seconds(theirs.seconds), times(ratio)
    )
    return ratio


def scipy_rows(count: int = 20_000) -> Table:
    table = Table(
        "Weighted, centroid and median linkage",
        "`covey.scipy.linkage` on rows, against fastcluster's quickest routine: `linkage_vector`, "
        "or `linkage` for weighted. Every height must agree to 1e-7. The letter data has noise of "
        "1e-6 added, which breaks its ties.",
        *("Method", "Data", "covey", "fastcluster", "Ratio"),
    )
    made = [(make.__name__, make(count, 8)) for make in (data.blobs, data.uniform)]
    for method in ("weighted", "centroid", "median"):
        peer = fastcluster.linkage if method == "weighted" else fastcluster.linkage_vector
        ratios = [
            _compare(table, method, f"{name}, {data.shape(rows)}", rows, peer)
            for name, rows in (*made, *_real_rows(count))
        ]
        table.at_least(f"{method.capitalize()}, 8 columns", min(ratios[: len(made)]), 3)
    return table


def scipy_condensed(count: int = 20_000) -> Table:
    table = Table(
        "Linkage from condensed distances",
        "`covey.scipy.linkage` against `fastcluster.linkage`; both leave the input as it was. "
        "Every height must agree to 1e-7.",
        *("Method", "Data", "covey", "fastcluster", "Ratio"),
    )
    ratios = []
    for name, rows in (
        ("blobs", data.blobs(count, 8)),
        ("uniform", data.uniform(count // 10, 50)),
        *_real_rows(count // 4),
    ):
        flat, name = pdist(rows), f"{name}, {data.shape(rows)}"
        ratios += [_compare(table, method, name, flat, fastcluster.linkage) for method in _METHODS]
    table.at_least("Each method", min(ratios), 1.5)
    return table


def scipy_small() -> Table:
    table = Table(
        "Linkage of few rows",
        "`covey.scipy.linkage` on blobs of 8 columns, against fastcluster's quickest routine. A "
        "cell is how many times faster covey is, by the best of 50 calls each. Every height must "
        "agree to 1e-7.",
        *("Input", "Rows", "covey, at most", *map(str.capitalize, _METHODS)),
    )
    for form, count in product(("Rows", "Condensed"), (30, 300, 700)):
        rows, spent, ratios = data.blobs(count, 8), [], []
        given = rows if form == "Rows" else pdist(rows)
        for method in _METHODS:
            ours = warm(covey.scipy.linkage, given, method, repeats=50)
            theirs = best(fastcluster.linkage, given, method, repeats=50)
            agree("heights", np.sort(ours.result[:, 2]), np.sort(theirs.result[:, 2]), 1e-7)
            quickest = theirs.seconds
            if form == "Rows" and method not in ("complete", "average", "weighted"):
                by_vector = best(fastcluster.linkage_vector, rows, method, repeats=50)
                quickest = min(quickest, by_vector.seconds)
            spent.append(ours.seconds)
            ratios.append(quickest / ours.seconds)
        table.row(form, str(count), seconds(max(spent)), *map(times, ratios))
        table.at_least(f"{form}, {count}, each method", min(ratios), 1.5)
    return table


def connectivity(side: int = 512) -> Table:
    table = Table(
        "Ward with a connectivity",
        f"{side} x {side} pixels, each joined to its four neighbours, against scikit-learn's "
        "`ward_tree`. The merges must be the same, and in the same order. The photograph is "
        "scikit-learn's two samples, one above the other, in whole numbers with many ties.",
        *("Image", "covey", "scikit-learn", "Ratio"),
    )
    photo = np.vstack(load_sample_images().images)[:side, :side].reshape(-1, 3).astype(np.float64)
    waves = np.sin(np.indices((side, side)) / 30).prod(axis=0).reshape(-1, 1)
    grid, ratios = grid_to_graph(side, side), []
    for name, rows in (("photograph", photo), ("noisy waves", waves + data.uniform(side**2, 1))):
        ours = warm(lambda rows: covey.hac(rows, "ward", connectivity=grid).to_scipy(), rows)
        theirs = best(ward_tree, rows, connectivity=grid, return_distance=True, repeats=1)
        agree("merges", ours.result[:, :2], theirs.result[0], 0)
        agree("heights", ours.result[:, 2], theirs.result[-1], 1e-12)
        ratios.append(theirs.seconds / ours.seconds)
        table.row(name, seconds(ours.seconds), seconds(theirs.seconds), times(ratios[-1]))
    table.at_least("Each image", min(ratios), 10)
    return table


TABLES = (scipy_rows, scipy_condensed, scipy_small, connectivity)
