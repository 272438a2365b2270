"""k-means against scikit-learn, faiss, SuperKMeans and bkmeans."""

import csv
import os
import tracemalloc
from collections.abc import Iterator
from statistics import geometric_mean, mean
from typing import Any

import faiss
import numpy as np
from bkmeans import BKMeans
from sklearn.cluster import KMeans, kmeans_plusplus
from superkmeans import SuperKMeans

import covey
from benchmarks import data
from benchmarks.measure import agree, best, warm
from benchmarks.page import Table, megabytes, seconds, times
from covey.distances import EUCLIDEAN
from covey.partition.seeding import seed_centers
from covey.points import Workers, as_points

ROUNDS = 20
_PUBLIC_KS = {"letter": 26, "pla85900": 100, "skin": 20}


def cases(wide: bool = True) -> Iterator[tuple[str, Any, int]]:
    def named(kind: str, rows: Any, k: int) -> tuple[str, Any, int]:
        return f"{kind}, {data.shape(rows)}, k={k}", rows, k

    for count, width, k, dtype in (
        (10**6, 2, 8, np.float64),
        (10**6, 2, 100, np.float64),
        (500_000, 16, 10, np.float64),
        (500_000, 16, 100, np.float32),
    ):
        yield named("blobs", data.blobs(count, width, k, dtype), k)
    yield named("uniform", data.uniform(200_000, 32, np.float32), 64)
    yield named("blobs", data.blobs(100_000, 128, 256, np.float32), 256)
    if wide:
        yield named("blobs", data.blobs(50_000, 768, 1000, np.float32), 1000)
    for name, rows in data.timing_sets().items():
        yield named(name, rows, _PUBLIC_KS[name])


def _sklearn(rows: Any, starts: Any, algorithm: str = "lloyd") -> Any:
    return KMeans(len(starts), init=starts, max_iter=ROUNDS, tol=0, algorithm=algorithm).fit(rows)


def _faiss(rows: Any, starts: Any) -> Any:
    k, width = starts.shape
    fit = faiss.Kmeans(width, k, niter=ROUNDS, max_points_per_centroid=len(rows))
    fit.train(rows, init_centroids=starts)
    return fit.centroids


def _super(rows: Any, k: int) -> Any:
    options = {"sampling_fraction": 1.0, "max_points_per_cluster": len(rows), "iters": ROUNDS}
    options |= {"hierarchical": False, "early_termination": False, "n_threads": os.cpu_count()}
    return SuperKMeans(k, rows.shape[1], **options).train(rows)


def error_of(rows: Any, centers: Any) -> float:
    gaps = (
        rows - centers[covey.partition.NearestCenter(centers.astype(float), EUCLIDEAN).labels(rows)]
    )
    return float(np.einsum("ij,ij->", gaps, gaps, dtype=np.float64))


def lloyd() -> Table:
    table = Table(
        "k-means: 20 rounds from the same starts",
        "The peers' errors must be within 0.5% of covey's: they round in float32, or break ties "
        "otherwise. faiss and SuperKMeans get a float32 copy for free, and do not sample. "
        "SuperKMeans takes no starts, so only its time counts.",
        *("Data", "covey", "scikit-learn", "its Elkan", "faiss", "SuperKMeans", "Over the fastest"),
    )
    ratios, over_sklearn = [], []
    for name, rows, k in cases():
        starts, singles = data.starts(rows, k), rows.astype(np.float32)
        ours = warm(covey.kmeans, rows, init=starts, iterations=ROUNDS)
        plain, elkan = best(_sklearn, rows, starts), best(_sklearn, rows, starts, "elkan")
        flat = best(_faiss, singles, starts.astype(np.float32))
        errors = plain.result.inertia_, elkan.result.inertia_, error_of(rows, flat.result)
        agree("errors", ours.result.squared_error, errors, 5e-3)
        peers = [peer.seconds for peer in (plain, elkan, flat, best(_super, singles, k))]
        ratios.append(min(peers) / ours.seconds)
        over_sklearn.append(plain.seconds / ours.seconds)
        table.row(name, *map(seconds, (ours.seconds, *peers)), times(ratios[-1]))
    table.at_least("Every case", min(ratios), 2)
    table.at_least("Geometric mean", geometric_mean(ratios), 4)
    table.at_least("The first six over scikit-learn", geometric_mean(over_sklearn[:6]), 2)
    return table


def norms() -> Table:
    table = Table(
        "k-means: other norms",
        "The same 20 rounds, as multiples of covey's own time at p=2. No peer offers these. The "
        "labels of 200 rows are checked against `covey.textbook`. Wide rows cost the most, since "
        "only p=2 can be screened in 16 bits.",
        *("Data", "p=2", "p=1", "p=3", "p=inf"),
    )
    worst = 0.0
    for name, rows, k in cases():
        starts, spent = data.starts(rows, k), []
        for p in (2, 1, 3, np.inf):
            ours = warm(covey.kmeans, rows, p=p, init=starts, iterations=ROUNDS)
            for some in np.arange(200).reshape(-1, 10):
                expected = covey.textbook.assignCluster(rows[some], k, ours.result.centers, p)
                agree("labels", ours.result.labels[some], expected, 0)
            spent.append(ours.seconds)
        worst = max(worst, max(spent) / spent[0])
        table.row(name, seconds(spent[0]), *(times(each / spent[0]) for each in spent[1:]))
    table.at_most("Every case", worst, 3)
    return table


def _seeds(rows: Any, k: int) -> Any:
    points = as_points(rows, EUCLIDEAN, Workers.of(None))
    return seed_centers(points.shard, points.screen(2), k, np.random.default_rng(0))


def seeding() -> Table:
    table = Table(
        "k-means: seeding",
        "Greedy k-means++ with as many candidates a step as `sklearn.cluster.kmeans_plusplus`. "
        "The draws differ, so the seeds' errors must only be within 30%.",
        *("Data", "covey", "scikit-learn", "Ratio"),
    )
    ratios = []
    for name, rows, k in cases():
        ours, theirs = warm(_seeds, rows, k), best(kmeans_plusplus, rows, k, random_state=0)
        agree("errors", error_of(rows, ours.result), error_of(rows, theirs.result[0]), 0.3)
        ratios.append(theirs.seconds / ours.seconds)
        table.row(name, seconds(ours.seconds), seconds(theirs.seconds), times(ratios[-1]))
    table.at_least("Every case", min(ratios), 5)
    return table


def predict() -> Table:
    table = Table(
        "k-means: predict",
        "From the same centres. At least 99.9% of the labels must be equal; scikit-learn rounds.",
        *("Data", "covey", "scikit-learn", "Ratio"),
    )
    ratios = []
    for name, rows, k in cases():
        fit = covey.kmeans(rows, init=data.starts(rows, k), iterations=3)
        peer = KMeans(k, init=fit.centers, max_iter=1).fit(fit.centers.astype(rows.dtype))
        peer.cluster_centers_ = fit.centers.astype(rows.dtype)
        ours, theirs = warm(fit.predict, rows, repeats=20), best(peer.predict, rows, repeats=20)
        agree("labels", (ours.result == theirs.result).mean(), 1, 1e-3)
        ratios.append(theirs.seconds / ours.seconds)
        table.row(name, seconds(ours.seconds), seconds(theirs.seconds), times(ratios[-1]))
    table.at_least("Every case", min(ratios), 2)
    return table


def default_fit() -> Table:
    table = Table(
        "k-means: the default fit on many rows",
        "`covey.kmeans(X, k)` against scikit-learn's default run, which stops early, and its "
        "`tol=0`. Their times are the mean of seeds 0 to 2. The error is set against the best of "
        "its ten restarts, both summed in float64.",
        *("Data", "covey", "scikit-learn", "its tol=0", "covey's error against n_init=10"),
    )
    early, full, excess = [], [], []
    for name, rows, k in cases(wide=False):
        if len(rows) < 100_000:
            continue
        ours = [warm(covey.kmeans, rows, k, seed=seed, repeats=1) for seed in range(3)]
        spent = [mean(run.seconds for run in ours)]
        for tol in (1e-4, 0):
            fits = (KMeans(k, tol=tol, random_state=seed).fit for seed in range(3))
            spent.append(mean(best(fit, rows, repeats=1).seconds for fit in fits))
        restarts = KMeans(k, n_init=10, random_state=0).fit(rows)
        excess.append(ours[0].result.squared_error / error_of(rows, restarts.cluster_centers_) - 1)
        early.append(spent[1] / spent[0])
        full.append(spent[2] / spent[0])
        table.row(name, *map(seconds, spent), f"{excess[-1]:+.4%}")
    table.target("An error no higher", f"at worst {max(excess):+.4%}", max(excess) < 5e-7)
    table.at_least("Geometric mean over the default run", geometric_mean(early), 1)
    table.at_least("Geometric mean over tol=0", geometric_mean(full), 2)
    return table


def best_known() -> Table:
    table = Table(
        "k-means: the error on published problems",
        "The mean excess of each default over the best-known error (mostly Bagirov 2008), where "
        "going below counts as 0, and the total time of one call for each k.",
        *("Data", "Problems", "covey", "bkmeans", "scikit-learn", "covey's time", "bkmeans' time"),
    )
    problems: dict[str, dict[int, float]] = {}
    for path in data.SHARED.glob("best-known/values.csv"):
        for name, k, error in list(csv.reader(path.read_text().splitlines()))[1:]:
            problems.setdefault(name, {})[int(k)] = float(error)
    tools = (
        lambda rows, k: covey.kmeans(rows, k).squared_error,
        lambda rows, k: BKMeans(n_clusters=k, random_state=0).fit(rows).inertia_,
        lambda rows, k: KMeans(k, random_state=0).fit(rows).inertia_,
    )
    excesses, spent = {}, np.zeros(3)
    for name, known in problems.items():
        rows, errors = data.public(f"best-known/{name}"), list(known.values())
        runs = [warm(_each_k, tool, rows, list(known), repeats=1) for tool in tools]
        excesses[name] = np.maximum(np.array([run.result for run in runs]) / errors - 1, 0)
        spent += [run.seconds for run in runs]
        shares = (f"{share:.3%}" for share in excesses[name].mean(axis=1))
        table.row(name, len(known), *shares, seconds(runs[0].seconds), seconds(runs[1].seconds))
    if problems:
        every = np.hstack(list(excesses.values()))
        shares = (f"{share:.3%}" for share in every.mean(axis=1))
        table.row("All", every.shape[1], *shares, seconds(spent[0]), seconds(spent[1]))
        table.target("Mean excess at most 0.1%", f"{every[0].mean():.3%}", every[0].mean() <= 1e-3)
        table.at_least("Speed over bkmeans", spent[1] / spent[0], 2)
        iris = excesses["iris"][0, np.array(list(problems["iris"])) <= 7].max()
        table.target("Iris' proven optima, k=2..7, to their digits", f"{iris:+.4%}", iris < 1e-5)
    return table


def _each_k(tool: Any, rows: Any, ks: list[int]) -> list[float]:
    return [tool(rows, k) for k in ks]


def small_fit() -> Table:
    table = Table(
        "k-means: 150 rows",
        "Iris from given starts; the labels must be equal.",
        *("covey", "scikit-learn"),
    )
    rows = data.iris()
    starts = np.loadtxt(data.IRIS.with_name("Iris_Initial_Centroids.csv"), delimiter=",")
    ours = warm(covey.kmeans, rows, init=starts, repeats=300)
    theirs = best(_sklearn, rows, starts, repeats=300)
    agree("labels", ours.result.labels, theirs.result.labels_, 0)
    table.row(seconds(ours.seconds), seconds(theirs.seconds))
    table.at_least("Speed over scikit-learn", theirs.seconds / ours.seconds, 1)
    return table


def fit_memory() -> Table:
    table = Table(
        "k-means: memory",
        "The peak of a default fit beyond its input, by `tracemalloc`, which sees every array "
        "because the kernels allocate nothing. Allowed: one copy, 64 bytes a row, and 256 MB.",
        *("Data", "Input", "Peak", "Allowed"),
    )
    worst = 0.0
    for count, width, k in ((4 * 10**6, 2, 100), (10**6, 16, 10), (10**6, 32, 2000)):
        rows = data.blobs(count, width, k, np.float32)
        covey.kmeans(rows[:50_000], k, iterations=1)
        tracemalloc.start()
        covey.kmeans(rows, k)
        peak, allowed = tracemalloc.get_traced_memory()[1], rows.nbytes + 64 * count + 256e6
        tracemalloc.stop()
        worst = max(worst, peak / allowed)
        table.row(f"{data.shape(rows)}, k={k}", *map(megabytes, (rows.nbytes, peak, allowed)))
    table.at_most("Peak over allowed", worst, 1)
    return table


TABLES = (lloyd, norms, seeding, predict, default_fit, best_known, small_fit, fit_memory)
