"""Hierarchies against quitefastmst and fastcluster."""

from statistics import geometric_mean
from typing import Any

import fastcluster
import numpy as np
from quitefastmst import mst_euclid

import covey
from benchmarks import data
from benchmarks.measure import agree, best, python, warm
from benchmarks.page import Table, megabytes, seconds, times

_LARGE_TREE = """
import sys, time, covey
from benchmarks.data import blobs
rows = blobs(int(sys.argv[2]), int(sys.argv[3]))
start = time.perf_counter()
covey.hac(rows, sys.argv[1])
print(time.perf_counter() - start)
"""


def _both_kinds(*shapes: tuple[int, int]) -> list[tuple[str, Any]]:
    return [
        (make.__name__, make(*shape)) for shape in shapes for make in (data.blobs, data.uniform)
    ]


def _heights(rows: Any, linkage: str = "single", p: float = 2) -> Any:
    return covey.hac(rows, linkage, p=p).heights


def single() -> Table:
    table = Table(
        "Single linkage",
        "Against quitefastmst, which stops at the spanning tree; covey goes on to the merges. "
        "Every height must agree to 1e-9.",
        *("Data", "covey", "quitefastmst", "Ratio"),
    )

    def ratios(cases: list[tuple[str, Any]]) -> list[float]:
        found = []
        for name, rows in cases:
            ours, theirs = warm(_heights, rows), best(mst_euclid, rows)
            agree("heights", ours.result, np.sort(theirs.result[0]), 1e-9)
            found.append(theirs.seconds / ours.seconds)
            spent = seconds(ours.seconds), seconds(theirs.seconds)
            table.row(f"{name}, {data.shape(rows)}", *spent, times(found[-1]))
        return found

    few = ratios([*_both_kinds((10**6, 2), (10**6, 3), (200_000, 5)), *data.timing_sets().items()])
    table.at_least("Up to 5 columns and the real data, geometric mean", geometric_mean(few), 2)
    table.at_least("Each of those", min(few), 1)
    table.at_least("10 and 32 columns", min(ratios(_both_kinds((100_000, 10), (30_000, 32)))), 4)
    table.at_least("128 and 784", min(ratios(_both_kinds((20_000, 128), (10_000, 784)))), 8)
    return table


def linkages() -> Table:
    table = Table(
        "Other norms and linkages",
        "Against fastcluster: `linkage_vector` where it applies, else `linkage`. Every height must "
        "agree to 1e-9.",
        *("Work", "Data", "covey", "fastcluster", "Ratio"),
    )
    metrics = {1: "cityblock", 2: "euclidean", 3: "minkowski", np.inf: "chebychev"}
    for linkage, p, shape, least in (
        *(("single", p, (20_000, 8), aim) for p, aim in ((2, 2), (1, 5), (np.inf, 5), (3, 50))),
        ("ward", 2, (100_000, 3), 20),
        ("complete", 2, (20_000, 8), 5),
        ("average", 2, (20_000, 8), 5),
    ):
        work, ratios = f"{linkage.capitalize()}, p={p:g}", []
        for name, rows in _both_kinds(shape):
            ours = warm(_heights, rows, linkage, p)
            if linkage in ("single", "ward"):
                power = {"extraarg": p} if p == 3 else {}
                theirs = best(fastcluster.linkage_vector, rows, linkage, metrics[p], **power)
            else:
                theirs = best(fastcluster.linkage, rows, linkage)
            agree("heights", ours.result, theirs.result[:, 2], 1e-9)
            ratios.append(theirs.seconds / ours.seconds)
            spent = seconds(ours.seconds), seconds(theirs.seconds)
            table.row(work, f"{name}, {data.shape(rows)}", *spent, times(ratios[-1]))
        table.at_least(work, min(ratios), least)
    return table


def tree_growth() -> Table:
    table = Table(
        "Hierarchies: growth and memory",
        "covey alone, on blobs. Memory is the whole process's peak, the rows included.",
        *("Work", "Time", "Peak memory"),
    )
    rows = data.blobs(10**6, 3)
    spent = [warm(_heights, rows, p=p).seconds for p in (2, 1, np.inf)]
    for p, each in zip((2, 1, "inf"), spent, strict=True):
        table.row(f"Single, 1M x 3, p={p}", seconds(each), "")
    table.at_most("p=1 and inf over p=2", max(spent[1:]) / spent[0], 3)

    spent = [warm(_heights, data.blobs(count, 2)).seconds for count in (200_000, 2 * 10**6)]
    for name, each in zip(("200k", "2M"), spent, strict=True):
        table.row(f"Single, {name} x 2", seconds(each), "")
    table.at_most("The time of ten times the rows", spent[1] / spent[0], 15)

    for linkage, name, shape, most in (
        ("ward", "1M x 3", (10**6, 3), 1),
        ("complete", "100k x 8", (100_000, 8), 3),
        ("average", "100k x 8", (100_000, 8), 3),
    ):
        covey.hac(data.blobs(5000, shape[1]), linkage)
        run, work = python(_LARGE_TREE, linkage, *shape), f"{linkage.capitalize()}, {name}"
        table.row(work, seconds(float(run.result)), megabytes(run.peak))
        table.target(f"{work}, under {most} GB", megabytes(run.peak), run.peak < most * 1e9)

    rows = data.iris()
    small = max(
        warm(_heights, rows, each, repeats=100).seconds for each in covey.hierarchy.LINKAGES
    )
    table.row("Iris, the slowest linkage", seconds(small), "")
    table.target("150 rows under 2 ms", seconds(small), small < 2e-3)
    return table


TABLES = (single, linkages, tree_growth)
