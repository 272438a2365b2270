"""k-means on real embeddings and images, at large k."""

import os
from collections.abc import Callable, Iterator
from functools import cache, partial
from statistics import geometric_mean
from typing import Any, NamedTuple

import faiss
import numpy as np
from matplotlib.figure import Figure
from sklearn.cluster import KMeans
from superkmeans import SuperKMeans

import covey
from benchmarks import data
from benchmarks.kmeans import ROUNDS, error_of
from benchmarks.measure import agree, best, warm
from benchmarks.page import PAGE, Table, seconds, times

KS = {"MiniLM": (77, 512), "Fashion-MNIST": (256, 1024, 4096), "Photo patches": (1024,)}
QUANTIZERS = ("sq8", "lvq4", "rabitq")

rows_of = cache(data.wide_sets)


class Run(NamedTuple):
    seconds: float
    error: float


def cases() -> Iterator[tuple[str, str, int]]:
    for name, rows in rows_of().items():
        for k in KS[name]:
            yield f"{name}, {data.shape(rows).removesuffix(' float32')}, k={k:,}", name, k


def _sklearn(rows: Any, k: int, rounds: int) -> Any:
    return KMeans(k, init=data.starts(rows, k), max_iter=rounds, tol=0).fit(rows).cluster_centers_


def _faiss(rows: Any, k: int, rounds: int) -> Any:
    sizes = {"max_points_per_centroid": len(rows), "min_points_per_centroid": 1}
    fit = faiss.Kmeans(rows.shape[1], k, niter=rounds, **sizes)
    fit.train(rows, init_centroids=data.starts(rows, k))
    return fit.centroids


def _faiss_super(rows: Any, k: int, rounds: int) -> Any:
    options = faiss.SuperKMeansParameters()
    options.niter, options.min_points_per_centroid = rounds, 1
    options.max_points_per_centroid = len(rows)
    fit = faiss.SuperKMeans(rows.shape[1], k, options)
    fit.train(rows)
    return faiss.vector_to_array(fit.centroids).reshape(k, -1)


def _super(
    rows: Any, k: int, rounds: int, quantizer: str = "f32", hierarchical: bool = False
) -> Any:
    return SuperKMeans(
        k,
        rows.shape[1],
        hierarchical=hierarchical,
        quantizer=quantizer,
        iters=rounds,
        sampling_fraction=1.0,
        max_points_per_cluster=len(rows),
        early_termination=False,
        full_precision_final_centroids=quantizer != "f32",
        n_threads=os.cpu_count(),
    ).train(rows)


PEERS: dict[str, Callable[..., Any]] = {
    "SuperKMeans": _super,
    **{f"its {mode}": partial(_super, quantizer=mode) for mode in QUANTIZERS},
    "scikit-learn": _sklearn,
    "faiss": _faiss,
    "its SuperKMeans": _faiss_super,
}


def _theirs(peer: Callable[..., Any], rows: Any, k: int, rounds: int = ROUNDS) -> Run:
    # Drawing the starts is no part of a peer's work.
    drawing = best(data.starts, rows, k, repeats=1).seconds if peer in (_sklearn, _faiss) else 0
    timed = best(peer, rows, k, rounds, repeats=3)
    return Run(timed.seconds - drawing, error_of(rows, timed.result))


@cache
def slowdown(name: str, quantizer: str) -> float:
    """A quantised mode's time over that of full precision, on a trial of 4,096 rows at k=256."""
    rows = rows_of()[name][:4096]
    theirs, plain = (
        best(_super, rows, 256, ROUNDS, mode, repeats=2) for mode in (quantizer, "f32")
    )
    return theirs.seconds / plain.seconds


@cache
def peers(name: str, k: int) -> dict[str, Run]:
    hopeless = [f"its {mode}" for mode in QUANTIZERS if slowdown(name, mode) > 3]
    rows = rows_of()[name]
    return {title: _theirs(peer, rows, k) for title, peer in PEERS.items() if title not in hopeless}


@cache
def hierarchical(name: str, k: int) -> Run:
    return _theirs(partial(_super, hierarchical=True), rows_of()[name], k)


@cache
def ours(name: str, k: int, effort: int | None = None, iterations: int | None = ROUNDS) -> Run:
    """Without `effort`, from the peers' starts."""
    rows = rows_of()[name]
    start = {"init": data.starts(rows, k)} if effort is None else {"k": k, "effort": effort}
    timed = warm(covey.kmeans, rows, iterations=iterations, repeats=3, **start)
    return Run(timed.seconds, timed.result.squared_error)


def fastest(name: str, k: int) -> Run:
    """The quickest peer, of those whose error is within 1% of a run in full precision."""
    runs = peers(name, k)
    limit = 1.01 * max(ours(name, k).error, runs["SuperKMeans"].error)
    return min(run for run in runs.values() if run.error <= limit)


def _cell(run: Run, base: float) -> str:
    return f"{seconds(run.seconds)} ({run.error / base - 1:+.1%})"


def wide_lloyd() -> Table:
    table = Table(
        "Wide rows: 20 rounds of k-means",
        "Real rows in float32: text embeddings, images, and squares of 12 by 12 colour pixels from "
        "two photographs. In brackets is each error against covey's. scikit-learn and faiss share "
        "covey's starts and must agree to 0.5%; the others draw their own. A quantised mode counts "
        "only within 1%. One that takes over three times as long as full precision on a trial of "
        "4,096 rows at k=256 is not run further, and its cell gives that ratio.",
        *("Data", "covey", *PEERS, "Over the fastest"),
    )
    ratios = []
    for title, name, k in cases():
        own, runs = ours(name, k), peers(name, k)
        for peer in ("scikit-learn", "faiss"):
            agree("errors", own.error, runs[peer].error, 5e-3)
        ratios.append(fastest(name, k).seconds / own.seconds)
        cells = (
            _cell(runs[peer], own.error)
            if peer in runs
            else f"{slowdown(name, peer.removeprefix('its ')):.0f}x slower"
            for peer in PEERS
        )
        table.row(title, seconds(own.seconds), *cells, times(ratios[-1]))
    table.at_least("Every case", min(ratios), 3)
    table.at_least("Geometric mean", geometric_mean(ratios), 5)
    return table


def _against(
    table: Table, own: Callable[..., Run], peer: Callable[..., Run]
) -> tuple[float, float]:
    """Fill in a table. Returns the worst ratio of times, and the worst excess of error."""
    ratios, excesses = [], []
    for title, name, k in cases():
        mine, theirs = own(name, k), peer(name, k)
        ratios.append(theirs.seconds / mine.seconds)
        excesses.append(mine.error / theirs.error - 1)
        spent = map(seconds, (mine.seconds, theirs.seconds))
        table.row(title, *spent, times(ratios[-1]), f"{excesses[-1]:+.1%}")
    return min(ratios), max(excesses)


def wide_default() -> Table:
    table = Table(
        "Wide rows: the default fit",
        "`covey.kmeans(X, k)`, which searches and then converges, against the fastest peer's 20 "
        "rounds in the table above.",
        *("Data", "covey", "The fastest peer", "Ratio", "covey's error against it"),
    )
    ratio, excess = _against(table, partial(ours, effort=1, iterations=None), fastest)
    table.at_least("Every case", ratio, 1)
    table.target("An error 1% lower", f"at worst {excess:+.1%}", excess <= -0.01)
    return table


def wide_index() -> Table:
    table = Table(
        "Wide rows: a quick start for a vector index",
        "`covey.kmeans(X, k, effort=0, iterations=2)` against hierarchical SuperKMeans on all the "
        "rows. covey's time includes every row's exact label, which the peer does not give.",
        *("Data", "covey", "SuperKMeans", "Ratio", "covey's error against it"),
    )
    ratio, excess = _against(table, partial(ours, effort=0, iterations=2), hierarchical)
    table.at_least("Every case", ratio, 2)
    table.target("An error no higher", f"at worst {excess:+.1%}", excess <= 0)
    return table


def wide_predict() -> Table:
    table = Table(
        "Wide rows: predict",
        "From the same centres. At least 99.9% of the labels must be equal; the peers round. With "
        "few centres, much of the time goes to rounding each value once.",
        *("Data", "covey", "scikit-learn", "faiss' flat index", "Over the faster"),
    )
    ratios = []
    for title, name, k in cases():
        rows = rows_of()[name]
        fit = covey.kmeans(rows, k, effort=0, iterations=2)
        centers = fit.centers.astype(np.float32)
        estimator, index = (
            KMeans(k, init=centers, max_iter=1).fit(centers),
            faiss.IndexFlatL2(rows.shape[1]),
        )
        estimator.cluster_centers_ = centers
        index.add(centers)
        own = warm(fit.predict, rows, repeats=10)
        plain, flat = best(estimator.predict, rows, repeats=10), best(index.search, rows, 1)
        for labels in (plain.result, flat.result[1][:, 0]):
            agree("labels", (own.result == labels).mean(), 1, 1e-3)
        ratios.append(min(plain.seconds, flat.seconds) / own.seconds)
        table.row(title, *(seconds(run.seconds) for run in (own, plain, flat)), times(ratios[-1]))
    table.at_least("Every case", min(ratios), 4)
    return table


def wide_tradeoff() -> Table:
    table = Table(
        "Wide rows: time against error",
        "Each of covey's efforts, with its error against 20 rounds from random rows. The plot adds "
        "the peers; lower and further left is better.",
        *("Data", "effort=0, two rounds", "effort=0", "The default", "effort=3"),
    )
    shown = [case for case in cases() if case[2] in (512, 1024)]
    numbers: dict[str, int] = {}
    figure = Figure(figsize=(4.4 * len(shown), 4.6), layout="constrained")
    for axes, (title, name, k) in zip(
        figure.subplots(1, len(shown), squeeze=False)[0], shown, strict=True
    ):
        base = ours(name, k).error
        efforts = [ours(name, k, 0, 2), *(ours(name, k, effort, None) for effort in (0, 1, 3))]
        table.row(title, *(_cell(run, base) for run in efforts))
        spent, excess = np.array(efforts).T / [[1], [base]] - [[0], [1]]
        axes.plot(spent, excess, "o-", color="black", label="covey, by effort")
        for text, *place in zip(("0, two rounds", "0", "1", "3"), spent, excess, strict=True):
            axes.annotate(text, place, xytext=(5, 5), textcoords="offset points")
        others = {
            "covey, 20 rounds": ours(name, k),
            "SuperKMeans, hierarchical": hierarchical(name, k),
        }
        for peer, run in peers(name, k).items():
            owner = "faiss" if peer == "its SuperKMeans" else "SuperKMeans"
            others[peer.replace("its", f"{owner},")] = run
        for peer, run in others.items():
            number = numbers.setdefault(peer, len(numbers))
            marker = {"marker": "osD^vP*X<"[number], "color": f"C{number}", "linestyle": ""}
            axes.plot(run.seconds, run.error / base - 1, label=peer, **marker)
        axes.set(title=title, xscale="log", xlabel="Seconds")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        axes.yaxis.set_major_formatter("{x:+.1%}")
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("Error against 20 rounds from random rows")
    marks = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    figure.legend(marks.values(), marks, loc="outside lower center", ncols=5, frameon=False)
    figure.savefig(PAGE.with_name("time-and-error.png"), dpi=100)
    table.verdicts.append("![Time against error, for covey and its peers](time-and-error.png)")
    return table


TABLES = (wide_lloyd, wide_default, wide_index, wide_predict, wide_tradeoff)
