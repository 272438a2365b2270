"""Every feature at three sizes, and tables of awkward shapes, against the obvious script."""

import io
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from sklearn import cluster, metrics

import covey
import covey.sklearn
from benchmarks import data
from benchmarks.commands import COVEY, SCRIPT
from benchmarks.page import Table, seconds, times
from covey.report import plots

_K = 8
_MOST_GROWTH = 15  # for ten times the input: n log n, and some room for the caches
_NOTICED = 0.1  # seconds; nobody waits for a quicker call, and its ratios are mostly noise


def _words(random: np.random.Generator, groups: Any, length: int) -> list[str]:
    picks = random.zipf(1.3, (len(groups), length)) % 5000 + 7 * groups[:, None]
    return [" ".join(f"w{word}" for word in text) for text in picks.tolist()]


def _frame(count: int, numbers: int = 10, categories: int = 3, gaps: float = 0.02) -> pd.DataFrame:
    """An id, numbers in unlike units with some long tails, and categories, in five groups."""
    random = np.random.default_rng(0)
    groups = random.integers(5, size=count)
    values = random.normal(size=(count, numbers)) + 1.5 * random.normal(size=(5, numbers))[groups]
    values[:, ::4] = np.exp(values[:, ::4] / 2)
    values = (values * 10.0 ** (np.arange(numbers) % 4)).round(2)
    values[random.random(values.shape) < gaps] = np.nan
    frame = pd.DataFrame(values).add_prefix("measure")
    for at in range(categories):
        codes = np.where(random.random(count) < 0.6, groups, random.integers(3 + at, size=count))
        frame[f"choice{at}"] = np.char.add("option ", codes.astype(str))
    return frame.assign(id=np.arange(count))[["id", *frame.columns]]


def _with_texts(count: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    return _frame(count).assign(notes=_words(random, np.zeros(count, int), 150))


def _embeddings(count: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    groups = random.integers(20, size=count)
    rows = random.normal(size=(count, 256)) + 0.5 * random.normal(size=(20, 256))[groups]
    return pd.DataFrame({"text": _words(random, groups, 20), "vector": list(rows.astype("f4"))})


# Each shape's file type, usual size, and table of a given size.
SHAPES: dict[str, tuple[str, int, Callable[[int], pd.DataFrame]]] = {
    "100 rows by N columns": ("csv", 2000, lambda width: _frame(100, width, 0, 0)),
    "N rows by 3 columns": ("csv", 100_000, lambda count: _frame(count, 3, 0, 0)),
    "30 categories": ("csv", 10_000, lambda count: _frame(count, 2, 30)),
    "A third of the values blank": ("csv", 10_000, lambda count: _frame(count, 20, gaps=0.33)),
    "50 distinct rows": (
        "csv",
        10_000,
        lambda n: _frame(50).sample(n, replace=True, random_state=0),
    ),
    "A column of long texts": ("csv", 3000, _with_texts),
    "A workbook": ("xlsx", 2000, _frame),
    "Embeddings with their texts": ("parquet", 3000, _embeddings),
}


def _script(path: Path) -> Any:
    """What a user of pandas and scikit-learn would write in place of `covey.cluster`."""
    frame = getattr(pd, f"read_{path.suffix[1:].replace('xlsx', 'excel')}")(path)
    if "vector" in frame:
        rows = np.stack(frame["vector"])
    else:
        coded = pd.get_dummies(frame.drop(columns=["id", "notes"], errors="ignore"), dtype=float)
        rows = ((coded - coded.mean()) / coded.std()).fillna(0).to_numpy()
    return frame.groupby(_best_silhouette(rows)).mean(numeric_only=True)


def _best_silhouette(rows: Any) -> Any:
    fits = (cluster.KMeans(k, random_state=0).fit_predict(rows) for k in range(2, 11))
    return max(
        fits,
        key=lambda labels: metrics.silhouette_score(rows, labels, sample_size=2000, random_state=0),
    )


def _explained(path: Path) -> Any:
    profiles = covey.cluster(path).profiles
    return [profiles.key_figures(label) for label in range(profiles.k)]


@dataclass
class _Case:
    """What the features start from, at one size."""

    count: int
    folder: Path

    def __post_init__(self) -> None:
        self.folder.mkdir()
        self.rows, self.frame = data.blobs(self.count, 10, _K), _frame(self.count)
        self.file, self.model = self.folder / "table.csv", self.folder / "model.json"
        self.numbers = self.folder / "numbers.csv"
        self.frame.to_csv(self.file, index=False)
        pd.DataFrame(self.rows.round(4)).add_prefix("x").to_csv(self.numbers, index=False)
        self.fit, self.tree = covey.kmeans(self.rows, _K), covey.hac(self.rows, "ward")
        self.labels, self.cut = self.fit.labels, self.tree.cut(k=_K)
        self.linkage = self.tree.to_scipy()
        self.found = covey.cluster(self.file)
        self.found.save(self.model)
        self.peer = cluster.KMeans(_K, random_state=0).fit(self.rows)

    def run(self, *words: object) -> None:
        subprocess.run(list(map(str, words)), check=True, capture_output=True, cwd=self.folder)

    def reload(self) -> Any:
        self.cut.save(self.folder / "cut.json")
        return covey.load_model(self.folder / "cut.json")


def _drawn(figure: Any) -> None:
    plots.save_png(figure, io.BytesIO())


Work = Callable[[_Case], Any]
_OUT = ("--out", "out", "--force")
_BARE = (*_OUT, "--no-plots")


def _estimator(name: str, **options: Any) -> tuple[Work, Work]:
    return (
        lambda case: getattr(covey.sklearn, name)(_K, **options).fit(case.rows),
        lambda case: getattr(cluster, name)(_K, **options).fit(case.rows),
    )


def _score(ours: Any, theirs: Any) -> tuple[Work, Work]:
    return lambda case: ours(case.rows, case.labels), lambda case: theirs(case.rows, case.labels)


# covey's call, and the peer's if there is one.
FEATURES: dict[str, tuple[Work, ...]] = {
    "`read_table`": (
        lambda c: covey.read_table(c.file, all_columns=True),
        lambda c: pd.read_csv(c.file),
    ),
    "`cluster`, and its profiles": (lambda c: _explained(c.file), lambda c: _script(c.file)),
    "`kmeans`": (lambda c: covey.kmeans(c.rows, _K), _estimator("KMeans", random_state=0)[1]),
    "`kmeans`, preparing a frame": (lambda c: covey.kmeans(c.frame, _K, scale="auto"),),
    "`hac`, single †": (lambda c: covey.hac(c.rows), lambda c: hierarchy.linkage(c.rows)),
    "`hac`, Ward †": (lambda c: covey.hac(c.rows, "ward"), lambda c: hierarchy.ward(c.rows)),
    "`cut`": (lambda c: c.tree.cut(k=20), lambda c: hierarchy.fcluster(c.linkage, 20, "maxclust")),
    "`to_newick`": (lambda c: c.tree.to_newick(),),
    "`predict`, k-means": (lambda c: c.fit.predict(c.rows), lambda c: c.peer.predict(c.rows)),
    "`predict`, a cut": (lambda c: c.cut.predict(c.rows),),
    "`predict`, a frame": (lambda c: c.found.predict(c.frame),),
    "`choose_k`": (lambda c: covey.choose_k(c.rows), lambda c: _best_silhouette(c.rows)),
    "`choose_level`": (lambda c: covey.choose_level(c.tree),),
    "`silhouette` †": _score(covey.silhouette, metrics.silhouette_score),
    "`davies_bouldin`": _score(covey.davies_bouldin, metrics.davies_bouldin_score),
    "`row_scores`": _score(covey.row_scores, metrics.silhouette_samples),
    "`stability`": (lambda c: covey.stability(c.rows, c.fit),),
    "`describe`, with rules": (lambda c: covey.describe(c.frame, c.found.labels).rules,),
    "`save` and `load_model`": (_Case.reload,),
    "`plot_clusters`": (lambda c: _drawn(plots.plot_clusters(c.rows, c.fit)),),
    "`plot_dendrogram`": (lambda c: _drawn(plots.plot_dendrogram(c.tree, c.cut)),),
    "`plot_heatmap`": (lambda c: _drawn(plots.plot_heatmap(c.rows, c.cut, tree=c.tree)),),
    "`KMeans`": _estimator("KMeans", random_state=0),
    "`MiniBatchKMeans`": _estimator("MiniBatchKMeans", random_state=0),
    "`AgglomerativeClustering` †": _estimator("AgglomerativeClustering"),
    "`covey cluster --out`": (lambda c: c.run(COVEY, "cluster", c.file, *_BARE),),
    "`covey kmeans -k 8 --out`": (
        lambda c: c.run(COVEY, "kmeans", c.numbers, "-k", _K, *_BARE),
        lambda c: c.run(sys.executable, "-c", SCRIPT, c.numbers, _K, "out.csv"),
    ),
    "`covey hac --out` †": (lambda c: c.run(COVEY, "hac", c.numbers, *_BARE),),
    "`covey predict --out`": (lambda c: c.run(COVEY, "predict", c.model, c.file, *_OUT),),
    "`covey report`": (lambda c: c.run(COVEY, "report", c.file, "-o", "report.html", "--force"),),
}


def _cpu(work: Callable[[Any], Any], given: Any) -> float:
    """With that of any child. A quick call is repeated, and its least time counts."""

    def now() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    spent: list[float] = []
    while len(spent) < 5 and sum(spent) < 0.2:
        start = now()
        work(given)
        spent.append(now() - start)
    return min(spent)


def _files(
    folder: Path, kind: str, usual: int, make: Callable[[int], pd.DataFrame]
) -> Iterator[Path]:
    for size in (usual // 10, usual, 10 * usual):
        path = folder / f"{size}.{kind}"
        getattr(make(size), f"to_{kind.replace('xlsx', 'excel')}")(path, index=False)
        yield path


def features(usual: int = 10_000) -> Table:
    table = Table(
        "Every feature at three sizes",
        "CPU seconds of all threads, on generated tables of about 10 columns. N is the usual size, "
        "and a small one is 300 rows, or N/10 in the last eight lines. Those are `cluster` with "
        "its profiles, from a file of each shape. The ratio is the peer's time at N over covey's. "
        "The peer is the like call of pandas, SciPy or scikit-learn. For `cluster` it is a script "
        "that codes and scales the columns, fits k from 2 to 10, and keeps the best silhouette of "
        "2,000 rows. The answers are not compared here: covey's k-means searches beyond one start, "
        "and `cluster` tests its answer. Work marked † may have to compare all pairs of rows.",
        *("Work", "N", "Small", "N", "10 N", "Growth", "Against the peer"),
    )
    growths, ratios = {}, {}

    def measure(name: str, size: int, inputs: list[Any], ours: Any, theirs: Any = None) -> None:
        ours(inputs[0])  # which may compile
        small, middle, large = (_cpu(ours, each) for each in inputs)
        ratio = _cpu(theirs, inputs[1]) / middle if theirs else None
        if ratio and middle > _NOTICED:
            ratios[name] = ratio
        if large > _NOTICED and "†" not in name:
            growths[name] = large / middle
        spent = map(seconds, (small, middle, large))
        table.row(name, f"{size:,}", *spent, times(large / middle), times(ratio) if ratio else "")

    with TemporaryDirectory() as name:
        cases = [_Case(count, Path(name, str(count))) for count in (300, usual, 10 * usual)]
        for feature, works in FEATURES.items():
            measure(feature, usual, cases, *works)
        for shape, (kind, size, make) in SHAPES.items():
            measure(shape, size, list(_files(Path(name), kind, size, make)), _explained, _script)
    steepest, slowest = max(growths, key=growths.__getitem__), min(ratios, key=ratios.__getitem__)
    aim = "Of calls over 0.1 s"
    table.at_most(
        f"{aim} without †, the steepest growth ({steepest})", growths[steepest], _MOST_GROWTH
    )
    table.at_least(f"{aim}, the least lead over a peer ({slowest})", ratios[slowest], 1)
    return table


TABLES = (features,)
