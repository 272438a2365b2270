"""Scores and the choice of k, against scikit-learn."""

from typing import Any

from sklearn import metrics
from sklearn.cluster import KMeans

import covey
from benchmarks import data
from benchmarks.measure import agree, best, warm
from benchmarks.page import Table, seconds, times

_SCORES = (metrics.silhouette_score, metrics.calinski_harabasz_score, metrics.davies_bouldin_score)


def _loop(rows: Any) -> list[list[float]]:
    fits = (KMeans(k, random_state=0).fit(rows) for k in range(2, 8))
    return [[score(rows, fit.labels_) for score in _SCORES] for fit in fits]


def scores() -> Table:
    table = Table(
        "Scores and the choice of k",
        "On blobs, with exact silhouettes. The sweep fits k = 2..7 and scores each three ways. "
        "The scores of the same labels must agree to 1e-6.",
        *("Work", "covey", "scikit-learn", "Ratio"),
    )

    def compare(work: str, ours: float, theirs: float, least: float) -> None:
        table.row(work, seconds(ours), seconds(theirs), times(theirs / ours))
        table.at_least(work, theirs / ours, least)

    for width, least in ((8, 15), (128, 3)):
        rows = data.blobs(20_000, width, 5)
        labels = covey.kmeans(rows, 5).labels
        ours, theirs = warm(covey.silhouette, rows, labels), best(_SCORES[0], rows, labels)
        agree("silhouettes", ours.result, theirs.result, 1e-6)
        compare(f"Silhouette, {data.shape(rows)}", ours.seconds, theirs.seconds, least)

    rows = data.blobs(20_000, 8, 5)
    ours, theirs = warm(covey.choose_k, rows, range(2, 8)), best(_loop, rows)
    last, labels = ours.result.table[-1], ours.result.lowest_error.labels
    found = last.silhouette, last.calinski_harabasz, last.davies_bouldin
    agree("scores", found, [score(rows, labels) for score in _SCORES], 1e-6)
    compare(f"Sweep, {data.shape(rows)}", ours.seconds, theirs.seconds, 10)

    iris = warm(covey.choose_k, data.iris())
    agree("choices", iris.result.recommended.k, 3, 0)
    table.row("The default choice on Iris", seconds(iris.seconds), "", "")
    table.target(
        "The default choice on Iris under 0.5 s", seconds(iris.seconds), iris.seconds < 0.5
    )
    return table


TABLES = (scores,)
