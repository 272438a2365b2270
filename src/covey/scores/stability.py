"""Whether the same clusters come back when some of the rows are left out (Hennig 2007)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from covey.clustering import Clustering, Method
from covey.display import html_table
from covey.distances import EUCLIDEAN
from covey.errors import CoveyError, whole_number
from covey.points import Workers
from covey.points.arrays import Data, Floats, Integers, as_weights
from covey.points.shard import first_equal_rows, middle_of
from covey.rows import Rows, load_rows, prepared_rows
from covey.scores.agreement import adjusted_rand, cross_table
from covey.scores.sample import per_cluster, stream


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    agreement: float
    """The mean adjusted Rand index between the clustering and its refits."""
    clusters: Floats
    """Each cluster's mean Jaccard overlap with its best match. Above 0.75 is stable."""
    repeats: int
    notices: tuple[str, ...]

    def __float__(self) -> float:
        return self.agreement

    def __repr__(self) -> str:
        return (
            f"Stability(agreement={self.agreement:.3g}, least stable cluster "
            f"{self.clusters.min():.3g}, repeats={self.repeats})"
        )

    def _repr_html_(self) -> str:
        caption = f"Mean adjusted Rand index over {self.repeats} refits: {self.agreement:.3g}"
        rows = enumerate(self.clusters)
        return html_table(caption, ["cluster", "mean Jaccard overlap"], rows, self.notices)


def stability_of(
    X: Data,
    clustering: Clustering,
    weights: ArrayLike | None,
    seed: int,
    workers: Workers,
    repeats: int = 10,
) -> Stability:
    """The work of `covey.stability`, on rows that `clustering` can prepare."""
    whole_number("repeats", repeats)
    random = stream(seed)
    rows = load_rows(clustering.matched(X, "the rows"), clustering.distance, workers)
    labels = np.asarray(clustering.labels)
    if len(rows) != len(labels):
        raise CoveyError(f"the clustering is of {len(labels):,} rows, not of these {len(rows):,}")
    weights = np.ones(len(rows)) if weights is None else as_weights(weights, len(rows))
    method = clustering.method
    return _resample(narrowed(rows), labels, method, weights, random, workers, repeats=repeats)


def narrowed(rows: Rows) -> Rows:
    """Rows with far more columns than rows, turned so that they need no more columns than that.

    That keeps every Euclidean distance, so refits give the same clusters, many times sooner.
    """
    values = rows.coordinates
    if values is None or rows.distance != EUCLIDEAN or values.shape[1] < 4 * len(values):
        return rows
    turned = np.transpose(np.linalg.qr((values - middle_of(values)).T, mode="r"))
    return prepared_rows(turned[first_equal_rows(values)], EUCLIDEAN)


def on_halves(
    rows: Rows, labels: Integers, method: Method, weights: Floats, workers: Workers
) -> Stability:
    """The sterner test behind a verdict, on half the rows (Dolnicar and Leisch 2010).

    It takes no seed, so that a verdict depends on the rows alone.
    """
    k = int(labels.max()) + 1
    # The mean varies most with few rows and few clusters, where a refit also costs least.
    repeats = int(np.clip(min(30_000 / len(rows), 120 / k), 8 if k <= 10 else 3, 30))
    return _resample(
        rows, labels, method, weights, stream(0, 2), workers,
        repeats=repeats, kept=0.5, most_rows=max(1_500, 80 * k), hopeless=0.6,
    )  # fmt: skip


def _resample(
    rows: Rows,
    labels: Integers,
    method: Method,
    weights: Floats,
    random: np.random.Generator,
    workers: Workers,
    *,
    repeats: int,
    kept: float = 0.8,
    most_rows: int = 3_000,
    hopeless: float = -1,
) -> Stability:
    """Refit `method` on the share `kept` of the rows, or on about `most_rows` if that is fewer.

    It stops early once the mean agreement of two refits or more is below `hopeless`.
    """
    pool, k = np.flatnonzero((weights > 0) & (labels >= 0)), int(labels.max()) + 1
    sampled = len(pool) * kept > most_rows
    if sampled:
        picks, stands_for = per_cluster(labels[pool], 8 * most_rows, random)
        pool, weights = pool[picks], weights[pool[picks]] * stands_for
    else:
        weights = weights[pool]

    indices, overlaps, seen = [], np.zeros(k), np.zeros(k)
    for done in range(repeats):
        workers.report("Resampling", done, repeats)
        picks = np.sort(random.permutation(len(pool))[: max(round(kept * len(pool)), 1)])
        shares = weights[picks]
        if sampled:
            fewer, stands_for = per_cluster(labels[pool[picks]], most_rows, random)
            picks, shares = picks[fewer], shares[fewer] * stands_for
        drawn = pool[picks]
        again = method.refit(
            rows.take(drawn),
            len(np.unique(labels[drawn])),
            share=len(drawn) / len(rows),
            weights=shares,
            seed=int(random.integers(2**63)),
            workers=workers.quiet(),
        )
        indices.append(adjusted_rand(labels[drawn], again))
        table = cross_table(labels[drawn], again)
        counts, present = table.counts, list(table.rows)
        unions = counts.sum(axis=1, keepdims=True) + counts.sum(axis=0) - counts
        overlaps[present] += (counts / unions).max(axis=1)
        seen[present] += 1
        if done and np.mean(indices) < hopeless:
            break
    workers.report("Resampling", repeats, repeats)
    notice = f"Each refit took about {most_rows:,} rows, drawn from every cluster."
    notices = (notice,) if sampled else ()
    return Stability(float(np.mean(indices)), overlaps / np.maximum(seen, 1), len(indices), notices)
